import re
import unicodedata
from collections.abc import Iterable, Iterator

from govbot_rules.case import Case
from govbot_rules.cells import folded, groups_of
from govbot_rules.checks import EXISTING
from govbot_rules.facts import AxisFacts
from govbot_rules.findings import Finding, Rule
from govbot_rules.text import code, count, figure, fold
from govbot_rules.thresholds import exceeds, reaches

RULE = Rule(
    id="representation",
    summary="Each group's share of the rows is near its target.",
    finds=(
        ("a deviation beyond `representation.document` that Known limitations does not document", "strict"),
        ("any other deviation beyond `representation.warn`", "warning"),
        ("no axis has targets, so nothing could be checked", "warning"),
    ),
    example="`gender=K` has a target of 50% and 38% of the rows.",
    remedy="`govbot plan` gives the fewest rows to add. Or document it: name the axis and the group in one bullet of "
    "the card's Known limitations.",
)


def check(case: Case) -> Iterator[Finding]:
    if not case.profile:
        return
    if not any(axis.targets for axis in case.profile.axes.values()):
        fix = "In `dataset.yml`, give an axis `targets`, such as `axes: {gender: {targets: {K: 50, E: 50}}}`."
        yield RULE.finding(
            "warning", "No axis has targets, so representation was not checked.", fix, path=case.manifest_path
        )
    limits = case.policy.representation
    before = {folded(own.axis, own.value): own.deviation for own in groups_of(case.forgiven)} if case.forgiven else {}
    for group in case.groups:
        if group.deviation is None or not exceeds(abs(group.deviation), min(limits.warn, limits.document)):
            continue
        subject, points = f"{group.axis}={group.value}", abs(group.deviation)
        large = exceeds(points, limits.document)
        documented = large and is_documented(
            case.card.limitations if case.card else (), case.profile.axes[group.axis], group.value
        )
        old = before.get(folded(group.axis, group.value))
        existing = old is not None and reaches(old if group.deviation > 0 else -old, points)
        blocking = large and not documented
        message = (
            f"{code(subject)} has {figure(group.share)}% of the rows ({count(group.n, 'row')}), "
            f"{figure(points)} points {'over' if group.deviation > 0 else 'under'} its target of "
            f"{figure(group.target or 0)}% (limit: {figure(limits.document if blocking else limits.warn)})."
            f"{' The card documents it.' if documented else ''}{EXISTING if existing else ''}"
        )
        fix = "`govbot plan` gives the fewest rows to add."
        fix += " Or name the axis and the group in one bullet of the card's Known limitations." if blocking else ""
        level = case.strict if blocking else "warning"
        yield RULE.finding(level, message, fix, subject=subject, path=case.manifest_path, lowered=existing)


def is_documented(limitations: Iterable[str], axis: AxisFacts, group: str) -> bool:
    # "Ön lisans" does not name "Lisans".
    longer = [other for other in axis.counts if other != group and _mention(fold(group)).search(fold(other))]
    for text in limitations:
        if any(_mention(fold(name)).search(fold(text)) for name in (axis.name, axis.title) if name):
            spell = fold if len(group) > 1 else _as_written
            rest = spell(text)
            for other in longer:
                rest = _mention(spell(other)).sub(" ", rest)
            if _mention(spell(group)).search(rest):
                return True
    return False


def _as_written(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _mention(name: str) -> re.Pattern[str]:
    # Editors turn the hyphen of a range into a dash.
    return re.compile(r"(?<!\w)" + r"\s+".join(map(re.escape, name.split())).replace(r"\-", "[-–]") + r"(?!\w)")
