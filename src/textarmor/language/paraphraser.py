"""Paraphrases of sentences from a sequence-to-sequence model. Many drift, so callers filter."""

from collections.abc import Sequence
from functools import lru_cache

import torch

from textarmor.runtime import hub
from textarmor.runtime.batching import batches
from textarmor.runtime.device import fastest_dtype

MODEL = "google/flan-t5-base"
_PROMPT = "Paraphrase this sentence: {}"
_BEAMS = 4
_LONGEST_COPY = 7  # tokens in a row; left alone, the model mostly repeats its input
_BATCH_TOKENS = 512


class Paraphraser:
    """Beam search, so that a sentence's paraphrases depend on no seed, and can be kept."""

    def __init__(self, name: str, device: torch.device) -> None:
        network = hub.load_network("AutoModelForSeq2SeqLM", name, dtype=fastest_dtype(device))
        self._network, self._tokenizer = network.to(device).eval(), hub.load_tokenizer(name)
        self._prompt = _PROMPT if "t5" in network.config.model_type else "{}"
        self.written: dict[str, list[str]] = {}

    def paraphrase(self, sentences: Sequence[str]) -> list[list[str]]:
        new = [sentence for sentence in sentences if sentence not in self.written]
        prompts = [self._prompt.format(sentence) for sentence in new]
        lengths = [len(ids) for ids in self._tokenizer(prompts).input_ids] if new else []
        for batch in batches(lengths, _BATCH_TOKENS, _BATCH_TOKENS // 4):
            texts = self._generate([prompts[i] for i in batch])
            for place, index in enumerate(batch):
                own = texts[place * _BEAMS : (place + 1) * _BEAMS]
                self.written[new[index]] = [text.strip() for text in own if text.strip()]
        return [self.written[sentence] for sentence in sentences]

    def _generate(self, prompts: list[str]) -> list[str]:
        inputs = self._tokenizer(
            prompts, padding=True, truncation=True, max_length=256, return_tensors="pt"
        ).to(self._network.device)
        with hub.quiet_transformers(), torch.inference_mode():
            outputs = self._network.generate(
                **inputs,
                do_sample=False,
                num_beams=_BEAMS,
                num_return_sequences=_BEAMS,
                early_stopping=True,
                min_length=0,
                encoder_no_repeat_ngram_size=_LONGEST_COPY + 1,
                max_new_tokens=inputs.input_ids.shape[1] + 4,
            )
        return list(self._tokenizer.batch_decode(outputs, skip_special_tokens=True))


@lru_cache(maxsize=1)
def load_paraphraser(name: str, device: torch.device) -> Paraphraser:
    return Paraphraser(name, device)
