"""A real Dask scheduler and two worker processes, all on loopback."""

import ipaddress
import os
import shutil
import signal
import socket
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import torch
from distributed import LocalCluster
from toys import CLASSES, noisy_reviews, reviews

import textarmor
from textarmor.commands.audit import session as run
from textarmor.jobs.cluster import workers
from textarmor.jobs.cluster.shipping import pack, unpack
from textarmor.runtime.device import reserved_gpu

DATA = {"train": noisy_reviews(200), "test": noisy_reviews(60, seed=1)}
GRID = {"poisons": ["flip"], "rates": [0.3], "explain_rows": 2, "explain_samples": 50}


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        host="127.0.0.1",
        protocol="tcp",
        processes=True,
        dashboard_address=None,
        n_workers=2,
        threads_per_worker=1,
    ) as running:
        yield running


def untimed(result):
    return [cell.model_dump(exclude={"seconds"}) for cell in result.cells]


def test_every_listener_is_on_loopback(cluster):
    def check(*_):
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [own for process in family for own in process.net_connections()]
        heard.update(s.laddr for s in sockets if s.status == psutil.CONN_LISTEN)

    heard = set()
    textarmor.study({"models": ["logreg"]}, **DATA, cluster=cluster, progress=check)
    assert len(heard) >= 3 and all(ipaddress.ip_address(ip).is_loopback for ip, _ in heard)


def test_killing_a_worker_loses_nothing(cluster):
    def kill(stage, done, total):
        if stage == "cells" and done == 2:
            os.kill(victim, signal.SIGKILL)

    victim = cluster.workers[0].process.pid
    spec = {**GRID, "models": ["logreg", "tree"], "seeds": list(range(4))}
    found = textarmor.study(spec, **DATA, cluster=cluster.scheduler_address, progress=kill)
    assert untimed(found) == untimed(textarmor.study(spec, **DATA))
    assert not found.broke and not psutil.pid_exists(victim)


def test_a_study_equals_a_local_one_without_a_shared_disk(cluster, transformer, command):
    """The workers started in another folder, so these paths mean nothing to them."""
    shutil.copytree(transformer, "encoder")
    Path("words.txt").write_text("sign0x1 0.5 -1\nsign1x1 -0.5 1\n")
    training = {"mlp": {"embeddings": "words.txt", "epochs": 2}, "encoder": {"epochs": 1}}
    spec = {**GRID, "models": ["mlp", "encoder"], "training": training}
    found = textarmor.study(spec, **DATA, cluster=cluster, device="cpu")
    assert not found.broke
    assert untimed(found) == untimed(textarmor.study(spec, **DATA, device="cpu"))


def test_an_audit_of_the_users_own_code_equals_a_local_one(cluster, command, monkeypatch):
    monkeypatch.setattr(run, "SHARD_ROWS", 5)
    Path("theirs.py").write_text("import toys\ndef model(texts):\n    return toys.keyword(texts)")
    flags = (
        "theirs:model",
        "reviews.csv",
        "--labels",
        ",".join(CLASSES),
        "--attacks",
        "typo,evasion",
    )
    done = command("audit", *flags, "--cluster", cluster.scheduler_address, "--out", "there")
    assert done.exit_code == 0 and command("audit", *flags, "--out", "here").exit_code == 0
    there, here = (textarmor.load_result(name).rows for name in ("there", "here"))
    assert [r.model_dump(exclude={"similarity"}) for r in there] == [
        r.model_dump(exclude={"similarity"}) for r in here
    ]
    assert [r.similarity for r in there] == pytest.approx([r.similarity for r in here], abs=1e-5)
    assert sum(row.status == "success" for row in there) >= 24


def test_networks_and_guards_arrive_whole(transformer):
    guarded = textarmor.harden("mlp", DATA["train"], audit_rows=0, alpha=0, epochs=1).trained
    texts = [text for text, _ in (*reviews(), *DATA["test"])]
    for model in (textarmor.load_model(transformer, threshold="positive=0.9"), guarded):
        wanted = model.predict(texts)
        found = unpack(pack(model), "auto").predict(texts)
        assert (found.scores == wanted.scores).all() and (found.verdicts == wanted.verdicts).all()


def test_each_unit_has_a_gpu_to_itself(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda i: SimpleNamespace(uuid=i))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with reserved_gpu() as first:
        with reserved_gpu() as second:
            pass
        with reserved_gpu() as third:
            assert (first, second, third) == ("cuda:0", "cuda:1", "cuda:1")


def test_a_cluster_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{closed.getsockname()[1]}", " "):
            with pytest.raises(textarmor.InputError, match="`cluster`"):
                textarmor.study({"models": ["logreg"]}, **DATA, cluster=address)
