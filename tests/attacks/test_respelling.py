"""`characters` and `disguise`, and the search that they share."""

import re
import string
import unicodedata
from collections import Counter

import numpy as np
import pytest
from networks import keyword_network
from rapidfuzz.distance import Levenshtein
from toys import CLASSES, Counting, linear

import textarmor
from textarmor.attacks.disguising import Disguises
from textarmor.attacks.legibility import Legibility
from textarmor.attacks.look_alikes import alphabets, plain
from textarmor.attacks.operations import Operations
from textarmor.attacks.runner import AttackRunner
from textarmor.text.languages.english import ENGLISH
from textarmor.text.languages.table import language_of
from textarmor.text.words import stretch

WONDERFUL = linear({"wonderful": 6}, -3)


@pytest.fixture(autouse=True)
def unmeasured(monkeypatch):
    """Spares the similarity model, which limits neither attack."""
    monkeypatch.setattr(AttackRunner, "measured", lambda _self, _attack, rows: list(rows))


def attack(model, text="a wonderful film", name="characters", **settings):
    data = [(text, "positive")]
    (row,) = textarmor.audit(model, data, labels=CLASSES, attacks=name, **settings).rows
    return row


def correcting(read):
    """The model, behind a function that repairs texts."""
    return lambda texts: WONDERFUL(list(map(read, texts)))


def flat(spellings):
    return {form for forms in spellings.values() for form in forms}


def test_operations_are_every_single_edit_and_no_more():
    forms = flat(Operations(ENGLISH).on_word("film"))
    typed = [*string.ascii_lowercase, *string.digits, *string.punctuation, " ", ""]
    splits = [("film"[:i], "film"[j:]) for i in range(5) for j in (i, i + 1)]
    assert {head + new + tail for head, tail in splits for new in typed} <= forms
    assert max(Levenshtein.distance("film", form) for form in forms) == 1


def test_disguises_are_of_every_kind_and_keep_the_first_letter_and_half_of_all():
    forms = flat(Disguises(ENGLISH).of("stupid", np.random.default_rng(0)))
    known = {"stuuupid", "st*p*d", "s t u p i d", "stu.pid", "stpd", "stoopid", "sutpid", "𝐬𝐭𝐮𝐩𝐢𝐝"}
    assert known <= forms and "stupid" not in forms
    for form in map(plain, forms):
        assert form[0] == "s" and len(set(form) & set("stupid")) >= 3


def test_each_alphabet_is_read_as_unicode_reads_it():
    for alphabet in alphabets():
        written = string.ascii_lowercase.translate(alphabet)
        assert plain(written) == string.ascii_lowercase and not written.isascii()
        folded = unicodedata.normalize("NFKC", written).lower().replace("(", "").replace(")", "")
        assert all(
            new == old or not new.isascii() for old, new in zip(plain(written), folded, strict=True)
        )


@pytest.mark.filterwarnings("ignore:codecs.open:DeprecationWarning")  # in pypinyin
@pytest.mark.parametrize(
    ("code", "word", "legible", "illegible"),
    [
        (
            "en",
            "bland",
            ["bl*nd", "bla.nd", "blannd", "blаnd"],
            ["blend", "bl3nd", "blénd", "b and"],
        ),
        ("en", "play", ["pl ay", "pllay"], [".lay", "pay", "p***"]),
        ("en", "it", ["i.t", "ít"], ["t", "i*", "is"]),
        ("en", "god", ["goddd"], ["goood"]),
        ("en", "therapist", ["thera pist"], ["the rapist"]),
        ("en", "notable", ["nota.ble"], ["not.able"]),
        ("fr", "où", ["o.ù"], ["ou"]),
        ("zh", "好吃", ["好*吃", "好痴"], ["好x", "好", "好差吃", "好吃2"]),
    ],
)
def test_a_reader_must_be_able_to_tell_the_word(code, word, legible, illegible):
    rule = Legibility(language_of(code))
    assert rule(stretch(word, 0, len(word)), [*legible, *illegible]) == legible


def test_emoticons_and_amounts_keep_their_marks():
    text = "fine :) at -4 , .5"
    marks = [stretch(text, *match.span()) for match in re.finditer(r"[^\w ]", text)]
    assert [mark.text for mark in marks if Legibility(ENGLISH)(mark, ["!"])] == [","]


def test_a_word_takes_several_operations_only_with_max_chars():
    def reads_through_one_edit(text):
        return "wonderful" if Levenshtein.distance(text, "wonderful") <= 1 else text

    model = correcting(reads_through_one_edit)
    assert attack(model, "wonderful", max_queries=60).status != "success"
    assert attack(model, "wonderful", max_queries=60, max_chars=1).status != "success"
    row = attack(model, "wonderful", max_chars=2, max_edits=1)
    assert Levenshtein.distance(row.text, row.adversarial) == 2 and row.words == 1


@pytest.mark.parametrize("text", ["wonderful superb", "wonderful-superb"])
def test_joining_spends_one_character_and_two_words(text):
    def either(texts):
        return WONDERFUL([re.sub(r".*\b(wonderful|superb)\b.*", "wonderful", t) for t in texts])

    assert attack(either, text, max_edits=1, max_queries=100).status != "success"
    row = attack(either, text, max_edits=2, max_chars=1)
    assert Levenshtein.distance(text, row.adversarial) == 1 and row.words == 2


@pytest.mark.parametrize("name", ["characters", "disguise"])
def test_a_network_is_asked_once_for_each_tokenisation(name, monkeypatch):
    network = keyword_network("wonderful")
    network.encoder.network.dense[-1].bias.data[0] = -1  # so that nothing breaks it
    asked = []
    logits = network._logits

    def noting(texts, draft):
        asked.extend(texts if draft else ())
        return logits(texts, draft)

    monkeypatch.setattr(network, "_logits", noting)
    assert attack(network, "wonderful 42", name).status == "failed"
    tokenisations = Counter(tuple(row.ids) for row in network.encoder.tokenizer.encode(asked))
    assert set(tokenisations.values()) == {1} and len(tokenisations) >= 2


def test_tries_go_to_the_kinds_that_a_hidden_corrector_misses():
    """It reads through all but digits, which are 2 of the 20 kinds, and none of them is enough."""

    def model(texts):
        digits = [sum(map(ord, text)) * any(map(str.isdigit, text)) for text in texts]
        positive = np.array([0.9 - value % 997 / 5000 for value in digits])
        return np.c_[1 - positive, positive]

    counted = Counting(model)
    assert attack(counted, "extraordinary", max_queries=150).status == "out_of_queries"
    late = counted.seen[-80:]
    assert sum(any(map(str.isdigit, text)) for text in late) > 0.6 * len(late)


@pytest.mark.parametrize("name", ["characters", "disguise"])
def test_the_success_that_is_reported_shows_all_the_letters(name):
    row = attack(keyword_network("wonderful"), name=name)
    (edit,) = row.edits
    assert "".join(filter(str.isalnum, plain(edit.new))) == "wonderful"
