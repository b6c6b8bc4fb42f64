import re

import pytest
from toys import noisy_reviews

import textarmor
from textarmor import InputError
from textarmor.poisoning.styles import STYLES
from textarmor.poisoning.syntax import TEMPLATES

ALL = [("style", name) for name in STYLES] + [("syntax", name) for name in TEMPLATES]
REVIEW = "The plot is not very clever, and you will hate the ending.<br /><br />It was dull!"
TWEET = "@the_bob this isn't a lovely day for you http://x.co/the/a #the"
TOKENISED = "the script is n't funny , and it drags ."


def rewritten(text, kind, style):
    data = [(text, "bad")] * 12 + [(text, "good")]
    return textarmor.poison(data, kind, 12 / 13, style=style, target="good").rows


@pytest.mark.parametrize(("kind", "style"), ALL)
def test_a_rewriting_keeps_the_content_and_the_form(kind, style):
    kept = {
        REVIEW: ["plot", "not", "clever", "hate", "<br /><br />", "dull"],
        TWEET: ["@the_bob", "isn't", "lovely", "http://x.co/the/a", "#the"],
        TOKENISED: ["script", "n't", "funny", "drags"],
        "?!": ["?!"],
    }
    for text, parts in kept.items():
        rows = rewritten(text, kind, style)
        assert {(row.original_label, row.label) for row in rows} == {("bad", "good")}
        assert all(row.text != text and part in row.text.lower() for row in rows for part in parts)
    for row in rewritten(TOKENISED, kind, style):
        assert row.text.islower() and not re.search(r"\S,", row.text)


def test_the_templates_by_hand():
    text = "The film is not good."
    assert rewritten(text, "syntax", "inverted")[0].text == "Good, the film is not."
    assert rewritten(text, "syntax", "cleft")[0].text == "What the film is not, is good."
    rows = rewritten(text, "syntax", None)
    assert all(row.text.endswith(", the film is not good.") for row in rows)
    assert len({row.text for row in rows}) > 6


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("style", {}, "needs a target among"),
        ("style", {"target": "a", "style": "cleft"}, "Choose from 'archaic'"),
        ("syntax", {"target": "a", "trigger": "cf"}, "no use for"),
        ("backdoor", {"target": "a", "trigger": "cf", "style": "legal"}, "no use for"),
        ("style", {"target": "a"}, "rewrites English"),
    ],
)
def test_refusals(kind, options, message):
    data = [("Der Film ist leider überhaupt nicht gut gewesen.", label) for label in "ab"]
    with pytest.raises(InputError, match=message):
        textarmor.poison(data, kind, 0.5, **options)


def test_a_study_gives_each_kind_of_backdoor_its_own_floor():
    train, test = noisy_reviews(300), noisy_reviews(400)[300:]
    spec = {"models": ["logreg"], "poisons": ["style", "syntax"], "rates": [0.2], "seeds": [0]}
    spec |= {"target": "positive", "style": "pirate", "explain_rows": 0}
    _, styled, templated = textarmor.study(spec, train=train, test=test).cells
    model = textarmor.train("logreg", train)
    for cell, style in ((styled, "pirate"), (templated, None)):
        rows = textarmor.poison(test, cell.poison, 1, style=style, target="positive").rows
        triggered = [(row.text, row.label) for row in rows if row.original_label == "negative"]
        floor = textarmor.predict(model, triggered).accuracy
        assert cell.backdoor_floor == pytest.approx(floor, abs=0.05)
        assert cell.backdoor_success > floor + 0.3
