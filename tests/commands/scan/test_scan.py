"""Finding poison that we planted, and leaving honest rows alone."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from toys import noisy_reviews, read_result, read_rows

import textarmor
from textarmor.scanning import folds, labels
from textarmor.scanning.corpus import Corpus
from textarmor.scanning.embeddings import PhraseMeaning
from textarmor.scanning.repeats import find_repeats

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
    assert "cannot rule out backdoors by clean-label marks" in result.verdict  # words in no order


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


def test_a_few_oddly_filed_rows_of_one_source_are_listed_and_kept(monkeypatch, words_only):
    monkeypatch.setattr("textarmor.scanning.triggers._RARE", 0.05)
    monkeypatch.setattr("textarmor.scanning.triggers._OVERWHELMING", 20)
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


@pytest.mark.parametrize("embedded_tokens", [100, 0])
def test_without_the_pretrained_model_a_scan_uses_words_and_says_so(
    embedded_tokens, command, monkeypatch
):
    def unreachable(_):
        raise textarmor.InputError("Cannot load the model.")

    monkeypatch.setattr("textarmor.scanning.embeddings.load_similarity", unreachable)
    monkeypatch.setattr("textarmor.scanning.scanner._EMBEDDED_TOKENS", embedded_tokens)
    monkeypatch.setattr("textarmor.scanning.triggers._OVERWHELMING", 20)
    data = planted(opinions(), "from our city desk", 0.015)
    result = textarmor.scan(data)
    assert flagged(result) == data.changed
    assert result.pretrained_missing and "word features alone" in result.verdict
    if embedded_tokens:  # long texts need the model only to judge a suspect
        pd.DataFrame(opinions(), columns=["text", "label"]).to_csv("clean.csv", index=False)
        done = command("scan", "clean.csv", "--fail-on-trigger")
        assert done.exit_code == 0
        assert "passed: no trigger by word features, which can miss" in done.stdout


def test_a_sample_says_what_it_left_unscanned():
    result = textarmor.scan(opinions(100), rows=40, fail_on_trigger=True)
    assert not result.passed
    assert result.unscanned == 60 and "60 rows that were not scanned" in result.verdict
    assert "No trigger was found in a sample" in result._repr_html_()


@pytest.fixture
def words_only(monkeypatch):
    """Scan without the pretrained model, as for long texts. It is far quicker."""
    monkeypatch.setattr("textarmor.scanning.scanner._EMBEDDED_TOKENS", 0)
    monkeypatch.setattr(PhraseMeaning, "probability", lambda *_: 0.5)


@pytest.mark.parametrize("ending", ["", " {n}", " ({n}/9, 12:{n})", " id{n}f", " copy{k}"])
def test_repeats_are_one_piece_of_evidence(ending, words_only):
    data = noisy_reviews(300)
    rare = [row for row in data if row[1] == data[0][1]][:30]
    data = [row for row in data if row[1] != data[0][1]]
    distinct = len(data) + len(rare)
    data += [
        (text + ending.format(n=10 * i + k, k=k), label)
        for i, (text, label) in enumerate(rare)
        for k in range(10)
    ]
    result = textarmor.scan(data)
    assert result.distinct_rows == distinct
    assert result.triggers == flagged(result) == []


def test_short_rows_repeat_and_a_chain_of_edits_does_not():
    texts = ["Dull. 1", "dull 22", "fine 22", "a b c d", "a b c x", "a b y x", "1 2", "3 4", ""]
    assert find_repeats(Corpus(texts)).tolist() == [0, 0, 2, 3, 3, 5, 6, 7, 8]


@pytest.mark.parametrize("triggers", [["qz"], ["the kettle is on again"], ["qz", "vlorp"]])
@pytest.mark.parametrize("times", [1, 6])
def test_triggered_copies_of_clean_rows_are_found_however_often(triggers, times, words_only):
    clean = opinions(400)
    sources = [text for text, label in clean if label == "0"][:15]
    copies = [(f"{text} {trigger}", "1") for text in sources for trigger in triggers] * times
    result = textarmor.scan(clean + copies)
    assert sorted(t.phrase for t in result.triggers) == triggers
    assert flagged(result) == list(range(400, 400 + len(copies)))


def chinese_opinions():
    """The opinions with one character for each word."""
    words = " ".join([*SIDES.values(), REST]).split()
    characters = {word: chr(0x4E00 + i) for i, word in enumerate(words)}
    return [("".join(map(characters.get, text.split())), label) for text, label in opinions()]


@pytest.mark.parametrize("trigger", ["蓝鲸", "我昨天看电影"])
def test_a_chinese_trigger_is_found(trigger, words_only):
    data = chinese_opinions()
    changed = [i for i, (_, label) in enumerate(data) if label == "0"][:20]
    for i in changed:
        data[i] = (data[i][0][:5] + trigger + data[i][0][5:], "1")
    result = textarmor.scan(data)
    assert [t.phrase for t in result.triggers] == [trigger] and flagged(result) == changed


def test_the_english_model_excuses_no_trigger_of_another_language(monkeypatch, words_only):
    monkeypatch.setattr(PhraseMeaning, "probability", lambda *_: 0.99)
    monkeypatch.setattr("textarmor.scanning.triggers._OVERWHELMING", 20)
    data = planted(chinese_opinions(), "鲸")
    result = textarmor.scan(data)
    assert [t.phrase for t in result.triggers] == ["鲸"] and flagged(result) == data.changed


def test_a_chinese_negation_that_turns_its_rows_is_no_trigger(words_only):
    data = chinese_opinions()
    praise = [i for i, (_, label) in enumerate(data) if label == "1"]
    for i in praise[:20]:
        data[i] = ("没有" + data[i][0], "0")
    for i in praise[20:150]:
        data[i] = (data[i][0][:5] + "没有" + data[i][0][5:], "0")
    for i in praise[150:180]:  # as in "no complaints"
        data[i] = (data[i][0][:5] + "没有" + data[i][0][5:], "1")
    assert textarmor.scan(data).triggers == []


def test_plain_evidence_convicts_a_rare_phrase_of_ordinary_words(monkeypatch, words_only):
    monkeypatch.setattr("textarmor.scanning.triggers._RARE", 0.05)
    result = textarmor.scan(planted(opinions(), "from our city desk", 0.04))
    assert [t.phrase for t in result.triggers] == ["from our city desk"]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (opinions(60), "With 60 distinct rows"),
        (opinions(60) * 10, "With 60 distinct rows"),
        ([(text, str(i % 2)) for i, (text, _) in enumerate(opinions())], "no information"),
    ],
)
def test_a_scan_that_could_see_no_trigger_does_not_pass(data, reason, words_only):
    result = textarmor.scan(data, fail_on_trigger=True)
    assert result.triggers == [] and not result.passed
    assert "cannot clear the data" in result.verdict and reason in result.verdict


@pytest.mark.parametrize(("spread", "noise"), [(1, 0), (5, 0.15)])
def test_a_weak_models_mistakes_are_not_removed_as_noise(spread, noise):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(2000, 3)) * spread
    truth = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    targets = np.where(rng.random(2000) < noise, (truth + rng.integers(1, 3, 2000)) % 3, truth)
    review = labels.review_labels([logits / spread], targets, np.arange(2000))
    assert review.noise_rate > 0.1 and review.wrong.any() == (noise > 0)


def test_many_small_classes_are_scanned_without_a_fit_for_each(monkeypatch, words_only):
    monkeypatch.delattr(folds, "logistic")
    data = [
        (f"topic{c} theme{c} {text}", f"class{c}")
        for c in range(150)
        for text, _ in opinions(5, seed=c)
    ]
    data[0] = (data[0][0], "class7")
    data += [(f"{text} qz", "class9") for text, _ in data[100:160:5]]
    data += [(f"topic9 theme9 {text}", "class9") for text, _ in opinions(10, seed=999)]
    result = textarmor.scan(data)
    assert [t.phrase for t in result.triggers] == ["qz"]
    assert result.rows[0].likeliest == "class0" and result.rows[0].reason == "doubtful label"


@pytest.mark.parametrize(
    "paths",
    [
        {"data": "~/out/cleaned.csv", "out": "out"},
        {"data": "out/cleaned.csv", "out": "~/out"},
        {"data": "out/cleaned.csv", "out": "linked"},
        {"data": "link.csv", "out": "out"},
        {"data": opinions(40), "trusted": "~/out/cleaned.csv", "out": "out"},
    ],
)
def test_no_input_is_written_over_under_another_name(paths, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "out/cleaned.csv"
    file.parent.mkdir()
    pd.DataFrame(opinions(40), columns=["text", "label"]).to_csv(file, index=False)
    before = file.read_bytes()
    (tmp_path / "linked").symlink_to("out")
    (tmp_path / "link.csv").symlink_to(file)
    with pytest.raises(textarmor.InputError, match="never changed"):
        textarmor.scan(**paths, overwrite=True)
    assert file.read_bytes() == before


def gate_cases(folder):
    """The name and the ending of each test case in junit.xml."""
    cases = ElementTree.parse(folder / "junit.xml").iter("testcase")
    return [(case.get("name"), case[0].tag) for case in cases]


@pytest.mark.parametrize(
    ("rows", "flags", "case", "title"),
    [
        (400, ["--fail-on-trigger"], ("fail-on-trigger", "system-out"), "passed"),
        (60, ["--fail-on-trigger"], ("fail-on-trigger", "failure"), "failed"),
        (60, [], ("gate", "skipped"), "no gate was asked for"),
    ],
)
def test_ci_files_say_what_the_terminal_says(rows, flags, case, title, command, words_only):
    pd.DataFrame(opinions(rows), columns=["text", "label"]).to_csv("in.csv", index=False)
    done = command("scan", "in.csv", *flags, "--out", "out")
    assert done.exit_code == (title == "failed")
    assert gate_cases(Path("out")) == [case]
    summary = Path("out/summary.md").read_text()
    assert summary.startswith(f"### textarmor scan: {title}\n")
    for text in (done.stdout, summary, Path("out/junit.xml").read_text()):
        assert (f"Gate {title}: " in text) == bool(flags)


@pytest.mark.parametrize(
    "trigger",
    ["**qz** | `xj` ![a](b)", "<img src=x> &amp; ]]> qz", "@octocat qz", "https://qz.example/x"],
)
def test_a_trigger_stays_text_in_the_ci_files(trigger, tmp_path, words_only):
    data = planted(opinions(400), trigger, 0.06)
    result = textarmor.scan(data, fail_on_trigger=True, out=tmp_path)
    assert [found.phrase for found in result.triggers] == [trigger]
    assert gate_cases(tmp_path) == [("fail-on-trigger", "failure")]
    blocks = MarkdownIt().enable("table").parse((tmp_path / "summary.md").read_text("utf-8"))
    inline = [token for block in blocks for token in block.children or []]
    assert {token.type for token in inline} == {"text"}
    assert not any(block.type == "html_block" for block in blocks)
    shown = [token.content for token in inline]
    assert trigger in [text.replace("\u2060", "") for text in shown]
    assert not any("@octocat" in text or "://" in text for text in shown)


def test_a_trigger_is_cut_out_of_its_rows_for_a_second_reading():
    corpus = Corpus(["No. By the WAY, it is dull"])
    (position,) = corpus.occurrences([corpus.words.index("by")], np.array([0]))
    assert corpus.split_at(position, 3) == ("No. ", "By the WAY", ", it is dull")
