"""An earlier audit, whose rows and limits a new one takes over so that the two can be compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from textarmor.commands.saving import read_result
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError, listing
from textarmor.core.options import Location
from textarmor.data.labels import label_key
from textarmor.pages.result import Result, SavedSettings
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Audit
from textarmor.tasks.table import saved_task

_LIMITS = {
    "budgets": "--max-edits",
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
    name: str
    model: str
    settings: SavedSettings
    rows: Sequence[Attempt]
    counted: frozenset[str]
    """The attacks that entered its worst case."""

    @classmethod
    def of(cls, source: Audit | Location) -> Earlier:
        try:
            found = source if isinstance(source, Result) else read_result(source, _audit_type)
        except InputError as error:
            raise InputError(f"--against needs a finished audit, and {error.message}") from error
        name = str(found.folder or "the earlier audit")
        if not isinstance(found, Audit):
            raise InputError(f"--against needs a finished audit, and {name} is a {found.command}.")
        if len(found.rows) != sum(sum(own.statuses.values()) for own in found.attacks.values()):
            raise InputError(f"--against needs a finished audit, and {name} has lost rows.")
        counted = frozenset(attack for attack, own in found.attacks.items() if own.counted)
        return cls(name, found.model.name, found.settings, found.rows, counted)

    def limits(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The given settings, with the earlier ones where a limit was left open."""
        own = self.settings.model_dump(include=set(_LIMITS))
        for name, value in own.items():
            if given[name] is not None and label_key(str(given[name])) != label_key(str(value)):
                had = (
                    f"without {_LIMITS[name]}" if value is None else f"with {_LIMITS[name]} {value}"
                )
                raise InputError(
                    f"{self.name} ran {had}, not with {given[name]}. A comparison needs the same "
                    "limits and rows, so leave it out."
                )
        return {**given, **own}

    def check_attacks(self, names: Sequence[str]) -> None:
        if self.counted.isdisjoint(names):
            raise InputError(
                f"{self.name} ran only other attacks: {listing(self.settings.attacks)}."
            )

    def same_rows(self, data: Dataset) -> Dataset:
        examples = {example.row: example for example in data.examples}
        for row in self.rows:
            now = examples.get(row.row)
            if (
                now is None
                or now.text != row.text
                or (row.stratum is None) != (now.stratum is None)
            ):
                raise InputError(
                    f"Row {row.row} of {data.name} is not the one that {self.name} attacked. A "
                    "comparison needs the same data."
                )
        return replace(
            data, examples=tuple(examples[r] for r in sorted({r.row for r in self.rows}))
        )

    @property
    def successes(self) -> dict[tuple[str, int], Attempt]:
        return {(row.attack, row.row): row for row in self.rows if row.status == "success"}


def _audit_type(fields: Mapping[str, object]) -> type[Audit]:
    if fields["command"] != "audit":
        raise ValueError(f"it is a {fields['command']}")
    return saved_task(fields).audit_type
