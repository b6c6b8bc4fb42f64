"""The corrections that may apply in a passage whose words are parted by spaces."""

from collections.abc import Iterable, Iterator

import regex

from textarmor.defenses.correction.casing import Casing
from textarmor.defenses.correction.guesses import DISGUISE, Guess, Guesser
from textarmor.defenses.correction.index import WILDCARD
from textarmor.defenses.correction.marks import APOSTROPHES, PUNCTUATION
from textarmor.defenses.correction.pieces import Kind, Piece, has_letter, mark_key
from textarmor.defenses.correction.signs import SignReader
from textarmor.defenses.correction.slips import ANY_EDIT
from textarmor.defenses.correction.vocabulary import Vocabulary

Proposal = tuple[int, int, Guess]
"""The first and the last piece that a guess replaces, and the guess."""

_STRAY_MARK = 11.0
_PUNCTUATION_AS_LETTER = 12.0
_MOVED_SPACE = ANY_EDIT + 1
_FEW_PIECES = 5
_MOST_PIECES = 9  # in a stretch that is searched for slips and masks
_LONG_HANDLE = 12
_NEAR = 9  # characters
_TOUCHES_BEFORE = regex.compile(r"\w\S*\Z")
_TOUCHES_AFTER = regex.compile(r"\S*\w")
_FRAMES = regex.compile(r"([=|_~/<>])\1+")  # as around a heading


class Proposer:
    """Proposes words for each doubtful piece, and for each stretch of pieces around one."""

    def __init__(self, vocabulary: Vocabulary, guesser: Guesser, casing: Casing) -> None:
        self._vocabulary = vocabulary
        self._guesser = guesser
        self._casing = casing
        self._signs = SignReader(vocabulary, guesser)

    def propose(self, text: str, pieces: list[Piece], doubts: list[bool]) -> Iterator[Proposal]:
        """Every proposal for the passage. One may come more than once, at different costs."""
        settled = -1  # the last piece of the latest word that was spelt out in many pieces
        for first, piece in enumerate(pieces):
            if piece.kind is Kind.ADDRESS:
                continue
            for proposal in self._unmasked(text, pieces, first, doubts[first]):
                _, last, (word, _) = proposal
                if last - first > _FEW_PIECES and self._vocabulary.is_trusted(word):
                    settled = max(settled, last)
                yield proposal
            if doubts[first]:
                yield from ((first, first, guess) for guess in self._for_piece(text, piece))
            if first > settled:
                yield from self._from_piece(text, pieces, first, doubts)

    def _from_piece(
        self, text: str, pieces: list[Piece], first: int, doubts: list[bool]
    ) -> Iterator[Proposal]:
        """Guesses for each stretch that starts at one piece, and that holds a doubtful one."""
        is_doubtful = doubts[first]
        space = None  # the piece after the stretch's one space
        for last in range(first + 1, min(first + _MOST_PIECES, len(pieces))):
            is_doubtful |= doubts[last]
            if gap := pieces[last].start - pieces[last - 1].end:
                if space is not None or gap > 1:
                    return
                space = last
            if not is_doubtful:
                continue
            if space is None:
                guesses = self._for_stretch(text, pieces[first : last + 1])
            else:
                guesses = self._across(text, pieces[first:space], pieces[space : last + 1])
            yield from ((first, last, guess) for guess in guesses)

    def _unmasked(
        self, text: str, pieces: list[Piece], first: int, is_doubtful: bool
    ) -> Iterator[Proposal]:
        """The words that are spelt exactly, in some disguise, from one piece on."""
        for last in range(first, len(pieces)):
            written = text[pieces[first].start : pieces[last].end]
            if not self._signs.unmasker.may_go_on(written):
                return
            if (is_doubtful or first < last) and pieces[last].kind is not Kind.EMOJI:
                for word, cost in self._signs.unmasker.words(written):
                    if has_letter(written):
                        yield first, last, (word, DISGUISE + cost)

    def _for_piece(self, text: str, piece: Piece) -> Iterator[Guess]:
        match piece.kind:
            case Kind.WORD:
                yield from self._for_word(piece.text)
            case Kind.HANDLE:
                name = piece.text[1:].lower()
                is_word = self._guesser.is_part(name)
                if is_word:
                    yield name, _STRAY_MARK
                for word, _ in self._guesser.masked[WILDCARD + name]:
                    yield word, _STRAY_MARK if is_word else ANY_EDIT
            case Kind.MARK if " " in mark_key(text, piece):
                before = text[max(piece.start - 3, 0) : piece.start]
                after = text[piece.end : piece.end + 3]
                if any(len(side) == 3 and side.isalpha() for side in (before, after)):
                    yield "", _STRAY_MARK

    def _for_word(self, word: str) -> Iterable[Guess]:
        key = self._vocabulary.key(word)
        if self._casing.is_odd(word) and self._vocabulary.is_trusted(key):
            return [(key, DISGUISE)]
        return self._signs.for_word(word)

    def _for_stretch(self, text: str, pieces: list[Piece]) -> Iterator[Guess]:
        """Guesses for several pieces that touch."""
        if any(piece.kind in (Kind.ADDRESS, Kind.HANDLE) for piece in pieces):
            return
        written = text[pieces[0].start : pieces[-1].end]
        edges = (pieces[0].text, pieces[-1].text)
        if any(edge[0] in PUNCTUATION or _FRAMES.fullmatch(edge) for edge in edges):
            yield from self._with_punctuation(pieces)
            return
        if pieces[0].text == pieces[-1].text and pieces[0].kind is Kind.MARK and written[0] != "$":
            return  # a pair of marks, as in *this*
        yield from self._signs.masked(written)
        if not all(self._is_plain(piece) for piece in pieces):
            yield from self._signs.misspelt(
                written, _is_whole(text, pieces[0].start, pieces[-1].end)
            )
        if len(pieces) != 3 or pieces[1].kind is Kind.WORD:
            return
        left, middle, right = (self._vocabulary.key(piece.text) for piece in pieces)
        if middle in APOSTROPHES:
            yield from self._guesser.misspelt[self._vocabulary.key(written)]
        elif len(middle) == 1 and middle not in PUNCTUATION:
            yield from self._as_two(left, right, _STRAY_MARK)  # the mark stands for a space

    def _with_punctuation(self, pieces: list[Piece]) -> Iterator[Guess]:
        """Guesses in which an ordinary mark at the edge of a word stands for a letter."""
        marks = [piece.text for piece in pieces if piece.kind is not Kind.WORD]
        is_one_mark = len(pieces) == 2 and len("".join(marks)) == 1
        is_mask = len(marks) > 1 and len(set("".join(marks))) == 1 and pieces[0].kind is Kind.WORD
        if is_one_mark or is_mask:
            key = self._vocabulary.key
            parts = (key(p.text) if p.kind is Kind.WORD else WILDCARD * len(p.text) for p in pieces)
            for word, cost in self._guesser.masked["".join(parts)]:
                yield word, _PUNCTUATION_AS_LETTER if is_one_mark else cost + 1

    def _is_plain(self, piece: Piece) -> bool:
        """Whether the piece is a mark, or a word that needs no explaining."""
        if piece.kind is not Kind.WORD:
            return piece.kind is Kind.MARK
        return len(piece.text) > 1 and self._vocabulary.is_trusted(self._vocabulary.key(piece.text))

    def _across(self, text: str, left: list[Piece], right: list[Piece]) -> Iterator[Guess]:
        """Guesses for the pieces on two sides of a space."""
        if len(left) == len(right) == 1 and left[0].kind is right[0].kind is Kind.WORD:
            yield from self._around_space(
                self._vocabulary.key(left[0].text), self._vocabulary.key(right[0].text)
            )
        start = left[0].start
        end = right[-1].end
        if not _is_whole(text, start, end) or {text[start], text[end - 1]} & PUNCTUATION:
            return
        if self._makes_sense(left) or self._makes_sense(right):
            return
        yield from self._signs.for_halves(text[start : left[-1].end], text[right[0].start : end])

    def _makes_sense(self, pieces: list[Piece]) -> bool:
        """Whether touching pieces are too sound to be half of a word that is also misspelt."""
        if any(piece.kind in (Kind.ADDRESS, Kind.NUMBER) for piece in pieces):
            return True
        if any(piece.kind is Kind.HANDLE and len(piece.text) > _LONG_HANDLE for piece in pieces):
            return True
        words = [piece.text for piece in pieces if piece.kind in (Kind.WORD, Kind.HANDLE)]
        return all(self._vocabulary.is_sound(self._vocabulary.key(word)) for word in words)

    def _around_space(self, head: str, tail: str) -> Iterator[Guess]:
        """Guesses in which a space stands for a letter, or was swapped with one."""
        if not head or not tail:
            return
        if self._guesser.index.is_prefix[head] and self._guesser.index.is_suffix[tail]:
            for word, _ in self._guesser.masked[head + WILDCARD + tail]:
                yield word, _MOVED_SPACE
        yield from self._as_two(head[:-1], head[-1] + tail, _MOVED_SPACE)
        yield from self._as_two(head + tail[0], tail[1:], _MOVED_SPACE)

    def _as_two(self, first: str, second: str, cost: float) -> Iterator[Guess]:
        if self._guesser.is_part(first) and self._guesser.is_part(second):
            yield f"{first} {second}", cost


def _is_whole(text: str, start: int, end: int) -> bool:
    """Whether a span is all that stands between two spaces, but for punctuation."""
    before = text[max(start - _NEAR, 0) : start]
    return not _TOUCHES_BEFORE.search(before) and not _TOUCHES_AFTER.match(text[end : end + _NEAR])
