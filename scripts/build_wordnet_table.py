"""Make the synonym table from Debian's wordnet-base: python scripts/build_wordnet_table.py

Each line is a lemma, then one tab-separated field for each of its parts of speech:

    POS uses|synonym:meant:understood:closeness,...|antonym,...

`uses` is the lemma's smoothed count in WordNet's tagged corpus. `meant` is the percentage of those
uses in a sense that the synonym shares, and `understood` the percentage of all the synonym's uses
in such a sense. `closeness` is the cosine of the two words' sentence embeddings, in hundredths, or
0 for a word too rare to be in the spelling dictionary. Adjectives that WordNet calls similar count
as synonyms if they are close. A two-word lemma stands alone on its line: it marks a fixed phrase.
"""

import argparse
import lzma
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path

import torch

from textarmor.text.english import frequency_ranks
from textarmor.text.similarity import load_similarity

RESOURCES = Path(__file__).parents[1] / "src/textarmor/text/resources"
FILES = {"NOUN": "noun", "VERB": "verb", "ADJ": "adj", "ADV": "adv"}
CLOSE = 55
SENSE_TYPES = {"1": "NOUN", "2": "VERB", "3": "ADJ", "4": "ADV", "5": "ADJ"}


def records(path: Path) -> list[list[str]]:
    lines = path.read_text().splitlines()
    return [line.partition(" | ")[0].split() for line in lines if not line.startswith(" ")]


def read_senses(folder: Path) -> dict[tuple[str, str], dict[str, float]]:
    """For each lemma and part of speech, the smoothed count of each of its synsets."""
    tagged = Counter()
    for key, rank, count in records(folder / "cntlist.rev"):
        lemma, _, rest = key.partition("%")
        tagged[lemma, SENSE_TYPES[rest[0]], int(rank)] += int(count)
    senses = {}
    for pos, name in FILES.items():
        for lemma, _, count, *rest in records(folder / f"index.{name}"):
            offsets = enumerate(rest[-int(count) :], 1)
            senses[lemma, pos] = {o: tagged[lemma, pos, rank] + 1 / rank for rank, o in offsets}
    return senses


def read_synsets(folder: Path) -> tuple[dict, dict]:
    """The members of each synset, and those it points to as opposite (!) or similar (&)."""
    members, pointers = {}, defaultdict(list)
    for pos, name in FILES.items():
        for offset, _, _, count, *rest in records(folder / f"data.{name}"):
            words = rest[: 2 * int(count, 16) : 2]
            members[pos, offset] = [re.sub(r"\(.*", "", word) for word in words]
            for mark, target in pairwise(rest):
                if mark in ("!", "&"):
                    pointers[pos, offset, mark].append(target)
    return members, pointers


def closeness_of(lemmas: Iterable[str]) -> Callable[[str, str], int]:
    known = sorted(frequency_ranks().keys() & lemmas)
    vectors = dict(zip(known, load_similarity(torch.device("cpu")).embed(known), strict=True))
    return lambda a, b: round(100 * vectors[a] @ vectors[b]) if {a, b} <= vectors.keys() else 0


def build(folder: Path) -> str:
    senses = read_senses(folder)
    members, pointers = read_synsets(folder)
    uses = Counter()
    for (lemma, _), counts in senses.items():
        uses[lemma] += sum(counts.values())
    closeness = closeness_of(uses)

    def field(lemma: str, pos: str) -> str:
        counts = senses[lemma, pos]
        total, meant, shared, antonyms = sum(counts.values()), Counter(), defaultdict(set), set()
        for offset, count in counts.items():
            found = set()
            for synset in (offset, *pointers[pos, offset, "&"]):
                for other in members[pos, synset]:
                    plain = other != lemma and re.fullmatch("[a-z]+(-[a-z]+)?", other)
                    if plain and (synset == offset or closeness(lemma, other) >= CLOSE):
                        found.add(other)
                        shared[other].add(synset)
            meant.update(dict.fromkeys(sorted(found), 100 * count / total))
            antonyms.update(*(members[pos, other] for other in pointers[pos, offset, "!"]))
        synonyms = []
        for word, share in meant.most_common():
            understood = 100 * sum(senses[word, pos][s] for s in sorted(shared[word])) / uses[word]
            synonyms.append(f"{word}:{share:.0f}:{understood:.0f}:{closeness(lemma, word)}")
        opposed = sorted(word for word in antonyms if re.fullmatch("[a-z]+", word))
        return f"{pos} {total:.0f}|{','.join(synonyms)}|{','.join(opposed)}"

    fields = defaultdict(list)
    for lemma, pos in senses:
        if re.fullmatch("[a-z]+", lemma):
            fields[lemma].append(field(lemma, pos))
    phrases = {lemma.replace("_", " ") for lemma in uses if re.fullmatch("[a-z]+_[a-z]+", lemma)}
    return "\n".join(sorted([*phrases, *("\t".join([w, *f]) for w, f in fields.items())])) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    source = parser.parse_args().wordnet
    (RESOURCES / "wordnet.tsv.xz").write_bytes(lzma.compress(build(source).encode(), preset=9))
    header = [line for line in (source / "data.adj").read_text().splitlines() if line[0] == " "]
    notice = "".join(re.sub(r"^ +\d+ ?", "", line).rstrip() + "\n" for line in header)
    (RESOURCES / "WORDNET-LICENSE").write_text(notice)
