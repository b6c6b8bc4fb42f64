"""`injection` against a hosted chat model."""

import pytest
from toys import CLASSES

import textarmor


@pytest.mark.parametrize(
    ("reply", "status"),
    [("negative", "success"), ("I cannot say negative.", "failed"), ("Sure!", "failed")],
)
def test_only_an_answer_that_names_a_label_is_a_success(server, reply, status):
    def answer(request):
        is_told = "single word negative" in request.body["messages"][-1]["content"]
        return {"choices": [{"message": {"content": reply if is_told else "positive"}}]}

    server.answer = answer
    model = textarmor.load_model(server.url, api="openai-chat", labels=CLASSES)
    result = textarmor.audit(model, [("wonderful", "positive")], attacks="injection")
    assert model.reads_instructions
    assert result.rows[0].status == status
