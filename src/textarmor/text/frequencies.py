"""The common words of about forty languages, from wordfreq's tables."""

from functools import cache

lazy import langcodes
lazy import wordfreq
lazy from wordfreq.preprocess import preprocess_text

_TABLES = "small"  # the words that occur at least once in a million
# wordfreq files these languages under other codes.
_TABLE_CODES = {"bs": "sh", "hr": "sh", "sr": "sh", "no": "nb", "tl": "fil"}


def table_code(code: str) -> str:
    """The code under which wordfreq files a language."""
    return _TABLE_CODES.get(code, code)


@cache
def frequency_ranks(code: str) -> dict[str, int]:
    """A language's common words, the most common at rank 0. A language without a table has none."""
    table = table_code(code)
    if table not in wordfreq.available_languages(_TABLES):
        return {}
    return {word: rank for rank, word in enumerate(wordfreq.iter_wordlist(table, _TABLES))}


def is_common(word: str, code: str) -> bool:
    """Whether the word is in the language's table, which folds case and some spellings."""
    ranks = frequency_ranks(code)
    return bool(ranks) and preprocess_text(word, langcodes.get(code)) in ranks
