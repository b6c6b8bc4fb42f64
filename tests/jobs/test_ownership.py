"""We delete and replace only what we wrote, and never an input."""

import json
import os
import shutil
import stat
from pathlib import Path

import pytest
from toys import TESTS, noisy_reviews

import textarmor
from textarmor import InputError
from textarmor.commands.demo import run as demo
from textarmor.commands.train import run as train
from textarmor.jobs.files import file_digest
from textarmor.jobs.folder import claim
from textarmor.jobs.layout import RESULT_FILES
from textarmor.jobs.ownership import our_files

ROWS = noisy_reviews(60)
OUT = Path("out")
STORED = TESTS / "stored/format-1"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(
        "textarmor.commands.saving.render", lambda result: result.command
    )  # charts are slow
    put("data.csv", "text,label\n" + "".join(f"{text},{label}\n" for text, label in ROWS))


def put(name, content="mine"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content)
    return Path(name)


def contents(folder=OUT):
    files = (file for file in folder.rglob("*") if ".textarmor" not in file.parts)
    return {f.relative_to(folder).as_posix(): f.read_bytes() for f in files if f.is_file()}


def write(*names, out=OUT):
    """A run that writes a result and these files."""
    names = (*RESULT_FILES, *names)
    with claim(out, names, True, names) as output, output.publishing(names[0]) as staging:
        for name in names:
            put(staging / name, "ours")


@pytest.mark.parametrize("listed", [True, False])
def test_a_rerun_keeps_the_users_files_and_drops_its_own_stale_ones(listed):
    textarmor.train("tree", ROWS, partitions=3, out=OUT)
    if not listed:
        shutil.rmtree(OUT / ".textarmor")
    mine = ["config.json", "guard.json", "audits/mine/notes.txt", "textarmor-parts/0/notes.txt"]
    for name in mine:
        put(OUT / name)
    if listed:
        textarmor.train("tree", ROWS, partitions=3, out=OUT)
    textarmor.train("logreg", ROWS, out=OUT, overwrite=True)
    assert contents().keys() == {*mine, *RESULT_FILES, "model.safetensors", "textarmor.json"}
    assert {contents()[name] for name in mine} == {b"mine"}
    assert textarmor.load_model(OUT).architecture == "logreg"


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("name", ["report.html", "model.safetensors"])
@pytest.mark.parametrize("earlier", [False, True])
def test_a_clash_is_refused_by_name_before_training(overwrite, name, earlier, monkeypatch):
    if earlier:
        textarmor.train("logreg", ROWS, out=OUT)
    put(OUT / name)
    before = contents()
    monkeypatch.delattr(train, "fit_model")
    with pytest.raises(InputError, match=name):
        textarmor.train("logreg", ROWS, out=OUT, overwrite=overwrite)
    assert contents() == before


def test_a_file_that_appears_during_the_run_costs_neither_side_its_work():
    with claim(OUT, "job", True) as output:
        put(OUT / "report.html")
        with pytest.raises(InputError, match=r"report\.html"), output.publishing("") as staging:
            put(staging / "report.html", "ours")
    assert contents() == {"report.html": b"mine"} and (staging / "report.html").exists()


def test_the_audits_of_a_hardened_model_go_with_it_but_not_the_users():
    def harden(**options):
        quick = {"alpha": 0, "attacks": "homoglyph", "max_edits": 1, "out": OUT, "overwrite": True}
        return textarmor.harden("logreg", ROWS, **quick | options)

    audits = harden(audit_rows=2).comparison.versions.keys()
    assert {folder.name for folder in (OUT / "audits").iterdir()} == audits
    write(out=OUT / "audits/mine")
    put(OUT / "audits/standard/notes.txt")
    harden(audit_rows=0)
    mine = {"standard/notes.txt", *(f"mine/{name}" for name in RESULT_FILES)}
    assert contents(OUT / "audits").keys() == mine
    put(OUT / "audits/guarded/report.html")
    before = contents()
    with pytest.raises(InputError, match=r"guarded holds 'report\.html'"):
        harden(audit_rows=2)
    assert contents() == before


@pytest.mark.parametrize("name", ["train.csv", "poisoned.csv", "certificate/rows.jsonl", "twin"])
def test_the_demo_refuses_a_clash_before_its_first_step(name, monkeypatch):
    monkeypatch.setattr(demo, "short_reviews", list)
    put(OUT / name)
    with pytest.raises(InputError, match=Path(name).name):
        textarmor.demo(out=OUT, overwrite=True)
    assert contents() == {name: b"mine"}


@pytest.mark.parametrize("folder", sorted(f.name for f in STORED.iterdir() if f.is_dir()))
def test_a_folder_without_a_list_is_known_by_its_result_and_model(folder):
    shutil.copytree(STORED / folder, OUT)
    ours = contents().keys()
    for name in {"config.json", "guard.json", "cleaned.csv", "notes.txt"} - ours:
        put(OUT / name)
    assert our_files(OUT).keys() == ours


def test_a_list_reaches_nothing_outside_its_folder():
    write()
    outside = put("elsewhere/notes.txt")
    (OUT / "folder").symlink_to(outside.parent.resolve())
    (OUT / "link.txt").symlink_to(outside.resolve())
    names = [f"../{outside}", str(outside.resolve()), "folder/notes.txt", "link.txt", "", "\0"]
    entries = [[name, file_digest(outside)] for name in names]
    listed = OUT / ".textarmor/files.json"
    listed.write_text(json.dumps(json.loads(listed.read_text()) + entries))
    write()
    assert outside.read_text() == "mine" and (OUT / "link.txt").is_symlink()


@pytest.mark.parametrize("name", [".textarmor", ".textarmor/work", ".textarmor/work/a.jsonl"])
def test_no_link_is_followed(name):
    outside = put("elsewhere/a.jsonl")
    (OUT / name).parent.mkdir(parents=True)
    (OUT / name).symlink_to((outside if name.endswith("jsonl") else outside.parent).resolve())
    with pytest.raises(InputError, match=name):
        write()
    assert list(outside.parent.iterdir()) == [outside]


@pytest.mark.parametrize("listed", [True, False])
def test_every_file_belongs_to_the_result(listed):
    textarmor.scan("data.csv", out=OUT)
    if not listed:
        shutil.rmtree(OUT / ".textarmor")
    write("cleaned.jsonl", "removed.csv")
    assert contents().keys() == {*RESULT_FILES, "cleaned.jsonl", "removed.csv"}


@pytest.mark.parametrize("product", ["model.safetensors", "removed.csv"])
def test_a_mere_result_replaces_no_model_or_cleaned_data(product):
    write(product)
    with pytest.raises(InputError, match="never replaces"):
        write()
    assert (OUT / product).exists()


@pytest.mark.parametrize("data", ["~/data.csv", "data.csv", "link.csv"])
@pytest.mark.parametrize("out", ["~/data.csv", "out/../data.csv", "link.csv"])
def test_poison_never_replaces_its_input(data, out):
    OUT.mkdir()
    Path("link.csv").symlink_to("data.csv")
    before = Path("data.csv").read_bytes()
    with pytest.raises(InputError, match="is the input"):
        textarmor.poison(data, "flip", 0.5, out=out, overwrite=True)
    assert Path("data.csv").read_bytes() == before


def test_no_input_in_the_output_folder_is_replaced():
    with claim(OUT, "job", True) as output, output.publishing("") as staging:
        shutil.copy("data.csv", staging / "cells.csv")
    data, options = "~/out/cells.csv", {"out": OUT, "overwrite": True}
    with pytest.raises(InputError, match="is the input"):
        textarmor.train("logreg", ROWS, test=data, **options)
    with pytest.raises(InputError, match="is the input"):
        textarmor.study({"train": data, "test": "data.csv", "models": ["logreg"]}, **options)


@pytest.mark.parametrize("umask", [0o022, 0o007])
def test_saved_files_follow_the_umask(umask):
    usual = os.umask(umask)
    try:
        textarmor.train("tree", ROWS, partitions=2, out=OUT)
    finally:
        os.umask(usual)
    assert {stat.S_IMODE((OUT / name).stat().st_mode) for name in contents()} == {0o666 & ~umask}
