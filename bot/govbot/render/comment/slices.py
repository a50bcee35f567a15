"""The aggregate and the three worst slices in the comment."""

from collections.abc import Iterator

from govbot.render import phrases
from govbot.render.comment.markup import SizeBudget, more
from govbot_rules.core.text import code, percent
from govbot_rules.report import DatasetReport

FLAGS = {"failing": "❌ ", "warning": "⚠️ ", None: ""}


def worst_slices(dataset: DatasetReport, budget: SizeBudget) -> Iterator[str]:
    if dataset.slice_report:
        stale = "<br>⚠️ **These results are stale: they are from before this change.**" * dataset.slice_report.stale
        aggregate, origin = budget.text(phrases.aggregate(dataset)), budget.text(f"from {dataset.results_from}")
        yield f"**Aggregate:** {aggregate} <sub>{origin}</sub>{stale}"
    if moves := phrases.moves(dataset):
        origin = budget.text(f"from {dataset.base_results_from}")
        lines = [*map(budget.text, moves[: budget.items]), *more(len(moves) - budget.items)]
        yield "<br>".join([f"**Against the base** <sub>{origin}</sub>", *lines])
    if dataset.worst_slices:
        yield from (_by_results if dataset.worst_slices[0].metric else _by_representation)(dataset, budget)


def _by_results(dataset: DatasetReport, budget: SizeBudget) -> Iterator[str]:
    ranked = dataset.worst_slices
    # A metric that all three share is named once, so that each slice fits on a line.
    shared = len({worst.metric for worst in ranked}) == 1
    compared = any(worst.base is not None for worst in ranked)
    rows = [
        [
            FLAGS[worst.flag] + phrases.slice_name(worst),
            phrases.slice_size(worst),
            ("" if shared else f"{code(worst.metric)} ") + phrases.score(worst.score or 0, worst.interval),
            *["none" if worst.base is None else percent(worst.base)] * compared,
            phrases.gap(worst),
            phrases.chance(worst),
        ]
        for worst in ranked
    ]
    score = code(ranked[0].metric) if shared else "Score"
    yield budget.table(["Worst slices", "Rows:", score, *["Base"] * compared, "Gap", "Evidence"], rows)
    notes = []
    if any(worst.interval for worst in ranked):
        notes.append("In brackets is where the true score plausibly lies (95% interval).")
    if any(worst.beyond_chance is False for worst in ranked):
        notes.append("“May be chance” does not mean fair: it takes more rows to tell.")
    yield f"<sub>{' '.join(notes)}</sub>" if notes else ""


def _by_representation(dataset: DatasetReport, budget: SizeBudget) -> Iterator[str]:
    why = "no slice has enough scores" if dataset.slice_report else "there are no evaluation results"
    yield f"**Worst slices**, by representation, since {why}:"
    ranked = dataset.worst_slices
    rows = [[phrases.slice_name(worst), f"{worst.n:,}", phrases.share_and_target(dataset, worst)] for worst in ranked]
    yield budget.table(["Slice", "Rows:", "Share"], rows)
