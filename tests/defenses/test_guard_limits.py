"""What a guard does with texts that it cannot read, and the bounds on its work."""

import random
import string
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import TESTS, noisy_reviews

import textarmor
from textarmor.core.edits import Edit, apply, followed, undoing
from textarmor.core.verdicts import REVIEW
from textarmor.defenses.known import KnownWords
from textarmor.defenses.sanitiser import MOST_UNKNOWN_WORDS
from textarmor.tasks.classification.guard import ConfidenceGate
from textarmor.tasks.tagging.repairing import _before_edits
from textarmor.text.languages.english import ENGLISH
from textarmor.text.spelling import Speller

STORED = TESTS / "stored/format-1"
UNKNOWN = ["", "....", "12345", "😀😀", "这部电影很好看", "qzxvkj wvvqzk"]
ROWS = noisy_reviews(200)
CLEAN = "the film was wonderful "


def junk(words, letters=string.ascii_lowercase):
    rng = random.Random(0)
    return " ".join("".join(rng.choices(letters, k=12)) for _ in range(words))


def verdicts(model, texts):
    return [row.verdict for row in textarmor.predict(model, texts).rows]


@pytest.fixture(scope="module")
def lenient():
    """Its threshold sends nothing to review."""
    rows = [(CLEAN + text, label) for text, label in ROWS]
    return textarmor.harden("logreg", rows, audit_rows=0, false_alarms=0, guard="heads").trained


def test_a_text_without_a_known_word_goes_to_review_at_any_threshold(lenient):
    predictions = lenient.predict([*UNKNOWN, CLEAN, "wondreful"])
    assert (predictions.verdicts == REVIEW).tolist() == [True] * len(UNKNOWN) + [False, False]
    assert ((predictions.suspicion > 0) == (predictions.verdicts == REVIEW)).all()


@pytest.mark.parametrize("folder", ["heads", "snapshots", "guarded-tagger"])
def test_saved_guards_send_such_texts_to_review_too(folder):
    model = textarmor.load_model(STORED / folder)
    model.review_thresholds = model.review_thresholds.model_copy(update={"radius": -1e6})
    assert verdicts(model, UNKNOWN[1:]) == ["review"] * len(UNKNOWN[1:])
    assert verdicts(model, [CLEAN]) == ["accept"]


def test_a_pretrained_model_knows_english_words_that_its_training_lacked(lenient):
    known = KnownWords(
        textarmor.load_model(STORED / "transformer"), lenient.sanitiser.words, ENGLISH
    )
    assert known.any_in("splendid")
    assert not any(map(known.any_in, UNKNOWN))


@pytest.mark.parametrize("letters", [string.ascii_lowercase, "абвгдежз", "abc3$@", "ab\u200bc"])
def test_too_much_junk_goes_to_review_before_any_word_is_looked_up(lenient, letters):
    text = CLEAN + junk(MOST_UNKNOWN_WORDS + 200, letters)
    with mock.patch.object(lenient.sanitiser, "readings") as readings:
        assert lenient.predict([text]).verdicts[0] == REVIEW
    assert readings.call_count == 0


def test_a_tagger_sends_too_much_junk_to_review():
    model = textarmor.load_model(STORED / "guarded-tagger")
    model.review_thresholds = model.review_thresholds.model_copy(update={"radius": -1e6})
    with mock.patch("textarmor.defenses.sanitiser.MOST_UNKNOWN_WORDS", 5):
        assert verdicts(model, [CLEAN + junk(5), CLEAN + junk(6)]) == ["accept", "review"]


@pytest.mark.parametrize("filler", [CLEAN, "2024 ", "电影，"])
def test_a_long_clean_text_is_still_checked(lenient, filler):
    assert verdicts(lenient, [filler * 2 * MOST_UNKNOWN_WORDS + " wondreful"]) == ["repaired"]


def test_a_huge_word_is_not_kept_in_memory(lenient):
    lenient.sanitiser.readings.cache_clear()
    lenient.predict(["x" * 1000])
    assert lenient.sanitiser.readings.cache_info().currsize == 0


@given(st.sets(st.text("abc", min_size=2, max_size=9), max_size=4), st.data())
def test_the_speller_finds_what_trying_every_edit_finds(words, data):
    def one_edit(word):
        cuts = [(word[:i], word[i:]) for i in range(len(word) + 1)]
        forms = {a + new + b[drop:] for a, b in cuts for new in ("", *"abc") for drop in (0, 1)}
        return forms | {a + b[1] + b[0] + b[2:] for a, b in cuts if len(b) > 1}

    typos = {"abcabc"}.union(*map(one_edit, words)) - {""}
    typo = data.draw(st.sampled_from(sorted(typos)))
    assert Speller(words).near(typo) == words & one_edit(typo)


@given(st.lists(st.sampled_from([None, "a", "abcdef"]), min_size=1, max_size=6))
def test_spans_are_followed_back_through_repairs(replacements):
    text = "xyz " * len(replacements)
    edits = tuple(Edit(4 * i, 4 * i + 3, new) for i, new in enumerate(replacements) if new)
    size = len(apply(text, edits))
    spans = [(start, end) for end in range(size + 1) for start in range(end)]
    assert _before_edits(spans, edits) == [followed(*s, undoing(text, edits)) for s in spans]


def test_the_control_can_send_every_row_to_review(lenient):
    texts = [text for text, _ in ROWS]
    predictions = ConfidenceGate(lenient.bare, texts, 1).predict(texts)
    assert (predictions.verdicts == REVIEW).all()
    assert np.isfinite(predictions.suspicion).all()
