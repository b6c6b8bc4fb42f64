"""The named attacks, each a recipe, and the models that they apply to."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import torch

from textarmor.attacks import phrases, rules
from textarmor.attacks.characters import disguises, homoglyphs, typos
from textarmor.attacks.limits import BatchedRule, Limits, Rule
from textarmor.attacks.recipe import Attack
from textarmor.attacks.searches import additions, embeddings, paraphrasing, words
from textarmor.attacks.searches.universal import Triggers
from textarmor.attacks.trial import Trial
from textarmor.attacks.victim import Victim
from textarmor.core.dataset import Example
from textarmor.core.errors import InputError, listing
from textarmor.tasks.table import TASKS, task_of
from textarmor.tasks.task import Task
from textarmor.text import english
from textarmor.text.lexicon import load_lexicon
from textarmor.text.masked_lm import load_masked_lm
from textarmor.text.paraphraser import load_paraphraser
from textarmor.text.similarity import load_similarity
from textarmor.text.thesaurus import UserThesaurus, WordNetThesaurus, same_form
from textarmor.text.words import Word, match_case

_ALWAYS = (rules.keep_facts, rules.keep_negation)
_SWAP = (*_ALWAYS, rules.keep_names, rules.keep_article)


@dataclass(frozen=True)
class Context:
    """What a recipe may draw on."""

    victim: Victim
    device: torch.device
    audited: Sequence[Example]
    spare: Sequence[Example]
    """The data's other rows, which a sample left out."""
    synonyms: Mapping[str, list[str]] | None
    paraphraser: str
    epsilon: float

    @cached_property
    def typical(self) -> dict[str, list[str]]:
        return phrases.typical_words([*self.audited, *self.spare])

    def rival_words(self, contest: tuple[int, int]) -> list[str]:
        """Words that the data's rows of the class which is to win hold most."""
        return self.typical.get(self.victim.model.labels[contest[1]], [])

    def addable(self, limits: Limits, candidates: Sequence[str], most: int) -> Sequence[str]:
        if not limits.language_rules:
            return candidates[:most]
        return load_lexicon(self.device).neutral(candidates, most)

    @property
    def open_swap(self) -> tuple[Rule, ...]:
        """The rules for replacements that no thesaurus vouches for."""
        close = rules.keep_meaning(load_lexicon(self.device))
        fluent = BatchedRule(load_masked_lm(self.device).fitting)
        return *_SWAP, rules.keep_day, rules.no_relative, same_form, rules.no_antonym, close, fluent


def typo(_: Context) -> Attack:
    keep = (*_ALWAYS, rules.spell_no_other_word)
    return Attack("typo", lambda word: typos(word.text), keep, kind="characters")


def homoglyph(_: Context) -> Attack:
    return Attack("homoglyph", lambda word: homoglyphs(word.text), _ALWAYS, kind="characters")


def evasion(context: Context) -> Attack:
    def typical(trial: Trial) -> Sequence[str]:
        return context.addable(trial.limits, context.rival_words(trial.contest()), 12)

    return Attack(
        "evasion",
        lambda word: disguises(word.text),
        (rules.keep_in_each_word(*_ALWAYS),),
        partial(additions.evade, typical=typical),
        kind="characters",
    )


def synonym(context: Context) -> Attack:
    thesaurus = WordNetThesaurus() if context.synonyms is None else UserThesaurus(context.synonyms)
    return Attack(
        "synonym",
        lambda word: [match_case(new, word.text) for new in thesaurus.synonyms(word.text)],
        (*_SWAP, rules.keep_sense(thesaurus), rules.no_antonym),
        english=context.synonyms is None,
    )


def contextual(context: Context) -> Attack:
    search = partial(words.fill_in, fill=load_masked_lm(context.device).fill)
    return Attack("contextual", None, context.open_swap, search, entailed=True, english=True)


def neighbours(context: Context) -> Callable[[Word], list[str]]:
    """The real words that a moved embedding may be projected to."""
    lexicon, thesaurus = load_lexicon(context.device), WordNetThesaurus()

    def near(word: Word) -> list[str]:
        found = (*lexicon.neighbours(word.text.lower()), *thesaurus.synonyms(word.text))
        return [match_case(new, word.text) for new in found if " " not in new]

    return near


def fgsm(context: Context) -> Attack:
    search = partial(embeddings.fgsm, near=neighbours(context), epsilon=context.epsilon)
    return Attack("fgsm", None, context.open_swap, search, entailed=True, english=True)


def pgd(context: Context) -> Attack:
    search = partial(embeddings.pgd, near=neighbours(context), epsilon=context.epsilon)
    return Attack("pgd", None, context.open_swap, search, entailed=True, english=True)


def entity_swap(context: Context) -> Attack:
    names = phrases.names_by_type([*context.audited, *context.spare])
    search = partial(words.swap_entities, names=names)
    return Attack("entity-swap", None, (rules.keep_shape,), search, kind="names")


def insertion(_: Context) -> Attack:
    search = partial(additions.insert_clauses, clauses=phrases.NEUTRAL_CLAUSES)
    return Attack("insertion", search=search, kind="additions")


def contradiction(_: Context) -> Attack:
    search = partial(additions.insert_clauses, clauses=phrases.CONTRADICTING_CLAUSES)
    return Attack("contradiction", search=search, kind="additions", counted=False)


def universal(context: Context) -> Attack:
    def candidates(contest: tuple[int, int], limits: Limits) -> Sequence[str]:
        found, common = context.rival_words(contest), english.frequency_ranks()
        if white_box := context.victim.white_box:
            own = [word for word in white_box.partisans(*contest) if word in common]
            found = [*context.addable(limits, own[:1000], 40), *found]
        return context.addable(limits, list(dict.fromkeys(found)), 56)

    encoder = load_similarity(context.device)
    triggers = Triggers(context.victim, encoder, context.audited, context.spare, candidates)
    return Attack("universal", search=triggers, kind="additions")


def paraphrase(context: Context) -> Attack:
    generate = load_paraphraser(context.paraphraser, context.device).paraphrase
    search = partial(paraphrasing.paraphrase, generate=generate)
    return Attack(
        "paraphrase", None, (rules.keep_statement,), search, kind="sentences", english=True
    )


# The cheapest first.
ATTACKS: dict[str, Callable[[Context], Attack]] = {
    recipe.__name__.replace("_", "-"): recipe
    for recipe in (
        *(synonym, typo, homoglyph, evasion, entity_swap, universal, insertion, contradiction),
        *(fgsm, pgd, contextual, paraphrase),
    )
}
FAMILIES = {
    "gradient": ("fgsm", "pgd"),
    "rule-based": ("typo", "synonym"),
    "semantic": ("paraphrase",),
}
ON_REQUEST = {
    "paraphrase": "it takes about a second for each sentence on a CPU; add it with --attacks all",
    "contradiction": "it changes the meaning, so it runs only when named, and is counted apart",
}
_UNITS = {
    "span": ("synonym", "typo", "homoglyph", "entity-swap", "insertion", "contextual"),
    "text": tuple(name for name in ATTACKS if name != "entity-swap"),
}


def why_unsuited(name: str, task: Task, has_gradients: bool) -> str | None:
    """Why the attack cannot be run on a model of this task, if it cannot."""
    if name not in _UNITS[task.unit]:
        suited = next(other for other in reversed(TASKS.values()) if name in _UNITS[other.unit])
        return f"it is made for {suited.model_noun}s"
    if name in FAMILIES["gradient"] and not has_gradients:
        return "it needs gradients, which a network as --surrogate would lend"
    return None


def why_not(name: str, victim: Victim) -> str | None:
    """Why the attack cannot be run on this model, if it cannot."""
    return why_unsuited(name, task_of(victim.model), bool(victim.white_box))


def family_of(name: str) -> str | None:
    """The attack's family in the DUAL-ARMOR paper, if it has one."""
    return next((family for family, names in FAMILIES.items() if name in names), None)


def attack_names(given: Iterable[str]) -> list[str]:
    names = list(dict.fromkeys(name.lower().replace("_", "-") for name in given))
    if unknown := [name for name in names if name not in (*ATTACKS, "all")]:
        raise InputError(f"There is no attack {listing(unknown)}. Choose from {listing(ATTACKS)}.")
    return names
