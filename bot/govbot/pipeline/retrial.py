"""Applies a change to the base branch's rows under the base branch's manifest, to see what a looser one hides."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import compress

from msgspec.structs import replace

from govbot.base.errors import Unreadable
from govbot.dataset.versions import Reading
from govbot.formats.batches import Batch, RowRef, rebatch
from govbot.repo.trees import Tree
from govbot.rows.count import Census
from govbot.rows.diff.compare import count_rows
from govbot.rows.profile import Masks, profile_of
from govbot.rows.source import Source
from govbot.trust import assess
from govbot_rules.analysis.loosening import ADVISORY_RULES, Outcome, Retrial
from govbot_rules.config.manifest import Axis, Manifest
from govbot_rules.config.policy import Policy
from govbot_rules.core.globs import matches
from govbot_rules.core.text import fold_name
from govbot_rules.facts.dataset import Profile
from govbot_rules.facts.trust import Leak, Trust

Group = tuple[str, str]  # an axis and one of its groups, both folded
Groups = frozenset[Group]  # one row's


def retry(
    strict: Source, reading: Reading, policy: Policy, is_dropped: Callable[[str], bool], merged: Callable[[Tree], Tree]
) -> Retrial:
    """`strict` is the base branch's rows. Groups, fields and axes that the change renames or drops count as kept."""
    base, head, comparison = reading.base, reading.head, reading.comparison
    assert base and head and comparison
    masks, changes = Masks(), comparison.changes
    removed, added = [ref for part in changes for ref in part.removed], [ref for part in changes for ref in part.added]
    unedited, edited = ([pair[side] for part in changes for pair in part.modified] for side in (0, 1))
    before = count_rows(strict, masks).profile
    gone = set(map(fold_name, comparison.base.axes)).difference(map(fold_name, comparison.head.profile.axes))
    before = replace(before, axes={name: axis for name, axis in before.axes.items() if fold_name(name) not in gone})

    def survey(refs: Sequence[RowRef], manifest: Manifest) -> tuple[Profile, list[Groups]]:
        census = Census(manifest, head.id).add_all(rebatch(refs))
        profile = profile_of(census, census.sizes(), census.faults, masks)
        return profile, list(map(_combinations(profile).__getitem__, census.combination_of))

    # The head's manifest knows where its rows keep their groups, and the strict one what to ask of them.
    was, now = ({fold_name(name): axis for name, axis in (side.manifest.axes or {}).items()} for side in (base, head))
    axes = {name: axis for name, axis in (strict.manifest.axes or {}).items() if name in before.axes}
    readers = {name: now.get(fold_name(name), _opened(axis)) for name, axis in axes.items()}
    reader = head.manifest.model_copy(update={"axes": readers}) if axes else head.manifest
    earlier, old_groups = survey(unedited, strict.manifest)
    edits = list(zip(old_groups, survey(edited, reader)[1], strict=True))
    retired = _groups(comparison.base) - _groups(comparison.head.profile)
    renamed = _renamed(edits, retired, _groups(before))
    dropped = retired - _mostly_regrouped(edits, comparison.base)
    rows: Counter[Groups] = Counter()
    for groups, size in zip(_combinations(before), before.sizes, strict=True):
        rows[groups] += size
    rows.subtract(groups for groups in survey(removed, strict.manifest)[1] if groups.isdisjoint(dropped))
    for old, new in edits:
        held = {axis for axis, _ in old & retired}
        rows[old] -= 1
        rows[frozenset({*(g for g in old if g[0] in held), *(g for g in new if g[0] not in held)})] += 1
    copies = set(comparison.copies)  # they close no gap
    originals = survey([ref for ref in added if ref not in copies], reader)[1]
    additions = Counter(frozenset(renamed.get(group, group) for group in groups) for groups in originals)

    checks = _following(strict.manifest, head.manifest, is_dropped)
    if axes:
        admitting = {
            name: _admitting(name, axis, was.get(fold_name(name), axis), readers[name], renamed)
            for name, axis in axes.items()
        }
        checks = checks.model_copy(update={"axes": admitting})
    partial = replace(_advisory(_Without(head, added), checks, policy), leaks=_leaks(checks, reading, merged, added))
    whole = replace(_advisory(head, checks, policy), leaks=_leaks(checks, reading, merged, ())) if added else partial
    return Retrial(
        checks=checks,
        before=Outcome(replace(before, faults=earlier.faults), _advisory(base, checks, policy)),
        without_additions=Outcome(_recounted(before, +rows, survey(edited, checks)[0]), partial),
        after=Outcome(_recounted(before, +rows + additions, survey([*edited, *added], checks)[0]), whole),
    )


def _combinations(profile: Profile) -> list[Groups]:
    axes = [(fold_name(name), axis.column) for name, axis in profile.axes.items()]
    return [
        frozenset((axis, fold_name(group)) for axis, column in axes for group in column[number])
        for number in range(len(profile.sizes))
    ]


def _groups(profile: Profile) -> set[Group]:
    return {(fold_name(name), fold_name(group)) for name, axis in profile.axes.items() for group in axis.counts}


def _renamed(edits: Iterable[tuple[Groups, Groups]], retired: set[Group], known: set[Group]) -> dict[Group, Group]:
    """Each new group that took over rows of a retired one, with that one."""
    return {
        later: earlier
        for old, new in edits
        for earlier in sorted(old & retired)
        for later in new - known
        if later[0] == earlier[0]
    }


def _mostly_regrouped(edits: Iterable[tuple[Groups, Groups]], base: Profile) -> set[Group]:
    """The groups of which at least half of the rows were edited, and still have a group on that axis."""
    kept = Counter(group for old, new in edits for group in old if any(group[0] == axis for axis, _ in new))
    sizes = {(fold_name(name), fold_name(g)): n for name, axis in base.axes.items() for g, n in axis.counts.items()}
    return {group for group, n in kept.items() if 2 * n >= sizes.get(group, 0)}


def _opened(axis: Axis) -> Axis:
    return axis.model_copy(update={"groups": None, "targets": None})


def _admitting(name: str, strict: Axis, base: Axis, head: Axis, renamed: Iterable[Group]) -> Axis:
    """The strict axis, following the change's move of its field, and with the groups that it declares or renames."""
    declared = [group for group in head.declared or () if group not in (base.declared or ())]
    groups = strict.declared and (*declared, *(g for axis, g in renamed if axis == fold_name(name)), *strict.declared)
    return strict.model_copy(
        update={"field": strict.field if head.field == base.field else head.field, "groups": groups}
    )


def _following(strict: Manifest, head: Manifest, is_dropped: Callable[[str], bool]) -> Manifest:
    """The head's manifest with the strict one's checks of fields, but for those that the rows no longer have."""
    text = tuple(name for name in strict.text or () if not is_dropped(name))
    return head.model_copy(
        update={
            "required": tuple(name for name in strict.required if not is_dropped(name)),
            "text": text if text == strict.text else head.text or text,
            "labels": strict.labels,
            "held_out_from": strict.held_out_from,
        }
    )


def _recounted(before: Profile, rows: Mapping[Groups, int], written: Profile) -> Profile:
    """`before`'s axes and groups, with these rows and the faults of the `written` ones."""
    sizes, axes = list(rows.values()), {}
    for name, axis in before.axes.items():
        key, spellings = fold_name(name), {fold_name(group): group for group in axis.counts}
        column = [tuple(spellings.get(group, group) for on, group in sorted(groups) if on == key) for groups in rows]
        counts: Counter[str] = Counter()
        for groups, size in zip(column, sizes, strict=True):
            counts.update(dict.fromkeys(groups, size))
        valued = sum(compress(sizes, column))
        axes[name] = replace(axis, column=column, counts={group: counts[group] for group in axis.counts}, valued=valued)
    faults = {key: fault for key, fault in written.faults.items() if key[0] != "undeclared-group" or key[1] in axes}
    return replace(before, rows=sum(sizes), axes=axes, sizes=sizes, faults=faults)


class _Without(Source):
    """A source's rows, less some."""

    def __init__(self, source: Source, left_out: Iterable[RowRef]) -> None:
        vars(self).update(vars(source))
        self._left_out = Counter((ref.file.name, ref.record) for ref in left_out)

    def batches(self, names: Sequence[str] | None = None, *, parsed: bool = True) -> Iterator[Batch]:
        left_out = self._left_out.copy()
        for batch in super().batches(names, parsed=parsed):
            kept = []
            for record in batch.records:
                kept.append(left_out[batch.file.name, record] == 0)
                if not kept[-1]:
                    left_out[batch.file.name, record] -= 1
            if any(kept):
                yield Batch(batch.file, list(compress(batch.records, kept)), list(compress(batch.lines, kept)))


def _advisory(rows: Source, checks: Manifest, policy: Policy) -> Trust:
    """The agreement and the duplicates of these rows under `checks`, if the policy makes errors of them."""
    if not any(policy.rules.get(rule) == "error" for rule in ADVISORY_RULES):
        return Trust()
    source = copy(rows)
    source.manifest = rows.manifest.model_copy(
        update={"labels": checks.labels, "text": checks.text, "held_out_from": ()}
    )
    unscanned = policy.model_copy(update={"rules": {"personal-data": "off"}})
    return assess(Reading(head=source, counted=count_rows(source)), unscanned, lambda tree: tree, audit=False).trust


def _leaks(
    checks: Manifest, reading: Reading, merged: Callable[[Tree], Tree], left_out: Sequence[RowRef]
) -> tuple[Leak, ...]:
    """The head's new, exact leaks under `checks`. A held-out file that is gone or unreadable hides no other."""
    assert reading.base and reading.head
    if not (checks.held_out_from and checks.text):
        return ()
    from govbot.trust.leaks import leaks_of

    base, head = (source.within(merged(source.tree)) for source in (reading.base, reading.head))
    paths = head.tree.below("")
    patterns = [glob for glob in checks.held_out_from if glob.startswith("!") or any(matches(glob, p) for p in paths)]
    # A renamed field of `text` still has its old name in the base.
    base_text = base.manifest.text if checks.text == head.manifest.text and base.manifest.text else checks.text
    while not all(glob.startswith("!") for glob in patterns):
        for source, text in (base, base_text), (head, checks.text):
            source.manifest = source.manifest.model_copy(update={"held_out_from": tuple(patterns), "text": text})
        try:
            leaks = leaks_of(_Without(head, left_out), base, [], all_existing=False)
            return tuple(leak for leak in leaks if leak.kind == "new")
        except Unreadable as error:
            if (exclusion := f"!{error.problem.path}") in patterns:
                break
            patterns.append(exclusion)
    return ()
