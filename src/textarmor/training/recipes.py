"""An architecture's recipe, with the user's options and the data's size taken into account."""

import math
from dataclasses import fields, replace

from textarmor.models.architectures.architecture import Architecture
from textarmor.models.architectures.recipe import Recipe
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Problem

_OVERRIDABLE = {field.name for field in fields(Recipe)} & {
    field.name for field in fields(TrainingOptions)
}


def adjusted(recipe: Recipe, training: TrainingOptions, problem: Problem) -> Recipe:
    """The recipe with the options that were given, and with more epochs if the data is small."""
    options = {name: getattr(training, name) for name in _OVERRIDABLE}
    given = {name: value for name, value in options.items() if value is not None}
    recipe = replace(recipe, **given)
    if training.epochs:
        return recipe
    steps_per_epoch = math.ceil(len(problem.examples) / recipe.batch_size)
    needed = round(recipe.steps_per_class * len(problem.classes) / steps_per_epoch)
    return replace(recipe, epochs=min(max(recipe.epochs, needed), recipe.most_epochs))


def filled_in(
    training: TrainingOptions, recipe: Recipe, architecture: Architecture
) -> TrainingOptions:
    """The options with the recipe's values, for those that the architecture takes."""
    used = {name: getattr(recipe, name) for name in _OVERRIDABLE & architecture.options}
    return replace(training, **used)
