"""The scorer of English word swaps, and the attacks that search among what it accepts."""

from math import log

import numpy as np
import pytest
import torch
from sklearn.preprocessing import PolynomialFeatures

import textarmor
from textarmor.core.edits import Edit
from textarmor.text import swap_scorer, wordnet
from textarmor.text.judge import Judge
from textarmor.text.masked_lm import MaskedLanguageModel
from textarmor.text.swap_scorer import Regression, load_swap_scorer
from textarmor.text.thesaurus import WordNetThesaurus
from textarmor.text.words import find_words

CPU = torch.device("cpu")
LARGE = "They live in a very big house near the river."
LONGER = f"Well, as you all know, {LARGE[:-1]}, and have for many long years."


@pytest.fixture
def many_swaps(monkeypatch):
    """A lower threshold gives the search several swaps of "big" to choose from."""
    monkeypatch.setattr(swap_scorer, "LEAST_LIKING", 0.4)


def accepted(text, target):
    """The liking of each replacement that the scorer accepts for a word, the best first."""
    scorer = load_swap_scorer(CPU)
    word, shortlist = shortlisted(text, target)
    swaps = [(text, Edit(word.start, word.end, new)) for new in shortlist]
    ranked = sorted(zip(scorer.likings(swaps), shortlist, strict=True), reverse=True)
    return {new: liking for liking, new in ranked if liking >= swap_scorer.LEAST_LIKING}


def shortlisted(text, target):
    (shortlists,) = load_swap_scorer(CPU).shortlists([tuple(find_words(text))])
    return next((word, swaps) for word, swaps in shortlists.items() if word.text == target)


def unlisted_swaps(text, target):
    """The accepted replacements that WordNet does not have as synonyms."""
    _, shortlist = shortlisted(text, target)
    return [new for new in accepted(text, target) if not shortlist[new].is_synonym]


def audited(text, flips, attack="synonym", labels_only=False, **settings):
    """The row of an audit on a model that changes its answer for the texts that `flips` picks."""

    def model(texts):
        if labels_only:
            return ["changed" if flips(each) else "kept" for each in texts]
        return [[0.1, 0.9] if flips(each) else [0.9, 0.1] for each in texts]

    settings = {"labels": ["kept", "changed"], "min_similarity": 0, "judge": False, **settings}
    (row,) = textarmor.audit(model, [(text, "kept")], attacks=attack, **settings).rows
    assert row.error is None
    return row


def offered(text, attack="synonym", **settings):
    """Every swap that the attack's own rules allow, as pairs of words."""
    seen = set()

    def note(word, options):
        seen.update((word.text, new) for new in options)
        return ()

    audited(text, lambda _: False, attack, rules=[note], **settings)
    return seen


def test_the_regression_equals_scikit_learns_polynomial():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(5, 3))
    weights = rng.normal(size=9)
    regression = Regression(dict.fromkeys("abc", 1), dict.fromkeys("abc", 2), True, 0.5, weights)
    terms = PolynomialFeatures(2, include_bias=False).fit_transform((values - 1) / 2)
    likings = regression.predict(dict(zip("cba", values.T[::-1], strict=True)))
    assert likings == pytest.approx(1 / (1 + np.exp(-0.5 - terms @ weights)))


def test_swaps_keep_form_and_case():
    assert "Movies" in accepted("Films like this are rare.", "Films")
    assert "MOVIE" in accepted("I SAW THE FILM", "FILM")
    assert "purchased" in accepted("we bought tickets", "bought")
    assert not {"movies", "filmed", "shoot"} & accepted("the film was long", "film").keys()
    assert not {"bigger", "larger"} & accepted(LARGE, "big").keys()
    assert not accepted("an ice cream", "cream")


def test_a_swap_suits_the_sense_that_the_word_has_there():
    question = accepted("It was a hard question to answer.", "hard")
    bed = accepted("The bed was hard and lumpy.", "hard")
    assert question["difficult"] > bed.get("difficult", 0)


def test_a_shortlisted_swap_that_is_not_accepted_is_no_success(monkeypatch):
    assert audited(LARGE, lambda text: "large" in text).status == "success"
    monkeypatch.setattr(swap_scorer, "LEAST_LIKING", accepted(LARGE, "big")["large"] + 0.001)
    assert audited(LARGE, lambda text: "large" in text).status != "success"


@pytest.mark.parametrize("attack", ["synonym", "contextual"])
def test_the_language_rules_hold(attack):
    text = "On Monday a big dog ran to the big-eyed man, and it was not very slow."
    swaps = offered(text, attack)
    assert ("big", "large") in swaps
    assert not {("big", "enormous"), ("big", "small"), ("slow", "fast")} & swaps
    assert not {"Monday", "not", "eyed"} & {old for old, _ in swaps}
    assert not offered("the big-eyed", attack)


def test_without_the_rules_no_scorer_runs(monkeypatch):
    monkeypatch.delattr(MaskedLanguageModel, "predictions")
    assert ("film", "shoot") in offered("the film", language_rules=False)
    assert offered("the film", synonyms={"film": ["flick"]}) == {("film", "flick")}


@pytest.mark.parametrize("labels_only", [False, True])
@pytest.mark.usefixtures("many_swaps")
def test_the_best_liked_success_is_reported(labels_only):
    best, second, *others = (new for new in accepted(LARGE, "big") if new[0] not in "aeiou")
    assert others
    row = audited(LARGE, lambda text: " big " not in text, labels_only=labels_only)
    assert [edit.new for edit in row.edits] == [best]
    row = audited(LARGE, lambda text: not {"big", best} & {*text.split()}, labels_only=labels_only)
    assert [edit.new for edit in row.edits] == [second]


def test_the_preference_multiplies_the_likings():
    text = "a big film"
    both = accepted(text, "big")["large"] * accepted(text, "film")["movie"]
    edits = (Edit(2, 5, "large"), Edit(6, 10, "movie"))
    assert load_swap_scorer(CPU).preference(text, edits) == pytest.approx(log(both))


@pytest.mark.usefixtures("many_swaps")
def test_only_swaps_that_wordnet_lacks_face_the_entailment_filter(monkeypatch):
    monkeypatch.setattr(Judge, "keeps_meaning", lambda _, changes: [False] * len(changes))
    unlisted = unlisted_swaps(LONGER, "big")
    assert unlisted
    assert audited(LONGER, lambda text: "large" in text).status == "success"
    assert audited(LONGER, lambda text: any(new in text for new in unlisted)).status != "success"


@pytest.mark.usefixtures("many_swaps")
def test_the_entailment_filter_reads_a_swap_among_its_neighbours(monkeypatch):
    asked = []
    monkeypatch.setattr(Judge, "keeps_meaning", lambda _, changes: [*map(asked.append, changes)])
    unlisted = unlisted_swaps(LONGER, "big")
    audited(LONGER, lambda edited: any(new in edited for new in unlisted))
    passages = {
        (text, edit.start) for text, (edit,) in asked if text[edit.start :].startswith("big")
    }
    assert passages == {
        ("you all know, They live in a very big house near the river, and have for many", 34)
    }


def test_relatives_are_broader_or_narrower_words():
    assert wordnet.relatives("oak", "NOUN").keys() >= {"wood", "tree"}
    assert "oak" in wordnet.relatives("tree", "NOUN")
    assert wordnet.relatives("oak", "VERB") == {}


def test_the_thesaurus_keeps_a_words_likely_sense():
    """Saved guards read texts with it."""
    words = find_words("we bought the film and an ice cream")
    faithful = {word.text: WordNetThesaurus().faithful(word) for word in words}
    assert "purchased" in faithful["bought"] and not faithful["cream"]
    assert "movie" in faithful["film"] and "shoot" not in faithful["film"]
