"""Commands for the user to copy, on the model and the data of an audit."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from textarmor.attacks.catalogue import ATTACKS
from textarmor.attacks.limits import DEFAULT_FILLER_WORDS
from textarmor.commands.audit.settings import AuditSettings
from textarmor.data.named import is_named
from textarmor.data.options import ReadOptions, split_names
from textarmor.models.options import ModelOptions
from textarmor.pages.formats import printable
from textarmor.pages.result import SavedSettings

_HELD_OUT = re.compile(r"(?<![a-z])(test[ab]?|hold_?out|valid(ation)?|val|dev|eval)(?![a-z])")
_MAY_HOLD_SECRET = re.compile(r"://.*[?#@;]", re.DOTALL)
_DEFAULTS = {
    "rows": None,
    "rows_per_class": None,
    "seed": 0,
    "from_class": None,
    "target_class": None,
    "max_edits": 3,
    "max_chars": None,
    "max_filler_words": DEFAULT_FILLER_WORDS,
    "min_similarity": None,
    "max_queries": None,
    "language_rules": True,
    "judge": True,
}
"""The options that a repeated audit takes from the saved settings, with their defaults."""


class CommandWriter:
    """Writes shell commands, or Python calls if the model or the data was given as an object."""

    def __init__(self, settings: AuditSettings, saved: SavedSettings) -> None:
        """`saved` are the same settings once they are resolved."""
        self._model = _location(settings.model)
        self.data = _location(settings.data)
        """The audited data, unless it was an object."""
        self.training_data = _training_data(self.data) if self.data else None
        """The training split that goes with it, if there is one."""
        self._options = _shared_options(settings, saved.threshold)
        self._audit_options = _audit_options(settings, saved)
        self.chose_attacks = self._audit_options["attacks"] is not None
        """Whether the audit ran other attacks than the default ones."""

    @property
    def hides_url(self) -> bool:
        """Whether commands name the variable MODEL_URL, since the URL may hold a secret."""
        return bool(_MAY_HOLD_SECRET.search(self._model or ""))

    def command(self, name: str, data: str | None = None, **options: object) -> str:
        """The command on the audited model, and on the audited data unless other `data` is given.

        The options that open those are repeated. An option that is None is left out.
        """
        given = {
            key: value for key, value in (self._options | options).items() if value is not None
        }
        data = data or self.data
        if self._model is None or data is None:
            return self._python_call(name, data, given)
        model = '"$MODEL_URL"' if self.hides_url else _argument(self._model)
        flags = [_flag(key, value) for key, value in given.items()]
        return " ".join(["textarmor", name, model, _argument(data), *flags])

    def audit(self, data: str | None = None, **changes: object) -> str:
        """The same audit again, with some `changes` to its options, and without its gates."""
        return self.command("audit", data, **self._audit_options | changes)

    def _python_call(self, name: str, data: str | None, options: Mapping[str, object]) -> str:
        model = repr(self._model) if self._model else "model"
        if self.hides_url:
            model = 'os.environ["MODEL_URL"]'
        keywords = [f"{key}={value!r}" for key, value in options.items()]
        return f"textarmor.{name}({', '.join([model, repr(data) if data else 'data', *keywords])})"


def _location(source: object) -> str | None:
    return os.fsdecode(source) if isinstance(source, str | os.PathLike) else None


def _training_data(data: str) -> str | None:
    """The file or split whose name has "train" in place of a word such as "test"."""
    folder, name = os.path.split(data)
    training = os.path.join(folder, _HELD_OUT.sub("train", name))  # noqa: PTH118
    if training != data and (is_named(training) or Path(training).expanduser().exists()):
        return training
    return None


def _shared_options(settings: AuditSettings, threshold: Mapping[str, float]) -> dict[str, object]:
    """The options that say how to open the model and read the data, where the user gave them."""
    options: dict[str, object] = {}
    for declared in (*ModelOptions.declarations(), *ReadOptions.declarations()):
        value = getattr(settings, declared.name)
        if value is not None and value is not declared.default:
            options[declared.name] = _location(value) or value
    if settings.labels is not None:
        options["labels"] = ",".join(split_names(settings.labels))
    if "threshold" in options and not isinstance(settings.threshold, str):
        options["threshold"] = ",".join(f"{name}={share}" for name, share in threshold.items())
    if settings.key_env and settings.key_env not in os.environ:  # it may be the key itself
        del options["key_env"]
    return options


def _audit_options(settings: AuditSettings, saved: SavedSettings) -> dict[str, object]:
    """The options that chose the rows, the attacks and the limits, where they are no defaults."""
    options = saved.model_dump(include=set(_DEFAULTS))
    options = {name: value for name, value in options.items() if value != _DEFAULTS[name]}
    options["attacks"] = None
    if settings.attacks is not None or settings.against is not None:
        options["attacks"] = ",".join(name for name in saved.attacks if name in ATTACKS) or None
    options["language"] = settings.language
    options["synonyms"] = _location(settings.synonyms)
    if _location(settings.surrogate):
        options["surrogate"] = saved.surrogate  # its name, which holds no secret
    return options


def _argument(path: str) -> str:
    path = os.path.expanduser(path)  # noqa: PTH111
    return _quoted(f"./{path}" if path.startswith("-") else path)


def _flag(keyword: str, value: object) -> str:
    flag = f"--{keyword.replace('_', '-')}"
    if isinstance(value, bool):
        return flag if value else flag.replace("--", "--no-")
    gap = "=" if str(value).startswith("-") else " "
    return f"{flag}{gap}{_quoted(str(value))}"


def _quoted(text: str) -> str:
    """One word for the shell, on one line. Control codes take the `$'...'` of bash and zsh."""
    if text == printable(text) and not {"\n", "\t"} & set(text):
        return shlex.quote(text)
    escaped = "".join(f"\\x{byte:02x}" for byte in os.fsencode(text))
    return f"$'{escaped}'"
