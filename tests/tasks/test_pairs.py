"""Predicting, auditing and serving pairs of texts."""

import numpy as np
import pytest
import torch
import transformers
from fastapi.testclient import TestClient
from toys import CLASSES, TESTS, keyword, read_rows, reviews

import textarmor
from textarmor.attacks.victim import Victim
from textarmor.attacks.white_box import GradientRequest
from textarmor.commands.serve.app import _answer, create_app
from textarmor.core.errors import InputError
from textarmor.core.input import Context, Input
from textarmor.explanations.focus import FocusMaps
from textarmor.models.architectures.vocabulary import Vocabulary
from textarmor.runtime.fields import field_spans
from textarmor.tasks.classification.model import Classifier, Predictions

PAIR = ("A dog  runs. ", "I see a brown dog in the garden today.")


def shares_dog(pairs):
    return [
        [0.1, 0.9] if "dog" in a.split() and "dog" in b.split() else [0.9, 0.1] for a, b in pairs
    ]


@pytest.mark.parametrize(("column", "edited"), [(None, 1), ("text", 0)])
def test_only_the_edited_field_changes(tmp_path, column, edited):
    seen = []

    def model(pairs):
        seen.extend(pairs)
        return shares_dog(pairs)

    loaded = textarmor.load_model(model, labels=CLASSES)
    seen.clear()
    options = {"attacks": "typo", "edit_column": column, "min_similarity": 0, "out": tmp_path}
    textarmor.audit(loaded, [(PAIR, "positive")], **options)
    assert {pair[1 - edited] for pair in seen} == {PAIR[1 - edited]}
    (row,) = read_rows(tmp_path)
    assert (row["status"], row["text"]) == ("success", PAIR[edited])
    assert row["context"] == {"text": PAIR[1 - edited], "place": ["second", "first"][edited]}
    assert PAIR[1 - edited] in (tmp_path / "report.html").read_text()


def test_multi_label_pairs_keep_their_context(tmp_path):
    def model(pairs):
        return [[row[1], row[1]] for row in shares_dog(pairs)]

    rows = [(PAIR, ["a", "b"]), (("A cat.", "A bird."), [])]
    predicted = textarmor.predict(model, rows, labels="a,b", out=tmp_path)
    assert [row.prediction for row in predicted.rows] == [["a", "b"], []]
    assert "A cat." in (tmp_path / "report.html").read_text()
    audited = textarmor.audit(model, rows, labels="a,b", attacks="typo", min_similarity=0)
    assert (audited.rows[0].status, audited.rows[0].context.text) == ("success", PAIR[0])


def test_rows_of_single_texts_have_no_context(tmp_path):
    textarmor.predict(keyword, reviews()[:2], labels=CLASSES, out=tmp_path)
    assert "context" not in read_rows(tmp_path)[0]


@pytest.mark.parametrize("model", [keyword, TESTS / "stored/format-1/heads"])
def test_a_model_of_single_texts_is_refused(model):
    with pytest.raises(InputError, match=r"single texts, and not (on )?pairs"):
        textarmor.predict(model, [(PAIR, "positive")], labels=CLASSES)


def test_a_transformer_answers_pairs_as_its_pipeline_does(transformer):
    pairs = [("the film was long", "the play was wonderful"), ("the story " * 40, "was long")]
    pipeline = transformers.pipeline("text-classification", str(transformer), top_k=None)
    result = textarmor.predict(transformer, [(pair, None) for pair in pairs])
    for row, (first, second) in zip(result.rows, pairs, strict=True):
        answer = pipeline({"text": first, "text_pair": second}, truncation=True)
        theirs = {each["label"]: each["score"] for each in answer}
        assert row.probabilities == pytest.approx([theirs[name] for name in CLASSES], abs=1e-5)


def test_the_context_takes_from_what_is_visible(transformer):
    model = textarmor.load_model(transformer)
    text = "the " * 50
    assert model.visible_in(Input(text, Context(before=("film",)))) == (0, len(text))
    # Of 64 tokens, 3 are special and 20 the context's.
    for context in (Context(before=("film " * 20,)), Context(after=("film " * 20,))):
        assert model.visible_in(Input(text, context)) == (0, 41 * 4 - 1)


@pytest.mark.parametrize("context", [Context(before=("the film",)), Context(after=("the film",))])
def test_gradients_of_a_pair_have_the_edited_fields_spans(transformer, context):
    model = textarmor.load_model(transformer)
    request = GradientRequest("was wonderful", (1, 0), context=context)
    (gradient,) = Victim(model).white_box.gradients([request])
    empty, edited = [[0, 0]], [[0, 3], [4, 13]]
    before = 4 if context.before else 1
    assert gradient.spans.tolist() == empty * before + edited + empty * (5 - before)

    network = model.encoder.network
    pair = Input(request.text, context).edited()
    ids = model.encoder.tokenizer.original(*pair, return_tensors="pt")["input_ids"]
    embedded = network.get_input_embeddings()(ids).detach().requires_grad_()
    logits = network(inputs_embeds=embedded).logits[0]
    expected = torch.autograd.grad(logits[1] - logits[0], embedded)[0][0].numpy()
    (exact,) = model.gradients([pair], [(1, 0)])
    assert exact.gradients == pytest.approx(expected, abs=1e-4)


def test_a_vocabulary_reads_one_field_after_the_other():
    first, second = field_spans(Vocabulary(["a"]), ("a dog", "it"))
    assert first.tolist() == [[0, 1], [2, 5], [0, 0]]
    assert second.tolist() == [[0, 0], [0, 0], [0, 2]]


def test_a_white_box_audit_of_pairs_maps_the_edited_field(transformer):
    text = reviews()[0][0]
    options = {"attacks": "typo", "min_similarity": 0}
    result = textarmor.audit(transformer, [(("the film", text), "positive")], **options)
    (focus,) = result.focus
    assert [text[start:end] for start, end, _ in focus.before] == text.split()


def test_focus_maps_read_a_guarded_models_repairs():
    guarded = textarmor.load_model(TESTS / "stored/format-1/heads", device="cpu")
    texts = ["the film was wonderful", "the film was w\u043enderful"]
    (clean, _), (disguised, _) = FocusMaps(guarded).around([(Input(t), (), 1) for t in texts])
    assert any(clean.values())
    assert disguised == pytest.approx(clean)


def post(model, texts):
    with TestClient(create_app(model), base_url="http://localhost") as client:
        return client.post("/predict", json={"texts": texts})


def test_the_server_takes_pairs():
    model = textarmor.load_model(shares_dog, labels=CLASSES)
    assert post(model, [PAIR, ["a", "b"]]).json()["predictions"] == ["positive", "negative"]
    for texts in ([PAIR, "a"], [["a"]], [["a", None]], [["a", "b", "c"]]):
        assert post(model, texts).status_code == 422
    assert post(model, [["a" * 60_000] * 2]).status_code == 413


def test_the_server_says_which_form_its_model_reads():
    of_pairs = post(textarmor.load_model(shares_dog, labels=CLASSES), ["one text"])
    assert (of_pairs.status_code, of_pairs.json()) == (
        422,
        {"detail": "This model reads pairs, and not single texts."},
    )
    of_singles = post(textarmor.load_model(keyword, labels=CLASSES), [PAIR])
    assert of_singles.json() == {"detail": "This model reads single texts, and not pairs."}


def test_a_batch_may_join_single_texts_and_pairs(transformer):
    model = textarmor.load_model(transformer)
    texts = ["the film", ("the film", "was wonderful"), "was long"]
    alone = [model.predict([text]).probabilities[0] for text in texts]
    assert _answer(model, texts)["probabilities"] == pytest.approx(np.array(alone))


class Refusing(Classifier):
    name = "refusing"
    labels = tuple(CLASSES)

    def _predict(self, texts, draft):
        return Predictions.of(np.array([[0, float(text != "no")] for text in texts]))


def test_the_server_carries_an_answer_without_a_label():
    reply = post(Refusing(), ["no", "yes"]).json()
    assert reply["predictions"] == [None, "positive"]
    assert reply["probabilities"] == [[0, 0], [0, 1]]
