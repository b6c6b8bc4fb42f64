"""The adapter for a Hugging Face chat model: by name, as a network or as a pipeline."""

import copy
import os
from collections.abc import Sequence
from pathlib import Path

lazy from transformers import PreTrainedTokenizerBase

from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.models.adapters.adapter import Request
from textarmor.models.adapters.chat import NO_ANSWER_NOTE, Prompt, read_completions
from textarmor.models.adapters.hub_name import folder_or_id
from textarmor.models.adapters.network import network_and_tokenizer
from textarmor.tasks.classification.model import Classifier, Predictions
lazy from textarmor.models.adapters import huggingface
lazy from textarmor.models.adapters.chat_generation import Generator, common_start
lazy from textarmor.models.adapters.chat_tokens import ChatTokenizer
lazy from textarmor.runtime import hub
lazy from textarmor.runtime.device import pick_device
lazy from textarmor.runtime.families import Network, trained_length
lazy from textarmor.runtime.pretrained import is_plain

_ARCHITECTURES = ("ForCausalLM", "LMHeadModel")
_TEXTS_AT_ONCE = 256  # bounds the memory that their answers' candidates take


def recognises(request: Request) -> bool:
    """Whether the source is a causal language model."""
    if isinstance(request.source, str | os.PathLike):
        if Path(request.name).expanduser().is_file():
            return False
        config = hub.load_config(folder_or_id(request.name))
        return any(name.endswith(_ARCHITECTURES) for name in config.architectures or ())
    network, _ = _parts(request.source)
    return any(kind.__name__.endswith(_ARCHITECTURES) for kind in type(network).__mro__)


def open_model(request: Request) -> Classifier:
    """A classifier that asks the model. An object is not copied, and stays on its own device."""
    if isinstance(request.source, str | os.PathLike):
        name = folder_or_id(request.name)
        tokenizer = _chat_tokenizer(name, None)
        prompt = _prompt(request)
        device = pick_device(request.options.device)
        network = hub.load_network("AutoModelForCausalLM", name).to(device)
        return ChatModel(name, network, tokenizer, prompt)
    network, given = _parts(request.source)
    name = huggingface.name_of(network)
    if network.training:
        network = copy.deepcopy(network).eval()
    return ChatModel(name, network, _chat_tokenizer(name, given), _prompt(request))


def _parts(source: object) -> tuple[Network, PreTrainedTokenizerBase | None]:
    if type(source).__name__ == "TextGenerationPipeline":
        return source.model, source.tokenizer  # type: ignore[attr-defined]
    return network_and_tokenizer(source)


def _chat_tokenizer(name: str, given: PreTrainedTokenizerBase | None) -> PreTrainedTokenizerBase:
    tokenizer = given or hub.load_tokenizer(name)
    if not tokenizer.chat_template or not is_plain(tokenizer):
        raise InputError(
            f"{name} is a language model with no trained head for classifying or tagging. To be "
            "asked for labels, it needs a fast tokenizer with a chat template. Give its "
            "instruction-tuned version."
        )
    return tokenizer


def _prompt(request: Request) -> Prompt:
    """The prompt about `--labels`, or else the data's labels. Bare numbers need a `--prompt`."""
    options = request.options
    labels = options.label_names
    if not labels and (options.prompt or not all(map(str.isdecimal, request.known))):
        labels = list(request.known)
    return Prompt.read(options.prompt, labels)


class ChatModel(Classifier):
    """A causal language model that is asked for each text's label."""

    guarded = True  # an answer without a label has the verdict review
    reads_instructions = True
    notes = (NO_ANSWER_NOTE,)

    def __init__(
        self, name: str, network: Network, tokenizer: PreTrainedTokenizerBase, prompt: Prompt
    ) -> None:
        self.name = name
        self.labels = prompt.labels
        self._prompt = prompt
        limit = min(tokenizer.model_max_length, trained_length(network)) - prompt.answer_tokens
        self._tokenizer = ChatTokenizer(tokenizer, prompt, max(0, limit))
        self._generator = Generator(network, tokenizer, prompt, self._prefix())

    def _prefix(self) -> list[int]:
        """The tokens that come before the text."""
        reads_pairs = "{text_pair}" in self._prompt.template
        probes = [(text, text) if reads_pairs else text for text in ("a", "b")]
        return common_start([self._tokenizer.encode(probe) for probe in probes])

    def _predict(self, texts: Sequence[Text], draft: bool) -> Predictions:
        parts = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            chats = [self._tokenizer.encode(text) for text in texts[start : start + _TEXTS_AT_ONCE]]
            completions = self._generator.complete(chats, draft=draft)
            parts.append(read_completions(completions, self._prompt.labels))
        return Predictions.joined(parts)

    def _predict_pairs(self, texts: Sequence[Text], draft: bool) -> Predictions:
        return self._predict(texts, draft)

    def visible(self, text: str) -> tuple[int, int]:
        if "{text_pair}" in self._prompt.template:
            return super().visible(text)
        return self._tokenizer.visible(text)
