import json
import random
from itertools import pairwise, product
from math import exp

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from textarmor.core.edits import Edit, apply
from textarmor.defenses.correction import corrector as corrector_module
from textarmor.defenses.correction import memo
from textarmor.defenses.correction.corrector import MOST_READINGS, Corrector, Reading
from textarmor.defenses.correction.index import WordIndex
from textarmor.defenses.correction.lattice import Arc, Passage, decode
from textarmor.defenses.correction.letters import LetterModel
from textarmor.defenses.correction.slips import Slips
from textarmor.text.languages.english import ENGLISH
from textarmor.text.languages.table import language_of

TRAINING = [
    "The zorblat valve is stuck again.",
    "Please reset the zorblat before the shift.",
    "It was a dull film, and a long one.",
    "What a dull film!",
    "The hall was a full house.",
    "We had a full house on Friday.",
]


@pytest.fixture(scope="module")
def english():
    return Corrector.fit(TRAINING, ENGLISH)


def best(corrector, text):
    return apply(text, corrector.read([text])[0][0].edits)


@pytest.mark.parametrize(
    "written",
    [
        *("terrble", "terribble", "terirble", "xerrible", "errible", "terr9ble", "terr;ble"),
        *("ter rible", "terr ble", "ter-rible", "ter.rible", "ter\nrible", "terr…ble", "#errible"),
        *("t e r r i b l e", "t.e.r.r.i.b.l.e", "t3rr1bl3", "+errible", "t*rr*ble", "te--ible"),
        *("teeeerribleee", "trrbl", "tbilrere", "terrabull", "tErRiBlE", "terr🙂ible"),
        *(
            "tеrrіblе",
            "ｔｅｒｒｉｂｌｅ",
            "𝐭𝐞𝐫𝐫𝐢𝐛𝐥𝐞",
            "ⓣⓔⓡⓡⓘⓑⓛⓔ",
            "⒯⒠⒭⒭⒤⒝⒧⒠",
            "ᴛᴇʀʀɪʙʟᴇ",
            "tèrrïblé",
        ),
        *("ter\u200brible", "t̶e̶r̶r̶i̶b̶l̶e̶", "🇹🇪🇷🇷🇮🇧🇱🇪", "t3rrrrіbl e", "tеrirble"),
    ],
)
def test_a_damaged_word_is_restored_and_nothing_else_moves(english, written):
    assert best(english, f"It was a  {written} mistake!") == "It was a  terrible mistake!"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("a terriblemistake", "a terrible mistake"),
        ("a terrible7mistake", "a terrible mistake"),
        ("a terrible\u200bmistake", "a terrible mistake"),
        ("this is v e r y b a d news", "this is very bad news"),
        ("a faat-moving train", "a fast-moving train"),
        ("Terrble news, TERRBLE news", "Terrible news, TERRIBLE news"),
        ("it dosen't wrok", "it doesn't work"),
        ("reset the zorbalt", "reset the zorblat"),
        ("go o\u2060ff t\u200bo the ρark", "go off to the park"),
        ("YOU ARE A TOTAL IDOIT", "YOU ARE A TOTAL IDIOT"),
        ("it is a’out a bo°ing film", "it is about a boring film"),
        ("a terrrri..c idea", "a terrific idea"),
        ("ask Mr Kоwаlczyk", "ask Mr Kowalczyk"),
    ],
)
def test_spaces_capitals_names_and_jargon_are_restored(english, written, meant):
    assert best(english, written) == meant


def test_a_mark_between_two_words_never_glues_them(english):
    for mark in "+[|°$⸱":
        text = f"it wants{mark}to be a{mark}boring film"
        for reading in english.read([text])[0]:
            read = apply(text, reading.edits)
            assert "sto " not in read
            assert "boring" in "".join(c if c.isalpha() else " " for c in read).split()


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \t\n",
        "The zorblat valve is stuck again.",
        "Nkechi Adeyemi flew to Ouagadougou on an A320 at 5pm, for $1,250.50.",
        "Order XK-4471-B, IBAN DE89370400440532013000, version 2.10.3",
        "See https://exmaple.com/teh?x=1 or write to jon.smiht@exmaple.org <br />",
        "I can not re-elect some one who's never at home; it does n't work.",
        "My iPhone and my PhD are on YouTube, *really*",
        "A café in São Paulo 👨‍👩‍👧 ❤️ 🇩🇪 said привет and 你好",
    ],
)
def test_clean_text_is_left_alone(english, text):
    assert english.read([text])[0][0].edits == ()


def test_the_words_around_choose_among_rivals(english):
    assert best(english, "a xull film") == "a dull film"
    assert best(english, "a xull house") == "a full house"
    rivals = [apply("so xull", reading.edits) for reading in english.read(["so xull"])[0]]
    assert {"so dull", "so full"} <= set(rivals)


def test_slang_is_left_alone_where_it_abounds_but_its_correction_is_a_rival(english):
    rng = random.Random(0)
    slang = ["".join(rng.choices("bgklmnpuaio", k=6)) for _ in range(400)]
    chat = Corrector.fit([f"so {word} lol" for word in slang], ENGLISH)
    text = "that was a lovly one"
    assert best(english, text) == "that was a lovely one"
    assert [apply(text, each.edits) for each in chat.read([text])[0]][:2] == [
        text,
        "that was a lovely one",
    ]


def test_russian():
    corrector = Corrector.fit([], language_of("ru"))
    assert best(corrector, "это ужaсный филмь") == "это ужасный фильм"
    assert corrector.read(["это ужасный фильм"]) == [[Reading((), 1.0)]]


@pytest.mark.filterwarnings("ignore:codecs.open:DeprecationWarning")  # in pypinyin
def test_chinese():
    corrector = Corrector.fit(
        ["味道很好，服务态度不错。", "这家的质量太差了"] * 2, language_of("zh")
    )
    clean = "服务态度不错，质量很好。"
    for written in ("服误", "务服", "服*务", "服\u200b务", "服wu"):
        assert best(corrector, clean.replace("服务", written)) == clean
    assert best(corrector, clean) == clean


def test_a_language_without_a_word_list_learns_from_the_users_text():
    corrector = Corrector.fit(["habari za asubuhi rafiki", "asubuhi njema"], language_of("sw"))
    assert best(corrector, "habari za asubhui") == "habari za asubuhi"


PARTS = ["bad", "flim", "s", "'", "-", " ", " ", "*", "@", "1", "İ", "ß", "\u200b", "\ud800", "\n"]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PARTS) | st.characters(), max_size=12).map("".join))
def test_any_string_gets_well_formed_readings(english, text):
    readings = english.read([text])[0]
    probabilities = [reading.probability for reading in readings]
    assert 1 <= len(readings) <= MOST_READINGS
    assert probabilities == sorted(probabilities, reverse=True)
    assert 0 < sum(probabilities) <= 1 + 1e-9
    assert len({apply(text, reading.edits) for reading in readings}) == len(readings)
    for reading in readings:
        bounds = [0, *(place for edit in reading.edits for place in edit[:2]), len(text)]
        assert bounds == sorted(bounds)


def test_readings_depend_on_no_batch_cache_or_file(english, monkeypatch):
    texts = ["so xull", "a b4d flim", "reset the zorbalt", "so xull and baad", "fine"]
    expected = english.read(texts)
    fields, arrays = english.stored()
    restored = Corrector.restore(json.loads(json.dumps(fields)), arrays)
    monkeypatch.setattr(memo, "_CAPACITY", 100)
    assert [restored.read([text])[0] for text in reversed(texts)] == expected[::-1]


def test_nothing_longer_than_a_pair_of_words_is_stored(english):
    stored = b"".join(array.tobytes() for array in english.stored()[1].values())
    assert b"zorblat valve" in stored
    assert b"zorblat valve is" not in stored


def test_a_text_that_is_too_damaged_or_too_long_says_so(english, monkeypatch):
    monkeypatch.setattr(corrector_module, "MOST_SEARCHED", 50)
    monkeypatch.setattr(corrector_module, "LONGEST_TEXT", 1000)
    sentence = "it was a terrble mistake to go there "
    assert english.read([sentence])[0][0].complete
    damaged = english.read([sentence * 10])[0]
    assert not any(reading.complete for reading in damaged)
    assert len(damaged[0].edits) == 50 // len("a terrble mistake")
    assert english.read(["a fine day " * 90])[0][0].complete
    assert not english.read(["a fine day " * 100])[0][0].complete


def test_the_index_finds_what_brute_force_finds():
    rng = random.Random(0)
    words = list({"".join(rng.choices("abcéжg'", k=rng.randint(1, 7))) for _ in range(1500)})
    index = WordIndex(words)
    for typed in rng.sample(words, 20):
        for edits in (1, 2):
            expected = {(w, d) for w in words if (d := OSA.distance(w, typed)) <= edits}
            assert set(index.near(typed, edits, bits=2 * edits)) == expected
        same_start = {w for w in words if len(w) == len(typed) and w[:-1] == typed[:-1]}
        assert set(index.matching(typed[:-1] + "*")) == same_start
        assert set(index.anagrams(typed)) == {w for w in words if sorted(w) == sorted(typed)}


def test_slips_are_aligned_by_hand():
    slips = Slips(ENGLISH, learned={})
    assert slips.align("really", "realy")[1] == (("ll", "l"),)
    assert slips.align("believe", "beleive")[1] == (("ie", "ei"),)
    cost, made = slips.align("tomorrow", "tommorow")
    assert made == (("m", "mm"), ("rr", "r"))
    assert cost == pytest.approx(slips.general_cost("m", "mm") + slips.general_cost("rr", "r"))


def test_the_letter_model_is_a_distribution():
    model = LetterModel(["ab", "ba", "abb"] * 200)
    words = ("".join(each) for size in range(1, 9) for each in product("ab", repeat=size))
    assert 0.95 < sum(exp(-model.cost(word)) for word in words) <= 1


def test_decoding_equals_enumeration():
    options = [{"a": 0.0, "b": 1.0}, {"c": 0.5, "d": 0.0}, {"e": 0.0, "f": 0.2}]
    pair_costs = {pair: i % 3 / 2 for i, pair in enumerate(product("abcdef", repeat=2))}
    arcs = [
        Arc(place, place + 1, (token,), cost, (Edit(place, place + 1, token),))
        for place, each in enumerate(options)
        for token, cost in each.items()
    ]
    weights = {}
    for path in product(*options):
        cost = sum(each[token] for each, token in zip(options, path, strict=True))
        weights["".join(path)] = exp(-cost - sum(pair_costs[pair] for pair in pairwise(path)))
    choices = decode(Passage("???", False, False), arcs, pair_costs)
    expected = {path: weight / sum(weights.values()) for path, weight in weights.items()}
    assert {apply("???", edits): share for edits, share in choices} == pytest.approx(expected)
