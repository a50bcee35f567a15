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
        """Parses `[DATASET=]PATH`. An existing file whose name has a `=` is taken as a path."""
        dataset, equals, path = argument.partition("=")
        supplied = cls(None, Path(argument))
        if equals and not supplied.path.exists():
            supplied = cls(dataset, Path(path).expanduser())
        if not supplied.path.exists() or supplied.path.is_dir():
            raise CannotRun(f"The results file {code(supplied.path)} does not exist, or is a folder.")
        return supplied
