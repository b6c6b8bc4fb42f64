"""A PEFT adapter, such as LoRA's: weights that change those of a base model."""

from pathlib import Path

from peft import PeftConfig, PeftModel
from safetensors import SafetensorError, safe_open
from transformers import PreTrainedConfig

from textarmor.core.errors import InputError, cause
from textarmor.runtime.families import Network

_HEADS = {
    "SEQ_CLS": "ForSequenceClassification",
    "TOKEN_CLS": "ForTokenClassification",
    "CAUSAL_LM": "ForCausalLM",
}
"""The ending of the class of transformers for each of PEFT's task types."""
_OUTPUT_LAYERS = ("classifier.weight", "classifier.out_proj.weight", "score.weight")


class PeftAdapter:
    """The adapter called `name`, from its two files."""

    def __init__(self, name: str, settings: Path, weights: Path) -> None:
        self._name = name
        self._folder = str(settings.parent)
        try:
            self._settings = PeftConfig.from_pretrained(self._folder)
            with safe_open(weights, "pt") as file:
                keys = file.keys()
                self._shapes = {
                    key.removeprefix("base_model.model."): file.get_slice(key).get_shape()
                    for key in keys
                }
        except (SafetensorError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"Cannot read the adapter {name!r} ({cause(error)}).") from error

    @property
    def base(self) -> str:
        """The id or folder of the model that it adapts."""
        name = self._settings.base_model_name_or_path
        if not name:
            raise InputError(
                f"The adapter {self._name!r} names no base model. Set base_model_name_or_path in "
                "its adapter_config.json."
            )
        return f"{name}@{self._settings.revision}" if self._settings.revision else str(name)

    @property
    def replaced_weights(self) -> set[str]:
        """The names of its weights, among which are those that it replaces whole."""
        return set(self._shapes)

    def configure(self, config: PreTrainedConfig) -> PreTrainedConfig:
        """The config with the adapter's kind of head, and its number of outputs."""
        if head := _HEADS.get(self._settings.task_type or ""):
            config.architectures = [f"AutoModel{head}"]
        for key in _OUTPUT_LAYERS:
            if key in self._shapes:
                config.num_labels = self._shapes[key][0]
        return config

    def merged_into(self, base: Network) -> Network:
        """The base with the adapter's changes in its own weights."""
        try:
            merged = PeftModel.from_pretrained(base, self._folder).merge_and_unload()
        except (RuntimeError, ValueError, KeyError, AttributeError) as error:
            raise InputError(
                f"The adapter {self._name!r} cannot be merged into {self.base!r} ({cause(error)}). "
                "Load it in a module of your own, and give a function that calls it."
            ) from error
        return merged.requires_grad_().eval()  # PEFT freezes the base, which we may train
