"""What an audit's report leads with, as it is saved."""

from textarmor.core.records import Record
from textarmor.tasks.attempts import Edited
from textarmor.tasks.pairs import FixedText, for_pairs


class ShownSuccess(Edited):
    """A success that was chosen as an example."""

    row: int
    """The row's number in the data."""
    attack: str
    """The attack's name."""
    text: str
    """The clean text."""
    context: FixedText | None = for_pairs()
    """The other text of a pair."""
    adversarial: str
    """The text that fooled the model."""
    mistake: str
    """What the model got wrong, in a few words."""


class WeakClass(Record):
    """A class that the attacks harmed. Its figures are accuracies, or a tagger's F1 scores."""

    name: str
    """The class, label or entity type."""
    size: int
    """Its rows, or its entities."""
    clean: float
    """Its figure without any attack."""
    attacked: float
    """Its figure under the attacks, with unresolved rows counted as broken."""


class WeakWord(Record):
    """A word whose edits fool the model."""

    word: str
    """The word in lower case."""
    texts: int
    """The texts with this word that the model got right, and that attacks edited."""
    broken: int
    """Those of them in which a success with the fewest edits changed it."""
    became: list[str]
    """Its commonest replacements."""


class ConfusedPair(Record):
    """A mistake that attacks bring about."""

    label: str
    """The true class, label or entity type."""
    prediction: str
    """What the model gave in its place."""
    texts: int
    """The texts on which some attack brought this about."""


class LengthLimit(Record):
    """What padding did."""

    texts: int
    """The texts that the model got right."""
    broken: int
    """Those on which padding fooled it."""
    broken_alone: int
    """Those that no other attack broke."""
    shortest: int
    """The characters in the shortest padded text that fooled it."""


class NextStep(Record):
    """Something to do about a finding."""

    advice: str
    """What to do, and why."""
    command: str | None = None
    """A shell command, or a Python call if the model or the data was an object."""


class Findings(Record):
    """What the attacks found. Padding enters only `length_limit`."""

    sentence: str
    """The main finding."""
    examples: list[ShownSuccess]
    """Up to three successes that differ from each other, are short, and keep their meaning."""
    classes: list[WeakClass]
    """The classes that hold up worst, the weakest first."""
    words: list[WeakWord]
    """The words that break the largest share of their texts, the weakest first."""
    confused_pairs: list[ConfusedPair]
    """With more than two classes: the commonest mistakes under attack."""
    length_limit: LengthLimit | None
    """What padding did, if it fooled the model."""
    next_steps: list[NextStep] = []
    """What to do, the most urgent first."""
