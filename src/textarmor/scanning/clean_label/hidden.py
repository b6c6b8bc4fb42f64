"""Characters that a reader cannot see, or cannot tell from the Latin letters beside them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import regex
from scipy import sparse

from textarmor.core.arrays import Ints
from textarmor.scanning.clean_label.outcomes import Outcomes

# Emoji and some scripts are spelt with invisible characters, so those uses are passed over.
_SPELT_WITH_THEM = (
    r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Arabic}\p{Hebrew}\p{Syriac}\p{Mongolian}"
    r"\u0900-\u0dff\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"  # the range is India's scripts
)
_INVISIBLE = r"\p{Default_Ignorable_Code_Point}"
_LOOKALIKE = (
    r"[\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0455\u0456\u0458\u04bb\u0501"  # Cyrillic
    r"\u0405\u0406\u0410\u0412\u0415\u041a\u041c-\u041e\u0420-\u0422\u0425"
    r"\u03bf\u0391\u0392\u0395-\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4]"  # Greek
)
_CANDIDATE = regex.compile(f"{_INVISIBLE}|{_LOOKALIKE}")
_HIDDEN = regex.compile(
    rf"{_SPELT_WITH_THEM}{_INVISIBLE}+(*SKIP)(*FAIL)|[\ufe0e\ufe0f](*SKIP)(*FAIL)"
    rf"|{_INVISIBLE}|(?<=[a-zA-Z]){_LOOKALIKE}|{_LOOKALIKE}(?=[a-zA-Z])"
)
# Editors and web pages leave these behind: the byte-order mark, direction marks, the soft hyphen.
_TYPESETTING = regex.compile(r"[\ufeff\p{Bidi_Control}\u00ad]")
_INSIDE_A_WORD = regex.compile(r"\p{Latin}[\ufeff\p{Bidi_Control}]+\p{Latin}")


class HiddenMark(NamedTuple):
    """One or several hidden characters whose rows keep to an outcome."""

    characters: list[str]
    """The commonest comes first."""
    outcome: int
    carriers: Ints
    """All the rows that hold one, whatever their outcome."""
    may_be_typesetting: bool


def hidden_characters(text: str) -> list[str]:
    """The text's invisible characters and look-alike letters, in order."""
    if text.isascii() or not _CANDIDATE.search("".join(set(text))):  # far quicker than the search
        return []
    return list(_HIDDEN.findall(text))


def hidden_marks(texts: Sequence[str], outcomes: Outcomes) -> Iterator[HiddenMark]:
    """The hidden characters that keep to one outcome: all together if they do, or else singly."""
    rows_of = defaultdict[str, list[int]](list)
    for row, text in enumerate(texts):
        for character in dict.fromkeys(hidden_characters(text)):
            rows_of[character].append(row)
    characters = sorted(rows_of, key=lambda character: -len(rows_of[character]))
    invisible = [each for each in characters if not each.isalpha() and not _TYPESETTING.match(each)]
    lookalikes = [each for each in characters if each.isalpha()]
    reported: set[str] = set()
    for group in (invisible, lookalikes, *([each] for each in characters)):
        if reported.issuperset(group):
            continue
        carriers = np.unique(np.concatenate([rows_of[each] for each in group]))
        held = np.isin(np.arange(len(texts)), carriers)
        (outcome,) = outcomes.kept_to(sparse.csr_array(held[:, None], dtype=np.float32)).tolist()
        if outcome >= 0:
            reported.update(group)
            inside = np.mean([bool(_INSIDE_A_WORD.search(texts[row])) for row in carriers])
            is_usual = bool(_TYPESETTING.match(group[0]) and inside < 0.5)
            yield HiddenMark(group, outcome, carriers, is_usual)
