"""OpenAI's moderation route, which scores and flags each category by itself."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from pydantic import BaseModel

from textarmor.core.errors import listing
from textarmor.core.input import Text
from textarmor.models.adapters.answers import checked_independent
from textarmor.models.adapters.hosted.address import Address
from textarmor.models.adapters.hosted.client import PROBE, Client
from textarmor.models.adapters.hosted.multilabel import HostedMultiLabel
from textarmor.models.options import ModelOptions
from textarmor.tasks.model import Model
from textarmor.tasks.multilabel.model import LabelPredictions

_BATCH_LIMIT = 32


class _Result(BaseModel):
    categories: dict[str, bool | None]
    """Null for a category that this model does not judge."""
    category_scores: dict[str, float | None]


class _Reply(BaseModel):
    results: list[_Result]


def open_model(url: str, options: ModelOptions, known: Sequence[str]) -> Model:
    """A multi-label model of the server's categories. Its flags decide: it states no threshold."""
    client = Client(Address.parse(url, "/v1/moderations"), options, _BATCH_LIMIT)
    (first,) = _moderate(client, options.model_name, [PROBE])
    categories = list(first.categories)
    classify = partial(_classify, client, options.model_name, categories)
    model = HostedMultiLabel(client, categories, classify, reads_pairs=False)
    if unjudged := [name for name, flag in first.categories.items() if flag is None]:
        model.notes = (f"The server gives no flag for {listing(unjudged)}, which counts as off.",)
    return model


def _moderate(client: Client, model_name: str | None, texts: Sequence[Text]) -> list[_Result]:
    parameters = {"model": model_name} if model_name else {}
    results = client.post({"input": texts, **parameters}, _Reply).results
    if len(results) != len(texts):
        raise client.wrong_shape(f"{len(results)} answers for {len(texts)} texts")
    return results


def _classify(
    client: Client, model_name: str | None, categories: Sequence[str], texts: Sequence[Text]
) -> LabelPredictions:
    flags = []
    scores = []
    for result in _moderate(client, model_name, texts):
        if result.categories.keys() != set(categories):
            raise client.wrong_shape("its categories have changed")
        flagged = {name: bool(result.categories[name]) for name in categories}
        given = {name: score for name, score in result.category_scores.items() if score is not None}
        flags.append(list(flagged.values()))
        scores.append([given.get(name, float(flag)) for name, flag in flagged.items()])
    probabilities = checked_independent(client.name, scores, len(texts), len(categories))
    return LabelPredictions.of(probabilities, np.array(flags))
