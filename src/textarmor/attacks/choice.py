"""Which attacks an audit runs, and which it leaves out."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from textarmor.attacks.catalogue import ATTACKS, attack_names, why_not
from textarmor.attacks.options import Attacks
from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import RecipeContext
from textarmor.core.errors import InputError
from textarmor.data.options import split_names
from textarmor.runtime import hub

NOT_DOWNLOADED = "it needs a model that is not downloaded yet, and there is no network"


class Choice(NamedTuple):
    """The attacks of an audit."""

    names: list[str]
    """Those to run, in order."""
    left_out: dict[str, str]
    """The reason against each other one that the user might expect."""
    missed: tuple[str, ...] = ()
    """Those left out that the user counts on. No gate passes without them."""

    @property
    def doubt(self) -> str | None:
        """Why no gate can pass on these attacks, if none can."""
        by_reason: dict[str, list[str]] = {}
        for name in self.missed:
            by_reason.setdefault(self.left_out[name], []).append(name)
        parts = [f"{', '.join(names)} did not run ({why})" for why, names in by_reason.items()]
        return "; ".join(parts) or None


def parse_attacks(given: Attacks | None) -> tuple[list[str] | None, list[Attack]]:
    """The names of our attacks, or None for the default ones, and the user's own attacks."""
    if given is None:
        return None, []
    items = [given] if isinstance(given, str | Attack) else list(given)
    custom = [item for item in items if isinstance(item, Attack)]
    _check_custom(custom)
    names = (name for item in items if isinstance(item, str) for name in split_names(item))
    return attack_names(names), custom


def _check_custom(attacks: Sequence[Attack]) -> None:
    taken = {*ATTACKS, "all"}
    for attack in attacks:
        if attack.name in taken or not re.fullmatch(r"[\w-]{1,40}", attack.name):
            raise InputError(f"Give the attack {attack.name!r} a name of its own, in one word.")
        if not (attack.propose or attack.search):
            raise InputError(f"The attack {attack.name} needs `propose` or `search`.")
        taken.add(attack.name)


def check_suited(named: Sequence[str], context: RecipeContext) -> None:
    """Refuse an attack that the user named, if it cannot be run on the model."""
    for name in named:
        reason = None if name == "all" else why_not(name, context.victim)
        if reason:
            raise InputError(f"{name} cannot attack {context.victim.model.name}: {reason}.")


def choose(named: Sequence[str] | None, context: RecipeContext) -> Choice:
    """Choose among the named attacks, or among all of them if none are named."""
    if named is not None and "all" not in named:
        reasons = {name: why_not(name, context.victim) for name in named}
    else:
        expected = _expected(named or (), context)
        reasons = {name: _why_left_out(name, named or (), context) for name in expected}
    return Choice(
        names=[name for name, reason in reasons.items() if not reason],
        left_out={name: reason for name, reason in reasons.items() if reason},
    )


def runnable(
    choice: Choice, named: Sequence[str], context: RecipeContext, prepare: Callable[[str], Attack]
) -> Choice:
    """The choice without the attacks that do not know the language, or cannot get their models."""
    reasons = {name: _why_not_runnable(name, context, prepare) for name in choice.names}
    dropped = {name: reason for name, reason in reasons.items() if reason}
    missed = [name for name, why in dropped.items() if name in named or why == NOT_DOWNLOADED]
    names = [name for name in choice.names if name not in dropped]
    return Choice(names, choice.left_out | dropped, tuple(missed))


def _why_not_runnable(
    name: str, context: RecipeContext, prepare: Callable[[str], Attack]
) -> str | None:
    if name not in ATTACKS:
        return None
    if reason := _why_not_in_language(name, context):
        return reason
    try:
        prepare(name)
    except InputError:
        if hub.offline():
            return NOT_DOWNLOADED
        raise
    return None


def _why_not_in_language(name: str, context: RecipeContext) -> str | None:
    if ATTACKS[name].knows_language(context):
        return None
    return f"the data is not English, and it does not know {context.language.name}"


def _expected(named: Sequence[str], context: RecipeContext) -> list[str]:
    """Nobody misses an attack that is made only for another kind of model."""
    return [
        name
        for name, recipe in ATTACKS.items()
        if name in named or recipe.is_expected(context)
        if "text" in recipe.units or not why_not(name, context.victim)
    ]


def _why_left_out(name: str, named: Sequence[str], context: RecipeContext) -> str | None:
    if reason := why_not(name, context.victim):
        return reason
    recipe = ATTACKS[name]
    if name in named or ("all" in named and recipe.part_of_all):
        return None
    if reason := recipe.on_request(context):
        return _why_not_in_language(name, context) or reason
    return None
