"""`contextual`: swaps that a masked language model proposes."""

from textarmor.attacks.limits import BatchedRule, Rule
from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext
from textarmor.attacks.recipes.swaps import is_scored, scored_attack
from textarmor.attacks.rules import LanguageRules, keep_meaning, no_other_form, no_relative
from textarmor.attacks.scheduler import Steps, batched
from textarmor.attacks.searches.words import word_search
from textarmor.attacks.trial import Trial
from textarmor.text.words import Word, match_case
lazy from textarmor.text.lexicon import load_lexicon
lazy from textarmor.text.masked_lm import load_masked_lm


def _build(context: RecipeContext) -> Attack:
    if is_scored(context):
        return scored_attack("contextual", context, word_search, lambda swap: swap.is_predicted)
    language = context.language
    fill = load_masked_lm(context.device, language).fill

    def search(trial: Trial) -> Steps[None]:
        if words := tuple(word for word in trial.editable if language.is_swappable(word.text)):
            (filled,) = yield from batched(fill, [words])
            yield from trial.space.offer({word: _others(word, filled[word]) for word in filled})
        yield from word_search(trial)

    return Attack("contextual", rules=_unscored_rules(context), search=search)


def _unscored_rules(context: RecipeContext) -> tuple[Rule, ...]:
    """The rules that stand in for the scorer in other languages, the cheapest first."""
    return (
        *context.rules.for_swaps,
        context.rules.keep_day,
        no_relative,
        *form_rules(context.rules),
        context.rules.no_antonym,
        keep_meaning(load_lexicon(context.device, context.language)),
        BatchedRule(load_masked_lm(context.device, context.language).fitting),
    )


def form_rules(rules: LanguageRules) -> tuple[Rule, ...]:
    """The rules that keep a swap grammatical, as far as spelling shows."""
    return rules.no_function_word, rules.no_foreign_word, rules.keep_ending, no_other_form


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
