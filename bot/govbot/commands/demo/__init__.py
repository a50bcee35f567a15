"""`govbot demo`: builds a sample repository with a faulty change, and checks it."""

import tempfile
from pathlib import Path

from govbot.base.errors import CannotRun
from govbot.commands.demo.repository import build_demo
from govbot.pipeline.check import Request, check, today
from govbot_rules.core.text import code
from govbot_rules.report import Report


def demo(folder: Path | None = None) -> tuple[Path, Report]:
    """Returns the repository's folder, a temporary one by default, and the report on its faulty branch."""
    if folder and folder.exists() and any(folder.iterdir()):
        raise CannotRun(f"{code(folder)} is not empty. Name a new folder, or none for a temporary one.")
    folder = folder or Path(tempfile.mkdtemp(prefix="govbot-demo-"))
    return folder, check(build_demo(folder, today()), Request(base="main"))
