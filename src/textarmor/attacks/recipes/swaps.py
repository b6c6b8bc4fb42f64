"""What the attacks that swap words share."""

from collections.abc import Callable
from functools import partial

from textarmor.attacks.limits import Proposer
from textarmor.attacks.recipe import Attack, Search
from textarmor.attacks.recipes.base import RecipeContext
from textarmor.attacks.searches.swapping import scored_search
from textarmor.text.words import Word, match_case
lazy from textarmor.text.lexicon import load_lexicon
lazy from textarmor.text.swap_scorer import Swap, load_swap_scorer
lazy from textarmor.text.thesaurus import WordNetThesaurus


def is_scored(context: RecipeContext) -> bool:
    """Whether the scorer chooses the swaps. It is one of the language rules of English."""
    return context.language.code == "en" and context.limits.language_rules


def scored_attack(
    name: str,
    context: RecipeContext,
    search: Search,
    wanted: Callable[[Swap], bool] = lambda _: True,
) -> Attack:
    """An attack that searches among the `wanted` ones of the swaps that the scorer accepts."""
    scorer = load_swap_scorer(context.device)
    rules = context.rules
    return Attack(
        name,
        rules=(*rules.for_swaps, rules.keep_day, rules.keep_compounds, rules.no_antonym),
        search=partial(scored_search, scorer=scorer, wanted=wanted, search=search),
        entailed=True,
        english=True,
        preference=scorer.preference,
    )


def gradient_attack(name: str, context: RecipeContext, search: Search) -> Attack:
    """An attack that projects moved embeddings to accepted swaps, or without rules to any near."""
    if is_scored(context):
        return scored_attack(name, context, search)
    return Attack(name, neighbours(context), search=search)


def neighbours(context: RecipeContext) -> Proposer:
    """Proposes a word's neighbours in embedding space, and its synonyms in every sense."""
    lexicon = load_lexicon(context.device, context.language)
    thesaurus = WordNetThesaurus()

    def near(word: Word) -> list[str]:
        options = (*lexicon.neighbours(word.text.lower()), *thesaurus.synonyms(word.text))
        return [match_case(new, word.text) for new in options if " " not in new]

    return near
