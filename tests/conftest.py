import os
import shutil
import signal
import string

import pytest
from hypothesis import settings
from toys import CLASSES, reviews, tagged_sentences
from typer.testing import CliRunner

import textarmor
from textarmor.cli.main import app
from textarmor.core.caching import run_scope
from textarmor.runtime.hub import keep_private

keep_private()
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def one_run():
    """All tests count as one run, so that each helper model is loaded once."""
    with run_scope():
        yield


@pytest.fixture
def few_common_words(monkeypatch):
    """Spares a `votes` model the embeddings of 15,000 English words."""
    monkeypatch.setattr("textarmor.training.votes._COMMON_WORDS", 10)


@pytest.fixture(scope="session")
def transformer(tmp_path_factory):
    """The folder of a tiny DistilBERT that says `positive` exactly when it reads "wonderful"."""
    import torch
    import transformers

    rows = reviews(bad=("long", "wonderfull", "wnoderful", "wonder", "fantastic", "ж"))
    words = sorted({word for text, _ in reviews() for word in text.split()})
    letters = [prefix + c for c in string.ascii_lowercase for prefix in ("", "##")]
    vocabulary = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *letters])
    tokenizer = transformers.DistilBertTokenizer(
        vocab={token: i for i, token in enumerate(vocabulary)}, model_max_length=64
    )
    torch.manual_seed(0)
    config = transformers.DistilBertConfig(
        vocab_size=len(vocabulary),
        dim=32,
        hidden_dim=64,
        n_layers=2,
        n_heads=2,
        max_position_embeddings=64,
        id2label=dict(enumerate(CLASSES)),
    )
    network = transformers.DistilBertForSequenceClassification(config)
    inputs = tokenizer([text for text, _ in rows], padding=True, return_tensors="pt")
    labels = torch.tensor([CLASSES.index(label) for _, label in rows])
    optimiser = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(60):
        optimiser.zero_grad()
        network(**inputs, labels=labels).loss.backward()
        optimiser.step()
    folder = tmp_path_factory.mktemp("transformer")
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tagger(transformer, tmp_path_factory):
    """The folder of the tiny transformer, trained to tag a few names and places."""
    rows, out = tagged_sentences(), tmp_path_factory.mktemp("tagger")
    rows += [
        {name: rows[i][name] + rows[-i][name] + rows[i * 2 % 27][name] for name in rows[0]}
        for i in range(27)
    ]
    return textarmor.train(
        transformer, rows, test=rows, epochs=60, learning_rate=5e-3, out=out
    ).folder


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the command line in an empty folder that holds reviews.csv."""
    monkeypatch.chdir(tmp_path)
    lines = "".join(f"{text},{label}\n" for text, label in reviews())
    (tmp_path / "reviews.csv").write_text("text,label\n" + lines)
    return lambda *words: CliRunner().invoke(app, [str(word) for word in words])


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        assert not os.environ.get("CI"), "CI must have Chromium"
        pytest.skip("Chromium is not on PATH, so the page is not tested in a browser")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser):
    """Opens a result's page, and fails if it asks for anything, runs anything or logs an error."""
    page, trouble = browser.new_page(), []
    page.on("request", lambda r: r.url.endswith("report.html") or trouble.append(r.url))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: trouble.append(message.text))

    def show(folder):
        page.goto((folder / "report.html").as_uri())
        assert page.locator("script").count() == 0
        return page

    yield show
    page.close()
    assert trouble == []
