"""Chooses a dataset's results, and scores them."""

from msgspec.structs import replace

from govbot.dataset.folder import Folder
from govbot.dataset.formats import Input
from govbot.dataset.results.committed import choose_committed, results_of
from govbot.dataset.results.examples import score_examples
from govbot.dataset.results.files import ResultFiles
from govbot.dataset.results.grouping import Grouping
from govbot.dataset.results.reading import read_results
from govbot.errors import Unreadable
from govbot_rules.policy import Policy
from govbot_rules.scores import Results
from govbot_rules.text import code, some
from govbot_rules.versions import version_in


def gather_results(
    supplied: ResultFiles | None, grouping: Grouping, base: Folder | None, policy: Policy, version: str | None
) -> Results:
    head = grouping.source
    deleted = tuple(map(base.at, results_of(base))) if base and not head.layout.results else ()
    if supplied:
        return _scored(Results(origin=supplied.origin, deleted=deleted), supplied, grouping, policy, version)
    if not head.layout.results:
        return Results(deleted=deleted)
    names, stale = choose_committed(head, base)
    files = [Input.in_tree(head.tree, head.path(name)) for name in names]
    found = ResultFiles(files, f"the committed {some(map(code, names), 3)}")
    paths = tuple(file.path for file in files)
    return _scored(Results(origin=found.origin, paths=paths, stale=stale), found, grouping, policy, version)


def _scored(results: Results, found: ResultFiles, grouping: Grouping, policy: Policy, version: str | None) -> Results:
    try:
        ahead = found.ahead.get(grouping.source.id)
        content = ahead() if ahead else read_results(found.files, grouping.source, policy.metrics)
        if not isinstance(content, dict):
            return replace(results, scores=score_examples(content, grouping, policy.metrics))
        from govbot.dataset.results.finished import other_version, parse_finished, score_finished

        report = parse_finished(content)
        claimed = version_in(report.dataset_version or "")
        if claimed == version:
            return replace(results, scores=score_finished(report, grouping, policy.metrics, policy.slices.min_n))
        if results.stale:
            return replace(results, other_version=claimed or "no version")
        raise other_version(report.dataset_version, version)
    except Unreadable as error:
        return replace(results, problem=error.problem)
