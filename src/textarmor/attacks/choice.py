"""Which attacks an audit runs, and which it leaves out."""

import re

from textarmor.attacks.catalogue import ATTACKS, ON_REQUEST, attack_names, why_not
from textarmor.attacks.options import Attacks
from textarmor.attacks.recipe import Attack
from textarmor.attacks.victim import Victim
from textarmor.core.errors import InputError
from textarmor.data.options import split_names


def parse_attacks(given: Attacks | None) -> tuple[list[str] | None, list[Attack]]:
    """The named attacks, or None for the default ones, and the user's own."""
    if given is None:
        return None, []
    items = [given] if isinstance(given, str | Attack) else list(given)
    own = [item for item in items if isinstance(item, Attack)]
    taken = {*ATTACKS, "all"}
    for attack in own:
        if attack.name in taken or not re.fullmatch(r"[\w-]{1,40}", attack.name):
            raise InputError(f"Give the attack {attack.name!r} a name of its own, in one word.")
        if not (attack.propose or attack.search):
            raise InputError(f"The attack {attack.name} needs `propose` or `search`.")
        taken.add(attack.name)
    named = (name for item in items if isinstance(item, str) for name in split_names(item))
    return attack_names(named), own


def choose(
    named: list[str] | None, victim: Victim, strict: bool
) -> tuple[list[str], dict[str, str]]:
    """The attacks to run, and the reason against each other one that the user might expect."""
    unfit = {name: why for name in named or () if name != "all" and (why := why_not(name, victim))}
    for name, reason in unfit.items() if strict else ():
        raise InputError(f"{name} cannot attack {victim.model.name}: {reason}.")
    if named is not None and "all" not in named:
        return [name for name in named if name not in unfit], unfit
    wanted = {*(named or ()), *(["paraphrase"] if named else [])}
    reasons = {
        name: why_not(name, victim) or (None if name in wanted else ON_REQUEST.get(name))
        for name in ATTACKS
    }
    left_out = {name: why for name, why in reasons.items() if why and name != "entity-swap"}
    return [name for name, why in reasons.items() if not why], left_out
