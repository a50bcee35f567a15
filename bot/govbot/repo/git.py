"""Runs git so that it only reads, and never over the network."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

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
# By default git holds a packed blob of up to 512 MiB in memory, and keeps all that it has read of the pack mapped.
_CONFIG += [f"core.bigFileThreshold={LARGE_BLOB}", "core.packedGitWindowSize=16m", "core.packedGitLimit=64m"]


class GitFailed(CannotRun):
    """git ran, and ended with an error."""


class GitRunner:
    """Runs git commands in the folder `root`."""

    def __init__(self, root: Path, env: Mapping[str, str]) -> None:
        self.root, self._env = root, {**env, **_READ_ONLY}

    @cached_property
    def git(self) -> "Git":
        """GitPython's command wrapper. It is imported here because the import fails if git is not installed."""
        try:
            from git import Git
        except ImportError:
            raise CannotRun("git was not found. Install it, and put it on PATH.") from None
        git = Git(self.root)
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
            return CannotRun(f"This partial clone lacks {what}. Run `git fetch --refetch --no-filter origin`.")
        return CannotRun(f"git cannot read {what}. Run `git fsck`, or clone the repository again.")
