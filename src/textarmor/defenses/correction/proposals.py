"""The corrections that may apply in a passage whose words are parted by spaces."""

from collections.abc import Iterator

import regex

from textarmor.defenses.correction.guesses import DISGUISE, Guess, Guesser
from textarmor.defenses.correction.index import WILDCARD
from textarmor.defenses.correction.language_model import LanguageModel
from textarmor.defenses.correction.literal import APOSTROPHES, PUNCTUATION, Literal
from textarmor.defenses.correction.lookalikes import Lookalikes
from textarmor.defenses.correction.pieces import Kind, Piece, mark_key
from textarmor.defenses.correction.slips import ANY_EDIT
from textarmor.defenses.correction.unmasking import Unmasker

Proposal = tuple[int, int, Guess]
"""The first and the last piece that a guess replaces, and the guess."""

_STRAY_MARK = 11.0
_PUNCTUATION_AS_LETTER = 12.0
_MOVED_SPACE = ANY_EDIT + 1
_TYPED_DISGUISE = 7.5
_SPLIT = 8.0  # the further cost of a word that is both split and misspelt
_DISGUISED_SLIP = 4.0  # the further cost of a word that is both disguised and misspelt
_FEW_PIECES = 5
_MOST_PIECES = 9  # in a stretch that is searched for slips and masks
_BESIDE_WORD = 3.0  # the further cost of taking a mark beside a common word for a letter
_MASKS = frozenset("*#_%")
_OTHER_LETTER = 5.0  # the further cost of not reading a look-alike as what it looks like
_TOUCHES_BEFORE = regex.compile(r"(?r)\w\S{0,8}\Z")
_TOUCHES_AFTER = regex.compile(r"\S{0,8}\w")
_LETTER = regex.compile(r"[\p{Alphabetic}\p{Regional_Indicator}⒜-⒵🄐-🄩]")
_REPEATS = regex.compile(r"(.)\1{2,}")
_FRAMES = regex.compile(r"([=|_~/<>])\1+")  # as around a heading


class Proposer:
    """Proposes words for each doubtful piece, and for each stretch of pieces around one."""

    def __init__(self, model: LanguageModel, guesser: Guesser, literal: Literal) -> None:
        self._model = model
        self._guesser = guesser
        self._literal = literal
        self._lookalikes = Lookalikes(model.alphabet, model.language.code)
        self._unmasker = Unmasker(guesser.index, self._lookalikes)

    def propose(self, text: str, pieces: list[Piece]) -> Iterator[Proposal]:
        """Every proposal for the passage. One may come more than once, at different costs."""
        doubts = [self._literal.is_doubtful(text, piece) for piece in pieces]
        settled = -1  # the last piece of the latest word that was spelt out in many pieces
        for first, piece in enumerate(pieces):
            if piece.kind is Kind.ADDRESS:
                continue
            for proposal in self._unmasked(text, pieces, first, doubts[first]):
                _, last, (word, _) = proposal
                if last - first > _FEW_PIECES and self._model.is_trusted(word):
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
            if not self._unmasker.may_go_on(written):
                return
            if (is_doubtful or first < last) and pieces[last].kind is not Kind.EMOJI:
                for word, cost in self._unmasker.words(written):
                    if _LETTER.search(written):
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

    def _for_word(self, word: str) -> Iterator[Guess]:
        key = self._model.key(word)
        if self._literal.has_odd_case(word) and self._model.is_trusted(key):
            yield key, DISGUISE
            return
        if len(key) > 1:
            further = self._other_letter_cost(word)
            yield from ((words, cost + further) for words, cost in self._guesser.misspelt[key])
        if not word.isascii() or not word.isalpha():
            yield from self._masked(word)
            yield from self._in_disguise(word, is_whole=True)
        elif _REPEATS.search(key):
            yield from self._disguised_slips(
                _REPEATS.sub(r"\1", key), _DISGUISED_SLIP, is_whole=True
            )

    def _other_letter_cost(self, word: str) -> float:
        """The further cost of not reading look-alikes and invisible characters as they look."""
        plain = self._model.key(self._lookalikes.plain(word))
        if plain == self._model.key(word):
            return 0.0
        return _OTHER_LETTER if self._model.is_trusted(plain) else _OTHER_LETTER / 3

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
        yield from self._masked(written)
        if not all(self._is_plain(piece) for piece in pieces):
            yield from self._in_disguise(written, _is_whole(text, pieces[0].start, pieces[-1].end))
        if len(pieces) != 3 or pieces[1].kind is Kind.WORD:
            return
        left, middle, right = (self._model.key(piece.text) for piece in pieces)
        if middle in APOSTROPHES:
            yield from self._guesser.misspelt[self._model.key(written)]
        elif len(middle) == 1 and middle not in PUNCTUATION:
            yield from self._as_two(left, right, _STRAY_MARK)  # the mark stands for a space

    def _with_punctuation(self, pieces: list[Piece]) -> Iterator[Guess]:
        """Guesses in which an ordinary mark at the edge of a word stands for a letter."""
        marks = [piece.text for piece in pieces if piece.kind is not Kind.WORD]
        is_one_mark = len(pieces) == 2 and len("".join(marks)) == 1
        is_mask = len(marks) > 1 and len(set("".join(marks))) == 1 and pieces[0].kind is Kind.WORD
        if is_one_mark or is_mask:
            key = self._model.key
            parts = (key(p.text) if p.kind is Kind.WORD else WILDCARD * len(p.text) for p in pieces)
            for word, cost in self._guesser.masked["".join(parts)]:
                yield word, _PUNCTUATION_AS_LETTER if is_one_mark else cost + 1

    def _is_plain(self, piece: Piece) -> bool:
        """Whether the piece is a mark, or a word that needs no explaining."""
        if piece.kind is not Kind.WORD:
            return piece.kind is Kind.MARK
        return len(piece.text) > 1 and self._model.is_trusted(self._model.key(piece.text))

    def _masked(self, written: str) -> Iterator[Guess]:
        """Guesses in which each character that is no letter stands for any one letter."""
        plain = self._model.key(self._lookalikes.plain(written))
        hidden = {each for each in plain if not self._lookalikes.is_letter(each)}
        pattern = "".join(WILDCARD if each in hidden else each for each in plain)
        if hidden & _MASKS and hidden - _MASKS:
            parted = "".join(each for each in plain if each in _MASKS or each not in hidden)
            yield from ((word, cost + _SPLIT / 2) for word, cost in self._masked(parted))
        if not hidden or len(hidden) > 2 or not pattern.strip(WILDCARD):
            return
        if pattern.count(WILDCARD) > 1 and (pattern[0] == WILDCARD or plain.isalnum()):
            return
        further = 0.0 if hidden <= _MASKS else len(hidden) - 0.5
        rest = pattern.strip(WILDCARD)
        if len(rest) > 2 and self._model.is_common(rest):
            further += _BESIDE_WORD
        yield from ((word, cost + further) for word, cost in self._guesser.masked[pattern])

    def _in_disguise(self, written: str, is_whole: bool) -> Iterator[Guess]:
        """Guesses for a stretch with look-alikes that spells no known word exactly.

        It `is_whole` if it is all that stands between two spaces, but for punctuation.
        """
        key = self._model.key(written)
        plain = self._model.key(self._lookalikes.plain(written))
        if plain != key and (not plain or plain.isalnum()):
            yield plain, DISGUISE  # even a name is restored
        if not _LETTER.search(plain):
            return
        if any(self._model.is_trusted(word) for word, _ in self._unmasker.words(written)):
            return
        spelt = self._spelt(plain)
        if spelt != key:
            is_typed = not plain.isalpha()  # with signs of the keyboard, which codes have too
            further = _TYPED_DISGUISE if is_typed else _DISGUISED_SLIP
            yield from self._disguised_slips(spelt, further, is_whole)

    def _spelt(self, written: str) -> str:
        """The likeliest letters of a stretch. There are none if it starts or ends with a mark."""
        letters = list(map(self._lookalikes.likeliest_letters, self._lookalikes.plain(written)))
        if not letters or not letters[0] or not letters[-1]:
            return ""
        return _REPEATS.sub(r"\1", "".join(letters))

    def _disguised_slips(self, letters: str, further: float, is_whole: bool) -> Iterator[Guess]:
        """Guesses for the plain letters of a disguised word, if those are misspelt too."""
        if len(letters) < 3 or self._model.is_common(letters):
            return
        guesses = self._guesser.misspelt if is_whole else self._guesser.near
        for words, cost in guesses[letters]:
            yield words, cost + further

    def _across(self, text: str, left: list[Piece], right: list[Piece]) -> Iterator[Guess]:
        """Guesses for the pieces on two sides of a space."""
        if len(left) == len(right) == 1 and left[0].kind is right[0].kind is Kind.WORD:
            yield from self._around_space(
                self._model.key(left[0].text), self._model.key(right[0].text)
            )
        start = left[0].start
        end = right[-1].end
        if not _is_whole(text, start, end) or {text[start], text[end - 1]} & PUNCTUATION:
            return
        if self._makes_sense(left) or self._makes_sense(right):
            return
        joined = text[start : left[-1].end] + text[right[0].start : end]
        for words, cost in self._masked(joined):
            yield words, cost + _SPLIT
        if not any(self._unmasker.words(joined)):
            yield from self._disguised_slips(self._spelt(joined), _SPLIT, is_whole=True)

    def _makes_sense(self, pieces: list[Piece]) -> bool:
        """Whether touching pieces are too sound to be half of a word that is also misspelt."""
        if any(piece.kind in (Kind.ADDRESS, Kind.NUMBER) for piece in pieces):
            return True
        if any(piece.kind is Kind.HANDLE and len(piece.text) > 12 for piece in pieces):
            return True
        words = [piece.text for piece in pieces if piece.kind in (Kind.WORD, Kind.HANDLE)]
        return all(self._literal.is_sound(self._model.key(word)) for word in words)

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
    return not _TOUCHES_BEFORE.search(text, 0, start) and not _TOUCHES_AFTER.match(text, end)
