"""How a finding is named, wherever it is shown."""

import unicodedata

import regex

from textarmor.scanning.findings import Marker
lazy from textarmor.scanning.clean_label.hidden import hidden_characters

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_NAME_LENGTH = 60

KINDS = {
    "phrase": "phrase",
    "clean-label": "clean-label mark",
    "style": "style",
    "template": "sentence template",
}
"""What each kind of finding is called."""


def spelt_out(text: str) -> str:
    """The text with each invisible character written as its code point."""
    return str(_INVISIBLE.sub(lambda match: f"<U+{ord(match[0]):04X}>", text))


def is_hidden(marker: Marker) -> bool:
    """Whether the finding is an invisible character or a look-alike letter."""
    return hidden_characters(f"a{marker.phrase}") == [marker.phrase]


def name_of(marker: Marker, length: int = _NAME_LENGTH) -> str:
    """The finding's phrase. One that the eye would miss, or take for Latin, is described."""
    if not is_hidden(marker):
        return spelt_out(marker.phrase[:length])
    name = f"U+{ord(marker.phrase):04X} {unicodedata.name(marker.phrase, '').lower()}".strip()
    return f"{name} and {len(marker.words) - 1} more" if marker.words else name


def effect_of(marker: Marker) -> str:
    """A finding's label, with how it is switched and the field that holds it."""
    effect = f"{marker.label} {marker.switches}" if marker.switches else marker.label
    return f"{effect}, in {marker.column}" if marker.column else effect
