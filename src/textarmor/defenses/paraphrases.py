"""Paraphrases of training texts, made beforehand, as one more source of semantic edits."""

from collections.abc import Sequence

import torch

from textarmor.attacks.rules import LanguageRules
from textarmor.core.edits import Candidate, Edit, apply
from textarmor.text.judge import FILTER, load_judge
from textarmor.text.languages.english import ENGLISH
from textarmor.text.paraphraser import MODEL, clauses, fitted, load_paraphraser
from textarmor.text.words import Word, sentences

_LONGEST = 400  # characters; given more, the model summarises


def paraphrased(texts: Sequence[str], device: torch.device) -> list[list[str]]:
    """Each text with its first clause put in other ways, which entail it and are entailed by it."""
    proposals = _proposals(texts, device)
    judgements = load_judge(device, FILTER).keeps_meaning(proposals)
    paraphrases: dict[str, list[str]] = {text: [] for text in texts}
    for (text, edits), keeps_meaning in zip(proposals, judgements, strict=True):
        if keeps_meaning:
            paraphrases[text].append(apply(text, edits))
    return [paraphrases[text] for text in texts]


def _proposals(texts: Sequence[str], device: torch.device) -> list[tuple[str, Candidate]]:
    """Each text with each rewording of its first clause that the language rules allow."""
    first_clauses = _first_clauses(texts)
    paraphraser = load_paraphraser(MODEL, device)
    rewordings = paraphraser.paraphrase([clause.text for _, clause in first_clauses.values()])
    rules = LanguageRules(ENGLISH)
    return [
        (text, (Edit(start, start + len(clause.text), rewording),))
        for (text, (start, clause)), options in zip(first_clauses.items(), rewordings, strict=True)
        for rewording in rules.keep_statement(clause, fitted(clause.text, options))
    ]


def _first_clauses(texts: Sequence[str]) -> dict[str, tuple[int, Word]]:
    """For each text that has a clause: where the first one starts, and that clause."""
    return {
        text: (sentence.start + clause.start, clause)
        for text in texts
        for sentence in sentences(text)[:1]
        for clause in clauses(sentence.text[:_LONGEST])[:1]
    }
