"""The characters of an edit that a page must point out."""

import unicodedata


def disguises(new: str, old: str) -> list[tuple[str, str | None]]:
    """Each character of the replacement `new`, with its Unicode name if it may be a disguise.

    That is a non-ASCII character that `old` lacks. An invisible one is shown as a dot.
    """
    pieces: list[tuple[str, str | None]] = []
    for char in new:
        if char.isascii() or char in old or char == "…":
            pieces.append((char, None))
        else:
            invisible = unicodedata.category(char) == "Cf"
            pieces.append(("·" if invisible else char, unicodedata.name(char, "").lower()))
    return pieces
