"""How well the corrector restores misspelt and disguised words, and how few right ones it changes.

python -m benchmarks.correcting --data FOLDER [CASE ...]

The corrector is fitted on training rows, and every figure is from test rows. Of `typos_toefl_words`
and `typos_bea`, the odd rows are the test rows.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from symspellpy import SymSpell, Verbosity

from benchmarks.figures import arguments, record
from textarmor.attacks.disguising import Disguises
from textarmor.attacks.operations import Operations
from textarmor.core.edits import Edit, apply
from textarmor.defenses.correction.corrector import Corrector
from textarmor.text.language import Language
from textarmor.text.languages.english import ENGLISH
from textarmor.text.languages.table import language_of
from textarmor.text.words import Word, find_words

ROWS = 1000
FEW_ROWS = 600


def rows(data: Path, name: str, split: str) -> list[dict]:
    return pq.read_table(data / name / f"{split}.parquet").to_pylist()


def texts(data: Path, name: str, split: str) -> list[str]:
    return [row["text"] for row in rows(data, name, split)]


def best(corrector: Corrector, text: str) -> str:
    return apply(text, corrector.read([text])[0][0].edits)


def spellers() -> dict[str, Callable[[str], str]]:
    """SymSpell with its own dictionaries, in each of its likely settings."""
    symspell = SymSpell(max_dictionary_edit_distance=3)
    folder = files("symspellpy")
    symspell.load_dictionary(str(folder / "frequency_dictionary_en_82_765.txt"), 0, 1)
    symspell.load_bigram_dictionary(str(folder / "frequency_bigramdictionary_en_243_342.txt"), 0, 2)

    def lookup(edits: int, word: str) -> str:
        return symspell.lookup(word.lower(), Verbosity.TOP, edits, include_unknown=True)[0].term

    def compound(edits: int, word: str) -> str:
        return symspell.lookup_compound(word.lower(), edits)[0].term

    return {f"{f.__name__}_{n}": partial(f, n) for f in (lookup, compound) for n in (2, 3)}


def mistakes(noisy: str, clean: str) -> Iterator[Edit]:
    """Each misspelt word of a sentence, with what was meant. One of case alone is none."""
    words = noisy.lower().split(" ")
    meant = clean.lower().split(" ")
    for kind, first, last, begin, end in SequenceMatcher(None, words, meant, False).get_opcodes():
        if kind != "replace":
            continue
        if last - first == end - begin:
            spans = [(first + i, first + i + 1, meant[begin + i]) for i in range(last - first)]
        else:
            spans = [(first, last, " ".join(meant[begin:end]))]
        for low, high, new in spans:
            yield Edit(len(" ".join([*words[:low], ""])), len(" ".join(words[:high])), new)


def misspellings(data: Path) -> dict:
    """Errors on real misspelt words. SymSpell is told which word is wrong, and we are not."""
    essays = [row["clean"] for row in rows(data, "typos_bea", "test")[::2]]
    corrector = Corrector.fit(essays, ENGLISH)
    peers = spellers()
    figures = {}
    for name in ("typos_toefl_words", "typos_bea"):
        counts = Counter()
        for row in rows(data, name, "test")[1::2]:
            noisy = row["noisy"]
            edits = corrector.read([noisy])[0][0].edits
            whole = [Edit(0, len(noisy), row["clean"].lower())]
            for wanted in mistakes(noisy, row["clean"]) if name == "typos_bea" else whole:
                made = tuple(e for e in edits if e.start < wanted.end and wanted.start < e.end)
                counts["words"] += 1
                counts["ours"] += apply(noisy, made).lower() != apply(noisy, (wanted,)).lower()
                for setting, speller in peers.items():
                    counts[setting] += speller(noisy[wanted.start : wanted.end]) != wanted.new
        fewest = min(counts[setting] for setting in peers)
        figures[name] = {**counts, "fewer_errors": 1 - counts["ours"] / fewest}
    return figures


def respellings(word: Word, forms: dict, language: Language) -> dict[str, list[str]]:
    """By kind, the forms that differ from the word and are no other word."""

    def is_wanted(form: str) -> bool:
        if form.lower() == word.text.lower():
            return form != word.text
        return not language.is_word(form)

    kinds = {kind: list(filter(is_wanted, each)) for kind, each in forms.items()}
    return {kind: each for kind, each in kinds.items() if each}


def restoring(
    corrector: Corrector, clean: list[str], language: Language, forms: Callable[[Word], dict]
) -> dict:
    """One content word of each text is respelt, in a random kind. Case is not compared."""
    rng = np.random.default_rng(0)
    tried = Counter()
    counts = Counter()
    restored = Counter()
    seconds = 0.0
    for text in clean:
        shortest = 2 if language.code == "zh" else 3
        words = [
            word
            for word in find_words(text, str.isalpha)
            if len(word.text) >= shortest
            and language.is_word(word.text)
            and word.text.lower() not in language.function_words
        ]
        if not words:
            continue
        word = words[rng.integers(len(words))]
        kinds = respellings(word, forms(word), language)
        if not kinds:
            continue
        kind = sorted(kinds)[rng.integers(len(kinds))]
        changed = apply(text, (Edit(word.start, word.end, str(rng.choice(kinds[kind]))),))
        reference = best(corrector, text).lower()
        started = time.process_time()
        readings = corrector.read([changed])[0]
        seconds += time.process_time() - started
        read = [apply(changed, reading.edits).lower() for reading in readings]
        tried[kind] += 1
        restored[kind] += read[0] == text.lower()
        counts["read_as_the_clean_text"] += read[0] in (reference, text.lower())
        counts["among_the_readings"] += reference in read or text.lower() in read
    return {
        "rows": tried.total(),
        "wholly_restored": restored.total() / tried.total(),
        **{name: count / tried.total() for name, count in counts.items()},
        "microseconds": 1e6 * seconds / tried.total(),
        "by_kind": {kind: [restored[kind], tried[kind]] for kind in sorted(tried)},
    }


def disguised(data: Path) -> dict:
    """Comments with one word from the `disguise` attack, after fitting on a few clean rows."""
    figures = {}
    disguises = Disguises(ENGLISH)
    for name in ("jigsaw_toxic", "goemotions"):
        corrector = Corrector.fit(texts(data, name, "train")[:FEW_ROWS], ENGLISH)
        rng = np.random.default_rng(0)
        test = texts(data, name, "test")[:ROWS]
        forms = lambda word, rng=rng: disguises.of(word.text, rng)  # noqa: E731
        figures[name] = restoring(corrector, test, ENGLISH, forms)
    return figures


def changes(corrector: Corrector, clean: list[str], wrong: list[set[str]]) -> dict:
    """The share of right words that the first reading changes. `wrong` are each text's others."""
    corrector.read(["a frist text, whcih loads the tablse", "一个错子"])
    seconds = []
    for _ in range(2):
        started = time.process_time()
        readings = corrector.read(clean)
        seconds.append(time.process_time() - started)
    words = changed = 0
    for text, (first, *_), excused in zip(clean, readings, wrong, strict=True):
        for word in find_words(text):
            start = text.rfind(" ", 0, word.start) + 1
            token = text[start:].split(" ", 1)[0]
            # The names of users and links would only swell the count of words left alone.
            is_address = token.startswith(("@", "#", "http"))
            if not any(map(str.isalpha, word.text)) or token in excused:
                continue
            is_changed = any(e.start < word.end and word.start < e.end for e in first.edits)
            words += is_changed or not is_address
            changed += is_changed
    return {
        "words": words,
        "changed": changed,
        "percent": 100 * changed / words,
        "texts_with_rivals": sum(len(each) > 1 for each in readings) / len(clean),
        "microseconds_first": 1e6 * seconds[0] / len(clean),
        "microseconds_again": 1e6 * seconds[1] / len(clean),
    }


def edited(corrector: Corrector, clean: list[str], language: Language) -> dict:
    """Texts with one operation of the `characters` attack."""
    operations = Operations(language)
    return restoring(corrector, clean[:ROWS], language, lambda word: operations.on_word(word.text))


def domain(name: str, code: str, data: Path) -> dict:
    language = language_of(code)
    if name == "lexnorm_tweets":
        train = [row["noisy"] for row in rows(data, name, "train")]
        test = [row["noisy"] for row in rows(data, name, "test")]
        wrong = [set(row["noisy_words"]) for row in rows(data, name, "test")]
    else:
        train = texts(data, name, "train")
        test = texts(data, name, "test")[: 3 * ROWS]
        wrong = [set()] * len(test)
    corrector = Corrector.fit(train, language)
    return {"clean": changes(corrector, test, wrong), "edited": edited(corrector, test, language)}


CASES = {
    "misspellings": misspellings,
    "disguised": disguised,
    "news": partial(domain, "ag_news", "en"),
    "tweets": partial(domain, "lexnorm_tweets", "en"),
    "bank": partial(domain, "banking77", "en"),
    "reviews": partial(domain, "sst2_sentences", "en"),
    "de": partial(domain, "germeval2018", "de"),
    "es": partial(domain, "tweet_sentiment_es", "es"),
    "fr": partial(domain, "tweet_sentiment_fr", "fr"),
    "zh": partial(domain, "waimai_zh", "zh"),
}

if __name__ == "__main__":
    given = arguments(__doc__, CASES).parse_args()
    for case in given.cases:
        record("correcting", case, CASES[case](given.data))
