from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from govbot_rules.analysis.cells import MOST_CELLS, MOST_THIN_CELLS, cell_name, cell_sizes, thin_cells
from govbot_rules.case import Case
from govbot_rules.checks import EXISTING, Rule
from govbot_rules.core.findings import Finding, FindingData
from govbot_rules.core.text import code, count, fold_names
from govbot_rules.report import Cell

_FIX = (
    "`govbot plan` gives the fewest rows to add. Or give an axis `pairwise: false` or `pairwise: {except: [OTHER]}` "
    "in `dataset.yml`, or add a waiver to `.govbot.yml`."
)
_FIX_AFTER_LOSS = (
    "Restore the rows, or add others: `govbot plan` gives the fewest. Or give an axis `pairwise: false` or "
    "`pairwise: {except: [OTHER]}` in a change of its own, and merge that first. Or add a waiver to `.govbot.yml`."
)


def check(case: Case) -> Iterator[Finding]:
    if case.cells is None:
        message = (
            f"The axes form over {MOST_CELLS:,} cells, or over {MOST_THIN_CELLS:,} that are below the minimum. "
            "Those are the limits, so none is listed."
        )
        yield RULE.finding(
            case.strict_level, message, "Give the axes with many groups `pairwise: false`.", path=case.manifest_path
        )
        return
    base_cells = thin_cells(case.gap_baseline, case.policy.pairwise) if case.gap_baseline and case.cells else None
    before = {_key(cell): cell.n for cell in base_cells or ()}
    level, least = case.strict_level, case.policy.pairwise.min
    diff, caveats = case.facts.diff, case.copies_caveat
    guessed = set(case.facts.head.manifest.guessed_axes if case.facts.head else ())
    may_empty = level != "error" and bool(diff and diff.modified)
    full = dict(_full_in_base(case)) if may_empty or guessed else {}
    fix = _FIX_AFTER_LOSS if diff and (diff.removed or diff.modified) else _FIX
    new_gap, old_gap = FindingData(limit=least, caveats=caveats), FindingData(limit=least, caveats=(*caveats, EXISTING))
    for cell in case.cells:
        subject, thin_size = cell_name(cell.groups), before.get(_key(cell)) if before else None
        existing = thin_size is not None and thin_size <= cell.n
        message = f"{code(subject)} has {count(cell.n, 'row')}; the minimum is {least:,}."
        data = old_gap if existing else new_gap
        had = full.get(subject, 0)
        if is_emptied := may_empty and had > 0 and not cell.n:
            data = replace(data, caveats=(*data.caveats, f"It had {had:,}, and even a patch may not empty it."))
        # Nobody asked for the cells of a guessed axis to be filled. The removal of a part is major by itself.
        is_thinned = (had or thin_size or 0) > cell.n and not (diff and diff.parts_removed)
        is_spared = not (is_thinned or guessed.isdisjoint(cell.groups))
        yield RULE.finding(
            "error" if is_emptied else "warning" if is_spared else level,
            message,
            fix,
            subject=subject,
            path=case.manifest_path,
            lowered=existing,
            data=data,
        )


def _full_in_base(case: Case) -> Iterator[tuple[str, int]]:
    """Each thin cell that met the minimum in the base, with the rows that it had.

    A cell of one row is left out, since moving one row is an ordinary correction.
    """
    base = case.renamed_base
    sizes: dict[tuple[str, ...], Mapping[tuple[str, ...], int]] = {}
    for cell in case.cells or ():
        if base and base.axes.keys() >= set(axes := tuple(cell.groups)):
            if axes not in sizes:
                sizes[axes] = cell_sizes([base.axes[name] for name in axes], base.sizes)
            if (had := sizes[axes].get(tuple(cell.groups.values()), 0)) >= max(case.policy.pairwise.min, 2):
                yield cell_name(cell.groups), had


def _key(cell: Cell) -> frozenset[tuple[str, ...]]:
    return frozenset(fold_names(*pair) for pair in cell.groups.items())


RULE = Rule(
    id="pairwise-minimum",
    checks={Case: check},
    order=140,
    summary="Every combination of groups from two axes (or three) has enough rows.",
    finds=(
        ("a cell with fewer than `pairwise.min` rows, or more cells than the limits allow", "strict"),
        ("a cell that had `pairwise.min` rows, and at least two, loses them all", "error"),
        ("a thin cell of a `guessed` axis, unless it loses rows", "warning"),
    ),
    example="`55+` and `K` each have enough rows, but only three rows are both.",
    remedy="`govbot plan` gives the fewest rows to add. For cells that cannot exist, give an axis `pairwise: false` or "
    "`pairwise: {except: [OTHER]}`. Or add a waiver.",
    headline="{n} cells are below the minimum of {limit}.",
    needs_readable_rows=True,
    spares_existing_gaps=True,
    rerun_on="counts",
)
