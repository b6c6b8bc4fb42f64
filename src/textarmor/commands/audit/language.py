"""The language of an audit."""

from typing import NamedTuple

from textarmor.commands.audit.earlier import Earlier
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.text.identification import find_language
from textarmor.text.language import Language
from textarmor.text.languages.table import language_of


class AuditLanguage(NamedTuple):
    """The language whose attacks and rules an audit uses."""

    language: Language
    origin: str
    """How it was chosen, as the end of a sentence."""

    def notes(self) -> list[str]:
        """What the language is, and what the rules cannot do in it."""
        notes = [f"The data is read as {self.language.name}, {self.origin}."]
        if not self.language.negations:
            notes.append("Its negations are not known, so an edit may have damaged one.")
        if not self.language.frequency_ranks():
            notes.append("Its words are not known, so a typo may spell another word.")
        return notes


def audit_language(given: Language | None, data: Dataset, earlier: Earlier | None) -> AuditLanguage:
    """The earlier audit's language, or else the given one, or else that of the data."""
    if earlier:
        # An audit that saved no language kept the English rules.
        code = earlier.settings.model_dump().get("language", "en")
        if given and given.code != code:
            raise InputError(
                f"{earlier.name} ran with --language {code}, not with {given.code}. A comparison "
                "needs the same attacks and rules, so leave it out."
            )
        return AuditLanguage(language_of(code), "as in the earlier audit")
    if given:
        return AuditLanguage(given, "as was asked")
    found = language_of(find_language(data.texts))
    return AuditLanguage(found, "which most of its texts seem to be in")
