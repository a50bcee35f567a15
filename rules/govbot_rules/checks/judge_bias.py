from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, count, percent
from govbot_rules.core.thresholds import reaches
from govbot_rules.facts.trust import BiasKind

_POINTS = 10
_ANSWER: dict[BiasKind, str] = {
    "position": "the first answer",
    "length": "the longer answer",
    "self": "its own model's answer",
}
_REMEDY: dict[BiasKind, str] = {
    "position": "Judge each pair in both orders, and count a verdict that changes with the order as a tie.",
    "length": "Tell the judge that length is neither a merit nor a fault, or use another judge, and rate again.",
    "self": "Use a judge whose model wrote none of the answers, and rate again.",
}


def check(case: Case) -> Iterator[Finding]:
    for found in case.trust.preferences:
        if reaches(100 * abs(found.share - found.expected), _POINTS) and found.p <= case.policy.slices.alpha:
            rows, expected = count(found.rows, "row"), percent(found.expected)
            beside = (
                f"; on the same {rows}, people pick that answer in {expected}"
                if found.against_humans
                else f" over both orders of {rows}; without bias it would be {expected}"
            )
            message = (
                f"On {code(found.label)}, {code(found.rater)} picks {_ANSWER[found.kind]} in {percent(found.share)} "
                f"of its verdicts{beside}. That is beyond chance."
            )
            subject = f"{found.rater}:{found.kind}"
            yield RULE.finding("warning", message, _REMEDY[found.kind], path=case.manifest_path, subject=subject)


RULE = Rule(
    id="judge-bias",
    checks={Case: check},
    order=275,
    summary="A machine that picks one of two answers is not swayed by their order, length or author.",
    finds=(
        (
            "its share of verdicts for the first answer, the longer or its own model's is 10 points from the humans' "
            "on the same rows, and beyond chance",
            "warning",
        ),
        ("without humans, its share for the first answer over both orders is that far from a half", "warning"),
    ),
    example="A model judge picks the first answer in 75% of 200 pairs, and people do in 50%.",
    remedy="Judge in both orders, sharpen the judge's prompt or use another model, and rate again.",
    rerun_on="ratings and texts",
)
