"""A dataset's scores over its history, from the results that were committed with each version."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from govbot.base.errors import CannotRun, Unreadable
from govbot.dataset.discovery import Globs
from govbot.dataset.folder import Folder
from govbot.dataset.history import Commit, commits_of
from govbot.repo.trees import Tree
from govbot.results.committed import changed_rows, committed_result_files
from govbot.results.grouping import Grouping, MetricFields
from govbot.results.scoring import score_version
from govbot.results.select import select_results
from govbot.row_engine.count import count_rows
from govbot_rules.config.policy import Policy

MOST_POINTS = 40


class Point(NamedTuple):
    """One version's aggregates. A version has several points if its results were replaced."""

    version: str | None
    commit: Commit
    aggregate: Mapping[str, float]
    changed_rows: int = 0  # added, removed or edited since the point before


def score_history(head: Folder, start: str, globs: Globs, policy: Policy) -> list[Point]:
    """The latest points up to the commit `start`, oldest first. All are scored by today's `policy`."""
    found = list(islice(_points(head, start, globs, policy), MOST_POINTS))[::-1]
    points: list[Point] = []
    for index, (point, folder) in enumerate(found):
        changed = changed_rows(found[index - 1][1], folder) or 0 if index else 0
        if changed or not points or (point.version, point.aggregate) != (points[-1].version, points[-1].aggregate):
            points.append(point._replace(changed_rows=changed))
    return points


def _points(head: Folder, start: str, globs: Globs, policy: Policy) -> Iterator[tuple[Point, Folder]]:
    """A point for each commit whose results can be read, newest first."""
    repository = head.tree.repository
    for commit in commits_of(repository, start, head.path, globs):
        tree = Tree(repository, commit.oid)
        folder = head.within(tree) if commit.folder == head.path else Folder(tree, commit.folder)
        aggregate, version = {}, None
        with suppress(Unreadable, CannotRun):
            if committed_result_files(folder) and (selected := select_results(None, source := folder.source())):
                version = card.version if (card := folder.readable_card) else None
                counted = count_rows(source, observers=lambda *_, **__: [MetricFields(policy.metrics.values())])
                metrics = score_version(Grouping(source, counted), version, selected.files, policy).summed.metrics
                aggregate = {name: value for name in metrics if (value := metrics[name].overall.value) is not None}
        if aggregate:
            yield Point(version, commit, aggregate), folder
