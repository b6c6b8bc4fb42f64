"""A full disk, Ctrl-C and `kill -9` in every command that writes; and a hub that is not there."""

import multiprocessing
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from mishaps import at_call, fill_the_disk, press_ctrl_c
from toys import noisy_reviews

import textarmor
from textarmor.jobs.folder import claim

MODEL = "toys:keyword data.csv --labels negative,positive --rows 4"
COMMANDS = {
    "audit": f"audit {MODEL} --attacks homoglyph",
    "predict": f"predict {MODEL}",
    "explain": f"explain {MODEL} --samples 20",
    "certify": f"certify {MODEL}",
    "train": "train logreg data.csv",
    "harden": "harden tree data.csv --audit-rows 0 --alpha 0 --guard none",
    "scan": "scan data.csv",
    "study": "study study.toml",
    "poison": "poison data.csv --kind flip --rate 0.5",
}


@pytest.fixture
def run(command, monkeypatch):
    monkeypatch.setattr(
        "textarmor.commands.saving.render", lambda result: result.command
    )  # charts are slow
    rows = "".join(f"{text},{label}\n" for text, label in noisy_reviews(60))
    Path("data.csv").write_text(f"text,label\n{rows}")
    Path("study.toml").write_text('train="data.csv"\ntest="data.csv"\nmodels=["logreg"]')

    def run(name, *flags):
        return command(*COMMANDS[name].split(), "--out", out_of(name), *flags)

    return run


def out_of(name):
    return Path("out/copy.csv" if name == "poison" else "out")


def files():
    return {f.name: f.read_bytes() for f in Path("out").glob("[!.]*") if f.is_file()}


def evidence():
    return files().get("copy.csv") or [
        row.model_dump(exclude={"seconds"}) for row in textarmor.load_result("out").rows
    ]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_full_disk_and_ctrl_c_lose_nothing(name, run):
    assert run(name).exit_code == 0
    wanted, last = evidence(), 1 if name == "poison" else 3
    for mishap, advice in ((fill_the_disk, "Free some"), (press_ctrl_c, "Interrupted")):
        before = files()
        with pytest.MonkeyPatch.context() as patch:
            at_call(patch, "fsync", last, mishap)
            done = run(name, "--overwrite")
        assert done.exit_code == 3 and advice in done.stderr and files() == before
        assert not list(Path("out").rglob("*.partial"))
    assert name == "poison" or run(name).exit_code == 0
    assert evidence() == wanted


def test_ctrl_c_waits_while_files_change_places(run, monkeypatch):
    run("predict")
    at_call(monkeypatch, "replace", 3, press_ctrl_c)
    assert run("predict", "--overwrite", "--seed", 1).exit_code == 3
    assert textarmor.load_result("out").settings.seed == 1


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("name", COMMANDS)
def test_kill_9_at_each_move_of_a_file(name, run):
    def doomed(number):
        at_call(pytest.MonkeyPatch(), "replace", number, lambda: os.kill(os.getpid(), 9))
        run(name, "--overwrite")

    run(name)
    wanted, names = evidence(), files().keys()
    for number in range(1, 15) if name == "train" else [1] if name == "poison" else [3]:
        child = multiprocessing.get_context("fork").Process(target=doomed, args=[number])
        child.start()
        child.join(60)
        if "result.json" in files() or name == "poison":
            assert files().keys() == names and evidence() == wanted
        if "model.safetensors" in files():
            textarmor.load_model("out")
        if child.exitcode == 0:
            break
        assert child.exitcode == -9
        assert name == "poison" or run(name).exit_code == 0
        assert evidence() == wanted
    assert number > 8 or name != "train"


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "poison"])
def test_a_second_run_on_a_folder_is_turned_away(name, run):
    with claim("out", "another run", False):
        done = run(name, "--overwrite")
    assert done.exit_code == 2 and "Another run" in done.stderr


OFFLINE = """
import torch, textarmor
from textarmor.text.similarity import load_similarity
print(load_similarity(torch.device("cpu")).embed(["a"]).shape)
try:
    textarmor.load_model("nobody/never-downloaded")
except textarmor.InputError as error:
    print(error)
"""


def test_without_a_hub_the_cache_serves_and_a_missing_model_is_named(run):
    run("audit")  # warms the cache
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "no_proxy": "*"}
        done = subprocess.run(
            [sys.executable, "-c", OFFLINE], env=os.environ | hub, capture_output=True, text=True
        )
    shape, message = done.stdout.splitlines()
    assert shape == "(1, 384)" and "needs the network once" in message and done.stderr == ""
