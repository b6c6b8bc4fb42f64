"""A result as one HTML file that needs no network and runs no script."""

from collections.abc import Mapping
from functools import singledispatch
from typing import NamedTuple

from markupsafe import Markup, escape
lazy import jinja2

from textarmor.pages.formats import bounds, count, number, percent, points, printable
from textarmor.pages.highlighting import disguises


def _harmless(value: object) -> object:
    return value if isinstance(value, Markup) else printable(value)


class Page(NamedTuple):
    """A template, by its path in the package, and what it shows besides the result."""

    template: str
    context: Mapping[str, object] = {}


@singledispatch
def page_of(result: object) -> Page | None:
    """A result's page, if it has one. Each command's report registers its own."""
    return None


def render(result: object) -> str | None:
    """The result's page as HTML."""
    page = page_of(result)
    if page is None:
        return None
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("textarmor", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_harmless,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for helper in (percent, number, bounds, points, disguises):
        templates.filters[helper.__name__] = helper
    templates.filters["counted"] = count
    return templates.get_template(page.template).render(result=result, **page.context)


def framed(result: object) -> str | None:
    """The page for a notebook, in an iframe that keeps its styles apart from the notebook's."""
    html = render(result)
    if html is None:
        return None
    style = "width: 100%; height: 640px; border: 0"
    return f'<iframe sandbox style="{style}" srcdoc="{escape(html)}"></iframe>'
