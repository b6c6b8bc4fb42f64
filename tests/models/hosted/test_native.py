"""A model that speaks the protocol of `serve`."""

import pytest
from fastapi.testclient import TestClient
from toys import CLASSES, keyword, reviews

import textarmor
from textarmor.commands.serve.app import create_app
from textarmor.jobs.cluster.shipping import pack, unpack


@pytest.mark.parametrize("form", ["probabilities", "names", "indices"])
def test_each_reply_is_read_by_its_own_labels(server, form):
    def rotating(request):
        texts = request.body["texts"]
        labels = [("a", "b", "c")[(i + len(server.requests)) % 3] for i in range(3)]
        fields = {
            "probabilities": {"probabilities": [[float(c == t) for c in labels] for t in texts]},
            "names": {"predictions": texts},
            "indices": {"predictions": [labels.index(text) for text in texts]},
        }
        return {"labels": labels, **fields[form]}

    server.answer = lambda request: {"labels": ["a", "b", "c"], "predictions": ["a"]}
    model = textarmor.load_model(server.url, concurrency=1)
    server.answer = rotating
    for _ in range(3):
        found = model.predict(["c", "a", "b"])
        assert found.decisions.tolist() == found.probabilities.argmax(axis=1).tolist() == [2, 0, 1]
    server.answer = lambda request: {"labels": CLASSES, "predictions": ["negative"]}
    with pytest.raises(textarmor.InputError, match="first had the classes"):
        model.predict(["a"])


def test_a_server_that_gives_only_labels(server):
    server.answer = lambda request: {
        "predictions": [CLASSES[i] for i in keyword(request.body["texts"]).argmax(axis=1)]
    }
    result = textarmor.audit(server.url, reviews()[:2], attacks="typo", max_queries=50)
    assert result.labels_only
    assert result.rows[0].status == "success"


def test_a_pair_goes_as_a_list_of_its_fields(server):
    server.answer = lambda request: {"labels": CLASSES, "predictions": [1]}
    textarmor.load_model(f"{server.url}/v1").predict([("a", "b")])
    assert server.requests[-1].path == "/v1/predict"
    assert server.requests[-1].body == {"texts": [["a", "b"]]}


@pytest.mark.parametrize(
    ("fields", "decisions", "probabilities"),
    [
        ({"probabilities": [[0.3, 0.8]], "predictions": [["b"]]}, [False, True], [0.8, 0.3]),
        ({"predictions": [[]]}, [False, False], [0, 0]),
        ({"probabilities": [[0.6, 0.8]]}, [True, True], [0.8, 0.6]),
    ],
)
def test_a_multi_label_server_decides_for_itself(server, fields, decisions, probabilities):
    server.answer = lambda request: {"labels": ["a", "b"], "predictions": [[]]}
    model = textarmor.load_model(server.url)
    server.answer = lambda request: {"labels": ["b", "a"], **fields}
    (answer,) = model.answer(["text"])
    assert answer.decisions.tolist() == decisions
    assert answer.probabilities.tolist() == probabilities


def test_a_served_multi_label_model_answers_as_it_does_locally(server):
    def scores(texts):
        return [[0.4 if "a" in text else 0.1, 0.8 if "b" in text else 0.2] for text in texts]

    local = textarmor.load_model(scores, labels="a,b", threshold="a=0.3")
    app = TestClient(create_app(local), base_url="http://127.0.0.1")
    server.answer = lambda request: app.post(request.path, json=request.body).json()
    remote = unpack(pack(textarmor.load_model(server.url, concurrency=1)), "cpu")
    found = remote.predict(["a", "ab", "c"])
    assert found.decisions.tolist() == [[True, False], [True, True], [False, False]]
    assert found.probabilities.tolist() == scores(["a", "ab", "c"])


def test_a_prediction_of_null_is_no_label(server):
    server.answer = lambda request: {
        "labels": CLASSES,
        "predictions": [None],
        "probabilities": [[0, 0]],
    }
    result = textarmor.predict(server.url, [("a film", CLASSES[0])])
    assert (result.rows[0].prediction, result.accuracy) == ("(no label)", 0)


def test_a_served_model_of_pairs_opens(server):
    local = textarmor.load_model(lambda pairs: [int(a == b) for a, b in pairs], labels=CLASSES)
    app = TestClient(create_app(local), base_url="http://127.0.0.1")

    def forward(request):
        reply = app.post(request.path, json=request.body)
        return reply.status_code, reply.json(), {}

    server.answer = forward
    remote = textarmor.load_model(server.url, concurrency=1)
    assert remote.predict([("a", "a"), ("a", "b")]).decisions.tolist() == [1, 0]
