"""Reads Chinese and Japanese, which are written without spaces and typed by sound."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from math import inf, log
from operator import ne

import regex
lazy from pypinyin.pinyin_dict import pinyin_dict

from textarmor.core.edits import Edit
from textarmor.defenses.correction.lattice import Arc, Choice, Passage, decode
from textarmor.defenses.correction.lookalikes import Lookalikes
from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.pairs import PairModel
from textarmor.defenses.correction.pieces import Kind, Piece, cut
from textarmor.defenses.correction.usage import token_of
from textarmor.defenses.correction.vocabulary import Vocabulary

_LONGEST = 5  # characters in a word
_MOST_SOUNDED = 40_000
_MOST_HOMOPHONES = 5
_HOMOPHONE = 8.0
_LONE_HOMOPHONE = 9.0  # in a word of one character
_OTHER_TONE = 1.5
_SWAPPED = 7.5
_DOUBLED = 7.0
_INSERTED = 14.0
_PARTED = 3.5  # a word with spaces or marks in it
_OTHER_FORM = 7.0
_HIDDEN = 20.0  # the cost of leaving a character that nobody types
_UNKNOWN = 17.0
_LATIN = 12.0
_OTHER = 6.0
_HOPELESS = 4.5
_CLAUSE = regex.compile(r"[^，。！？；,!?;\n]+")
_LOAN_WORD = regex.compile(r"[\p{Katakana}ー]{2,}")
_HIRAGANA = {code: code - 0x60 for code in range(0x30A1, 0x30F7)}
_TONE = regex.compile("[\u0300\u0301\u0304\u030c]")


class UnspacedReader:
    """Searches each clause for homophones, swaps, repeats and things put inside words."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._latin = Lookalikes(frozenset("abcdefghijklmnopqrstuvwxyz"), "")
        self._pairs = PairModel(vocabulary)
        targets = vocabulary.targets()
        self._words = frozenset(targets)
        self._prefixes = {word[:size] for word in targets for size in range(2, len(word))}
        self._sounds = Memo(self._sound)
        self._by_sound = defaultdict[str, list[str]](list)
        own = (word for word in vocabulary.usage.tokens if word in self._words)
        for word in dict.fromkeys([*targets[:_MOST_SOUNDED], *own]):
            if not word.isascii():
                self._by_sound[" ".join(self._sounds[each][0] for each in word)].append(word)
        variants = sum(n for form, n in vocabulary.usage.spellings.items() if not form.isascii())
        self._variant_cost = -log((variants + 1) / (vocabulary.usage.tokens.total() + 2))

    def passages(self, text: str) -> Iterator[tuple[int, Passage]]:
        """Each clause, after its place in the text."""
        for clause in _CLAUSE.finditer(text):
            yield clause.start(), Passage(clause[0], clause.start() == 0, clause.end() == len(text))

    def read(self, passage: Passage) -> list[Choice]:
        """The likely readings of a clause, the likeliest first."""
        pieces = cut(passage.text, str.isascii)
        keys = [self._key(piece) for piece in pieces]
        arcs = list(self._as_written(pieces, keys))
        best = [0.0] + [inf] * len(pieces)  # the least cost, as written, of all before each piece
        for arc in arcs:
            best[arc.end] = min(best[arc.end], best[arc.start] + arc.cost)
        for first, last, word, cost in self._proposals(pieces, keys):
            token = self._vocabulary.key(word)
            cost += min(self._vocabulary.listed_costs[token], _UNKNOWN) if word else 0
            if cost < best[last + 1] - best[first] + _HOPELESS:
                edit = Edit(pieces[first].start, pieces[last].end, word)
                if word != passage.text[edit.start : edit.end]:
                    arcs.append(Arc(first, last + 1, (token,) if word else (), cost, (edit,)))
        return decode(passage, arcs, self._pairs.costs)

    def _key(self, piece: Piece) -> str:
        if piece.kind is Kind.CHARACTER:
            return self._vocabulary.key(unicodedata.normalize("NFKC", piece.text))
        return token_of(piece, self._vocabulary.language.code)

    def _as_written(self, pieces: list[Piece], keys: list[str]) -> Iterator[Arc]:
        """Each piece, and each word that neighbouring characters make, in order."""
        costs = self._vocabulary.listed_costs
        for first, piece in enumerate(pieces):
            if piece.kind is not Kind.CHARACTER:
                yield Arc(first, first + 1, (keys[first],), self._other_cost(piece))
                continue
            word = ""
            variants = 0.0
            for last in range(first, min(first + 3 * _LONGEST, len(pieces))):
                if pieces[last].kind is not Kind.CHARACTER:
                    break
                if pieces[last].start != piece.start + last - first:
                    break
                word += keys[last]
                if keys[last] != pieces[last].text:
                    variants += self._variant_cost
                is_loan = bool(_LOAN_WORD.fullmatch(word))
                if first == last or is_loan or word in self._words:
                    yield Arc(first, last + 1, (word,), min(costs[word], _UNKNOWN) + variants)
                if first < last and not is_loan and word not in self._prefixes:
                    break

    def _other_cost(self, piece: Piece) -> float:
        if piece.kind is not Kind.WORD:
            return _OTHER
        return _HIDDEN if self._undisguised(piece) is not None else _LATIN

    def _undisguised(self, piece: Piece) -> str | None:
        """The plain form of a run that holds invisible characters, or mixes in look-alikes."""
        plain = self._latin.plain(piece.text)
        if plain == piece.text or not plain.isascii():
            return None
        return plain if not plain or any(map(str.isascii, piece.text)) else None

    def _proposals(
        self, pieces: list[Piece], keys: list[str]
    ) -> Iterator[tuple[int, int, str, float]]:
        """The first and the last piece that a word replaces, the word, and the cost of the slip."""
        places = []  # of the characters, and of what may be a character's sound in Latin letters
        for place, piece in enumerate(pieces):
            if piece.kind is Kind.CHARACTER or keys[place] in self._by_sound:
                places.append(place)
            elif piece.kind is Kind.WORD and (plain := self._undisguised(piece)) is not None:
                yield place, place, plain, _OTHER_FORM
        for number, first in enumerate(places):
            typed: list[str] = []
            for last in places[number : number + _LONGEST]:
                typed.append(keys[last])
                written = sum(len(pieces[p].text) for p in places[number : number + len(typed)])
                between = pieces[last].end - pieces[first].start - written
                if between > 3 * len(typed):
                    break
                if last - first >= len(typed) and _has_content(pieces[first:last]):
                    break
                parted = _PARTED if between else 0.0
                for word, cost in self._meant(typed):
                    yield first, last, word, cost + parted if cost else parted or _OTHER_FORM

    def _meant(self, typed: list[str]) -> Iterator[tuple[str, float]]:
        """The words that these characters may stand for, with the cost of each slip."""
        whole = "".join(typed)
        if whole in self._words and not whole.isascii():
            yield whole, 0.0
        sounds = [self._sounds[character] for character in typed]
        homophones = self._by_sound.get(" ".join(syllable for syllable, _ in sounds), ())
        for word in homophones[:_MOST_HOMOPHONES] if len(typed) == 1 else homophones:
            if changed := sum(map(ne, word, typed, strict=True)):
                tones = sum(map(ne, map(self._sounds.__getitem__, word), sounds, strict=True))
                cost = _LONE_HOMOPHONE if len(typed) == 1 else _HOMOPHONE * (1 + changed) / 2
                yield word, cost + _OTHER_TONE * tones
        if len(whole) != len(typed):
            return
        for i in range(len(typed) - 1):
            swapped = whole[:i] + whole[i + 1] + whole[i] + whole[i + 2 :]
            if swapped != whole and swapped in self._words:
                yield swapped, _SWAPPED
            shorter = whole[:i] + whole[i + 1 :]
            if shorter in self._words and (i or whole[0] == whole[1]):
                yield shorter, _DOUBLED if whole[i] == whole[i + 1] else _INSERTED

    def _sound(self, character: str) -> tuple[str, str]:
        """The keys that type the character, and its sound with the tone."""
        if len(character) > 1 or self._vocabulary.language.code != "zh":
            return character.translate(_HIRAGANA), character
        spoken = pinyin_dict.get(ord(character), character).partition(",")[0]
        return _TONE.sub("", unicodedata.normalize("NFD", spoken)), spoken


def _has_content(pieces: list[Piece]) -> bool:
    """Whether a number, an address or a word in other letters is among the pieces."""
    return any(
        piece.kind is not Kind.CHARACTER
        and sum(map(str.isalnum, piece.text)) > piece.text.isalpha()
        for piece in pieces
    )
