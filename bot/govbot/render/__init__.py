"""Everything that govbot prints or publishes. Each output of a report is a module here, listed in `OUTPUTS`.

Outputs share `digest` (findings, grouped) and `phrases` (counts, scores and sentences), so that they agree.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from govbot_rules.report import Report


class Output(NamedTuple):
    renderer: str  # "module:function", imported on first use; it takes the report
    is_format: bool = True  # whether `--format` offers it


OUTPUTS = {
    "text": Output("govbot.render.text:render"),
    "markdown": Output("govbot.render.comment.page:render"),
    "json": Output("govbot.render.json:render"),
    "html": Output("govbot.render.html:render", is_format=False),  # it also takes the audit's `examination`
    "status": Output("govbot.render.comment.page:render_status", is_format=False),
    "annotations": Output("govbot.render.annotations:render", is_format=False),
}
FORMATS = [name for name, output in OUTPUTS.items() if output.is_format]


def render(report: "Report", output: str, **context: object) -> Any:
    """The report as one of `OUTPUTS`: bytes for JSON, which is always UTF-8, and text for the others."""
    return resolve_name(OUTPUTS[output].renderer)(report, **context)
