"""Packed files, folders, and what annotation tools and chat fine-tuning write."""

import gzip
import json

import pyarrow as pa
import pytest
from toys import read_data, reviews

import textarmor
from textarmor import InputError
from textarmor.data import limits

ROWS = [("so dull, café", "neg"), ("a fine film", "pos")]


def pairs(source, **options):
    return [(example.text, example.label) for example in read_data(source, **options).examples]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("f.csv.gz", "text;label\nso dull, café;neg\na fine film;pos\n"),
        ("F.JSONL.GZ", json_lines({"text": text, "label": label} for text, label in ROWS)),
        ("f.train.gz", "__label__neg so dull, café\n__label__pos a fine film\n"),
    ],
)
def test_gzip_is_unpacked(save, name, content):
    assert pairs(save(name, gzip.compress(content.encode()))) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.csv.gz", b"text,label\na,b\n", "Cannot read f.csv.gz .*Not a gzipped file"),
        ("f.csv.gz", gzip.compress(b"text,label\na,b\n")[:-9], "Cannot read f.csv.gz .*ended"),
        ("f.gz", gzip.compress(b"text,label\na,b\n"), "must end in"),
        ("f.parquet.gz", b"", "Use f.parquet, unpacked"),
    ],
    ids=["plain", "cut", "no format", "binary"],
)
def test_bad_gzip_names_the_cause(save, name, content, message):
    with pytest.raises(InputError, match=message):
        read_data(save(name, content))


@pytest.mark.parametrize(("unit", "message"), [(b"ab", "over 6,000,000 bytes"), (b"\n\n", "lines")])
def test_gzip_is_unpacked_no_further_than_the_limits(save, monkeypatch, unit, message):
    monkeypatch.setattr(limits, "MAX_BYTES", 6_000_000)
    monkeypatch.setattr(limits, "MAX_ROWS", 1000)
    packed = gzip.compress(unit * 500_000) * 20 + b"damage, which is never reached"
    with pytest.raises(InputError, match=message):
        read_data(save("f.csv.gz", packed))


def test_poison_and_scan_keep_a_file_packed(save, tmp_path, monkeypatch):
    monkeypatch.setattr("textarmor.scanning.embeddings.Embedder.is_available", lambda _: False)
    content = "text;label\r\n" + "".join(f"{text};{label}\r\n" for text, label in reviews() * 2)
    file = save("train.csv.gz", gzip.compress(content.encode("utf-16")))
    textarmor.scan(file, out=tmp_path / "scan")
    cleaned = (tmp_path / "scan/cleaned.csv.gz").read_bytes()
    assert gzip.decompress(cleaned) == content.encode("utf-16")
    result = textarmor.poison(file, "flip", 0.5, out=tmp_path / "flipped.jsonl.gz")
    assert pairs(tmp_path / "flipped.jsonl.gz") == pairs(result) != pairs(file)


def save_to_disk(folder, shards):
    """The files that Hugging Face's `Dataset.save_to_disk` writes."""
    folder.mkdir(parents=True)
    for name, columns in shards.items():
        table = pa.table(columns)
        with pa.ipc.new_stream(folder / name, table.schema) as writer:
            writer.write_table(table)
    state = {"_data_files": [{"filename": name} for name in shards]}
    info = {"features": {"label": {"names": ["pos", "neg"], "_type": "ClassLabel"}}}
    (folder / "state.json").write_text(json.dumps(state))
    (folder / "dataset_info.json").write_text(json.dumps(info))


def test_a_saved_data_set_is_read_by_its_state(save, tmp_path, monkeypatch):
    shards = {
        "b.arrow": {"text": [ROWS[0][0]], "label": [1]},
        "a.arrow": {"text": [ROWS[1][0]], "label": [0]},
    }
    folder = tmp_path / "set/train"
    save_to_disk(folder, shards)
    save("set/train/cache-1.arrow", "left by map()")
    assert pairs(folder) == ROWS
    assert read_data(folder).class_order == ("pos", "neg")
    save("set/dataset_dict.json", '{"splits": ["train", "holdout"]}')
    with pytest.raises(InputError, match=r"splits 'train', 'holdout'\. Give one, such as .*train"):
        read_data(folder.parent)
    monkeypatch.setattr(limits, "MAX_ROWS", 1)
    with pytest.raises(InputError, match="over 1 rows"):
        read_data(folder)
    (folder / "a.arrow").unlink()
    with pytest.raises(InputError, match=r"a\.arrow"):
        read_data(folder)


def test_a_folder_for_each_class(save, tmp_path):
    save("set/pos/1", "a fine film".encode("utf-16"))
    save("set/neg/1.txt", "so dull, café\r\n")
    save("set/unsup/1.txt", "two\nlines")
    for name in ("neg/.DS_Store", "neg/Thumbs.db", ".git/HEAD", "README"):
        save(f"set/{name}", b"\0\1")
    assert pairs(tmp_path / "set") == [*ROWS, ("two\nlines", None)]
    assert "were not read: 'README'" in read_data(tmp_path / "set").notes[0]
    textarmor.poison(tmp_path / "set", "flip", 1, out=tmp_path / "flipped.csv")
    assert "a fine film,neg,pos/1,True" in (tmp_path / "flipped.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["train/pos/1.txt", "test/pos/1.txt"], "splits 'test', 'train'"),
        (["train/texts.txt", "dev/texts.txt"], "splits 'dev', 'train'"),
        (["2025/rows.csv", "2026/rows.csv"], r"rows\.csv is not a file of one text"),
        (["pos/old/1.txt", "neg/1.txt"], "old is not a file of one text"),
        (["1.txt"], "neither a folder for each class"),
    ],
)
def test_other_folders_are_refused(save, tmp_path, files, message):
    for name in files:
        save(name, "some text")
    with pytest.raises(InputError, match=message):
        read_data(tmp_path)


@pytest.mark.parametrize("copy", ["copy.jsonl", "copy.csv", "copy.parquet", "copy.xlsx"])
def test_doccanos_lists_of_one_label(save, tmp_path, copy):
    records = [{"id": 1, "text": text, "label": [label], "Comments": []} for text, label in ROWS]
    file = save("all.jsonl", json_lines(records))
    assert pairs(file) == ROWS
    textarmor.poison(file, "flip", 1, out=tmp_path / copy)
    assert pairs(tmp_path / copy) == [(ROWS[0][0], "pos"), (ROWS[1][0], "neg")]
    if copy.endswith(".jsonl"):
        assert '"label": ["pos"]' in (tmp_path / copy).read_text()


def test_doccanos_spans_are_no_classes(save):
    file = save("all.jsonl", json_lines([{"text": "Ann left", "label": [[0, 3, "PER"]]}] * 2))
    with pytest.raises(InputError, match=r"Row 0 .* list"):
        read_data(file)


def annotation(label, question="mood", **flags):
    region = {"from_name": question, "type": "choices", "value": {"choices": [label]}}
    return {"result": [region], "was_cancelled": False, **flags}


def task(text, *annotations):
    data = {"text": text, "label": "imported"}
    return {"id": 7, "data": data, "annotations": annotations, "predictions": [annotation("guess")]}


def test_label_studio_gives_what_the_annotators_settled(save):
    tasks = [
        task("agreed", annotation("pos"), annotation("pos")),
        task("cancelled", annotation("pos", was_cancelled=True), annotation("neg")),
        task("settled", annotation("pos"), annotation("neg", ground_truth=True)),
        task("disputed", annotation("pos"), annotation("neg")),
        task("only predicted"),
    ]
    file = save("export.json", json.dumps(tasks))
    assert [label for _, label in pairs(file)] == ["pos", "neg", "neg", None, None]
    assert pairs(file, label_column="mood") == pairs(file)
    assert "disagree on 1 of the tasks" in read_data(file).notes[0]
    assert pairs(save("one.json", json.dumps(tasks[0]))) == [("agreed", "pos")]


def test_label_studio_with_two_questions_needs_one_named(save):
    tasks = [task("fine", annotation("pos"), annotation("en", "language"))]
    file = save("export.json", json.dumps(tasks))
    with pytest.raises(InputError, match=r"'language', 'mood'.*--label-column"):
        read_data(file)
    assert pairs(file, label_column="language") == [("fine", "en")]


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ([{"type": "labels", "value": {"start": 0, "labels": ["PER"]}}], "'labels'.*CONLL2003"),
        ("pos", r"Row 0 .* not a task of Label Studio \(annotations\.0\.result"),
    ],
)
def test_other_annotations_are_refused(save, result, message):
    with pytest.raises(InputError, match=message):
        read_data(save("export.json", json.dumps([task("Ann left", {"result": result})])))


def chat(*turns, **fields):
    return {"messages": [{"role": role, "content": content} for role, content in turns], **fields}


@pytest.mark.parametrize(
    "shape",
    [
        lambda text, label: chat(("system", "Classify."), ("user", text), ("assistant", label)),
        lambda text, label: chat(("user", [{"type": "text", "text": text}]), ("assistant", label)),
        lambda text, label: chat(("user", text), ("assistant", "Thank you."), label=label),
        lambda text, label: {
            "conversations": [{"from": "human", "value": text}, {"from": "gpt", "value": label}]
        },
    ],
)
def test_chats_give_the_users_text_and_its_label(save, shape):
    records = [shape(*row) for row in ROWS]
    assert pairs(save("f.jsonl", json_lines(records))) == ROWS
    assert pairs(save("one.jsonl", json_lines(records[:1]))) == ROWS[:1]


def test_records_that_are_no_chats_stay_as_they_are(save):
    rows = [{"role": "user", "text": text, "label": label} for text, label in ROWS]
    assert pairs(save("f.json", json.dumps({"messages": rows}))) == ROWS
    records = [chat(("user", "hi"), ("user", "hi"), gist=text, label=label) for text, label in ROWS]
    assert pairs(save("f.jsonl", json_lines(records)), text_column="gist") == ROWS


@pytest.mark.parametrize(
    ("turns", "message"),
    [
        ([("user", "a"), ("assistant", "b"), ("user", "c")], "not one message of the user"),
        ([("user", "a"), ("assistant", "Well. " * 30)], "too long for a label"),
        ([("user", [{"type": "image_url"}]), ("assistant", "b")], "more than text"),
    ],
)
def test_chats_without_one_text_and_one_label_are_refused(save, turns, message):
    records = [chat(("user", "fine"), ("assistant", "pos")), chat(*turns)]
    with pytest.raises(InputError, match=f"Row 1 of f.jsonl .*{message}"):
        read_data(save("f.jsonl", json_lines(records)))
