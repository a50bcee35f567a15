"""Picks the results of a dataset's version, and turns the outcome of scoring them into facts for the rules."""

from typing import NamedTuple

from msgspec.structs import replace

from govbot.base.errors import Unreadable
from govbot.dataset.folder import Folder
from govbot.formats import Input
from govbot.results.committed import choose_committed, committed_result_files
from govbot.results.files import ResultFiles
from govbot.results.grouping import Grouping
from govbot.results.scoring import VersionScores, score_version
from govbot.row_engine.source import Source
from govbot_rules.config.policy import Policy
from govbot_rules.core.text import code, some
from govbot_rules.facts.scores import Results


class Selection(NamedTuple):
    """The results files to score on a version."""

    files: ResultFiles
    committed_paths: tuple[str, ...] = ()
    stale: bool = False  # they are committed, and hold the same results as the base's


def select_results(supplied: ResultFiles | None, dataset: Source, base: Folder | None = None) -> Selection | None:
    """`supplied` (from an option or an artifact), else the committed files. Only with a `base` can these be stale."""
    if supplied:
        return Selection(supplied)
    if not dataset.layout.results:
        return None
    names, stale = choose_committed(dataset, base)
    files = [Input.in_tree(dataset.tree, dataset.path(name)) for name in names]
    origin = f"the committed {some(map(code, names), 3)}"
    return Selection(ResultFiles(files, origin), tuple(file.path for file in files), stale)


def gather_results(
    supplied: ResultFiles | None, head: Grouping, base: Folder | None, policy: Policy, version: str | None
) -> tuple[Results, VersionScores | None]:
    """The facts about the head's results, and their scores. Unreadable results are a fact, and raise nothing."""
    deleted = tuple(map(base.at, committed_result_files(base))) if base and not head.source.layout.results else ()
    selected = select_results(supplied, head.source, base)
    if selected is None:
        return Results(deleted=deleted), None
    results = Results(
        origin=selected.files.origin, paths=selected.committed_paths, stale=selected.stale, deleted=deleted
    )
    try:
        scores = score_version(head, version, selected.files, policy)
        return replace(results, scores=scores.summed), scores
    except Unreadable as error:
        from govbot.results.slice_report import ForOtherVersion

        if selected.stale and isinstance(error, ForOtherVersion):
            return replace(results, other_version=error.version), None
        return replace(results, problem=error.problem), None
