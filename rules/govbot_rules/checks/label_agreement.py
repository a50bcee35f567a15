from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, count, figure, percent, some
from govbot_rules.core.thresholds import reaches
from govbot_rules.facts.trust import Agreement, RaterPair


def check(case: Case) -> Iterator[Finding]:
    head, minimum = case.facts.head, case.policy.agreement.min
    assert head
    for agreement in case.trust.agreement:
        humans = head.manifest.labels[agreement.label].human_raters
        human_and_machine = [pair for pair in agreement.pairs if sum(rater in humans for rater in pair.raters) == 1]
        found = [("the raters have an alpha", agreement.alpha, _raw(agreement.raw, agreement.items))]
        for pair in human_and_machine:
            found.append((f"{' and '.join(map(code, pair.raters))} have a kappa", pair.kappa, _context(pair)))
        for what, value, context in found:
            if value is not None and not reaches(value, minimum):
                message = (
                    f"On {code(agreement.label)}, {what} of {figure(value, 3)}; the minimum is {figure(minimum, 3)}. "
                    f"{context} (all ratings: {_classes(agreement)})."
                )
                yield RULE.finding("warning", message, RULE.remedy, path=case.manifest_path)


def _raw(share: float | None, rows: int) -> str:
    return f"Raw agreement is {percent(share or 0)} on {count(rows, 'row')}"


def _context(pair: RaterPair) -> str:
    """The figures that help to read a pair's kappa."""
    if pair.prevalence_index is None or pair.bias_index is None:
        return _raw(pair.raw, pair.n)
    indices = f"a prevalence index of {figure(pair.prevalence_index)} and a bias index of {figure(pair.bias_index)}"
    return f"{_raw(pair.raw, pair.n)}, with {indices}"


def _classes(agreement: Agreement) -> str:
    return some(f"{code(name)} {n:,}" for name, n in agreement.classes.items())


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
