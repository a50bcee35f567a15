import re
import unicodedata
from collections.abc import Iterable, Iterator

from govbot_rules.analysis.cells import folded, groups_of
from govbot_rules.case import Case
from govbot_rules.checks import EXISTING, Rule
from govbot_rules.core.findings import Finding, FindingData
from govbot_rules.core.text import code, count, figure, fold, words
from govbot_rules.core.thresholds import exceeds, reaches
from govbot_rules.facts.dataset import AxisFacts
from govbot_rules.report import Group

_NUMBER = r"(\d{1,3}(?:[.,]\d+)?)"
_POINTS = re.compile(rf"(?i){_NUMBER}(?: ?(?:percentage )?(?:point|pp\b|puan)|% (?:under|over|below|above))")
_PERCENT = re.compile(rf"(?i){_NUMBER} ?(?:%|percent\b)|%{_NUMBER}")


def check(case: Case) -> Iterator[Finding]:
    if not case.profile:
        return
    axes = [axis for axis in case.profile.axes.values() if not axis.stray]
    if axes and not any(axis.targets for axis in axes):
        fix = "In `dataset.yml`, give an axis `targets`, such as `axes: {gender: {targets: {K: 50, E: 50}}}`."
        yield RULE.finding(
            "warning", "No axis has targets, so representation was not checked.", fix, path=case.manifest_path
        )
    limits = case.policy.representation
    base_groups = groups_of(case.renamed_base) if case.renamed_base else ()
    before = {folded(group.axis, group.value): group.deviation for group in base_groups}
    bullets = case.card.limitations if case.card else ()
    known = [words(bullet) for bullet in case.base_card.limitations] if case.base_card else []
    reworded = [bullet for bullet in bullets if words(bullet) not in known]
    for group in case.judged_groups:
        if group.deviation is None or not exceeds(abs(group.deviation), min(limits.warn, limits.document)):
            continue
        subject, points = f"{group.axis}={group.value}", abs(group.deviation)
        large = exceeds(points, limits.document)
        axis, old = case.profile.axes[group.axis], before.get(folded(group.axis, group.value))
        # The base's deviation in the same direction, which is negative if the group was on the target's other side.
        depth = points if old is None else old if group.deviation > 0 else -old
        existing = case.gap_baseline is not None and old is not None and reaches(depth, points)
        named = large and is_documented(bullets, axis, group.value)
        naming = [bullet for bullet in bullets if named and is_documented([bullet], axis, group.value)]
        stated = max(_stated_depths(naming, group), default=depth)
        # Measuring from the depth that the bullet states keeps many small changes from adding up unseen.
        deepened = points - (min(depth, stated) if exceeds(points, depth) else depth)
        outgrown = named and exceeds(deepened, limits.warn) and not is_documented(reworded, axis, group.value)
        documented = named and not outgrown
        blocking = large and not documented
        message = (
            f"{code(subject)} has {figure(group.share)}% of the rows ({count(group.n, 'row')}), "
            f"{figure(points)} points {'over' if group.deviation > 0 else 'under'} its target of "
            f"{figure(group.target or 0)}% (limit: {figure(limits.document if blocking else limits.warn)})."
        )
        caveats = [] if group in case.groups else [*case.copies_caveat]
        if documented:
            caveats.append("The card documents it.")
        if existing:
            caveats.append(EXISTING)
        fix = "`govbot plan` gives the fewest rows to add."
        if outgrown:
            caveats.append(
                f"Known limitations names it, but this change deepens it by {figure(deepened)} points."
                if depth <= stated
                else f"Known limitations names it, but it is now {figure(deepened)} points deeper than stated there."
            )
            fix += " Or reword that bullet, so that it states the deviation as it now is."
        elif blocking:
            fix += " Or name the axis and the group in one bullet of the card's Known limitations."
        level = case.strict_level if blocking else "warning"
        data = FindingData(caveats=tuple(caveats))
        yield RULE.finding(level, message, fix, subject=subject, path=case.manifest_path, lowered=existing, data=data)


def _stated_depths(bullets: Iterable[str], group: Group) -> Iterator[float]:
    """The deviations that the bullets state: in points, or as a share on the group's side of its target."""
    direction = 1 if (group.deviation or 0) > 0 else -1
    for bullet in bullets:
        yield from (float(number.replace(",", ".")) for number in _POINTS.findall(bullet))
        for before, after in _PERCENT.findall(_POINTS.sub("", bullet)):
            depth = direction * (float((before or after).replace(",", ".")) - (group.target or 0))
            if depth >= 1:  # else it is the target, perhaps rounded
                yield depth


def is_documented(limitations: Iterable[str], axis: AxisFacts, group: str) -> bool:
    """Whether one of the bullets names both the axis and the group. A group of one letter must match in case too."""
    # A mention of the group "Ön lisans" is no mention of the group "Lisans".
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
    """A pattern for the name as whole words."""
    # Editors turn the hyphen of a range into a dash.
    return re.compile(r"(?<!\w)" + r"\s+".join(map(re.escape, name.split())).replace(r"\-", "[-–]") + r"(?!\w)")


RULE = Rule(
    id="representation",
    checks={Case: check},
    order=120,
    summary="Each group's share of the rows is near its target.",
    finds=(
        ("a deviation beyond `representation.document` that Known limitations does not document", "strict"),
        ("a documented one that the change deepens by over `representation.warn`, with its bullet unchanged", "strict"),
        ("any other deviation beyond `representation.warn`", "warning"),
        ("there are axes, but none has targets, so nothing could be checked", "warning"),
    ),
    example="`gender=K` has a target of 50% and 38% of the rows.",
    remedy="`govbot plan` gives the fewest rows to add. Or document it: name the axis and the group in one bullet of "
    "the card's Known limitations, or reword the bullet that the deviation has outgrown.",
    headline="{n} groups are off their targets.",
    needs_readable_rows=True,
    spares_existing_gaps=True,
    rerun_on="counts",
)
