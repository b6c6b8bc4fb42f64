"""`contextual`: swaps that a masked language model proposes."""

from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext
from textarmor.attacks.recipes.swaps import open_swap_rules
from textarmor.attacks.scheduler import Steps, batched
from textarmor.attacks.searches.words import word_search
from textarmor.attacks.trial import Trial
from textarmor.text.words import Word, match_case
lazy from textarmor.text.masked_lm import load_masked_lm


def _build(context: RecipeContext) -> Attack:
    language = context.language
    fill = load_masked_lm(context.device, language).fill

    def search(trial: Trial) -> Steps[None]:
        if words := tuple(word for word in trial.editable if language.is_swappable(word.text)):
            (filled,) = yield from batched(fill, [words])
            yield from trial.space.offer({word: _others(word, filled[word]) for word in filled})
        yield from word_search(trial)

    rules = open_swap_rules(context)
    return Attack("contextual", rules=rules, search=search, entailed=language.has_meaning_models)


def _others(word: Word, options: list[str]) -> list[str]:
    return [match_case(new, word.text) for new in options if new != word.text.lower()]


def _why_on_request(context: RecipeContext) -> str | None:
    language = context.language
    if language.trusts_swaps:
        return None
    return f"its swaps are not known to read well in {language.name}; add it with --attacks all"


CONTEXTUAL = Recipe(
    "contextual",
    _build,
    units=("text", "span"),
    on_request=_why_on_request,
    knows_language=lambda context: context.language.masked_model is not None,
    language_bound=True,
)
