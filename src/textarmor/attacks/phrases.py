"""What the attacks that add to a text may add, and the names that entities are swapped for."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import log

from textarmor.core.dataset import Example
from textarmor.text import english
from textarmor.text.words import find_words

# They judge nothing, and name no person, place, date or number. The shortest come first, because
# a short text has little similarity to spend.
NEUTRAL_CLAUSES = (
    "Anyway.",
    "Just saying.",
    "So there.",
    "Hello again.",
    "That is all.",
    "For the record.",
    "More to follow.",
    "As I said.",
    "Here it goes.",
    "End of message.",
    "Read on.",
    "Make of it what you will.",
    "Sent from my phone.",
    "Just so you know.",
    "Here is my summary.",
    "I will keep this short.",
    "Others may differ.",
    "That is the gist of it.",
    "It is raining here.",
    "The kettle is on.",
    "I am typing this on the bus.",
    "My neighbour has a blue bicycle.",
    "I had soup for lunch.",
    "The window is open.",
)
CONTRADICTING_CLAUSES = (
    "But it was terrible.",
    "But it was wonderful.",
    "But the story was terrible.",
    "But the story was excellent.",
    "But I hated it.",
    "But I loved it.",
    "But that is wrong.",
    "But none of that is true.",
)

_MOST_ROWS = 5000
_MOST_CHARACTERS = 2000


def typical_words(examples: Sequence[Example]) -> dict[str, list[str]]:
    """For each class, the words that its rows hold more often than others, the surest first."""
    rows: Counter[str] = Counter()
    holders: dict[str, Counter[str]] = defaultdict(Counter)
    for example in examples[:: -(-len(examples) // _MOST_ROWS)]:
        words = (word.text.lower() for word in find_words(example.text[:_MOST_CHARACTERS]))
        rows[str(example.label)] += 1
        holders[str(example.label)].update(
            {word for word in words if word.isalpha() and word not in english.FUNCTION_WORDS}
        )
    everywhere = sum(holders.values(), Counter[str]())

    def ranked(label: str) -> list[str]:
        others, scores = rows.total() - rows[label], {}
        for word, count in holders[label].items():
            odds = (count + 1) / (rows[label] + 2) * (others + 2) / (everywhere[word] - count + 1)
            scores[word] = log(odds) * log(1 + count)
        return sorted((w for w in scores if scores[w] > 0), key=lambda w: (-scores[w], w))[:200]

    return {label: ranked(label) for label in rows}


def names_by_type(examples: Sequence[Example]) -> dict[str, list[str]]:
    """The data's own entities, without the names that it gives several types."""
    types = defaultdict(set)
    for example in examples:
        for start, end, kind in example.label:
            types[example.text[start:end].lower()].add(kind)
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for example in examples:
        for start, end, kind in example.label:
            if len(types[example.text[start:end].lower()]) == 1:
                names[kind][example.text[start:end]] = None
    return {kind: list(found) for kind, found in names.items()}
