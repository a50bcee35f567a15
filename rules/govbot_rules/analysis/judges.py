"""A judge's bias towards the answer that is shown first, the longer one, or its own model's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from govbot_rules.analysis.stats import sign_flip
from govbot_rules.facts.scores import Sums
from govbot_rules.facts.trust import Bias, BiasKind, Preference

FIRST, SECOND, NEITHER = 1, -1, 0

Sides = Sequence[int | None]  # for each row, one of the three above; None where there is no verdict


class Verdicts(NamedTuple):
    """Which of two answers each rater picked, and which of them is the longer or a rater's own."""

    picked: Mapping[str, Sides]
    swapped: Mapping[str, Sides]  # with the order reversed, where FIRST is still the answer that was shown first
    longer: Sides
    written_by_rater: Mapping[str, Sides]  # NEITHER where its model wrote both answers, or none

    def favoured(self, rater: str) -> dict[BiasKind, Sides]:
        """For each kind of bias, the answer that it would make this rater pick."""
        rows = len(self.longer)
        by_its_model = self.written_by_rater.get(rater, [NEITHER] * rows)
        return {"position": [FIRST] * rows, "length": self.longer, "self": by_its_model}


def bias_of(rater: str, verdicts: Verdicts) -> Bias:
    """One rater's shares, over all the rows that it rated."""
    picked = verdicts.picked[rater]
    shares = {
        kind: _share(pick == side for pick, side in zip(picked, sides, strict=True) if pick and side)
        for kind, sides in verdicts.favoured(rater).items()
    }
    both = zip(picked, verdicts.swapped[rater], strict=True) if rater in verdicts.swapped else ()
    consistent = _share(pick == -again for pick, again in both if pick is not None and again is not None)
    return Bias(
        rater=rater, first=shares["position"], longer=shares["length"], own=shares["self"], consistent=consistent
    )


def preferences_of(label: str, machine: str, humans: Sequence[str], verdicts: Verdicts) -> Iterator[Preference]:
    """A machine's shares beside the humans' on the same rows. Without such rows, its two orders beside a half."""
    picked = verdicts.picked[machine]
    by_humans = [verdicts.picked[human] for human in humans]
    compared = False
    for kind, sides in verdicts.favoured(machine).items():
        shares: Counter[tuple[float, float]] = Counter()
        for (side, pick, *picks), rows in Counter(zip(sides, picked, *by_humans, strict=True)).items():
            # A row counts once however many people rated it, since its ratings are not independent.
            if side and pick and (expected := _share(other == side for other in picks if other)) is not None:
                shares[pick == side, expected] += rows
        if shares:
            compared = True
            yield _preference(label, machine, kind, shares, against_humans=True)
    if not compared and machine in verdicts.swapped:
        both = [picks for picks in zip(picked, verdicts.swapped[machine], strict=True) if all(picks)]
        if shares := Counter((picks.count(FIRST) / 2, 0.5) for picks in both):
            yield _preference(label, machine, "position", shares, against_humans=False)


def _share(outcomes: Iterable[bool]) -> float | None:
    counts = Counter(outcomes)
    return counts[True] / counts.total() if counts else None


def _preference(
    label: str, rater: str, kind: BiasKind, shares: Counter[tuple[float, float]], *, against_humans: bool
) -> Preference:
    """`shares` counts the rows by the machine's share of the row and the share that is expected of it."""
    rows = shares.total()
    gaps = [ours - theirs for ours, theirs in shares.elements() if ours != theirs]
    return Preference(
        label=label,
        rater=rater,
        kind=kind,
        rows=rows,
        share=sum(ours * n for (ours, _), n in shares.items()) / rows,
        expected=sum(theirs * n for (_, theirs), n in shares.items()) / rows,
        against_humans=against_humans,
        p=_two_sided_p(gaps),
    )


def _two_sided_p(gaps: Sequence[float]) -> float:
    """The paired test of gaps that are not 0. Scaled to 1 or -1, gaps of one size get the exact sign test."""
    if not gaps:
        return 1.0
    unit = max(map(abs, gaps)) * (-1 if sum(gaps) > 0 else 1)
    gains = [gap / unit for gap in gaps]
    gained = sum(gain > 0 for gain in gains)
    sums = Sums(len(gains), sum(gains), sum(gain * gain for gain in gains))
    return min(1.0, 2 * sign_flip(sums, gained, len(gains) - gained))
