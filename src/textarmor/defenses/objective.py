"""DUAL-ARMOR's loss: adversarial training on searched edits, and the internal-noise regulariser."""

from collections.abc import Sequence
from itertools import batched, islice

import numpy as np
import torch
from torch import Tensor

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.core.dataset import Example
from textarmor.core.edits import Candidate, Edit
from textarmor.core.errors import InputError
from textarmor.defenses.editor import Change, Editor, combined
from textarmor.defenses.options import DefenseOptions
from textarmor.defenses.shortlist import Shortlister
from textarmor.defenses.variants import SEMANTIC, TYPO
from textarmor.models.architectures.transformer import pretrained_config
from textarmor.runtime.encoder import Encoder, Inputs, differentiating
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.tasks.loss import IGNORED, EncodedExample, Loss
from textarmor.text.words import word_spans
from textarmor.training.objective import Objective
from textarmor.training.problem import Problem
lazy from textarmor.defenses.paraphrases import paraphrased

NOISE = 2
"""The third term of the loss, after `SEMANTIC` and `TYPO`."""

_NOISE_SCALE = 0.3  # the noise's standard deviation, relative to that of the embeddings
_PRETRAINED_CONSISTENCY = 19.0
_OWN_CONSISTENCY = 0.5
_MOST_EDITS = 3
_RANDOM_TYPO_SHARE = 0.1  # in a row with typos, the chance of a random typo in each other word
_PARAPHRASE_SHARE = 0.5  # how often a row's paraphrase, if it has one, replaces its semantic edits
_VALIDATION_BATCH = 64


class DualArmor(Objective):
    """The clean loss, and for each row one of three more terms: semantic edits, typos or noise.

    Each row draws its term, weighted to keep the expectation of the whole loss. The clean pass's
    gradient makes a shortlist of edits, and forward passes choose among those.
    """

    def __init__(
        self,
        task: Loss,
        training: Problem,
        validation: Problem,
        rng: np.random.Generator,
        options: DefenseOptions,
        editor: Editor,
    ) -> None:
        if not task.encoder.has_gradients:
            raise InputError(
                f"A {type(task.encoder.network).__name__} has no gradients, which hardening needs "
                "to choose its edits. Harden a model of another family, such as BERT or RoBERTa."
            )
        super().__init__(task, training, validation, rng)
        self._hardening = hardening_of(training.task)
        self._options = options
        self._consistency = _consistency(options, self.encoder)
        self._rows = training.examples
        self._editor = editor
        self._shortlister = Shortlister(self.encoder, self._editor)
        edit_weights = [self._editor.weights.get(kind, 0) for kind in (SEMANTIC, TYPO)]
        self._term_weights = np.array([*edit_weights, options.gamma])
        self._paraphrases = self._paraphrase(training) if options.paraphrases else {}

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
        gradients = embeddings.grad.float().cpu().numpy()
        return clean_loss.detach() + self._perturbed_loss(rows, gradients, outputs.detach())

    def _perturbed_loss(self, rows: Ints, gradients: Floats, clean_outputs: Tensor) -> Tensor:
        """The loss of these rows, each under one term that it draws."""
        examples = [self.examples[row] for row in rows]
        total_weight = self._term_weights.sum()
        # A row's term is SEMANTIC, TYPO or NOISE, drawn in proportion to the terms' weights.
        terms = self.rng.choice(3, len(rows), p=self._term_weights / total_weight)
        edited = self._edited(rows, gradients, terms)
        outputs = self.outputs(_with_noise(self._embedded(edited), terms == NOISE))

        divergences = self._divergences(clean_outputs, examples, outputs, edited)
        label_losses = self.task_loss.losses(outputs, edited)
        edit_losses = (label_losses + self._consistency * divergences) / (1 + self._consistency)
        noisy = torch.from_numpy(terms == NOISE).to(outputs.device)
        loss: Tensor = total_weight * torch.where(noisy, divergences, edit_losses).mean()
        return loss

    def _edited(self, rows: Ints, gradients: Floats, terms: Ints) -> list[EncodedExample]:
        """Each row with the worst edits of its term, and for typos with some random ones too."""
        originals = [self._rows[row] for row in rows]
        corrected = self._editor.drawn_corrections(terms)
        rankings = self._search(originals, gradients, terms, corrected)
        changes = []
        for i, example in enumerate(originals):
            edits = combined(rankings[i], int(self.rng.integers(1, _MOST_EDITS + 1)))
            if terms[i] == TYPO:
                edits = self._with_random_typos(example.text, edits)
            changes.append(Change(example, edits, corrected[i]))
        edited = self.task_loss.encode(self._editor.applied(changes))
        for i, row in enumerate(rows):
            paraphrases = self._paraphrases.get(row)
            if terms[i] == SEMANTIC and paraphrases and self.rng.random() < _PARAPHRASE_SHARE:
                edited[i] = paraphrases[self.rng.integers(len(paraphrases))]
            if _target_count(edited[i]) != _target_count(self.examples[row]):
                edited[i] = self.examples[row]
        return edited

    def _search(
        self, examples: Sequence[Example], gradients: Floats, terms: Ints, corrected: Masks
    ) -> list[list[Edit]]:
        """Single edits of each example, the one that raises its loss most first."""
        guesses = self._shortlister.shortlists(examples, gradients, terms)
        # The gradient cannot tell what a guard will misread.
        for i in np.flatnonzero(corrected).tolist():
            guesses[i] = self._editor.redrawn(examples[i].text, guesses[i])
        if not self._options.search:
            return guesses
        tries = [edits[: self._options.search] for edits in guesses]
        changes = [
            Change(example, (edit,), corrected[i])
            for i, example in enumerate(examples)
            for edit in tries[i]
        ]
        losses = iter(self.losses(self.task_loss.encode(self._editor.applied(changes))))
        return [
            [edits[i] for i in np.argsort(list(islice(losses, len(edits))))[::-1]]
            for edits in tries
        ]

    def _with_random_typos(self, text: str, edits: Candidate) -> Candidate:
        words = word_spans(text)
        drawn = np.flatnonzero(self.rng.random(len(words)) < _RANDOM_TYPO_SHARE)
        typos = [edit for i in drawn for edit in self._editor.proposals(text, words[i], TYPO, 1)]
        return combined(typos, len(words), edits)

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
        """The mean loss of the held-out rows, both clean and with their worst edit.

        Edited rows alone would favour an early model that is sure of nothing.
        """
        rows = self.validation.examples
        if not (rows and self._editor.weights and self._options.adversarial_stopping):
            return super().validation_loss()
        by_length = sorted(rows, key=lambda example: len(example.text))
        edited = []
        for batch in batched(by_length, _VALIDATION_BATCH, strict=False):
            edited += self._attacked(batch)
        return float(self.losses(self.task_loss.encode([*rows, *edited])).mean())

    def _attacked(self, rows: Sequence[Example]) -> list[Example]:
        """A batch of validation rows, each with its worst edit."""
        examples = self.task_loss.encode(rows)
        with differentiating():
            inputs = self._embedded(examples)
            loss = self.task_loss.losses(self.outputs(inputs), examples).sum()
            (gradients,) = torch.autograd.grad(loss, inputs["inputs_embeds"])
        kinds = np.resize(list(self._editor.weights), len(rows))  # the rows take the kinds in turn
        bare = np.zeros(len(rows), bool)
        rankings = self._search(rows, gradients.float().cpu().numpy(), kinds, bare)
        worst = [combined(edits, 1) for edits in rankings]
        return self._editor.applied(list(map(Change, rows, worst, strict=True)))

    def _embedded(self, examples: Sequence[EncodedExample]) -> Inputs:
        """The batch's inputs, with embeddings to differentiate by."""
        inputs = self.inputs(examples)
        embeddings = self.network.get_input_embeddings()(inputs["input_ids"]).requires_grad_()
        return {**inputs, "inputs_embeds": embeddings}


def _consistency(options: DefenseOptions, encoder: Encoder) -> float:
    """The weight of the clean answer in what an edited text learns.

    A pretrained network soon answers well, and the labels of damaged texts only cost it accuracy.
    One that starts from nothing needs those labels.
    """
    if options.consistency is not None:
        return options.consistency
    return _OWN_CONSISTENCY if pretrained_config(encoder) is None else _PRETRAINED_CONSISTENCY


def _target_count(example: EncodedExample) -> int:
    """An edit that splits a tagged word, or pushes one past the length limit, changes this."""
    return int(np.count_nonzero(example.targets != IGNORED))


def _with_noise(inputs: Inputs, rows: Masks) -> Inputs:
    """The inputs with Gaussian noise on the embeddings of these rows."""
    embeddings = inputs["inputs_embeds"]
    noisy = torch.from_numpy(rows).to(embeddings.device)
    noise = torch.zeros_like(embeddings)
    noise[noisy] = torch.randn_like(noise[noisy]) * _NOISE_SCALE * embeddings[0].detach().std()
    return {**inputs, "inputs_embeds": embeddings + noise}
