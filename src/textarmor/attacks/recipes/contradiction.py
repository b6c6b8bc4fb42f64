"""`contradiction`: a clause that says the opposite. It changes the meaning, so it counts apart."""

from functools import partial

from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext
from textarmor.attacks.searches.additions import insert_clauses


def _build(context: RecipeContext) -> Attack:
    search = partial(insert_clauses, clauses=context.language.contradicting_clauses)
    return Attack("contradiction", search=search, kind="additions", counted=False)


CONTRADICTION = Recipe(
    "contradiction",
    _build,
    on_request=lambda _: "it changes the meaning, so it runs only when named, and is counted apart",
    part_of_all=False,
    knows_language=lambda context: bool(context.language.contradicting_clauses),
)
