"""How a page shows a model's figures on test rows, for each task."""

from textarmor.tasks.classification.figures import Classification
from textarmor.tasks.multilabel.metrics import LabelScores
from textarmor.tasks.table import CleanFigures
from textarmor.tasks.tagging.results import Recognition

_TEMPLATES = {
    Classification: "tasks/classification/tested.html",
    LabelScores: "tasks/multilabel/tested.html",
    Recognition: "tasks/tagging/tested.html",
}


def figures_template(clean: CleanFigures) -> str:
    """The template with the macros `headline` and `table` for these figures."""
    return _TEMPLATES[type(clean)]
