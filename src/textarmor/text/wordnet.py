"""The WordNet table. `scripts/build_wordnet_table.py` makes it, and describes its format."""

import lzma
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Synonym(NamedTuple):
    lemma: str
    meant: float
    """The chance that the original word is used in a sense that this one shares."""
    understood: float
    """The chance that this word is read in such a sense."""
    closeness: float
    """The cosine of the two words' embeddings, which sees that a shared sense is obscure."""


class Entry(NamedTuple):
    uses: int
    synonyms: tuple[Synonym, ...]
    antonyms: frozenset[str]


@cache
def table() -> dict[str, str]:
    packed = (files("textarmor.text") / "resources/wordnet.tsv.xz").read_bytes()
    return dict(line.partition("\t")[::2] for line in lzma.decompress(packed).decode().splitlines())


def is_phrase(first: str, second: str) -> bool:
    return f"{first} {second}" in table()


def entries(lemma: str) -> dict[str, Entry]:
    """What WordNet holds on a lemma, by part of speech."""
    found = {}
    for field in filter(None, table().get(lemma, "").split("\t")):
        head, synonyms, antonyms = field.split("|")
        pos, uses = head.split()
        parts = (synonym.split(":") for synonym in synonyms.split(",") if synonym)
        found[pos] = Entry(
            int(uses),
            tuple(Synonym(word, *(int(n) / 100 for n in numbers)) for word, *numbers in parts),
            frozenset(antonyms.split(",")),
        )
    return found
