"""DUAL-ARMOR's loss: token-aware adversarial training, and the internal-noise regulariser."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched

import numpy as np
import torch
from torch import Tensor

from textarmor.core.arrays import Ints, Masks
from textarmor.core.dataset import Example
from textarmor.core.errors import InputError
from textarmor.core.input import Context
from textarmor.defenses.options import DefenseOptions
from textarmor.defenses.sanitiser import Sanitiser
from textarmor.defenses.swaps import EditPlan, Swaps, fixed_tokens
from textarmor.defenses.variants import SEMANTIC, TYPO
from textarmor.runtime.encoder import Inputs, differentiating
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.tasks.loss import EncodedExample, Loss
from textarmor.training.objective import Objective
from textarmor.training.problem import Problem
lazy from textarmor.defenses.paraphrases import paraphrased

NOISE = 2
"""The third term of the loss, after `SEMANTIC` and `TYPO`."""

_NOISE_SCALE = 0.3  # the noise's standard deviation, relative to that of the embeddings
_PERTURBED_SHARE = 0.75  # the share of a batch's rows that are also learnt perturbed
_EDITS_IN_SHORT_TEXTS = 3
_EDITS_IN_LONG_TEXTS = 6
_TOKENS_PER_EDIT = 6
_RANDOM_TYPO_SHARE = 0.2  # in a row with typos, the chance of a random typo in each other word
_PARAPHRASE_SHARE = 0.5  # how often a row's paraphrase, if it has one, replaces its semantic edits
_SANITISE_EVERY = 4  # every fourth training text goes through the sanitiser
_VALIDATION_BATCH = 64
_VALIDATION_EDITS = 2


class DualArmor(Objective):
    """The clean loss, and for most rows one of three more terms: semantic edits, typos or noise.

    Each row draws its term, weighted to keep the expectation of the whole loss. The clean pass's
    gradient chooses the edits, so a step costs under two passes.
    """

    def __init__(
        self,
        task: Loss,
        training: Problem,
        validation: Problem,
        rng: np.random.Generator,
        options: DefenseOptions,
        sanitiser: Sanitiser | None,
    ) -> None:
        if not task.encoder.has_gradients:
            raise InputError(
                f"A {type(task.encoder.network).__name__} has no gradients, which hardening needs "
                "to choose its edits. Harden a model of another family, such as BERT or RoBERTa."
            )
        self._hardening = hardening_of(training.task)
        if sanitiser and self._hardening.label_survives_rewriting:
            training = _partly_sanitised(training, sanitiser)
        super().__init__(task, training, validation, rng)
        self._options = options
        self._rows = training.examples
        self._term_weights = np.array([options.alpha, options.beta or 0, options.gamma])
        self._edit_kinds = [kind for kind in (SEMANTIC, TYPO) if self._term_weights[kind]]
        self._swaps = Swaps(
            self.encoder, self._hardening, self.examples, sanitiser, self._edit_kinds, rng
        )
        self._paraphrases = self._paraphrase(training) if options.paraphrases else {}
        edits = np.median(self.lengths) // _TOKENS_PER_EDIT
        self._most_edits = int(np.clip(edits, _EDITS_IN_SHORT_TEXTS, _EDITS_IN_LONG_TEXTS))

    def _paraphrase(self, training: Problem) -> dict[int, list[EncodedExample]]:
        """The paraphrases of some random rows, by row."""
        rows = self.rng.permutation(len(self.examples))[: self._options.paraphrases]
        paraphrases = paraphrased(training[rows].texts, self.encoder.device)
        return {
            row: self.task_loss.encode(
                [training.examples[row]._replace(text=text) for text in texts]
            )
            for row, texts in zip(rows.tolist(), paraphrases, strict=True)
            if texts
        }

    def loss(self, rows: Ints) -> Tensor:
        """The batch's loss. Its clean part is already backpropagated, and so is detached."""
        if not self._term_weights.any():
            return super().loss(rows)
        examples = [self.examples[row] for row in rows]
        inputs = self._embedded(examples)
        embeddings = inputs["inputs_embeds"]
        embeddings.retain_grad()
        outputs = self.outputs(inputs)
        clean_loss = self.task_loss.losses(outputs, examples).mean() + self.penalty()
        clean_loss.backward()
        assert embeddings.grad is not None

        drawn = np.sort(self.rng.permutation(len(rows))[: math.ceil(_PERTURBED_SHARE * len(rows))])
        indices = torch.from_numpy(drawn)
        width = self.lengths[rows[drawn]].max()
        perturbed_loss = self._perturbed_loss(
            rows[drawn],
            ids=inputs["input_ids"][indices, :width],
            gradients=embeddings.grad[indices, :width],
            clean_outputs=self._hardening.outputs_within(outputs.detach(), int(width))[indices],
        )
        return clean_loss.detach() + perturbed_loss

    def _perturbed_loss(
        self, rows: Ints, ids: Tensor, gradients: Tensor, clean_outputs: Tensor
    ) -> Tensor:
        """The loss of these rows, each under one term that it draws."""
        examples = [self.examples[row] for row in rows]
        total_weight = self._term_weights.sum()
        # A row's term is SEMANTIC, TYPO or NOISE, drawn in proportion to the terms' weights.
        terms = self.rng.choice(3, len(rows), p=self._term_weights / total_weight)
        edited = self._edited(examples, ids, gradients, self._edit_plan(rows, terms))
        for i in np.flatnonzero(terms == SEMANTIC):
            paraphrases = self._paraphrases.get(rows[i])
            if paraphrases and self.rng.random() < _PARAPHRASE_SHARE:
                edited[i] = paraphrases[self.rng.integers(len(paraphrases))]
        outputs = self.outputs(_with_noise(self._embedded(edited), terms == NOISE))

        divergences = self._divergences(clean_outputs, examples, outputs, edited)
        edit_losses = (
            self.task_loss.losses(outputs, edited) + self._options.consistency * divergences
        )
        noisy = torch.from_numpy(terms == NOISE).to(ids.device)
        loss: Tensor = total_weight * torch.where(noisy, divergences, edit_losses).mean()
        return loss

    def _edit_plan(self, rows: Ints, terms: Ints) -> EditPlan:
        counts = self.rng.integers(1, self._most_edits + 1, len(terms))
        return EditPlan(
            kinds=np.where(terms == TYPO, TYPO, SEMANTIC),
            counts=np.where(terms == NOISE, 0, counts),
            random_shares=np.where(terms == TYPO, _RANDOM_TYPO_SHARE, 0),
            fixed=fixed_tokens(self.encoder.tokenizer, [self._rows[row] for row in rows]),
        )

    def _divergences(
        self,
        clean_outputs: Tensor,
        examples: Sequence[EncodedExample],
        edited_outputs: Tensor,
        edited: Sequence[EncodedExample],
    ) -> Tensor:
        """The divergence of each example's perturbed answer from its clean one."""
        clean_logits, rows = self.task_loss.supervised_logits(clean_outputs, examples)
        edited_logits, _ = self.task_loss.supervised_logits(edited_outputs, edited)
        divergences = self._hardening.divergence(clean_logits, edited_logits)
        totals = divergences.new_zeros(len(examples)).index_add(0, rows, divergences)
        return totals * self.task_loss.share

    def validation_loss(self) -> float | None:
        """The mean loss of the held-out rows, both clean and with their worst edits.

        Edited rows alone would favour an early model that is sure of nothing.
        """
        if not (
            self.validation.examples and self._edit_kinds and self._options.adversarial_stopping
        ):
            return super().validation_loss()
        rows = self.validation.examples
        examples = self.task_loss.encode(rows)
        order = sorted(range(len(rows)), key=lambda i: len(examples[i].tokens.ids))
        edited = []
        for batch in batched(order, _VALIDATION_BATCH, strict=False):
            edited += self._attacked([rows[i] for i in batch], [examples[i] for i in batch])
        return self.mean_loss([*(examples[i] for i in order), *edited])

    def _attacked(
        self, rows: Sequence[Example], examples: Sequence[EncodedExample]
    ) -> list[EncodedExample]:
        """A batch of validation rows with their worst edits."""
        with differentiating():
            inputs = self._embedded(examples)
            loss = self.task_loss.losses(self.outputs(inputs), examples).sum()
            (gradients,) = torch.autograd.grad(loss, inputs["inputs_embeds"])
        plan = EditPlan(
            kinds=np.resize(self._edit_kinds, len(examples)),  # the rows take the kinds in turn
            counts=np.full(len(examples), _VALIDATION_EDITS),
            random_shares=np.zeros(len(examples)),
            fixed=fixed_tokens(self.encoder.tokenizer, rows),
        )
        return self._edited(examples, inputs["input_ids"], gradients, plan)

    def _embedded(self, examples: Sequence[EncodedExample]) -> Inputs:
        """The batch's inputs, with embeddings to differentiate by."""
        inputs = self.inputs(examples)
        embeddings = self.network.get_input_embeddings()(inputs["input_ids"]).requires_grad_()
        return {**inputs, "inputs_embeds": embeddings}

    def _edited(
        self, examples: Sequence[EncodedExample], ids: Tensor, gradients: Tensor, plan: EditPlan
    ) -> list[EncodedExample]:
        """The examples with their worst edits, within the model's length limit.

        A pair may be longer already, where each of its fields has that limit.
        """
        limit = self.encoder.tokenizer.max_tokens or np.inf
        edited = self._swaps.worst(examples, ids, gradients, plan)
        return [
            self.task_loss.cut(new, old, max(limit, len(old.tokens.ids)))
            for new, old in zip(edited, examples, strict=True)
        ]


def _partly_sanitised(problem: Problem, sanitiser: Sanitiser) -> Problem:
    """Sanitise some texts, so that the model learns to cope with the sanitiser's mistakes."""
    examples = list(problem.examples)
    for i in range(0, len(examples), _SANITISE_EVERY):
        examples[i] = _sanitised(examples[i], sanitiser)
    return replace(problem, examples=examples)


def _sanitised(example: Example, sanitiser: Sanitiser) -> Example:
    context = example.context
    if context:
        context = Context(*(tuple(map(sanitiser.clean, fields)) for fields in context))
    return example._replace(text=sanitiser.clean(example.text), context=context)


def _with_noise(inputs: Inputs, rows: Masks) -> Inputs:
    """The inputs with Gaussian noise on the embeddings of these rows."""
    embeddings = inputs["inputs_embeds"]
    noisy = torch.from_numpy(rows).to(embeddings.device)
    noise = torch.zeros_like(embeddings)
    noise[noisy] = torch.randn_like(noise[noisy]) * _NOISE_SCALE * embeddings[0].detach().std()
    return {**inputs, "inputs_embeds": embeddings + noise}
