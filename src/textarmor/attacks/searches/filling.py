"""The search for filler: whole sentences first, since they read best, and then loose words."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, islice

from textarmor.attacks.filler import Stock
from textarmor.attacks.scheduler import Steps
from textarmor.attacks.trial import Trial
from textarmor.core.edits import Candidate, Edit
from textarmor.text.words import sentences, stretch, word_spans

_GUESSES = 2  # bundles that are tried before any piece has been measured
_BLIND_GUESSES = 12  # the same, for a model that gives only labels
_SHORTLIST = 8  # the pieces that a greedy step chooses from


def fill(trial: Trial, stock_for: Callable[[Trial], Stock]) -> Steps[None]:
    """Add at most `max_filler_words` words, and then take back those that are not needed."""
    if not trial.editable:
        return
    stock = stock_for(trial)
    search = _FillerSearch(trial)
    yield from search.with_sentences(stock.sentences)
    if stock.words and not trial.success:
        yield from search.with_words(stock.words)
    if trial.success and not trial.limits.thrifty:
        yield from search.shorten(trial.success.edits)


def _length(piece: str) -> int:
    """A piece's words, by our definition or by its spaces, whichever gives more."""
    return max(len(word_spans(piece)), len(piece.split()))


class _FillerSearch:
    """Finds which pieces of filler move the model most, and where."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._most_words = trial.limits.max_filler_words
        start, end = trial.visible
        self._ends = [place for place in (len(trial.text), 0) if start <= place <= end] or [start]
        """The ends of the text that the model reads."""
        self._sentence_gaps = [s.start for s in sentences(trial.text)[1:] if start < s.start < end]
        self._word_gaps = [word.start for word in trial.editable if word.before]

    def with_sentences(self, pieces: Sequence[str]) -> Steps[None]:
        """Guess a few bundles, then bundle the sentences that do most, then add them one by one."""
        trial = self._trial
        pieces = [piece for piece in pieces if _length(piece) <= self._most_words]
        yield from self._guess(pieces)
        if trial.success or trial.victim.labels_only:
            return
        ranked = yield from self._ranked(pieces)
        if not trial.success:
            yield from self._place(self._bundle(ranked), self._sentence_gaps)
        if not trial.success:
            yield from self._grow(ranked)

    def with_words(self, words: Sequence[str]) -> Steps[None]:
        """The strongest words, and then the very strongest over and over."""
        trial = self._trial
        if not trial.victim.labels_only:
            words = yield from self._ranked(words)
        for variety in (len(words), _SHORTLIST, 3, 1):
            if not trial.success:
                bundle = self._bundle(islice(cycle(words[:variety]), self._most_words))
                yield from self._place(bundle, self._word_gaps)

    def shorten(self, success: Candidate) -> Steps[None]:
        """Drop each insertion in turn, unless the success needs it."""
        trial = self._trial
        kept = success
        for edit in success:
            shorter = tuple(other for other in kept if other != edit)
            yield from trial.probe([shorter])
            if trial.findings[shorter].reached:
                kept = shorter
        if kept and kept != success:
            yield from trial.replay(kept, within_budget=False)

    def _guess(self, pieces: Sequence[str]) -> Steps[None]:
        """Bundles in the stock's own order."""
        left = list(pieces)
        for _ in range(_BLIND_GUESSES if self._trial.victim.labels_only else _GUESSES):
            bundle = self._bundle(left)
            yield from self._attempt(self._spread(bundle, [place]) for place in self._ends)
            if self._trial.success:
                return
            left = [piece for piece in left if piece not in bundle]

    def _ranked(self, pieces: Sequence[str]) -> Steps[list[str]]:
        """The pieces by what each of their words takes off the margin, when added alone."""
        trial = self._trial
        alone = {piece: self._spread([piece], self._ends[:1]) for piece in pieces}
        alone = {piece: candidate for piece, candidate in alone.items() if candidate}
        yield from self._attempt(alone.values())

        def change(piece: str) -> float:
            return (trial.margin(alone[piece]) - trial.margin(())) / _length(piece)

        return sorted(alone, key=change)

    def _bundle(self, pieces: Iterable[str]) -> list[str]:
        """The first pieces that fit into the limit together."""
        bundle = []
        room = self._most_words
        for piece in pieces:
            if _length(piece) <= room:
                bundle.append(piece)
                room -= _length(piece)
        return bundle

    def _place(self, bundle: Sequence[str], gaps: Sequence[int]) -> Steps[None]:
        """Try the bundle at each end and around the text, and then spread over its gaps."""
        layouts = [*([place] for place in self._ends), self._ends]
        yield from self._attempt(self._spread(bundle, places) for places in layouts)
        if gaps and not self._trial.success:
            yield from self._attempt([self._spread(bundle, gaps)])

    def _grow(self, ranked: Sequence[str]) -> Steps[None]:
        """Add the sentence that does most beside those already there, until none helps."""
        trial = self._trial
        middle = self._sentence_gaps[len(self._sentence_gaps) // 2 :][:1]
        places = [*self._ends, *middle]
        best: Candidate = ()
        while not trial.success:
            used = [edit.new.strip() for edit in best]
            room = self._most_words - sum(map(_length, used))
            fitting = [piece for piece in ranked if piece not in used and _length(piece) <= room]
            additions = [self._spread([p], [at]) for p in fitting[:_SHORTLIST] for at in places]
            grown = [tuple(sorted(best + addition)) for addition in additions if addition]
            tried = yield from self._attempt(grown)
            strongest = min([best, *tried], key=trial.margin)
            if strongest == best:
                return
            best = strongest

    def _spread(self, pieces: Sequence[str], places: Sequence[int]) -> Candidate:
        """The pieces, shared evenly among the places, as far as the user's rules permit."""
        trial = self._trial
        chosen = [places[index * len(places) // len(pieces)] for index in range(len(pieces))]
        repeats = Counter(zip(chosen, pieces, strict=True))
        edits = []
        for (place, piece), count in repeats.items():
            spaced = f" {piece}" if place == len(trial.text) else f"{piece} "
            allowed = trial.space.allow(stretch(trial.text, place, place), [spaced * count])
            edits += [Edit(place, place, text) for text in allowed]
        return tuple(sorted(edits))

    def _attempt(self, candidates: Iterable[Candidate]) -> Steps[list[Candidate]]:
        """Query those candidates that keep the user's limits, and give them."""
        allowed = yield from self._trial.constraint.passing(list(filter(None, candidates)))
        yield from self._trial.attempt(allowed)
        return allowed
