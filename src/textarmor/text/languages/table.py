"""The languages that have word lists of their own."""

from textarmor.text.language import Language
from textarmor.text.languages.english import ENGLISH

_TABLE: tuple[Language, ...] = (
    ENGLISH,
)  # fmt: skip
LANGUAGES = {language.code: language for language in _TABLE}
