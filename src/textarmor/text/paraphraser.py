"""Paraphrases from a sequence-to-sequence model. Many change the meaning, so callers filter."""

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
# The most tokens in a row that may be copied. Without a limit, the model mostly repeats its input.
_LONGEST_COPY = 4
_BATCH_TOKENS = 512
# Six words or more, up to a pause that over five words follow; or else the rest of the sentence.
_CLAUSE = regex.compile(
    r"\S+(?:\s+\S+){5,}?(?=\s*(?:[,;:]|--|\.\.\.)\s(?:\s*\S+\s){5})|\S.*", regex.S
)
_PUNCTUATION = " \t\n,;:.!?-"


def clauses(sentence: str) -> list[Word]:
    """The sentence cut into clauses, since the model would summarise a long sentence."""
    found = []
    for match in _CLAUSE.finditer(sentence):
        if body := match[0].strip(_PUNCTUATION):
            start = sentence.index(body, match.start())
            found.append(stretch(sentence, start, start + len(body)))
    return found


def fitted(clause: str, paraphrases: Sequence[str]) -> list[str]:
    """Replacements for the clause: each paraphrase as it is, and with dropped words put back."""
    old = find_words(clause)
    fits = []
    for paraphrase in paraphrases:
        text = paraphrase.strip(_PUNCTUATION)
        new = find_words(text)
        if not text or _lowered(new) == _lowered(old):
            continue
        if new and new[0].text.lower() in english.FUNCTION_WORDS - {"i"}:
            # A function word is no name, so its first letter can take the clause's case.
            text = match_case(text[0].lower(), clause[0]) + text[1:]
        fits += [text, apply(clause, _replacements(old, find_words(text)))]
    return [text for text in dict.fromkeys(fits) if text != clause]


def _lowered(words: Sequence[Word]) -> list[str]:
    return [word.text.lower() for word in words]


def _replacements(old: Sequence[Word], new: Sequence[Word]) -> tuple[Edit, ...]:
    """An edit for each run of old words that new ones replace, unless it loses over one word."""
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
    """Writes paraphrases by beam search, so that they depend on no seed and can be cached."""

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
        for batch in batches(lengths, _BATCH_TOKENS, padding=_BATCH_TOKENS // 4):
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
