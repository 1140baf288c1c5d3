"""Filling templates. Everything is escaped unless it is marked as our own markup."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from glasswood.models.phrases import printable
from glasswood.version import __version__

_TEMPLATES = Environment(
    loader=PackageLoader("glasswood.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["printable"] = printable


def fragment(template: str, **context: Any) -> str:
    """Markup with its own styles, for a notebook."""
    return _TEMPLATES.get_template("fragment.html").render(body=template, **context)


def page(template: str, title: str, **context: Any) -> str:
    """A whole page that needs no other file."""
    return _TEMPLATES.get_template("page.html").render(body=template, title=title, version=__version__, **context)
