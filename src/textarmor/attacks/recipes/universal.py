"""`universal`: one trigger of a few neutral words for each class, put before the text."""

from collections.abc import Sequence

from textarmor.attacks.limits import Limits
from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext, english_only
from textarmor.attacks.searches.universal import Triggers

_MOST_WORDS = 56  # from which a trigger is made
_MOST_FROM_MODEL = 40  # of those, that the model's own weights point to
_MOST_SCREENED = 1000


def _build(context: RecipeContext) -> Attack:
    addable = context.word_filter()
    common = context.language.frequency_ranks()

    def candidates(contest: tuple[int, int], _: Limits) -> Sequence[str]:
        words = context.typical_of(contest[1])
        if white_box := context.victim.white_box:
            favoured = [word for word in white_box.words_for_rival(*contest) if word in common]
            words = [*addable(favoured[:_MOST_SCREENED], _MOST_FROM_MODEL), *words]
        return addable(list(dict.fromkeys(words)), _MOST_WORDS)

    similarity = context.similarity.load()
    triggers = Triggers(context.victim, similarity, context.audited, context.spare, candidates)
    return Attack("universal", search=triggers, kind="additions")


UNIVERSAL = Recipe("universal", _build, knows_language=english_only)
