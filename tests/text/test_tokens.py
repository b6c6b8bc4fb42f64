"""The fast ways to split and to spell, against the plain ones."""

from collections import Counter
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from symspellpy import SymSpell, Verbosity

from textarmor.core.caching import run_scope
from textarmor.models.architectures import vocabulary
from textarmor.models.architectures.vocabulary import (
    Vocabulary,
    forget,
    remember,
    split,
    word_counts,
)
from textarmor.models.architectures.vote_table import words_of
from textarmor.models.architectures.votes import VotesModel
from textarmor.scanning.corpus import TOKEN, Corpus, _sorted_by
from textarmor.text import tokens
from textarmor.text.spelling import Speller

TEXT = st.text("abAB_1 .'\n\x00\x1cΣσİé\u0301\u200d\xa0中の🙂", max_size=14)
TEXTS = st.lists(TEXT, min_size=1, max_size=6)
WAYS = pytest.mark.parametrize("bulk", [0, 10**9])


def splitting(bulk):
    return mock.patch.multiple(tokens, _BULK=bulk, _BLOCK=12)


@given(TEXT)
def test_split_is_its_pattern_in_lower_case(text):
    assert split(text + "\ud83d") == [word.lower() for word in vocabulary._WORD.findall(text)]


@WAYS
@given(TEXTS)
def test_a_vocabulary_reads_alike_in_bulk_and_from_memory(bulk, texts):
    words = ["a", "ab", "σ", "中", "never"]
    ids = [[words.index(w) + 1 if w in words else 0 for w in split(text)] for text in texts]
    counts, layouts = [[own.count(i) for i in range(1, 6)] for own in ids], []
    with splitting(bulk), run_scope({}):
        for known in ([], texts, ["中 b a", *texts[::-1]]):
            remember(known)
            reader = Vocabulary(words, 3)
            assert reader.counts(texts).toarray().tolist() == counts
            assert [list(row.ids) for row in reader.encode(texts)] == [i[:3] or [0] for i in ids]
            layouts.append(reader.counts(texts).indices.tolist())
            assert word_counts(texts) == Counter(word for text in texts for word in split(text))
            forget()
    assert layouts[0] == layouts[1] == layouts[2]


@WAYS
@given(TEXTS)
def test_a_corpus_and_votes_read_each_text_as_it_is_alone(bulk, texts):
    model = VotesModel("toy", "xy", ["a", "σ", "İ"], np.array([[0, 0], [0, 1], [0, 20], [0, 400]]))
    with splitting(bulk):
        corpus, sums = Corpus(texts), model.table.occurrences(texts) @ model.table.votes
    wanted = [word for text in texts for word in ("", *TOKEN.findall(text.lower()))]
    assert [corpus.words[i] for i in corpus.ids] == wanted
    worth = {"a": 1, "σ": 20, "İ": 400}
    assert sums[:, 1].tolist() == [sum(worth.get(w, 0) for w in words_of(t)) for t in texts]


@given(st.sets(st.text("abcж", min_size=2, max_size=5), max_size=40), st.text("abcж", min_size=3))
def test_the_speller_finds_what_symspell_does(words, typo):
    peer = SymSpell(max_dictionary_edit_distance=1, prefix_length=30)
    for word in words:
        peer.create_dictionary_entry(word, 1)
    wanted = {near.term for near in peer.lookup(typo[:5], Verbosity.ALL, 1)}
    assert Speller(words).near(typo[:5]) == wanted


@given(st.lists(st.sampled_from([0, 1, 2, 7, 2**63, 2**63 + 1, 2**64 - 1]), max_size=20))
def test_keys_that_differ_only_in_their_low_bits_are_sorted_too(keys):
    found = _sorted_by(np.array(keys, np.uint64), np.arange(len(keys)))
    assert list(zip(*found, strict=True)) == sorted((key, i) for i, key in enumerate(keys))
