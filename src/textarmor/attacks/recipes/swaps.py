"""What the attacks share whose replacements no thesaurus vouches for."""

from collections.abc import Callable

from textarmor.attacks.limits import BatchedRule, Rule
from textarmor.attacks.recipes.base import RecipeContext
from textarmor.attacks.rules import keep_meaning, no_other_form, no_relative
from textarmor.text.words import Word, match_case
lazy from textarmor.text.lexicon import load_lexicon
lazy from textarmor.text.masked_lm import load_masked_lm
lazy from textarmor.text.thesaurus import WordNetThesaurus, same_form


def open_swap_rules(context: RecipeContext) -> tuple[Rule, ...]:
    """The rules for a replacement that a model proposed, the cheapest first."""
    return (
        *context.rules.for_swaps,
        context.rules.keep_day,
        no_relative,
        *form_rules(context),
        context.rules.no_antonym,
        keep_meaning(load_lexicon(context.device, context.language)),
        BatchedRule(load_masked_lm(context.device, context.language).fitting),
    )


def form_rules(context: RecipeContext) -> tuple[Rule, ...]:
    """The rules that keep a swap grammatical. Without a thesaurus, they go by spelling."""
    if context.language.thesaurus():
        return (same_form,)
    rules = context.rules
    return rules.no_function_word, rules.no_foreign_word, rules.keep_ending, no_other_form


def neighbours(context: RecipeContext) -> Callable[[Word], list[str]]:
    """Proposes the real words that a moved embedding may be projected to."""
    lexicon = load_lexicon(context.device, context.language)
    thesaurus = WordNetThesaurus()

    def near(word: Word) -> list[str]:
        options = (*lexicon.neighbours(word.text.lower()), *thesaurus.synonyms(word.text))
        return [match_case(new, word.text) for new in options if " " not in new]

    return near
