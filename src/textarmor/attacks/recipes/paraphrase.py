"""`paraphrase`: sentences rewritten by rule and by a sequence-to-sequence model."""

from functools import partial

from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext, english_only
lazy from textarmor.attacks.searches.paraphrasing import paraphrase
lazy from textarmor.text.paraphraser import load_paraphraser


def _build(context: RecipeContext) -> Attack:
    paraphraser = load_paraphraser(context.paraphraser, context.device)
    search = partial(paraphrase, generate=paraphraser.paraphrase)
    rules = (context.rules.keep_statement,)
    return Attack("paraphrase", rules=rules, search=search, kind="sentences")


PARAPHRASE = Recipe(
    "paraphrase",
    _build,
    family="semantic",
    on_request=lambda _: (
        "it takes about a second for each sentence on a CPU; add it with --attacks all"
    ),
    knows_language=english_only,
    language_bound=True,
)
