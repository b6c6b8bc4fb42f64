"""A model behind HTTP, against a server of our own on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import urllib3
from toys import CLASSES, keyword, reviews

import textarmor
from textarmor.core.errors import Unreachable
from textarmor.models.adapters import served

SECRET = "s3cret-token-value"


def honest(texts):
    chances = keyword(texts)
    names = [CLASSES[i] for i in chances.argmax(axis=1)]
    return 200, {"labels": CLASSES, "probabilities": chances.tolist(), "predictions": names}, {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["texts"]
        self.server.requests.append((self.path, self.headers["Authorization"], texts))
        status, body, headers = self.server.answer(texts)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    running = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    running.requests, running.answer, running.waits = [], honest, []
    running.url = f"http://127.0.0.1:{running.server_port}"
    monkeypatch.setattr(urllib3.util.retry.time, "sleep", running.waits.append)
    monkeypatch.setenv("TEXTARMOR_TOKEN", SECRET)
    threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
    yield running
    running.shutdown()
    running.server_close()


def test_an_audit_over_http_equals_a_local_one_and_saves_no_secret(server, tmp_path):
    remote = textarmor.audit(
        f"{server.url}/?key={SECRET}", reviews()[:4], attacks="typo", out=tmp_path
    )
    assert (
        remote.rows == textarmor.audit(keyword, reviews()[:4], attacks="typo", labels=CLASSES).rows
    )
    assert {request[:2] for request in server.requests} == {
        (f"/predict?key={SECRET}", f"Bearer {SECRET}")
    }
    assert max(len(texts) for *_, texts in server.requests) == 64
    assert not any(SECRET in f.read_text() for f in tmp_path.rglob("*") if f.is_file())


def test_retry_after_is_honoured_up_to_a_limit(server):
    refusals = [(429, {}, {"Retry-After": "7"}), (503, {}, {"Retry-After": "99999"})]
    server.answer = lambda texts: refusals.pop(0) if refusals else honest(texts)
    assert textarmor.predict(server.url, reviews()).accuracy == 1
    assert server.waits == [7, 120]


def test_a_server_that_goes_down_ends_the_run_after_a_few_tries(server):
    server.answer = lambda texts: honest(texts) if len(server.requests) < 3 else (503, {}, {})
    with pytest.raises(Unreachable, match="503"):
        textarmor.audit(server.url, reviews(), attacks="typo")
    assert len(server.requests) == 2 + 6


def test_a_silent_server_times_out(server, monkeypatch):
    monkeypatch.setattr(served, "TIMEOUT", urllib3.Timeout(read=0.05))
    server.answer = lambda texts: threading.Event().wait(0.2) or honest(texts)
    server.handle_error = lambda *_: None
    with pytest.raises(textarmor.InputError, match="ReadTimeoutError"):
        textarmor.load_model(server.url)


def test_batches_shrink_to_the_servers_limit(server):
    server.answer = lambda texts: honest(texts) if len(texts) <= 5 else (413, {}, {})
    assert textarmor.predict(server.url, reviews()).accuracy == 1


@pytest.mark.parametrize("form", ["probabilities", "names", "indices"])
def test_each_reply_is_read_by_its_own_labels(server, form):
    def rotating(texts):
        shift = len(server.requests)
        labels = [("a", "b", "c")[(i + shift) % 3] for i in range(3)]
        fields = {
            "probabilities": {"probabilities": [[float(c == t) for c in labels] for t in texts]},
            "names": {"predictions": texts},
            "indices": {"predictions": [labels.index(text) for text in texts]},
        }
        return 200, {"labels": labels, **fields[form]}, {}

    server.answer = lambda texts: (200, {"labels": ["a", "b", "c"], "predictions": ["a"]}, {})
    model = textarmor.load_model(server.url)
    server.answer = rotating
    for _ in range(3):
        found = model.predict(["c", "a", "b"])
        assert found.decisions.tolist() == found.probabilities.argmax(axis=1).tolist() == [2, 0, 1]
    server.answer = honest
    with pytest.raises(textarmor.InputError, match="first had the classes"):
        model.predict(["a"])


def test_a_server_that_gives_only_labels(server):
    server.answer = lambda texts: (200, {"predictions": honest(texts)[1]["predictions"]}, {})
    result = textarmor.audit(server.url, reviews()[:2], attacks="typo", max_queries=50)
    assert result.labels_only and result.rows[0].status == "success"


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((401, {}, {}), "TEXTARMOR_TOKEN"),
        ((307, {}, {"Location": "/elsewhere"}), "status 307"),
        ((200, [1], {}), "JSON object"),
        ((200, {"labels": CLASSES, "probabilities": [[3, -2]]}, {}), "logits"),
        ((200, {"labels": CLASSES, "predictions": [SECRET]}, {}), "credentials"),
    ],
)
def test_a_bad_answer_is_one_message_without_the_token(server, answer, message):
    server.answer = lambda texts: answer
    with pytest.raises(textarmor.InputError, match=message) as caught:
        textarmor.predict(server.url, reviews())
    assert SECRET not in str(caught.value) and len(server.requests) == 1
