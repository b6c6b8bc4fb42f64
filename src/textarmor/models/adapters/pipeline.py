"""The adapter for a pipeline of transformers, which gives the pipeline's own answers.

Its network is run directly only where all that the pipeline does around it is known. Any other
pipeline is called on each text.
"""

import copy
import sys
from collections.abc import Mapping, Sequence
from typing import cast

lazy import torch
lazy from transformers import (
    Pipeline,
    PreTrainedTokenizerBase,
    TextClassificationPipeline,
    TokenClassificationPipeline,
    ZeroShotClassificationPipeline,
)

from textarmor.core.errors import InputError
from textarmor.models.adapters.adapter import Request
from textarmor.tasks.model import Model
lazy from textarmor.models.adapters import huggingface
lazy from textarmor.models.adapters.pipeline_classifier import called_pipeline
lazy from textarmor.models.adapters.pipeline_tagger import PipelineTagger
lazy from textarmor.runtime.device import pick_device
lazy from textarmor.runtime.encoder import Encoder
lazy from textarmor.runtime.families import NO_LIMIT, class_names, possible_length
lazy from textarmor.runtime.pretrained import Subwords, is_plain
lazy from textarmor.tasks.tagging.network import NetworkTagger
lazy from textarmor.tasks.task import Task

_STAGES = {"preprocess", "forward", "_forward", "postprocess"}
_PROBLEM_TYPES = {
    "softmax": "single_label_classification",
    "sigmoid": "multi_label_classification",
}
"""The kind of head that each `function_to_apply` makes of a network."""


def recognises(request: Request) -> bool:
    """Whether the source is a pipeline. None can exist before transformers imports its module."""
    return "transformers.pipelines.base" in sys.modules and isinstance(request.source, Pipeline)


def open_model(request: Request) -> Model:
    """A model that gives the pipeline's own answers."""
    pipeline = cast(Pipeline, request.source)
    device = pick_device(request.options.device)
    name = huggingface.name_of(pipeline.model)
    if isinstance(pipeline, ZeroShotClassificationPipeline):
        return _zero_shot(name, pipeline, request.options.label_names)
    if _is_stock(pipeline, TokenClassificationPipeline):
        return _stock_tagger(name, pipeline, device)
    if isinstance(pipeline, TokenClassificationPipeline):
        return PipelineTagger(name, pipeline)
    if _is_stock(pipeline, TextClassificationPipeline):
        return _stock_classifier(name, pipeline, device)
    task = _task(name, pipeline, _function(pipeline) or _usual_function(pipeline))
    if task.head == huggingface.TAGGER:
        return PipelineTagger(name, pipeline)
    return called_pipeline(task, name, pipeline, class_names(pipeline.model))


def _is_stock(pipeline: Pipeline, kind: type) -> bool:
    """Whether the pipeline is of exactly this class, with none of its stages replaced."""
    return type(pipeline) is kind and _STAGES.isdisjoint(vars(pipeline))


def _function(pipeline: Pipeline) -> str | None:
    """The `function_to_apply` that the pipeline was built with, if any."""
    chosen = pipeline._postprocess_params.get("function_to_apply")
    return cast(str | None, getattr(chosen, "value", chosen))


def _usual_function(pipeline: Pipeline) -> str:
    """The function that a subclass is assumed to apply to its logits, if it names none."""
    is_sigmoid = pipeline.model.config.problem_type == _PROBLEM_TYPES["sigmoid"]
    return "sigmoid" if is_sigmoid else "softmax"


def _task(name: str, pipeline: Pipeline, function: str | None) -> Task:
    """The pipeline's task. The function that it applies overrides its network's config."""
    architecture = huggingface.architecture_of(pipeline.model)
    if function is None:
        return huggingface.task_of_config(name, architecture, pipeline.model.config)
    if function not in _PROBLEM_TYPES:
        raise InputError(
            f"The pipeline {name} has function_to_apply={function!r}, so it gives logits, not "
            f"probabilities. {huggingface.GIVE_PROBABILITIES}"
        )
    outputs = max(2, len(class_names(pipeline.model)))  # a subclass may make two scores of one
    return huggingface.task_of_head(name, architecture, _PROBLEM_TYPES[function], outputs)


def _zero_shot(name: str, pipeline: Pipeline, labels: Sequence[str]) -> Model:
    classes = pipeline._preprocess_params.get("candidate_labels") or labels
    if len(classes) < 2:
        raise InputError(
            f"The zero-shot pipeline {name} needs two or more classes. Build it with "
            "candidate_labels, or name them with --labels."
        )
    is_multi_label = pipeline._postprocess_params.get("multi_label")
    task = _task(name, pipeline, "sigmoid" if is_multi_label else "softmax")
    names = [str(label) for label in classes]
    model = called_pipeline(task, name, pipeline, names, candidate_labels=list(classes))
    model.reads_instructions = True
    return model


def _stock_classifier(name: str, pipeline: Pipeline, device: torch.device) -> Model:
    task = _task(name, pipeline, _function(pipeline))
    labels = class_names(pipeline.model)
    tokenizer = _tokenizer(pipeline)
    limit = _token_limit(pipeline._preprocess_params, tokenizer)
    if limit is None or not is_plain(tokenizer):
        return called_pipeline(task, name, pipeline, labels, top_k=None)
    model: Model = task.network_model(name, labels, _encoder(pipeline, limit, device))
    return model


def _stock_tagger(name: str, pipeline: Pipeline, device: torch.device) -> Model:
    tokenizer = _tokenizer(pipeline)
    has_settings = pipeline._postprocess_params or any(pipeline._preprocess_params.values())
    if has_settings or not is_plain(tokenizer) or tokenizer.truncation_side != "right":
        return PipelineTagger(name, pipeline)
    encoder = _encoder(pipeline, tokenizer.model_max_length, device)
    return NetworkTagger(name, class_names(pipeline.model), encoder, truncates=True)


def _tokenizer(pipeline: Pipeline) -> PreTrainedTokenizerBase:
    return cast(PreTrainedTokenizerBase, pipeline.tokenizer)


def _token_limit(settings: Mapping[str, object], tokenizer: PreTrainedTokenizerBase) -> int | None:
    """Where these tokenizer settings cut a text. None if they may do anything else to it."""
    length = cast(int | None, settings.get("max_length"))
    others = {key: value for key, value in settings.items() if key != "max_length"}
    if not others:
        return int(length or NO_LIMIT)
    if others in ({"truncation": True}, {"truncation": True, "padding": True}):
        return int(length or tokenizer.model_max_length)
    return None


def _encoder(pipeline: Pipeline, limit: int, device: torch.device) -> Encoder:
    """Copies of the pipeline's network and tokenizer, which cut a text where it does."""
    network = copy.deepcopy(pipeline.model)
    tokenizer = copy.deepcopy(_tokenizer(pipeline))
    tokenizer.model_max_length = min(limit, possible_length(network))
    return Encoder(network, Subwords(tokenizer, network, extrapolates=True), device)
