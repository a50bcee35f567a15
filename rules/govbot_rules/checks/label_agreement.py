from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.findings import Finding, Rule
from govbot_rules.text import code, count, figure, some
from govbot_rules.thresholds import reaches
from govbot_rules.trust import Agreement

RULE = Rule(
    id="label-agreement",
    summary="Raters agree with each other, and machine raters with people, well beyond chance.",
    finds=(
        ("Krippendorff's alpha is below `agreement.min`", "warning"),
        ("a machine rater's kappa with a human is below `agreement.min`", "warning"),
    ),
    example="A model judge and a person agree on 63 of 100 rows, where chance gives 49: a kappa of 0.27.",
    remedy="Read the rows on which the raters differ, sharpen the guideline or the judge's prompt, and rate again.",
)

_FIX = "Read the rows on which they differ, sharpen the guideline or the judge's prompt, and rate again."


def check(case: Case) -> Iterator[Finding]:
    head, trust, least = case.facts.head, case.facts.trust, case.policy.agreement.min
    if not (head and trust):
        return
    for own in trust.agreement:
        classes = some(f"{code(name)} {n:,}" for name, n in own.classes.items())
        for who, statistic, value, raw, n in _statistics(own, head.manifest.labels[own.label].human_raters):
            if value is not None and raw is not None and not reaches(value, least):
                message = (
                    f"On {code(own.label)}, {who} have {statistic} of {figure(value, 3)}; the minimum is "
                    f"{figure(least, 3)}. Raw agreement is {figure(100 * raw, 1)}% on {count(n, 'row')} "
                    f"(all ratings: {classes})."
                )
                yield RULE.finding("warning", message, _FIX, path=case.manifest_path)


def _statistics(own: Agreement, humans: tuple[str, ...]) -> Iterator[tuple[str, str, float | None, float | None, int]]:
    yield "the raters", "an alpha", own.alpha, own.raw, own.items
    for pair in own.pairs:
        if sum(rater in humans for rater in pair.raters) == 1:
            yield " and ".join(map(code, pair.raters)), "a kappa", pair.kappa, pair.raw, pair.n
