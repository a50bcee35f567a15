"""Finds the base's results, and scores them on the base's rows. Whatever goes wrong here is a hint, never a fault."""

from collections.abc import Callable

from msgspec.structs import replace

from govbot.base.errors import CannotRun, Unreadable, describe
from govbot.dataset.versions import DatasetRows
from govbot.results.files import ResultFiles
from govbot.results.grouping import Grouping
from govbot.results.scoring import VersionScores, score_version
from govbot.results.select import select_results
from govbot_rules.analysis.renames import renamed_axes
from govbot_rules.config.policy import Policy
from govbot_rules.facts.baseline import Baseline
from govbot_rules.facts.dataset import DatasetFacts

_NOT_COMPARED = "Scores were not compared with the base's"
_NO_RESULTS = (
    f"{_NOT_COMPARED}, which has no results. Commit them, upload the `slice-report` artifact on the base branch too, "
    "or pass `--base-results`."
)


def gather_baseline(
    supplied: Callable[[], ResultFiles | None],
    reading: DatasetRows,
    facts: DatasetFacts,
    head: Grouping,
    after: VersionScores | None,
    policy: Policy,
) -> tuple[Baseline | None, list[str]]:
    """The base's scores beside the head's (`after`), or a hint that says why there are none.

    `supplied` gives the results of an option or an artifact, which come before the committed file. The base's results
    count even where the head has none, since they alone show that failures were removed.
    """
    base, comparison = reading.base, reading.comparison
    if not (base and comparison and facts.base and facts.head):
        return None, [f"{_NOT_COMPARED}, whose rows cannot be read."] if after else []
    is_touched = comparison.diff.removed or comparison.diff.modified or comparison.switched_off
    if not (after or facts.results.deleted or is_touched):
        return None, []
    origin = "its results"
    try:
        selected = select_results(supplied(), base)
        if selected is None:
            return None, [_NO_RESULTS] if after else []
        from govbot.results.base_rows import base_rows, through_new_ids, without_switched_off
        from govbot.results.comparison import compare_scores

        origin = selected.files.origin
        rows = base_rows(base, head, comparison, policy.metrics.values())
        before = score_version(rows.grouping, facts.base.number, selected.files, policy)
        followed = without_switched_off(through_new_ids(rows, comparison), comparison)
        axis_names = renamed_axes(facts.head, facts.base, comparison.diff.fields_renamed)
        compared = compare_scores(rows, followed, before, head, after, policy, axis_names, stale=facts.results.stale)
        baseline = replace(compared, origin=origin)
    except (CannotRun, OSError) as error:
        return None, [f"{_NOT_COMPARED}. {describe(error)}"]
    except Unreadable as error:
        line = f", line {error.problem.line}" if error.problem.line else ""
        return None, [f"{_NOT_COMPARED}. In {origin}{line}: {error.problem.message}"]
    if after and after.summed.metrics.keys().isdisjoint(before.summed.metrics):
        return baseline, [f"{_NOT_COMPARED}: {origin} has none of the same metrics."]
    return baseline, []
