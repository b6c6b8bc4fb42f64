"""`serve`, on loopback."""

import asyncio
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3
from fastapi.testclient import TestClient
from toys import CLASSES, TESTS, keyword, reviews

import textarmor
from textarmor.commands.serve.app import MAX_BODY_BYTES, MAX_TEXTS, create_app
from textarmor.commands.serve.batcher import Batcher, Overloaded

MODEL = textarmor.load_model(keyword, labels=CLASSES)


def client(model=MODEL, token=None, host="127.0.0.1"):
    return TestClient(create_app(model, token), base_url=f"http://{host}")


def test_the_command_serves_many_clients_and_logs_no_text():
    command = [sys.executable, "-m", "textarmor", "serve", "toys:keyword", "--port", "0"]
    with subprocess.Popen(
        [*command, "--labels", "negative,positive"],
        stderr=subprocess.PIPE,
        text=True,
        cwd=TESTS,
    ) as server:
        try:
            url = "http://127.0.0.1:" + re.search(r"port (\d+)", server.stderr.readline())[1]
            assert urllib3.request("GET", f"{url}/health").status == 200
            texts, pool = [text for text, _ in reviews()] * 4, urllib3.PoolManager(maxsize=32)
            with ThreadPoolExecutor(32) as clients:
                replies = clients.map(
                    lambda text: pool.request(
                        "POST", f"{url}/predict", json={"texts": [text]}
                    ).json(),
                    texts,
                )
            assert [reply["predictions"][0] for reply in replies] == [
                label for _, label in reviews()
            ] * 4
            assert textarmor.audit(url, reviews()[:1], attacks="typo").worst_case.broken == 1
        finally:
            server.terminate()
        assert "wonderful" not in server.stderr.read()


def test_the_protocol():
    reply = client().post("/predict", json={"texts": ["wonderful", ""]}).json()
    assert reply["labels"] == CLASSES and reply["predictions"] == ["positive", "negative"]
    assert reply["verdicts"] == ["accept"] * 2 and len(reply["probabilities"][0]) == 2
    assert client().post("/predict", json={"texts": []}).json()["predictions"] == []


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ('{"text": "secret"}', 422),
        ('{"texts": ["secret", 1]}', 422),
        ("[" * 100_000, 422),
        ('{"texts": ["secret%s"]}' % ("x" * 100_000), 413),
        ('{"texts": [%s"secret"]}' % ('"a",' * MAX_TEXTS), 413),
        (" " * (MAX_BODY_BYTES + 1), 413),
    ],
    ids=range(6),
)
def test_a_bad_request_is_refused_without_its_text(body, status):
    reply = client().post("/predict", content=body)
    assert reply.status_code == status and "secret" not in reply.text


def test_who_is_let_in(monkeypatch):
    def status(token=None, host="127.0.0.1", **headers):
        return (
            client(MODEL, token, host)
            .post("/predict", json={"texts": ["a"]}, headers=headers)
            .status_code
        )

    assert status("key") == status("key", authorization="Bearer kez") == 401
    assert status("key", "models.test", authorization="Bearer key") == 200
    assert status("key", authorization="bearer key") == 200
    assert status("key", authorization="bearer KEY") == 401
    assert status("key", authorization="Basic key") == 401
    assert status(host="models.test") == 403
    monkeypatch.delenv("TEXTARMOR_TOKEN", raising=False)
    with pytest.raises(textarmor.InputError, match="TEXTARMOR_TOKEN"):
        textarmor.serve(MODEL, host="0.0.0.0")


def test_requests_share_a_call_a_bad_one_fails_alone_and_the_queue_is_bounded():
    calls, release = [], threading.Event()

    def answer(texts):
        calls.append(texts)
        release.wait()
        return {"lengths": [1 / len(text) for text in texts]}

    async def run():
        batcher = Batcher(answer, depth=3)
        asks = asyncio.gather(
            *map(batcher.ask, (["a"], [""], ["bb", "a"], ["c"])), return_exceptions=True
        )
        release.set()
        return await asks

    with ThreadPoolExecutor(1) as thread:  # the browser tests keep a loop running in this one
        first, bad, third, last = thread.submit(asyncio.run, run()).result()
    assert calls[0] == ["a", "", "bb", "a"]
    assert (first, third) == ({"lengths": [1]}, {"lengths": [0.5, 1]})
    assert isinstance(bad, ZeroDivisionError) and isinstance(last, Overloaded)


def test_big_requests_neither_fill_the_queue_of_small_ones_nor_go_before_them():
    answered, big = [], [f"{number:01000}" for number in range(400)]

    def answer(texts):
        answered.extend(texts)
        return {"same": list(texts)}

    async def run():
        batcher = Batcher(answer, depth=8)
        return await asyncio.gather(
            *map(batcher.ask, [big] * 9 + [["small"]]), return_exceptions=True
        )

    with ThreadPoolExecutor(1) as thread:
        *accepted, ninth, small = thread.submit(asyncio.run, run()).result()
    assert accepted == [{"same": big}] * 8 and isinstance(ninth, Overloaded)
    assert small == {"same": ["small"]} and answered.index("small") <= 100


def test_a_tagger_is_served(tagger):
    reply = client(textarmor.load_model(tagger)).post(
        "/predict", json={"texts": ["we saw ann in the play ."]}
    )
    assert reply.json()["predictions"][0][0] == {
        "start": 7,
        "end": 10,
        "type": "PER",
        "text": "ann",
    }
