"""From a Hugging Face network and its tokenizer to a model of the task that its head is for."""

import torch
lazy from transformers import PreTrainedConfig, PreTrainedTokenizerBase, TextClassificationPipeline

from textarmor.core.errors import InputError
from textarmor.models.adapters.pipeline_classifier import called_pipeline
from textarmor.runtime.encoder import Encoder
from textarmor.runtime.families import Network, class_names, trained_length
from textarmor.runtime.pretrained import Subwords, is_plain
from textarmor.tasks.model import Model
from textarmor.tasks.table import TASKS
from textarmor.tasks.task import Task

CLASSIFIER = "ForSequenceClassification"
TAGGER = "ForTokenClassification"
GIVE_PROBABILITIES = "Give a classifier, or a function from texts to probabilities."


def name_of(network: Network) -> str:
    """What results call a network that was given as an object."""
    return str(network.name_or_path or type(network).__name__)


def architecture_of(network: Network) -> str:
    """The name of the network's class, or of the class with a head that it extends."""
    heads = tuple(task.head for task in TASKS.values())
    names = [kind.__name__ for kind in type(network).__mro__]
    return next((name for name in names if name.endswith(heads)), names[0])


def task_of_head(name: str, architecture: str, problem_type: str | None, outputs: int) -> Task:
    """The task that a network is for, by its class's name, problem type and number of outputs."""
    for task in TASKS.values():
        if task.owns_head(architecture, problem_type, outputs):
            return task
    if not architecture.endswith(CLASSIFIER):
        problem = f"is a {architecture}, which has no trained head for classifying or tagging"
    else:
        problem = "has a regression or single-output (sigmoid) head"
    raise InputError(f"{name} {problem}. {GIVE_PROBABILITIES}")


def task_of_config(name: str, architecture: str, config: PreTrainedConfig) -> Task:
    """The task that a network with this class name and config is for."""
    return task_of_head(name, architecture, config.problem_type, config.num_labels or 0)


def network_model(
    name: str,
    task: Task,
    network: Network,
    tokenizer: PreTrainedTokenizerBase,
    device: torch.device,
) -> Model:
    """The task's model around the network, which it moves to the device."""
    if task.head == CLASSIFIER and not is_plain(tokenizer):
        return _through_pipeline(name, task, network, tokenizer, device)
    encoder = Encoder(network, Subwords(tokenizer, network), device)
    model: Model = task.network_model(name, class_names(network), encoder)
    return model


def _through_pipeline(
    name: str,
    task: Task,
    network: Network,
    tokenizer: PreTrainedTokenizerBase,
    device: torch.device,
) -> Model:
    """A classifier whose tokenizer runs Python code of its own, which only a pipeline calls."""
    pipeline = TextClassificationPipeline(
        model=network.eval(), tokenizer=tokenizer, device=device, top_k=None, truncation=True
    )
    limit = min(tokenizer.model_max_length, trained_length(network))
    return called_pipeline(task, name, pipeline, class_names(network), max_length=limit)
