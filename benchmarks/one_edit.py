"""A quick attacker that changes one character. It shares no code with training or the audit."""

import random
import re
import string
from itertools import islice

import numpy as np

from textarmor.text.languages.english import ENGLISH

CHARACTERS = string.ascii_lowercase + " -1☃"
UNKNOWN_WORD = "ꙮ"
WORDS = 3
DRAWS = 150
TRIES = 30  # for each word


def broken_share(model, examples, rows: int) -> dict:
    """Of the first right rows, the share that an erased word breaks, and that any edit does."""
    draws = random.Random(0)
    right = (each for each in examples if margins(model, [each.text], each.label)[0] > 0)
    outcomes = [attack(model, each.text, each.label, draws) for each in islice(right, rows)]
    return {
        "rows": len(outcomes),
        "erased": outcomes.count("erased") / len(outcomes),
        "broken": 1 - outcomes.count("held") / len(outcomes),
    }


def attack(model, text: str, label: str, draws: random.Random) -> str:
    """Erase each word in turn, and then misspell those that mattered most."""
    words = [word for word in re.finditer("[A-Za-z]+", text) if not ENGLISH.is_negation(word[0])]
    if not words:
        return "held"
    erased = margins(model, [replaced(word, UNKNOWN_WORD) for word in words], label)
    if erased.min() < 0:
        return "erased"
    texts = [text]
    for word in (words[i] for i in np.argsort(erased)[:WORDS]):
        forms = misspellings(word[0])
        forms = draws.sample(forms, min(len(forms), DRAWS))
        by_tokens = dict(zip(map(tuple, model.encoder.tokenizer.pieces(forms)), forms, strict=True))
        texts += [replaced(word, form) for form in islice(by_tokens.values(), TRIES)]
    return "misspelt" if margins(model, texts, label).min() < 0 else "held"


def replaced(word: re.Match, new: str) -> str:
    return word.string[: word.start()] + new + word.string[word.end() :]


def misspellings(word: str) -> list[str]:
    forms = {
        word[:place] + new + word[place + dropped :]
        for place in range(len(word) + 1)
        for new in ("", *CHARACTERS)
        for dropped in (0, 1)
    }
    common = ENGLISH.frequency_ranks()
    return sorted(
        new for new in forms if new.strip() not in ("", word) and new.lower() not in common
    )


def margins(model, texts: list[str], label: str):
    scores = np.log(model.predict(texts).probabilities + 1e-9)
    index = model.labels.index(label)
    return scores[:, index] - np.delete(scores, index, axis=1).max(axis=1)
