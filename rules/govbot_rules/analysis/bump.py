"""Which bump a change needs, and why."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from govbot_rules.config.manifest import PATH
from govbot_rules.config.policy import BumpPolicy, Policy
from govbot_rules.config.settings import KeyChange
from govbot_rules.core.bump_table import BUMPS, FEW_ROWS, KINDS, Bump, highest, most_label_changes
from govbot_rules.core.places import MANIFEST_FILE
from govbot_rules.core.text import code, count, figure, fold_name, some
from govbot_rules.core.thresholds import exceeds
from govbot_rules.core.versions import bumped, is_above, step
from govbot_rules.facts.dataset import AxisFacts, Damage, DatasetFacts, Diff, Harm, PartDiff, Profile, Version
from govbot_rules.report import Bumps, Reason

_FIRST_VERSION = "0.1.0"
_PLAIN_HARMS: dict[Harm, str] = {
    "garbled": "is garbled, as by a wrong encoding or a spreadsheet,",
    "cut": "is cut off within a word",
    "moved": "has another row's value",
    "swapped": "has another field's value",
    "reordered": "has its turns in another order",
    "misanswered": "stays, although the choice that it names is gone or in another place,",
    "displaced": "no longer points at its word in",
    "unaligned": "no longer has as many items as",
    "unlisted": "is no longer among the values of",
    "unquoted": "no longer occurs in",
    "unflagged": "no longer has exactly one right choice",
    "gathered": "has its right choice moved to one and the same position",
    "doubled": "has its last turn twice, or all its turns or items twice",
    "commented": "has lines of code commented out",
    "mangled": "has common words broken into ones that no row had",
    "scrambled": "has its words in another order, or twice,",
    "miscalculated": "has other numbers or operators, while the answer stays,",
    "unasked": "lost its question",
    "unopposed": "has only blanks or one filler for its wrong choices",
    "serialised": "holds its old text inside JSON, a Python value or a code fence",
}
# An intended edit may do these too, so they only warn.
_POSSIBLE_HARMS: dict[Harm, str] = {
    "shortened": "lost words or lines that are no boilerplate",
    "respelled": "has words spelt as in no other row",
    "numbers": "lost or changed its numbers",
    "affixed": "gained a start or an end that no other row has",
    "reshaped": "became a kind of value that it never held, such as a date for a number,",
    "thinned": "lost items",
    "emptied": "lost its value",
    "pasted": "gained the whole text of another field",
    "flattened": "has one value in place of many",
    "replaced": "has a wholly different value",
    "wiped": "lost its whole content to one filler",
    "swallowed": "has swallowed other rows",
    "renumbered": "passed to another row, which hides a removal,",
}


class Change(NamedTuple):
    """One change that was found. All those of a kind make one `Reason`."""

    kind: str  # a key of `KINDS`
    message: str
    names: Sequence[str] = ()


def infer_bump(facts: DatasetFacts, policy: Policy) -> Bumps:
    """The bump that the change needs and the one that it declares. An audit is judged as a minor change."""
    if facts.audited_on:
        return Bumps(required="none", declared=None, level="minor", reasons=(), next_version=None)
    by_kind: dict[str, list[Change]] = {}
    for change in _changes(facts, policy):
        by_kind.setdefault(change.kind, []).append(change)
    reasons = [_reason(kind, by_kind[kind], policy.bump) for kind in KINDS if kind in by_kind]
    required = highest(reason.bump for reason in reasons)
    card, tip = facts.base.card if facts.base else None, facts.tip_version
    base, head = card.baseline if card else None, facts.head.number if facts.head else None
    calendar = bool(card and card.has_calendar_version)
    declared = _declared(base, head, tip, required, calendar=calendar) if base and head else None
    return Bumps(
        required=required,
        declared=declared,
        level=highest([required, declared, "patch"]),
        reasons=tuple(sorted(reasons, key=lambda reason: -BUMPS.index(reason.bump))),
        next_version=_next_version(base, head, tip, required, declared, calendar=calendar) if facts.head else None,
    )


def _declared(base: str, head: str, tip: str | None, required: Bump, *, calendar: bool) -> Bump:
    """The bump that the head's version declares. On a branch that is behind, the tip's own bump is not the change's."""
    if tip and is_above(tip, base) and is_above(head, tip):
        from_tip = step(tip, head, required, calendar=calendar)
        if highest([required, from_tip]) == from_tip:
            return from_tip
    return step(base, head, required, calendar=calendar)


def _reason(kind: str, changes: Sequence[Change], policy: BumpPolicy) -> Reason:
    shown = 200 if kind == "manifest-changed" else 3
    message = some((change.message for change in changes), shown, joiner="; ")
    names = dict.fromkeys(name for change in changes for name in change.names)
    return Reason(kind, policy.kinds.get(kind, KINDS[kind]), message, tuple(names))


def version_fault(
    base: str | None, head: str, tip: str | None, required: Bump, declared: Bump | None
) -> Literal["lower", "too-small", "taken"] | None:
    """What is wrong with the head's version: below the base's, too small a bump, or not above the base tip's."""
    if base and is_above(base, head):
        return "lower"
    if base and highest([required, declared]) != declared:
        return "too-small"
    return "taken" if tip and head != base and not is_above(head, tip) else None


def _next_version(
    base: str | None, head: str | None, tip: str | None, required: Bump, declared: Bump | None, *, calendar: bool
) -> str | None:
    """The lowest version that would pass, or None if the head's does."""
    if head and not version_fault(base, head, tip, required, declared):
        return None
    latest = tip if tip and (not base or is_above(tip, base)) else base
    if latest is None:
        return _FIRST_VERSION
    needed = highest([required, declared])
    return base if needed == "none" and base else bumped(latest, needed, calendar=calendar)


def _changes(facts: DatasetFacts, policy: Policy) -> Iterator[Change]:
    base, head, diff = facts.base, facts.head, facts.diff
    if head is None:
        yield Change("dataset-removed", "the dataset is gone")
    elif base is None:
        yield Change("dataset-added", "the dataset is new")
    elif head.profile and not base.profile:
        yield Change("base-unreadable", "some or all of the base's rows cannot be read, and those are not compared")
        yield from _declared_losses(base, head, head.profile)
        if facts.partial_diff:
            yield from _losses_in_repair(base, head, facts.partial_diff, policy)
    elif head.profile and base.profile and diff:
        structure = [*_structure_changes(base, head, base.profile, head.profile)]
        yield from structure
        yield from _group_changes(base.profile, head.profile, policy.bump)
        yield from _row_changes(diff, policy.bump)
        yield from _lost_groups(base, head, diff, policy)
        yield from _label_changes(diff)
        yield from _moves(diff)
        yield from _manifest_changes(base, head, diff, facts.manifest_changes, {change.kind for change in structure})
    yield from _file_changes(facts)


def _file_changes(facts: DatasetFacts) -> Iterator[Change]:
    changes = facts.asset_changes
    for change in sorted(changes.unread, key=lambda change: change.how not in ("shrunk", "removed")):
        before, after = change.sizes
        how = f"shrank from {before:,} to {after:,} bytes" if change.how == "shrunk" else f"was {change.how}"
        what = "DVC data" if change.was_read else "unread data"
        yield Change("unread-data-changed", f"the {what} {code(change.name)} {how}", [change.name])
    for name in changes.removed:
        yield Change("assets-removed", f"{code(name)} was removed", [name])
    if wiped := changes.wiped:
        yield Change(
            "assets-removed", f"{some(map(code, wiped), 3)} became empty, a stub, broken or all alike", list(wiped)
        )
    reported = {*changes.removed, *changes.wiped, *(change.name for change in changes.unread)}
    if others := [name for name in facts.changed_assets if name not in reported]:
        yield Change("other-file-changed", f"{some(map(code, others), 3)} changed", others)


def _absent_from(others: Iterable[str], names: Iterable[str]) -> list[str]:
    """The `names` that are not among `others`, whatever their letter case."""
    known = set(map(fold_name, others))
    return [name for name in names if fold_name(name) not in known]


def _names(names: Iterable[str]) -> str:
    return some(map(code, names)) or "none"


def _structure_changes(base: Version, head: Version, old: Profile, new: Profile) -> Iterator[Change]:
    for kind, verb, ours, theirs in ("axis-added", "is new", new, old), ("axis-removed", "is gone", old, new):
        for name in _absent_from(theirs.axes, ours.axes):
            if not ours.axes[name].stray:
                yield Change(kind, f"the axis {code(name)} {verb}", [name])
    # A side without rows has no field from which to take a default id.
    known = all(profile.rows or version.manifest.id is not None for version, profile in ((base, old), (head, new)))
    # A guessed `$path` is no field of the rows. It must go once a file lists several, which is `manifest-changed`.
    outgrew_paths = base.manifest.guessed and tuple(old.id) == (PATH,) and not new.id
    if known and not outgrew_paths:
        yield from _id_change(old.id, new.id)
    if gained := _absent_from(base.manifest.required, head.manifest.required):
        yield Change("required-field-added", f"`required` gained {_names(gained)}", gained)


def _id_change(old: Sequence[str], new: Sequence[str]) -> Iterator[Change]:
    if _absent_from(old, new) or _absent_from(new, old):
        yield Change("id-changed", f"the id changed from {_names(old)} to {_names(new)}", [*old, *new])


def _declared_losses(base: Version, head: Version, profile: Profile) -> Iterator[Change]:
    """The axes and the id that an unreadable base's manifest declares, and that the head's `profile` lacks."""
    for name in _absent_from(profile.axes, base.manifest.axes or ()):
        yield Change("axis-removed", f"the axis {code(name)} is gone", [name])
    if base.manifest.id is not None and (profile.rows or head.manifest.id is not None):
        yield from _id_change(base.manifest.id, profile.id)


def _group_changes(base: Profile, head: Profile, policy: BumpPolicy) -> Iterator[Change]:
    before = {fold_name(name): axis for name, axis in base.axes.items()}
    shifts = []
    for name, new in head.axes.items():
        if old := before.get(fold_name(name)):
            was, now = _groups_with_rows(old), _groups_with_rows(new)
            for key, group in (was | now).items():
                subject = f"{name}={group}"
                label = code(subject)
                if key not in was:
                    yield Change("group-added", f"{label} gained its first row", [subject])
                elif key not in now:
                    yield Change("group-removed", f"{label} lost its last row", [subject])
                start, end = old.share(was.get(key, "")), new.share(now.get(key, ""))
                if exceeds(abs(end - start), policy.patch_max_shift):
                    shifts.append((-abs(end - start), f"{label} went from {figure(start)}% to {figure(end)}%"))
    for _, message in sorted(shifts):
        yield Change("shares-shifted", message)


def _lost_groups(base: Version, head: Version, diff: Diff, policy: Policy) -> Iterator[Change]:
    """The large or targeted groups that lost every row, mostly by removal and not by a move to another group."""
    targeted = {
        (fold_name(name), fold_name(group))
        for version in (base, head)
        for name, axis in (version.manifest.axes or {}).items()
        for group, target in (axis.targets or {}).items()
        if target
    }
    for lost in diff.emptied:
        matters = lost.rows >= policy.minimums.group or (fold_name(lost.axis), fold_name(lost.group)) in targeted
        if matters and 2 * (lost.removed + lost.ungrouped) > lost.rows:
            fates = (lost.removed, "removed"), (lost.ungrouped, "left without a group")
            how = ", ".join(f"{n:,} {fate}" for n, fate in fates if n)
            rows = f"all of its {lost.rows:,} rows" if lost.rows > 1 else "its only row"
            subject = f"{lost.axis}={lost.group}"
            yield Change("group-lost", f"{code(subject)} lost {rows} ({how})", [subject])


def _label_changes(diff: Diff) -> Iterator[Change]:
    """Too many replaced labels: in any one part, so that a large part cannot hide a small one, or else in all."""

    def too_many(parts: Sequence[PartDiff], where: str) -> Iterator[Change]:
        changed, rows = sum(part.relabelled for part in parts), sum(part.base for part in parts)
        if changed > (most := most_label_changes(rows)):
            fields = Counter(change.field for part in parts for change in part.label_changes for _ in change.rows)
            names = some((code(name) for name, _ in fields.most_common()), 3)
            what = f"{changed:,} of {rows:,} rows{where} changed label or group"
            if changed > (edited := sum(part.modified for part in parts)):
                what = f"{changed:,} labels changed inside {count(edited, 'row')}{where}"
            yield Change("many-labels-changed", f"{what} ({names}); a patch may change {most:,}", list(fields))

    by_part = [found for part in diff.parts if part.name for found in too_many([part], f" in {code(part.name)}")]
    yield from by_part or too_many(diff.parts, "")


def _moves(diff: Diff) -> Iterator[Change]:
    """The rows that a file's name retires, and those that get another label from a name or from their position."""
    most = most_label_changes(sum(part.base for part in diff.parts))
    relabelled = sum(move.rows for move in diff.moves if move.how != "retired")
    for move in diff.moves:
        rows, origin, destination = count(move.rows, "row"), code(move.origin), code(move.destination)
        names, message = [move.origin, move.destination], f"{rows} moved from {origin} to {destination}"
        if move.how == "misaligned":
            message = f"{rows} of {origin} lost {'their' if move.rows > 1 else 'its'} partner in {destination}"
        if move.how == "retired":
            yield Change("content-removed", message, names)
        elif relabelled > most:
            yield Change("many-labels-changed", f"{message}; a patch may relabel {most:,}", names)
        elif move.how == "misaligned":
            yield Change("rows-modified", message)


def _losses_in_repair(base: Version, head: Version, diff: Diff, policy: Policy) -> Iterator[Change]:
    """What is lost from an unreadable base's readable records. Additions are unknown: the rest may have had them."""
    losses = "part-removed", "required-field-removed", "rows-removed"
    yield from (found for found in _row_changes(diff, policy.bump) if found.kind in losses)
    yield from _lost_groups(base, head, diff, policy)
    yield from _label_changes(diff)


def _groups_with_rows(axis: AxisFacts) -> dict[str, str]:
    """The axis's groups that have rows, by their folded names."""
    return {fold_name(group): group for group, n in axis.counts.items() if n}


def _row_changes(diff: Diff, policy: BumpPolicy) -> Iterator[Change]:
    for name in diff.parts_added:
        yield Change("part-added", f"the part {code(name)} is new", [name])
    for name in diff.parts_removed:
        yield Change("part-removed", f"the part {code(name)} is gone", [name])
    for old, new in diff.parts_renamed.items():
        yield Change("part-renamed", f"the part {code(old)} is now {code(new)}", [old, new])
    sizes = [part.base for part in diff.parts if part.required_added]
    # What a single row gains, or every row of a small part, is no demand on other rows.
    are_small = max(sizes, default=0) <= FEW_ROWS and 10 * sum(sizes) < sum(part.base for part in diff.parts)
    by_chance = are_small or sizes == [1]
    for part in diff.parts:
        yield from _part_changes(replace(part, required_added=()) if by_chance else part, policy)
    yield from _changes_inside_rows(diff, policy)
    if diff.added:
        many = diff.added > policy.patch_max_added
        where = some((code(part.name) for part in diff.parts if part.name and part.added), 3)
        limit = f"; a patch may add {policy.patch_max_added:,}" if many else ""
        yield Change(
            "many-rows-added" if many else "rows-added",
            f"{count(diff.added, 'row')} added{where and ' to '}{where}{limit}",
        )


def _changes_inside_rows(diff: Diff, policy: BumpPolicy) -> Iterator[Change]:
    """What edits add, remove, give away or damage, although every row stays."""
    if diff.cases_added and diff.cases_added + diff.added > policy.patch_max_added:
        added = f"{count(diff.cases_added, 'case')} added to lists inside rows"
        yield Change("many-rows-added", f"{added}; a patch may add {policy.patch_max_added:,}")
    if diff.wiped:
        rows = count(diff.wiped, "row")
        yield Change("content-removed", f"the text of {rows} became a blank, a comment, a stub, a filler or a copy")
    if diff.records_dropped:
        yield Change("content-removed", f"{count(diff.records_dropped, 'object')} removed from lists inside rows")
    if diff.lines_cut:
        yield Change("content-removed", f"{count(diff.lines_cut, 'line')} cut from Markdown bodies")
    for field, n in diff.switched_off.items():
        yield Change("content-removed", f"{count(n, 'row')} switched off by {code(field)}", [field])
    if diff.media.lost:
        yield Change("content-removed", f"{count(diff.media.lost, 'media file')} replaced by another row's")
    if len(diff.media.exchanged) > FEW_ROWS:
        yield Change("values-damaged", describe_exchange(diff.media.exchanged))
    if diff.revealed:
        label, n = diff.revealed
        yield Change(
            "answers-revealed", f"the text of {count(n, 'row')} now holds the row's own {code(label)}", [label]
        )
    for damage in diff.damage:
        if damage.harm in _PLAIN_HARMS and damage.rows > FEW_ROWS:
            kind = "answers-revealed" if damage.harm == "gathered" else "values-damaged"
            yield Change(kind, describe_damage(damage), [damage.field])


def describe_exchange(files: Sequence[str]) -> str:
    return f"{count(len(files), 'file')} went to another row or name ({some(map(code, dict.fromkeys(files)), 3)})"


def describe_damage(damage: Damage) -> str:
    """What happened to the field, as a clause that starts with its name."""
    rows = f"{'at least ' if damage.is_sampled else ''}{count(damage.rows, 'row')}"
    others = f" {some(map(code, damage.others))}" if damage.others else ""
    return f"{code(damage.field)} {(_PLAIN_HARMS | _POSSIBLE_HARMS)[damage.harm]}{others} in {rows}"


def _part_changes(part: PartDiff, policy: BumpPolicy) -> Iterator[Change]:
    where = f" in {code(part.name)}" if part.name else ""
    if part.required_added:
        yield Change(
            "required-field-added", f"every row{where} gained {_names(part.required_added)}", part.required_added
        )
    if part.required_removed:
        yield Change(
            "required-field-removed", f"every row{where} lost {_names(part.required_removed)}", part.required_removed
        )
    for name, (old, new) in part.retyped.items():
        yield Change(
            "field-type-changed",
            f"{code(name)}{where} held {' and '.join(old)}, and now has {' and '.join(new)} values",
            [name],
        )
    if added := [name for name in part.fields_added if name not in part.required_added]:
        yield Change("optional-field-added", f"some rows{where} gained {_names(added)}", added)
    if removed := [name for name in part.fields_removed if name not in part.required_removed]:
        yield Change("optional-field-removed", f"no row{where} has {_names(removed)} any more", removed)
    if part.removed:
        ids = some(map(code, part.removed_ids), 3, part.removed)
        origin = f" from {code(part.name)}" if part.name else ""
        yield Change("rows-removed", f"{count(part.removed, 'row')} removed{origin} ({ids})")
    edited = part.modified - part.repointed
    if edited > FEW_ROWS and exceeds(100 * edited / part.base, policy.patch_max_modified):
        limit = f"a patch may edit {figure(policy.patch_max_modified)}%"
        yield Change("many-rows-modified", f"{edited:,} of {part.base:,} rows edited{where}; {limit}")
    if part.modified:
        yield Change(
            "rows-modified",
            f"{count(part.modified, 'row')} edited{where} ({some(map(code, part.fields_modified), 3)})",
        )


def _manifest_changes(
    base: Version, head: Version, diff: Diff, changes: Iterable[KeyChange], kinds: set[str]
) -> Iterator[Change]:
    if base.has_manifest != head.has_manifest:
        yield Change("manifest-changed", "`dataset.yml` is new" if head.has_manifest else "`dataset.yml` is gone")
    for change in changes:
        if change.key == "files" and base.manifest.guessed and not diff.removed:  # it only follows the files
            yield Change("other-file-changed", change.describe(), [MANIFEST_FILE])
        elif not (base.has_manifest and head.has_manifest and _is_already_reported(change, kinds)):
            yield Change("manifest-changed", change.describe(), [change.key])


def _is_already_reported(change: KeyChange, kinds: set[str]) -> bool:
    """Whether a change of the manifest is one that these kinds, such as `axis-added`, already describe."""
    if change.key == "required":
        return "required-field-added" in kinds and set(change.old) <= set(change.new)
    if change.key.startswith("axes.") and change.key.count(".") == 1:
        return ("axis-added" if change.old is None else "axis-removed") in kinds
    return change.key == "id" and "id-changed" in kinds
