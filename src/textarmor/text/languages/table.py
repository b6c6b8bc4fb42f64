"""The languages that have word lists of their own."""

lazy import langcodes

from textarmor.core.errors import InputError
from textarmor.text.language import Language
from textarmor.text.languages.chinese import CHINESE
from textarmor.text.languages.english import ENGLISH
from textarmor.text.languages.french import FRENCH
from textarmor.text.languages.german import GERMAN
from textarmor.text.languages.italian import ITALIAN
from textarmor.text.languages.japanese import JAPANESE
from textarmor.text.languages.other import other_language
from textarmor.text.languages.portuguese import PORTUGUESE
from textarmor.text.languages.russian import RUSSIAN
from textarmor.text.languages.spanish import SPANISH

_TABLE: tuple[Language, ...] = (
    ENGLISH,
    GERMAN,
    FRENCH,
    SPANISH,
    ITALIAN,
    PORTUGUESE,
    RUSSIAN,
    CHINESE,
    JAPANESE,
)  # fmt: skip
LANGUAGES = {language.code: language for language in _TABLE}


def language_of(code: str) -> Language:
    """The language of an ISO 639-1 code, in either case."""
    lower = code.lower()
    if lower in LANGUAGES:
        return LANGUAGES[lower]
    if len(lower) != 2 or not langcodes.tag_is_valid(lower):
        raise InputError(
            f"--language cannot be {code[:40]!r}. Give a two-letter ISO 639-1 code, "
            f"such as {', '.join(LANGUAGES)}."
        )
    return other_language(lower)
