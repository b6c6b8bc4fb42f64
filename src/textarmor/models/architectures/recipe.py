"""The default way to train an architecture: whatever gives a good model soonest."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """Hyperparameters of the training loop. The user's options override those of the same name."""

    learning_rate: float
    epochs: int
    batch_size: int = 64
    max_tokens: int = 400
    patience: int = 3
    weight_decay: float = 0.0
    steps_per_class: int = 100
    """Small data gets more epochs, until it has had about this many steps for each class."""
    most_epochs: int = 60
    validation_rows: int = 1000
    """The most rows that are held out to choose the best epoch."""
    lora: bool = False
    """Whether low-rank adapters are trained in place of the weights."""
