"""Pretrained Hugging Face encoders, which are fine-tuned."""

from dataclasses import dataclass

from textarmor.models.architectures.architecture import LOOP_OPTIONS, Architecture
from textarmor.models.architectures.recipe import Recipe
lazy from textarmor.runtime import hub
lazy from textarmor.runtime.encoder import Encoder
lazy from textarmor.tasks.task import Task

_BERT_RATE = 5e-5
_BERT_WIDTH = 768
_BERT_DEPTH = 12
_HIGHEST_RATE = 2e-3


@dataclass
class Transformer(Architecture):
    """A pretrained encoder. Its fine-tuned models are saved and opened in Hugging Face's format."""

    name: str
    pretrained: str
    learning_rate: float | None = None
    """None to derive it from the network's size."""
    lora: bool = False
    """Whether low-rank adapters are trained in place of the weights."""

    is_network = True
    options = LOOP_OPTIONS

    def learns(self, task: Task) -> bool:
        return True  # each task names its own Hugging Face head

    @property
    def recipe(self) -> Recipe:
        if self.learning_rate is None:
            return recipe_for_size(hub.load_config(self.pretrained))
        return _fine_tuning(self.learning_rate, self.lora)


def pretrained_config(encoder: Encoder) -> object | None:
    """The config of a Hugging Face network. Our own networks have none."""
    return getattr(encoder.network, "config", None)


def pretrained_tokenizer(encoder: Encoder) -> object | None:
    """The Hugging Face tokenizer of a network. Our own networks have none."""
    return getattr(encoder.tokenizer, "original", None)


def recipe_for_size(config: object) -> Recipe:
    """BERT's recipe, with a higher rate for a smaller network and a lower one for a larger."""
    width = getattr(config, "hidden_size", _BERT_WIDTH)
    depth = getattr(config, "num_hidden_layers", _BERT_DEPTH)
    rate = _BERT_RATE * _BERT_WIDTH / width * (_BERT_DEPTH / depth) ** 0.5
    return _fine_tuning(min(rate, _HIGHEST_RATE))


def _fine_tuning(learning_rate: float, lora: bool = False) -> Recipe:
    return Recipe(
        learning_rate,
        epochs=1,
        batch_size=32,
        max_tokens=256,
        weight_decay=0.01,
        steps_per_class=60,
        most_epochs=20,
        validation_rows=300,
        lora=lora,
    )


DISTILBERT_LORA = Transformer(
    "distilbert-lora", "distilbert/distilbert-base-uncased", learning_rate=1.5e-3, lora=True
)
BERT = Transformer("bert", "google-bert/bert-base-uncased", learning_rate=_BERT_RATE)
ROBERTA = Transformer("roberta", "FacebookAI/roberta-base", learning_rate=3e-5)
