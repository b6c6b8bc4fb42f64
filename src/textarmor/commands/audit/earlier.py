"""An earlier audit, whose rows and limits a new one takes over so that the two can be compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from textarmor.commands.saving import read_result
from textarmor.core.dataset import Dataset, Example
from textarmor.core.errors import InputError, listing
from textarmor.core.options import Location
from textarmor.data.labels import label_key
from textarmor.pages.result import Result, SavedSettings
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Audit
from textarmor.tasks.pairs import FixedText
from textarmor.tasks.table import saved_task

_LIMIT_FLAGS = {
    "budgets": "--max-edits",
    "max_chars": "--max-chars",
    "max_filler_words": "--max-filler-words",
    "min_similarity": "--min-similarity",
    "max_queries": "--max-queries",
    "language_rules": "--language-rules",
    "rules": "rules",
    "rows": "--rows",
    "rows_per_class": "--rows-per-class",
    "synonyms": "--synonyms",
    "from_class": "--from-class",
    "target_class": "--target-class",
}


@dataclass(frozen=True)
class Earlier:
    """What a new audit needs of the one that it is compared with."""

    name: str
    """What messages call it."""
    model: str
    """The name of the model that it attacked."""
    settings: SavedSettings
    rows: Sequence[Attempt]
    counted: frozenset[str]
    """The attacks that entered its worst case."""
    evasion_padded: bool = False
    """Whether it is from before version 0.4, when `padding` was a part of `evasion`."""

    @classmethod
    def of(cls, source: Audit | Location) -> Earlier:
        """From an audit's result or its folder. Anything but a whole audit is refused."""
        try:
            result = source if isinstance(source, Result) else read_result(source, _audit_type)
        except InputError as error:
            raise InputError(f"--against needs a finished audit, and {error.message}") from error
        name = str(result.folder or "the earlier audit")
        if not isinstance(result, Audit):
            raise InputError(f"--against needs a finished audit, and {name} is a {result.command}.")
        expected_rows = sum(sum(figures.statuses.values()) for figures in result.attacks.values())
        if len(result.rows) != expected_rows:
            raise InputError(f"--against needs a finished audit, and {name} has lost rows.")
        counted = frozenset(attack for attack, figures in result.attacks.items() if figures.counted)
        earlier = cls(name, result.model.name, result.settings, result.rows, counted)
        if "evasion" in counted and not hasattr(result.settings, "max_filler_words"):
            return earlier._with_padding_apart()
        return earlier

    def _with_padding_apart(self) -> Earlier:
        """The same audit, with each row of `evasion` as one of that and one of `padding`."""
        rows = [part for row in self.rows for part in _without_padding(row)]
        settings = self.settings.model_copy(update={"attacks": [*self.settings.attacks, "padding"]})
        counted = self.counted | {"padding"}
        return replace(self, settings=settings, rows=rows, counted=counted, evasion_padded=True)

    def meaning_of(self, names: Sequence[str]) -> list[str]:
        """The attacks of today that these names stood for in this audit."""
        if self.evasion_padded and "evasion" in names and "padding" not in names:
            return [*names, "padding"]
        return list(names)

    def limits(self, given: Mapping[str, object]) -> dict[str, object]:
        """The given settings with this audit's limits. A limit that differs is refused."""
        limits = self.settings.model_dump(include=set(_LIMIT_FLAGS))
        for name, value in limits.items():
            if given[name] is None or label_key(str(given[name])) == label_key(str(value)):
                continue
            flag = _LIMIT_FLAGS[name]
            how = f"without {flag}" if value is None else f"with {flag} {value}"
            raise InputError(
                f"{self.name} ran {how}, not with {given[name]}. A comparison needs the same "
                "limits and rows, so leave it out."
            )
        return {**given, **limits}

    def check_attacks(self, names: Sequence[str]) -> None:
        """Refuse the attacks unless at least one of them entered this audit's worst case."""
        if self.counted.isdisjoint(names):
            raise InputError(
                f"{self.name} ran only other attacks: {listing(self.settings.attacks)}."
            )

    def same_rows(self, data: Dataset) -> Dataset:
        """The rows of the data that this audit attacked. They must be unchanged."""
        examples = {example.row: example for example in data.examples}
        for row in self.rows:
            if row.row not in examples or not _is_same_row(row, examples[row.row]):
                raise InputError(
                    f"Row {row.row} of {data.name} is not the one that {self.name} attacked. A "
                    "comparison needs the same data."
                )
        attacked = sorted({row.row for row in self.rows})
        return replace(data, examples=tuple(examples[row] for row in attacked))

    @property
    def successes(self) -> dict[tuple[str, int], Attempt]:
        """Its successes, by attack and row."""
        return {(row.attack, row.row): row for row in self.rows if row.status == "success"}


def _without_padding(row: Attempt) -> list[Attempt]:
    """An old row as today's. `evasion` tried padding only where all its other tricks had failed."""
    if row.attack != "evasion":
        return [row]
    padding = row.model_copy(update={"attack": "padding"})
    if row.status != "success":
        return [row, padding]
    if row.within_budget:
        return [row, padding.skipped()]
    return [row.model_copy(update={"status": "failed"}), padding]


def _is_same_row(row: Attempt, example: Example) -> bool:
    same_kind_of_label = (row.stratum is None) == (example.stratum is None)
    same_context = row.model_dump(include={"context"}).get("context") == _saved_context(example)
    return row.text == example.text and same_kind_of_label and same_context


def _saved_context(example: Example) -> dict[str, object] | None:
    fixed = FixedText.of(example.context)
    return fixed.model_dump() if fixed else None


def _audit_type(fields: Mapping[str, object]) -> type[Audit]:
    if fields["command"] != "audit":
        raise ValueError(f"it is a {fields['command']}")
    return saved_task(fields).audit_type
