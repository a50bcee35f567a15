"""Chooses a dataset's results, and scores them."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from govbot.dataset.batches import Batch
from govbot.dataset.folder import Folder
from govbot.dataset.formats import Input
from govbot.dataset.results.committed import choose_committed, results_of
from govbot.dataset.results.examples import score_examples
from govbot.dataset.results.grouping import Grouping
from govbot.dataset.results.reading import read_results
from govbot.errors import Unreadable
from govbot_rules.policy import Policy
from govbot_rules.scores import Results
from govbot_rules.text import code, some
from govbot_rules.versions import version_in


class ResultFiles(NamedTuple):
    """Results from outside the repository. `origin` is in words, such as "the artifact `slice-report`"."""

    files: Sequence[Input]
    origin: str


def gather_results(
    supplied: ResultFiles | None, grouping: Grouping, base: Folder | None, policy: Policy, version: str | None
) -> Results:
    head = grouping.source
    deleted = tuple(map(base.at, results_of(base))) if base and not head.layout.results else ()
    if supplied:
        return _scored(Results(origin=supplied.origin, deleted=deleted), supplied.files, grouping, policy, version)
    if not head.layout.results:
        return Results(deleted=deleted)
    names, stale = choose_committed(head, base)
    results = Results(origin=f"the committed {some(map(code, names), 3)}", path=head.path(names[0]), stale=stale)
    return _scored(results, [Input.in_tree(head.tree, head.path(name)) for name in names], grouping, policy, version)


def _scored(
    results: Results, files: Sequence[Input], grouping: Grouping, policy: Policy, version: str | None
) -> Results:
    try:
        first = read_results(files[0], grouping.source)
        if not isinstance(first, dict) or len(files) > 1:
            contents = chain([first], (read_results(file, grouping.source) for file in files[1:]))
            batches = chain.from_iterable(map(_examples, contents))
            return replace(results, scores=score_examples(batches, grouping, policy.metrics))
        from govbot.dataset.results.finished import other_version, parse_finished, score_finished

        report = parse_finished(first)
        claimed = version_in(report.dataset_version or "")
        if claimed == version:
            return replace(results, scores=score_finished(report, grouping, policy.metrics))
        if results.stale:
            return replace(results, other_version=claimed or "no version")
        raise other_version(report.dataset_version, version)
    except Unreadable as error:
        return replace(results, problem=error.problem)


def _examples(content: object) -> Iterator[Batch]:
    if not isinstance(content, Iterator):
        raise Unreadable(
            "A finished slice report cannot be read together with other results.", "Supply only one of them."
        )
    return content
