"""Paraphrases of training texts, made beforehand, as one more source of semantic edits."""

from collections.abc import Sequence

import torch

from textarmor.attacks.rules import keep_statement
from textarmor.core.edits import Edit, apply
from textarmor.text.judge import FILTER, load_judge
from textarmor.text.paraphraser import MODEL, clauses, fitted, load_paraphraser
from textarmor.text.words import sentences

_LONGEST = 400  # characters; given more, the model summarises


def paraphrased(texts: Sequence[str], device: torch.device) -> list[list[str]]:
    """Each text with its first clause put in other ways, which entail it and are entailed by it."""
    firsts = {}
    for text in texts:
        for sentence in sentences(text)[:1]:
            for part in clauses(sentence.text[:_LONGEST])[:1]:
                firsts[text] = sentence.start + part.start, part
    written = load_paraphraser(MODEL, device).paraphrase([p.text for _, p in firsts.values()])
    changes = [
        (text, (Edit(start, start + len(part.text), new),))
        for (text, (start, part)), options in zip(firsts.items(), written, strict=True)
        for new in keep_statement(part, fitted(part.text, options))
    ]
    found: dict[str, list[str]] = {text: [] for text in texts}
    for change, kept in zip(
        changes, load_judge(device, FILTER).keeps_meaning(changes), strict=True
    ):
        if kept:
            found[change[0]].append(apply(*change))
    return [found[text] for text in texts]
