"""A chat model behind OpenAI's format."""

from math import log

import pytest
from toys import CLASSES, keyword, reviews

import textarmor

OPTIONS = {"api": "openai-chat", "model_name": "small", "labels": CLASSES}


def completion(content, tokens=None, refusal=None, finish_reason="stop"):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, "refusal": refusal},
        "logprobs": tokens and {"content": tokens, "refusal": None},
        "finish_reason": finish_reason,
    }
    return {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]}


def token(logprobs):
    candidates = [{"token": text, "logprob": value, "bytes": None} for text, value in logprobs]
    return {**max(candidates, key=lambda each: each["logprob"]), "top_logprobs": candidates}


def text_of(request):
    return request.body["messages"][-1]["content"].partition("Text: ")[2].removesuffix("\nLabel:")


def honest(request):
    negative, positive = keyword([text_of(request)])[0]
    halves = [(spelling, log(positive / 2)) for spelling in ("positive", " Positive")]
    label = token([("negative", log(negative)), *halves, ("neg", -9999.0)])
    return completion("\n" + label["token"], [token([("\n", 0.0)]), label])


def test_probabilities_are_the_models_own(server):
    server.answer = honest
    texts = ["wonderful", "dull"]
    found = textarmor.load_model(f"{server.url}/v1", **OPTIONS).predict(texts)
    assert found.probabilities == pytest.approx(keyword(texts))
    request = server.requests[0]
    assert request.path == "/v1/chat/completions"
    wanted = {"model": "small", "temperature": 0, "logprobs": True, "top_logprobs": 20}
    assert request.body.items() >= wanted.items()


def test_parameters_that_a_server_rejects_are_given_up(server):
    def older(request):
        for name in ("max_completion_tokens", "top_logprobs", "logprobs", "temperature"):
            if name in request.body:
                return 400, {"error": {"message": "Unsupported parameter", "param": name}}, {}
        return completion("Positive.")

    server.answer = older
    found = textarmor.load_model(server.url, **OPTIONS).predict(["a"])
    assert found.probabilities.tolist() == [[0, 1]]
    assert set(server.requests[-1].body) == {"model", "messages", "max_tokens"}


@pytest.mark.parametrize(
    "no_answer",
    [
        completion(None, refusal="I cannot help with that."),
        completion("Hard to say."),
        (400, {"error": {"code": "content_filter"}}, {}),
    ],
)
def test_a_refusal_is_counted_apart_and_is_no_success(server, no_answer, tmp_path):
    def wary(request):
        text = text_of(request)
        return honest(request) if text in ("wonderful", "hello there") else no_answer

    server.answer = wary
    rows = [("wonderful", "positive"), ("dull", "negative")]
    result = textarmor.audit(server.url, rows, attacks="typo", out=tmp_path / "a", **OPTIONS)
    assert [row.status for row in result.rows] == ["failed", "in_review"]
    assert result.rows[0].strongest.prediction == "(no label)"
    predicted = textarmor.predict(server.url, rows, out=tmp_path / "p", **OPTIONS)
    assert predicted.counts == {"negative": 0, "positive": 1, "(no label)": 1}
    assert predicted.accuracy == result.clean.accuracy == result.clean.recall == 0.5
    assert predicted.clean.confusion == [[0, 0], [0, 1]]


def test_a_prompt_takes_pairs_and_the_datas_labels(server, tmp_path):
    server.answer = honest
    prompt = tmp_path / "prompt.txt"
    prompt.write_text("{labels}? {text} / {text_pair}")
    textarmor.load_model(server.url, prompt=prompt, **OPTIONS).predict([("a", "b")])
    assert server.requests[-1].body["messages"][0]["content"] == "negative, positive? a / b"
    assert textarmor.predict(server.url, reviews()[:2], api="openai-chat").accuracy == 1


def test_a_model_that_cannot_answer_is_refused_at_once(server):
    server.answer = lambda request: completion("", finish_reason="length")
    with pytest.raises(textarmor.InputError, match="needs the labels"):
        textarmor.predict(server.url, [("a", 0), ("b", 1)], api="openai-chat")
    with pytest.raises(textarmor.InputError, match="wrote no answer"):
        textarmor.load_model(server.url, **OPTIONS)
    assert len(server.requests) == 1
