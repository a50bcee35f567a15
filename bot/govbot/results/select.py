"""Chooses a dataset's results, and scores them."""

from msgspec.structs import replace

from govbot.base.errors import Unreadable
from govbot.dataset.folder import Folder
from govbot.formats import Input
from govbot.results.committed import choose_committed, results_of
from govbot.results.examples import score_examples
from govbot.results.files import ResultFiles
from govbot.results.grouping import Grouping
from govbot.results.reading import read_results
from govbot_rules.config.policy import Policy
from govbot_rules.core.text import code, some
from govbot_rules.core.versions import version_in
from govbot_rules.facts.scores import Results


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
        from govbot.results.slice_report import other_version, parse_finished, score_finished

        report = parse_finished(content)
        claimed = version_in(report.dataset_version or "")
        if claimed == version:
            return replace(results, scores=score_finished(report, grouping, policy.metrics, policy.slices.min_n))
        if results.stale:
            return replace(results, other_version=claimed or "no version")
        raise other_version(report.dataset_version, version)
    except Unreadable as error:
        return replace(results, problem=error.problem)
