"""The words of a list that lie within one edit of a string."""

from collections import defaultdict
from collections.abc import Iterable


class Speller:
    """It tries each edit, but puts in only letters that some word has amid the same four."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = {f"  {word}  " for word in words}
        self._amid = defaultdict[str, str](str)
        for five in {word[i : i + 5] for word in self._words for i in range(len(word) - 4)}:
            self._amid[five[:2] + five[3:]] += five[2]

    def near(self, word: str) -> set[str]:
        """With a letter added, dropped or replaced, two swapped, or as it is."""
        word, fitting = f"  {word}  ", self._amid.get
        forms = [word]
        for i in range(2, len(word) - 1):
            head, tail, rest = word[:i], word[i:], word[i + 1 :]
            if i >= 5 and head[-3] not in fitting(head[-5:-3] + head[-2:], ""):
                break  # no word holds these five letters, so no later edit can help
            forms += head + rest, f"{head}{rest[0]}{tail[0]}{rest[1:]}"
            for letter in fitting(word[i - 2 : i + 2], ""):
                forms.append(f"{head}{letter}{tail}")
            for letter in fitting(head[-2:] + rest[:2], ""):
                forms.append(f"{head}{letter}{rest}")
        return {form.strip() for form in self._words.intersection(forms)}
