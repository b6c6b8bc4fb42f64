"""Runs the real Charmer (github.com/LIONS-EPFL/Charmer) from a clone, with its published settings.

A full run takes a CPU about an hour, so the network skips what cannot change Charmer's outcome:
tokens that it has seen, and the rest of a step once some text is wrong. Charmer's queries are
counted in full, and its time is that of the queries that ran, scaled up by their tokens.
"""

import sys
import time
from collections import Counter
from importlib import import_module
from itertools import batched
from pathlib import Path
from types import SimpleNamespace

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

MOST_EDITS = 2
SETTINGS = SimpleNamespace(  # those of its scripts/run_sst.sh, and its defaults
    attack_name="charmer",
    k=MOST_EDITS,
    n_positions=20,
    select_pos_mode="batch",
    loss="margin",
    pga=0,
    dataset="sst",
    device=torch.device("cpu"),
    llm=False,
    checker=None,
    repeat_words=1,
    min_word_length=0,
    modif_start=1,
    modif_end=1,
)


class Skipping(torch.nn.Module):
    """A network, for Charmer's attack on one text of this label."""

    def __init__(self, network: torch.nn.Module, label: int) -> None:
        super().__init__()
        self.network = network
        self.label = label
        self.logits: dict[tuple[int, ...], torch.Tensor] = {}
        self.broken = False
        self.steps = [Counter()]
        """What each of Charmer's edits has cost."""

    def forward(self, input_ids, attention_mask, token_type_ids=None):
        costs = self.steps[-1]
        costs.update(queries=len(input_ids), tokens=input_ids.numel())
        rows = zip(input_ids, attention_mask, strict=True)
        keys = [tuple(ids[mask.bool()].tolist()) for ids, mask in rows]
        unseen = {key: row for row, key in enumerate(keys) if key not in self.logits}
        for batch in batched(unseen.values(), 32, strict=False):
            if self.broken:
                break
            chosen = list(batch)
            start = time.process_time()
            logits = self.network(input_ids[chosen], attention_mask[chosen]).logits
            costs.update(seconds=time.process_time() - start, run=input_ids[chosen].numel())
            self.logits |= zip((keys[row] for row in chosen), logits, strict=True)
            self.broken = bool((logits.argmax(dim=1) != self.label).any())
        if len(keys) == 1:  # Charmer ends a step by checking its best text
            self.steps.append(Counter())
        right = 100.0 * torch.eye(2)[self.label]
        return SimpleNamespace(logits=torch.stack([self.logits.get(key, right) for key in keys]))


class Charmer:
    """Charmer against one model, with the characters of the given texts as its alphabet."""

    def __init__(self, clone: Path, model: str, texts: list[str]) -> None:
        sys.path.insert(0, str(clone))
        self._attacker = import_module("charmer").Charmer
        self._alphabet = import_module("utils").get_vocabulary({"sentence": texts}, "sst")
        self._tokenizer = AutoTokenizer.from_pretrained(model)
        self._network = AutoModelForSequenceClassification.from_pretrained(model).eval()

    def attack(self, text: str, label: int) -> dict:
        """Whether it broke the text, with the queries and CPU seconds of each edit that it made."""
        network = Skipping(self._network, label)
        wrapper = SimpleNamespace(model=network, tokenizer=self._tokenizer)
        attacker = self._attacker(wrapper, SETTINGS)
        attacked, answer = attacker.attack(self._alphabet, text, torch.tensor([label]))
        steps = network.steps[:-1]
        return {
            "text": text,
            "attacked": attacked,
            "broken": answer != label,
            "queries": [step["queries"] for step in steps],
            "seconds": [step["seconds"] * step["tokens"] / step["run"] for step in steps],
        }
