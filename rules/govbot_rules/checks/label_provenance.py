from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code


def check(case: Case) -> Iterator[Finding]:
    head, trust = case.facts.head, case.facts.trust
    if not (head and trust):
        return
    for name, label in head.manifest.labels.items():
        # A label whose ratings could not be read has no entry, and `dataset-readable` says why.
        checked = label.human_raters and trust.human_ratings.get(name) != {}
        if label.source != "human" and not checked:
            message = f"{code(name)} comes from a {label.source}, and no person has rated any row to check it."
            yield RULE.finding("warning", message, RULE.remedy, path=case.manifest_path)


RULE = Rule(
    id="label-provenance",
    checks={Case: check},
    order=280,
    summary="A person has checked the labels that a model or a rule made.",
    finds=(("labels from a model or rule with no human rater to check them", "warning"),),
    example="`expected_label` has `source: model`, and its only raters are two more models.",
    remedy="Have a person rate a sample of the rows, and list that column under the label's `raters` and `humans` "
    "in `dataset.yml`.",
)
