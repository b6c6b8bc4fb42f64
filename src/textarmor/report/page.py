"""A result as one HTML file that needs no network and runs no script."""

from collections.abc import Callable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from textarmor.core.audit import AuditResult
from textarmor.core.certificates import CertifyResult
from textarmor.core.demo import DemoResult
from textarmor.core.entities import EntityAuditResult, TaggingResult
from textarmor.core.explanation import ExplainResult
from textarmor.core.hardening import HardenResult
from textarmor.core.prediction import PredictResult
from textarmor.core.results import Result
from textarmor.core.scanning import ScanResult
from textarmor.core.study import StudyResult
from textarmor.core.training import TrainResult
from textarmor.report import text
from textarmor.report.audit import audit_view
from textarmor.report.certify import certify_view
from textarmor.report.evidence import disguises, evidence_view
from textarmor.report.explain import explain_view, shaded
from textarmor.report.hardening import harden_view
from textarmor.report.scan import scan_view
from textarmor.report.study import study_view
from textarmor.report.training import train_view

_PAGES: dict[type[Result], tuple[str, Callable[[Any], dict[str, Any]] | None]] = {
    AuditResult: ("audit", audit_view),
    CertifyResult: ("certify", certify_view),
    DemoResult: ("demo", None),
    EntityAuditResult: ("entity_audit", evidence_view),
    ExplainResult: ("explain", explain_view),
    HardenResult: ("harden", harden_view),
    PredictResult: ("predict", None),
    ScanResult: ("scan", scan_view),
    StudyResult: ("study", study_view),
    TaggingResult: ("tagging", None),
    TrainResult: ("train", train_view),
}


def _harmless(value: object) -> object:
    return value if isinstance(value, Markup) else text.printable(value)


def framed(result: Result) -> str | None:
    """The page for a notebook, in a frame that keeps the two apart."""
    if type(result) not in _PAGES:
        return None
    style = "width: 100%; height: 640px; border: 0"
    return f'<iframe sandbox style="{style}" srcdoc="{escape(render(result))}"></iframe>'


def render(result: Result) -> str:
    templates = Environment(
        loader=PackageLoader("textarmor.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_harmless,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        helper.__name__: helper
        for helper in (text.percent, text.number, text.bounds, text.points, disguises, shaded)
    }
    templates.filters["counted"] = text.count
    name, view = _PAGES[type(result)]
    return templates.get_template(f"{name}.html").render(
        result=result, **view(result) if view else {}
    )
