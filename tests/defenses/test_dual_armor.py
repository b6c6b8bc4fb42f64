"""Hardening, the guard, and attacks that know the guard."""

import re
from itertools import permutations
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from toys import CLASSES, keyword, noisy_reviews, read_result, read_rows, tagged_sentences

import textarmor
from textarmor.attacks.characters import typos
from textarmor.attacks.victim import Victim
from textarmor.attacks.white_box import GradientRequest
from textarmor.commands.harden.detection import detection
from textarmor.core.dataset import Example
from textarmor.core.edits import apply
from textarmor.core.verdicts import REVIEW
from textarmor.defenses import objective, paraphrases
from textarmor.defenses.editor import Editor
from textarmor.defenses.objective import DualArmor
from textarmor.defenses.options import DefenseOptions
from textarmor.defenses.sanitiser import Sanitiser
from textarmor.defenses.variants import SEMANTIC, TYPO
from textarmor.defenses.word_statistics import WordStatistics
from textarmor.pages.page import render
from textarmor.tasks.classification.guard import ConfidenceGate
from textarmor.tasks.classification.loss import ClassificationLoss
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.text.languages.english import ENGLISH
from textarmor.training.problem import Problem

GOOD = ("wonderful", "great", "lovely", "superb", "fine", "charming")
BAD = ("terrible", "awful", "boring", "bad", "dull", "clumsy")
REST = ("the", "film", "story", "was", "and", "actor", "scene", "bar", "table", "with", "music")


def opinions(rows, seed=0):
    rng = np.random.default_rng(seed)
    data = []
    for label in rng.integers(2, size=rows):
        sides = np.where(rng.random(3) < 0.88, label, 1 - label)
        words = [*(rng.choice((BAD, GOOD)[side]) for side in sides), *rng.choice(REST, 5)]
        data.append((" ".join(rng.permutation(words)), ["negative", "positive"][label]))
    return data


DATA = opinions(1500)
TEST = opinions(600, seed=1)
TEXTS = [text for text, _ in TEST]
PROBLEM = Problem([Example(i, *row) for i, row in enumerate(DATA)], ("negative", "positive"))
SANITISER = Sanitiser(WordStatistics.of(PROBLEM))
QUICK = {"audit_rows": 0, "epochs": 2, "alpha": 0, "word_meanings": False}


@pytest.fixture(scope="module")
def hardened(tmp_path_factory):
    out = tmp_path_factory.mktemp("hardened")
    settings = {
        "attacks": "typo",
        "max_edits": "1,3",
        "audit_rows": 24,
        "epochs": 4,
        "guard": "heads",
    }
    return textarmor.harden(
        "mlp", DATA, test=TEST, calibration=opinions(900, 2), **settings, out=out
    )


@pytest.fixture(scope="module")
def plain_loss():
    """The loss of a network that was trained without the defence."""
    encoder = textarmor.train("mlp", DATA, epochs=4).trained.encoder
    return ClassificationLoss(encoder, PROBLEM.classes, np.ones(2))


@pytest.mark.parametrize(
    ("damaged", "repaired"),
    [
        ("a wnoderful Flim", "a wonderful Film"),
        ("tеrrible and bo\u200bring", "terrible and boring"),
        ("gr3at, $uperb, b o r i n g", "great, superb, boring"),
        ("thefilm was awfull", "the film was awful"),
    ],
)
def test_the_sanitiser_repairs(damaged, repaired):
    assert SANITISER.clean(damaged) == repaired


@pytest.mark.parametrize(
    "text",
    ["Zorblat paid $40 for MPEG 4", "сор и вода", "ছবিটা 👨\u200d👩\u200d👧 这部电影", "x" * 500],
)
def test_the_sanitiser_leaves_what_is_not_damaged(text):
    assert SANITISER.clean(text) == text


@given(st.lists(st.sampled_from(["flim", "Awfl", "the", "flimflim", "a_flim", "9", ",", " "])))
def test_the_sanitisers_short_cut_changes_nothing(pieces):
    text = "".join(pieces)
    assert SANITISER.repairs(text) == SANITISER.repairs(text + " é")


def test_a_typo_that_may_hide_an_opinion_is_also_read_as_that():
    repairs = SANITISER.repairs("the baq film")
    assert SANITISER.clean("the baq film") == "the bar film"
    assert apply("the baq film", SANITISER.worst_reading(repairs, 1)) == "the bad film"
    assert SANITISER.worst_reading(repairs, 0) is None


def test_a_drawn_term_keeps_the_expectation_of_the_whole_loss(plain_loss):
    def loss(beta, gamma):
        """The mean of a few draws."""
        options = DefenseOptions(alpha=0, beta=beta, gamma=gamma)
        editor = Editor(PROBLEM, ENGLISH, {SEMANTIC: 0, TYPO: beta}, None, 0)
        rng = np.random.default_rng(0)
        objective = DualArmor(plain_loss, PROBLEM, PROBLEM, rng, options, editor)
        return np.mean([objective.loss(np.arange(500)).item() for _ in range(3)])

    clean = loss(0, 0)
    assert loss(0.7, 0) > 1.5 * clean
    assert loss(0.7, 0.5) == pytest.approx(loss(0.7, 0) + loss(0, 0.5) - clean, rel=0.1)


def test_the_guarded_model_is_harder_to_fool_and_calibrated(hardened):
    versions = hardened.comparison.versions
    assert versions["guarded"].worst_rdr < versions["threshold"].worst_rdr / 2
    assert versions["guarded"].accuracy >= versions["standard"].accuracy - 0.02
    assert 0.02 < versions["guarded"].review_rate < 0.08
    assert versions["threshold"].review_rate == pytest.approx(
        versions["guarded"].review_rate, abs=0.01
    )
    assert sum(versions["guarded"].outcomes.values()) == pytest.approx(1)
    assert hardened.comparison.guard.detection["standard"].auc > 0.9
    page = (hardened.folder / "report.html").read_text()
    assert versions["guarded"].outcomes["in_review"] > 0.5  # so fewer wrong answers are no gain
    assert "<h1>The audit shows no clear gain</h1>" in page
    assert len(re.findall(r"<figure.*?<svg", page, re.DOTALL)) == 5


def test_the_three_verdicts_from_the_saved_folder(hardened, command, tmp_path):
    texts = ["a great superb lovely film", "a great supreb lovely film", "the film"]
    (tmp_path / "t.csv").write_text("text\n" + "\n".join(texts))
    assert command("predict", hardened.folder, "t.csv", "--out", "p").exit_code == 0
    assert [row["verdict"] for row in read_rows(tmp_path / "p")] == ["accept", "repaired", "review"]
    assert read_result(tmp_path / "p")["verdicts"]["review"] == 1


def test_a_wrong_answer_in_review_is_no_success(hardened):
    model = textarmor.load_model(hardened.folder)
    rows = read_rows(hardened.folder / "audits/guarded")
    assert any(row["strongest"]["verdict"] == "review" for row in rows if row["status"] == "failed")
    wins = [row["adversarial"] for row in rows if row["status"] == "success"]
    assert not wins or REVIEW not in model.predict(wins).verdicts


def test_the_search_crosses_a_confidence_threshold():
    gate = ConfidenceGate(textarmor.train("logreg", DATA).trained, TEXTS, 0.05)
    result = textarmor.audit(gate, [("great superb film dull", "positive")], attacks="typo")
    assert len(result.rows[0].edits) == 2 and result.rows[0].verdict == "accept"


def test_the_search_looks_for_edits_that_the_sanitiser_does_not_undo(hardened):
    texts = [" ".join(words) for words in permutations(["terrible", "bad", "boring"])]
    rows = [(text, "negative") for text in texts]
    with mock.patch.object(hardened.trained, "inspect", wraps=hardened.trained.inspect) as inspect:
        textarmor.audit(hardened, rows, attacks="typo", max_queries=2)
    seen = [each for call in inspect.call_args_list for each in call.args[0]]
    undone = [SANITISER.clean(typo) == "terrible" for typo in typos("terrible")]
    assert np.mean(undone) > 0.5
    # The audit asks about each clean text several times, to see whether the answers repeat.
    tried = [each for each in seen if each not in texts]
    assert len(tried) >= len(texts)
    assert all(SANITISER.clean(each) not in texts for each in tried)


@pytest.mark.parametrize(
    ("architecture", "guard"),
    [
        ("logreg", "heads"),
        ("tree", "heads"),
        ("cnn", "snapshots"),
        ("bayes-lstm", "heads"),
        ("gru", "paper"),
    ],
)
def test_every_kind_of_guard_loads_as_it_was_saved(architecture, guard, tmp_path):
    settings = {"audit_rows": 0} if architecture in ("logreg", "tree") else QUICK
    result = textarmor.harden(architecture, DATA[:400], guard=guard, **settings, out=tmp_path)
    texts = [*TEXTS[:50], "a supreb bax film", ""]
    before = result.trained.predict(texts)
    after = textarmor.load_model(tmp_path).predict(texts)
    assert np.allclose(before.probabilities, after.probabilities, atol=1e-6)
    assert (before.verdicts == after.verdicts).all()
    (tmp_path / "guard.safetensors").unlink()
    with pytest.raises(textarmor.InputError, match="damaged"):
        textarmor.load_model(tmp_path)


def test_a_fine_tuned_transformer_is_hardened_as_a_copy(transformer, tmp_path):
    before = (transformer / "model.safetensors").read_bytes()
    result = textarmor.harden(
        transformer, DATA[:200], **QUICK, guard="heads", fallback="positive", out=tmp_path
    )
    assert before == (transformer / "model.safetensors").read_bytes()
    assert before != (tmp_path / "model.safetensors").read_bytes()
    predictions = textarmor.load_model(tmp_path).predict(TEXTS)
    assert set(predictions.decisions[predictions.verdicts == REVIEW]) == {1}
    assert "not new to it" in " ".join(result.notes)


def test_a_tagger_is_hardened_and_its_guard_keeps_spans(tagger, tmp_path):
    rows = tagged_sentences() * 4
    settings = {"attacks": "homoglyph", "max_edits": 1, "audit_rows": 6, "alpha": 0, "epochs": 8}
    result = textarmor.harden(tagger, rows, **settings, guard="heads", false_alarms=0, out=tmp_path)
    assert result.comparison.versions["guarded"].worst_rdr == 0
    (row,) = textarmor.predict(tmp_path, ["we saw a\u200bnn in the old cnema."]).rows
    assert [mention.text for mention in row.prediction] == ["a\u200bnn", "old cnema"]
    assert row.verdict == "repaired"


def test_detection_figures_by_hand():
    scores = np.array([0.1, 0.5, 0.9, 0.4, 0.8, 1.0])
    confidence = np.linspace(1, 0.5, 6)
    figures = detection(scores, confidence, clean=3, alarm=0.45)
    assert figures.auc == pytest.approx(roc_auc_score([0, 0, 0, 1, 1, 1], scores))
    assert (figures.fpr, figures.fnr) == pytest.approx((2 / 3, 1 / 3))
    assert figures.low_confidence_auc == pytest.approx(1)


def test_a_study_sets_the_defence_against_none():
    spec = {"models": ["mlp"], "defenses": ["none", "dual-armor"], "attacks": ["typo"]}
    spec |= {"attack_rows": 8, "explain_rows": 0, "armor": {"alpha": 0}}
    result = textarmor.study(spec, train=DATA[:600], test=TEST[:100])
    plain, armored = result.cells
    assert armored.mean_rdr < plain.mean_rdr and armored.review_rate is not None
    assert "mlp + dual-armor" in re.search(r'id="tests".*?</table>', render(result), re.DOTALL)[0]
    assert list(result.duels[0].versions) == ["standard", "hardened", "guarded"]


def test_what_cannot_be_hardened_is_refused(hardened):
    for call, message in (
        (
            lambda: textarmor.harden(keyword, DATA, labels="negative,positive", retrain=True),
            "no weights",
        ),
        (lambda: textarmor.harden("mlp", DATA[:10]), "40 or more"),
        (lambda: textarmor.harden("mlp", DATA, false_alarms=5), "`false_alarms`"),
        (lambda: textarmor.harden(hardened.folder, DATA, out=hardened.folder), "never changed"),
        (lambda: textarmor.predict(hardened, ["a"], threshold="positive=0.9"), "`threshold`"),
    ):
        with pytest.raises(textarmor.InputError, match=message):
            call()


def test_a_guarded_models_gradient_is_taken_at_the_repaired_text(hardened):
    white_box = Victim(hardened.trained).white_box
    damaged = "the t e r r i b l e flim was dull"
    seen, meant = white_box.gradients(
        [GradientRequest(text, (0, 1)) for text in (damaged, "the terrible film was dull")]
    )
    assert np.allclose(seen.gradients, meant.gradients)
    assert seen.margin == pytest.approx(meant.margin)
    words = [damaged[start:end] for start, end in seen.spans]
    assert words == ["the", "t e r r i b l e", "flim", "was", "dull"]


def test_snapshots_are_trained_models_even_if_training_stops_early():
    settings = {**QUICK, "epochs": 300, "patience": 1, "learning_rate": 0.05, "guard": "snapshots"}
    result = textarmor.harden("mlp", DATA, **settings)
    assert result.rows[-1].epoch < 100
    assert result.trained.vote(TEXTS).consensus.mean() > 0.95


def test_paraphrases_that_keep_the_meaning_are_learnt(monkeypatch):
    text = "the film was wonderful"
    same = "the movie was wonderful"
    written = [same, "the film was terrible", "the film was not wonderful"]
    writer = SimpleNamespace(paraphrase=lambda clauses: [written] * len(clauses))
    monkeypatch.setattr(paraphrases, "load_paraphraser", lambda *_: writer)
    kept = paraphrases.paraphrased([text, "?"], torch.device("cpu"))
    assert list(map(set, kept)) == [{same}, set()]
    # Only a paraphrase can teach it that these neutral words speak for a class.
    hints = {"negative": "table table", "positive": "music music"}
    labels = dict(DATA)
    monkeypatch.setattr(objective, "paraphrased", lambda t, _: [[hints[labels[x]]] for x in t])
    settings = {"guard": "none", "paraphrases": 300, "beta": 0, "search": 0, "consistency": 0}
    model = textarmor.harden("mlp", DATA[:300], audit_rows=0, epochs=30, **settings).trained
    assert np.diag(model.predict(list(hints.values())).probabilities).min() > 0.9


@pytest.mark.parametrize("guard", ["corrector", "heads"])
@pytest.mark.parametrize(("max_tokens", "stopped"), [(30, True), (6, False)])
def test_padding_goes_to_review_unless_clean_texts_are_cut_off_too(
    guard, max_tokens, stopped, tmp_path
):
    rows = noisy_reviews(300)
    textarmor.harden(
        "mlp", rows, guard=guard, max_tokens=max_tokens, out=tmp_path, **QUICK | {"epochs": 20}
    )
    model = textarmor.load_model(tmp_path)
    padded = [f"{filler * 40}{rows[0][0]}" for filler in ("sign0x1 ", "sign1x1 ", "sign1x1 中 ")]
    assert (model.predict(padded).verdicts == REVIEW).all() == stopped
    assert (model.predict([text for text, _ in rows]).verdicts == REVIEW).mean() < 0.2


def test_padding_knows_that_a_guard_stops_what_is_cut_off():
    class Diluted(Classifier):
        """It is wrong once "ok" is over two thirds of a text, and reads 20 words."""

        name = "diluted"
        labels = tuple(CLASSES)
        guarded = True

        def visible(self, text):
            return 0, len(" ".join(text.split(" ")[:20]))

        def _predict(self, texts, draft):
            right = np.array([t.split().count("ok") < len(t.split()) * 2 / 3 for t in texts])
            predictions = Predictions.of(np.eye(2)[right.astype(int)] * 0.8 + 0.1)
            predictions.verdicts[[len(text.split()) > 20 for text in texts]] = REVIEW
            return predictions

    (row,) = textarmor.audit(Diluted(), [("the film was fine", "positive")], attacks="padding").rows
    assert row.adversarial == "ok " * 16 + "the film was fine"
