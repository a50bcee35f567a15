"""The public Python API, which `govbot/__init__.py` exports."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path

from govbot.base.errors import CannotRun, Unreadable, describe
from govbot.base.parallel import without_forking
from govbot.pipeline import check as pipeline
from govbot.repo.repository import Repository
from govbot.results.supplied import Supplied
from govbot_rules.core.findings import Finding
from govbot_rules.report import DatasetReport, Report

__all__ = ["CannotRun", "DatasetReport", "Finding", "Report", "check"]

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
            base=base,
            head=head,
            results=tuple(Supplied.existing(*supplied) for supplied in _supplied_results(results)),
            base_results=tuple(_supplied_results(base_results)),
        )
        return pipeline.check(repository, request)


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
