"""`disguise`: words written to get past a filter, which people can still read."""

from textarmor.attacks.disguising import Disguises
from textarmor.attacks.legibility import Legibility, ease_of_reading
from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext
from textarmor.attacks.scheduler import Steps
from textarmor.attacks.searches.words import respelling_search
from textarmor.attacks.trial import Trial


def _build(context: RecipeContext) -> Attack:
    disguises = Disguises(context.language)

    def search(trial: Trial) -> Steps[None]:
        yield from respelling_search(
            trial, trial.editable, lambda word, _: disguises.of(word.text, trial.rng)
        )

    return Attack(
        "disguise",
        rules=(*context.rules.for_any_edit, Legibility(context.language)),
        search=search,
        kind="characters",
        preference=ease_of_reading,
    )


DISGUISE = Recipe("disguise", _build, units=("text", "span"))
