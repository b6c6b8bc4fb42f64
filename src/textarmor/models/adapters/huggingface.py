"""Hugging Face classifiers and taggers: by name, as objects, or as pipelines."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from textarmor.core.errors import InputError
from textarmor.models.adapters.pipelines import PipelineModel, PipelineTagger, class_names
from textarmor.runtime import hub
from textarmor.runtime.encoder import Encoder
from textarmor.runtime.families import NO_LIMIT, possible_length, trained_length
from textarmor.runtime.pretrained import Subwords, is_plain
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.classification.network import NetworkModel
from textarmor.tasks.model import Model
from textarmor.tasks.tagging.model import Tagger
from textarmor.tasks.tagging.network import NetworkTagger

CLASSIFIER, TAGGER = "ForSequenceClassification", "ForTokenClassification"

_STAGES = {"preprocess", "forward", "_forward", "postprocess"}
_ONE_CLASS = (
    "Give a model that picks one class, or a function from texts to probabilities that sum to 1."
)


def from_name(name: str, device: torch.device) -> Model:
    config = hub.load_config(name)
    head = _head(name, (config.architectures or [CLASSIFIER])[0], config)
    return _adapt(name, head, hub.load_network(f"AutoModel{head}", name), None, device)


def from_objects(network: Any, tokenizer: Any | None, device: torch.device) -> Model:
    """Works on a copy, so the caller's network keeps its device and mode."""
    name = _name(network)
    head = _head(name, _architecture(network), network.config)
    return _adapt(name, head, copy.deepcopy(network), tokenizer, device)


def from_pipeline(pipeline: Any, labels: Sequence[str] | None, device: torch.device) -> Model:
    """A model that gives the pipeline's own answers.

    We run its network ourselves only where we know all that the pipeline does around it.
    """
    import transformers

    name = _name(pipeline.model)
    if isinstance(pipeline, transformers.ZeroShotClassificationPipeline):
        return _zero_shot(name, pipeline, labels)
    if isinstance(pipeline, transformers.TokenClassificationPipeline):
        if _is_stock(pipeline, transformers.TokenClassificationPipeline):
            return _stock_tagger(name, pipeline, device)
        return PipelineTagger(name, pipeline)
    if _is_stock(pipeline, transformers.TextClassificationPipeline):
        return _stock_classifier(name, pipeline, device)
    if _head(name, _architecture(pipeline.model), None) == TAGGER:
        return PipelineTagger(name, pipeline)
    _check_function(name, pipeline)
    return PipelineModel(name, pipeline, class_names(pipeline.model.config))


def _name(network: Any) -> str:
    return str(network.name_or_path or type(network).__name__)


def _architecture(network: Any) -> str:
    """The name of its class, or of the class with a head that it extends."""
    names = [kind.__name__ for kind in type(network).__mro__]
    return next((name for name in names if name.endswith((CLASSIFIER, TAGGER))), names[0])


def _adapt(
    name: str, head: str, network: Any, tokenizer: Any | None, device: torch.device
) -> Model:
    labels = class_names(network.config)
    tokenizer = tokenizer or hub.load_tokenizer(name)
    if head == CLASSIFIER and not is_plain(tokenizer):
        from transformers import TextClassificationPipeline

        pipeline = TextClassificationPipeline(
            model=network.eval(), tokenizer=tokenizer, device=device, top_k=None, truncation=True
        )
        limit = min(tokenizer.model_max_length, trained_length(network))
        return PipelineModel(name, pipeline, labels, max_length=limit)
    encoder = Encoder(network, Subwords(tokenizer, network), device)
    return (NetworkTagger if head == TAGGER else NetworkModel)(name, labels, encoder)


def _is_stock(pipeline: Any, kind: type) -> bool:
    """Whether the pipeline is of exactly this class, with none of its stages replaced."""
    return type(pipeline) is kind and _STAGES.isdisjoint(vars(pipeline))


def _zero_shot(name: str, pipeline: Any, labels: Sequence[str] | None) -> Classifier:
    classes = pipeline._preprocess_params.get("candidate_labels") or labels
    if not classes:
        raise InputError(
            f"The zero-shot pipeline {name} has no classes. Build it with candidate_labels, or "
            "name them with --labels."
        )
    if pipeline._postprocess_params.get("multi_label") or len(classes) < 2:
        raise InputError(
            f"The zero-shot pipeline {name} scores each class by itself (multi-label). Build it "
            "with two or more candidate_labels, and without multi_label."
        )
    return PipelineModel(name, pipeline, list(map(str, classes)), candidate_labels=list(classes))


def _stock_classifier(name: str, pipeline: Any, device: torch.device) -> Classifier:
    config = pipeline.model.config
    chosen = pipeline._postprocess_params.get("function_to_apply")
    _check_function(name, pipeline)
    _head(name, _architecture(pipeline.model), None if chosen else config)
    limit = _token_limit(pipeline._preprocess_params, pipeline.tokenizer)
    if limit is None or not is_plain(pipeline.tokenizer):
        return PipelineModel(name, pipeline, class_names(config), top_k=None)
    return NetworkModel(name, class_names(config), _encoder(pipeline, limit, device))


def _stock_tagger(name: str, pipeline: Any, device: torch.device) -> Tagger:
    tokenizer = pipeline.tokenizer
    has_settings = pipeline._postprocess_params or any(pipeline._preprocess_params.values())
    if has_settings or not is_plain(tokenizer) or tokenizer.truncation_side != "right":
        return PipelineTagger(name, pipeline)
    encoder = _encoder(pipeline, tokenizer.model_max_length, device)
    return NetworkTagger(name, class_names(pipeline.model.config), encoder, truncates=True)


def _token_limit(settings: Mapping[str, Any], tokenizer: Any) -> int | None:
    """Where these tokenizer settings cut a text. None if they may do anything else to it."""
    length = settings.get("max_length")
    others = {key: value for key, value in settings.items() if key != "max_length"}
    if others in ({"truncation": True}, {"truncation": True, "padding": True}):
        return int(length or tokenizer.model_max_length)
    return None if others else int(length or NO_LIMIT)


def _encoder(pipeline: Any, limit: int, device: torch.device) -> Encoder:
    """Copies of the pipeline's network and tokenizer, which cut a text where it does."""
    network = copy.deepcopy(pipeline.model)
    tokenizer = copy.deepcopy(pipeline.tokenizer)
    tokenizer.model_max_length = min(limit, possible_length(network))
    return Encoder(network, Subwords(tokenizer, network, extrapolates=True), device)


def _check_function(name: str, pipeline: Any) -> None:
    chosen = pipeline._postprocess_params.get("function_to_apply")
    function = getattr(chosen, "value", chosen)
    if function == "sigmoid":
        problem = "scores each class by itself, as in multi-label classification"
    elif function == "none":
        problem = "gives logits, not probabilities"
    else:
        return
    raise InputError(
        f"The pipeline {name} has function_to_apply={function!r}, so it {problem}. {_ONE_CLASS}"
    )


def _head(name: str, architecture: str, config: Any | None) -> str:
    """The kind of head. Without a `config`, what its outputs mean is left to the caller."""
    if architecture.endswith(TAGGER):
        return TAGGER
    if not architecture.endswith(CLASSIFIER):
        problem = f"is a {architecture}, which has no trained head for classifying or tagging"
    elif config and config.problem_type == "multi_label_classification":
        problem = "has a multi-label (sigmoid) head, whose classes do not exclude each other"
    elif config and (config.problem_type == "regression" or config.num_labels < 2):
        problem = "has a regression or single-output (sigmoid) head"
    else:
        return CLASSIFIER
    raise InputError(f"{name} {problem}. {_ONE_CLASS}")
