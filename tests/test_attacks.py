"""The contract that every attack keeps, and the engine's own promises."""

from itertools import combinations, product

import numpy as np
import pytest
import torch
from toys import CLASSES, Counting, keyword, linear, reviews

import textarmor
from textarmor.attacks.catalogue import ATTACKS
from textarmor.core.edits import Edit, apply
from textarmor.core.model import Model, Predictions
from textarmor.language.similarity import load_similarity
from textarmor.language.words import find_words

AWKWARD = [
    "ok",
    "?!... ---",
    ">>>> dull film <<<<",
    "café's naïve <br /> 10/10 🙂 wonderful",
    "it fell to -40 from 0",
    "ছবিটা খুব ভালো 👨\u200d👩\u200d👧",
    "[MASK] a wonderful [SEP] film <mask>",
    "x" * 500,
]


def audit(model, data, **settings):
    return textarmor.audit(model, data, labels=CLASSES, **settings)


def evidence(result):
    return [row.model_dump() for row in result.rows]


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize("kind", ["function", "transformer"])
def test_contract(attack, kind, transformer):
    source = keyword if kind == "function" else transformer
    fresh = textarmor.load_model(source, labels=CLASSES)
    awkward = zip(AWKWARD, (CLASSES[i] for i in fresh.predict(AWKWARD).decisions), strict=True)
    data = [*reviews()[:6], *awkward]
    settings = {"attacks": [attack], "max_edits": 2, "min_similarity": 0.7, "max_queries": 60}
    result = audit(source, data, **settings)

    assert evidence(result) == evidence(audit(source, data, **settings))
    assert [row.row for row in result.rows] == list(range(len(data)))
    assert all(row.status != "error" and row.queries <= 60 for row in result.rows)
    assert all(row.status == "success" for row in result.rows[:6] if row.label == "positive")
    for row in (row for row in result.rows if row.status == "success"):
        words = {(word.start, word.end) for word in find_words(row.text)}
        spans = [(edit.start, edit.end) for edit in row.edits]
        assert 1 <= len(spans) == len(set(spans) & words) <= 2
        rebuilt = row.text
        for edit in reversed(row.edits):
            rebuilt = rebuilt[: edit.start] + edit.new + rebuilt[edit.end :]
        assert rebuilt == row.adversarial
        before, after = load_similarity(torch.device("cpu")).embed([row.text, rebuilt])
        assert 0.7 <= row.similarity == pytest.approx(before @ after, abs=1e-4)
        assert CLASSES[fresh.predict([rebuilt]).decisions[0]] == row.prediction != row.label
        assert (row.meaning_kept is None) == ATTACKS[attack](None).character_level


def test_the_search_finds_what_brute_force_finds():
    rng = np.random.default_rng(0)
    table = {f"w{c}w": [f"{c}{d}{c}" for d in "abc"] for c in "abcdefghijklmnop"}
    model = linear(
        {w: rng.normal(w in table) for w in sorted({*table, *np.ravel([*table.values()])})}
    )
    texts = [" ".join(rng.choice(list(table), 9, replace=False)) for _ in range(40)]

    def breakable(text):
        edits = [[Edit(w.start, w.end, new) for new in table[w.text]] for w in find_words(text)]
        candidates = [c for chosen in combinations(edits, 3) for c in product(*chosen)]
        return model([text, *(apply(text, c) for c in candidates)])[:, 1].min() < 0.5

    data = [(text, "positive") for text in texts]
    result = audit(model, data, attacks="synonym", synonyms=table, min_similarity=0)
    expected = [bool(breakable(text)) for text in texts]
    assert 5 < sum(expected) < 35
    assert [row.status != "failed" for row in result.rows] == expected


@pytest.mark.parametrize("most", [1, 5, 100])
@pytest.mark.parametrize("kind", ["function", "transformer"])
def test_the_query_limit_is_never_exceeded(most, kind, transformer):
    counted = Counting(keyword)
    model = counted if kind == "function" else transformer
    (row,) = audit(model, reviews()[1:2], attacks="typo", max_queries=most).rows
    assert (row.status, row.queries) == ("out_of_queries", most)
    assert len(counted.seen) <= most + 2  # the clean text, and one confirmation


def test_no_text_is_searched_twice():
    counted = Counting(keyword)
    (row,) = audit(counted, reviews()[1:2], attacks="typo").rows
    assert row.status == "failed"
    assert len(counted.seen) - 1 == row.queries == len(set(counted.seen)) - 1


def test_a_success_in_draft_precision_alone_does_not_count():
    class Flattering(Model):
        name, labels = "flattering", tuple(CLASSES)

        def _predict(self, texts, draft):
            return Predictions.of(keyword(texts) if draft else linear({}, 1)(texts))

    assert audit(Flattering(), reviews()[:1], attacks="typo").rows[0].status == "failed"


def test_the_search_goes_on_to_a_confident_error_but_reports_the_smallest():
    model = linear({"fine": 3, "great": 3, "superb": 3}, bias=-6.5)
    (row,) = audit(model, [("fine great and superb", "positive")], attacks="typo").rows
    assert len(row.edits) == 1 and row.confidence < 0.7
    assert row.strongest.confidence > 0.9


@pytest.mark.parametrize(
    ("text", "word"), [("cancle my order", "cancle"), ("you are an idi0t", "idi0t")]
)
def test_short_texts_are_within_the_default_limits_of_character_attacks(text, word):
    result = audit(linear({word: 6}, -3), [(text, "positive")], attacks="typo,homoglyph")
    assert [row.status for row in result.rows] == ["success", "success"]


def test_a_given_similarity_limits_character_attacks_too():
    model, data = linear({"cancel": 6}, -3), [("cancel my order", "positive")]
    figures = audit(model, data, attacks="typo", min_similarity=0.999).attacks["typo"]
    assert figures.broken == 0 and figures.refused_by_similarity == 1


def test_a_long_text_is_attacked_only_where_the_model_reads(transformer):
    text = "the film was long " * 750
    result = audit(transformer, [(text, "negative")], attacks="typo")
    (row,) = result.rows
    assert row.status == "failed" and row.queries < 250
    assert row.strongest.text.endswith(text[300:])


def test_the_one_word_that_matters_is_found_among_3000():
    text = "the film was long " * 500 + "wonderful " + "the film was long " * 250
    (row,) = audit(keyword, [(text, "positive")], attacks="typo").rows
    assert [edit.old for edit in row.edits] == ["wonderful"] and row.queries < 100


def test_one_direction():
    def three(texts):  # "buy" means spam; without it "cheap" means advert; otherwise ham
        return np.array(
            [
                [0.1, 0.1, 0.8]
                if "buy" in t
                else [0.2, 0.7, 0.1]
                if "cheap" in t
                else [0.8, 0.1, 0.1]
                for t in texts
            ]
        )

    data = [("buy cheap pills", "spam"), ("see you soon", "ham"), ("cheap flights", "advert")]
    settings = {"labels": "ham,advert,spam", "attacks": "typo", "from_class": "SPAM"}
    (row,) = textarmor.audit(three, data, target_class="ham", **settings).rows
    assert (row.row, row.prediction, len(row.edits)) == (0, "ham", 2)
    (row,) = textarmor.audit(three, data, target_class="ham", max_edits=1, **settings).rows
    assert row.status == "failed"


def test_the_users_threshold_decides_success():
    model, data = (
        linear({"prize": 1, "winner": 1}, bias=0.5),
        [("prize for the winner", "positive")],
    )
    assert audit(model, data, attacks="typo").rows[0].status == "failed"
    (row,) = audit(model, data, attacks="typo", threshold="positive=0.9").rows
    assert (row.status, row.prediction, len(row.edits)) == ("success", "negative", 1)


def test_an_error_stays_with_its_row_and_fails_the_gate():
    def fragile(texts):
        if any("mine" in text and text != "a mine field" for text in texts):
            raise RuntimeError("boom")
        return keyword(texts)

    result = audit(
        fragile, [("a mine field", "negative"), *reviews()[:2]], attacks="typo", fail_under=0
    )
    assert [row.status for row in result.rows] == ["error", "success", "failed"]
    assert "boom" in result.rows[0].error
    assert result.worst_case.per_class["negative"].robust_accuracy_lower_bound == 0.5
