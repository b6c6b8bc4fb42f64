"""The manual's examples run as they stand, and its links and its reference are right."""

import doctest
import inspect
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import uvicorn
from toys import noisy_reviews

import textarmor
from textarmor.commands.study import spec

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"```(sh|python)\n((?:textarmor|import textarmor).*?)```", re.S)
LARGE_MODEL = re.compile("unitary/|HuggingFaceTB/|facebook/")  # their adapters test tiny ones


@pytest.fixture
def files(command, monkeypatch, few_common_words):
    """What the examples take for granted, as small as it can be."""
    for name, rows in {"train": 120, "clean": 120, "test": 4, "holdout": 4, "reviews": 6}.items():
        lines = "".join(f"{text},{label}\n" for text, label in noisy_reviews(rows))
        Path(f"{name}.csv").write_text(f"text,label\n{lines}")
    textarmor.train("logreg", "train.csv", out="my-model")
    for name in ("new-model", "suspect"):
        shutil.copytree("my-model", name)
    Path("my_model.py").write_text("import textarmor\npipeline = textarmor.load_model('my-model')")
    monkeypatch.delitem(sys.modules, "my_model", raising=False)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(uvicorn.Server, "run", lambda *_: None)
    fewer, validate = {"seeds": [0], "rates": [0.3], "explain_rows": 1}, spec._validate
    monkeypatch.setattr(spec, "_validate", lambda fields: validate(fields | fewer))


@pytest.mark.parametrize(
    "path", [path for path in PAGES if EXAMPLE.search(path.read_text())], ids=lambda path: path.name
)
def test_a_pages_examples(path, command, monkeypatch, request):
    monkeypatch.setattr(
        "textarmor.commands.saving.render", lambda result: ""
    )  # pages have their own tests
    request.getfixturevalue("files")
    if path.name == "serve.md":
        shutil.copytree("my-model", "armored")
    for language, example in EXAMPLE.findall(path.read_text()):
        if LARGE_MODEL.search(example):
            continue
        if language == "python":
            exec(example, {"model": "my-model", "data": "holdout.csv"})
        for line in example.splitlines() if language == "sh" else ():
            done = command(*shlex.split(line.replace("--port 8000", "--port 0"), comments=True)[1:])
            gated = "--fail-under" in line and "Gate failed" in done.stdout
            assert done.exit_code == gated, done.output


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_page_of_options_is_current():
    script = runpy.run_path(str(ROOT / "scripts/write_options_page.py"))
    assert script["PAGE"].read_text() == script["page"](), "Run scripts/write_options_page.py"


@pytest.mark.parametrize("name", textarmor.__all__)
def test_each_public_name_is_in_the_reference_and_has_an_example_that_runs(
    name, tmp_path, monkeypatch
):
    assert re.search(rf"^\| .*`{name}\b", (ROOT / "docs/python.md").read_text(), re.M)
    monkeypatch.chdir(tmp_path)
    docstring = inspect.getdoc(getattr(textarmor, name))
    example = doctest.DocTestParser().get_doctest(
        docstring, {"textarmor": textarmor}, name, None, 0
    )
    assert example.examples
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed == 0
