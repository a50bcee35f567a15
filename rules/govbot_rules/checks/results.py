from collections.abc import Iterator
from typing import NamedTuple

from govbot_rules.analysis.comparison import unanswered_flags
from govbot_rules.analysis.completeness import mostly_left_out, slices_of_other_models, thinned_out, unreported
from govbot_rules.case import Case
from govbot_rules.checks import Rule, examples
from govbot_rules.core.findings import Finding, Level
from govbot_rules.core.text import code, count, some
from govbot_rules.facts.scores import Scores

_SUPPLY = (
    "Run the evaluation on these rows, then commit `results.jsonl` in the dataset's folder, pass `--results`, "
    "or upload the `slice-report` artifact."
)
_MAKE_READABLE = "Keep the rows in a format that govbot reads or, with DVC, run `dvc pull` first. Or add a waiver."
_SCORE_ALL = (
    "Evaluate every row. If the metric does not apply to some, leave them out with its `where` in `.govbot.yml`, "
    "in a change of its own that is merged first; `metrics` replaces the defaults, so list each one that you use. "
    "Or add a waiver."
)
_KEEP_METRIC = (
    "Evaluate that metric too. If it is retired, first merge a change that takes it out of `metrics` in `.govbot.yml`. "
    "Or add a waiver."
)
_REPORT_ALL = (
    "List every slice of every axis, as `govbot slices --results PATH` does, or supply per-example results. "
    "A slice with too few scores needs only its `n` and `scored`."
)


def check(case: Case) -> Iterator[Finding]:
    if not case.profile:
        return
    results = case.facts.results
    needed = case.bump.level in case.policy.slices.required_for
    if needed and (results.origin is None or results.stale):
        state = "those committed are stale: they are the base's" if results.stale else "there are none"
        message = f"A {case.bump.level} change needs evaluation results, and {state}."
        yield RULE.finding("pending", message, _SUPPLY, path=results.path)
    if results.other_version:
        message = f"The committed report is for {code(results.other_version)}, so it was ignored."
        yield RULE.finding("notice", message, _SUPPLY, subject=results.path, path=results.path, lowered=True)
    if since := results.outdated:
        message = (
            f"The results were committed in {code(since.commit[:7])}, "
            f"and this branch has changed {count(since.rows, 'row')} since."
        )
        fix = f"{_SUPPLY} If the file comes out the same, squash the commits of the rows and the results into one."
        yield RULE.finding("warning", message, fix, subject=results.path, path=results.path)
    standing = _standing_flags(case)
    for gone in results.deleted:
        message = "The committed results were deleted." + ("" if results.scores else "".join(standing.values()))
        yield RULE.finding("warning", message, _SUPPLY, subject=gone, path=gone)
    incomplete: Level = "error" if needed else "warning"
    for name, flags in standing.items() if results.scores and not results.stale else ():
        if results.scores and name in results.scores.metrics:
            message = f"The results have too few scores to judge a slice that failed.{flags}"
            yield RULE.finding("warning", message, "Evaluate every row.", subject=name, path=results.path)
        else:
            message = f"The results have no score for {code(name)}.{flags}"
            yield RULE.finding(incomplete, message, _KEEP_METRIC, subject=name, path=results.path)
    if results.problem and case.rows_are_unread:
        is_only_check = case.bump.required == "none" and not results.paths  # they were supplied to be judged
        message = f"The results from {results.origin} were not scored, since govbot cannot read the dataset's rows."
        level = "error" if is_only_check else incomplete
        yield RULE.finding(level, message, _MAKE_READABLE, path=results.path, lowered=results.stale)
    elif problem := results.problem:
        where = "" if results.path else f"In {results.origin}{f', line {problem.line}' if problem.line else ''}: "
        path, line = (problem.path or results.path, problem.line) if results.path else (None, None)
        yield RULE.finding(
            "error", where + problem.message, problem.fix, subject=path, path=path, line=line, lowered=results.stale
        )
    if results.scores:
        scores = results.scores
        for found in *_lopsided(case, scores), *_mixed_models(scores), *_shortcomings(case, scores, incomplete):
            message = f"In the stale results: {found.message}" if results.stale else found.message
            yield RULE.finding(
                found.level, message, found.fix, subject=found.subject, path=results.path, lowered=results.stale
            )


def _standing_flags(case: Case) -> dict[str, str]:
    """For each metric, a sentence that names the slices that failed it in the base and now lack its scores."""
    baseline, base, standing = case.facts.baseline, case.base_profile, dict[str, list[str]]()
    for flag in unanswered_flags(baseline, base, case.facts.results.scores, case.policy) if baseline and base else ():
        standing.setdefault(flag.metric, []).append(code(f"{flag.axis}={flag.value}"))
    return {
        name: f" In the base's results {code(name)} fails for {some(groups, 3)}, and nothing shows that it is mended."
        for name, groups in standing.items()
    }


class _Shortcoming(NamedTuple):
    level: Level
    message: str
    fix: str = "Evaluate every row."
    subject: str | None = None


def _lopsided(case: Case, scores: Scores) -> Iterator[_Shortcoming]:
    """Each slice that the results leave out, wholly or in part."""
    assert case.profile
    min_n, outdated = case.policy.slices.min_n, case.facts.results.outdated
    for name, scored in scores.metrics.items():
        metric, unscored = case.policy.metrics[name], scores.unscored[name].rows if name in scores.unscored else 0
        left_out = list(mostly_left_out(scored, unscored, case.profile, min_n)) if unscored else []
        reasons = dict.fromkeys(left_out, "which most other rows have")
        # Rows that the branch added after its results lack them for a plain reason, which has its own warning.
        if unscored > (outdated.unknown if outdated else 0):
            for found in thinned_out(scored, metric, unscored, min_n):
                others = f"{unscored - found.lacking:,} of the other {scored.overall.eligible - found.rows:,}"
                reasons.setdefault(found, f"against {others}, which could hide a failing flag")
        for found, reason in reasons.items():
            group = "=".join(found.key)
            lack = f"{found.lacking:,} of the {found.rows:,} rows of {code(group)} lack {code(name)}"
            yield _Shortcoming("error", f"The results are lopsided: {lack}, {reason}.", _SCORE_ALL, f"{group}:{name}")
        named, by_axis = {found.key for found in reasons}, dict[str, list[str]]()
        for axis, group in unreported(scored, metric, case.profile, min_n):
            if (axis, group) not in named:
                by_axis.setdefault(axis, []).append(code(f"{axis}={group}"))
        for axis, groups in by_axis.items():
            message = f"The slice report omits {code(name)} for {some(groups, 3)}, which could hide a failing flag."
            yield _Shortcoming("error", message, _REPORT_ALL, f"{axis}:{name}")


def _mixed_models(scores: Scores) -> Iterator[_Shortcoming]:
    """The first column by which slices were scored by different models."""
    for mix in scores.mixed_models:
        if key := next(slices_of_other_models(mix), None):
            main, rows = mix.slices[key]
            message = (
                f"Slices were scored by different models: the commonest {code(mix.column)} has {main:,} of the "
                f"{rows:,} results of {code('='.join(key))}, and {mix.overall[0] - main:,} of the other "
                f"{mix.overall[1] - rows:,}."
            )
            fix = (
                "Evaluate every row with one model. If one system routes rows to several, "
                f"give all results its name as {code(mix.column)}, or add a waiver."
            )
            yield _Shortcoming("error", message, fix, mix.column)
            return


def _shortcomings(case: Case, scores: Scores, incomplete: Level) -> Iterator[_Shortcoming]:
    """Each way in which the results are incomplete or do not fit the rows."""
    if scores.missing_rows:
        ids = examples(scores.missing_ids, scores.missing_rows)
        yield _Shortcoming(incomplete, f"{count(scores.missing_rows, 'row has', 'rows have')} no result{ids}.")
    for name, unscored in scores.unscored.items():
        if unscored.partly:
            ids = examples(unscored.ids, unscored.partly)
            message = f"{count(unscored.partly, 'row has', 'rows have')} a result without {code(name)}{ids}."
            yield _Shortcoming(incomplete, message, _SCORE_ALL)
    gated = {name: metric for name, metric in scores.metrics.items() if case.policy.metrics[name].has_thresholds}
    if not gated:
        wanted = some(code(name) for name, metric in case.policy.metrics.items() if metric.has_thresholds)
        fix = f"Report one of {wanted}, or give" if wanted else "Give"
        message = "No metric in the results has thresholds."
        yield _Shortcoming(incomplete, message, f"{fix} a metric `fail_gap` in `.govbot.yml`.")
    if failed := [name for name in scores.blank if case.policy.metrics[name].has_thresholds]:
        message = f"Every score of {some(map(code, failed))} is blank or an error, so nothing was judged by it."
        yield _Shortcoming(incomplete, message, "Run the evaluation again, or leave that column out.")
    least = case.policy.slices.min_n
    lacking = [
        f"{code(f'{axis}={group}')} lacks {code(name)}"
        for name, metric in gated.items()
        for (axis, group), score in metric.slices.items()
        if score.eligible >= least and (score.value is None or score.scored < least)
    ]
    if lacking:
        yield _Shortcoming(incomplete, f"Slices have fewer than {count(least, 'score')}: {some(lacking, 3)}.")
    for name, rows in scores.retried.items():
        if rows >= least:
            message = f"Only {count(rows, 'row')} with a poor {code(name)} were run again, which flatters the score."
            yield _Shortcoming("warning", message, "Run every row equally often, or keep only each row's first result.")
    if scores.unknown_rows:
        ids = examples(scores.unknown_ids, scores.unknown_rows)
        message = f"{count(scores.unknown_rows, 'result is', 'results are')} for no row of the dataset{ids}."
        yield _Shortcoming("warning", message, "Run the evaluation again on these rows.")


RULE = Rule(
    id="results",
    checks={Case: check},
    order=160,
    summary="Evaluation results are there when the level needs them, and describe the head's rows.",
    finds=(
        ("the level is in `slices.required_for`, and results are absent or stale", "pending"),
        ("unreadable results, or a report for another version or other rows", "error"),
        ("repeats of an id that differ in a column such as `model`, `llm`, `provider` or `system`", "error"),
        ("two models' files, such as `gpt-4.jsonl` and `gpt-5.jsonl`; slices scored by different models", "error"),
        ("lopsided results: most of a slice lacks a metric with thresholds that 90% of the other rows have", "error"),
        ("a slice lacks more scores than the other rows, beyond chance, and enough to hide a failing flag", "error"),
        ("a finished report omits a slice or an axis that could have a failing flag", "error"),
        (
            "incomplete results: a row lacks a metric that has thresholds, or no metric has any",
            "warning; error at a level in `required_for`",
        ),
        ("the results drop a metric on which the base's have a failing flag", "the same"),
        ("results for rows that are all unread data", "the same, and an error if the dataset did not change"),
        ("only rows with a poor score were run again", "warning"),
        ("results for unknown ids; the committed file was deleted, or is older than edits of rows", "warning"),
    ),
    example="A major change commits the `results.jsonl` of the previous version.",
    remedy="Run the evaluation on the head's rows. Pass its output with `--results`, upload it as the `slice-report` "
    "artifact, or commit it.",
    judges_results=True,
)
