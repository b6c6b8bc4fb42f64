"""The options that say which attacks run, and within which limits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Gt, Le

from textarmor.core.errors import InputError
from textarmor.core.options import Location, Option, Options
from textarmor.data.options import split_names
lazy from textarmor.attacks.limits import Rule
lazy from textarmor.attacks.recipe import Attack

type Attacks = str | Attack | Sequence[str | Attack]
type Rules = Sequence[Rule]
type Budgets = int | str | Sequence[int]
type SynonymSource = Location | Mapping[str, Iterable[str]]


@dataclass(frozen=True, kw_only=True)
class AttackOptions(Options):
    """What is tried on each text. Where None is the default, `against` may supply the value."""

    attacks: Annotated[
        Attacks | None,
        Option(
            "The attacks to run, or all. By default, those that apply but the slow paraphrase.",
            "A,B",
        ),
    ] = None
    max_edits: Annotated[
        Budgets | None,
        Option("The most words to change, or a sweep such as 1,3,5. By default 3.", "N"),
    ] = None
    max_chars: Annotated[
        int | None,
        Ge(1),
        Option("The most operations of characters in a text. By default one in each word.", "N"),
    ] = None
    max_filler_words: Annotated[
        int | None, Ge(1), Option("The most words that filler adds. By default 30.", "N")
    ] = None
    min_similarity: Annotated[
        float | None,
        Ge(0),
        Le(1),
        Option(
            "Limits every attack, and 0 is off. "
            "By default 0.85, but none for character edits, filler, padding or injection.",
            "S",
        ),
    ] = None
    max_queries: Annotated[
        int | None, Ge(1), Option("The most queries for each text and attack.", "N")
    ] = None
    language: Annotated[
        str | None,
        Option("The data's language, as an ISO 639-1 code. By default it is found.", "CODE"),
    ] = None
    language_rules: Annotated[
        bool | None, Option("Refuse edits that change the meaning. On by default.")
    ] = None
    judge: Annotated[bool, Option("Ask a model whether each success kept its meaning.")] = True
    rules: Annotated[
        Rules, Option("Your own rules, which every attack keeps.", python_only=True)
    ] = ()
    synonyms: Annotated[
        SynonymSource | None, Option("Your own table, in place of the built-in swaps.", "FILE")
    ] = None
    paraphraser: Annotated[
        str, Option("The sequence-to-sequence model of paraphrase.", "MODEL")
    ] = "google/flan-t5-base"
    epsilon: Annotated[float, Gt(0), Option("The continuous ball of fgsm and pgd.", "SHARE")] = 0.1
    from_class: Annotated[
        str | int | None,
        Option("Attack only rows of this class.", "CLASS"),
    ] = None
    target_class: Annotated[
        str | int | None,
        Option("Only this answer is a success.", "CLASS"),
    ] = None


def parse_budgets(given: Budgets) -> list[int]:
    """The budgets of `max_edits`, in rising order."""
    parts = split_names(given if isinstance(given, str | Sequence) else [given])
    if not parts or not all(part.isdecimal() and int(part) >= 1 for part in parts):
        raise InputError(f"--max-edits cannot be {given}. Give 1 or more, or a sweep like 1,3,5.")
    return sorted(set(map(int, parts)))
