"""The adapter for `zero-shot:ID`: a model of entailment that scores a hypothesis for each label."""

from collections.abc import Sequence
from typing import cast

import numpy as np
lazy from scipy.special import softmax

from textarmor.core.arrays import Floats
from textarmor.core.errors import InputError, listing
from textarmor.core.input import Text
from textarmor.models.adapters.adapter import Request
from textarmor.models.adapters.chat import Prompt
from textarmor.models.adapters.hub_name import folder_or_id
from textarmor.models.adapters.scored import SCORED_MODELS
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import Model
from textarmor.tasks.multilabel.model import MultiLabelModel
from textarmor.tasks.table import TASKS
lazy from textarmor.runtime import hub
lazy from textarmor.runtime.device import pick_device
lazy from textarmor.runtime.encoder import Encoder
lazy from textarmor.runtime.pretrained import Subwords, load_encoder

_PREFIX = "zero-shot:"
_DEFAULT_HYPOTHESIS = "This example is {label}."


def recognises(request: Request) -> bool:
    """Whether the source is a name with the prefix."""
    return isinstance(request.source, str) and request.source.startswith(_PREFIX)


def open_model(request: Request) -> Model:
    """A model that answers as the zero-shot pipeline does. Lists of labels make it multi-label."""
    labels = _labels(request)
    hypotheses = _hypotheses(request, labels)
    name = folder_or_id(request.name.removeprefix(_PREFIX))
    entailment = _entailment_index(name)
    device = pick_device(request.options.device)
    encoder = load_encoder("AutoModelForSequenceClassification", name, device)
    is_exclusive = request.data is None or TASKS[Classifier.task].takes(request.data)
    scorer = _Scorer(encoder, hypotheses, entailment, is_exclusive)
    task = Classifier.task if is_exclusive else MultiLabelModel.task
    model = SCORED_MODELS[task](request.name, labels, scorer, scorer.visible)
    model.reads_instructions = True
    return model


def _labels(request: Request) -> Sequence[str]:
    labels = request.options.label_names or request.known
    if len(labels) < 2 or all(map(str.isdecimal, labels)):
        raise InputError(f"{request.name} needs its labels in words. Give them with --labels.")
    return labels


def _hypotheses(request: Request, labels: Sequence[str]) -> list[str]:
    file = request.options.prompt
    template = _DEFAULT_HYPOTHESIS if file is None else Prompt.read(file, labels).template
    if "{label}" not in template:
        raise InputError(
            f"For a zero-shot model, --prompt holds a hypothesis with {{label}} in it, such as "
            f"{_DEFAULT_HYPOTHESIS!r}, but {file} has none."
        )
    return [template.replace("{label}", label) for label in labels]


def _entailment_index(name: str) -> int:
    classes = hub.load_config(name).id2label or {}
    for index, label in classes.items():
        if str(label).lower().startswith("entail"):
            return int(index)
    raise InputError(
        f"{name} has the classes {listing(classes.values())}, and none is entailment. A zero-shot "
        "classifier needs a model of natural language inference, such as facebook/bart-large-mnli."
    )


class _Scorer:
    """Scores each label by whether the text entails its hypothesis.

    With one class for each text, the softmax runs over the labels' entailment logits. In
    multi-label data, it runs over each label's own entailment and contradiction.
    """

    def __init__(
        self, encoder: Encoder, hypotheses: Sequence[str], entailment: int, is_exclusive: bool
    ) -> None:
        self._encoder = encoder
        self._hypotheses = hypotheses
        self._entailment = entailment
        self._is_exclusive = is_exclusive
        tokenizer = cast(Subwords, encoder.tokenizer)
        longest = max(len(row.ids) for row in tokenizer.encode([("", h) for h in hypotheses]))
        # The room for a text beside the longest hypothesis, with a single text's special tokens.
        room = tokenizer.max_tokens - longest + tokenizer.whole.num_special_tokens_to_add(False)
        self._premises = Subwords(tokenizer.original, encoder.network, room)

    def __call__(self, texts: Sequence[Text], draft: bool) -> Floats:
        if not all(isinstance(text, str) for text in texts):
            raise InputError("A zero-shot model reads single texts, and not pairs.")
        pairs = [(str(text), hypothesis) for text in texts for hypothesis in self._hypotheses]
        logits = self._encoder.run(pairs, draft=draft).astype(np.float64)
        logits = logits.reshape(len(texts), len(self._hypotheses), -1)
        if self._is_exclusive:
            return cast(Floats, softmax(logits[:, :, self._entailment], axis=1))
        contradiction = -1 if self._entailment == 0 else 0
        both = softmax(logits[:, :, [contradiction, self._entailment]], axis=2)
        return cast(Floats, both[:, :, 1])

    def visible(self, text: str) -> tuple[int, int]:
        """The span of the text that fits beside every hypothesis."""
        return self._premises.visible(text)
