"""Input past the limits is refused soon, and no input gets a parser to raise anything else."""

import json
import subprocess
import sys
import zipfile
from contextlib import suppress

import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from textarmor import InputError
from textarmor.commands.study.settings import StudySettings
from textarmor.commands.study.spec import read_plan
from textarmor.data.columns import Columns
from textarmor.data.conll import read_conll
from textarmor.data.delimited import read_delimited
from textarmor.data.glove import read_vectors
from textarmor.data.labels import training_classes
from textarmor.data.records import read_json
from textarmor.data.synonyms import read_synonyms
from textarmor.tasks.table import TASKS

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2)
from textarmor import InputError
from textarmor.data.options import ReadOptions
from textarmor.tasks.reading import read_dataset
for path in sys.argv[1:]:
    try:
        read_dataset(path, ReadOptions())
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_input_past_each_limit_is_refused_under_a_memory_cap(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(3 * 10**9)  # sparse
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.filelist[0].file_size = 3 * 10**9
    repeated = pa.DictionaryArray.from_arrays([0] * 4000, ["x" * 900_000])
    parquet.write_table(
        pa.table({"text": repeated}), tmp_path / "packed.parquet", dictionary_pagesize_limit=10**7
    )
    parquet.write_table(pa.table({"text": pa.nulls(6_000_000)}), tmp_path / "rows.parquet")
    texts = {
        "rows.csv": "text,label\n" + "a,b\n" * 6_000_000,
        "rows.json": "[" + '{"a":1},' * 6_000_000,
        "wide.csv": "text,label" + ",c" * 20_000 + "\n" + "a,b\n" * 20_000,
        "keys.jsonl": "".join(json.dumps({f"key{i}": 1}) for i in range(20_000)),
        "long.csv": "text,label\n" + "x" * 1_000_001 + ",b",
        "deep.json": '{"text": "a", "label": "b", "more": ' + "[" * 60 + "]" * 60 + "}",
        "deeper.json": "[" * 1_000_000,
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    names = sorted(path.name for path in tmp_path.iterdir())
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *names], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    for name, message in zip(names, done.stdout.splitlines(), strict=True):
        assert name in message and "limit" in message


PIECES = [
    *("text", "label", "tokens", "tags", "sentence", "columns", "data", "sep=;", "-DOCSTART-"),
    *("O", "B-PER", "I-", "a", "good film", "0", "1", "-1", "1.0", "²", "1e999", "NaN", "null"),
    *",;|\t\n\r\"'\\ []{}:#=\x00\ufeff",
    *("\n\n", "['a', 'b']", "'\\x'", "007"),
]
words = st.sampled_from(PIECES)
soup = st.lists(words, max_size=40).map("".join)
grids = st.builds(
    lambda rows, gap: "\n".join(gap.join(row) for row in rows),
    st.lists(st.lists(words, min_size=1, max_size=3), max_size=6),
    st.sampled_from(",\t; "),
)
headers = st.sampled_from(["", "text,label\n", "tokens\ttags\n", "sentence,word,tag\n", "a O\n"])
values = st.recursive(
    words | st.none() | st.integers(-2, 3) | st.floats() | st.booleans(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(PIECES[:7]), inner, max_size=3)
    ),
    max_leaves=10,
)
fuzz = settings(max_examples=150)


def refused_or_sound(read):
    with suppress(InputError):
        table = read()
        task = next(task for task in TASKS.values() if task.recognises(table, Columns()))
        data = task.read(table, Columns(), True, ())
        rows = [example.row for example in data.examples]
        assert rows == sorted(set(rows)) and all(text.strip() for text in data.texts)
        if data.task == "classification":
            training_classes(data)


@fuzz
@given(headers, soup | grids)
@example("tokens,tags\n", "[007],O\na b,² O")
def test_fuzzed_text_files(header, body):
    refused_or_sound(lambda: read_delimited("f", header + body, Columns(), ","))
    refused_or_sound(lambda: read_conll("f", header + body))
    refused_or_sound(lambda: read_json("f", body))


@fuzz
@given(st.lists(values, max_size=3))
@example([{"columns": [], "data": None}])
def test_fuzzed_json(documents):
    refused_or_sound(lambda: read_json("f", "\n".join(map(json.dumps, documents))))


@fuzz
@given(content=soup | grids | values.map(json.dumps))
@example(content="text 0 NaN")
def test_fuzzed_vectors_synonyms_and_studies(tmp_path_factory, content):
    for ending in ("txt", "json"):
        (path := tmp_path_factory.getbasetemp() / f"fuzzed.{ending}").write_text(content)
        with suppress(InputError):
            assert all(read_synonyms(path).values())
    with suppress(InputError):
        vectors = read_vectors(str(path), PIECES).values()
        assert len({len(v) for v in vectors}) == 1 and all(abs(v).max() < 1e30 for v in vectors)
    with pytest.raises(InputError):
        read_plan(StudySettings(path))
