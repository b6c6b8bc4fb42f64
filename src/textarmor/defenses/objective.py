"""DUAL-ARMOR's loss: token-aware adversarial training, and the internal-noise regulariser."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textarmor.core.arrays import Ints
from textarmor.core.errors import InputError
from textarmor.defenses.options import DefenseOptions
from textarmor.defenses.paraphrases import paraphrased
from textarmor.defenses.sanitiser import Sanitiser
from textarmor.defenses.swaps import SEMANTIC, TYPO, Swaps
from textarmor.runtime.encoder import Inputs, differentiating
from textarmor.tasks.loss import EncodedExample, Loss
from textarmor.training.objective import Objective
from textarmor.training.problem import Problem

NOISE = 2
_NOISE_SCALE = 0.3  # of an embedding's typical value
_SHARE = 0.75  # of a batch's rows, which draw a term
_MOST_EDITS, _TOKENS_PER_EDIT = (3, 6), 6  # in a row, for short texts and for long ones
_SCATTER = 0.2  # of the other words of a row with typos, which get random ones
_SANITISED = 4  # one training text in so many
_VALIDATION_BATCH = 64


class DualArmor(Objective):
    """Most rows draw one of the three extra terms, weighted to keep their expectation.

    The clean pass's own gradient chooses the edits, so a step costs under two passes.
    """

    def __init__(
        self,
        task: Loss,
        learn: Problem,
        held: Problem,
        rng: np.random.Generator,
        defence: DefenseOptions,
        sanitiser: Sanitiser | None,
    ) -> None:
        if not task.encoder.has_gradients:
            raise InputError(
                f"A {type(task.encoder.network).__name__} has no gradients, which hardening needs "
                "to choose its edits. Harden a model of another family, such as BERT or RoBERTa."
            )
        if sanitiser and learn.task.unit == "text":
            examples = list(learn.examples)
            examples[::_SANITISED] = [
                e._replace(text=sanitiser.clean(e.text)) for e in examples[::_SANITISED]
            ]
            learn = replace(learn, examples=examples)
        super().__init__(task, learn, held, rng)
        self._defence = defence
        self._weights = np.array([defence.alpha, defence.beta or 0, defence.gamma])
        self._kinds = [kind for kind in (SEMANTIC, TYPO) if self._weights[kind]]
        self._swaps = Swaps(self.encoder, self.lessons, sanitiser, self._kinds, rng)
        self._paraphrases: dict[int, list[EncodedExample]] = {}
        if defence.paraphrases:
            rows = rng.permutation(len(self.lessons))[: defence.paraphrases]
            found = paraphrased(learn[rows].texts, self.encoder.device)
            self._paraphrases = {
                row: task.lessons([learn.examples[row]._replace(text=text) for text in own])
                for row, own in zip(rows.tolist(), found, strict=True)
                if own
            }
        self._most_edits = int(np.clip(np.median(self.lengths) // _TOKENS_PER_EDIT, *_MOST_EDITS))
        self._longest = getattr(self.encoder.tokenizer, "max_tokens", None) or np.inf

    def loss(self, rows: Ints) -> Tensor:
        if not self._weights.any():
            return super().loss(rows)
        lessons = [self.lessons[i] for i in rows]
        ids, inputs = self._embedded(lessons)
        inputs["inputs_embeds"].retain_grad()
        outputs = self.outputs(inputs)
        clean = self.task.losses(outputs, lessons).mean() + self.penalty()
        clean.backward()

        drawn = np.sort(self.rng.permutation(len(rows))[: math.ceil(_SHARE * len(rows))])
        slopes = inputs["inputs_embeds"].grad
        assert slopes is not None
        width = self.lengths[rows[drawn]].max()
        kept = torch.from_numpy(drawn), slice(width)
        before = outputs.detach()[kept if outputs.ndim == 3 else kept[0]]
        return clean.detach() + self._extra(rows[drawn], ids[kept], slopes[kept], before)

    def _extra(self, rows: Ints, ids: Tensor, slopes: Tensor, outputs: Tensor) -> Tensor:
        lessons = [self.lessons[i] for i in rows]
        terms = self.rng.choice(3, len(lessons), p=self._weights / self._weights.sum())
        edits = self.rng.integers(1, self._most_edits + 1, len(lessons)) * (terms != NOISE)
        kinds, scatter = terms % NOISE, _SCATTER * (terms == TYPO)
        edited = self._cut(self._swaps.worst(lessons, ids, slopes, kinds, edits, scatter), lessons)
        for i in np.flatnonzero(terms == SEMANTIC):
            if (own := self._paraphrases.get(rows[i])) and self.rng.random() < 0.5:
                edited[i] = own[self.rng.integers(len(own))]
        inputs = self._embedded(edited)[1]
        embedded, noisy = inputs["inputs_embeds"], torch.from_numpy(terms == NOISE).to(ids.device)
        noise = torch.zeros_like(embedded)
        noise[noisy] = torch.randn_like(noise[noisy]) * _NOISE_SCALE * embedded[0].detach().std()
        attacked = self.outputs({**inputs, "inputs_embeds": embedded + noise})

        (before, owners), (after, _) = (
            self.task.taught(outputs, lessons),
            self.task.taught(attacked, edited),
        )
        gaps = functional.kl_div(after.log_softmax(1), before.softmax(1), reduction="none").sum(
            dim=1
        )
        drift = gaps.new_zeros(len(lessons)).index_add(0, owners, gaps) * self.task.share
        wrong = self.task.losses(attacked, edited) + self._defence.consistency * drift
        total: Tensor = self._weights.sum() * torch.where(noisy, drift, wrong).mean()
        return total

    def validation_loss(self) -> float | None:
        """On held-out rows as they are and with their worst edits, of each kind in turn.

        Edited rows alone would favour an early model that is sure of nothing.
        """
        if not (self.held.examples and self._kinds and self._defence.adversarial_stopping):
            return super().validation_loss()
        lessons = sorted(self.task.lessons(self.held.examples), key=lambda row: len(row.tokens.ids))
        edited = []
        for start in range(0, len(lessons), _VALIDATION_BATCH):
            part = lessons[start : start + _VALIDATION_BATCH]
            with differentiating():
                ids, inputs = self._embedded(part)
                loss = self.task.losses(self.outputs(inputs), part).sum()
                (slopes,) = torch.autograd.grad(loss, inputs["inputs_embeds"])
            kinds = np.resize(self._kinds, len(part))
            edits, scatter = np.full(len(part), 2), np.zeros(len(part))
            edited += self._cut(self._swaps.worst(part, ids, slopes, kinds, edits, scatter), part)
        return self.mean_loss([*lessons, *edited])

    def _embedded(self, lessons: Sequence[EncodedExample]) -> tuple[Tensor, Inputs]:
        inputs = self.inputs(lessons)
        ids = inputs["input_ids"]
        embedded = self.network.get_input_embeddings()(ids).requires_grad_()
        return ids, {**inputs, "inputs_embeds": embedded}

    def _cut(
        self, edited: Sequence[EncodedExample], lessons: Sequence[EncodedExample]
    ) -> list[EncodedExample]:
        return [self.task.cut(*pair, self._longest) for pair in zip(edited, lessons, strict=True)]
