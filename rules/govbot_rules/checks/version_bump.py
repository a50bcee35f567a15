from collections.abc import Iterator

from govbot_rules.analysis.bump import version_fault
from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding, Level
from govbot_rules.core.text import some
from govbot_rules.core.versions import bumped, precedence, release_of, step


def check(case: Case) -> Iterator[Finding]:
    if case.facts.head and case.facts.head.has_unreadable_card:
        return
    stated = case.card.versions if case.card else ()
    base, head = case.base_card.baseline if case.base_card else None, case.card.version if case.card else None
    calendar = any(card.has_calendar_version for card in (case.base_card, case.card) if card)
    bump, tip = case.bump, case.facts.tip_version
    wanted = bump.next_version or head or "0.1.0"
    fix = f"Run `govbot fix`, or set the version to {wanted}."

    def finding(level: Level, message: str, fix: str = fix) -> Finding:
        return RULE.finding(level, message, fix, path=case.card_path, line=stated[0].line if stated else None)

    if not head:
        line = f"the line `* **Version:** v{wanted}`"
        fix = f"Run `govbot fix`, or give the card {line}."
        if not case.card:
            fix = f"Run `govbot init` on the folder, or write a card with {line}."
        yield finding("error", "The dataset states no version of the form X.Y.Z.", fix)
        return
    if any(not place.version or precedence(place.version) != precedence(head) for place in stated):
        places = some(f"{place.version or 'no X.Y.Z'} in the {place.where}" for place in stated)
        yield finding("error", f"The card's versions disagree: {places}.")
    for copy in case.card.version_copies if case.card else ():
        if copy.version and precedence(copy.version) != precedence(head):
            message = f"The card's {copy.where} says {copy.version}, but the version is {head}."
            yield RULE.finding("warning", message, fix, path=case.card_path, line=copy.line)
    if case.facts.audited_on:
        return
    fault = version_fault(base, head, tip, bump.required, bump.declared)
    if fault == "lower":
        yield finding("error", f"The version went down, from {base} to {head}.")
    elif fault == "too-small":
        declared = f"{base} to {head} is a {bump.declared} bump" if head != base else f"the version is still {head}"
        yield finding("error", f"The change needs a {bump.required} bump, but {declared}.")
    elif fault == "taken":
        message = f"The base branch is already at {tip}, and {head} is not above it."
        yield finding(
            "error",
            message,
            f"Merge the base branch and resolve any conflict. Then run `govbot fix`, or set the version to {wanted}.",
        )
    elif base and bump.declared and bump.declared != "none" and not calendar:
        steps = [bumped(start, bump.declared) for start in (base, tip) if start]
        after_tip = [bumped(tip, step(tip, head))] if tip else []
        if release_of(head) not in map(release_of, (*steps, *after_tip, base)):
            message = f"A {bump.declared} bump from {base} gives {steps[0]}, not {head}."
            yield finding("warning", message, f"Use {steps[-1]}, unless the jump is meant.")


RULE = Rule(
    id="version-bump",
    checks={Case: check},
    order=60,
    summary="The card's version goes up by at least the bump that the change needs.",
    finds=(
        ("no version, or versions that disagree", "error"),
        ("a declared bump below the required one, a lower version, or a new one not above the base tip's", "error"),
        ("a skipped number, or lower parts that are not reset", "warning"),
        ("another version in a badge or under `dataset_info`", "warning"),
    ),
    example="Rows are deleted, which needs a minor bump, and the version goes from 0.3.0 to 0.3.1.",
    remedy="`govbot fix` sets the version everywhere that the card states it. The report lists each kind of change "
    "with the bump that it needs: losing a group is major, and replacing many labels is minor.",
)
