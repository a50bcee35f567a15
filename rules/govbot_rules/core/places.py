"""Where something is in a repository."""

from collections.abc import Iterator

from msgspec import Struct

POLICY_FILE = ".govbot.yml"
MANIFEST_FILE = "dataset.yml"


class Place(Struct, frozen=True, order=True):
    """A file, by its path from the repository's root, and perhaps a line in it."""

    path: str
    line: int | None = None
    sheet: str = ""  # in a workbook that has several

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


class Problem(Struct, frozen=True):
    """Why a file cannot be used."""

    message: str
    fix: str
    path: str | None = None
    line: int | None = None


def in_folder(folder: str, name: str) -> str:
    """The path of a file in a folder. The repository's root is the folder "", and `/name` starts there."""
    if name.startswith("/"):
        return name[1:]
    return f"{folder}/{name}" if folder else name


def ancestors(path: str) -> Iterator[str]:
    """The folders that hold a path, innermost first, down to the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path
