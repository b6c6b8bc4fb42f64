"""Rough sounds of words, by rules that hold in most languages of the Latin and Cyrillic scripts."""

import re

VOWELS = "aeiouyàáâãäåæèéêëìíîïòóôõöøœùúûüýаеёиоуыэюя"

_SPELLINGS = (
    (re.compile("ph"), "f"),
    (re.compile("(?<=[aeiou])gh|(?<=w)h|^k(?=n)|^w(?=r)|(?<=m)b$", re.MULTILINE), ""),
    (re.compile("[tsc]i(?=[oa][nlu])|s?ch|sh"), "ʃ"),
    (re.compile("c(?=[eiy])|z"), "s"),
    (re.compile("qu"), "kw"),
    (re.compile("[cq]"), "k"),
    (re.compile("x"), "ks"),
    (re.compile("d?g(?=e)"), "j"),
    (re.compile(f"(?<=[{VOWELS}])[wh](?![{VOWELS}])"), ""),
)
_ALIKE = str.maketrans("bdgvmбдгвз", "ptkfnпткфс")
_REPEAT = re.compile(r"(.)(?=\1)")
_SILENT_END = re.compile(rf"(?<=\w[^{VOWELS}\n])e(?=[sd]?$)", re.MULTILINE)
_VOWEL_RUN = re.compile(f"[{VOWELS}]+")
_LATER_VOWELS = re.compile("(?<=.)a")


def sound(words: str) -> str:
    """The sound of each line, with one sign for all vowels. "kool" sounds as "cool" does."""
    for spelling, replacement in _SPELLINGS:
        words = spelling.sub(replacement, words)
    words = _SILENT_END.sub("", words.replace("'", ""))
    return _VOWEL_RUN.sub("a", _REPEAT.sub("", words))


def consonants(words: str) -> str:
    """The sound of each line without its later vowels, and with one sign for alike consonants."""
    return _REPEAT.sub("", _LATER_VOWELS.sub("", sound(words)).translate(_ALIKE))
