"""Clients that stall or leave, against a server of our own on loopback."""

import logging
import socket
import threading
from contextlib import ExitStack, suppress
from queue import Queue
from types import SimpleNamespace

import pytest
import urllib3
import uvicorn
from toys import CLASSES, keyword

import textarmor
from textarmor.commands.serve import connection
from textarmor.commands.serve import run as running

UPLOAD = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n"
PATIENCE = 30  # seconds; only a failing test waits so long


@pytest.fixture
def served(monkeypatch):
    started, log = Queue(), []
    asked, answering = threading.Event(), threading.Event()

    def model(texts):
        if "slow" in texts:
            asked.set()
            answering.wait(PATIENCE)
        return keyword(texts)

    class Server(uvicorn.Server):
        async def startup(self, sockets=None):
            monkeypatch.setattr(logging.getLogger("uvicorn.error"), "handle", log.append)
            await super().startup(sockets)
            started.put((self, sockets[0].getsockname()))

    monkeypatch.setattr(uvicorn, "Server", Server)
    monkeypatch.setattr(running, "GRACE_SECONDS", 0.5)
    monkeypatch.delenv("TEXTARMOR_TOKEN", raising=False)
    options = {"port": 0, "labels": CLASSES}
    thread = threading.Thread(target=textarmor.serve, args=[model], kwargs=options, daemon=True)
    thread.start()
    server, address = started.get(timeout=PATIENCE)
    with ExitStack() as clients:

        def connect(sent=b""):
            client = clients.enter_context(socket.create_connection(address, PATIENCE))
            client.sendall(sent)
            return client

        def stop():
            server.should_exit = True  # all that uvicorn does on SIGTERM
            thread.join(PATIENCE)
            assert not thread.is_alive()

        url = f"http://127.0.0.1:{address[1]}"
        yield SimpleNamespace(
            url=url, connect=connect, stop=stop, log=log, asked=asked, answering=answering
        )
        answering.set()
        stop()
    assert not any(record.exc_info for record in log)


def was_dropped(client):
    with suppress(ConnectionError):
        return client.recv(100) == b""
    return True


def stalled_upload(served):
    client = served.connect(UPLOAD + b"Expect: 100-continue\r\n\r\n")
    assert b"100 Continue" in client.recv(100)
    return client


def slow_request(served):
    client = served.connect(UPLOAD.replace(b"9999", b"18") + b'\r\n{"texts":["slow"]}')
    assert served.asked.wait(PATIENCE)
    return client


def test_stalled_clients_are_dropped_but_not_one_that_waits_for_the_model(served, monkeypatch):
    monkeypatch.setattr(connection, "REQUEST_SECONDS", 0.5)
    waiting = slow_request(served)
    stalled = [served.connect(sent) for sent in (b"", UPLOAD, UPLOAD + b"\r\n{")]
    assert all(map(was_dropped, stalled))
    served.answering.set()
    assert b"200 OK" in waiting.recv(100)


@pytest.mark.parametrize("start", [UPLOAD + b"X: ", UPLOAD + b"\r\n"], ids=["headers", "body"])
def test_a_trickle_keeps_no_connection_open(served, monkeypatch, start):
    monkeypatch.setattr(connection, "REQUEST_SECONDS", 0.2)
    client = served.connect(start)
    with pytest.raises(ConnectionError):
        for _ in range(PATIENCE * 50):
            client.sendall(b"a")
            threading.Event().wait(0.02)


def test_idle_connections_make_room_for_a_request(served, monkeypatch):
    monkeypatch.setattr(connection, "MAX_CONNECTIONS", 10)
    monkeypatch.setattr(connection, "REQUEST_SECONDS", 10 * PATIENCE)
    idle = [served.connect() for _ in range(30)]
    reply = urllib3.request("POST", f"{served.url}/predict", json={"texts": ["wonderful"]})
    assert reply.json()["predictions"] == ["positive"]
    assert all(map(was_dropped, idle[:20]))


def test_a_client_that_leaves_costs_one_line(served):
    stalled_upload(served).close()
    served.stop()
    assert sum("before its request was whole" in record.msg for record in served.log) == 1


def test_the_server_stops_during_a_stalled_upload_and_a_slow_answer(served):
    stalled_upload(served)
    waiting = slow_request(served)
    served.stop()
    assert b"503" in waiting.recv(100)
