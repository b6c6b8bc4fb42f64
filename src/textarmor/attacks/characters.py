"""Proposers that change the characters of a word."""

from functools import lru_cache

from textarmor.text.words import graphemes

_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEYS = {key: (x + y / 2, y) for y, row in enumerate(_KEYBOARD) for x, key in enumerate(row)}
_NEIGHBOURS = {
    key: "".join(k for k, (i, j) in _KEYS.items() if k != key and max(abs(i - x), abs(j - y)) <= 1)
    for key, (x, y) in _KEYS.items()
}
_NEIGHBOURS |= {key.upper(): near.upper() for key, near in _NEIGHBOURS.items()}

# Each group is a Latin letter, then Cyrillic, Greek, Armenian or phonetic letters of its shape.
_SHAPES = """aаɑ bЬ cсϲ dԁ eе gɡ hһ iіı jј kκ lӏ nո oоο pрρ qԛ rг sѕ uυս vν wԝ xх yу zᴢ
    AАΑ BВΒ CС EЕΕ HНΗ IІΙ JЈ KКΚ MМΜ NΝ OОΟ PРΡ SЅ TТΤ XХΧ YΥ ZΖ"""
LOOK_ALIKES = {char: group.replace(char, "") for group in _SHAPES.split() for char in group}
INVISIBLES = "\u200b\u2060\u00ad"  # zero-width space, word joiner, soft hyphen

LEET = {"a": "4@", "e": "3", "i": "1!", "o": "0", "s": "5$", "t": "7", "l": "1", "g": "9", "b": "8"}

_MOST_PLACES = 16


def _places(count: int) -> range:
    """Every place in an ordinary word, and an even spread of them in a very long one."""
    return range(0, count, -(-count // _MOST_PLACES))


@lru_cache(maxsize=4096)
def typos(word: str) -> tuple[str, ...]:
    """Two letters swapped, one dropped, one doubled, or a neighbouring key hit instead or too."""
    chars = graphemes(word)
    found: list[str] = []
    # Of typos that a model reads alike the first is taken, and an inner one is easiest to read.
    for i in sorted(_places(len(chars)), key=lambda place: place == 0):
        char, head, tail = chars[i], "".join(chars[:i]), "".join(chars[i + 1 :])
        if not char[0].isalnum():
            continue
        if tail:
            found.append(head + chars[i + 1] + char + "".join(chars[i + 2 :]))
        found += [head + tail, head + char + char + tail]
        for key in _NEIGHBOURS.get(char, ""):
            found += [head + key + tail, head + char + key + tail]
    return tuple(typo for typo in dict.fromkeys(found) if typo and typo != word)


@lru_cache(maxsize=4096)
def homoglyphs(word: str) -> tuple[str, ...]:
    """One letter as a look-alike from another script, or an invisible character between two."""
    chars = graphemes(word)
    found: list[str] = []
    for i in _places(len(chars)):
        char, head, tail = chars[i], "".join(chars[:i]), "".join(chars[i + 1 :])
        found += [head + twin + tail for twin in LOOK_ALIKES.get(char, "")]
        if tail:
            found += [head + char + mark + tail for mark in INVISIBLES]
    return tuple(found)


@lru_cache(maxsize=4096)
def disguises(word: str) -> tuple[str, ...]:
    """Leetspeak for one letter or for all vowels, and the letters set apart."""
    chars = graphemes(word)
    if len(chars) < 3 or not word[0].isalpha():
        return ()
    found = [
        "".join([*chars[:i], sign, *chars[i + 1 :]])
        for i in _places(len(chars))
        for sign in LEET.get(chars[i].lower(), "")
    ]
    found.append("".join(LEET[c.lower()][0] if c.lower() in tuple("aeio") else c for c in chars))
    found += [gap.join(chars) for gap in " .-"]
    return tuple(new for new in dict.fromkeys(found) if new != word)
