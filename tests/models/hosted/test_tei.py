"""A classifier behind Text Embeddings Inference."""

from math import log

import pytest
from toys import keyword

import textarmor

LABELS = ["sad", "glad"]


def info(labels):
    head = {
        "id2label": dict(enumerate(labels)),
        "label2id": {label: index for index, label in enumerate(labels)},
    }
    return {
        "model_type": {"classifier": head},
        "max_client_batch_size": 2,
        "max_concurrent_requests": 3,
        "auto_truncate": False,
        **dict.fromkeys(["model_id", "model_dtype", "served_model_name", "version"], ""),
        **dict.fromkeys(["max_input_length", "max_batch_tokens", "tokenization_workers"], 512),
    }


def honest(request):
    if request.path == "/info":
        return info(LABELS)
    rows = keyword([" ".join(fields) for fields in request.body["inputs"]])
    ranked = [sorted(zip(row, LABELS, strict=True), reverse=True) for row in rows]
    return [[{"score": score, "label": label} for score, label in row] for row in ranked]


def test_classes_and_batches_are_as_the_server_states(server):
    server.answer = honest
    model = textarmor.load_model(server.url, api="tei", concurrency=1)
    texts = ["wonderful", "a", "b"]
    assert model.labels == tuple(LABELS)
    assert (model.predict(texts).probabilities == keyword(texts)).all()
    assert model.predict([("a", "wonderful")]).decisions.tolist() == [1]
    assert [each.body for each in server.requests[2:]] == [
        {"inputs": inputs, "truncate": True, "raw_scores": False}
        for inputs in ([["wonderful"], ["a"]], [["b"]], [["a", "wonderful"]])
    ]


def test_the_texts_in_flight_do_not_overload_the_server(server):
    server.answer = honest
    textarmor.load_model(server.url, api="tei", concurrency=2).predict(["a", "b", "c", "d"])
    assert [len(each.body["inputs"]) for each in server.requests[2:]] == [1, 1, 1, 1]


def logits(request):
    if request.path == "/info":
        return info(LABELS)
    assert request.body["raw_scores"]
    scores = [{"label": "glad", "score": log(9)}, {"label": "sad", "score": log(3)}]
    return [scores for _ in request.body["inputs"]]


def test_a_multi_label_head_gets_a_sigmoid_of_its_logits(server):
    server.answer = logits
    found = textarmor.load_model(server.url, api="tei", multi_label=True).predict([("a", "b")])
    assert found.probabilities[0] == pytest.approx([0.75, 0.9])
    assert found.decisions.tolist() == [[True, True]]
    assert textarmor.predict(server.url, [("a", LABELS)], api="tei").rows[0].prediction == LABELS


def test_a_single_sigmoid_is_two_classes(server):
    scores = [[{"score": 0.25, "label": "spam"}]]
    server.answer = lambda request: scores if request.body else info(["spam"])
    model = textarmor.load_model(server.url, api="tei")
    assert model.labels == ("not spam", "spam")
    assert model.predict(["a"]).probabilities.tolist() == [[0.75, 0.25]]


def test_an_embedding_model_is_refused(server):
    server.answer = lambda request: info([]) | {"model_type": {"embedding": {"pooling": "cls"}}}
    with pytest.raises(textarmor.InputError, match="Serve a classifier"):
        textarmor.load_model(server.url, api="tei")
