"""Word vectors in GloVe's text format: a word and its numbers on each line."""

from collections.abc import Container
from pathlib import Path

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.core.errors import InputError
from textarmor.core.options import Location


def read_vectors(file: Location, wanted: Container[str]) -> dict[str, Floats]:
    """The vectors of the wanted words, in lower case. The first spelling in the file counts."""
    vectors: dict[str, Floats] = {}
    width = 0
    with Path(file).open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            parts = line.split(maxsplit=1)
            word = parts[0].lower() if parts else ""
            if word not in wanted or word in vectors:
                continue
            values = line.split()[1:]
            is_word2vec_header = number == 1 and len(values) == 1
            is_phrase = 0 < width < len(values)  # GloVe has a few entries of several words
            if is_word2vec_header or is_phrase:
                continue
            width = width or len(values)
            try:  # `reshape` fails on a line with too few numbers, or with none
                vector = np.array(values, dtype=np.float32).reshape(width or 1)
                vectors[word] = np.asarray_chkfinite(vector)
            except ValueError:
                raise InputError(f"Line {number} of {file} is not a word and its vector.") from None
    if not vectors:
        raise InputError(f"{file} has a vector for none of the training data's words.")
    return vectors
