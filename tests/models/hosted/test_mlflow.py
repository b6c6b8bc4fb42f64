"""A classifier behind MLflow's scoring server."""

import pytest
from toys import CLASSES, keyword, reviews

import textarmor


@pytest.mark.parametrize(
    ("prediction", "has_scores"),
    [
        (lambda row: CLASSES[row.argmax()], False),
        (lambda row: int(row.argmax()), False),
        (lambda row: {"0": CLASSES[row.argmax()]}, False),
        (lambda row: {"label": CLASSES[row.argmax()], "score": row.max()}, True),
        (lambda row: dict(zip(CLASSES, row, strict=True)), True),
        (list, True),
    ],
)
def test_each_form_of_prediction(server, prediction, has_scores):
    server.answer = lambda request: {
        "predictions": [prediction(row) for row in keyword(request.body["inputs"])]
    }
    texts = ["wonderful", "dull"]
    model = textarmor.load_model(server.url, api="mlflow", labels=CLASSES, concurrency=1)
    expected = keyword(texts) if has_scores else keyword(texts).round()
    assert model.predict(texts).probabilities == pytest.approx(expected)
    assert server.requests[-1].path == "/invocations"
    with pytest.raises(textarmor.InputError, match="not pairs"):
        model.predict([("a", "b")])


@pytest.mark.parametrize("predictions", [[], [None], [{"a": "b", "c": "d"}], ["a", "b"]])
def test_another_shape_is_refused_at_once(server, predictions):
    server.answer = lambda request: {"predictions": predictions}
    with pytest.raises(textarmor.InputError, match="another format"):
        textarmor.predict(server.url, reviews(), api="mlflow")
    assert len(server.requests) == 1
