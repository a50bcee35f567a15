"""The Jinja environment of govbot's pages. It escapes every value, so text from a repository stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from govbot_rules.core.text import count, figure, inert, percent


def environment() -> Environment:
    pages = Environment(
        loader=PackageLoader("govbot.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    pages.filters |= {"message": _message, "figure": figure, "percent": percent, "count": count}
    pages.filters["thousands"] = "{:,}".format
    return pages


def _message(message: str) -> Markup:
    """A finding's message as HTML, with its backtick spans as `<code>`."""
    pieces = inert(message).split("`")
    return Markup().join(Markup("<code>{}</code>").format(text) if i % 2 else text for i, text in enumerate(pieces))
