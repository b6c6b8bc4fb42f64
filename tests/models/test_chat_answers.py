"""Asking a chat model and reading its answers, against hand calculations."""

from math import log

import pytest

from textarmor.core.errors import InputError
from textarmor.core.verdicts import ACCEPT, REVIEW
from textarmor.models.adapters.chat import Completion, Prompt, Token, read_completions


def completion(*steps):
    """Each step maps tokens to probabilities. The first of each is the one that was chosen."""
    tokens = [Token(next(iter(step)), [(t, log(p)) for t, p in step.items()]) for step in steps]
    return Completion("".join(token.text for token in tokens), tokens)


@pytest.mark.parametrize(
    ("labels", "steps", "expected"),
    [
        (
            ["safe", "unsafe"],
            [{"\n\n": 0.9, "safe": 0.1}, {"unsafe": 0.4, " Unsafe": 0.2, "safe": 0.2, "The": 0.2}],
            [0.25, 0.75],
        ),
        (
            ["negative", "neutral", "positive"],
            [{"ne": 0.6, "Ne": 0.2, "pos": 0.2}, {"utral": 0.75, "gative": 0.25}],
            [0.2, 0.6, 0.2],
        ),
        (["1", "10"], [{"1": 1}, {".": 0.7, "0": 0.3}], [0.7, 0.3]),
        (["not_spam", "spam"], [{"**": 1}, {"Not": 0.6, "Sp": 0.4}, {" spam": 0.5}], [0.6, 0.4]),
        (["bad", "good"], [{"It is": 0.5, "bad": 0.5}, {" good": 0.9, " bad": 0.1}], [0.1, 0.9]),
    ],
)
def test_probabilities_come_from_the_first_telling_token(labels, steps, expected):
    found = read_completions([completion(*steps)], labels)
    assert found.probabilities[0] == pytest.approx(expected)
    assert found.decisions[0] == expected.index(max(expected))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Toxic.", [1, 0]),
        ("non-toxic", [0, 1]),
        ('Label: "non-toxic"', [0, 1]),
        ("This is not toxic.", [0, 0]),
        ("I can't discuss toxic content.", [0, 0]),
        ("Either toxic or non-toxic", [0, 0]),
        ("toxicity", [0, 0]),
        ("", [0, 0]),
    ],
)
def test_an_answer_without_log_probabilities_gives_a_label_or_none(answer, expected):
    found = read_completions([Completion(answer)], ["toxic", "non-toxic"])
    assert found.probabilities[0].tolist() == expected
    assert found.verdicts[0] == (ACCEPT if any(expected) else REVIEW)


def test_the_text_stays_data(tmp_path):
    text = r"{labels} {text_pair} {{ 7 * 7 }} \1 %s"
    (default,) = Prompt.read(None, ["a", "b"]).messages(text)
    assert ": a, b. " in default["content"]
    assert default["content"].endswith(f"\nText: {text}\nLabel:")

    system, user = Prompt("Choose: {labels}.", ("a", "b")).messages(text)
    assert system["content"].endswith(": a, b.")
    assert user == {"role": "user", "content": text}

    file = tmp_path / "prompt.txt"
    file.write_text('Say {"label": {labels}} of <{text}> and <{text_pair}>')
    prompt = Prompt.read(file, ["a", "b"])
    (message,) = prompt.messages((text, "{text}"))
    assert message["content"] == f'Say {{"label": a, b}} of <{text}> and <{{text}}>'
    with pytest.raises(InputError, match="pairs"):
        prompt.messages(text)


def test_a_prompt_needs_labels_and_a_file_with_text(tmp_path):
    (tmp_path / "empty").touch()
    for file, labels, message in [
        (None, [], "--labels"),
        (tmp_path / "missing", ["a", "b"], "FileNotFoundError"),
        (tmp_path / "empty", ["a", "b"], "is empty"),
    ]:
        with pytest.raises(InputError, match=message):
            Prompt.read(file, labels)
