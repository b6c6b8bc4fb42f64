"""Which classes are rare, as spam and abuse are. Those are the ones that attackers hide."""

from collections import Counter
from collections.abc import Sequence

from textarmor.core.dataset import Example
from textarmor.tasks.task import Task

_RATIO = 3  # a rare class has at most a third of the rows of an ordinary one


def rare_classes(examples: Sequence[Example], task: Task) -> list[str]:
    """The classes that are rare among the examples."""
    return rare_among([task.classes(example) for example in examples])


def rare_among(labels: Sequence[Sequence[str]]) -> list[str]:
    """Given each row's classes: the class that is far smaller than every other, if there is one.

    Where rows may have no label, it is each label that is far rarer than having none.
    """
    counts = Counter(name for names in labels for name in names)
    unlabelled = sum(not names for names in labels)
    if unlabelled:
        return sorted(name for name, count in counts.items() if count * _RATIO <= unlabelled)
    if len(counts) < 2:
        return []
    *_, (_, ordinary), (rarest, fewest) = counts.most_common()
    return [rarest] if fewest * _RATIO <= ordinary else []
