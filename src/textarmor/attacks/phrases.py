"""Words and names from the user's data, which attacks add to a text or swap into it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import log

from textarmor.core.dataset import Example
from textarmor.core.replies import spread_sample
from textarmor.tasks.task import Task
from textarmor.text.language import Language
from textarmor.text.words import find_words

_MOST_ROWS = 5000
_MOST_CHARACTERS = 2000  # of each text
_MOST_TYPICAL = 200  # words for each class


def typical_words(
    examples: Sequence[Example], language: Language, task: Task
) -> dict[str | None, list[str]]:
    """For each class, the words that its rows hold more often than others, the surest first.

    The rows that have no label at all are under None.
    """
    sample = spread_sample(examples, _MOST_ROWS)
    rows: Counter[str | None] = Counter()
    rows_with_word: dict[str | None, Counter[str]] = defaultdict(Counter)
    in_all_classes: Counter[str] = Counter()
    for example in sample:
        words = _content_words(example.text, language)
        in_all_classes.update(words)
        labels: set[str | None] = set(task.classes(example))
        for label in labels or {None}:
            rows[label] += 1
            rows_with_word[label].update(words)

    def ranked(label: str | None) -> list[str]:
        other_rows = len(sample) - rows[label]
        scores = {}
        for word, count in rows_with_word[label].items():
            # The word's rate in this class over its rate elsewhere, both with add-one smoothing.
            share = (count + 1) / (rows[label] + 2)
            ratio = share * (other_rows + 2) / (in_all_classes[word] - count + 1)
            scores[word] = log(ratio) * log(1 + count)
        typical = (word for word, score in scores.items() if score > 0)
        return sorted(typical, key=lambda word: (-scores[word], word))[:_MOST_TYPICAL]

    return {label: ranked(label) for label in rows}


def _content_words(text: str, language: Language) -> set[str]:
    words = (word.text.lower() for word in find_words(text[:_MOST_CHARACTERS]))
    return {word for word in words if word.isalpha() and word not in language.function_words}


def names_by_type(examples: Sequence[Example]) -> dict[str, list[str]]:
    """The data's own entities, without the names that it gives several types."""
    mentions = [
        (example.text[start:end], kind)
        for example in examples
        for start, end, kind in example.label
    ]
    types = defaultdict(set)
    for name, kind in mentions:
        types[name.lower()].add(kind)
    names = defaultdict(list)
    for name, kind in dict.fromkeys(mentions):
        if len(types[name.lower()]) == 1:
            names[kind].append(name)
    return dict(names)
