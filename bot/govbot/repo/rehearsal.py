"""Asks git what a check will ask, on another core, while this one loads the rest of govbot."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial

from govbot.base.errors import CannotRun
from govbot.base.parallel import aside
from govbot.repo.prefetch import likely_blobs
from govbot.repo.repository import Repository
from govbot.repo.trees import head_tree, tip_and_merge_base

_ROOM = 8 << 20  # bytes; larger files are better inflated while they are parsed


class _Remembering(Repository):
    """For one command, during which git's answers stay true."""

    def __init__(self) -> None:
        self._answers: dict[tuple[str, ...], str] = {}
        super().__init__()

    def run(self, command: str, *args: str) -> str:
        if (command, *args) not in self._answers:
            self._answers[command, *args] = super().run(command, *args)
        return self._answers[command, *args]


def rehearsal(base: str | None, head: str | None) -> AbstractContextManager[Callable[[], Repository]]:
    return aside(partial(_rehearsed, base, head))


def _rehearsed(base_ref: str | None, head_ref: str | None) -> Repository:
    repository = _Remembering()
    with suppress(CannotRun):  # the check meets it again
        head = head_tree(repository, head_ref)
        tip, base = tip_and_merge_base(repository, base_ref, head, None)
        repository.blobs.load(likely_blobs(tip, base, head), _ROOM)
    repository.close()
    return repository
