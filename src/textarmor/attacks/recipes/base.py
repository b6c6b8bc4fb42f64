"""What a named attack declares, and what it may draw on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import torch

from textarmor.attacks.limits import Limits
from textarmor.attacks.phrases import typical_words
from textarmor.attacks.recipe import Attack
from textarmor.attacks.rules import LanguageRules
from textarmor.attacks.victim import Victim
from textarmor.core.dataset import Example
from textarmor.tasks.model import NO_LABEL
from textarmor.tasks.table import task_of
from textarmor.text.language import Language
from textarmor.text.similarity import Similarity, similarity_model
lazy from textarmor.text.judge import FILTER, load_judge
lazy from textarmor.text.lexicon import load_lexicon

WordFilter = Callable[[Sequence[str], int], Sequence[str]]
"""Of some words, the first so many that an attack may add to a text."""


@dataclass(frozen=True, kw_only=True)
class RecipeContext:
    """The model, the data and the settings from which a recipe builds its attack."""

    victim: Victim
    device: torch.device
    language: Language
    limits: Limits = field(default_factory=Limits)
    audited: Sequence[Example] = ()
    spare: Sequence[Example] = ()
    """The data's other rows, which a sample left out."""
    from_class: str | None = None
    """The only class that is attacked, if the user chose one."""
    synonyms: Mapping[str, list[str]] | None = None
    """The user's own table."""
    paraphraser: str = ""
    epsilon: float = 0.0

    @cached_property
    def rules(self) -> LanguageRules:
        """The language's rules."""
        return LanguageRules(self.language)

    @cached_property
    def similarity(self) -> Similarity:
        """The language's similarity model, which may not be loaded yet."""
        return similarity_model(self.language.similarity_model, self.device)

    def typical_of(self, class_index: int) -> list[str]:
        """The words that the data's rows of a class hold more often than others do."""
        label = None if class_index == NO_LABEL else self.victim.model.labels[class_index]
        return self._typical.get(label, [])

    def word_filter(self) -> WordFilter:
        """Under the language rules, an added word must be known to hold no opinion."""
        if not self.limits.language_rules:
            return lambda words, most: words[:most]
        if not self.language.has_meaning_models:
            return lambda _words, _most: ()
        load_judge(self.device, FILTER)  # the lexicon asks it, and a failed download shows now
        return load_lexicon(self.device, self.language).neutral

    @cached_property
    def _typical(self) -> dict[str | None, list[str]]:
        task = task_of(self.victim.model)
        return typical_words([*self.audited, *self.spare], self.language, task)


def any_language(_: RecipeContext) -> bool:
    """For an attack that needs nothing of a language."""
    return True


def english_only(context: RecipeContext) -> bool:
    """For an attack whose grammar or helper models know only English."""
    return context.language.code == "en"


@dataclass(frozen=True)
class Recipe:
    """A named attack: how it is built, and what it needs."""

    name: str
    build: Callable[[RecipeContext], Attack]
    """It loads the helper models that the attack needs."""
    units: tuple[str, ...] = ("text",)
    """What the labels of the models that it can attack belong to: a "text" or a "span"."""
    needs_gradients: bool = False
    family: str | None = None
    """Its family in the DUAL-ARMOR paper."""
    on_request: Callable[[RecipeContext], str | None] = lambda _: None
    """Why it is not among the default attacks, if it is not."""
    is_expected: Callable[[RecipeContext], bool] = lambda _: True
    """Whether it is made for this kind of model. If not, only naming it brings it into an audit."""
    part_of_all: bool = True
    """Whether `--attacks all` runs it."""
    knows_language: Callable[[RecipeContext], bool] = any_language
    """Whether it can work in the data's language."""
    language_bound: bool = False
    """Whether its failure on a row in another language than the data's shows nothing."""
