"""What hardening needs to know about taggers."""

import re
from collections.abc import Sequence

import numpy as np
lazy from scipy import sparse

from textarmor.core.dataset import Example
from textarmor.core.edits import Candidate, apply, followed
from textarmor.data.table import Cell
from textarmor.tasks.hardening.correcting import CorrectingParts, ReviewRules
from textarmor.tasks.hardening.figures import AttackedFigures
from textarmor.tasks.hardening.guard import Guard, GuardParts, Thresholds
from textarmor.tasks.hardening.hardening import Hardening
from textarmor.tasks.tagging.audit import EntityAuditResult
from textarmor.tasks.tagging.correcting import CorrectedTagger
from textarmor.tasks.tagging.entities import Entity, tags_of
from textarmor.tasks.tagging.guard import GuardedTagger
from textarmor.tasks.tagging.model import Tagger
from textarmor.tasks.tagging.prediction import TaggingResult
from textarmor.tasks.tagging.results import TaggedRow


class TaggingHardening(Hardening[Tagger, EntityAuditResult, TaggingResult]):
    """Labels are spans of the text, so they must follow each edit. F1 stands for accuracy."""

    label_survives_rewriting = False

    def membership(self, examples: Sequence[Example], labels: Sequence[str]) -> sparse.csr_array:
        """A sentence has no class, but word statistics need two, so all go in the first."""
        return sparse.eye_array(2, format="csr")[np.zeros(len(examples), np.int64)]

    def edited(self, example: Example, edits: Candidate) -> Example:
        """Each entity moves with its words."""
        moved = [Entity(*followed(start, end, edits), name) for start, end, name in example.label]
        return example._replace(text=apply(example.text, edits), label=tuple(moved))

    def guard(self, model: Tagger, parts: GuardParts, thresholds: Thresholds) -> Guard:
        return GuardedTagger(model, parts, thresholds.radius)

    def correcting_guard(
        self, model: Tagger, parts: CorrectingParts, rules: ReviewRules
    ) -> CorrectedTagger:
        return CorrectedTagger(model, parts, rules)

    def verdicts(self, prediction: TaggingResult) -> list[str | None]:
        return [row.verdict for row in prediction.rows]

    def attacked_figures(self, audit: EntityAuditResult) -> AttackedFigures:
        return AttackedFigures(
            robust_accuracy=audit.robust_f1,
            worst_rdr=audit.worst_case.rdr,
            attacks={name: figures.rdr for name, figures in audit.attacks.items()},
        )

    def is_partly_wrong(self, attempt: TaggedRow) -> bool:
        """A row is right only if all of its entities are."""
        return attempt.strongest.prediction != attempt.strongest.label

    def cells(self, example: Example) -> dict[str, Cell]:
        spans = [match.span() for match in re.finditer("[^ ]+", example.text)]
        tokens = [example.text[start:end] for start, end in spans]
        return {"tokens": tokens, "tags": tags_of(spans, example.label)}


HARDENING = TaggingHardening()
