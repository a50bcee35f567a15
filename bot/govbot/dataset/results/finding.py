"""Chooses a dataset's results, and says whether they are stale."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from govbot.dataset.batches import Batch, rows_of
from govbot.dataset.formats import Input, read_batches
from govbot.dataset.layout import SLICE_REPORT
from govbot.dataset.results.examples import score_examples
from govbot.dataset.results.grouping import Grouping
from govbot.dataset.results.reading import read_results
from govbot.dataset.source import Source
from govbot.dataset.values import canonical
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
    supplied: ResultFiles | None, grouping: Grouping, base: Source | None, policy: Policy, version: str | None
) -> Results:
    head = grouping.source
    deleted = tuple(map(base.path, base.layout.results)) if base and not head.layout.results else ()
    if supplied:
        return _scored(Results(origin=supplied.origin, deleted=deleted), supplied.files, grouping, policy, version)
    if not head.layout.results:
        return Results(deleted=deleted)
    names, stale = _committed(head, base)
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


def _committed(head: Source, base: Source | None) -> tuple[list[str], bool]:
    """The files to read, and whether they are stale."""
    names = head.layout.results
    matched = [name for name in names if name != SLICE_REPORT]
    choices = [[name] for name in names] if head.manifest.results is None else [matched, [*names[len(matched) :]]]
    choices = [choice for choice in choices if choice]
    staleness = _Staleness(head, base) if base and base.layout.results else None
    for choice in choices:
        if fresh := staleness.fresh(choice) if staleness else choice:
            return fresh, False
    return choices[0], True


class _Staleness:
    """Results are stale if they parse to what the base has, whatever their names, order or spelling."""

    def __init__(self, head: Source, base: Source) -> None:
        self._head, self._base = head, base
        self._digests: dict[tuple[Source, str], int | None] = {}

    def fresh(self, names: list[str]) -> list[str]:
        head, base, old = self._head, self._base, self._base.layout.results
        same = {
            name for name in old if name in names and head.tree.same_as(head.path(name), base.tree, base.path(name))
        }
        edited = [name for name in names if name not in same]
        if not edited:
            return []
        before = [self._digest(base, name) for name in old]
        fresh = [
            name for name in edited if self._digest(head, name) not in set(before) - {None} and not self._copied(name)
        ]
        # The same rows, dealt into other files.
        regrouped = sum(self._digest(head, name) or 1 for name in edited) == sum(
            digest or 0 for name, digest in zip(old, before, strict=True) if name not in same and name != SLICE_REPORT
        )
        return [] if regrouped else fresh

    def _copied(self, name: str) -> bool:
        head, base = self._head, self._base
        return self._digest(head, name) is None and any(
            head.tree.same_as(head.path(name), base.tree, base.path(old)) for old in base.layout.results
        )

    def _digest(self, source: Source, name: str) -> int | None:
        if (source, name) not in self._digests:
            try:
                rows = rows_of(read_batches(Input.in_tree(source.tree, source.path(name)), unnamed="json"))
                self._digests[source, name] = sum(map(hash, map(canonical, rows)))
            except Unreadable:
                self._digests[source, name] = None
        return self._digests[source, name]
