"""A classifier behind a Hugging Face endpoint."""

import pytest
from toys import CLASSES, keyword, reviews

import textarmor


def scores(request, labels=CLASSES):
    ranked = sorted(zip(keyword([str(request.body["inputs"])])[0], labels, strict=True))
    return [{"label": label, "score": score} for score, label in reversed(ranked)]


@pytest.mark.parametrize(
    "answer",
    [
        lambda request: [scores(request)],
        scores,
        lambda request: scores(request)[:1],
        lambda request: scores(request)[0],
        lambda request: scores(request, ["LABEL_0", "LABEL_1"]),
        lambda request: scores(request, ["LABEL_0", "LABEL_1"])[:1],
    ],
)
def test_each_form_of_reply_gives_the_same_probabilities(server, answer):
    server.answer = answer
    model = textarmor.load_model(server.url, api="hf", labels=CLASSES)
    texts = ["wonderful", "dull"]
    assert model.predict(texts).probabilities == pytest.approx(keyword(texts))
    model.predict([("a", "b")])
    assert server.requests[-1].body["inputs"] == {"text": "a", "text_pair": "b"}


def test_classes_without_an_order_take_the_users(server):
    server.answer = scores
    result = textarmor.predict(server.url, reviews()[:2], api="hf", labels=CLASSES[::-1])
    assert result.labels == ("positive", "negative")
    assert result.accuracy == 1


def test_a_top_class_that_the_data_lacks_needs_the_labels(server):
    server.answer = lambda request: [{"label": "toxic", "score": 0.1}]
    with pytest.raises(textarmor.InputError, match="Name all its classes"):
        textarmor.predict(server.url, reviews(), api="hf")


def test_scores_that_do_not_sum_to_1_are_independent_labels(server):
    server.answer = lambda request: [{"label": "b", "score": 0.9}, {"label": "a", "score": 0.6}]
    result = textarmor.predict(server.url, [("text", ["a", "b"])], api="hf")
    assert result.rows[0].prediction == ["a", "b"]
    assert result.rows[0].probabilities == [0.6, 0.9]
    server.answer = lambda request: [{"label": "b", "score": 3}, {"label": "a", "score": -1}]
    with pytest.raises(textarmor.InputError, match="logits"):
        textarmor.load_model(server.url, api="hf")
