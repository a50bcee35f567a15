"""The report as workflow commands, which GitHub Actions shows as annotations on the changed files."""

from itertools import islice

from govbot.render.digest import digest
from govbot_rules.core.text import inert, some
from govbot_rules.report import Report

_MAX_PER_LEVEL = 10  # the runner drops the rest
_MAX_CHARACTERS = 4000
_COMMANDS = {"error": ("error",), "warning": ("warning",), "notice": ("pending", "notice")}


def annotation(command: str, message: str, **properties: object) -> str:
    """A workflow command such as `::error file=a.csv::message`, escaped so that no text can start another."""

    def escaped(text: object) -> str:
        return inert(str(text))[:_MAX_CHARACTERS].replace("%", "%25")

    values = {
        name: escaped(value).replace(":", "%3A").replace(",", "%2C") for name, value in properties.items() if value
    }
    listed = ",".join(f"{name}={value}" for name, value in values.items())
    return f"::{command} {listed}".strip() + f"::{escaped(message)}"


def render(report: Report) -> str:
    """One line for each item of the digest, up to the runner's limit."""
    items, lines = digest(report), []
    for command, levels in _COMMANDS.items():
        for item in islice((item for item in items if item.level in levels), _MAX_PER_LEVEL):
            title = f"govbot: {item.rule}" + (f" ({item.dataset})" if item.dataset else "")
            message = " ".join(filter(None, (item.message, some(item.details, 3, joiner="; "), item.fix)))
            lines.append(annotation(command, message, file=item.path, line=item.line, title=title) + "\n")
    return "".join(lines)
