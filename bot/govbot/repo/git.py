"""Runs git so that it only reads, and never over the network."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from shutil import which
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, BinaryIO

from govbot.base.errors import CannotRun
from govbot_rules.core.text import code

if TYPE_CHECKING:
    from git import Git

LARGE_BLOB = 1 << 20  # from this size, a blob is streamed from git, and not held in memory

_READ_ONLY = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_LITERAL_PATHSPECS": "1",
}
# The LFS filter would write objects into the repository.
_CONFIG = ["core.fsmonitor=false", "filter.lfs.process=", "filter.lfs.clean=", "filter.lfs.required=false"]
# By default git keeps all that it has read of a pack mapped.
_CONFIG += ["core.packedGitWindowSize=16m", "core.packedGitLimit=64m"]
# For a git without `--refetch`. If it negotiated, the server would assume that we have the files of our commits.
_FETCH_MISSING = (
    "git rev-list --objects --all --missing=print | sed -n 's/^?//p' "
    "| git -c fetch.negotiationAlgorithm=noop fetch --no-filter --stdin origin"
)


class GitFailed(CannotRun):
    """git ran, and ended with an error."""


def git_in(folder: Path) -> "Git":
    """GitPython's command wrapper. Raises `CannotRun` if git is not installed."""
    with suppress(ImportError):  # which is how GitPython says so, unless it is told to be quiet
        from git import Git

        if which(Git.GIT_PYTHON_GIT_EXECUTABLE or "git"):
            return _git_for_any_hash()(folder)
    raise CannotRun("git was not found. Install git 2.31 or later, and put it on PATH.")


@cache
def _git_for_any_hash() -> "type[Git]":
    from git import Git

    class AnyHashGit(Git):
        """GitPython rejects the header of an object whose id is not SHA-1's 40 digits."""

        def _parse_object_header(self, header_line: str) -> tuple[str, str, int]:
            oid, kind, size = header_line.split()  # a missing object's has two words, and so raises `ValueError`
            return oid, kind, int(size)

    return AnyHashGit


@contextmanager
def as_stdin(content: bytes) -> Iterator[BinaryIO]:
    """A command's input. GitPython takes only a real file."""
    with TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        yield file


def fatal_reason(stderr: str) -> str:
    """git's last fatal error, or else the first line that it wrote."""
    return stderr.rpartition("fatal: ")[2].partition("\n")[0]


class GitRunner:
    """Runs git commands in the folder `root`."""

    def __init__(self, root: Path, env: Mapping[str, str]) -> None:
        self.root, self._env = root, {**env, **_READ_ONLY}

    @cached_property
    def git(self) -> "Git":
        git = git_in(self.root)
        git.update_environment(**self._env)
        git.set_persistent_git_options(c=_CONFIG)
        return git

    def close(self) -> None:
        """Ends the `git cat-file` processes. The next read starts them again, and sees newly fetched ones."""
        if git := vars(self).pop("git", None):
            git.clear_cache()

    def run(self, command: str, *args: str) -> str:
        """The command's output as text. Raises `GitFailed` if the command fails."""
        return os.fsdecode(self.output(command, *args))

    def output(self, command: str, *args: str, **options: object) -> bytes:
        options |= {"stdout_as_string": False, "with_extended_output": True, "with_exceptions": False}
        status, output, stderr = getattr(self.git, command)(*args, **options)
        if status:
            first_line = stderr.strip().partition("\n")[0]
            raise GitFailed(f"{code(f'git {command}')} failed: {code(first_line)}.")
        return bytes(output)

    def attempt(self, command: str, *args: str) -> str | None:
        """The command's output, or None if it fails."""
        try:
            return self.run(command, *args)
        except GitFailed:
            return None

    def missing_object_error(self, what: str) -> CannotRun:
        """The error for an object that git cannot read, with the remedy that fits this clone."""
        if self.attempt("config", "--get-regexp", r"remote\..*\.promisor|extensions\.partialclone"):
            remedy = "git fetch --refetch --no-filter origin" if self.git.version_info >= (2, 36) else _FETCH_MISSING
            return CannotRun(f"This partial clone lacks {what}. Run `{remedy}`.")
        return CannotRun(f"git cannot read {what}. Run `git fsck`, or clone the repository again.")
