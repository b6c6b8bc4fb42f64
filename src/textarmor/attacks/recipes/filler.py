"""`filler`: harmless sentences or words around the text, or between its own."""

from collections.abc import Container
from functools import cache, partial

from textarmor.attacks.addition import Addition
from textarmor.attacks.filler import Stock, neutral_stock, stock_from
from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext
from textarmor.attacks.searches.filling import fill
from textarmor.attacks.trial import Trial
from textarmor.tasks.model import NO_LABEL
from textarmor.tasks.rarity import rare_classes
from textarmor.tasks.table import task_of


def _build(context: RecipeContext) -> Attack:
    neutral = neutral_stock(context.language)
    hidden = _hidden_classes(context)
    stock_of = cache(partial(_stock_of_class, context, neutral))

    def stock_for(trial: Trial) -> Stock:
        """Spam with chat around it is still spam, but chat with spam around it is not chat."""
        leader, rival = trial.contest()
        return stock_of(rival) if leader in hidden else neutral

    return Addition("filler", search=partial(fill, stock_for=stock_for), kind="additions")


def _hidden_classes(context: RecipeContext) -> Container[int]:
    """The classes that attackers would hide among the others: the named one, or a rare one."""
    model = context.victim.model
    if context.from_class:
        names = [context.from_class]
    else:
        names = rare_classes([*context.audited, *context.spare], task_of(model))
    return {index for index, label in enumerate(model.labels) if label in names}


def _stock_of_class(context: RecipeContext, neutral: Stock, class_index: int) -> Stock:
    model = context.victim.model
    task = task_of(model)
    wanted = [] if class_index == NO_LABEL else [model.labels[class_index]]
    examples = [*context.audited, *context.spare]
    texts = [example.text for example in examples if list(task.classes(example)) == wanted]
    return stock_from(texts, context.typical_of(class_index), neutral)


def _on_request(context: RecipeContext) -> str | None:
    is_pair = any(example.context for example in context.audited)
    if is_pair and not _hidden_classes(context):
        return "added sentences can change how two texts relate, so on pairs it runs when named"
    return None


FILLER = Recipe(
    "filler",
    _build,
    on_request=_on_request,
    knows_language=lambda context: bool(
        context.language.neutral_clauses or _hidden_classes(context)
    ),
)
