"""A file is read rightly, or refused with the cause."""

import json

import openpyxl
import pytest
from toys import keyword, read_data, reviews

import textarmor
from textarmor import InputError
from textarmor.core.dataset import Skipped
from textarmor.data import limits
from textarmor.data.labels import match_labels, training_classes
from textarmor.data.reading import require_independent_rows
from textarmor.pages.notes import data_notes
from textarmor.pages.result import DataInfo
from textarmor.tasks.tagging.data import match_types


@pytest.fixture
def read(tmp_path):
    def save_and_read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_data(tmp_path / name, **options)

    return save_and_read


def pairs(data):
    return [(example.text, example.label) for example in data.examples]


def labelled(labels):
    return read_data([(f"text {i}", label) for i, label in enumerate(labels)])


def notes(data):
    return " ".join(data_notes(DataInfo.of(data)))


def csv_of(texts):
    return "text,label\n" + "".join(f"{text},a\n" for text in texts)


FRENCH = ["un film très réussi", "le scénario est bâclé", "à voir au cinéma"]
TEXTS = {
    "cp1252": FRENCH,
    "utf-16-le": FRENCH,
    "cp1251": ["отличный фильм и хорошие актёры", "очень скучный сюжет", "советую всем посмотреть"],
    "cp1250": [
        "świetny film i bardzo dobrzy aktorzy",
        "nie mogę się doczekać następnej części",
        "to był najgorszy film który widziałem w życiu",
        "można obejrzeć ale już więcej nie będę",
    ],
    "gbk": ["这部电影很好看", "没什么", "送餐太慢了而且菜是凉的", "味道不错下次还会再来"],
}


@pytest.mark.parametrize("encoding", TEXTS)
def test_an_encoding_is_found(read, encoding):
    texts = TEXTS[encoding] * 20
    assert read("f.csv", csv_of(texts).encode(encoding)).texts == texts


def test_an_encoding_that_is_not_clear_must_be_named(read):
    content = csv_of(["słaby"]).encode("cp1250")
    with pytest.raises(InputError, match=r"Cannot tell the encoding.*--encoding"):
        read("f.csv", content)
    assert read("f.csv", content, encoding="cp1250").texts == ["słaby"]
    with pytest.raises(InputError, match=r"Line 2 of f.csv is not utf-8"):
        read("f.csv", content, encoding="utf-8")


@pytest.mark.parametrize(("in_utf8", "in_cp1252"), [(1, 1), (300, 1), (1, 300)])
def test_a_file_of_two_encodings_is_refused(read, in_utf8, in_cp1252):
    content = csv_of(["un café serré"] * in_utf8).encode() + b"tr\xe8s bien,b\n" * in_cp1252
    with pytest.raises(InputError, match=f"line 2 is UTF-8, and line {in_utf8 + 2} .*--encoding"):
        read("f.csv", content)


@pytest.mark.parametrize(
    "row", ["~{ab~},a", "a +AGE-b,a", "\x1b$B$3$s\x1b(B,a", "__label__x y,a", '"text;label",a']
)
def test_one_odd_row_leaves_the_others_alone(read, row):
    texts = ["one+two-three ~~", "so; so", "fine"]
    assert read("f.csv", csv_of(texts) + row).texts[:3] == texts


@pytest.mark.parametrize(
    ("name", "content", "remedy"),
    [
        ("f.csv", csv_of(FRENCH).encode("cp1252"), "--encoding"),
        ("f.csv", "so good,a\nso bad,b\nso so,a\nso what,b\n", "header"),
        ("f.tsv", 'text\tlabel\n"so" good\ta\nbad\tb\n', "double quotes"),
    ],
)
def test_a_poisoning_certificate_takes_nothing_that_one_row_could_change(
    read, name, content, remedy
):
    with pytest.raises(InputError, match=f"void --partitions.*{remedy}"):
        require_independent_rows(read(name, content))
    require_independent_rows(read("f.csv", csv_of(FRENCH)))
    require_independent_rows(read("f.csv", csv_of(FRENCH).encode("cp1252"), encoding="cp1252"))


def test_a_new_class_leaves_the_order_of_the_others():
    assert training_classes(labelled([10, 2, 10]))[1] == ("2", "10")
    assert training_classes(labelled([10, 2, "x"]))[1] == ("2", "10", "x")


def test_one_stray_quote_does_not_undo_the_quoting_of_a_tsv_file(read):
    with pytest.raises(InputError, match=r"Line 3 .* stray"):
        read("f.tsv", 'text\tlabel\n"a ""fine"" film"\ta\n"so" bad\tb\n')


@pytest.mark.parametrize("name", ["f.txt", "f.train", "f.csv"])
@pytest.mark.parametrize(
    "line", ["__label__{1} {0}\n", "__label__{1}\t{0}\r\n", "{0} __label__{1}\n"]
)
def test_fasttext(read, name, line):
    rows = [("well, it was dull", "neg"), ('"good"; really', "pos"), ("well, no", "neg")]
    data = read(name, "".join(line.format(*row) for row in rows))
    assert pairs(data) == rows
    assert match_labels(data, ["__label__pos", "__label__neg"]).labels[0] == "__label__neg"


def test_fasttext_with_several_labels_is_refused(read):
    with pytest.raises(InputError, match=r"Line 2 .* several labels"):
        read("f.txt", "__label__a one\n__label__a __label__b two\n")


@pytest.mark.parametrize(
    ("numbers", "classes", "expected", "note"),
    [
        ([1, -1, 0], "abc", "cab", "-1 was read as the class 'a'"),
        ([2, 1, 0, -1, -2], "abcde", "edcba", "-1 was read as the class 'b'"),
        ([1, -1, 0], "ab", "ba", "no label: '-1'"),
        ([2, -1, 0], "abc", "ca", "no label: '-1'"),
    ],
)
def test_minus_one_is_a_class_only_on_a_full_scale(numbers, classes, expected, note):
    data = match_labels(labelled(numbers), list(classes), named=True)
    assert data.labels == list(expected)
    assert note in notes(data)


def test_a_perfect_model_is_right_on_a_scale_from_minus_one():
    def sentiment(texts):
        answers = {"bad": [1, 0, 0], "good": [0, 0, 1]}
        return [answers.get(text, [0, 1, 0]) for text in texts]

    rows = [("bad", -1), ("so so", 0), ("good", 1)]
    assert (
        textarmor.predict(sentiment, rows, labels="negative,neutral,positive").clean.accuracy == 1
    )


def test_missing_labels_and_stray_punctuation_make_no_classes():
    data = labelled(["positive.", "NaN", "N/A", "#N/A", "negative", "positive", "None"])
    matched, classes = training_classes(data)
    assert classes == ("negative", "None", "positive")
    assert matched.labels == ["positive", "negative", "positive", "None"]
    assert matched.skipped == tuple(Skipped(row, "no label") for row in (1, 2, 3))
    assert training_classes(labelled(["EU", "NA"]), ["EU", "NA"])[0].labels == ["EU", "NA"]
    assert training_classes(labelled(["C", "C++", "U.S."]))[1] == ("C", "C++", "U.S.")


BODY = "so good,pos\nso bad,neg\nnot good,neg\nnot bad,pos\nall right,pos\nno good,neg\n"


@pytest.mark.parametrize("first", ["it was all right", "fine film", "这部电影很好看"])
def test_a_first_row_with_a_rare_label_is_not_lost(read, first):
    content = f"{first},mixed\n{BODY}"
    with pytest.raises(InputError, match=r"whether line 1 .* is a header"):
        read("f.csv", content)
    assert pairs(read("f.csv", content, text_column="1", label_column="2"))[0] == (first, "mixed")


@pytest.mark.parametrize("first", ["meh,neutral", "Superb,joy", "right,joy", "meh,class3"])
def test_a_first_row_of_single_words_is_not_lost(read, first):
    with pytest.raises(InputError, match=r"whether line 1 .* is a header"):
        read("f.csv", f"{first}\n{BODY}so so,class1\n")


def test_first_rows_that_are_plainly_rows(read):
    numbers = BODY.replace("pos", "1").replace("neg", "0")
    assert pairs(read("f.csv", f"fine,2\n{numbers}"))[0] == ("fine", "2")
    assert len(read("f.csv", numbers, text_column="1", label_column="2").examples) == 6
    assert pairs(read("f.csv", BODY.replace("pos", "question")))[0] == ("so good", "question")


@pytest.mark.parametrize("header", ["What did you think?,Mood", "avis,note", "0,1"])
def test_headers_without_a_known_title(read, header):
    data = read("f.csv", f"{header}\n{BODY}")
    assert pairs(data)[0] == ("so good", "pos")
    assert "taken for the header" in notes(data)


def test_rows_that_an_annotator_did_not_accept_are_left_out(read):
    answers = ["accept", "reject", "ignore", "accept"]
    records = [{"text": f"t{i}", "label": "a", "answer": a} for i, a in enumerate(answers)]
    content = "\n".join(map(json.dumps, records))
    data = read("f.jsonl", content)
    assert data.texts == ["t0", "t3"]
    assert "1 row (rejected by its annotator): 1" in notes(data)
    assert read("f.jsonl", content, label_column="answer").labels == answers
    tagged = [{"tokens": ["a", "b"], "tags": ["O", "B-X"], "answer": a} for a in answers]
    assert [example.row for example in read_data(tagged).examples] == [0, 3]


@pytest.mark.parametrize("name", ["f.conll", "f.txt", "f.csv"])
@pytest.mark.parametrize(
    ("tags", "kind"),
    [("B-ORG M-ORG E-ORG O", "ORG"), ("ORG-B ORG-I ORG-I O", "ORG"), ("B I I O", "ENTITY")],
)
def test_other_tagging_schemes(read, name, tags, kind):
    words = "Bank of Italy fell"
    content = "".join(f"{w} {t}\n" for w, t in zip(words.split(), tags.split(), strict=True))
    data = read(name, f"text,tags\n{words},{tags}" if name == "f.csv" else content)
    assert data.examples[0].label == ((0, 13, kind),)
    assert match_types(data, ["ORG"]).examples[0].label == ((0, 13, "ORG"),)


@pytest.mark.parametrize("name", ["f.conll", "f.tsv"])
def test_two_columns_of_entities_need_a_choice(read, name):
    content = "#\tsource\t[2009]\n1\tBayern\tB-ORG\tB-LOC\n2\tAG\tI-ORG\tO\n3\tsiegt\tO\tO\n"
    with pytest.raises(InputError, match=r"column 3 \('ORG'\) and in column 4 \('LOC'\)"):
        read(name, content)
    assert read(name, content, label_column="3").examples[0].label == ((0, 9, "ORG"),)
    assert read(name, content.replace("B-LOC", "O")).examples[0].label == ((0, 9, "ORG"),)


@pytest.mark.parametrize("number", [int, bool])
def test_rotated_numbers_are_caught_for_a_model_without_class_names(number):
    model = textarmor.load_model(keyword, labels=["LABEL_0", "LABEL_1"])
    turned = [(text, number(label == "negative")) for text, label in reviews()]
    with pytest.raises(InputError, match="`labels` LABEL_1,LABEL_0"):
        textarmor.audit(model, turned, attacks="homoglyph")
    result = textarmor.predict(model, turned, labels="LABEL_1,LABEL_0")
    assert result.clean.accuracy == 1


@pytest.mark.parametrize(
    ("name", "content", "parser"),
    [
        ("f.csv", "text,label,c\n" + '"a,""b",,\n' * 60, "delimited._parse"),
        ("f.json", json.dumps([['a\\",', "b\\"]] * 60), "records.parse_json"),
        ("f.conll", "a b c O\n" * 60, "conll._layout"),
    ],
)
def test_cells_are_counted_before_they_are_parsed(read, monkeypatch, name, content, parser):
    monkeypatch.setattr(limits, "_CHUNK", 7)
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    monkeypatch.delattr(f"textarmor.data.{parser}")
    with pytest.raises(InputError, match="over 100 cells"):
        read(name, content)


def test_separators_inside_texts_are_no_cells(read, monkeypatch):
    monkeypatch.setattr(limits, "_CHUNK", 7)
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    text = 'a\\",' * 200
    assert read("f.json", json.dumps([{"text": text, "label": "a"}])).texts == [text]
    assert read("f.csv", csv_of(['"' + text.replace('"', '""') + '"'])).texts == [text]


def test_a_worksheets_cells_are_counted_before_it_is_parsed(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(list(range(101)))
    book.save(tmp_path / "f.xlsx")
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    monkeypatch.delattr(openpyxl, "load_workbook")
    with pytest.raises(InputError, match="over 100 cells"):
        read_data(tmp_path / "f.xlsx")
