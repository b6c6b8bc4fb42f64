"""Each task's part in hardening."""

from textarmor.tasks.classification.hardening import ClassificationHardening
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.hardening import Hardening
from textarmor.tasks.tagging.hardening import TaggingHardening
from textarmor.tasks.tagging.model import Tagger

HARDENINGS: dict[str, Hardening] = {
    Classifier.task: ClassificationHardening(),
    Tagger.task: TaggingHardening(),
}
"""By the name of the task."""
