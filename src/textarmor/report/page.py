"""A result as one HTML file that needs no network and runs no script."""

from collections.abc import Callable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from textarmor.core.results import Result
from textarmor.report import text
from textarmor.report.audit import audit_view, disguises
from textarmor.report.explain import explain_view, shaded
from textarmor.report.study import study_view
from textarmor.report.training import train_view

_VIEWS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "audit": audit_view,
    "explain": explain_view,
    "study": study_view,
    "train": train_view,
}


def _harmless(value: object) -> object:
    return value if isinstance(value, Markup) else text.printable(value)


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
    view = _VIEWS[result.command](result) if result.command in _VIEWS else {}
    return templates.get_template(f"{result.command}.html").render(result=result, **view)
