"""When the work that an output folder holds may be used again.

Only an unfinished run resumes, and only for the same version of this package and the same model.
A function has no content to hash, and a name can stay while the model changes. So a model's
fingerprint is what it answered.
"""

from collections.abc import Sequence

from textarmor.core.errors import InputError
from textarmor.core.replies import Reply, spread_sample
from textarmor.jobs.folder import Output, occupied
from textarmor.jobs.journal import Journal

_MOST_REPLIES = 20_000


def mark_finished(output: Output) -> None:
    """Note that the folder's work is done, so that no later run resumes it."""
    output.journal("run.finished").append(True)


def has_finished(output: Output) -> bool:
    """Whether the folder's last run did all its work."""
    return bool(output.journal("run.finished").recover())


def discard_if_finished(output: Output, journals: Sequence[Journal]) -> bool:
    """Empty the journals of a run that has finished, and say whether it had."""
    if not has_finished(output):
        return False
    for journal in journals:
        journal.clear()
    output.journal("run.finished").clear()
    return True


def another_model(output: Output) -> InputError:
    """The refusal of a folder whose saved work came from another model."""
    return occupied(output.path, "the results of another model")


def check_fingerprint(output: Output, clean: Sequence[Reply]) -> None:
    """Compare the replies to the clean rows with the folder's, or leave them for the next run."""
    journal = output.journal("run.fingerprint")
    fresh = spread_sample(clean, _MOST_REPLIES)
    records = journal.recover()
    if not records:
        journal.append([list(reply) for reply in fresh])
        return
    saved = [Reply(*fields) for fields in records[0]]
    if len(saved) != len(fresh) or not all(map(Reply.matches, saved, fresh, strict=True)):
        raise another_model(output)
