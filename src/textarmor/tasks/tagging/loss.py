"""How a network learns the tags of words."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textarmor.core.dataset import Example
from textarmor.runtime.batching import Window, pad
from textarmor.runtime.pretrained import Subwords
from textarmor.tasks.loss import IGNORED, EncodedExample, Loss
from textarmor.tasks.tagging.entities import tags_of
from textarmor.tasks.tagging.network import first_tokens, words_of


class TaggingLoss(Loss):
    """Cross-entropy at the first token of each word."""

    share = 1 / 15  # a fixed factor, not a mean, so words of long and short sentences count alike

    def encode(self, examples: Sequence[Example]) -> list[EncodedExample]:
        assert isinstance(self.encoder.tokenizer, Subwords)
        windows = self.encoder.tokenizer.windows([example.text for example in examples])
        first_windows = [text_windows[0] for text_windows in windows]
        return list(map(self._encode, examples, first_windows, strict=True))

    def _encode(self, example: Example, window: Window) -> EncodedExample:
        words = words_of(example.text, tokenised=True)
        tags = [self._index.get(tag, IGNORED) for tag in tags_of(words, example.label)]
        word_indices, token_indices = first_tokens(window, words)
        targets = np.full(len(window.spans), IGNORED)
        targets[token_indices] = np.array(tags)[word_indices]
        return EncodedExample(window.tokens, targets)

    def losses(self, outputs: Tensor, batch: Sequence[EncodedExample]) -> Tensor:
        logits = outputs.float().transpose(1, 2)
        by_token = functional.cross_entropy(logits, self._targets(batch), reduction="none")
        return by_token.sum(dim=1) * self.share

    def supervised_logits(
        self, outputs: Tensor, batch: Sequence[EncodedExample]
    ) -> tuple[Tensor, Tensor]:
        has_target = self._targets(batch) != IGNORED
        return outputs[has_target].float(), has_target.nonzero()[:, 0]

    def _targets(self, batch: Sequence[EncodedExample]) -> Tensor:
        rows = [example.targets for example in batch]
        return torch.from_numpy(pad(rows, IGNORED)).to(self.encoder.device)
