"""A mock server on loopback. A test sets its `answer`, and reads its `requests`."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from textarmor.models.adapters.hosted import retries


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict | None


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.path, dict(self.headers), json.loads(content or "null"))
        self.server.requests.append(request)
        answer = self.server.answer(request)
        status, body, headers = answer if isinstance(answer, tuple) else (200, answer, {})
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@pytest.fixture
def server(monkeypatch):
    """`answer(request)` gives a body, or `(status, body, headers)`. Waits are only recorded."""
    running = Server(("127.0.0.1", 0), Handler)
    running.requests = []
    running.waits = []
    running.url = f"http://127.0.0.1:{running.server_port}"
    clock = SimpleNamespace(monotonic=lambda: sum(running.waits))
    monkeypatch.setattr(retries, "time", clock)
    monkeypatch.setattr(retries, "_wait", lambda seconds, _: running.waits.append(seconds))
    monkeypatch.delenv("TEXTARMOR_TOKEN", raising=False)
    threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
    yield running
    running.shutdown()
    running.server_close()
