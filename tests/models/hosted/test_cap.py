"""`max_total_queries`, against what the model itself received."""

import re
import threading
from collections import Counter
from concurrent.futures import CancelledError
from itertools import count
from types import SimpleNamespace

import pytest
from toys import CLASSES, Counting, keyword, linear, reviews

import textarmor
from textarmor.core.errors import Unreachable
from textarmor.models.adapters.hosted.retries import Retrier

QUICK = {"attacks": "typo,homoglyph", "labels": CLASSES, "language": "en", "concurrency": 2}
ROWS = reviews()[:12]


def serve(server, model=keyword, failure=lambda _: None):
    def answer(request):
        texts = request.body["texts"]
        return failure(texts) or {"labels": CLASSES, "probabilities": model(texts).tolist()}

    server.answer = answer


def received(server):
    return [text for request in server.requests for text in request.body["texts"]]


def broken(result):
    return {row.row for row in result.rows if row.status == "success"}


@pytest.mark.parametrize("cap", [18, 40, 200])
def test_a_function_gets_no_more_than_the_cap_with_its_probes(cap):
    model = Counting(keyword)
    rows = [(text, CLASSES.index(label)) for text, label in ROWS]  # the probes find the classes
    result = textarmor.audit(model, rows, attacks="typo,homoglyph", max_total_queries=cap)
    assert len(model.seen) == result.spending.spent <= cap


def test_retries_and_halved_batches_count(server):
    turns = count()

    def failure(texts):
        if len(texts) > 4:
            return 413, {}, {}
        return (429, {}, {}) if next(turns) % 3 == 1 else None

    serve(server, failure=failure)
    result = textarmor.audit(server.url, ROWS, max_total_queries=150, **QUICK)
    assert 130 < len(received(server)) == result.spending.spent <= 150


def test_clean_rows_that_do_not_fit_are_not_sent(server):
    serve(server)
    with pytest.raises(textarmor.InputError, match="at least 16"):
        textarmor.audit(server.url, ROWS, max_total_queries=12, **QUICK)
    assert received(server) == ["hello there"]


def test_a_cap_that_cannot_be_kept_is_refused():
    model = Counting(keyword)
    with pytest.raises(textarmor.InputError, match="share no count"):
        textarmor.audit(model, ROWS, max_total_queries=99, cluster="tcp://127.0.0.1:1", **QUICK)
    with pytest.raises(textarmor.InputError, match="caps one run"):
        textarmor.load_model(model, max_total_queries=99)
    assert not model.seen


def test_a_model_that_is_open_already_keeps_the_cap(server):
    serve(server)
    model = textarmor.load_model(server.url)
    server.requests.clear()
    result = textarmor.audit(model, ROWS, max_total_queries=60, **QUICK)
    assert len(received(server)) == result.spending.spent <= 60


def test_every_row_is_tried_and_broken_rows_are_skipped():
    result = textarmor.audit(keyword, ROWS, max_total_queries=360, fail_under=0, **QUICK)
    assert broken(result) == {row for row, (_, label) in enumerate(ROWS) if label == "positive"}
    assert all(row.queries for row in result.rows if row.attack == "typo")
    second = result.attacks["homoglyph"]
    assert second.statuses["skipped"] == 6
    assert second.robust_accuracy is None
    assert result.worst_case.unresolved == 6
    assert "untried on 6 unbroken rows" in result.verdict


def test_the_cap_fails_gates_that_the_model_passes():
    sturdy = linear({"wonderful": 6, "the": 0.01}, bias=-3)
    rows = reviews(good=())
    options = {**QUICK, "fail_under": 0.9}
    whole = textarmor.audit(sturdy, rows, **options)
    assert whole.passed
    assert "spending" not in whole.model_dump()
    options |= {"against": whole, "fail_on_regression": True}
    capped = textarmor.audit(sturdy, rows, max_total_queries=100, **options)
    assert not capped.gate.passed
    assert not capped.comparison.passed
    assert not capped.comparison.regressed
    assert "the cap failed the gate" in capped.gate.doubt
    assert "the cap failed the gate" in capped.comparison.doubt
    assert textarmor.audit(sturdy, rows, max_total_queries=10**5, **options).passed


@pytest.mark.parametrize("limit", [{"max_total_queries": 360}, {"max_queries": 20}])
def test_a_stopped_run_does_not_pay_twice(server, tmp_path, limit):
    serve(server)
    whole = textarmor.audit(server.url, ROWS, **limit, **QUICK)
    needed = Counter(received(server))
    server.requests.clear()
    answered = []

    def failure(texts):
        if len(answered) > 150:
            return 401, {}, {}
        answered.extend(texts)
        return None

    serve(server, failure=failure)
    with pytest.raises(Unreachable):
        textarmor.audit(server.url, ROWS, out=tmp_path, **limit, **QUICK)
    before = len(received(server))
    serve(server)
    resumed = textarmor.audit(server.url, ROWS, out=tmp_path, **limit, **QUICK)
    after = received(server)[before:]
    assert broken(resumed) == broken(whole)
    surplus = Counter(answered + after) - needed
    rechecks = 8 if resumed.spending else 32
    assert sum(surplus[text] for text in set(answered)) <= 1 + rechecks
    if resumed.spending:
        assert len(received(server)) == resumed.spending.spent <= 360


def test_saved_answers_of_another_model_are_refused(tmp_path):
    options = {"out": tmp_path, "max_total_queries": 400, **QUICK}
    with pytest.raises(KeyboardInterrupt):
        textarmor.audit(Counting(keyword, interrupt_after=60), ROWS, **options)
    with pytest.raises(textarmor.InputError, match="another model"):
        textarmor.audit(Counting(linear({"wonderful": 5}, bias=-2)), ROWS, **options)


def test_a_hosted_model_gets_each_clean_row_at_most_twice(server):
    serve(server)
    textarmor.audit(server.url, ROWS, max_queries=2, **QUICK)
    sent = Counter(received(server))
    assert {sent[text] for text, _ in ROWS} == {2}


def test_an_abandoned_request_waits_for_no_retry():
    abandoned = threading.Event()
    abandoned.set()
    busy = SimpleNamespace(status=429, headers={"Retry-After": "100"})
    with pytest.raises(CancelledError):
        Retrier().send(lambda: busy, abandoned)


def test_the_estimate_holds_the_real_count(server, caplog):
    caplog.set_level("INFO", "textarmor")
    serve(server)
    textarmor.audit(server.url, ROWS[:4], **QUICK)
    low, high = re.search(r"from ([\d,]+) .* to ([\d,]+)", caplog.text).groups()
    assert int(low.replace(",", "")) < len(received(server)) < int(high.replace(",", ""))


@pytest.mark.parametrize("command", ["predict", "explain", "certify"])
def test_other_commands_refuse_a_job_that_cannot_fit(command):
    model = Counting(keyword)
    run = getattr(textarmor, command)
    options = {"labels": CLASSES, **({"samples": 20} if command == "explain" else {})}
    with pytest.raises(textarmor.InputError, match="at least") as refusal:
        run(model, ROWS[:2], max_total_queries=1, **options)
    assert not model.seen
    cap = int(re.search(r"at least (\d+)", str(refusal.value))[1])
    run(model, ROWS[:2], max_total_queries=cap, **options)
    assert 0 < len(model.seen) <= cap
