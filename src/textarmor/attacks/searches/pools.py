"""One word's respellings, drawn more often from the kinds that have got past the model's guard."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from textarmor.attacks.legibility import damage
from textarmor.attacks.limits import Rule
from textarmor.attacks.operations import Spellings
from textarmor.attacks.searches.screening import Screen, Tokens
from textarmor.core.arrays import Floats
from textarmor.text.words import Word

_FIRST_BATCH = 24  # forms that are screened before the kinds are weighed again
_FORMS_PER_QUERY = 60
_REPEAT_DISCOUNT = 0.4
_REPAIRED_DISCOUNT = 0.01
_TOKEN_WEIGHT = 1.2  # the tokens of a form raise or lower its promise by at most e to this power
_DAMAGE_WEIGHT = 0.1  # enough to put the more legible first, of forms that promise alike
_DECIMALS = 4  # changes of the margin that agree so far are the same


class Tally:
    """How often the tries of each kind were hits."""

    def __init__(self) -> None:
        self._tries: Counter[str] = Counter()
        self._hits: Counter[str] = Counter()

    def add(self, kind: str, *, hit: bool) -> None:
        """Count one try."""
        self._tries[kind] += 1
        self._hits[kind] += hit

    def rate(self, kind: str) -> float:
        """The share of hits. It is 1 for a kind that has not been tried."""
        return (self._hits[kind] + 0.5) / (self._tries[kind] + 0.5)


class Drawn(NamedTuple):
    """A form that waits for its query."""

    form: str
    kind: str
    promise: float
    tokens: Tokens = ()


class Forms:
    """The forms of one word that are left to draw, and what became of the others."""

    def __init__(
        self,
        word: Word,
        spellings: Spellings,
        allow: Rule,
        passing: Tally,
        rng: np.random.Generator,
    ) -> None:
        """`passing` is shared by a text's words, and counts the forms that were not repaired."""
        self.word = word
        self._allow = allow
        self._passing = passing
        self._rng = rng
        self._left = {kind: forms for kind, forms in spellings.items() if forms}
        for forms in self._left.values():
            rng.shuffle(forms)
        self._novel = Tally()
        """Counts the forms that the model took differently from all earlier ones."""

    def __bool__(self) -> bool:
        return bool(self._left)

    def record(self, kind: str, *, passed: bool, novel: bool) -> None:
        """Note whether a form got past any repairs, and whether it told anything new."""
        self._passing.add(kind, hit=passed)
        self._novel.add(kind, hit=passed and novel)

    def draw(self, count: int) -> dict[str, str]:
        """Up to so many forms that the rules allow, each with its kind."""
        kinds = list(self._left)
        weights = np.array([self._passing.rate(kind) * self._novel.rate(kind) for kind in kinds])
        shares = self._rng.multinomial(count, weights / weights.sum())
        drawn: dict[str, str] = {}
        for kind, share in zip(kinds, shares.tolist(), strict=True):
            drawn |= dict.fromkeys(self._left[kind][:share], kind)
            del self._left[kind][:share]
            if not self._left[kind]:
                del self._left[kind]
        return {form: drawn[form] for form in self._allow(self.word, list(drawn))}


class Pool(Protocol):
    """Chooses which forms of one word are worth a query."""

    def untried(self, effort: float) -> Iterator[Drawn]:
        """The forms to try next, the most promising first. More effort buys a wider choice."""

    def learn(self, form: str, change: float) -> None:
        """Note how a form changed the margin."""


class BlindPool:
    """For a model that only queries tell anything of. An unchanged answer shows a repair."""

    def __init__(self, forms: Forms) -> None:
        self._forms = forms
        self._waiting: dict[str, Drawn] = {}
        self._changes: set[float] = set()

    def untried(self, effort: float) -> Iterator[Drawn]:
        yield from list(self._waiting.values())
        count = 1
        while self._forms:
            drawn = [Drawn(form, kind, 1.0) for form, kind in self._forms.draw(count).items()]
            count = 1 if drawn else 2 * count  # the rules may refuse every form of a word
            self._waiting |= {each.form: each for each in drawn}
            yield from drawn

    def learn(self, form: str, change: float) -> None:
        if drawn := self._waiting.pop(form, None):
            rounded = round(change, _DECIMALS)
            self._forms.record(drawn.kind, passed=bool(rounded), novel=rounded not in self._changes)
            self._changes.add(rounded)


class ScreenedPool:
    """For a guard or tokenizer that is at hand. Of forms that it reads alike, one is tried."""

    def __init__(self, forms: Forms, screen: Screen, direction: Floats | None) -> None:
        self._forms = forms
        self._screen = screen
        self._direction = direction
        self._screened = 0
        self._waiting: dict[str, Drawn] = {}
        (self._unedited,) = screen.readings(forms.word, [forms.word.text])
        (self._unedited_tokens,) = screen.tokens([self._unedited])
        self._tried: list[tuple[Tokens, float]] = []
        """The tokens of each queried form, and its change of the margin."""
        self._telling = Tally()
        """Counts the queries with a new answer, as a model may read more forms alike than shows."""
        self._kinds_by_tokens: defaultdict[Tokens, set[str]] = defaultdict(set)

    def untried(self, effort: float) -> Iterator[Drawn]:
        wanted = effort * _FORMS_PER_QUERY
        while self._forms and (self._screened < wanted or not self._waiting):
            size = max(_FIRST_BATCH, self._screened // 2)
            self._screened += size
            self._add(self._forms.draw(size))
        effects = token_effects(self._tried)
        revised = [self._revised(drawn, effects) for drawn in self._waiting.values()]
        yield from sorted(revised, key=lambda drawn: -drawn.promise)

    def _revised(self, drawn: Drawn, effects: Mapping[Hashable, float]) -> Drawn:
        """The form with the promise that it has after the queries so far."""
        effect = sum(effects.get(token, 0) for token in drawn.tokens)
        factor = self._telling.rate(drawn.kind) * math.exp(_TOKEN_WEIGHT * math.tanh(effect / 3))
        return drawn._replace(promise=drawn.promise * factor)

    def learn(self, form: str, change: float) -> None:
        if drawn := self._waiting.pop(form, None):
            rounded = round(change, _DECIMALS)
            self._telling.add(drawn.kind, hit=all(rounded != old for _, old in self._tried))
            self._tried.append((drawn.tokens, rounded))

    def _add(self, kinds: dict[str, str]) -> None:
        """Screen these forms, the most legible first, and keep those that are worth a query."""
        word = self._forms.word
        forms = sorted(kinds, key=lambda form: damage(word.text, form))
        readings = self._screen.readings(word, forms)
        all_tokens = self._screen.tokens(readings)
        worths = [self._worth(t, kinds[form]) for form, t in zip(forms, all_tokens, strict=True)]
        kept = [i for i, worth in enumerate(worths) if worth]
        if not kept:
            return
        promises = self._screen.promise(
            self._unedited, [readings[i] for i in kept], self._direction
        )
        for i, promise in zip(kept, promises.tolist(), strict=True):
            ease = 1 / (1 + _DAMAGE_WEIGHT * damage(word.text, forms[i]))
            form = forms[i]
            self._waiting[form] = Drawn(
                form, kinds[form], promise * worths[i] * ease, all_tokens[i]
            )

    def _worth(self, tokens: Tokens, kind: str) -> float:
        """1 for new tokens. A guard judges more than the tokens, so there each kind has a turn."""
        earlier = self._kinds_by_tokens[tokens]
        passed = tokens != self._unedited_tokens
        self._forms.record(kind, passed=passed, novel=not earlier)
        if kind in earlier or (not self._screen.guarded and (earlier or not passed)):
            return 0.0
        discount = _REPEAT_DISCOUNT ** len(earlier)
        earlier.add(kind)
        return discount if passed else discount * _REPAIRED_DISCOUNT


def token_effects(tried: Sequence[tuple[Tokens, float]]) -> dict[Hashable, float]:
    """How much more than usual the forms with each token lowered the margin, in deviations.

    Forms that share a piece tend to act alike, which predicts far better than their embeddings do.
    """
    gains = -np.array([change for _, change in tried])
    if len(gains) < 3 or not gains.std():
        return {}
    scores = defaultdict(list)
    for (tokens, _), score in zip(tried, (gains - gains.mean()) / gains.std(), strict=True):
        for token in set(tokens):
            scores[token].append(float(score))
    return {token: sum(each) / (len(each) + 1) for token, each in scores.items()}
