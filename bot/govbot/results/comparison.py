"""Lays the base's scores beside the head's, row by row, and sums what the rules need of them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, MutableSequence, Sequence
from itertools import compress, count, filterfalse, pairwise
from math import fsum, isnan
from operator import add, mul, ne, or_, sub

from govbot.formats.batches import edited_rows
from govbot.results.base_rows import BaseRows, PlacedEdit
from govbot.results.grouping import Grouping
from govbot.results.join import FEWEST_TOUCHED
from govbot.results.metrics import blank_positions, mean_scores, tally_of, value_of, whole_tally, with_value_at
from govbot.results.parse import BLANK
from govbot.results.scoring import VersionScores, apply_mask
from govbot.row_engine.diff.part_diff import changed_fields
from govbot_rules.analysis.completeness import CHANCE
from govbot_rules.analysis.slices import gap, significance_test
from govbot_rules.config.policy import Metric, Policy
from govbot_rules.core.text import field_key, fold_name
from govbot_rules.core.thresholds import exceeds
from govbot_rules.facts.baseline import UNSCORED, Baseline, Effects, Paired, Shift, Touched
from govbot_rules.facts.scores import MetricScores, SliceKey, Sums

_FLOAT_ERROR = 1e-9  # as averaging the same repeats in another order leaves


def compare_scores(
    rows: BaseRows,
    followed: BaseRows,
    before: VersionScores,
    head: Grouping,
    after: VersionScores | None,
    policy: Policy,
    axis_names: Mapping[str, str],
    *,
    stale: bool,
) -> Baseline:
    """`before` are the base's scores on its `rows`, and `after` the head's, if it has any.

    The effects are those of the diff. Which rows were taken away is told by `followed`, which sees through new ids.
    `axis_names` gives each renamed axis its name in the head. `stale` results are the base's, and so left no row out.
    """
    successors, moved, renamed = _follow_groups(followed, head, axis_names)
    edited = [edit.base for edit in followed.edited if edit.base not in renamed]
    removed = "removed or switched-off" if followed.switched_off else "removed"
    kinds = {removed: followed.removed, "edited": edited, "moved": moved}
    effects = {name: _effects(rows, name, before, after) for name in before.inputs if after and name in after.inputs}
    paired, touched = {}, {}
    unscored: dict[str, list[int]] = {}  # by metric, the base's rows whose missing scores stand out
    for name, old in before.by_row.items():
        metric, scores = policy.metrics[name], before.summed.metrics[name]
        if after and (new := after.by_row.get(name)):
            paired[name] = _pair(rows, rows.carried(old), _first_tries(name, before, after)[0], head, metric)
            if name in after.summed.unscored and not stale:
                kept = head.kept(name, metric)
                blank = [row for row in blank_positions(new) if kept is None or kept[row]]
                lost = [row for row in _in_base(followed, blank).values() if not isnan(old[row])]
                unscored[name] = lost if _is_no_sample(lost, old, scores, metric) else []
        if metric.has_thresholds:
            touched[name] = tuple(_touched({**kinds, UNSCORED: unscored.get(name, [])}, old, scores, metric))
    rearranged, thinned = {}, {}
    if any(not exceeds(found.p, policy.slices.alpha) for tests in touched.values() for found in tests):
        for name in touched:
            kept = head.kept(name, policy.metrics[name])  # a row that was edited out of `where` is as good as removed
            still_scored = with_value_at(unscored.get(name, ()), BLANK, before.by_row[name])
            carried = apply_mask(followed.carried(still_scored), kept)
            if remaining := mean_scores(head, head.eligible(kept), carried):
                rearranged[name] = remaining
            if successors.keys() < rows.grouping.rows.slices.keys():
                left = with_value_at(followed.removed, BLANK, still_scored)
                if remaining := mean_scores(rows.grouping, rows.grouping.rows, left):
                    thinned[name] = remaining
    return Baseline(
        scores=before.summed,
        successors=successors,
        effects=effects,
        paired=paired,
        touched=touched,
        rearranged=rearranged,
        thinned=thinned,
        without_added=dict(_without_added(followed.added, head, after, policy)) if after and not stale else {},
    )


def _without_added(
    added: Collection[int], head: Grouping, after: VersionScores, policy: Policy
) -> Iterator[tuple[str, MetricScores]]:
    """The head's scores for each metric with thresholds, as they would be without the `added` rows."""
    for name, column in after.by_row.items() if len(added) >= FEWEST_TOUCHED else ():
        if (metric := policy.metrics[name]).has_thresholds:
            eligible = head.eligible(head.kept(name, metric))
            if scores := mean_scores(head, eligible, with_value_at(added, BLANK, column)):
                yield name, scores


def _sums(values: Sequence[float], positions: Iterable[int]) -> Sums:
    scores = list(filterfalse(isnan, map(values.__getitem__, positions)))
    return Sums(len(scores), fsum(scores), fsum(score * score for score in scores))


def _in_base(rows: BaseRows, positions: Sequence[int]) -> dict[int, int]:
    """The base's position for each of these positions in the head, added rows aside."""
    origins = rows.carried(range(rows.grouping.profile.rows)) if positions else ()
    return {row: int(origins[row]) for row in positions if not isnan(origins[row])}


def _is_no_sample(lost: Sequence[int], old: Sequence[float], scores: MetricScores, metric: Metric) -> bool:
    """Whether the rows that lost their score were all poor, or poorer than an even sample would leave out."""
    mean, test = scores.overall.value or 0.0, significance_test(scores, lower=metric.better == "higher")
    if all(gap(metric, old[row], mean) > 0 for row in lost):
        return True
    return test is not None and len(lost) < scores.overall.scored and test(_sums(old, lost)) <= CHANCE


def _first_tries(name: str, before: VersionScores, after: VersionScores) -> Sequence[Sequence[float]]:
    """The head's columns of a metric, without second tries of failures unless the base's have those too."""
    is_flattered = name in after.first_tries and name not in before.first_tries
    return [after.first_tries[name]] if is_flattered else after.inputs[name]


def _scored_once(
    rows: BaseRows, old: Sequence[Sequence[float]], new: Sequence[Sequence[float]]
) -> tuple[list[int], list[int]]:
    """The unchanged rows that only the base scores, and those that only the head does, by their positions there."""
    old_blank, new_blank = (
        {row for column in columns for row in blank_positions(column)}
        for columns in ([rows.carried(column) for column in old if isnan(sum(column))], new)
    )
    changed = {*rows.added, *(edit.head for edit in rows.edited)}
    return list(_in_base(rows, list(new_blank - old_blank - changed)).values()), list(old_blank - new_blank - changed)


def _effects(rows: BaseRows, name: str, before: VersionScores, after: VersionScores) -> Effects:
    """The steps from the base's value to the head's. A step that leaves no score does not move it.

    The model is only credited for rows that both runs score. A score that is lost counts as removed, and a new score
    or a second try of a failure as added.
    """
    old, new = before.inputs[name], _first_tries(name, before, after)
    lost, found = _scored_once(rows, old, new)
    base, head = whole_tally(before.summed.metrics[name]), whole_tally(after.summed.metrics[name])
    without_removed = list(map(sub, base, tally_of(old, [*rows.removed, *lost])))
    tried_once = head if new is after.inputs[name] else tally_of(new, range(len(new[0])))
    without_added = list(map(sub, tried_once, tally_of(new, [*rows.added, *found])))
    unchanged = map(sub, without_added, tally_of(new, [edit.head for edit in rows.edited]))
    before_edits = list(map(add, unchanged, tally_of(old, [edit.base for edit in rows.edited])))
    values: list[float] = []
    for tally in base, without_removed, before_edits, without_added, head:
        values.append(values[-1] if (value := value_of(tally)) is None else value)
    return Effects(*(round(100 * (later - earlier), 9) + 0.0 for earlier, later in pairwise(values)))


def _pair(rows: BaseRows, old: MutableSequence[float], new: Sequence[float], head: Grouping, metric: Metric) -> Paired:
    """How the unchanged rows' scores moved. Both columns are in the head's order; `old` is used up."""
    for edit in rows.edited:
        old[edit.head] = BLANK
    differing = list(compress(count(), map(ne, new, old)))  # a blank differs from everything
    high, low = (new, old) if metric.better == "higher" else (old, new)
    gains = list(map(sub, map(high.__getitem__, differing), map(low.__getitem__, differing)))
    better, worse = list(map(_FLOAT_ERROR.__lt__, gains)), list(map((-_FLOAT_ERROR).__gt__, gains))
    gained, lost, left_out = (
        head.summed_at(list(compress(differing, mask))) for mask in (better, worse, map(isnan, gains))
    )
    total = squares = None
    if not all(map(isnan, set(gains) - {-1.0, 1.0})):  # otherwise the counts give the sums
        moved = list(map(or_, better, worse))
        positions, sizes = list(compress(differing, moved)), list(compress(gains, moved))
        total, squares = head.summed_at(positions, sizes), head.summed_at(positions, list(map(mul, sizes, sizes)))

    def shift(key: SliceKey | None) -> Shift:
        up, down, n = round(gained.of(key)), round(lost.of(key)), round(head.rows.of(key) - left_out.of(key))
        sums = Sums(n, total.of(key), squares.of(key)) if total and squares else Sums(n, up - down, up + down)
        return Shift(sums, up, down)

    return Paired(shift(None), {key: shift(key) for key in head.rows.slices} if metric.has_thresholds else {})


def _touched(
    kinds: Mapping[str, Sequence[int]], old: Sequence[float], scores: MetricScores, metric: Metric
) -> Iterator[Touched]:
    """Each kind of touched rows, and all together. Alone, a kind cannot be hidden among harmless edits of another."""
    overall, test = scores.overall.sums, significance_test(scores, lower=metric.better == "higher")
    assert overall and test
    sets: dict[frozenset[int], tuple[str, ...]] = {
        frozenset(positions): (kind,) for kind, positions in kinds.items() if positions
    }
    sets.setdefault(frozenset().union(*sets), tuple(kind for kind, positions in kinds.items() if positions))
    for positions, verbs in sets.items():
        if FEWEST_TOUCHED <= (sums := _sums(old, positions)).n < overall.n:
            yield Touched(verbs, sums, test(sums))


def _follow_groups(
    rows: BaseRows, head: Grouping, axis_names: Mapping[str, str]
) -> tuple[dict[SliceKey, SliceKey], list[int], set[int]]:
    """The head's name for each slice of the base; the rows that moved; and those edited only to rename a group.

    A group is renamed if all of its remaining rows go to one group that the base lacks, and no other group's do.
    """
    base = rows.grouping
    head_axes = {fold_name(name): axis for name, axis in head.profile.axes.items()}
    successors: dict[SliceKey, SliceKey] = {}
    by_route: dict[tuple[int, int], list[PlacedEdit]] = {}
    for edit in rows.edited:
        route = base.census.combination_of[edit.base], head.census.combination_of[edit.head]
        by_route.setdefault(route, []).append(edit)
    moved: set[int] = set()
    renamed: dict[int, PlacedEdit] = {}
    for name, old_axis in base.profile.axes.items():
        if not (axis := head_axes.get(fold_name(axis_names.get(name, name)))):
            continue
        spelled = {fold_name(group): group for group, n in axis.counts.items() if n}
        names = {group: spelled.get(fold_name(group), group) for group, n in old_axis.counts.items() if n}
        known = set(names.values())
        gone = {group for group in names if (axis.name, names[group]) not in head.rows.slices}
        routes = {
            (group, target)
            for old, new in by_route
            for group in gone.intersection(old_axis.column[old])
            for target in [target for target in axis.column[new] if target not in known] or [""]
        }
        sources, targets = Counter(group for group, _ in routes), Counter(target for _, target in routes)
        renames = {group: target for group, target in routes if target and sources[group] == targets[target] == 1}
        names |= renames
        successors |= {(name, group): (axis.name, successor) for group, successor in names.items()}
        for (old, new), edits in by_route.items():
            if not {names[group] for group in old_axis.column[old]} <= set(axis.column[new]):
                moved.update(edit.base for edit in edits)
            elif not renames.keys().isdisjoint(old_axis.column[old]):
                renamed |= {edit.base: edit for edit in edits}
    return successors, sorted(moved), _only_regrouped(list(renamed.values()), head) - moved


def _only_regrouped(edits: Sequence[PlacedEdit], head: Grouping) -> set[int]:
    """The base's positions of the rows whose edits are all in the fields that groups are read from."""
    fields = {field_key(name.partition(".")[0]) for name in head.census.combinations.fields}
    return {
        edit.base
        for edit, (old, new) in zip(edits, edited_rows([edit.records for edit in edits]), strict=True)
        if (changed := changed_fields(old, new, ())) and fields.issuperset(map(field_key, changed))
    }
