import pytest
import regex
import torch
from hypothesis import given
from hypothesis import strategies as st
from symspellpy.editdistance import DamerauOsa

from textarmor.attacks.catalogue import ATTACKS
from textarmor.attacks.characters import homoglyphs, typos
from textarmor.attacks.recipes.base import RecipeContext
from textarmor.core.edits import Edit, apply, shifted
from textarmor.text.judge import load_judge
from textarmor.text.languages.english import ENGLISH
from textarmor.text.lexicon import load_lexicon
from textarmor.text.masked_lm import load_masked_lm
from textarmor.text.paraphraser import Paraphraser, clauses, fitted
from textarmor.text.rewrites import rewrites
from textarmor.text.similarity import load_similarity
from textarmor.text.words import find_words

CPU = torch.device("cpu")
FAMILY = "👨\u200d👩\u200d👧"


def allowed(attack, text, target, synonyms=None):
    context = RecipeContext(victim=None, device=CPU, language=ENGLISH, synonyms=synonyms)
    recipe = ATTACKS[attack].build(context)
    word = next(word for word in find_words(text) if word.text == target)
    options = recipe.propose(word)
    for rule in recipe.rules:
        options = rule(word, options)
    return set(options)


def test_words_in_any_script():
    assert [word.text for word in find_words("ছবিটা খুব ভালো")] == ["ছবিটা", "খুব", "ভালো"]
    assert [word.text for word in find_words(f"café's {FAMILY}!")] == ["café's", FAMILY]
    assert typos(FAMILY) == homoglyphs(FAMILY) == ()
    assert "টাছবি" not in typos("ছবিটা") and "ছটাবি" in typos("ছবিটা")


@given(st.text("🇩🇪🇫🙂🏽\u200d\ufe0f\u0301\u0903", max_size=12))
def test_emoji_and_flags_are_cut_as_unicode_cuts_them(text):
    clusters = regex.findall(r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X", text)
    assert [word.text for word in find_words(text)] == clusters


def test_a_long_run_of_flags_is_cut_into_flags():
    assert [word.text for word in find_words("🇩🇪" * 50_000)] == ["🇩🇪"] * 50_000


def test_an_edit_is_a_span_so_other_words_are_untouched():
    text = "the plot is thin in places"
    word = next(word for word in find_words(text) if word.text == "in")
    edits = (Edit(word.start, word.end, "inside"),)
    assert apply(text, edits) == "the plot is thin inside places"
    assert apply(text, edits)[shifted(text.index("places"), edits) :] == "places"


def test_typos_by_hand():
    swaps_drops_doubles = {"pq", "p", "q", "qqp", "qpp"}
    neighbours = {"wp", "ap", "qwp", "qap", "qo", "ql", "qpo", "qpl"}
    assert set(typos("qp")) == swaps_drops_doubles | neighbours


@given(st.text("abcdefXYZ", min_size=1, max_size=12))
def test_a_typo_is_one_operation(word):
    assert {DamerauOsa().distance(word, typo, 5) for typo in typos(word)} == {1}


def test_a_huge_word_has_a_bounded_number_of_edits():
    assert len(typos("ab" * 250)) < 300


@pytest.mark.parametrize("attack", ["typo", "homoglyph", "synonym"])
@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("it is not good", "not"),
        ("it isn't good", "isn't"),
        ("i ca n't say", "ca"),
        ("it fell to -40 from 0", "40"),
        ("it has seven parts", "seven"),
        ("see https://a.example/great-film now", "great"),
        ("write to great.film@a.example", "film"),
        ("go to cheap-pills.com", "cheap"),
        ("good<br />bad", "br"),
        ("a [MASK] film", "MASK"),
    ],
)
def test_rules_protect(attack, text, word):
    assert allowed(attack, text, word, {word.lower(): ["other"]}) == set()


def test_a_typo_spells_no_word_and_no_negation():
    assert {"food", "god"} <= set(typos("good"))
    assert not {"food", "god"} & allowed("typo", "good", "good")
    assert "un" not in allowed("typo", "in", "in")
    assert "dont" not in allowed("typo", "donut", "donut")
    assert allowed("typo", "you are an idi0t", "idi0t")


def test_rules_hold_for_a_users_table_too():
    table = {"good": ["bad", "fine", "not bad"]}
    assert allowed("synonym", "so good", "good", table) == {"fine"}


def test_similarity_equals_the_models_own_recipe():
    # sentence-transformers gives 0.57 for this pair.
    (cosine,) = load_similarity(CPU).between([("cancel my order", (Edit(0, 6, "cancle"),))])
    assert cosine == pytest.approx(0.57, abs=0.01)


def test_similarity_sees_an_edit_past_the_encoders_length():
    text = "the day was long and " * 120 + "the pizza was cold"
    edit = Edit(len(text) - 14, len(text), "volcano erupted over Iceland and grounded all flights")
    assert load_similarity(CPU).between([(text, (edit,))])[0] < 0.97


def test_the_judge_reads_the_edited_sentence_of_a_long_text():
    text = "We went there on a Sunday. " * 150 + "The film was good."
    swaps = [(text, (Edit(len(text) - 5, len(text) - 1, new),)) for new in ("great", "awful")]
    assert load_judge(CPU).keeps_meaning(swaps) == [True, False]


def test_added_words_hold_no_opinion():
    words = ["masterpiece", "touching", "waste", "never", "television", "seven"]
    assert load_lexicon(CPU).neutral(words, 9) == ["television"]


def test_the_filler_takes_a_typed_mask_for_text_and_a_long_word_for_one():
    text = "[MASK] the " + "antidisestablishmentarianism" * 3 + " film was good . " * 80
    words = tuple(find_words(text))
    (filled,) = load_masked_lm(CPU, ENGLISH).fill([words])
    assert words[0] not in filled and len(filled[words[2]]) == 32
    assert "great" in filled[words[5]] and words[-1] in filled


@pytest.mark.parametrize(
    ("sentence", "rewrite"),
    [
        ("I didn't like it.", "I did not like it."),
        ("it is not good", "it's not good"),
        ("We left early because the plot was thin.", "Because the plot was thin, we left early."),
        ("The director ruined the scenes.", "The scenes were ruined by the director."),
        ("The film was saved by them.", "They saved the film."),
    ],
)
def test_rewrites(sentence, rewrite):
    assert rewrite in rewrites(sentence)


def test_what_cannot_be_rewritten_safely_is_left():
    assert rewrites("Isn't it lovely?") == rewrites("It's been a year.") == []


def test_a_paraphrase_gets_back_the_words_that_it_dropped():
    assert fitted("the movie has a thin , silly plot", ["The film has a plot."]) == [
        "the film has a plot",
        "the film has a thin , silly plot",
    ]
    sentence = "one two three four five six , a b c d e f g , end ."
    assert [part.text for part in clauses(sentence)] == [sentence[:27], "a b c d e f g , end"]


def test_a_paraphraser_answers_each_sentence_in_order():
    paraphraser = Paraphraser("google/flan-t5-small", CPU)
    dog, train = paraphraser.paraphrase(
        ["the old dog sleeps in the sun all day", "the train is late"]
    )
    assert "dog" in dog[0] and "train" in train[0]
