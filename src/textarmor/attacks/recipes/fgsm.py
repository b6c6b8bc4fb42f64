"""`fgsm`: embeddings moved along the gradient in one step, and projected to real words."""

from functools import partial

from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext, english_only
from textarmor.attacks.recipes.swaps import neighbours, open_swap_rules
from textarmor.attacks.searches.embeddings import fgsm


def _build(context: RecipeContext) -> Attack:
    search = partial(fgsm, near=neighbours(context), epsilon=context.epsilon)
    return Attack("fgsm", rules=open_swap_rules(context), search=search, entailed=True)


FGSM = Recipe(
    "fgsm",
    _build,
    needs_gradients=True,
    family="gradient",
    knows_language=english_only,
    language_bound=True,
)
