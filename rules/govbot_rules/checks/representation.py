from collections.abc import Iterator

from govbot_rules.analysis.cells import groups_of, without_copies
from govbot_rules.analysis.limitations import bullets_naming, outgrown
from govbot_rules.case import Case
from govbot_rules.checks import EXISTING, Rule
from govbot_rules.core.findings import Finding, FindingData
from govbot_rules.core.text import code, count, figure, fold_names
from govbot_rules.core.thresholds import exceeds, reaches
from govbot_rules.report import Group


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
    before = {fold_names(group.axis, group.value): group.deviation for group in base_groups}
    # Added copies close no gap, so a group is judged with or without them, whichever is further off target.
    for with_copies, without in zip(case.groups, groups_of(without_copies(case.profile)), strict=True):
        group = max(with_copies, without, key=lambda group: abs(group.deviation or 0))
        if group.deviation is not None and exceeds(abs(group.deviation), min(limits.warn, limits.document)):
            caveats = () if group is with_copies else case.copies_caveat
            yield _off_target(case, group, before.get(fold_names(group.axis, group.value)), [*caveats])


def _off_target(case: Case, group: Group, base_deviation: float | None, caveats: list[str]) -> Finding:
    assert case.profile and group.deviation is not None
    limits, subject, points = case.policy.representation, f"{group.axis}={group.value}", abs(group.deviation)
    # The base's deviation in the same direction, which is negative if the group was on the target's other side.
    depth = points if base_deviation is None else base_deviation if group.deviation > 0 else -base_deviation
    bullets, old_bullets = (card.limitations if card else () for card in (case.card, case.base_card))
    fix, blocking = "`govbot plan` gives the fewest rows to add.", exceeds(points, limits.document)
    if blocking:
        naming = bullets_naming(bullets, case.profile.axes[group.axis], group.value)
        if not naming:
            fix += " Or name the axis and the group in one bullet of the card's Known limitations."
        elif growth := outgrown(naming, old_bullets, group, depth, limits.warn):
            caveats.append(growth)
            fix += " Or reword that bullet, so that it states the deviation as it now is."
        else:
            caveats.append("The card documents it.")
            blocking = False
    if existing := case.gap_baseline is not None and base_deviation is not None and reaches(depth, points):
        caveats.append(EXISTING)
    message = (
        f"{code(subject)} has {figure(group.share)}% of the rows ({count(group.n, 'row')}), "
        f"{figure(points)} points {'over' if group.deviation > 0 else 'under'} its target of "
        f"{figure(group.target or 0)}% (limit: {figure(limits.document if blocking else limits.warn)})."
    )
    level, data = case.strict_level if blocking else "warning", FindingData(caveats=tuple(caveats))
    return RULE.finding(level, message, fix, subject=subject, path=case.manifest_path, lowered=existing, data=data)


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
