"""What `poison` prints."""

from textarmor.commands.poison.result import PoisonResult
from textarmor.pages.formats import count
from textarmor.pages.terminal import Summary, summary_of


@summary_of.register
def _summary(result: PoisonResult) -> Summary:
    yield (
        f"Changed {len(result.rows):,} of {count(result.data.rows, 'row')}, and marked them in the "
        f"column “poisoned” of {result.file}"
    )
