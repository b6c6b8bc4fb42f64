"""Paraphrases of sentences from a sequence-to-sequence model. Many drift, so callers filter."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

import regex
import torch

from textarmor.core.edits import Edit, apply
from textarmor.runtime import hub
from textarmor.runtime.batching import batches
from textarmor.runtime.device import fastest_dtype
from textarmor.text import english
from textarmor.text.words import Word, match_case, stretch, word_spans

MODEL = "google/flan-t5-base"
_PROMPT = "Paraphrase this sentence: {}"
_BEAMS = 4
_LONGEST_COPY = 4  # tokens in a row; left alone, the model mostly repeats its input
_BATCH_TOKENS = 512
_CLAUSE = regex.compile(
    r"\S+(?:\s+\S+){5,}?(?=\s*(?:[,;:]|--|\.\.\.)\s(?:\s*\S+\s){5})|\S.*", regex.S
)
_ENDS = " \t\n,;:.!?-"


def clauses(sentence: str) -> list[Word]:
    """Stretches of six words or more. Given a long sentence, the model summarises it instead."""
    found = []
    for match in _CLAUSE.finditer(sentence):
        if body := match[0].strip(_ENDS):
            start = sentence.index(body, match.start())
            found.append(stretch(sentence, start, start + len(body)))
    return found


def fitted(clause: str, paraphrases: Sequence[str]) -> list[str]:
    """Each paraphrase as written, and with the words put back that it merely left out."""
    spans, found = word_spans(clause), []
    old = [clause[a:b].lower() for a, b in spans]
    for text in filter(None, (paraphrase.strip(_ENDS) for paraphrase in paraphrases)):
        places = word_spans(text)
        new = [text[a:b].lower() for a, b in places]
        if new[:1] and new[0] in english.FUNCTION_WORDS - {"i"}:
            text = match_case(text[0].lower(), clause[0]) + text[1:]
        swaps = tuple(
            Edit(spans[a][0], spans[b - 1][1], text[places[c][0] : places[d - 1][1]])
            for kind, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
            if kind == "replace" and b - a <= d - c + 1
        )
        found += [text, apply(clause, swaps)] if new != old else []
    return [text for text in dict.fromkeys(found) if text != clause]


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
