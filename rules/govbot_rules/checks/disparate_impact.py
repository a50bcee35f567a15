from collections.abc import Iterator

from govbot_rules.analysis.comparison import existing_flags
from govbot_rules.analysis.slices import slice_report
from govbot_rules.case import Case
from govbot_rules.checks import EXISTING, Rule
from govbot_rules.core.findings import Finding, FindingData
from govbot_rules.core.text import code
from govbot_rules.facts.scores import Scores
from govbot_rules.report import Flag, SliceReport

_FIRST_TRIES = "Only rows with a poor score were run again, so their first scores count; run every row equally often."


def check(case: Case) -> Iterator[Finding]:
    results = case.facts.results
    if not (case.slice_report and case.profile and results.scores):
        return
    found = {finding.subject: finding for finding in _flagged(case, case.slice_report, results.scores, ())}
    for scores, caveats in _unflattered(case):
        report = slice_report(scores, case.profile, case.policy, None, stale=results.stale)
        for finding in _flagged(case, report, scores, caveats):
            if finding.level == "error" or finding.subject not in found:
                found[finding.subject] = finding
    yield from found.values()


def _unflattered(case: Case) -> Iterator[tuple[Scores, tuple[str, ...]]]:
    """The scores without what closes no gap, each with its caveat: copies of rows, and second tries of failures."""
    results = case.facts.results
    if results.without_copies:
        yield results.without_copies, case.copies_caveat
    if results.scores and (firsts := results.scores.without_retries):
        yield Scores(metrics={**results.scores.metrics, **firsts}), (_FIRST_TRIES,)


def _flagged(case: Case, report: SliceReport, scores: Scores, caveats: tuple[str, ...]) -> Iterator[Finding]:
    flags, significant = report.disparate_impact_flags, case.policy.slices.gate == "significant"
    fix = "Find out why the model does worse on this slice, or add a waiver to `.govbot.yml`."
    fix += f" {_about_gate(case, flags)}"
    behind = {
        (group.axis, group.value, name): abs(delta)
        for group in report.slices
        for name, delta in group.delta_vs_aggregate.items()
    }
    existing = _existing(case, scores, flags)
    for flag in sorted(flags, key=lambda flag: -behind[flag.axis, flag.value, flag.metric]):
        name = f"{flag.axis}={flag.value}"
        is_raised = flag.level == "warning" and case.bump.level == "major"
        message = f"{code(flag.metric)} for {code(name)} is {flag.reason}."
        if flag.tested:
            message += " That is beyond chance." if flag.confirmed else " Chance cannot be ruled out."
        if report.stale:
            message += " The results are stale."
        if is_raised:
            message += " In a major change, a warning flag counts as a failing one."
        yield RULE.finding(
            "error" if flag.level == "failing" or is_raised else "warning",
            message,
            fix,
            subject=f"{name}:{flag.metric}",
            path=case.facts.results.path,
            lowered=report.stale or flag in existing or (significant and flag.tested and not flag.confirmed),
            data=FindingData(caveats=(*caveats, EXISTING) if flag in existing else caveats),
        )


def _about_gate(case: Case, flags: tuple[Flag, ...]) -> str:
    if case.policy.slices.gate == "significant":
        return "`gate: significant` lets a gap pass only if a test on per-example results shows it may be chance."
    if all(flag.confirmed for flag in flags):
        return "This gap is too large to be chance, so `gate: significant` would block it too."
    return "Once the base's policy has `slices: {gate: significant}`, only a gap that is beyond chance blocks."


def _existing(case: Case, scores: Scores, flags: tuple[Flag, ...]) -> set[Flag]:
    """The flags that `existing_gaps: warn` lowers."""
    baseline, base = case.facts.baseline, case.base_profile
    if case.policy.existing_gaps == "warn" and baseline and base:
        return existing_flags(baseline, base, scores, flags, case.policy)
    return set()


RULE = Rule(
    id="disparate-impact",
    checks={Case: check},
    order=170,
    summary="No slice scores much worse than the whole.",
    finds=(("a failing flag; at level major, any flag", "error"), ("a warning flag", "warning")),
    example="`label_accuracy` is 90% overall and 78% for `age_band=55+`: a gap of 12 points, where 10 fails.",
    remedy="Find out why the model does worse there. If the slice is small, add rows to it; with "
    "`slices: {gate: significant}`, only a gap that is beyond chance blocks. Or add a waiver.",
    headline="{n} slice scores are too far behind.",
    judges_results=True,
)
