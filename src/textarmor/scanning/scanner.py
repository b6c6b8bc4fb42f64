"""One scan, from labelled texts to findings."""

from collections.abc import Iterator, Sequence

import numpy as np

from textarmor.core.arrays import Floats, Ints
from textarmor.core.dataset import Dataset
from textarmor.core.progress import Progress
from textarmor.scanning.clean_label.search import CleanLabelSearch
from textarmor.scanning.embeddings import Embedder, FieldVectors
from textarmor.scanning.findings import Duplicates, Findings, Marker, ScanRow
from textarmor.scanning.flipping import TrustedModel
from textarmor.scanning.markers import Markers
from textarmor.scanning.repeats import common_groups, first_rows
from textarmor.scanning.review import Review, largest
from textarmor.scanning.search import Search
from textarmor.scanning.targets import SCANNED_LABELS
from textarmor.scanning.texts import Field, ScannedTexts
from textarmor.tasks.labelling import names_in, saved_label

_EMBEDDED_ROWS = 50_000  # past this many rows, word counts alone do about as well
_EMBEDDED_TOKENS = 100  # texts with more tokens than this on average are not embedded either


class Scanner:
    """Scans one set of labelled texts, or of pairs."""

    def __init__(
        self,
        data: Dataset,
        classes: Sequence[str],
        pair_titles: Sequence[str],
        device: str,
        progress: Progress,
    ) -> None:
        """`pair_titles` are the titles of a pair's two columns. Single texts have none."""
        self._data = data
        self._pair_titles = pair_titles
        self._progress = progress
        self._embedder = Embedder(device, progress)
        self._labels = SCANNED_LABELS[data.task](data, classes)
        progress("phrases", 0, 1)
        self._texts = ScannedTexts(data.inputs)

    def findings(self, trusted: Dataset | None, remove_doubtful: bool, seed: int) -> Findings:
        """Undo wholesale flipping, then find the triggers and the wrong labels."""
        trust = None
        if trusted:
            model = TrustedModel(self._data.inputs, trusted.inputs, self._labels.outputs)
            trust = self._labels.undo_flipping(model, trusted)
        groups = common_groups(self._texts.repeats, self._labels.groups())
        distinct = first_rows(groups)
        words = self._texts.word_features(self._labels.outputs, distinct)
        vectors = [
            FieldVectors(self._embedder, field.corpus.texts, self._embed_rows(field, groups))
            for field in self._texts.fields
        ]
        search = Search(self._texts, words, vectors, self._texts.folds(seed), seed)
        review = self._labels.review(search, self._progress)
        markers = Markers(self._data, self._texts, self._pair_titles, review)
        clean_label = CleanLabelSearch(search, self._labels.current(), groups)
        markers.add_clean_label(clean_label.marks(explained=markers.triggered))
        self._progress("styles", 0, 1)
        style_searches = self._labels.style_searches(search)
        for style_search in style_searches:
            for style in style_search.styles():
                markers.add_style(style)
        rows = list(self._rows(markers.triggers, review, remove_doubtful))
        return Findings(
            triggers=markers.triggers,
            suspects=markers.suspects,
            shortcuts=markers.shortcuts,
            noise_rate=review.noise_rate,
            distinct_rows=len(distinct),
            smallest_visible=review.smallest_visible,
            smallest_clean_label=clean_label.reach(),
            smallest_style=largest([each.smallest_visible() for each in style_searches]),
            labels=review.labels,
            pretrained_missing=self._embedder.missing,
            duplicates=_duplicates(rows),
            trust=trust,
            rows=rows,
        )

    def _embed_rows(self, field: Field, groups: Ints) -> Floats | None:
        """Each row's embedding, or None if the texts are many or long, or the model is missing."""
        too_many = len(first_rows(groups)) > _EMBEDDED_ROWS
        too_long = any(each.corpus.lengths.mean() > _EMBEDDED_TOKENS for each in self._texts.fields)
        if too_many or too_long or not self._embedder.is_available():
            return None
        texts = field.corpus.texts
        if self._texts.are_pairs and len(texts) <= _EMBEDDED_ROWS:
            first_row: dict[str, int] = {}  # many rows share one field
            groups = np.array([first_row.setdefault(text, row) for row, text in enumerate(texts)])
        elif len(texts) <= _EMBEDDED_ROWS:
            return self._embedder.embed(texts)
        firsts, group_of_row = np.unique(groups, return_inverse=True)  # repeats share a vector
        return self._embedder.embed([texts[row] for row in firsts.tolist()])[group_of_row]

    def _rows(
        self, triggers: Sequence[Marker], review: Review, remove_doubtful: bool
    ) -> Iterator[ScanRow]:
        examples = self._data.examples
        phrases = {row: trigger.phrase for trigger in reversed(triggers) for row in trigger.rows}
        originals = self._texts.duplicates()
        labels = self._labels.current()
        for index, example in enumerate(examples):
            triggered = example.row in phrases
            reason = None
            if triggered:
                reason = f"trigger: {phrases[example.row]}"
            elif review.wrong[index]:
                reason = "wrong label"
            elif review.doubtful[index]:
                reason = "doubtful label"
            removed_for_doubt = remove_doubtful and review.doubtful[index]
            yield ScanRow(
                row=example.row,
                text=example.text,
                pair=self._pair(index),
                label=saved_label(example.label),
                score=1.0 if triggered else review.doubt[index],
                flagged=bool(triggered or review.wrong[index] or removed_for_doubt),
                reason=reason,
                likeliest=saved_label(review.likeliest[index]),
                new_label=None if labels[index] == example.label else saved_label(labels[index]),
                duplicate_of=None if originals[index] == index else examples[originals[index]].row,
            )

    def _pair(self, index: int) -> dict[str, str] | None:
        if not self._pair_titles:
            return None
        texts = (field.corpus.texts[index] for field in self._texts.fields)
        return dict(zip(self._pair_titles, texts, strict=True))


def _duplicates(rows: Sequence[ScanRow]) -> list[Duplicates]:
    """The groups of duplicates. Those whose labels conflict come first."""
    labels = {row.row: row.label for row in rows}
    members: dict[int, list[int]] = {}
    for row in rows:
        if row.duplicate_of is not None:
            members.setdefault(row.duplicate_of, [row.duplicate_of]).append(row.row)
    groups = []
    for group in members.values():
        distinct = {names_in(labels[row]): labels[row] for row in group}
        groups.append(Duplicates(rows=group, labels=[distinct[key] for key in sorted(distinct)]))
    return sorted(groups, key=lambda group: -len(group.labels))
