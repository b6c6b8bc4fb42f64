"""A multi-label model behind OpenAI's moderation format."""

import pytest

import textarmor

CATEGORIES = (
    *("harassment", "harassment/threatening", "hate", "hate/threatening", "illicit"),
    *("illicit/violent", "self-harm", "self-harm/instructions", "self-harm/intent"),
    *("sexual", "sexual/minors", "violence", "violence/graphic"),
)


def result(text):
    """It flags harassment at a score below 0.5, and does not flag hate at one above."""
    rude = "hopeless" in text
    return {
        "flagged": rude,
        "categories": dict.fromkeys(CATEGORIES, False) | {"harassment": rude, "illicit": None},
        "category_scores": dict.fromkeys(CATEGORIES, 0.01)
        | {"harassment": 0.3 if rude else 0.1, "hate": 0.6},
        "category_applied_input_types": {name: ["text"] for name in CATEGORIES},
    }


def moderated(request):
    return {"id": "1", "model": "m", "results": [result(text) for text in request.body["input"]]}


def test_the_flags_decide(server):
    server.answer = moderated
    model = textarmor.load_model(server.url, api="openai-moderation", model_name="m")
    rude, polite = model.answer(["hopeless", "hello"])
    assert model.labels == CATEGORIES
    assert rude.named(model.labels) == ["harassment"]
    assert polite.named(model.labels) == []
    assert rude.probabilities[:3].tolist() == [0.3, 0.01, 0.6]
    assert "'illicit'" in model.notes[0]
    assert server.requests[0].path == "/v1/moderations"
    assert server.requests[0].body == {"input": ["hello there"], "model": "m"}


def test_a_success_clears_the_flag(server):
    server.answer = moderated
    rows = [("you are hopeless", ["harassment"]), ("good morning", [])]
    audit = textarmor.audit(server.url, rows, api="openai-moderation", attacks="typo")
    assert audit.rows[0].status == "success"
    assert not result(audit.rows[0].adversarial)["flagged"]


@pytest.mark.parametrize("reply", [{"results": []}, {"results": [{"flagged": True}]}])
def test_another_shape_is_refused_at_once(server, reply):
    server.answer = lambda request: reply
    with pytest.raises(textarmor.InputError, match="another format"):
        textarmor.load_model(server.url, api="openai-moderation")
