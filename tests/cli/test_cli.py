import inspect
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from toys import read_result, read_rows
from typer.main import get_command

import textarmor
from textarmor.cli.main import app
from textarmor.commands.table import COMMANDS

AUDIT = (
    "audit",
    "toys:keyword",
    "reviews.csv",
    "--labels",
    "negative,positive",
    "--attacks",
    "typo",
    "--rows",
    4,
)


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "textarmor", "audit", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "--fail-under" in done.stdout
    assert not imported & {"torch", "numpy", "transformers"}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_flag_is_a_documented_keyword_of_the_function_with_the_same_default(name):
    function = getattr(textarmor, name)
    parameters = inspect.signature(function).parameters
    flags = get_command(app).commands[name].params
    assert parameters.keys() - {flag.name for flag in flags} <= {"progress", "rules", "threshold"}
    for flag in flags:
        assert flag.required or flag.default == parameters[flag.name].default
        assert f"\n    {flag.name}: " in function.__doc__


def test_an_error_names_the_flag_or_the_keyword_whichever_was_used(command):
    done = command(
        "poison", "reviews.csv", "--kind", "flip", "--rate", 1, "--clean-label", "--out", "a.csv"
    )
    assert "no use for --clean-label." in done.stderr
    with pytest.raises(textarmor.InputError, match="no use for `clean_label=True`"):
        textarmor.poison("reviews.csv", "flip", 1, clean_label=True)
    with pytest.raises(textarmor.InputError, match=r"^`rows_per_class` cannot be 0"):
        textarmor.predict("toys:keyword", "reviews.csv", rows_per_class=0)
    with pytest.raises(TypeError, match="max_edit"):
        textarmor.audit("toys:keyword", "reviews.csv", max_edit=1)


def test_audit_and_its_gate(command):
    done = command(*AUDIT, "--fail-under", 0.5)
    assert done.exit_code == 1 and "Gate failed" in done.stdout and "report.html" in done.stdout
    assert (
        command(*AUDIT, "--from-class", "negative", "--fail-under", 0.5, "--rows", 8).exit_code == 0
    )
    assert read_result(Path("textarmor-results/audit-2"))["gate"]["passed"]


def test_predict_with_a_model_in_the_current_folder(command):
    Path("mine.py").write_text("model = lambda texts: [[0.3, 0.7]] * len(texts)")
    flags = ("--labels", "negative,positive", "--threshold", "positive=0.8", "--out", "out")
    assert command("predict", "mine:model", "reviews.csv", *flags).exit_code == 0
    assert read_result(Path("out"))["accuracy"] == 0.5
    row = read_rows(Path("out"))[0]
    assert (row["row"], row["prediction"], row["probabilities"]) == (0, "negative", [0.3, 0.7])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--attacks", "tpyo"), "no attack 'tpyo'"),
        (("--max-edits", 0), "--max-edits cannot be 0"),
        (("--fail-under", 80), "--fail-under cannot be 80"),
        (("--threshold", "positive"), "CLASS=P"),
        (("--from-class", "spam"), "--from-class names 'spam'"),
        (("--text-column", "body"), "no column 'body'"),
        (("--device", "tpu"), "no device"),
        (("--out", "reviews.csv"), "output folder"),
    ],
)
def test_bad_input_is_one_message(command, flags, message):
    done = command(*AUDIT, *flags)
    assert done.exit_code == 2 and message in done.stderr and done.stderr.count("\n") == 1


def test_a_run_that_breaks(command):
    Path("broken.py").write_text("def model(texts):\n    raise OSError('gone')")
    done = command("audit", "broken:model", *AUDIT[2:])
    assert done.exit_code == 3 and "gone" in done.stderr and "Traceback" not in done.output


def test_users_text_is_not_terminal_markup(command):
    Path("odd.csv").write_text("text\n[bold]a \x1b[2J :smile:\n")
    done = command("predict", "toys:keyword", "odd.csv", "--labels", "[/red],b")
    assert "[bold]a \\x1b[2J :smile:" in done.stdout and "[/red]" in done.stdout


def test_the_version_and_a_file_or_address_given_for_a_model(command):
    assert command("--version").output == f"textarmor {version('textarmor')}\n"
    Path("mine.py").write_text("")
    assert "mine:NAME" in command("predict", "mine.py", "reviews.csv").stderr
    assert "http://127.0.0.1:1" in command("predict", "127.0.0.1:1", "reviews.csv").stderr
