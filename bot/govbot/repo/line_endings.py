"""Files whose CRLF line endings git stores as LF, under `core.autocrlf` or the `text` and `eol` attributes."""

from collections.abc import Callable, Collection
from functools import cached_property
from posixpath import dirname
from tempfile import TemporaryFile
from typing import BinaryIO

from govbot.repo.repository import Repository

_SAMPLE = 1 << 16  # git is asked about a file only if it has a CRLF within so many bytes


class LineEndings:
    """Reads the working tree's files as `git add` would store them. `paths` gives all of the tree's paths."""

    def __init__(self, repository: Repository, paths: Callable[[], Collection[str]]) -> None:
        self._repository, self._paths = repository, paths
        self._converted: dict[str, bool] = {}
        self._listed: set[str] = set()  # the folders that git was asked about
        self._sizes: dict[str, int] = {}

    @cached_property
    def _autocrlf(self) -> bool:
        return self._repository.attempt("config", "--type=bool-or-str", "core.autocrlf") in ("true", "input")

    @cached_property
    def _may_convert(self) -> bool:
        return (
            self._autocrlf
            or any(path.endswith(".gitattributes") for path in self._paths())
            or (self._repository.git_dir / "info" / "attributes").exists()
            or bool(self._repository.attempt("config", "core.attributesFile"))
        )

    def are_converted(self, path: str) -> bool:
        """Whether the file has CRLF on disk, and LF in git."""
        if path not in self._converted:
            if self._has_crlf(path) and self._may_convert and dirname(path) not in self._listed:
                self._ask_git(dirname(path))
            self._converted.setdefault(path, False)
        return self._converted[path]

    def _has_crlf(self, path: str) -> bool:
        try:
            with open(f"{self._repository.root}/{path}", "rb") as file:
                sample = file.read(_SAMPLE)
        except OSError:  # whoever reads the file reports this
            return False
        return b"\r\n" in sample and b"\0" not in sample

    def _ask_git(self, folder: str) -> None:
        self._listed.add(folder)
        options = ["-z", "--eol", "--cached", "--others", "--exclude-standard"]
        for line in self._repository.run("ls-files", *options, "--", folder or ".").split("\0")[:-1]:
            # Such as "i/lf  w/crlf  attr/text=auto eol=lf<tab>PATH", for the index, the disk and the attributes.
            states, _, path = line.partition("\t")
            index, disk, attribute, *_ = states.split()
            # Where git guesses what is text, it leaves a file alone that was committed with CRLF.
            guesses = attribute == "attr/text=auto" or (attribute == "attr/" and self._autocrlf)
            is_text = attribute == "attr/text" or (guesses and index not in ("i/crlf", "i/mixed"))
            self._converted.setdefault(path, is_text and disk in ("w/crlf", "w/mixed"))

    def open_converted(self, path: str) -> BinaryIO:
        """A temporary copy of the file, with LF for each CRLF."""
        copy = TemporaryFile()  # noqa: SIM115 (the caller closes it)
        with (self._repository.root / path).open("rb") as file:
            copy.writelines(line.replace(b"\r\n", b"\n") for line in file)
        self._sizes[path] = copy.tell()
        copy.seek(0)
        return copy

    def converted_size(self, path: str) -> int:
        if path not in self._sizes:
            self.open_converted(path).close()
        return self._sizes[path]
