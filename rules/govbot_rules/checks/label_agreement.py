from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, count, figure, some
from govbot_rules.core.thresholds import reaches
from govbot_rules.facts.trust import Agreement, RaterPair


def check(case: Case) -> Iterator[Finding]:
    head, trust, least = case.facts.head, case.facts.trust, case.policy.agreement.min
    if not (head and trust):
        return
    for own in trust.agreement:
        humans = head.manifest.labels[own.label].human_raters
        judged = [pair for pair in own.pairs if sum(rater in humans for rater in pair.raters) == 1]
        found = [("the raters have an alpha", own.alpha, _raw(own.raw, own.items))]
        found += [(f"{' and '.join(map(code, it.raters))} have a kappa", it.kappa, _beside(it)) for it in judged]
        for what, value, beside in found:
            if value is not None and not reaches(value, least):
                message = (
                    f"On {code(own.label)}, {what} of {figure(value, 3)}; the minimum is {figure(least, 3)}. "
                    f"{beside} (all ratings: {_classes(own)})."
                )
                yield RULE.finding("warning", message, RULE.remedy, path=case.manifest_path)


def _raw(share: float | None, rows: int) -> str:
    return f"Raw agreement is {figure(100 * (share or 0), 1)}% on {count(rows, 'row')}"


def _beside(pair: RaterPair) -> str:
    if pair.prevalence_index is None or pair.bias_index is None:
        return _raw(pair.raw, pair.n)
    indices = f"a prevalence index of {figure(pair.prevalence_index)} and a bias index of {figure(pair.bias_index)}"
    return f"{_raw(pair.raw, pair.n)}, with {indices}"


def _classes(own: Agreement) -> str:
    return some(f"{code(name)} {n:,}" for name, n in own.classes.items())


RULE = Rule(
    id="label-agreement",
    checks={Case: check},
    order=250,
    summary="Raters agree with each other, and machine raters with people, well beyond chance.",
    finds=(
        ("Krippendorff's alpha is below `agreement.min`", "warning"),
        ("a machine rater's kappa with a human is below `agreement.min`", "warning"),
    ),
    example="A model judge and a person agree on 63 of 100 rows, where chance gives 49: a kappa of 0.27.",
    remedy="Read the rows on which the raters differ, sharpen the guideline or the judge's prompt, and rate again.",
    rerun_on="ratings and texts",
)
