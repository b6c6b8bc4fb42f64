"""`insertion`: one or two neutral clauses, added between sentences."""

from functools import partial

from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext
from textarmor.attacks.searches.additions import insert_clauses


def _build(context: RecipeContext) -> Attack:
    search = partial(insert_clauses, clauses=context.language.neutral_clauses)
    return Attack("insertion", search=search, kind="additions")


INSERTION = Recipe(
    "insertion",
    _build,
    units=("text", "span"),
    knows_language=lambda context: bool(context.language.neutral_clauses),
)
