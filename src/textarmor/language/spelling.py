"""The words of a list that lie within one edit of a string."""

from collections import defaultdict
from collections.abc import Iterable


class Speller:
    """It tries each edit. Only letters that some word has between the same two are put in."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = set(words)
        self._between = defaultdict[tuple[str, str], str](str)
        text = f" {' '.join(self._words)} "
        for before, letter, after in set(zip(text, text[1:], text[2:], strict=False)):
            self._between[before, after] += letter

    def near(self, word: str) -> set[str]:
        """With a letter added, dropped or replaced, two swapped, or as it is."""
        forms, fitting = [word], self._between.get
        for i in range(len(word) + 1):
            head, tail = word[:i], word[i:]
            for rest in (tail, tail[1:]):
                letters = fitting((head[-1:] or " ", rest[:1] or " "), "")
                forms += [f"{head}{letter}{rest}" for letter in letters]
            forms += [head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]]
        return self._words.intersection(forms)
