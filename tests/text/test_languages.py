"""Each language's words, typos and rules, and how a data set's language is found."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from textarmor import InputError
from textarmor.attacks.catalogue import ATTACKS
from textarmor.attacks.characters import typos
from textarmor.attacks.recipes.base import RecipeContext
from textarmor.attacks.recipes.contextual import form_rules
from textarmor.text.identification import are_in_language, find_language
from textarmor.text.languages.table import LANGUAGES, language_of
from textarmor.text.words import find_words, word_spans

# pypinyin opens its tables in a way that Python has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:codecs.open:DeprecationWarning")

# For each language: a text, a negation in it, and another of its words.
SAMPLES = {
    "de": ("Der Film war leider nicht schön", "nicht", "schön"),
    "fr": ("Ce film est long et pas agréable", "pas", "agréable"),
    "es": ("La película nunca fue divertida", "nunca", "divertida"),
    "it": ("Questo film non è stato divertente", "non", "divertente"),
    "pt": ("O filme não foi muito engraçado", "não", "engraçado"),
    "ru": ("Этот фильм был совсем не интересный", "не", "интересный"),
    "zh": ("这家店的味道没我想的好", "没", "味道"),
    "ja": ("この映画は面白くない", "ない", "映画"),
    "nl": ("Ik vond de film helemaal niet leuk", "niet", "helemaal"),
    "el": ("Η ταινία δεν ήταν καλή", "δεν", "ταινία"),
    "bn": ("আমার কাছে ছবিটা খুব ভালো নয়", "নয়", "ছবিটা"),
}


def words(text):
    return [word.text for word in find_words(text)]


def allowed_typos(code, text, target=None):
    context = RecipeContext(victim=None, device=torch.device("cpu"), language=language_of(code))
    attack = ATTACKS["typo"].build(context)
    word = next(word for word in find_words(text) if word.text == (target or text))
    options = attack.propose(word)
    for rule in attack.rules:
        options = rule(word, options)
    return set(options)


@pytest.mark.parametrize("code", SAMPLES)
def test_a_language_is_found_and_typos_spare_its_negations(code):
    text, negation, other = SAMPLES[code]
    assert find_language([text]) == code
    assert allowed_typos(code, text, other)
    assert not allowed_typos(code, text, negation)


@pytest.mark.parametrize("texts", [["good film", "bad film"], ["123", "😀"], ["ok lol"], [""]])
def test_texts_that_tell_little_are_taken_for_english(texts):
    assert find_language(texts) == "en"


def test_one_long_text_does_not_outvote_the_rest():
    texts = [SAMPLES["de"][0]] * 3 + ["this is a long English review of the film . " * 40]
    assert find_language(texts) == "de"
    assert are_in_language(texts, "de") == [True, True, True, False]


@pytest.mark.parametrize("code", ["german", "deu", "xx", "", "d!"])
def test_a_wrong_code_is_refused(code):
    with pytest.raises(InputError, match="ISO 639-1"):
        language_of(code)


@pytest.mark.parametrize(
    ("code", "key", "around"),
    [("de", "z", "tugh"), ("fr", "a", "zq"), ("es", "ñ", "pl"), ("ru", "й", "цф")],
)
def test_neighbouring_keys_by_hand(code, key, around):
    assert set(LANGUAGES[code].neighbouring_keys[key]) == set(around)


def test_accents_are_lost_and_mistaken():
    assert {"schon", "ßchön"} <= set(typos("schön", LANGUAGES["de"]))
    assert {"ETÉ", "ÈTÉ"} <= set(typos("ÉTÉ", LANGUAGES["fr"]))
    assert "schon" not in allowed_typos("de", "schön")  # it is another word


def test_without_a_keyboard_letters_are_swapped_dropped_and_doubled():
    assert set(typos("აბ", language_of("ka"))) == {"ბა", "ა", "ბ", "ააბ", "აბბ"}


def test_only_what_follows_a_negating_part_is_mistyped():
    assert "n'eest" in allowed_typos("fr", "n'est")
    assert all(typo.startswith("n'") for typo in allowed_typos("fr", "n'est"))
    assert "不措" in allowed_typos("zh", "不错")
    assert not {"错不", "不不错", "不", "错"} & allowed_typos("zh", "不错")


def test_chinese_is_mistyped_by_sound_and_keeps_its_numbers():
    assert "块" in allowed_typos("zh", "快")
    assert "好好吃" not in allowed_typos("zh", "好吃")
    assert {typo[0] for typo in allowed_typos("zh", "半小时")} == {"半"}


@pytest.mark.parametrize(
    ("code", "old", "kept", "refused"),
    [
        ("es", "empieza", "comienza", "comienzan comenzar"),  # other endings
        ("es", "Empresa", "Compañía", "Firma"),  # commoner in German
        ("de", "beginnt", "fängt", "start"),  # commoner in English
        ("es", "último", "postrero", "ultimo"),  # only an accent differs
        ("de", "hält", "bleibt", "hielt"),  # a changed stem
        ("de", "zeigt", "präsentiert", "gezeigt"),  # a prefix
        ("fr", "l'école", "classe", "école"),  # a lost article
        ("zh", "凉", "冷", "冰凉 cold"),  # it has no endings to keep
    ],
)
def test_a_swap_is_another_word_of_the_language_in_the_same_form(code, old, kept, refused):
    context = RecipeContext(victim=None, device=torch.device("cpu"), language=language_of(code))
    (word,) = find_words(old)
    options = [kept, *refused.split()]
    for rule in form_rules(context.rules):
        options = rule(word, options)
    assert options == [kept]


def test_chinese_and_japanese_are_cut_into_words():
    assert words("味道不错，iPhone速度123元") == ["味道", "不错", "iPhone", "速度", "123", "元"]
    assert words("この映画のストーリーは最高") == ["この", "映画", "の", "ストーリー", "は", "最高"]


@given(st.text("味道不错映画のスーリa1'", max_size=20).map(lambda text: f"好{text}好"))
def test_cutting_loses_no_letter(text):
    pieces = [text[start:end] for start, end in word_spans(text)]
    assert pieces == words(text) and all(pieces)
    assert "".join(pieces).replace("'", "") == text.replace("'", "")


def test_a_guard_sees_no_english_word_inside_chinese():
    assert [word.start for word in find_words("好film好 film", "film".__eq__)] == [7]


@pytest.mark.parametrize("code", ["en", "de"])
def test_what_is_left_of_an_address_is_no_word_to_edit(code):
    text = "@user super http https www httpd"
    edited = [word for word in words(text) if allowed_typos(code, text, word)]
    assert edited == ["super", "httpd"]
