"""What every command does: check its settings, claim its folder, run, and save its result."""

import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from typing import cast

from textarmor.commands.keywords import documented, keyword_signature, naming_keywords
from textarmor.commands.resuming import mark_finished
from textarmor.commands.saving import save
from textarmor.core.caching import run_scope
from textarmor.core.errors import exit_as_error
from textarmor.core.options import Options
from textarmor.jobs.folder import Output, claim
from textarmor.jobs.layout import RESULT_FILES
from textarmor.jobs.options import OutputOptions
from textarmor.pages.result import Result, SavedSettings


class Run:
    """One call of a command. What it holds, such as its folder's lock, is let go when it ends."""

    def __init__(self, name: str, settings: Options) -> None:
        self._name = name
        self._settings = settings
        self._destination = OutputOptions.of(settings)
        self.progress = self._destination.progress
        self.resources = ExitStack()
        self.output = Output(None)
        self.write_more: Callable[[Path], None] | None = None
        """Writes the command's other files into a folder, along with the result's own."""

    def saved_settings(self, **resolved: object) -> SavedSettings:
        """The settings as the result records them: as given, unless `resolved` overrides them."""
        declarations = self._settings.declarations()
        names = [each.name for each in declarations if each.option.saved]
        values = {name: getattr(self._settings, name) for name in names} | resolved
        return SavedSettings.model_validate({name: _plain(value) for name, value in values.items()})

    def claim(
        self,
        settings: SavedSettings,
        *content: object,
        files: Sequence[str] = RESULT_FILES,
        inputs: Sequence[object] = (),
    ) -> Output:
        """Claim the folder for this version's run of these settings on this `content`.

        Args:
            settings: Those that change the result are part of the key.
            content: All else that identifies the run, such as its rows.
            files: What the command will write there.
            inputs: What it reads, and so must never replace.
        """
        declarations = self._settings.declarations()
        idle = {each.name for each in declarations if not each.option.changes_result}
        key = [self._name, version("textarmor"), settings.model_dump(exclude=idle), *content]
        return self.claim_for(key, files, inputs)

    def claim_for(self, key: object, files: Sequence[str], inputs: Sequence[object]) -> Output:
        """Claim the folder for whichever runs share the key."""
        folder = claim(self._destination.out, key, self._destination.overwrite, files, inputs)
        self.output = self.resources.enter_context(folder)
        return self.output


def command[**P, S: Options, R](
    settings_class: Callable[P, S],
) -> Callable[[Callable[[S, Run], R]], Callable[P, R]]:
    """Make a public function of a command's body. Its keywords are the settings class's fields."""

    def publish(body: Callable[[S, Run], R]) -> Callable[P, R]:
        declarations = list(cast(type[Options], settings_class).declarations())

        @wraps(body)
        def function(*arguments: P.args, **keywords: P.kwargs) -> R:
            with naming_keywords(declarations), exit_as_error(), run_scope():
                settings = settings_class(*arguments, **keywords)
                run = Run(body.__name__, settings)
                with run.resources:
                    return _saved(body(settings, run), run)

        function.__doc__ = documented(inspect.getdoc(body) or "", declarations)
        vars(function)["__signature__"] = keyword_signature(settings_class, body)
        return function

    return publish


def _saved[R](result: R, run: Run) -> R:
    if not isinstance(result, Result):
        return result
    saved = save(result, run.output, run.write_more)
    mark_finished(run.output)
    return saved


def _plain(value: object) -> object:
    """The value as JSON would give it back."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str | float | int | dict | None):
        return value
    return [_plain(item) for item in value] if isinstance(value, Iterable) else str(value)
