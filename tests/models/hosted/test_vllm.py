"""A classifier behind vLLM."""

import pytest
from toys import keyword, reviews

import textarmor


def classified(request, labels):
    data = [
        {"index": index, "label": labels[row.argmax()], "probs": row.tolist(), "num_classes": 2}
        for index, row in enumerate(keyword(request.body["input"]))
    ]
    usage = {"prompt_tokens": 1, "total_tokens": 1}
    return {"id": "1", "created": 0, "model": "m", "data": data[::-1], "usage": usage}


def test_results_are_put_in_order_and_need_no_names(server):
    server.answer = lambda request: classified(request, [None, None])
    model = textarmor.load_model(f"{server.url}/v1", api="vllm", model_name="m", concurrency=1)
    texts = ["wonderful", "dull"]
    assert model.labels == ("0", "1")
    assert (model.predict(texts).probabilities == keyword(texts)).all()
    assert server.requests[-1].path == "/classify"
    assert server.requests[-1].body == {"model": "m", "input": texts}


def test_the_winners_name_places_the_classes(server):
    server.answer = lambda request: classified(request, ["sad", "glad"])
    rows = [(text, "glad" if label == "positive" else "sad") for text, label in reviews()[:2]]
    assert textarmor.predict(server.url, rows, api="vllm").accuracy == 1
    with pytest.raises(textarmor.InputError, match="model's order"):
        textarmor.predict(server.url, rows, api="vllm", labels="glad,sad")
