"""The retrial: judges a change's rows by the base branch's stricter manifest, to see what the looser one hides.

The removed, edited and added rows are applied to the base branch's counts. Groups, fields and axes that the change
renames or drops on purpose count as kept, so that an honest restructuring is not blocked.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from glob import escape
from itertools import compress

from msgspec.structs import replace

from govbot.base.errors import Unreadable
from govbot.dataset.assets import renamed_files
from govbot.dataset.versions import DatasetRows
from govbot.formats.batches import Batch, RowRef, old_and_new, rebatch
from govbot.repo.trees import Tree
from govbot.row_engine.count import Census, count_rows
from govbot.row_engine.diff.part_diff import added_in, edits_in, removed_in
from govbot.row_engine.faults import Faults
from govbot.row_engine.media import MediaFiles, media_fields
from govbot.row_engine.observers import observe_all
from govbot.row_engine.profile import Masks
from govbot.row_engine.source import Source
from govbot.trust import assess, trust_observers
from govbot.trust.texts import normalised_fields
from govbot_rules.analysis.loosening import strict_schema
from govbot_rules.checks import registry
from govbot_rules.config.manifest import Axis, Manifest
from govbot_rules.config.policy import Policy
from govbot_rules.core.globs import matches
from govbot_rules.core.text import fold_name
from govbot_rules.facts.dataset import Outcome, Profile, Retrial
from govbot_rules.facts.trust import Leak, Trust

Group = tuple[str, str]  # an axis and one of its groups, both folded
Groups = frozenset[Group]  # all of one row's groups


def run_retrial(
    strict: Source,
    reading: DatasetRows,
    policy: Policy,
    is_dropped: Callable[[str], bool],
    merged: Callable[[Tree], Tree],
) -> Retrial:
    """The facts before the change, without its added rows, and after it. `strict` is the base branch's rows."""
    base, head, comparison = reading.base, reading.head, reading.comparison
    assert base and head and comparison
    masks, changes = Masks(), comparison.changes
    removed = removed_in(changes)
    added = added_in(changes)
    before_edits, edited = old_and_new(edits_in(changes))
    before, spared = count_rows(strict, masks).profile, comparison.head.census.spared()
    removed_axes = set(map(fold_name, comparison.base.axes)).difference(map(fold_name, comparison.head.profile.axes))
    before = replace(
        before, axes={name: axis for name, axis in before.axes.items() if fold_name(name) not in removed_axes}
    )

    def count_under(refs: Sequence[RowRef], manifest: Manifest) -> tuple[Profile, list[Groups]]:
        """The profile of just these rows under `manifest`, and each row's groups."""
        census = observe_all(Census(manifest, head.id), rebatch(refs))
        profile = census.profile(masks, spared=spared)
        return profile, list(map(_groups_by_combination(profile).__getitem__, census.combination_of))

    # The head's manifest knows where its rows keep their groups, and the strict one what to ask of them.
    base_axes, head_axes = _axes_by_folded_name(base), _axes_by_folded_name(head)
    axes = {name: axis for name, axis in (strict.manifest.axes or {}).items() if name in before.axes}
    readers = {name: head_axes.get(fold_name(name), _with_any_group(axis)) for name, axis in axes.items()}
    reader = head.manifest.model_copy(update={"axes": readers}) if axes else head.manifest
    earlier, old_groups = count_under(before_edits, strict.manifest)
    edits = list(zip(old_groups, count_under(edited, reader)[1], strict=True))
    base_sizes = _group_sizes(comparison.base)
    retired = base_sizes.keys() - _group_sizes(comparison.head.profile)  # the groups that only the base has
    renamed = _renamed(edits, retired, set(_group_sizes(before)))
    dropped = retired - _mostly_regrouped(edits, base_sizes)
    removals = [groups for groups in count_under(removed, strict.manifest)[1] if groups.isdisjoint(dropped)]
    rows = _apply_changes(before, removals, edits, retired)
    copies = set(comparison.copies)  # copies of other rows close no gap
    originals = count_under([ref for ref in added if ref not in copies], reader)[1]
    additions = Counter(frozenset(renamed.get(group, group) for group in groups) for groups in originals)

    checks = _adapted_manifest(strict.manifest, head.manifest, is_dropped)
    if axes:
        adapted = {
            name: _adapted_axis(name, axis, base_axes.get(fold_name(name), axis), readers[name], renamed)
            for name, axis in axes.items()
        }
        for name in adapted.keys() & strict.manifest.guessed_axes:  # `init` only saw that no row had several groups
            adapted[name] = adapted[name].model_copy(update={"multi": axes[name].multi or readers[name].multi})
        checks = checks.model_copy(update={"axes": adapted})
    trust_without_additions = replace(
        _trust_under(_SourceWithout(head, added), checks, policy),
        leaks=_new_leaks(checks, reading, merged, _with_new_text(added, removed, checks)),
    )
    trust_after = (
        replace(_trust_under(head, checks, policy), leaks=_new_leaks(checks, reading, merged, ()))
        if added
        else trust_without_additions
    )
    # A row that is itself untouched can still lose its file.
    lost_before, lost_after = (_missing_media(side, checks) for side in (base, head))
    return Retrial(
        checks=checks,
        before=Outcome(replace(before, faults={**earlier.faults, **lost_before}), _trust_under(base, checks, policy)),
        without_additions=Outcome(
            _recounted(before, rows, count_under(edited, checks)[0], lost_after), trust_without_additions
        ),
        after=Outcome(
            _recounted(before, rows + additions, count_under([*edited, *added], checks)[0], lost_after), trust_after
        ),
    )


def _missing_media(source: Source, checks: Manifest) -> Faults:
    media = MediaFiles(source, checks.media)
    for batch in source.batches([name for name in source.layout.rows if media_fields(checks.media, name)]):
        media.observe(batch, batch.ids(source.id))
    return media.faults


def _axes_by_folded_name(source: Source) -> dict[str, Axis]:
    return {fold_name(name): axis for name, axis in (source.manifest.axes or {}).items()}


def _apply_changes(
    before: Profile, removals: Iterable[Groups], edits: Iterable[tuple[Groups, Groups]], retired: set[Group]
) -> Counter[Groups]:
    """The rows in each combination after removals and edits. A row that leaves a retired group still counts in it."""
    rows: Counter[Groups] = Counter()
    for groups, size in zip(_groups_by_combination(before), before.sizes, strict=True):
        rows[groups] += size
    rows.subtract(removals)
    for old, new in edits:
        unchanged_axes = {axis for axis, _ in old & retired}
        kept = {group for group in old if group[0] in unchanged_axes}
        taken = {group for group in new if group[0] not in unchanged_axes}
        rows[old] -= 1
        rows[frozenset(kept | taken)] += 1
    return +rows


def _groups_by_combination(profile: Profile) -> list[Groups]:
    """The groups of each combination, by its number."""
    axes = [(fold_name(name), axis.column) for name, axis in profile.axes.items()]
    return [
        frozenset((axis, fold_name(group)) for axis, column in axes for group in column[number])
        for number in range(len(profile.sizes))
    ]


def _group_sizes(profile: Profile) -> dict[Group, int]:
    axes = profile.axes.items()
    return {(fold_name(name), fold_name(group)): n for name, axis in axes for group, n in axis.counts.items()}


def _renamed(edits: Iterable[tuple[Groups, Groups]], retired: set[Group], known: set[Group]) -> dict[Group, Group]:
    """Maps each new group that took over rows of a retired one to that retired group."""
    return {
        later: earlier
        for old, new in edits
        for earlier in sorted(old & retired)
        for later in new - known
        if later[0] == earlier[0]
    }


def _mostly_regrouped(edits: Iterable[tuple[Groups, Groups]], sizes: Mapping[Group, int]) -> set[Group]:
    """The groups of which at least half of the rows were edited, and still have a group on that axis."""
    kept = Counter(group for old, new in edits for group in old if any(group[0] == axis for axis, _ in new))
    return {group for group, n in kept.items() if 2 * n >= sizes.get(group, 0)}


def _with_any_group(axis: Axis) -> Axis:
    """The axis, accepting any group."""
    return axis.model_copy(update={"groups": None, "targets": None})


def _adapted_axis(name: str, strict: Axis, base: Axis, head: Axis, renamed: Iterable[Group]) -> Axis:
    """The strict axis, adapted to the change: read from its new field, and allowing its new and renamed groups."""
    declared = [group for group in head.declared or () if group not in (base.declared or ())]
    groups = strict.declared and (
        *declared,
        *(group for axis, group in renamed if axis == fold_name(name)),
        *strict.declared,
    )
    return strict.model_copy(
        update={"field": strict.field if head.field == base.field else head.field, "groups": groups}
    )


def _adapted_manifest(strict: Manifest, head: Manifest, is_dropped: Callable[[str], bool]) -> Manifest:
    """The head's manifest with the strict one's checks, except checks of fields that the rows no longer have."""
    text = tuple(name for name in strict.text or () if not is_dropped(name))
    return head.model_copy(
        update={
            "required": tuple(name for name in strict.required if not is_dropped(name)),
            "text": text if text == strict.text else head.text or text,
            "guessed": strict.guessed,
            "labels": strict.labels,
            "held_out_from": strict.held_out_from,
            "media": strict.media,
        }
    ).with_row_schema(strict_schema(strict, head, is_dropped))


def _recounted(before: Profile, rows: Mapping[Groups, int], written: Profile, others: Faults) -> Profile:
    """A profile of `rows` on the axes and groups of `before`, with the faults of the `written` (new or edited) rows."""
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
    return replace(before, rows=sum(sizes), axes=axes, sizes=sizes, faults=faults | others)


class _SourceWithout(Source):
    """A source without some of its rows."""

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


def _trust_under(rows: Source, checks: Manifest, policy: Policy) -> Trust:
    """The agreement and the duplicates of these rows under `checks`, if the policy raises those rules to errors."""
    if not any(
        registry()[rule].rerun_on == "ratings and texts" for rule, level in policy.rules.items() if level == "error"
    ):
        return Trust()
    source = copy(rows)
    source.manifest = rows.manifest.model_copy(
        update={"labels": checks.labels, "text": checks.text, "held_out_from": ()}
    )
    without_personal_data = policy.model_copy(update={"rules": {"personal-data": "off"}})
    counted = count_rows(source, observers=partial(trust_observers, policy=without_personal_data))
    return assess(
        DatasetRows(head=source, counted=counted), without_personal_data, lambda tree: tree, audit=False
    ).trust


def _with_new_text(added: Sequence[RowRef], removed: Sequence[RowRef], checks: Manifest) -> Sequence[RowRef]:
    """The added rows, less those that have a removed row's text: a base row with a new id is no new row."""
    if not (checks.held_out_from and checks.text and removed):
        return added
    before, after = (
        [text for batch in rebatch(refs) for text in normalised_fields(batch, checks.text)] for refs in (removed, added)
    )
    known = set(before)
    return [ref for ref, text in zip(added, after, strict=True) if text not in known]


def _new_leaks(
    checks: Manifest, reading: DatasetRows, merged: Callable[[Tree], Tree], left_out: Sequence[RowRef]
) -> tuple[Leak, ...]:
    """The head's new, exact leaks under `checks`. A missing or unreadable held-out file is skipped."""
    assert reading.base and reading.head
    if not (checks.held_out_from and checks.text):
        return ()
    from govbot.trust.leaks import RowTexts, find_leaks

    base, head = (source.within(merged(source.tree)) for source in (reading.base, reading.head))
    paths = head.tree.below("")
    patterns = [glob for glob in checks.held_out_from if glob.startswith("!") or any(matches(glob, p) for p in paths)]
    patterns += map(escape, renamed_files(base.tree, checks.held_out_from, head.tree))
    # A renamed field of `text` still has its old name in the base.
    base_text = base.manifest.text if checks.text == head.manifest.text and base.manifest.text else checks.text
    while not all(glob.startswith("!") for glob in patterns):
        for source, text, globs in (base, base_text, [*checks.held_out_from, *patterns]), (head, checks.text, patterns):
            source.manifest = source.manifest.model_copy(update={"held_out_from": tuple(globs), "text": text})
        try:
            texts = observe_all(RowTexts(head), _SourceWithout(head, left_out).batches())
            leaks = find_leaks(head, texts, base, [], all_existing=False)
            return tuple(leak for leak in leaks if leak.kind == "new")
        except Unreadable as error:
            if (exclusion := f"!{error.problem.path}") in patterns:
                break
            patterns.append(exclusion)
    return ()
