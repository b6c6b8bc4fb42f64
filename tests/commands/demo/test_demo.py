import shlex

import pytest
from mishaps import at_call, fill_the_disk, press_ctrl_c
from toys import read_rows

import textarmor
from textarmor.commands.demo import run as demo
from textarmor.commands.demo import steps as demo_steps
from textarmor.jobs.folder import claim
from textarmor.jobs.layout import DEMO_DATA
from textarmor.training import votes


def test_the_whole_loop_goes_on_after_mishaps(command, tmp_path, monkeypatch, open_report):
    reviews = demo.short_reviews()
    assert len(reviews) > 8000 and max(len(text.split()) for text, _ in reviews) <= 150
    few = [(" ".join(text.split()[:25]), label) for text, label in reviews[:420]]
    monkeypatch.setattr(demo, "short_reviews", lambda: few)
    monkeypatch.setattr(demo, "_TEST_ROWS", 20)
    monkeypatch.setattr(demo_steps, "ARCHITECTURE", "mlp")
    monkeypatch.setattr(votes, "_COMMON_WORDS", 10)
    line = "demo", "--rows", 2, "--out", "loop"
    for call, mishap in ((2, fill_the_disk), (5, press_ctrl_c), (14, fill_the_disk)):
        with pytest.MonkeyPatch.context() as patch:
            at_call(patch, "fsync", call, mishap)
            stopped = command(*line)
        assert stopped.exit_code == 3 and "run it again with --out loop" in stopped.stderr
        assert not [*tmp_path.rglob("*.partial"), *tmp_path.glob("loop/result.json")]
    with claim("loop", ["demo", 2], False, DEMO_DATA):
        assert "Another run" in command(*line).stderr
    done = command(*line)
    assert done.exit_code == 0, done.output

    folder = tmp_path / "loop"
    steps = [shlex.split(step["command"])[1:] for step in read_rows(folder)]
    commands = {"train", "poison", "predict", "explain", "scan", "audit", "harden", "certify"}
    assert {words[0] for words in steps} == commands
    links = [a.get_attribute("href") for a in open_report(folder).locator("a").all()]
    assert len(links) == 14 and all((folder / link).is_file() for link in links)

    monkeypatch.chdir(folder)  # a step's command repeats it
    before = textarmor.load_result("drift")
    (explain,) = (words for words in steps if words[0] == "explain")
    assert command(*explain, "--overwrite").exit_code == 0
    assert textarmor.load_result("drift").rows == before.rows
