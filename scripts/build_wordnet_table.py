"""Make the WordNet tables from Debian's wordnet-base: python scripts/build_wordnet_table.py

In `wordnet.tsv.xz`, each line is a lemma, then a tab-separated field for each part of speech:

    POS uses|synonym:meant:understood:closeness,...|antonym,...

`uses` is the lemma's smoothed count in WordNet's tagged corpus. `meant` is the percentage of those
uses in a sense that the synonym shares, and `understood` the percentage of all the synonym's uses
in such a sense. `closeness` is the cosine of the two words' sentence embeddings, in hundredths, or
0 for a word too rare to be in the spelling dictionary. Adjectives that WordNet calls similar count
as synonyms if they are close. A two-word lemma stands alone on its line: it marks a fixed phrase.

In `relatives.tsv.xz`, each line is a common lemma with its part of speech, a tab, and then
`word:share` for each common word that is broader, narrower or similar. `share` is the percentage of
the lemma's uses in a sense to which the word is so related.
"""

import argparse
import lzma
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import torch

from textarmor.text.english import FUNCTION_WORDS, frequency_ranks
from textarmor.text.similarity import load_similarity

RESOURCES = Path(__file__).parents[1] / "src/textarmor/text/resources"
FILES = {"NOUN": "noun", "VERB": "verb", "ADJ": "adj", "ADV": "adv"}
CLOSE = 55  # hundredths of a cosine
LINKS = ("@", "~", "&", "^", "$")  # broader, narrower, similar, "see also", and a verb's group
FAINT = 0.05  # a relative with a lower share is left out
SENSE_TYPES = {"1": "NOUN", "2": "VERB", "3": "ADJ", "4": "ADV", "5": "ADJ"}

Senses = dict[tuple[str, str], dict[str, float]]
Members = dict[tuple[str, str], list[str]]
Pointers = dict[tuple[str, str, str], list[str]]


def records(path: Path) -> list[list[str]]:
    """The fields of each line of a WordNet file, without the licence and the glosses."""
    lines = path.read_text().splitlines()
    return [line.partition(" | ")[0].split() for line in lines if not line.startswith(" ")]


def read_senses(folder: Path) -> Senses:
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


def read_synsets(folder: Path) -> tuple[Members, Pointers]:
    """The members of each synset, and those it points to as opposite (!) or by one of `LINKS`."""
    members = {}
    pointers = defaultdict(list)
    for pos, name in FILES.items():
        for offset, _, _, count, *rest in records(folder / f"data.{name}"):
            words = rest[: 2 * int(count, 16) : 2]
            members[pos, offset] = [re.sub(r"\(.*", "", word) for word in words]
            for mark, target in pairwise(rest):
                if mark in ("!", *LINKS):
                    pointers[pos, offset, mark].append(target)
    return members, pointers


def closeness_of(lemmas: Iterable[str]) -> Callable[[str, str], int]:
    """A function that gives the cosine of two lemmas in hundredths, or 0 if one is rare."""
    known = sorted(frequency_ranks().keys() & lemmas)
    vectors = dict(zip(known, load_similarity(torch.device("cpu")).embed(known), strict=True))
    return lambda a, b: round(100 * vectors[a] @ vectors[b]) if {a, b} <= vectors.keys() else 0


@dataclass
class WordNet:
    """WordNet's files, from which each field of the table is made."""

    senses: Senses
    members: Members
    pointers: Pointers
    uses: Counter[str]
    closeness: Callable[[str, str], int]

    def field(self, lemma: str, pos: str) -> str:
        """The table's field for the lemma as this part of speech."""
        total = sum(self.senses[lemma, pos].values())
        synonyms = ",".join(self.synonyms(lemma, pos))
        antonyms = ",".join(self.antonyms(lemma, pos))
        return f"{pos} {total:.0f}|{synonyms}|{antonyms}"

    def synonyms(self, lemma: str, pos: str) -> list[str]:
        """Each synonym with its three figures, the most often meant first."""
        counts = self.senses[lemma, pos]
        meant = Counter()
        shared = defaultdict(set)
        for offset, count in counts.items():
            in_sense = self.synonyms_in_sense(lemma, pos, offset)
            for word in sorted(in_sense):
                meant[word] += 100 * count / sum(counts.values())
                shared[word] |= in_sense[word]
        fields = []
        for word, share in meant.most_common():
            shared_uses = sum(self.senses[word, pos][synset] for synset in sorted(shared[word]))
            understood = 100 * shared_uses / self.uses[word]
            fields.append(f"{word}:{share:.0f}:{understood:.0f}:{self.closeness(lemma, word)}")
        return fields

    def synonyms_in_sense(self, lemma: str, pos: str, offset: str) -> dict[str, set[str]]:
        """The other words of one sense and of the similar ones, each with its synsets."""
        synsets_of = defaultdict(set)
        for synset in (offset, *self.pointers[pos, offset, "&"]):
            for word in self.members[pos, synset]:
                is_plain = word != lemma and re.fullmatch("[a-z]+(-[a-z]+)?", word)
                if is_plain and (synset == offset or self.closeness(lemma, word) >= CLOSE):
                    synsets_of[word].add(synset)
        return synsets_of

    def antonyms(self, lemma: str, pos: str) -> list[str]:
        """The words of every synset that is opposite to one of the lemma's."""
        words = {
            word
            for offset in self.senses[lemma, pos]
            for opposite in self.pointers[pos, offset, "!"]
            for word in self.members[pos, opposite]
        }
        return sorted(word for word in words if re.fullmatch("[a-z]+", word))


def build(folder: Path) -> str:
    """The text of the table."""
    senses = read_senses(folder)
    members, pointers = read_synsets(folder)
    uses = Counter()
    for (lemma, _), counts in senses.items():
        uses[lemma] += sum(counts.values())
    wordnet = WordNet(senses, members, pointers, uses, closeness_of(uses))
    fields = defaultdict(list)
    for lemma, pos in senses:
        if re.fullmatch("[a-z]+", lemma):
            fields[lemma].append(wordnet.field(lemma, pos))
    lines = ["\t".join([lemma, *parts]) for lemma, parts in fields.items()]
    phrases = [lemma.replace("_", " ") for lemma in uses if re.fullmatch("[a-z]+_[a-z]+", lemma)]
    return "\n".join(sorted(lines + phrases)) + "\n"


def build_relatives(folder: Path) -> str:
    """The text of the table of relatives."""
    members, pointers = read_synsets(folder)
    common = frequency_ranks().keys() - FUNCTION_WORDS
    lines = []
    for (lemma, pos), counts in sorted(read_senses(folder).items()):
        shares = Counter()
        for offset, count in counts.items():
            synsets = [synset for mark in LINKS for synset in pointers[pos, offset, mark]]
            words = {word for synset in synsets for word in members.get((pos, synset), ())}
            shares.update(dict.fromkeys((words & common) - {lemma}, count / sum(counts.values())))
        parts = [f"{word}:{100 * shares[word]:.0f}" for word in shares if shares[word] >= FAINT]
        if parts and lemma in common:
            lines.append(f"{lemma} {pos}\t{' '.join(sorted(parts))}\n")
    return "".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    source = parser.parse_args().wordnet
    for name, table in (("wordnet", build(source)), ("relatives", build_relatives(source))):
        (RESOURCES / f"{name}.tsv.xz").write_bytes(lzma.compress(table.encode(), preset=9))
    header = [line for line in (source / "data.adj").read_text().splitlines() if line[0] == " "]
    notice = "".join(re.sub(r"^ +\d+ ?", "", line).rstrip() + "\n" for line in header)
    (RESOURCES / "WORDNET-LICENSE").write_text(notice)
