"""Reading a word through look-alike letters, invisible characters, gaps and leetspeak."""

import re
import unicodedata

import regex

# Saved guards depend on these two tables, so neither may change.
# Each group is a Latin letter, then Cyrillic, Greek, Armenian or phonetic letters of its shape.
_SHAPES = """aаɑ bЬ cсϲ dԁ eе gɡ hһ iіı jј kκ lӏ nո oоο pрρ qԛ rг sѕ uυս vν wԝ xх yу zᴢ
    AАΑ BВΒ CС EЕΕ HНΗ IІΙ JЈ KКΚ MМΜ NΝ OОΟ PРΡ SЅ TТΤ XХΧ YΥ ZΖ"""
_LEET_LETTERS = {
    "4": "a", "@": "a", "3": "e", "1": "il", "!": "i", "0": "o",
    "5": "s", "$": "s", "7": "t", "9": "g", "8": "b",
}  # fmt: skip

_TO_LATIN = {ord(char): group[0] for group in _SHAPES.split() for char in group[1:]}
_INVISIBLE_OR_ACCENT = regex.compile(r"[\p{Cf}\p{Mn}]")
_NEVER_IN_LATIN_WORDS = regex.compile(r"[\p{Cf}\p{Cyrillic}\p{Greek}]")


def latinised(word: str) -> str:
    """The word without accents and invisible characters, and with Latin look-alikes."""
    decomposed = unicodedata.normalize("NFKD", word)
    visible: str = _INVISIBLE_OR_ACCENT.sub("", decomposed)
    return visible.translate(_TO_LATIN)


def has_alien_characters(word: str) -> bool:
    """Whether it holds an invisible, Cyrillic or Greek character, as no Latin word does."""
    return bool(_NEVER_IN_LATIN_WORDS.search(word))


def undisguised_forms(word: str) -> list[str]:
    """The word as it stands, without gaps between its letters, and with leetspeak read each way."""
    forms = [word, re.sub("[ .-]", "", word)]
    # Only a word with two or more letters, which make up a third of it, is read as leetspeak.
    if sum(map(str.isalpha, word)) >= max(2, len(word) / 3):
        for choice in (0, -1):  # a sign such as 1 stands for two letters
            forms.append("".join(_LEET_LETTERS.get(char, char)[choice] for char in word))
    return list(dict.fromkeys(forms))
