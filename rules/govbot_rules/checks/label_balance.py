from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, count, figure
from govbot_rules.core.thresholds import reaches


def check(case: Case) -> Iterator[Finding]:
    least = case.policy.agreement.min_minority
    for label, classes in case.trust.human_ratings.items():
        if total := sum(classes.values()):
            commonest = max(classes, key=classes.__getitem__)
            minority = 100 * (total - classes[commonest]) / total
            if not reaches(minority, least):
                message = (
                    f"Of {count(total, 'human rating')} of {code(label)}, {figure(minority)}% are other than "
                    f"{code(commonest)}; the minimum is {figure(least)}%. Agreement on such a set says little."
                )
                yield RULE.finding("warning", message, RULE.remedy, path=case.manifest_path)


RULE = Rule(
    id="label-balance",
    checks={Case: check},
    order=260,
    summary="The human ratings vary enough for agreement to mean something.",
    finds=(("under `agreement.min_minority` percent of the human ratings are outside the commonest class", "warning"),),
    example="People rate 97 of 100 answers `pass`, so a judge that passes everything agrees with them 97% of the time.",
    remedy="Add rows of the rarer classes, and have them rated.",
    rerun_on="ratings and texts",
)
