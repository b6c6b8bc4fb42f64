"""How a network learns the tags of words."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textarmor.core.dataset import Example
from textarmor.runtime.batching import pad
from textarmor.runtime.pretrained import Subwords
from textarmor.tasks.loss import UNTAUGHT, EncodedExample, Loss
from textarmor.tasks.tagging.entities import tags_of
from textarmor.tasks.tagging.network import first_tokens, words_of


class TaggingLoss(Loss):
    share = 1 / 15  # each word counts alike, however long its sentence is

    def lessons(self, examples: Sequence[Example]) -> list[EncodedExample]:
        assert isinstance(self.encoder.tokenizer, Subwords)
        found = []
        windows = self.encoder.tokenizer.windows([example.text for example in examples])
        for example, (window, *_) in zip(examples, windows, strict=True):
            words = words_of(example.text, tokenised=True)
            tags = [self._index.get(t, UNTAUGHT) for t in tags_of(words, example.label)]
            owners, tokens = first_tokens(window, words)
            targets = np.full(len(window.spans), UNTAUGHT)
            targets[tokens] = np.array(tags)[owners]
            found.append(EncodedExample(window.tokens, targets))
        return found

    def losses(self, outputs: Tensor, lessons: Sequence[EncodedExample]) -> Tensor:
        logits, targets = outputs.float().transpose(1, 2), self._targets(lessons)
        return functional.cross_entropy(logits, targets, reduction="none").sum(dim=1) * self.share

    def taught(self, outputs: Tensor, lessons: Sequence[EncodedExample]) -> tuple[Tensor, Tensor]:
        kept = self._targets(lessons) != UNTAUGHT
        return outputs[kept].float(), kept.nonzero()[:, 0]

    def cut(self, edited: EncodedExample, original: EncodedExample, most: float) -> EncodedExample:
        return edited if len(edited.tokens.ids) <= most else original  # no word may lose its tag

    def _targets(self, lessons: Sequence[EncodedExample]) -> Tensor:
        rows = [lesson.targets for lesson in lessons]
        return torch.from_numpy(pad(rows, UNTAUGHT)).to(self.encoder.device)
