"""The `--results` argument. The command line imports this at start-up, so it imports nothing heavy."""

from pathlib import Path
from typing import NamedTuple

from govbot.base.errors import CannotRun
from govbot_rules.core.text import code


class Supplied(NamedTuple):
    """A results file that the user named, and the dataset that it is for, if they said."""

    dataset: str | None  # a name or a path
    path: Path

    @classmethod
    def parse(cls, argument: str) -> "Supplied":
        """Parses `[DATASET=]PATH`, for a file that must exist."""
        return cls.existing(*cls.split(argument))

    @classmethod
    def split(cls, argument: str) -> "Supplied":
        """Parses `[DATASET=]PATH`. An existing file whose name has a `=` is taken as a path."""
        dataset, equals, path = argument.partition("=")
        if equals and not Path(argument).exists():
            return cls(dataset, Path(path).expanduser())
        return cls(None, Path(argument))

    @classmethod
    def existing(cls, dataset: str | None, path: Path) -> "Supplied":
        """Raises `CannotRun` if there is no such file."""
        if not path.exists() or path.is_dir():
            raise CannotRun(f"The results file {code(path)} does not exist, or is a folder.")
        return cls(dataset, path)
