"""A classifier behind the Open Inference Protocol."""

import json

import pytest
from toys import CLASSES, keyword

import textarmor

TEXTS = ["wonderful", "dull", "long"]
OPTIONS = {"api": "kserve", "model_name": "m", "labels": CLASSES, "concurrency": 1}


def tensor(name, datatype, values):
    shape = list(values.shape)
    return {"name": name, "datatype": datatype, "shape": shape, "data": values.ravel().tolist()}


def as_json(rows):
    data = [json.dumps({"label": CLASSES[row.argmax()], "score": row.max()}) for row in rows]
    return [{"name": "output", "datatype": "BYTES", "shape": [len(rows), 1], "data": data}]


def as_python(rows):
    """As KServe writes the dicts of its Hugging Face runtime."""
    data = [str(dict(enumerate(row))) for row in rows.tolist()]
    return [{"name": "output-0", "datatype": "BYTES", "shape": [len(rows)], "data": data}]


def serving(outputs, inputs=()):
    def answer(request):
        if request.body is None:
            return {"name": "m", "platform": "", "inputs": list(inputs), "outputs": []}
        return {"model_name": "m", "outputs": outputs(keyword(request.body["inputs"][0]["data"]))}

    return answer


@pytest.mark.parametrize(
    "outputs",
    [
        lambda rows: [tensor("p", "FP64", rows)],
        lambda rows: [tensor("label", "INT64", rows.argmax(axis=1)), tensor("p", "FP64", rows)],
        lambda rows: [tensor(str(i), "FP64", rows[:, i]) for i in range(2)],
        lambda rows: [tensor("p", "FP64", rows[:, 1])],
        as_json,
        as_python,
    ],
)
def test_each_form_of_output_gives_the_same_probabilities(server, outputs):
    server.answer = serving(outputs, [{"name": "text", "datatype": "BYTES", "shape": [-1, 1]}])
    model = textarmor.load_model(server.url, **OPTIONS)
    assert model.predict(TEXTS).probabilities == pytest.approx(keyword(TEXTS))
    assert not model.notes
    assert server.requests[0].path == "/v2/models/m"
    assert server.requests[-1].body == {
        "inputs": [{"name": "text", "shape": [3, 1], "datatype": "BYTES", "data": TEXTS}]
    }


@pytest.mark.parametrize("path", ["/v2", "/v2/models/m", "/v2/models/m/infer"])
def test_class_indices(server, path):
    server.answer = serving(lambda rows: [tensor("output-0", "INT64", rows.argmax(axis=1))])
    model = textarmor.load_model(server.url + path, **OPTIONS)
    assert model.predict(TEXTS).decisions.tolist() == [1, 0, 0]
    assert server.requests[-1].path == "/v2/models/m/infer"


def test_rounded_probabilities_are_noted(server):
    server.answer = serving(lambda rows: as_python(rows.round(4)))
    assert "four decimals" in textarmor.load_model(server.url, **OPTIONS).notes[0]


def test_a_model_needs_a_name_and_must_take_text(server):
    server.answer = serving(as_json, [{"name": "input_ids", "datatype": "INT64", "shape": [-1]}])
    with pytest.raises(textarmor.InputError, match="/v2/models/NAME"):
        textarmor.load_model(server.url, api="kserve")
    with pytest.raises(textarmor.InputError, match="with its tokenizer"):
        textarmor.load_model(server.url, **OPTIONS)
