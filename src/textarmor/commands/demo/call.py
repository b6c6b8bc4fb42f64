"""One command of the demo, which can be both run and shown as a command line."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import cast

from textarmor.commands.demo.settings import DemoSettings
from textarmor.commands.harden.run import harden
from textarmor.commands.poison.run import poison
from textarmor.commands.scan.run import scan
from textarmor.commands.train.run import train
from textarmor.core.progress import Progress
from textarmor.jobs.folder import Output, check_folder
from textarmor.jobs.layout import AUDITS, REMOVED, RESULT_FILES
from textarmor.models.architectures.architecture import model_files
from textarmor.pages.result import Result

_MORE_FILES: dict[object, list[str]] = {
    train: model_files(transformer=False),
    harden: [*model_files(transformer=False, guarded=True), AUDITS],
    scan: ["cleaned.csv", REMOVED],
}
"""What a command writes besides its result."""


class Call:
    """A command with its arguments. `out` and every `Path` are inside the demo's folder."""

    def __init__(
        self,
        title: str,
        function: Callable[..., Result],
        *arguments: str | Path,
        out: str,
        **flags: object,
    ) -> None:
        self.title = title
        self.out = out
        self._function = function
        self._arguments = arguments
        self._flags = flags
        self._writes_one_file = function is poison

    @property
    def command_line(self) -> str:
        """The command line that repeats this step, when it is run in the demo's folder."""
        words: list[object] = ["textarmor", self._function.__name__, *self._arguments]
        for name, value in {**self._flags, "out": self.out}.items():
            words.append(f"--{name.replace('_', '-')}")
            words += value if isinstance(value, list) else [value]
        return shlex.join(map(str, words))

    def check(self, folder: Path) -> None:
        """Refuse to start if the command would replace a file of the user's."""
        if not self._writes_one_file:
            check_folder(folder / self.out, [*RESULT_FILES, *_MORE_FILES.get(self._function, [])])

    def run(self, output: Output, settings: DemoSettings, progress: Progress) -> Result:
        """Run the command in the demo's folder."""

        def titled_progress(stage: str, done: int, total: int) -> None:
            progress(f"{self.title}: {stage}", done, total)

        folder = cast(Path, output.path)
        arguments = [_inside(folder, value) for value in self._arguments]
        flags = {name: _inside(folder, value) for name, value in self._flags.items()}
        flags["progress"] = titled_progress
        if self._writes_one_file:  # publish it as the demo's own, so that a rerun may replace it
            with output.publishing(self.out) as staging:
                result = self._function(*arguments, **flags, out=staging / self.out)
            return result.model_copy(update={"file": str(folder / self.out)})
        flags |= {"device": settings.device, "overwrite": settings.overwrite}
        return self._function(*arguments, **flags, out=folder / self.out)


def _inside(folder: Path, value: object) -> object:
    if isinstance(value, list):
        return [_inside(folder, item) for item in value]
    return folder / value if isinstance(value, Path) else value
