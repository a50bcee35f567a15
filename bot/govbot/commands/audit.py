"""`govbot audit`: checks every dataset as it stands, with no change to compare."""

from pathlib import Path

from govbot.commands.dataset_choice import refuse_dataset_file
from govbot.commands.editing.atomic_write import write_output
from govbot.pipeline.check import Examination, Request, conclude, examine
from govbot.repo.repository import Repository
from govbot_rules.report import Report


def audit(repository: Repository, request: Request) -> tuple[Examination, Report]:
    """Returns what was read, from which the HTML page is drawn, and the report."""
    examination = examine(repository, request, audit=True)
    return examination, conclude(examination)


def save_html(path: Path, html: str, examination: Examination) -> None:
    """Writes the audit's page, unless it would replace a dataset's file or be read as rows."""
    refuse_dataset_file(path, examination.scope, is_allowed=lambda _folder, name: name.endswith(".html"))
    write_output(path, html.encode(errors="backslashreplace"))
