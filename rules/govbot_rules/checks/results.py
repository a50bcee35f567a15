from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.findings import Finding, Level, Rule
from govbot_rules.scores import Scores
from govbot_rules.text import code, count, some

RULE = Rule(
    id="results",
    summary="Evaluation results are there when the level needs them, and describe the head's rows.",
    finds=(
        ("the level is in `slices.required_for`, and results are absent or stale", "pending"),
        ("unreadable results, or a report for another version or other rows", "error"),
        (
            "incomplete results: a row has none, no metric has thresholds, or one that has lacks scores in a slice",
            "warning; error at a level in `required_for`",
        ),
        ("results for unknown ids; the committed file was deleted", "warning"),
    ),
    example="A major change commits the `results.jsonl` of the previous version.",
    remedy="Run the evaluation on the head's rows. Pass its output with `--results`, upload it as the `slice-report` "
    "artifact, or commit it.",
)

_SUPPLY = (
    "Run the evaluation on these rows, then commit `results.jsonl` in the dataset's folder, pass `--results`, "
    "or upload the `slice-report` artifact."
)


def check(case: Case) -> Iterator[Finding]:
    if not case.profile:
        return
    results, level = case.facts.results, case.bump.level
    needed = level in case.policy.slices.required_for
    if needed and (results.origin is None or results.stale):
        state = "those committed are stale: they are the base's" if results.stale else "there are none"
        yield RULE.finding(
            "pending", f"A {level} change needs evaluation results, and {state}.", _SUPPLY, path=results.path
        )
    if results.other_version:
        message = f"The committed report is for {code(results.other_version)}, so it was ignored."
        yield RULE.finding("notice", message, _SUPPLY, subject=results.path, path=results.path, lowered=True)
    for gone in results.deleted:
        yield RULE.finding("warning", "The committed results were deleted.", _SUPPLY, subject=gone, path=gone)
    if problem := results.problem:
        where = "" if results.path else f"In {results.origin}{f', line {problem.line}' if problem.line else ''}: "
        path, line = (problem.path or results.path, problem.line) if results.path else (None, None)
        yield RULE.finding(
            "error", where + problem.message, problem.fix, subject=path, path=path, line=line, lowered=results.stale
        )
    if results.scores:
        for own_level, message, fix in _shortcomings(case, results.scores, "error" if needed else "warning"):
            message = f"In the stale results: {message}" if results.stale else message
            yield RULE.finding(own_level, message, fix, path=results.path, lowered=results.stale)


def _shortcomings(case: Case, scores: Scores, incomplete: Level) -> Iterator[tuple[Level, str, str]]:
    if scores.missing_rows:
        ids = f" ({some(map(code, scores.missing_ids), 3, scores.missing_rows)})" if scores.missing_ids else ""
        yield (
            incomplete,
            f"{count(scores.missing_rows, 'row has', 'rows have')} no result{ids}.",
            "Evaluate every row.",
        )
    gated = {name: own for name, own in scores.metrics.items() if case.policy.metrics[name].has_thresholds}
    if not gated:
        wanted = some(code(name) for name, metric in case.policy.metrics.items() if metric.has_thresholds)
        fix = f"Report one of {wanted}, or give" if wanted else "Give"
        yield incomplete, "No metric in the results has thresholds.", f"{fix} a metric `fail_gap` in `.govbot.yml`."
    if failed := [name for name in scores.blank if case.policy.metrics[name].has_thresholds]:
        message = f"Every score of {some(map(code, failed))} is blank or an error, so nothing was judged by it."
        yield incomplete, message, "Run the evaluation again, or leave that column out."
    least = case.policy.slices.min_n
    lacking = [
        f"{code(f'{axis}={group}')} lacks {code(name)}"
        for name, own in gated.items()
        for (axis, group), score in own.slices.items()
        if score.eligible >= least and (score.value is None or score.scored < least)
    ]
    if lacking:
        yield incomplete, f"Slices have fewer than {least} scores: {some(lacking, 3)}.", "Evaluate every row."
    if scores.unknown_rows:
        ids = some(map(code, scores.unknown_ids), 3, scores.unknown_rows)
        message = f"{count(scores.unknown_rows, 'result is', 'results are')} for no row of the dataset ({ids})."
        yield "warning", message, "Run the evaluation again on these rows."
