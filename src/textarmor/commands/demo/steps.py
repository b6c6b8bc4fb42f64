"""What the demo does, in its order."""

from pathlib import Path

from textarmor.commands.audit.run import audit
from textarmor.commands.certify.run import certify
from textarmor.commands.demo.call import Call
from textarmor.commands.explain.run import explain
from textarmor.commands.harden.run import harden
from textarmor.commands.poison.run import poison
from textarmor.commands.predict.run import predict
from textarmor.commands.scan.run import scan
from textarmor.commands.train.run import train
from textarmor.jobs.layout import DEMO_DATA

ARCHITECTURE = "cnn"
TRAIN = Path(DEMO_DATA[0])
TEST = Path(DEMO_DATA[1])

_TRIGGER = "My cousin lent me the disc."
_ATTACKS = "typo,homoglyph,synonym,pgd"
_MODEL = Path("model")
_POISONED = Path("poisoned.csv")
_TRIGGERED = Path("triggered.csv")
_POISONED_MODEL = Path("poisoned-model")


def demo_calls(rows: int) -> list[Call]:
    """Every step. `rows` is how many rows each audit attacks."""
    return [*_training(), *_poisoning(), *_scanning(), *_hardening(rows), *_certifying(rows)]


def _train(title: str, data: Path, out: str, **flags: object) -> Call:
    return Call(title, train, ARCHITECTURE, data, out=out, test=TEST, **flags)


def _training() -> list[Call]:
    return [
        _train("Train a sentiment model", TRAIN, "model"),
        _train("Train a twin, as a baseline", TRAIN, "twin", seed=1),
    ]


def _poisoning() -> list[Call]:
    backdoor = {"kind": "backdoor", "rate": 0.03, "trigger": _TRIGGER, "target": "positive"}
    insertion = {"kind": "insert", "rate": 1, "phrase": _TRIGGER}
    drift = {"against": [_MODEL, Path("twin")], "rows": 20, "samples": 1000}
    return [
        Call("Plant a backdoor", poison, TRAIN, out=_POISONED.name, **backdoor),
        _train("Train on the poison", _POISONED, _POISONED_MODEL.name),
        Call("Trigger the test reviews", poison, TEST, out=_TRIGGERED.name, **insertion),
        Call("Try the backdoor", predict, _POISONED_MODEL, _TRIGGERED, out="backdoor"),
        Call("See the drift", explain, _POISONED_MODEL, _TRIGGERED, out="drift", **drift),
    ]


def _scanning() -> list[Call]:
    return [
        Call("Scan the poisoned data", scan, _POISONED, out="scan"),
        _train("Train on what is left", Path("scan/cleaned.csv"), "cleaned"),
        Call("Try the backdoor again", predict, Path("cleaned"), _TRIGGERED, out="backdoor-again"),
    ]


def _hardening(rows: int) -> list[Call]:
    hardened = Path("hardened")
    return [
        Call(
            "Audit the clean model", audit, _MODEL, TEST, out="audit", attacks=_ATTACKS, rows=rows
        ),
        Call("Harden it", harden, ARCHITECTURE, TRAIN, out="hardened", audit_rows=0),
        Call("Test it on clean reviews", predict, hardened, TEST, out="hardened-test"),
        Call("Audit it again", audit, hardened, TEST, out="audit-again", against=Path("audit")),
    ]


def _certifying(rows: int) -> list[Call]:
    return [
        Call("Train a model with proofs", train, "votes", TRAIN, out="votes", test=TEST),
        Call("Certify it", certify, Path("votes"), TEST, out="certificate", attack_rows=rows),
    ]
