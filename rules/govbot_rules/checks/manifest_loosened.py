from collections.abc import Iterator

from msgspec.structs import replace

from govbot_rules.case import Case
from govbot_rules.checks import Rule, registry
from govbot_rules.core.findings import Finding, RuleId
from govbot_rules.core.text import code
from govbot_rules.facts.dataset import Outcome, Retrial

_UPSTREAM = "The base branch's `dataset.yml` has gained a check since this branch began."

Errors = dict[tuple[RuleId, str | None], list[Finding]]  # by rule and subject


def check(case: Case) -> Iterator[Finding]:
    loosened = case.facts.loosened
    for loosening in loosened.by_change:
        message = f"`dataset.yml` checks less than the base's: {loosening.effect}."
        fix = "If that is meant, say why in the changelog. Otherwise restore it."
        yield RULE.finding("warning", message, fix, subject=loosening.key, path=case.manifest_path)
    # Prefer the tip's manifest, so that merging the loosening first, in a change of its own, clears the error.
    if retrial := loosened.at_tip or loosened.at_merge_base:
        yield from _hidden_errors(case, retrial, loosened.at_merge_base)


def _hidden_errors(case: Case, retrial: Retrial, at_merge_base: Retrial | None) -> Iterator[Finding]:
    """The errors that the change opens or deepens under the base's manifest, and that the head's does not show."""
    edits_only, whole_change = (
        _retried(case, retrial, outcome) for outcome in (retrial.without_additions, retrial.after)
    )
    reported, without_additions = _errors(case), _errors(edits_only)
    # Rules that cannot compare a gap with the base's report old gaps too, so those are subtracted.
    in_base = _errors(_retried(case, retrial, retrial.before))
    switched_off = _errors(_retried(case, at_merge_base, at_merge_base.after)) if at_merge_base else {}
    # If added rows carry a group from one side of its target to the other, they cause that deviation.
    overshot = {
        ("representation", f"{group.axis}={group.value}")
        for group, later in zip(edits_only.groups, whole_change.groups, strict=True)
        if (group.deviation or 0) * (later.deviation or 0) < 0
    }
    for key, errors in _errors(whole_change).items():
        if key in reported or key in in_base:
            continue
        if key in without_additions and key not in overshot:
            for error in without_additions[key] if registry()[key[0]].rerun_on == "rows" else errors:
                yield _as_loosening_error(error, by_change=key in switched_off)
        elif key not in switched_off:
            # These added rows will fail the base branch's new check as soon as they are merged.
            for error in errors:
                data = replace(error.data, caveats=(*error.data.caveats, _UPSTREAM))
                fix = f"Merge the base branch. {error.fix}"
                yield replace(error, message=f"{error.message} {_UPSTREAM}", fix=fix, data=data)


def _retried(case: Case, retrial: Retrial, after: Outcome) -> Case:
    """The case for these rows under the base's manifest, with existing gaps lowered to warnings."""
    facts = case.facts
    assert facts.base and facts.head
    base = replace(facts.base, profile=retrial.before.profile)
    head = replace(facts.head, profile=after.profile, manifest=retrial.checks)
    retried = Case(
        replace(facts, base=base, head=head, diff=None, trust=after.trust),
        case.policy.model_copy(update={"existing_gaps": "warn"}),
    )
    retried.bump = case.bump
    return retried


def _errors(case: Case) -> Errors:
    """The errors that the rules which a manifest can switch off would give for this case."""
    errors: Errors = {}
    for rule in registry().values():
        for finding in rule.checks[Case](case) if rule.rerun_on else ():
            if case.policy.rules.get(rule.id, finding.level) == "error" and not finding.lowered:
                errors.setdefault((finding.rule, finding.subject), []).append(finding)
    return errors


def _as_loosening_error(error: Finding, *, by_change: bool) -> Finding:
    """Another rule's hidden error as this rule's. Without `by_change`, the base branch added the check later."""
    message = f"Under the base's `dataset.yml`, this change fails {code(error.rule)}: {error.message}"
    data = "the rows or the held-out files" if error.rule == "contamination" else "the rows"
    fix = f"Correct {data}. Or loosen `dataset.yml` in a change of its own, and merge that first."
    if not by_change:
        message, fix = f"{message} {_UPSTREAM}", f"Merge the base branch, and correct {data}."
    fix += " Or add a waiver of `manifest-loosened` to `.govbot.yml`."
    return replace(error, rule=RULE.id, level="error", message=message, fix=fix, cause=error.rule)


RULE = Rule(
    id="manifest-loosened",
    checks={Case: check},
    order=150,
    summary="A change does not switch off the check that it would fail.",
    finds=(
        ("the manifest checks less than the base's", "warning"),
        ("removed or edited rows, or held-out files, open or deepen an error under the base's manifest", "error"),
    ),
    example="One change deletes every row that is both `55+` and `K`, and gives `age_band` `pairwise: false`.",
    remedy="Correct the rows. Or loosen the manifest in a change of its own, and merge that first. Or add a waiver, "
    "for this rule or for the one that it names.",
)
