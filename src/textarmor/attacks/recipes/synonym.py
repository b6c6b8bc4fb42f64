"""`synonym`: the swaps that the scorer accepts, or those of a thesaurus or of the user's table."""

from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext
from textarmor.attacks.recipes.swaps import is_scored, scored_attack
from textarmor.attacks.searches.words import word_search
from textarmor.text.words import Word, match_case
lazy from textarmor.text.thesaurus import Thesaurus, UserThesaurus


def _thesaurus(context: RecipeContext) -> Thesaurus | None:
    if context.synonyms is not None:
        return UserThesaurus(context.synonyms)
    return context.language.thesaurus()


def _build(context: RecipeContext) -> Attack:
    if context.synonyms is None and is_scored(context):
        return scored_attack("synonym", context, word_search)
    thesaurus = _thesaurus(context)
    assert thesaurus

    def synonyms(word: Word) -> list[str]:
        return [match_case(new, word.text) for new in thesaurus.synonyms(word.text)]

    rules = (*context.rules.for_swaps, context.rules.no_antonym)
    return Attack("synonym", synonyms, rules, english=context.synonyms is None)


SYNONYM = Recipe(
    "synonym",
    _build,
    units=("text", "span"),
    family="rule-based",
    knows_language=lambda context: _thesaurus(context) is not None,
)
