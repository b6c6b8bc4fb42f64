"""The ways to read a passage whose words are parted by spaces."""

from collections.abc import Iterator
from itertools import pairwise
from math import inf

import regex

from textarmor.core.edits import Edit
from textarmor.defenses.correction.guesses import DISGUISE, Guess, Guesser
from textarmor.defenses.correction.index import WILDCARD
from textarmor.defenses.correction.language_model import LanguageModel
from textarmor.defenses.correction.lattice import Arc
from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.pieces import Kind, Piece, cut, mark_key
from textarmor.defenses.correction.slips import ANY_EDIT
from textarmor.defenses.correction.usage import has_mixed_case, token_of

_NUMBER = 6.0
_EMOJI = 7.0
_HANDLE = 12.0  # the most that the name in "@name" or "#name" costs, if it is long
_ACRONYM = 2.0  # the gain of a word in capitals that is not standard
_ODD_MARK = 7.5  # a mark that costs more than this, beside a letter, may be part of a disguise
_STRAY_MARK = 12.0
_ODD_CASE = 11.0
_COMPOUND = 7.0  # the further cost of joining words that may well be written apart
_DISGUISED_SLIP = 3.0
_HOPELESS = 6.0  # an arc that costs this much more than its pieces as they stand is not tried
_MOST_PIECES = 7  # in a stretch that is searched for slips and masks
_MASKS = "*#_%"
_EDGE_MARKS = frozenset(".,!?:;()[]\"'“”‘’«»„¿¡…-")
_HUMPS = regex.compile(r"\p{L}\p{Ll}*(?:\p{Lu}\p{Ll}{2,})+|\p{Lu}{2,}['’]?s|\p{L}+['’.]\p{L}.*")
_LETTER = regex.compile(r"[\p{Alphabetic}\p{Regional_Indicator}]")
_REPEATS = regex.compile(r"(.)\1{2,}")


class SpacedReader:
    """Says which pieces of a text are in doubt, and lists the arcs of a passage."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        self._guesser = Guesser(model)
        self._spellings = {
            model.key(form): form for form, _ in model.usage.spellings.most_common()[::-1]
        }
        self.words = self._guesser.index.words
        """The words that a correction may give."""
        self._mark_costs = Memo(model.mark_cost)
        self._written_costs = Memo(self._written_cost)
        self._doubtful_words = Memo(self._is_doubtful_word)
        self.may_be_one = Memo(self._may_be_one)
        """Whether two trusted words, with the one character between them, may be one word."""

    def cut(self, text: str) -> list[Piece]:
        """The pieces of a text."""
        return cut(text, self._is_whole)

    def is_doubtful(self, text: str, piece: Piece) -> bool:
        """Whether other readings of the piece are worth a search."""
        if piece.kind is Kind.WORD:
            return self._doubtful_words[piece.text]
        if piece.kind in (Kind.MARK, Kind.EMOJI):
            before = text[piece.start - 1 : piece.start].isalpha()
            after = text[piece.end : piece.end + 1].isalpha()
            if before and after and piece.text not in ("-", "'", "’"):
                return True
            if piece.kind is Kind.MARK and (before or after):
                return self._is_odd(text, piece)
        return False

    def arcs(self, text: str, pieces: list[Piece]) -> list[Arc]:
        """Each piece as it stands, and each correction that has a chance."""
        arcs = [self._as_written(text, pieces, place) for place in range(len(pieces))]
        best: dict[tuple[int, int, str], float] = {}
        for first, last, (words, cost) in self._guesses(text, pieces):
            best[first, last, words] = min(cost, best.get((first, last, words), inf))
        corrections = []
        for (first, last, words), cost in best.items():
            ceiling = sum(arc.cost for arc in arcs[first : last + 1]) + _HOPELESS
            tokens = tuple(words.split())
            cost += sum(self._model.word_costs[token] for token in tokens)
            if cost > ceiling:
                continue
            start = pieces[first].start
            written = text[start : pieces[last].end]
            new = self._in_case_of(words, written)
            if new == written:
                continue
            if tokens:
                cost += self._model.case_cost(tokens[0], new[0].isupper())
            if first < last:
                cost += self._joining_cost(text, pieces[first : last + 1])
            edit = Edit(start, pieces[last].end, new)
            corrections.append(Arc(first, last + 1, tokens, cost, (edit,)))
        return arcs + corrections

    def _is_whole(self, word: str) -> bool:
        key = self._model.key(word)
        if "." in key or "-" in key:
            return self._model.is_standard(key) or self._model.listed_costs[key] < 16
        return self._model.is_listed(key)

    def _is_odd(self, text: str, mark: Piece) -> bool:
        if mark.text[0] in _EDGE_MARKS:
            return mark.text[0] in "!(" and self._mark_costs[mark_key(text, mark)] > _ODD_MARK + 2
        return mark.text[0] in "*$@" or self._mark_costs[mark_key(text, mark)] > _ODD_MARK

    def _is_doubtful_word(self, word: str) -> bool:
        return not self._model.is_trusted(self._model.key(word)) or self._has_odd_case(word)

    def _has_odd_case(self, word: str) -> bool:
        if not has_mixed_case(word) or word in self._model.usage.spellings:
            return False
        return len(word) > 2 and not _HUMPS.fullmatch(word)

    def _may_be_one(self, words: tuple[str, str, str]) -> bool:
        first, gap, second = words
        model = self._model
        if first + second not in self._guesser.index.words:
            return False
        apart = model.word_costs[first] + model.word_costs[second] + model.pair_costs[first, second]
        if gap != " ":
            apart += self._mark_costs[f"a{gap}a"]
        joined = (
            model.word_costs[first + second] + DISGUISE + self._parting_cost(first, gap, second)
        )
        return joined < apart + 3

    def _written_cost(self, word: str) -> float:
        model = self._model
        key = model.key(word)
        cost = model.word_costs[key] + model.case_cost(key, word[0].isupper())
        if word.isupper() and len(word) < 6 and not model.is_standard(key):
            cost -= _ACRONYM
        if self._has_odd_case(word) and model.is_standard(key):
            cost += _ODD_CASE
        return cost

    def _as_written(self, text: str, pieces: list[Piece], place: int) -> Arc:
        piece = pieces[place]
        tokens: tuple[str, ...] = (token_of(piece, self._model.language.code),)
        if piece.kind is Kind.WORD:
            cost = self._written_costs[piece.text]
            if _is_handle(text, piece):
                cost = min(cost, _HANDLE)
        elif piece.kind is Kind.MARK:
            cost = self._mark_costs[mark_key(text, piece)]
            if piece.text == "-":
                tokens = ()
        elif piece.kind is Kind.NUMBER:
            cost = _NUMBER
        else:
            cost = _EMOJI
        return Arc(place, place + 1, tokens, cost)

    def _guesses(self, text: str, pieces: list[Piece]) -> Iterator[tuple[int, int, Guess]]:
        """Guesses, each after the first and the last piece that it replaces."""
        doubts = [self.is_doubtful(text, piece) for piece in pieces]
        ends = {piece.end: place for place, piece in enumerate(pieces)}
        for first, piece in enumerate(pieces):
            if piece.kind is Kind.ADDRESS:
                continue
            for end, guess in self._guesser.unmasked(text, piece.start, ends):
                last = ends[end]
                if (doubts[first] or first < last) and _LETTER.search(text, piece.start, end):
                    yield first, last, guess
            if doubts[first]:
                for guess in self._guesses_for_piece(text, piece):
                    yield first, first, guess
            for last in range(first + 1, min(first + _MOST_PIECES, len(pieces))):
                if pieces[last - 1].end < pieces[last].start:
                    if last == first + 1 and (doubts[first] or doubts[last]):
                        for guess in self._guesses_across_space(text, piece, pieces[last]):
                            yield first, last, guess
                    break
                if any(doubts[first : last + 1]):
                    for guess in self._guesses_for_stretch(text, pieces[first : last + 1]):
                        yield first, last, guess

    def _guesses_for_piece(self, text: str, piece: Piece) -> Iterator[Guess]:
        if piece.kind is Kind.MARK and len(piece.text) == 1 and piece.text.isascii():
            if mark_key(text, piece).count("a") == 1:
                yield "", _STRAY_MARK
        if piece.kind is not Kind.WORD:
            return
        key = self._model.key(piece.text)
        if self._has_odd_case(piece.text) and self._model.is_standard(key):
            yield key, DISGUISE
        if len(key) > 1:
            yield from self._guesser.misspelt[key]
        if not piece.text.isascii() or not piece.text.isalpha():
            yield from self._guesses_in_disguise(piece.text)
        elif _REPEATS.search(key):
            shorter = self._guesser.misspelt[_REPEATS.sub(r"\1", key)]
            yield from ((words, cost + _DISGUISED_SLIP) for words, cost in shorter)

    def _guesses_in_disguise(self, written: str) -> Iterator[Guess]:
        """Guesses for a stretch that is not all letters, beyond those that it spells exactly."""
        lookalikes = self._guesser.lookalikes
        plain = self._model.key(lookalikes.plain(written))
        if plain != self._model.key(written) and (not plain or plain.isalnum()):
            yield plain, DISGUISE  # even a name is restored
        if not _LETTER.search(plain):
            return
        pattern = "".join(c if lookalikes.is_letter(c) or c == "'" else WILDCARD for c in plain)
        hidden = pattern.count(WILDCARD)
        masks = sum(character in _MASKS for character in plain)
        if hidden == 1 or (hidden and hidden - masks <= 1 and pattern[0] != WILDCARD):
            extra = 0.0 if masks == hidden else ANY_EDIT - DISGUISE - 1
            yield from ((word, cost + extra) for word, cost in self._guesser.masked[pattern])
        letters = "".join(self._likeliest_letters(character) for character in plain)
        if len(letters) > 3 and letters != self._model.key(written):
            for words, cost in self._guesser.misspelt[letters]:
                yield words, cost + _DISGUISED_SLIP + (0 if written.isalpha() else 2)

    def _likeliest_letters(self, character: str) -> str:
        meanings = self._guesser.lookalikes.meanings[character]
        return next((letters for letters, _ in meanings if letters.isalpha()), "")

    def _guesses_for_stretch(self, text: str, pieces: list[Piece]) -> Iterator[Guess]:
        """Guesses for several pieces that touch."""
        if pieces[0].text[0] in _EDGE_MARKS or pieces[-1].text[0] in _EDGE_MARKS:
            return
        if any(piece.kind in (Kind.ADDRESS, Kind.CHARACTER) for piece in pieces):
            return
        written = text[pieces[0].start : pieces[-1].end]
        if len(pieces) == 3 and pieces[1].text in ("'", "’"):
            yield from self._guesser.misspelt[self._model.key(written)]
        yield from self._guesses_in_disguise(written)
        if len(pieces) == 3 and len(pieces[1].text) == 1 and pieces[1].text not in _EDGE_MARKS:
            left = self._model.key(pieces[0].text)
            right = self._model.key(pieces[2].text)
            if self._guesser.is_part(left) and self._guesser.is_part(right):
                yield f"{left} {right}", _STRAY_MARK  # the mark stands for a space

    def _guesses_across_space(self, text: str, left: Piece, right: Piece) -> Iterator[Guess]:
        """Guesses in which a space stands for a letter, or was swapped with one."""
        if left.kind is not Kind.WORD or right.kind is not Kind.WORD or right.start > left.end + 1:
            return
        head = self._model.key(left.text)
        tail = self._model.key(right.text)
        for word, _ in self._guesser.masked[head + WILDCARD + tail]:
            yield word, ANY_EDIT + 1
        for first, second in ((head[:-1], head[-1] + tail), (head + tail[0], tail[1:])):
            if self._guesser.is_part(first) and self._guesser.is_part(second):
                yield f"{first} {second}", ANY_EDIT + 1

    def _joining_cost(self, text: str, pieces: list[Piece]) -> float:
        """The further cost of reading pieces as one word, where they make sense as they stand."""
        words = [piece for piece in pieces if piece.kind not in (Kind.MARK, Kind.EMOJI)]
        if len(words) > 2 and all(len(word.text) == 1 for word in words):
            return 0.0
        cost = 0.0
        for left, right in pairwise(words):
            gap = text[left.end : right.start]
            if "\n" in gap or (len(gap) > 1 and gap[-1].isspace() and not gap.isspace()) or (Kind.NUMBER in (left.kind, right.kind) and gap in (" ", "-", ".", "/")):
                cost += _COMPOUND
            else:
                key = self._model.key
                cost += self._parting_cost(key(left.text), gap, key(right.text))
                if right.text.istitle() and len(right.text) > 2:
                    cost += 3
        return cost

    def _parting_cost(self, first: str, gap: str, second: str) -> float:
        model = self._model
        if gap.startswith(" ") and (gap[-1] in "'’" or model.language.is_negating_suffix(second)):
            return inf
        if gap in (" ", "-", "/", "'", "’") and model.is_trusted(second):
            if gap == "-" and len(second) > 3:
                return _COMPOUND
            if model.is_trusted(first) and all(map(self._is_sound, (first, second))):
                return _COMPOUND
        return 0.0

    def _is_sound(self, word: str) -> bool:
        return len(word) > 2 or word in self._model.language.function_words

    def _in_case_of(self, words: str, written: str) -> str:
        """The words with the capitals of what was written."""
        if words in self._spellings and (
            not written.islower() or not words.isascii() or "ss" in words
        ):
            words = self._spellings[words]
        if "ß" in written and "ß" not in words and self._model.language.code == "de":
            words = words.replace("ss", "ß", 1)
        if "’" in written:
            words = words.replace("'", "’")
        cased = [character.isupper() for character in written if character.isalpha()]
        if sum(cased) > 1 and sum(cased) >= 0.75 * len(cased):
            return words.upper()
        if written[0].isupper() and (sum(cased) == 1 or not self._has_odd_case(written)):
            return words[:1].upper() + words[1:]
        return words


def _is_handle(text: str, word: Piece) -> bool:
    """Whether the word is part of a name such as "@some_one" or "#topic"."""
    before = text[max(word.start - 30, 0) : word.start]
    return word.text.isascii() and bool(regex.search(r"(?<!\w)[@#]\w*$", before))
