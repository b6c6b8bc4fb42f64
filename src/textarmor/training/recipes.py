"""Each architecture's default way of training: whatever gives a good model soonest."""

import math
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from textarmor.core.errors import InputError, listing
from textarmor.models.architectures.architecture import model_files
from textarmor.models.architectures.tfidf import TFIDF_MODELS
from textarmor.runtime import hub
from textarmor.tasks.task import Task
from textarmor.training.options import TrainingOptions


@dataclass(frozen=True)
class Recipe:
    learning_rate: float
    epochs: int
    batch_size: int = 64
    max_tokens: int = 400
    patience: int = 3
    weight_decay: float = 0.0
    steps_per_class: int = 100
    """Small data gets more epochs, until it has had about this many steps for each class."""
    most_epochs: int = 60
    width: int = 64
    """Of our own networks' embeddings."""
    pretrained: str | None = None
    lora: bool = False

    def adjusted(self, training: TrainingOptions, rows: int, classes: int) -> Recipe:
        given = {name: value for name, value in vars(training).items() if value is not None}
        recipe = replace(self, **{k: v for k, v in given.items() if hasattr(self, k)})
        if training.epochs:
            return recipe
        needed = round(self.steps_per_class * classes / math.ceil(rows / recipe.batch_size))
        return replace(recipe, epochs=min(max(self.epochs, needed), self.most_epochs))


def _fine_tuning(name: str, learning_rate: float, lora: bool = False) -> Recipe:
    return Recipe(
        learning_rate,
        epochs=1,
        batch_size=32,
        max_tokens=256,
        weight_decay=0.01,
        steps_per_class=60,
        most_epochs=20,
        pretrained=name,
        lora=lora,
    )


RECIPES = {
    "mlp": Recipe(4e-3, epochs=2, max_tokens=1000),
    "mlp-reg": Recipe(4e-3, epochs=3, max_tokens=1000, weight_decay=0.05),
    "cnn": Recipe(4e-3, epochs=2),
    "lstm": Recipe(4e-3, epochs=1, width=300),
    "gru": Recipe(4e-3, epochs=1, width=300),
    "bayes-lstm": Recipe(1e-2, epochs=2),
    "votes": Recipe(0.1, epochs=5, batch_size=128, weight_decay=0.02),
    "distilbert-lora": _fine_tuning("distilbert/distilbert-base-uncased", 1.5e-3, lora=True),
    "bert": _fine_tuning("google-bert/bert-base-uncased", 5e-5),
    "roberta": _fine_tuning("FacebookAI/roberta-base", 3e-5),
}
ARCHITECTURES = (*TFIDF_MODELS, *RECIPES)


def recipe_for(architecture: str) -> Recipe:
    """The recipe of a named network, or one for any Hugging Face encoder."""
    if architecture in RECIPES:
        return RECIPES[architecture]
    try:
        config = hub.load_config(architecture)
    except InputError as error:
        if "/" in architecture or Path(architecture).exists():
            raise
        hints = (f" Did you mean {n}?" for n in get_close_matches(architecture, ARCHITECTURES, 1))
        raise InputError(
            f"There is no architecture {architecture!r}.{''.join(hints)} "
            f"Choose from {listing(ARCHITECTURES)}, or give a Hugging Face encoder's id."
        ) from error
    return encoder_recipe(architecture, config)


def encoder_recipe(architecture: str, config: object) -> Recipe:
    """BERT's rate, raised for smaller networks and lowered for larger ones."""
    width, depth = getattr(config, "hidden_size", 768), getattr(config, "num_hidden_layers", 12)
    return _fine_tuning(architecture, min(5e-5 * 768 / width * (12 / depth) ** 0.5, 2e-3))


def check_training(architecture: str, training: TrainingOptions, task: Task) -> None:
    """Refuses, before any work, what could not be trained or would be ignored."""
    tagged = task.unit == "span"
    if tagged and (architecture in TFIDF_MODELS or not recipe_for(architecture).pretrained):
        raise InputError(f"{architecture} cannot tag words. Train a transformer, such as bert.")
    ignored = {
        own.name for own in training.declarations() if getattr(training, own.name) != own.default
    }
    ignored -= {"class_weights", "bootstrap", "masked", "partitions"}
    if (training.partitions or training.masked) and tagged:
        raise InputError("Certificates are made for classifiers, and this data is tagged.")
    if training.partitions and (training.masked or training.bootstrap):
        raise InputError("--partitions goes with neither --masked nor --bootstrap.")
    if architecture == "votes":
        ignored &= {"embeddings", "max_tokens", "patience"}
    elif architecture not in TFIDF_MODELS:
        pretrained = recipe_for(architecture).pretrained
        ignored &= {"embeddings"} if pretrained else set()
        if pretrained:
            hub.load_tokenizer(pretrained)
    if ignored:
        raise InputError(f"{architecture} has no use for {listing(sorted(ignored))}.")
    if training.embeddings and not Path(training.embeddings).is_file():
        raise InputError(f"There is no embeddings file {training.embeddings!r}.")


def canonical(architecture: str) -> str:
    """Our own names in any letter case. Hugging Face ids and folders stay as they are."""
    return name if (name := architecture.strip().lower()) in ARCHITECTURES else architecture


def files_of(architecture: str, *, guarded: bool = False, parts: int = 0) -> list[str]:
    """The files in which a model of the architecture is saved."""
    if architecture == "logreg":  # its partitions share one file
        return model_files(transformer=False, guarded=guarded)
    own = architecture in ARCHITECTURES
    transformer = not own or (architecture in RECIPES and bool(RECIPES[architecture].pretrained))
    return model_files(transformer, guarded, parts)
