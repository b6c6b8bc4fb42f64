"""The classes, words and pairs of classes at which a model gives way."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from textarmor.core.edits import apply
from textarmor.stats.intervals import wilson
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Standing, Standings
from textarmor.tasks.findings import ConfusedPair, WeakClass, WeakWord
from textarmor.tasks.outcomes import RowOutcome, by_row
from textarmor.tasks.robustness import class_outcomes
from textarmor.text.words import word_spans

_LISTED = 8
_REPLACEMENTS = 3  # for each word
_FEWEST_TEXTS = 2  # one text shows no pattern
_STANDOUT = 0.1  # how far a class's share of broken texts must surely exceed that of the others


def weak_classes(standings: Standings) -> list[WeakClass]:
    """The classes that are not perfect, by the upper end of the interval of what they keep.

    So a class that keeps 1 row of 50 comes before one that lost its only row.
    """

    def at_best(standing: Standing) -> float:
        return wilson(round(standing.attacked * standing.size), standing.size)[1]

    classes = standings.per_class
    harmed = [name for name, each in classes.items() if each.attacked < 1]
    harmed.sort(key=lambda name: (at_best(classes[name]), -classes[name].clean))
    return [WeakClass(name=name, **classes[name]._asdict()) for name in harmed[:_LISTED]]


def standout_class(outcomes: Sequence[RowOutcome]) -> str | None:
    """The class whose texts were clearly broken more often than the others, if there is one."""
    broken = sum(outcome.broken for outcome in outcomes)
    excess = {}
    for name, of_class in class_outcomes(outcomes).items():
        if others := len(outcomes) - len(of_class):
            lost = sum(outcome.broken for outcome in of_class)
            excess[name] = wilson(lost, len(of_class))[0] - wilson(broken - lost, others)[1]
    weakest = max(excess, key=excess.__getitem__, default=None)
    return weakest if weakest is not None and excess[weakest] > _STANDOUT else None


def weak_words(successes: Sequence[Attempt], outcomes: Sequence[RowOutcome]) -> list[WeakWord]:
    """The words by the lower end of the interval of the share of their texts that they broke.

    So a word is not weak merely by being common. `outcomes` are those of the right texts.
    """
    tested = [outcome.first.text for outcome in outcomes if outcome.tested]
    texts = Counter(word for text in tested for word in _words(text))
    broken: dict[str, set[int]] = defaultdict(set)
    replacements: dict[str, Counter[str]] = defaultdict(Counter)
    for success in _shortest(successes):
        for word, new in _edited_words(success):
            broken[word].add(success.row)
            replacements[word][new] += 1
    words = [
        WeakWord(
            word=word,
            texts=texts[word],
            broken=len(rows),
            became=_commonest(replacements[word]),
        )
        for word, rows in broken.items()
        if len(rows) >= _FEWEST_TEXTS and texts[word]
    ]
    words.sort(key=lambda each: (-wilson(each.broken, each.texts)[0], each.word))
    return words[:_LISTED]


def _commonest(replacements: Counter[str]) -> list[str]:
    """Of equally common ones, those in plain letters come first, since any font shows them."""
    ranked = sorted(replacements, key=lambda new: (-replacements[new], not new.isascii()))
    return ranked[:_REPLACEMENTS]


def _words(text: str) -> set[str]:
    return {text[start:end].lower() for start, end in word_spans(text)}


def _shortest(successes: Sequence[Attempt]) -> Iterator[Attempt]:
    """Each text's successes with the fewest edits. A longer one also changes bystanders."""
    for attempts in by_row([row for row in successes if row.within_budget]):
        fewest = min(row.words for row in attempts)
        yield from (row for row in attempts if row.words == fewest)


def _edited_words(success: Attempt) -> Iterator[tuple[str, str]]:
    """Each word that an edit touches, in lower case, and what stands in its place."""
    candidate = success.candidate
    for start, end in word_spans(success.text):
        if edits := tuple(edit for edit in candidate if edit.start < end and start < edit.end):
            new = apply(success.text, edits, min(start, edits[0].start), max(end, edits[-1].end))
            yield success.text[start:end].lower(), new


def confused_pairs(successes: Sequence[Attempt]) -> list[ConfusedPair]:
    """The mistakes that attacks brought about on most texts. A text counts once for each."""
    mistakes = {(pair, row.row) for row in successes for pair in row.confusions}
    texts = Counter(pair for pair, _ in sorted(mistakes))
    return [
        ConfusedPair(label=label, prediction=prediction, texts=amount)
        for (label, prediction), amount in texts.most_common(_LISTED)
    ]
