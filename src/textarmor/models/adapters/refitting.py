"""A user's scikit-learn estimator, which can be cloned and fitted again on other rows."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

lazy from sklearn.base import BaseEstimator, clone

from textarmor.core.dataset import Example
from textarmor.core.errors import InputError, cause
from textarmor.tasks.model import Model


class Refittable(Model, ABC):
    """A model that asks a scikit-learn estimator."""

    def __init__(self, name: str, estimator: BaseEstimator) -> None:
        self.name = name
        self.estimator = estimator

    @abstractmethod
    def _targets(self, examples: Sequence[Example]) -> object:
        """The examples' labels in the form that the estimator learnt."""

    def refitted(self, examples: Sequence[Example]) -> Self:
        """A clone that has learnt these rows, under the same labels. This model stays as it is."""
        texts = [example.text for example in examples]
        try:
            estimator = clone(self.estimator).fit(texts, self._targets(examples))
        except Exception as error:  # the user's code
            raise InputError(
                f"A clone of {self.name} could not be fitted ({cause(error)}). Leave out --retrain."
            ) from error
        model = type(self)(self.name, estimator)
        if len(model.labels) != len(self.labels):
            raise InputError(f"To refit {self.name}, the data needs rows of all its classes.")
        model.labels = self.labels
        return model


def refittable(model: Model) -> Refittable | None:
    """The model, if it is a scikit-learn estimator."""
    return model if isinstance(model, Refittable) else None
