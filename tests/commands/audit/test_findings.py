"""What a report leads with, and what it advises."""

import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt
from toys import CLASSES, keyword, linear, read_result, reviews

import textarmor
from textarmor.commands import saving
from textarmor.commands.audit.command_lines import CommandWriter
from textarmor.commands.audit.examples import best_examples
from textarmor.commands.audit.findings import findings_of
from textarmor.commands.audit.settings import AuditSettings
from textarmor.commands.audit.verdict import audit_headline
from textarmor.pages.ci import markdown
from textarmor.pages.page import render
from textarmor.pages.terminal import summary_of

STRETCH = textarmor.Attack("stretch", propose=lambda word: [word.text + "q"], kind="characters")
ROWS = reviews()[:8]


@pytest.fixture(autouse=True)
def no_charts(monkeypatch):
    monkeypatch.setattr(saving, "render", lambda result: result.command)


def audit(model=keyword, data=ROWS, **settings):
    usual = {"labels": CLASSES, "attacks": [STRETCH], "judge": False}
    return textarmor.audit(model, data, **usual | settings)


def first_words(texts):
    """Reads only 30 words, and no edit of a word moves it."""
    found = [any("wonderful" in word for word in text.split()[:30]) for text in texts]
    return keyword(["wonderful" if is_found else "" for is_found in found])


def test_the_result_and_the_terminal_lead_with_a_sentence_and_three_examples(tmp_path):
    result = audit(data=reviews(), max_edits=2, out=tmp_path)
    saved = read_result(tmp_path)["findings"]
    assert saved["sentence"] == (
        "Changing at most 2 words fools the model on 12 of the 24 texts that it gets right, "
        "including 12 of the 12 labelled “positive”."
    )
    assert saved["classes"] == [{"name": "positive", "size": 12, "clean": 1, "attacked": 0}]
    assert saved["confused_pairs"] == [] and saved["length_limit"] is None
    assert len({example["row"] for example in saved["examples"]}) == 3
    lines = list(summary_of(result))
    assert lines[0] == saved["sentence"] and result.verdict.startswith(lines[0])
    for line in lines[1:4]:
        assert "“positive” read as “negative”" in line and "[wonderful → wonderfulq]" in line


def test_padding_is_a_finding_of_its_own_and_never_the_headline():
    result = audit(first_words, attacks=[STRETCH, "padding"], fail_under=0.5)
    findings = result.findings
    assert result.worst_case.robust_accuracy == 0.5 and not result.passed
    assert audit_headline(result) == ("unsure", "No realistic edit fooled the model")
    assert findings.sentence.startswith("No realistic edit that was tried fooled the model")
    assert findings.examples == findings.classes == []
    limit = findings.length_limit
    assert (limit.texts, limit.broken, limit.broken_alone) == (8, 4, 4)
    assert "over-long" in findings.next_steps[0].advice
    alone = audit(first_words, attacks="padding")
    assert audit_headline(alone).sentence == "The audit is inconclusive"
    assert "No realistic edit was tried" in alone.findings.sentence


def test_added_text_is_told_apart_from_the_word_budget():
    def model(texts):  # a text that gains words is negative
        whole = {len(text.split()) for text, _ in ROWS}
        return first_words([text if len(text.split()) in whole else "" for text in texts])

    findings = audit(model, attacks=[STRETCH, "insertion"], min_similarity=0).findings
    assert findings.sentence.startswith("Adding text fools the model on 4 of the 8 texts")
    assert {example.attack for example in findings.examples} == {"insertion"}


def test_a_word_is_weak_by_its_share_and_not_by_being_common():
    model = linear({"the": 2, "superb": 2, "fine": 4}, bias=-1)
    data = [(f"the {thing}", "positive") for thing in "abcd"]
    data += [(f"the fine fine {number}", "positive") for number in range(20)]
    data += [(f"superb {thing}", "positive") for thing in "abc"]
    words = audit(model, data, max_edits=1).findings.words
    assert [(each.word, each.broken, each.texts) for each in words] == [
        ("superb", 3, 3),
        ("the", 4, 24),
    ]
    assert words[0].became == ["superbq"]


def test_confused_pairs_count_each_text_once():
    def model(texts):
        first = [text.split()[0] for text in texts]
        return np.eye(3)[[{"card": 0, "loan": 1, "cardq": 1}.get(word, 2) for word in first]]

    data = [(f"card {thing}", "card") for thing in "abc"] + [("loan a", "loan"), ("hi", "other")]
    again = textarmor.Attack("again", propose=STRETCH.propose, kind="characters")
    result = audit(model, data, labels="card,loan,other", attacks=[STRETCH, again])
    pairs = [(each.label, each.prediction, each.texts) for each in result.findings.confused_pairs]
    assert pairs == [("card", "loan", 3), ("loan", "other", 1)]


def test_examples_are_short_varied_and_keep_their_meaning():
    result = audit(data=reviews())
    rows = [row for row in result.rows if row.status == "success"]
    long = rows[0].model_copy(update={"adversarial": "word " * 200})
    other = rows[-1].model_copy(update={"attack": "typo"})
    chosen = best_examples([long, *rows[1:-1], other])
    assert long.row not in {each.row for each in chosen}
    assert {each.attack for each in chosen[:2]} == {"stretch", "typo"}
    rejected = [row.model_copy(update={"meaning_kept": row.row == 2}) for row in result.rows]
    examples = findings_of(result.model_copy(update={"rows": rejected})).examples
    assert [each.row for each in examples] == [2]


def test_an_audit_of_the_first_release_leads_with_findings_too():
    stored = Path(__file__).parents[2] / "stored/format-1/audit-of-tagger"
    result = textarmor.load_result(stored)
    assert result.findings is None
    assert findings_of(result).sentence in render(result)


def test_the_advised_command_runs_as_it_is_copied(command):
    for name in ("my test.csv", "my train.csv"):
        lines = [f"{text},{label}\n" for text, label in reviews() * 2]
        Path(name).write_text("words,kind\n" + "".join(lines))
    textarmor.train("logreg", reviews(), out="it's $a model")
    columns = {"text_column": "words", "label_column": "kind"}
    result = textarmor.audit("it's $a model", "my test.csv", attacks="typo", rows=4, **columns)
    harden, more_rows = (shlex.split(step.command) for step in result.findings.next_steps)
    assert harden[:4] == ["textarmor", "harden", "it's $a model", "my train.csv"]
    assert harden[-4:] == ["--test", "my test.csv", "--out", "hardened"]
    assert command(*harden[1:], "--audit-rows", 0, "--guard", "none").exit_code == 0
    assert "--rows" not in more_rows and more_rows[more_rows.index("--rows-per-class") + 1] == "100"
    blocks = MarkdownIt().parse(markdown(result, []))
    copied = [block.content.strip() for block in blocks if block.type == "code_block"]
    assert copied == [step.command for step in result.findings.next_steps]


def test_a_model_that_cannot_be_trained_gets_a_guard_and_python_gets_a_call():
    swap = textarmor.Attack("swap", propose=lambda word: ["marvellous"])
    result = audit(attacks=[swap], min_similarity=0)
    harden, check = (step.command for step in result.findings.next_steps)
    assert harden == (
        "textarmor.harden(model, data, labels='negative,positive', "
        "augmented='augmented.jsonl', out='hardened')"
    )
    assert check.startswith("textarmor.audit(model, data,") and "with_guard='hardened'" in check


@pytest.mark.parametrize("name", ["$(touch x) `y` 'z' \"", "-a", "two\nlines\x1b[31m"])
def test_a_shell_reads_users_text_as_text(name, tmp_path):
    saved = audit(data=ROWS[:2]).settings
    writer = CommandWriter(AuditSettings("http://127.0.0.1:1/v1?key=SECRET", "a.csv"), saved)
    line = writer.command("harden", from_class=name)
    assert "SECRET" not in line and line.isprintable()
    script = f"MODEL_URL='a b'; textarmor() {{ printf '%s\\0' \"$@\"; }}; {line}"
    done = subprocess.run(["bash", "-c", script], capture_output=True, cwd=tmp_path, check=True)
    words = done.stdout.decode().split("\0")[:-1]
    assert words[:3] == ["harden", "a b", "a.csv"]
    assert "=".join(words[3:]) == f"--from-class={name}"


def test_filler_that_hides_one_class_is_met_with_from_class():
    def short_only(texts):
        return keyword([text if len(text) < 20 else "" for text in texts])

    data = [(f"wonderful {n}", "positive") for n in range(3)] + [("see you soon", "negative")]
    result = audit(short_only, data, attacks="filler", from_class="positive")
    assert "from_class='positive'" in result.findings.next_steps[0].command
    rare = [data[0], *((f"see you at {n}", "negative") for n in range(3))]
    unasked = audit(short_only, rare, attacks="filler")
    assert "from_class='positive'" in unasked.findings.next_steps[0].command


def test_one_misread_row_is_not_the_headline_but_keeps_it_from_being_good():
    def headline(missed):
        return audit_headline(
            audit(
                first_words, [*ROWS[::2], *[("wonderful", "negative")] * missed, ("no", "positive")]
            )
        )

    assert headline(1) == ("unsure", "The model misses a small class before any attack")
    assert headline(5) == ("bad", "The model misses a whole class before any attack")
