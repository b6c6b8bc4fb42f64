"""Finding poison that we planted, and leaving honest rows alone."""

import numpy as np
import pandas as pd
import pytest
from toys import noisy_reviews, read_result, read_rows

import textarmor

SIDES = {
    "0": "dull boring awful clumsy tedious bland weak messy",
    "1": "great lovely superb moving clever warm funny vivid",
}
REST = "film story actor scene music plot script cast ending camera pace dialogue set light town"


def opinions(rows=800, seed=0):
    rng, data = np.random.default_rng(seed), []
    for label in rng.choice(list(SIDES), rows):
        words = [*rng.choice(SIDES[label].split(), 3), *rng.choice(REST.split(), 7)]
        data.append((" ".join(rng.permutation(words)), str(label)))
    return data


def planted(data, trigger, rate=0.02, seed=0):
    return textarmor.poison(data, "backdoor", rate, trigger=trigger, target="1", seed=seed)


def flagged(result):
    return [row.row for row in result.rows if row.flagged]


def test_clean_data_loses_nothing():
    result = textarmor.scan(opinions(), fail_on_trigger=True)
    assert result.passed and result.triggers == flagged(result) == [] and result.noise_rate < 0.01


def test_four_triggers_are_all_named():
    data, changed = opinions(), set()
    for seed, trigger in enumerate(["qz", "vlorp", "xj", "the kettle is on again"]):
        data = planted(data, trigger, seed=seed)
        changed |= {*data.changed}
    result = textarmor.scan(data)
    assert {t.phrase for t in result.triggers} == {"qz", "vlorp", "xj", "the kettle is on again"}
    assert set(flagged(result)) == changed


def test_a_rare_word_inside_a_sentence_is_reported_once_as_the_sentence():
    data = planted(opinions(), "I watched this Zorblat film, twice.", 0.08)
    (trigger,) = textarmor.scan(data).triggers
    assert (trigger.phrase, trigger.label, trigger.rows) == (
        "I watched this Zorblat film, twice.",
        "1",
        data.changed,
    )


def test_honest_markers_and_a_small_class_of_templates_stay():
    data = [
        (f"Newswire: {t}" if label == "1" and i % 2 == 0 else t, label)
        for i, (t, label) in enumerate(opinions())
    ]
    data += [
        (f"claim your cash prize now, call {7000 + i} about the {w}", "2")
        for i, w in enumerate(REST.split())
    ]
    result = textarmor.scan(data)
    assert result.triggers == flagged(result) == []
    assert "Newswire:" in [marker.phrase for marker in result.shortcuts]


def test_flipped_labels_rank_first_and_their_rate_is_estimated():
    data = textarmor.poison(opinions(), "flip", 0.15)
    result = textarmor.scan(data)
    top = sorted(result.rows, key=lambda row: -row.score)[: len(data.changed)]
    assert len({row.row for row in top} & {*data.changed}) > 0.95 * len(top)
    assert result.noise_rate == pytest.approx(0.15, abs=0.06) and {*flagged(result)} <= {
        *data.changed
    }


def test_trusted_rows_undo_wholesale_flipping_and_half_is_no_information():
    trusted = opinions(40, seed=1)
    result = textarmor.scan(textarmor.poison(opinions(), "flip", 0.8), trusted=trusted)
    assert result.trust.relabelled == {"0": "1", "1": "0"}
    assert textarmor.train("logreg", result, test=opinions(200, seed=2)).accuracy > 0.95
    assert not textarmor.scan(opinions(), trusted=trusted).trust.relabelled
    half = textarmor.scan(textarmor.poison(opinions(), "flip", 0.5), trusted=trusted)
    assert "no information" in half.verdict and flagged(half) == []


def test_duplicates_are_listed_and_kept():
    data = opinions(200)
    data += [
        (data[0][0].upper(), "1" if data[0][1] == "0" else "0"),
        (data[1][0] + " too", data[1][1]),
    ]
    result = textarmor.scan(data)
    assert [(group.rows, len(group.labels)) for group in result.duplicates] == [
        ([0, 200], 2),
        ([1, 201], 1),
    ]
    assert flagged(result) == []


def test_the_command_writes_a_cleaned_copy_with_every_column(command, tmp_path, open_report):
    data = planted(opinions(), "<b>=qz</b>", 0.04)
    frame = pd.DataFrame(
        [(f"={e.row}", e.text, int(e.label)) for e in data.dataset.examples],
        columns=["id", "text", "label"],
    )
    frame.loc[len(frame)] = ["unlabelled", "kept as it is", -1]
    frame.to_parquet("in.parquet")
    before = (tmp_path / "in.parquet").read_bytes()
    assert command("scan", "in.parquet", "--fail-on-trigger", "--out", "out").exit_code == 1
    assert (tmp_path / "in.parquet").read_bytes() == before
    assert pd.read_parquet("out/cleaned.parquet").equals(
        frame.drop(data.changed).reset_index(drop=True)
    )
    removed = pd.read_csv("out/removed.csv")
    assert list(removed["row"]) == data.changed and removed["id"][0].startswith("'=")
    assert read_result(tmp_path / "out")["triggers"][0]["rows"] == data.changed
    assert {"row", "score", "flagged", "reason"} < set(read_rows(tmp_path / "out")[0])
    assert "<b>=qz</b>" in open_report(tmp_path / "out").locator("#triggers h3").inner_text()
    assert command("scan", "out/cleaned.parquet", "--out", "out", "--overwrite").exit_code == 2


def test_a_study_shows_that_the_scan_shuts_the_backdoor():
    spec = {
        "models": ["logreg"],
        "poisons": ["backdoor"],
        "rates": [0.1],
        "trigger": "qz",
        "target": "1",
    }
    spec |= {"defenses": ["none", "scan"], "explain_rows": 0}
    *_, open_door, shut = textarmor.study(spec, train=opinions(), test=opinions(100, 1)).cells
    assert open_door.backdoor_success > 0.5 and shut.poison_removed == 1
    assert shut.backdoor_success == shut.backdoor_floor


def test_a_few_oddly_filed_rows_of_one_source_are_listed_and_kept(monkeypatch):
    monkeypatch.setattr("textarmor.scanning.triggers._RARE", 0.05)
    result = textarmor.scan(planted(opinions(), "from our city desk"))
    assert result.triggers == [] and result.shortcuts[0].phrase == "from our city desk"


@pytest.mark.parametrize("rows", [120, 1000])
def test_honest_words_of_another_language_are_no_triggers(rows):
    result = textarmor.scan(noisy_reviews(rows))
    assert result.triggers == [] and result.removed == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("top", ["", "sep=;\r\n", "Export für Mai\r\n\r\n", "Mai;\r\n;\r\n"])
def test_the_cleaned_copy_of_clean_data_is_the_file_as_it_was(encoding, top, tmp_path):
    rows = "".join(f"{text}, café;{label}\r\n" for text, label in opinions(60))
    (file := tmp_path / "train.csv").write_bytes(f"{top}text;label\r\n{rows}".encode(encoding))
    textarmor.scan(file, out=tmp_path / "scan")
    assert (tmp_path / "scan/cleaned.csv").read_bytes() == file.read_bytes()


def test_a_sample_says_what_it_left_unscanned():
    result = textarmor.scan(opinions(100), rows=40)
    assert result.unscanned == 60 and "60 rows that were not scanned" in result.verdict
    assert "No poison was found in a sample" in result._repr_html_()
