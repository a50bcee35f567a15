"""Results that are named on the command line."""

from pathlib import Path
from typing import NamedTuple

from govbot.base.errors import CannotRun
from govbot_rules.core.text import code


class Supplied(NamedTuple):
    dataset: str | None  # a name or a path
    path: Path

    @classmethod
    def parse(cls, argument: str) -> "Supplied":
        """`[DATASET=]PATH`."""
        dataset, equals, path = argument.partition("=")
        found = (
            cls(dataset, Path(path).expanduser())
            if equals and not Path(argument).exists()
            else cls(None, Path(argument))
        )
        if not found.path.exists() or found.path.is_dir():
            raise CannotRun(f"The results file {code(found.path)} does not exist, or is a folder.")
        return found
