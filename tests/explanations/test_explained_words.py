"""What counts as a word in an explanation."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lime.lime_text import IndexedString
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from toys import Counting

import textarmor
from textarmor.explanations.bag import Bag
from textarmor.pages.page import render


def looks_for(needle):
    return lambda texts: [[0.1, 0.9] if needle in text else [0.9, 0.1] for text in texts]


def shapley_values(model, text):
    return textarmor.explain(model, [text], method="shap").rows[0].weights


@pytest.mark.parametrize(
    "text",
    [
        "A good, good film: not bad; but (as I said) a slow one...",
        "Don't see http://a.example/b?c=D at 10:30, or note:(a) and (&quot;b&quot;) <br />",
        "A naïve café, 8) x <3.5, snake_case, C:/ and © Acme™",
        "Это отличный фильм, 좋은 영화",
    ],
)
def test_ordinary_text_has_the_words_and_the_deletions_of_the_lime_package(text):
    theirs = IndexedString(text)
    bag = Bag(text)
    assert bag.words == [theirs.word(index) for index in range(theirs.num_words())]
    counted = Counting(looks_for("good"))
    model = textarmor.load_model(counted)
    masks = ~np.eye(len(bag.words), dtype=bool)
    counted.seen.clear()
    bag.probabilities(model, masks, [0])
    assert set(counted.seen) == {theirs.inverse_removing([index]) for index in range(len(masks))}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("这部电影很好。", "这 部 电 影 很 好"),
        ("iPhoneはいい", "iPhone は い"),
        ("ดีมาก", "ดี ม า ก"),
        ("fine:) sad :-( oh :D ;) <3 ^_^ -_-", "fine :) sad :-( oh :D ;) <3 ^_^ -_-"),
        ("ok👨\u200d👩\u200d👧❤️ 🇩🇪🇫🇷", "ok 👨\u200d👩\u200d👧 ❤️ 🇩🇪 🇫🇷"),
    ],
)
def test_words_beyond_those_of_the_lime_package(text, words):
    assert Bag(text).words == words.split()


@given(st.text("ab D好ี😀:;)(-_^<3\u200d"))
def test_each_span_holds_its_word(text):
    bag = Bag(text).fields[0]
    assert [text[start:end] for start, end in bag.spans] == [bag.words[i] for i in bag.word_indices]


@pytest.mark.parametrize(
    ("text", "word"),
    [("这部电影很好。", "好"), ("what a day :)", ":)"), (":D", ":D"), ("so😀", "😀")],
)
def test_the_word_that_decides_gets_all_the_weight_and_is_marked_on_the_page(text, word):
    result = textarmor.explain(looks_for(word), [text], method="shap")
    expected = dict.fromkeys(Bag(text).words, 0) | {word: 0.8}
    assert result.rows[0].weights == pytest.approx(expected)
    assert re.findall(r"<mark[^>]*>(.*?)</mark>", render(result)) == [word]


def test_deleting_an_emoji_does_not_join_the_words_around_it():
    def model(texts):
        return looks_for("good")([re.findall("[a-z]+", text) for text in texts])

    expected = {"good": 0.8, "😀": 0, ":)": 0, "film": 0}
    assert shapley_values(model, "good😀:)film") == pytest.approx(expected)


def test_a_model_that_counts_a_run_of_characters_as_one_word_is_given_strings():
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression())
    pipeline.fit(["电影很好看", "电影很难看"], [1, 0])
    values = shapley_values(pipeline, "电影很好看")
    assert values == pytest.approx(shapley_values(pipeline.predict_proba, "电影很好看"))
    assert min(values.values()) > 0
