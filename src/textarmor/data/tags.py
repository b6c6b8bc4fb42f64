"""The tags of words, in each scheme that files use."""

UNTYPED = "ENTITY"
"""The type of an entity whose tags name none, such as a bare B and I."""
OUTSIDE = "O"

PLACES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S", "W": "S"}
"""The BIOES letter for each letter of the IOB, BIOES, BILOU, BMES and BMEWO schemes."""


def parse_tag(tag: str) -> tuple[str, str]:
    """A tag's place in its entity (B, I, E, S or O) and its type. A bare "PER" reads as I-PER."""
    tag = tag.strip()
    if tag.upper() in (OUTSIDE, ""):
        return OUTSIDE, ""
    if tag[0].upper() in PLACES and tag[1:2] in ("", "-", "_"):
        return PLACES[tag[0].upper()], tag[2:] or UNTYPED
    if tag[-2:-1] == "-" and tag[-1] in PLACES:  # as in PER-B
        return PLACES[tag[-1]], tag[:-2]
    return "I", tag
