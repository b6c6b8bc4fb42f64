"""Tagged data, taggers, and attacks on entities."""

import json
import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from nervaluate import Evaluator
from toys import keyword, read_data, read_result, tagged_sentences

import textarmor
from textarmor.core.edits import Edit, apply, followed
from textarmor.tasks.tagging.entities import entities_of
from textarmor.tasks.tagging.metrics import recognition

TOKENS = [["Ann", "left", "New", "York", "."], ["#", "O", "NA", '"']]
TAGS = [["B-PER", "O", "B-LOC", "I-LOC", "O"], ["O", "O", "B-ORG", "O"]]
EXPECTED = [
    ("Ann left New York .", ((0, 3, "PER"), (9, 17, "LOC"))),
    ('# O NA "', ((4, 6, "ORG"),)),
]


def conll(line, head="", gap="\n"):
    blocks = (
        "".join(line.format(*pair) for pair in zip(*s, strict=True))
        for s in zip(TOKENS, TAGS, strict=True)
    )
    return head + gap.join(blocks)


FRAME = pd.DataFrame({"tokens": TOKENS, "tags": TAGS})
FILES = {
    "plain.conll": conll("{} {}\n"),
    "shared-task.txt": conll("{} NN B-NP {}\n", "-DOCSTART- -X- -X- O\n\n"),
    "windows.tsv": conll(
        "{}\t{}\r\n", "\ufeffMy corpus, second draft\r\nToken\tTag\r\n", "\t\r\n\r\n"
    ),
    "commented.iob2": conll("1\t{}\t{}\t-\n", "# sent_id = 1\n"),
    "iob1.conll": conll("{} {}\n").replace("B-", "I-"),
    "pandas.csv": FRAME.to_csv(index=False),
    "numpy.csv": FRAME.map(np.array).to_csv(index=False),
    "spaced.csv": FRAME.map(" ".join).set_axis(["Text", "NER Tags"], axis=1).to_csv(index=False),
    "a-word-a-row.csv": "Sentence #,Word,Tag\n"
    + pd.DataFrame({"s": ["Sentence: 1", *[""] * 4, "Sentence: 2", *[""] * 3]})
    .assign(w=TOKENS[0] + TOKENS[1], t=TAGS[0] + TAGS[1])
    .to_csv(index=False, header=False),
    "rows.jsonl": FRAME.to_json(orient="records", lines=True),
}


@pytest.mark.parametrize("name", FILES)
def test_tagged_files_as_people_save_them(name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name].encode())
    assert [(e.text, e.label) for e in read_data(tmp_path / name).examples] == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conll", "Ann B-PER\nleft\nus O\n", "Line 2"),
        ("a.jsonl", '{"tokens": ["a"], "tags": ["O"]}\n{"tokens": ["a"], "tags": []}', "1 tokens"),
        ("a.jsonl", '{"tokens": ["a", "b"], "ner_tags": [0, 3]}', "--labels"),
    ],
)
def test_bad_tagged_data_names_the_cause(name, content, message, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(textarmor.InputError, match=message):
        read_data(tmp_path / name)


def test_gold_spans_follow_the_edits():
    text, edits = "to New York now", (Edit(3, 3, "old "), Edit(7, 11, "Yoork"), Edit(11, 11, " !"))
    assert apply(text, edits)[slice(*followed(3, 11, edits))] == "New Yoork"


def test_f1_against_nervaluate():
    rng, tags = np.random.default_rng(0), ["O", "O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
    gold = rng.choice(tags, (60, 9))
    found = np.where(rng.random(gold.shape) < 0.8, gold, rng.choice(tags, gold.shape))
    words = [(i, i + 1) for i in range(9)]
    ours = recognition(
        [(entities_of(words, a), entities_of(words, b)) for a, b in zip(gold, found, strict=True)]
    )
    theirs = Evaluator(gold.tolist(), found.tolist(), ["PER", "LOC"], "list").evaluate()
    for scores, peer in (
        (ours, theirs["overall"]),
        (ours.per_class["LOC"], theirs["entities"]["LOC"]),
    ):
        strict = peer["strict"]
        assert (scores.precision, scores.recall, scores.f1) == pytest.approx(
            (strict.precision, strict.recall, strict.f1)
        )


def test_a_trained_tagger_loads_and_reads_past_its_length_limit(tagger, tmp_path, open_report):
    assert read_result(tagger)["clean"]["f1"] == 1
    assert json.loads((tagger / "config.json").read_text())["id2label"]["0"] == "O"
    rows = tagged_sentences()
    long = {name: [item for row in rows for item in row[name]] for name in rows[0]}
    assert len(textarmor.predict(tagger, [long]).rows[0].tags) == len(long["tokens"]) > 180
    assert textarmor.predict(tagger, [long]).f1 > 0.8
    (row,) = textarmor.predict(tagger, ["we saw ann in the old cinema."], out=tmp_path).rows
    assert [(m.text, m.type) for m in row.prediction] == [("ann", "PER"), ("old cinema", "LOC")]
    assert "old cinema" in open_report(tmp_path).locator(".example").inner_text()


def test_the_contract_on_a_tagger(tagger, tmp_path, open_report):
    data = [*tagged_sentences()[::5], {"tokens": ["the", "film"], "tags": ["O", "O"]}]
    data.append({"tokens": ["we", "saw", "story"], "tags": ["O", "O", "B-PER"]})
    settings = {"max_queries": 20, "max_edits": 2}
    result = textarmor.audit(tagger, data, **settings, fail_under=0.99, out=tmp_path)
    assert result.rows == textarmor.audit(tagger, data, **settings).rows
    assert result.rows == textarmor.audit(tagger, data, **settings, out=tmp_path).rows
    assert not any(row.error or row.queries > 20 for row in result.rows)
    assert result.attacks["homoglyph"].broken and result.attacks["entity-swap"].broken
    assert read_result(tmp_path)["robust_f1"] < result.clean.f1 and not result.gate.passed
    fresh = textarmor.load_model(tagger)
    fresh.tokenised = True
    for row, example in product(result.rows, read_data(data).examples):
        if row.status == "success" and row.row == example.row:
            found = fresh.tag([row.adversarial])[0].entities
            assert row.broken and all((m.start, m.end, m.type) not in found for m in row.broken)
            inside = [
                any(a <= e.start < e.end <= b for a, b, _ in example.label) for e in row.edits
            ]
            assert set(inside) == {row.attack not in ("synonym", "contextual", "insertion")}
    assert "F1 goes from" in open_report(tmp_path).locator("#figures").inner_text()
    assert not textarmor.audit(tagger, data, attacks="typo", against=tmp_path).comparison.regressed


def test_taggers_and_classifiers_are_not_mixed_up(tagger):
    for call, message in (
        (lambda: textarmor.audit(tagger, [("a", "b")]), "CoNLL"),
        (lambda: textarmor.audit(keyword, tagged_sentences()), "tagged tokens"),
        (lambda: textarmor.explain(tagger, ["a"]), "classifiers"),
        (lambda: textarmor.train("cnn", tagged_sentences()), "transformer"),
        (lambda: textarmor.poison(tagged_sentences(), "flip", 0.1), "tagged tokens"),
        (lambda: textarmor.predict(tagger, FRAME), "entity types"),
    ):
        with pytest.raises(textarmor.InputError, match=message):
            call()


def test_the_advised_labels_rename_a_taggers_types(tagger):
    def renamed(text):
        return text.replace("PER", "PERSON")

    rows = json.loads(renamed(json.dumps(tagged_sentences())))
    with pytest.raises(textarmor.InputError, match="PERSON") as refusal:
        textarmor.predict(tagger, rows)
    tags = re.search(r"O,B-[\w,-]+\w", str(refusal.value))[0]
    result = textarmor.predict(tagger, rows, labels=renamed(tags))
    assert result.f1 == textarmor.predict(tagger, tagged_sentences()).f1 > 0.9
    assert "PERSON" in result.clean.per_class
