"""What every hosted model shares: batches, retries, the key, proxies and addresses."""

import threading

import pytest
import urllib3
from toys import CLASSES, keyword, reviews

import textarmor
from textarmor.core.errors import Unreachable
from textarmor.jobs.cluster.shipping import pack, unpack
from textarmor.models.adapters.hosted import client
from textarmor.models.adapters.hosted.address import Address

SECRET = "s3cret-token-value"


def honest(request):
    return {"labels": CLASSES, "probabilities": keyword(request.body["texts"]).tolist()}


@pytest.fixture
def server(server, monkeypatch):
    server.answer = honest
    monkeypatch.setenv("TEXTARMOR_TOKEN", SECRET)
    return server


def test_an_audit_over_http_equals_a_local_one_and_saves_no_secret(server, tmp_path):
    rows = reviews()[:4]
    url = f"{server.url}/?key={SECRET}"
    remote = textarmor.audit(url, rows, attacks="typo", concurrency=2, out=tmp_path)
    assert remote.rows == textarmor.audit(keyword, rows, attacks="typo", labels=CLASSES).rows
    assert {(each.path, each.headers["Authorization"]) for each in server.requests} == {
        (f"/predict?key={SECRET}", f"Bearer {SECRET}")
    }
    assert max(len(each.body["texts"]) for each in server.requests) == 64
    assert not any(SECRET in f.read_text() for f in tmp_path.rglob("*") if f.is_file())


def test_a_few_texts_are_shared_among_as_many_requests_as_are_allowed(server):
    model = textarmor.load_model(server.url, concurrency=4)
    all_in_flight = threading.Barrier(4, timeout=30)

    def together(request):
        all_in_flight.wait()
        return honest(request)

    server.answer = together
    texts = [text for text, _ in reviews()]
    assert (model.predict(texts).probabilities == keyword(texts)).all()
    assert len(server.requests) == 1 + 4


def test_retry_after_is_honoured_up_to_a_limit(server):
    refusals = [(429, {}, {"Retry-After": value}) for value in ("7", "99999", "soon")]
    server.answer = lambda request: refusals.pop(0) if refusals else honest(request)
    assert textarmor.predict(server.url, reviews()).accuracy == 1
    assert server.waits == [7, 120, 1]


def test_a_server_that_goes_down_ends_the_run_after_a_few_tries(server):
    server.answer = lambda request: honest(request) if len(server.requests) < 3 else (503, {}, {})
    with pytest.raises(Unreachable, match="503"):
        textarmor.audit(server.url, reviews(), attacks="typo", concurrency=1)
    assert len(server.requests) == 2 + 6


@pytest.mark.parametrize("answered", [0, 1])
def test_a_lasting_server_error_exits_with_3(server, command, answered):
    server.answer = lambda each: honest(each) if len(server.requests) <= answered else (500, {}, {})
    assert command("predict", server.url, "reviews.csv").exit_code == 3


def test_a_server_error_on_one_text_does_not_end_the_run(server):
    rows = reviews()[:1]
    fine = {client.PROBE, rows[0][0]}
    server.answer = lambda each: honest(each) if set(each.body["texts"]) <= fine else (500, {}, {})
    (row,) = textarmor.audit(server.url, rows, attacks="typo", concurrency=1).rows
    assert row.status == "error"
    assert "500" in row.error


def test_a_silent_server_times_out(server, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT", urllib3.Timeout(read=0.05))
    server.answer = lambda request: threading.Event().wait(0.2) or honest(request)
    server.handle_error = lambda *_: None
    with pytest.raises(textarmor.InputError, match="ReadTimeoutError"):
        textarmor.load_model(server.url)


def test_batches_shrink_to_the_servers_limit_but_not_for_one_long_text(server):
    def limited(request):
        texts = request.body["texts"]
        return honest(request) if len(texts) <= 5 and "long" not in texts else (413, {}, {})

    server.answer = limited
    model = textarmor.load_model(server.url, concurrency=1)
    with pytest.raises(textarmor.InputError, match="too long"):
        model.predict(["a", "long"])
    assert textarmor.predict(model, reviews()).accuracy == 1
    server.requests.clear()
    model.predict(["a"] * 9)
    assert [len(each.body["texts"]) for each in server.requests] == [3, 3, 3]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((401, {"error": SECRET[:-1]}, {}), "TEXTARMOR_TOKEN"),
        ((307, {}, {"Location": "/elsewhere"}), "status 307"),
        ((400, {"error": f"no model for {SECRET}"}, {}), "no model for"),
        ((404, {}, {}), "other formats"),
        ((501, {}, {}), "other formats"),
        ([1], "another format"),
        ({"labels": CLASSES, "probabilities": [[3, -2]]}, "logits"),
        ({"labels": CLASSES, "predictions": [SECRET]}, "credentials"),
    ],
)
def test_a_bad_answer_is_one_message_without_the_key(server, answer, message):
    server.answer = lambda request: answer
    with pytest.raises(textarmor.InputError, match=message) as caught:
        textarmor.predict(server.url, reviews())
    assert SECRET[:-1] not in str(caught.value)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"api": "other"}, "one of textarmor"),
        ({"prompt": "prompt.txt"}, "for a chat model"),
        ({"key_env": SECRET}, "is not set"),
    ],
)
def test_a_bad_option_is_refused_before_any_request(server, options, message):
    with pytest.raises(textarmor.InputError, match=message) as caught:
        textarmor.load_model(server.url, **options)
    assert SECRET not in str(caught.value)
    assert not server.requests


def test_the_key_comes_from_the_named_variable_and_a_worker_reads_its_own(server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "the-senders-key")
    shipment = pack(textarmor.load_model(server.url, key_env="MY_KEY", labels="bad,good"))
    assert b"the-senders-key" not in shipment
    monkeypatch.setenv("MY_KEY", "the-workers-key")
    model = unpack(shipment, "cpu")
    assert model.labels[model.predict(["wonderful"]).decisions[0]] == "good"
    keys = [each.headers["Authorization"] for each in server.requests]
    assert keys == ["Bearer the-senders-key", "Bearer the-workers-key"]


def test_another_host_is_reached_by_the_proxy_and_gets_a_plain_key_only_if_allowed(
    server, monkeypatch
):
    """The mock is the proxy, so nothing leaves loopback."""
    monkeypatch.setenv("http_proxy", server.url.replace("//", "//me:p%40ss@"))
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(textarmor.InputError, match="unencrypted"):
        textarmor.load_model("http://model.invalid")
    assert not server.requests
    textarmor.load_model("http://model.invalid/predict/", allow_plain_http=True)
    textarmor.load_model(server.url)
    proxied, direct = server.requests
    assert proxied.path == "http://model.invalid/predict/"
    assert proxied.headers["proxy-authorization"] == "Basic bWU6cEBzcw=="
    assert direct.path == "/predict"


@pytest.mark.parametrize(
    ("path", "route", "endpoint", "root"),
    [
        ("", "/v1/moderations", "/v1/moderations", ""),
        ("/ai/v1/", "/v1/moderations", "/ai/v1/moderations", "/ai"),
        ("/v1/moderations", "/v1/moderations", "/v1/moderations", ""),
        ("/v2/moderations/?a=b", "/v1/moderations", "/v2/moderations/?a=b", "/v2"),
        ("/v1", "/classify", "/classify", ""),
        ("/models/a/", "", "/models/a/", "/models/a"),
    ],
)
def test_the_forms_of_a_url(path, route, endpoint, root):
    address = Address.parse(f"http://127.0.0.1{path}", route)
    assert address.url.request_uri == endpoint
    assert address.name == f"http://127.0.0.1{root}"
