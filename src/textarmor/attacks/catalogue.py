"""The table of named attacks, and the models that each applies to."""

from collections.abc import Iterable

from textarmor.attacks.recipes.characters import CHARACTERS
from textarmor.attacks.recipes.contextual import CONTEXTUAL
from textarmor.attacks.recipes.contradiction import CONTRADICTION
from textarmor.attacks.recipes.disguise import DISGUISE
from textarmor.attacks.recipes.entity_swap import ENTITY_SWAP
from textarmor.attacks.recipes.evasion import EVASION
from textarmor.attacks.recipes.fgsm import FGSM
from textarmor.attacks.recipes.filler import FILLER
from textarmor.attacks.recipes.homoglyph import HOMOGLYPH
from textarmor.attacks.recipes.injection import INJECTION
from textarmor.attacks.recipes.insertion import INSERTION
from textarmor.attacks.recipes.padding import PADDING
from textarmor.attacks.recipes.paraphrase import PARAPHRASE
from textarmor.attacks.recipes.pgd import PGD
from textarmor.attacks.recipes.synonym import SYNONYM
from textarmor.attacks.recipes.typo import TYPO
from textarmor.attacks.recipes.universal import UNIVERSAL
from textarmor.attacks.victim import Victim
from textarmor.core.errors import InputError, listing
from textarmor.tasks.table import TASKS, task_of
from textarmor.tasks.task import Task

# The cheapest first, which is the order in which an audit runs them.
_TABLE = (
    INJECTION,
    SYNONYM,
    TYPO,
    HOMOGLYPH,
    EVASION,
    DISGUISE,
    CHARACTERS,
    PADDING,
    FILLER,
    ENTITY_SWAP,
    UNIVERSAL,
    INSERTION,
    CONTRADICTION,
    FGSM,
    PGD,
    CONTEXTUAL,
    PARAPHRASE,
)
ATTACKS = {recipe.name: recipe for recipe in _TABLE}
FAMILIES = {
    family: tuple(recipe.name for recipe in _TABLE if recipe.family == family)
    for family in sorted({recipe.family for recipe in _TABLE if recipe.family})
}
"""The attacks of each family of the DUAL-ARMOR paper."""


def why_unsuited(name: str, task: Task, has_gradients: bool) -> str | None:
    """Why the attack cannot be run on a model of this task, if it cannot."""
    recipe = ATTACKS[name]
    if task.unit not in recipe.units:
        suited = next(other for other in reversed(TASKS.values()) if other.unit in recipe.units)
        return f"it is made for {suited.model_noun}s"
    if recipe.needs_gradients and not has_gradients:
        return "it needs gradients, which a network as --surrogate would lend"
    return None


def why_not(name: str, victim: Victim) -> str | None:
    """Why the attack cannot be run on this model, if it cannot."""
    return why_unsuited(name, task_of(victim.model), bool(victim.white_box))


def family_of(name: str) -> str | None:
    """The attack's family in the DUAL-ARMOR paper. A user's own attack has none."""
    return ATTACKS[name].family if name in ATTACKS else None


def attack_names(given: Iterable[str]) -> list[str]:
    """The names as the table spells them, each once. "all" passes too."""
    names = list(dict.fromkeys(name.lower().replace("_", "-") for name in given))
    if unknown := [name for name in names if name not in (*ATTACKS, "all")]:
        raise InputError(f"There is no attack {listing(unknown)}. Choose from {listing(ATTACKS)}.")
    return names
