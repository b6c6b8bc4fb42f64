"""The commands, each with its settings class, in the order of `--help`."""

from textarmor.commands.audit.settings import AuditSettings
from textarmor.commands.certify.settings import CertifySettings
from textarmor.commands.demo.settings import DemoSettings
from textarmor.commands.explain.settings import ExplainSettings
from textarmor.commands.harden.settings import HardenSettings
from textarmor.commands.poison.settings import PoisonSettings
from textarmor.commands.predict.settings import PredictSettings
from textarmor.commands.scan.settings import ScanSettings
from textarmor.commands.serve.settings import ServeSettings
from textarmor.commands.study.settings import StudySettings
from textarmor.commands.train.settings import TrainSettings
from textarmor.core.options import Options

COMMANDS: dict[str, type[Options]] = {
    "audit": AuditSettings,
    "predict": PredictSettings,
    "train": TrainSettings,
    "poison": PoisonSettings,
    "explain": ExplainSettings,
    "study": StudySettings,
    "harden": HardenSettings,
    "scan": ScanSettings,
    "certify": CertifySettings,
    "serve": ServeSettings,
    "demo": DemoSettings,
}
