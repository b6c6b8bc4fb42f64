"""The words of a list that lie within one edit of a string."""

from collections import defaultdict
from collections.abc import Iterable

_PADDING = "  "  # so that each letter of a word has two characters on either side


class Speller:
    """Finds near words by trying each edit of a string.

    It is fast because it tries a letter only where some word has that letter between the same two
    characters on the left and the same two on the right.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self._words = {_PADDING + word + _PADDING for word in words}
        self._letters_amid = defaultdict[str, str](str)
        """For two characters on the left and two on the right, the letters seen between them."""
        for five in {word[i : i + 5] for word in self._words for i in range(len(word) - 4)}:
            self._letters_amid[five[:2] + five[3:]] += five[2]

    def near(self, word: str) -> set[str]:
        """The listed words within one edit of `word`.

        An edit adds, drops or replaces a letter, or swaps two neighbouring letters.
        """
        padded = _PADDING + word + _PADDING
        letters_amid = self._letters_amid.get
        forms = [padded]
        for i in range(2, len(padded) - 1):  # each letter, and the place after the last
            head = padded[:i]
            tail = padded[i:]
            rest = padded[i + 1 :]
            if i >= 5 and head[-3] not in letters_amid(head[-5:-3] + head[-2:], ""):
                break  # no word holds the last five characters of `head`, so no later edit can help
            forms.append(head + rest)  # dropped
            forms.append(f"{head}{rest[0]}{tail[0]}{rest[1:]}")  # swapped
            for letter in letters_amid(padded[i - 2 : i + 2], ""):
                forms.append(f"{head}{letter}{tail}")  # added
            for letter in letters_amid(head[-2:] + rest[:2], ""):
                forms.append(f"{head}{letter}{rest}")  # replaced
        return {form.strip() for form in self._words.intersection(forms)}
