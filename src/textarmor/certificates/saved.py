"""Opening a saved vote among partitions."""

from collections.abc import Callable
from pathlib import Path
from typing import cast

from textarmor.certificates.committee import Committee
from textarmor.certificates.linear_committee import LinearCommittee
from textarmor.models.architectures.table import architecture_of
from textarmor.models.manifest import Manifest
from textarmor.models.saved import undamaged
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import Model


def open_partitioned(
    folder: Path, manifest: Manifest, open_member: Callable[[str], Model]
) -> Classifier:
    """Open a vote among partitions. `open_member` opens a member's folder."""
    with undamaged(folder):
        if architecture_of(manifest.architecture).linear:
            return LinearCommittee.opened(folder, manifest)
        return Committee.opened(folder, manifest, cast(Callable[[str], Classifier], open_member))
