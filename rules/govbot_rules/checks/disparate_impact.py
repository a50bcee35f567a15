from collections.abc import Iterator

from govbot_rules.analysis.comparison import existing_flags
from govbot_rules.case import Case
from govbot_rules.checks import EXISTING, Rule
from govbot_rules.core.findings import Finding, FindingData
from govbot_rules.core.text import code


def check(case: Case) -> Iterator[Finding]:
    report = case.slice_report
    if report is None:
        return
    significant = case.policy.slices.gate == "significant"
    fix = "Find out why the model does worse on this slice, or add a waiver to `.govbot.yml`."
    gate = " Once the base's policy has `slices: {gate: significant}`, only a gap that is beyond chance blocks."
    if significant:
        gate = " `gate: significant` lets a gap pass only if a test on per-example results shows it may be chance."
    elif all(flag.confirmed for flag in report.disparate_impact_flags):
        gate = " This gap is too large to be chance, so `gate: significant` would block it too."
    behind = {
        (scores.axis, scores.value, name): abs(delta)
        for scores in report.slices
        for name, delta in scores.delta_vs_aggregate.items()
    }
    baseline, base, scored = case.facts.baseline, case.gap_baseline, case.facts.results.scores
    existing = set()
    if baseline and base and scored:
        existing = existing_flags(baseline, base, scored, report.disparate_impact_flags, case.policy)
    for flag in sorted(report.disparate_impact_flags, key=lambda flag: -behind[flag.axis, flag.value, flag.metric]):
        name = f"{flag.axis}={flag.value}"
        chance = " That is beyond chance." if flag.confirmed else " Chance cannot be ruled out."
        stale = " The results are stale." if report.stale else ""
        is_strict = flag.level != "failing" and case.bump.level == "major"
        strict = " In a major change, a warning flag counts as a failing one." if is_strict else ""
        yield RULE.finding(
            "error" if flag.level == "failing" or case.bump.level == "major" else "warning",
            f"{code(flag.metric)} for {code(name)} is {flag.reason}.{chance if flag.tested else ''}{stale}{strict}",
            fix + gate,
            subject=f"{name}:{flag.metric}",
            path=case.facts.results.path,
            lowered=report.stale or flag in existing or (significant and flag.tested and not flag.confirmed),
            data=FindingData(caveats=(EXISTING,) if flag in existing else ()),
        )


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
