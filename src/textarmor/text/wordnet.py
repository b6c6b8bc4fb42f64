"""The WordNet tables. `scripts/build_wordnet_table.py` makes them, and describes their format."""

import lzma
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Synonym(NamedTuple):
    """A synonym of a word, and how safely it can stand for it."""

    lemma: str
    meant: float
    """The chance that the original word is used in a sense that the synonym shares."""
    understood: float
    """The chance that the synonym is read in such a sense."""
    closeness: float
    """The cosine of the two words' embeddings. It is low when their shared sense is obscure."""


class Entry(NamedTuple):
    """A lemma as one part of speech."""

    uses: int
    """Its smoothed count in WordNet's tagged corpus."""
    synonyms: tuple[Synonym, ...]
    antonyms: frozenset[str]


@cache
def _table(name: str = "wordnet") -> dict[str, str]:
    """The rest of each line by its first field. A line is parsed only when it is asked for."""
    packed = (files("textarmor.text") / f"resources/{name}.tsv.xz").read_bytes()
    return dict(line.partition("\t")[::2] for line in lzma.decompress(packed).decode().splitlines())


def is_phrase(first: str, second: str) -> bool:
    """Whether the two words are a fixed phrase, such as "ice cream"."""
    return f"{first} {second}" in _table()


def entries(lemma: str) -> dict[str, Entry]:
    """What WordNet holds on a lemma, by part of speech."""
    by_pos = {}
    for field in filter(None, _table().get(lemma, "").split("\t")):
        head, synonyms, antonyms = field.split("|")
        pos, uses = head.split()
        by_pos[pos] = Entry(
            uses=int(uses),
            synonyms=tuple(_synonym(part) for part in synonyms.split(",") if part),
            antonyms=frozenset(antonyms.split(",")),
        )
    return by_pos


def _synonym(part: str) -> Synonym:
    lemma, *percentages = part.split(":")
    return Synonym(lemma, *(int(percentage) / 100 for percentage in percentages))


def relatives(lemma: str, pos: str) -> dict[str, float]:
    """The common words that are broader than a lemma, narrower, or similar to it.

    Each has the chance that the lemma is used in a sense to which it is so related.
    """
    parts = (part.split(":") for part in _table("relatives").get(f"{lemma} {pos}", "").split())
    return {word: int(percentage) / 100 for word, percentage in parts}
