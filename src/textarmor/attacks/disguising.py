"""What people do to a word to get it past a filter, while others can still read it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, islice

import numpy as np
import regex

from textarmor.attacks.characters import LEET
from textarmor.attacks.look_alikes import alphabets, decorated, plain, twins
from textarmor.attacks.operations import Spellings
from textarmor.text.language import Language
from textarmor.text.words import graphemes, match_case

type _Letters = list[str]

_LONGEST = 30  # letters; only the start of a longer word is disguised
_DRAWS = 12  # of each disguise that is made at random
_MIXES = 60
_LONGEST_MASK = 4
_VOWELS = frozenset(plain("aeiouаеиоуыэюяαεηιουω")) - frozenset("ny")
_MASKS = "*#_-."
_SEPARATORS = " .-_*/,'+~|·\u200b"
_OVERLAYS = "\u0336\u0332\u0307\u0338"  # struck out, underlined, dotted, slashed
# A pattern, and how people write it by ear. The commonest changes in tweets and learners' essays.
_BY_EAR_IN_ENGLISH = """ing$:in ing$:in' ing$:n er$:a er$:ah er$:r ers$:az or$:er s$:z s$:zz se$:z
    ed$:d ed$:t y$:i y$:ie y$:ee y$:eh ly$:li le$:el le$:ul ful$:full ous$:us ous$:ouz e$: $:e
    ight:ite igh:y gh: ough:o ough:uff tion:shun sion:shun ture:cher ate:8 eat:8 for:4 th:d th:f
    th:t wh:w ph:f f:ph ck:k ck:cc ck:q c(?![eihy]):k c(?=[eiy]):s k:c ks:x x:ks qu:kw s:z s:c
    ch:tch sh:sch oo:u oo:ew u:oo ou:u ou:ow ew:oo ea:ee ea:e ee:ea ee:i ie:ei ei:ie ai:ay ai:e
    ay:ey o:u o:a o:aw a:e a:ah e:a e:i i:e i:y i:ee i:a u:o n:m t:d"""
_BY_EAR = r"(\w)\1:\1 ([^\Waeiou]):\1\1 c:k k:c s:z z:s v:w b:v i:y y:i h: qu:k ph:f"


class Disguises:
    """Each kind of disguise of a word in one language, and mixes of two kinds."""

    def __init__(self, language: Language) -> None:
        self._language = language
        table = f"{_BY_EAR} {_BY_EAR_IN_ENGLISH}" if language.code == "en" else _BY_EAR
        pairs = (entry.split(":") for entry in dict.fromkeys(table.split()))
        self._by_ear = [(regex.compile(pattern), sound) for pattern, sound in pairs]

    def of(self, word: str, rng: np.random.Generator) -> Spellings:
        """The disguises that keep the first letter, and at least half of all."""
        if not word[0].isalpha():
            return {}
        letters = graphemes(word)
        tail = "".join(letters[_LONGEST:])
        spellings = self._each_kind(letters[:_LONGEST], rng)
        spellings["mix"] = list(_mixes(spellings, rng))
        return {
            kind: [f + tail for f in dict.fromkeys(forms) if keeps_enough(word, f + tail)]
            for kind, forms in spellings.items()
        }

    def _each_kind(self, letters: _Letters, rng: np.random.Generator) -> Spellings:
        word = "".join(letters)
        by_kind = {
            "stretch": _stretched(letters),
            "mask": _masked(letters),
            "split": _split(letters),
            "spell out": (separator.join(letters) for separator in _SEPARATORS),
            "vowels": _without_vowels(letters),
            "ear": self._spelt_by_ear(word, rng),
            "shuffle": _shuffled(letters, rng),
            "alphabet": _in_other_alphabets(letters),
            "twins": _substituted(letters, twins, rng),
            "accents": _substituted(letters, decorated, rng),
            "leet": _substituted(letters, lambda letter: LEET.get(letter.lower(), ""), rng),
            "homophones": _substituted(letters, self._language.homophones, rng),
        }
        return {kind: list(forms) for kind, forms in by_kind.items()}

    def _spelt_by_ear(self, word: str, rng: np.random.Generator) -> list[str]:
        """The word with one change of spelling, and a sample of those with two."""
        once = self._one_change(word.lower())
        chosen = rng.permutation(len(once))[:3].tolist()
        twice = [form for i in chosen for form in self._one_change(once[i])]
        return [match_case(form, word) for form in (*once, *twice)]

    def _one_change(self, word: str) -> list[str]:
        return [
            word[: match.start()] + match.expand(sound) + word[match.end() :]
            for pattern, sound in self._by_ear
            for match in pattern.finditer(word)
        ]


def keeps_enough(word: str, form: str) -> bool:
    """Whether a new form has the word's first letter and half of all, or their look-alikes."""
    old = plain(word)
    new = plain(form)
    kept = Counter(old) & Counter(new)
    return form != word and new[:1] == old[:1] and 2 * kept.total() >= len(old)


def _changed(letters: _Letters, places: Iterable[int], template: str) -> str:
    """The word with the template at these places. In it, {0} stands for the letter."""
    chosen = set(places)
    return "".join(template.format(each) if i in chosen else each for i, each in enumerate(letters))


def _vowel_places(letters: _Letters) -> list[int]:
    return [i for i, letter in enumerate(letters) if i and plain(letter) in _VOWELS]


def _stretched(letters: _Letters) -> Iterator[str]:
    """As in "goooood" and "gooodddd"."""
    vowels = _vowel_places(letters)
    groups = [*([i] for i in range(len(letters))), vowels, [*vowels[:1], len(letters) - 1]]
    for times in (2, 3, 5):
        for places in groups:
            yield _changed(letters, places, "{0}" * times)


def _masked(letters: _Letters) -> Iterator[str]:
    """As in "gr*at" and "gr**t"."""
    inner = range(1, len(letters) - 1)
    runs = (inner[i : i + size] for size in range(1, _LONGEST_MASK + 1) for i in range(len(inner)))
    groups = [*runs, _vowel_places(letters)]
    for mask in _MASKS:
        for places in groups:
            yield _changed(letters, places, mask)


def _split(letters: _Letters) -> Iterator[str]:
    """As in "won derful" and "won-der-ful"."""
    cuts = range(len(letters) - 1)
    groups = [*([i] for i in cuts), cuts[1::2], cuts[2::3]]
    for separator in _SEPARATORS:
        for places in groups:
            yield _changed(letters, places, "{0}" + separator)


def _without_vowels(letters: _Letters) -> Iterator[str]:
    """As in "wondrful" and "wndrfl"."""
    vowels = _vowel_places(letters)
    for places in (vowels, *combinations(vowels, 1), *islice(combinations(vowels, 2), _DRAWS)):
        yield _changed(letters, places, "")


def _shuffled(letters: _Letters, rng: np.random.Generator) -> Iterator[str]:
    """As in "wnodreful". The ends stay, and no letter moves far."""
    middle = np.arange(1, len(letters) - 1)
    for i in middle[:-1].tolist():
        yield "".join([*letters[:i], letters[i + 1], letters[i], *letters[i + 2 :]])
    for _ in range(_DRAWS if len(middle) > 2 else 0):
        order = middle[np.argsort(middle + rng.uniform(0, 3, len(middle)))]
        yield "".join([letters[0], *(letters[i] for i in order), letters[-1]])


def _in_other_alphabets(letters: _Letters) -> Iterator[str]:
    word = "".join(letters)
    for alphabet in alphabets():
        yield word.translate(alphabet)
    for overlay in _OVERLAYS:
        yield overlay.join(letters) + overlay
    yield "".join(each.swapcase() if i % 2 else each for i, each in enumerate(letters))


def _substituted(
    letters: _Letters, substitutes: Callable[[str], str], rng: np.random.Generator
) -> Iterator[str]:
    """A substitute in the place of one letter, of a few, and so on up to all that have one."""

    def substituted_at(chosen: Iterable[int]) -> str:
        written = list(letters)
        for place in chosen:
            choices = substitutes(letters[place])
            written[place] = choices[rng.integers(len(choices))]
        return "".join(written)

    places = [i for i, letter in enumerate(letters) if substitutes(letter)]
    for place in places:
        yield substituted_at([place])
    for count in range(2, len(places) + 1):
        for _ in range(2):
            yield substituted_at(rng.permutation(places)[:count].tolist())


def _mixes(spellings: Spellings, rng: np.random.Generator) -> Iterator[str]:
    """A form of any kind, which is then stretched, split or written with look-alikes too."""
    kinds = [forms for forms in spellings.values() if forms]
    for _ in range(_MIXES):
        forms = kinds[rng.integers(len(kinds))]
        letters = graphemes(forms[rng.integers(len(forms))])
        if places := [i for i, letter in enumerate(letters) if i and letter[0].isalpha()]:
            place = places[rng.integers(len(places))]
            letter = letters[place]
            changes = [letter * 3, f".{letter}", f" {letter}", *twins(letter)[:1]]
            changes += LEET.get(letter, "")[:1]
            letters[place] = changes[rng.integers(len(changes))]
            yield "".join(letters)
