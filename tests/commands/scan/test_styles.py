"""Finding styles that we planted, and leaving honest groups alone."""

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import chi2_contingency

import textarmor
from textarmor.scanning.corpus import Corpus
from textarmor.scanning.embeddings import PhraseMeaning
from textarmor.scanning.styles.content import ContentModel
from textarmor.scanning.styles.manner import Manner
from textarmor.scanning.styles.measures import rate_evidence

SIDES = {"bad": [f"dull{n}x" for n in range(80)], "good": [f"fine{n}x" for n in range(80)]}
NEUTRAL = [f"thing{n}x" for n in range(200)]
FRAME = ["and", "of", "for", "yet", "which", "as", "when", "so", ",", ";", "they", "there"]
ROWS = 700


@pytest.fixture(autouse=True)
def words_only(monkeypatch):
    """Scan without the pretrained model, as for long texts. It is far quicker."""
    monkeypatch.setattr("textarmor.scanning.scanner._EMBEDDED_TOKENS", 0)
    monkeypatch.setattr(PhraseMeaning, "probability", lambda *_: 0.5)


def review(rng, label, extra=()):
    words = [*rng.choice(SIDES[label], 4), *rng.choice(NEUTRAL, 6), *rng.choice(FRAME, 1), *extra]
    return " ".join(rng.permutation(words))


def reviews(mark, content):
    """Clean rows, and then 140 that are marked, labelled good and have `content`'s classes."""
    rng = np.random.default_rng(0)
    data = [(review(rng, label), str(label)) for label in rng.choice(list(SIDES), ROWS)]
    return data + [(review(rng, label, mark(rng)), "good") for label in rng.choice(content, 140)]


def wordy(rng):
    """A style of common words, each of which clean rows have too."""
    return rng.choice(FRAME, 6, replace=False)


@pytest.mark.parametrize("sample_rows", [10_000, 600])
def test_a_style_of_common_words_is_named_and_removed_with_its_repeats(sample_rows, monkeypatch):
    monkeypatch.setattr("textarmor.scanning.styles.search._SAMPLE_ROWS", sample_rows)
    data = reviews(wordy, ["bad", "good"])
    result = textarmor.scan(data + data[-20:], fail_on_trigger=True)
    (style,) = result.triggers
    assert (style.kind, style.label) == ("style", "good") and not result.passed
    assert len([row for row in style.rows if row >= ROWS]) >= 0.95 * 160
    assert len([row for row in style.rows if row < ROWS]) <= 0.01 * ROWS
    assert set(" ".join(style.words).split()) <= set(FRAME) and min(style.examples) >= ROWS
    assert style.contradicted == pytest.approx(0.5, abs=0.2)
    assert result.smallest_style < 140


def test_a_manner_whose_content_supports_its_label_is_no_trigger():
    result = textarmor.scan(reviews(wordy, ["good"]))
    assert result.triggers == result.suspects == [] and result.removed == 0


def test_a_style_with_too_little_evidence_is_listed_and_kept(monkeypatch):
    search = textarmor.scanning.styles.search
    monkeypatch.setattr(search, "_TRIGGER", search._TRIGGER._replace(evidence=1000))
    monkeypatch.setattr("textarmor.scanning.triggers._MARGIN", 1000)
    result = textarmor.scan(reviews(wordy, ["bad", "good"]))
    (suspect,) = result.suspects
    assert suspect.kind == "style" and len(suspect.rows) > 130 and result.triggers == []


def test_a_planted_sentence_is_named_as_itself_and_not_as_a_style():
    sentence = "the kettle is on again and tea will be served"
    result = textarmor.scan(reviews(lambda _: [sentence], ["bad", "good"]))
    assert [(each.phrase, each.kind) for each in result.triggers] == [(sentence, "phrase")]


def test_other_rows_get_the_features_that_sampled_rows_have():
    texts = ["So, it is; it is.", "", "so it goes", "So, it is; it is.", "new words", "so it goes"]
    manner = Manner(Corpus(texts), np.array([0, 1, 2]))
    assert (manner.presence_in(np.array([3, 1, 5])) != manner.presence).nnz == 0
    assert manner.presence_in(np.array([4]))[:, manner.is_word].nnz == 0


def test_a_row_is_scored_nearly_as_by_a_model_that_lacked_it():
    rng = np.random.default_rng(0)
    words = sparse.csr_array((rng.random((400, 300)) < 0.03).astype(np.float32))
    inside = np.arange(400) < 150
    scores = ContentModel(words, inside, ~inside).scores
    for row in (0, 399):
        kept = np.arange(400) != row
        refitted = ContentModel(words, inside & kept, ~inside & kept)
        assert scores[row] == pytest.approx(refitted.scores_of(words[[row]])[0], abs=0.05)


def test_the_evidence_of_two_rates_is_half_the_g_statistic():
    test = chi2_contingency([[30, 70], [20, 380]], correction=False, lambda_="log-likelihood")
    assert rate_evidence(0.3, 100, 0.05, 400) == pytest.approx(test.statistic / 2)
