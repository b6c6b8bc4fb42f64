"""Paraphrases of sentences from a sequence-to-sequence model. Many drift, so callers filter."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import regex
import torch

from textarmor.core.caching import per_run
from textarmor.core.edits import Edit, apply
from textarmor.runtime import hub
from textarmor.runtime.batching import batches
from textarmor.runtime.device import fastest_dtype
from textarmor.text import english
from textarmor.text.words import Word, find_words, match_case, stretch

MODEL = "google/flan-t5-base"
_PROMPT = "Paraphrase this sentence: {}"
_BEAMS = 4
_LONGEST_COPY = 4  # tokens in a row; left alone, the model mostly repeats its input
_BATCH_TOKENS = 512
_CLAUSE = regex.compile(
    r"\S+(?:\s+\S+){5,}?(?=\s*(?:[,;:]|--|\.\.\.)\s(?:\s*\S+\s){5})|\S.*", regex.S
)
_PUNCTUATION = " \t\n,;:.!?-"


def clauses(sentence: str) -> list[Word]:
    """Stretches of six words or more. Given a long sentence, the model summarises it instead."""
    found = []
    for match in _CLAUSE.finditer(sentence):
        if body := match[0].strip(_PUNCTUATION):
            start = sentence.index(body, match.start())
            found.append(stretch(sentence, start, start + len(body)))
    return found


def fitted(clause: str, paraphrases: Sequence[str]) -> list[str]:
    """Each paraphrase as written, and with the words put back that it merely left out."""
    old = find_words(clause)
    fits = []
    for paraphrase in paraphrases:
        text = paraphrase.strip(_PUNCTUATION)
        new = find_words(text)
        if not text or _lowered(new) == _lowered(old):
            continue
        if new and new[0].text.lower() in english.FUNCTION_WORDS - {"i"}:
            text = match_case(text[0].lower(), clause[0]) + text[1:]
        fits += [text, apply(clause, _replacements(old, find_words(text)))]
    return [text for text in dict.fromkeys(fits) if text != clause]


def _lowered(words: Sequence[Word]) -> list[str]:
    return [word.text.lower() for word in words]


def _replacements(old: Sequence[Word], new: Sequence[Word]) -> tuple[Edit, ...]:
    """The runs of old words that new ones replace, unless that loses more than one word."""
    matcher = SequenceMatcher(None, _lowered(old), _lowered(new), autojunk=False)
    edits = []
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        removed = old[old_start:old_end]
        added = new[new_start:new_end]
        if kind == "replace" and len(removed) <= len(added) + 1:
            replacement = added[0].source[added[0].start : added[-1].end]
            edits.append(Edit(removed[0].start, removed[-1].end, replacement))
    return tuple(edits)


class Paraphraser:
    """Writes paraphrases by beam search, so that they depend on no seed and can be kept."""

    def __init__(self, name: str, device: torch.device) -> None:
        network = hub.load_network("AutoModelForSeq2SeqLM", name, dtype=fastest_dtype(device))
        self._network = network.to(device).eval()
        self._tokenizer = hub.load_tokenizer(name)
        self._prompt = _PROMPT if "t5" in network.config.model_type else "{}"
        self.written: dict[str, list[str]] = {}

    def paraphrase(self, sentences: Sequence[str]) -> list[list[str]]:
        """A few paraphrases of each sentence."""
        new = [sentence for sentence in sentences if sentence not in self.written]
        prompts = [self._prompt.format(sentence) for sentence in new]
        lengths = [len(ids) for ids in self._tokenizer(prompts).input_ids] if new else []
        for batch in batches(lengths, _BATCH_TOKENS, _BATCH_TOKENS // 4):
            texts = self._generate([prompts[i] for i in batch])
            for place, index in enumerate(batch):
                beams = texts[place * _BEAMS : (place + 1) * _BEAMS]
                self.written[new[index]] = [text.strip() for text in beams if text.strip()]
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


@per_run
def load_paraphraser(name: str, device: torch.device) -> Paraphraser:
    """The run's paraphraser of this name."""
    return Paraphraser(name, device)
