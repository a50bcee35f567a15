"""The public Python API, which `govbot/__init__.py` exports."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import islice
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from govbot.base.errors import CannotRun, Unreadable, describe
from govbot.base.parallel import without_forking
from govbot.commands.versions import commit_for, rows_at
from govbot.pipeline import check as pipeline
from govbot.repo.repository import Repository
from govbot.results.supplied import Supplied
from govbot_rules.core.findings import Finding
from govbot_rules.report import DatasetReport, Report

__all__ = ["CannotRun", "DatasetReport", "Finding", "Report", "check", "rows"]

StrPath = str | PathLike[str]
ResultPaths = StrPath | Iterable[StrPath]


def check(
    path: StrPath = ".",
    *,
    base: str | None = None,
    head: str | None = None,
    results: ResultPaths | Mapping[str, ResultPaths] | None = None,
    base_results: ResultPaths | Mapping[str, ResultPaths] | None = None,
) -> Report:
    """Checks a change to a repository's datasets, as `govbot check` does, and returns the report.

    Args:
        path: Any folder of the repository.
        base: The branch to merge into. By default the remote's default branch, else `main`, else `master`.
        head: The commit to check. By default the working tree, untracked files included.
        results: Files of evaluation results: a path, several paths, or a mapping from dataset names to either.
        base_results: The base's results, in the same forms. By default those committed at the merge base.

    Raises:
        CannotRun: No verdict could be reached. A change that fails the check does not raise.
    """
    with _as_library(), closing(Repository(Path(path).expanduser())) as repository:
        request = pipeline.Request(
            base=base and commit_for(repository, base),
            head=head and commit_for(repository, head),
            results=tuple(Supplied.existing(*supplied) for supplied in _supplied_results(results)),
            base_results=tuple(_supplied_results(base_results)),
        )
        return pipeline.check(repository, request)


def rows(
    dataset: StrPath | None = None, version: str | None = None, *, path: StrPath = "."
) -> Iterator[dict[str, Any]]:
    """Yields a dataset's rows, as `govbot export` prints them.

    Args:
        dataset: Its name or folder. It may be left out if the repository has only one.
        version: A version, such as `1.2.0`, or a commit. By default the working tree.
        path: Any folder of the repository.

    Raises:
        CannotRun: There is no such dataset or version, or its rows cannot be read.
    """
    with _as_library():
        repository = Repository(Path(path).expanduser())
        try:
            return _in_chunks(rows_at(repository, None if dataset is None else fspath(dataset), version), repository)
        finally:
            repository.close()  # the iterator may never be used; reading opens it again


def _in_chunks(found: Iterator[dict[str, Any]], repository: Repository) -> Iterator[dict[str, Any]]:
    """The rows, read so that the caller's own code never runs under `_as_library`."""
    with closing(repository):
        while True:
            with _as_library():
                chunk = list(islice(found, 1000))
            if not chunk:
                return
            yield from chunk


@contextmanager
def _as_library() -> Iterator[None]:
    """Leaves the caller's process as it was, and raises every expected error as `CannotRun`."""
    field_size_limit = csv.field_size_limit()  # reading CSV raises this limit, which is global
    try:
        with without_forking():
            yield
    except (Unreadable, OSError) as error:
        raise CannotRun(describe(error)) from error
    finally:
        csv.field_size_limit(field_size_limit)


def _supplied_results(results: ResultPaths | Mapping[str, ResultPaths] | None) -> Iterator[Supplied]:
    if results is None:
        return
    by_dataset = results.items() if isinstance(results, Mapping) else [(None, results)]
    for dataset, paths in by_dataset:
        for path in [paths] if isinstance(paths, str | PathLike) else paths:
            yield Supplied(dataset, Path(path).expanduser())
