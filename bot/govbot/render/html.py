"""An audit as one page: self-contained, printable, and without row content."""

from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from govbot.dataset.provenance import commit_and_uncommitted_paths, files_of
from govbot.pipeline.check import Examination
from govbot.render import phrases
from govbot.render.digest import digest
from govbot.render.heat_maps import heat_maps
from govbot_rules.core.text import count, figure, inert, percent
from govbot_rules.core.thresholds import exceeds
from govbot_rules.engine import covers
from govbot_rules.report import Report


def render(report: Report, examination: Examination) -> str:
    environment = Environment(
        loader=PackageLoader("govbot.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    environment.filters |= {"message": _message, "figure": figure, "percent": percent, "count": count}
    environment.filters["thousands"] = "{:,}".format
    environment.globals |= {"phrases": phrases, "covers": covers, "exceeds": exceeds}
    environment.globals |= {"files_of": files_of, "heat_maps": heat_maps}
    commit, uncommitted = commit_and_uncommitted_paths(examination.scope.head)
    return environment.get_template("audit.html").render(
        report=report,
        datasets=list(zip(examination.datasets, report.datasets, strict=True)),
        items=digest(report),
        repository=examination.scope.root_name,
        commit=commit,
        uncommitted=set(uncommitted),
        today=examination.today,
        govbot=version("govbot"),
    )


def _message(message: str) -> Markup:
    """A finding's message as HTML, with its backtick spans as `<code>`."""
    pieces = inert(message).split("`")
    return Markup().join(Markup("<code>{}</code>").format(text) if i % 2 else text for i, text in enumerate(pieces))
