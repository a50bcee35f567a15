"""How well raters agree on a nominal label. A statistic that is undefined is None."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import combinations

from govbot_rules.facts.trust import Agreement, RaterPair


def agreement_of(label: str, raters: Sequence[str], patterns: Mapping[tuple[str, ...], int]) -> Agreement:
    """Raw agreement, Fleiss' kappa and Krippendorff's alpha, and Cohen's kappa for each pair of raters.

    `patterns` counts the rows by their ratings: one for each rater, and "" where that rater gave none.
    """
    classes: Counter[str] = Counter()
    # By a row's number of ratings: how many such rows there are, and how many pairs of their ratings agree.
    items: Counter[int] = Counter()
    agreeing: Counter[int] = Counter()
    tables: dict[tuple[int, int], Counter[tuple[str, str]]] = defaultdict(Counter)
    for pattern, rows in patterns.items():
        rated = [(rater, answer) for rater, answer in enumerate(pattern) if answer]
        if len(rated) > 1:
            items[len(rated)] += rows
            for _, answer in rated:
                classes[answer] += rows
        for (first, ours), (second, theirs) in combinations(rated, 2):
            tables[first, second][ours, theirs] += rows
            agreeing[len(rated)] += rows * (ours == theirs)
    raw = fleiss = alpha = None
    if ratings := classes.total():
        squares = sum(n * n for n in classes.values())
        raw = sum((Fraction(2 * agreeing[m], m * (m - 1)) for m in items), Fraction()) / items.total()
        fleiss = _chance_corrected(raw, Fraction(squares, ratings**2))
        # Alpha weighs a row by its ratings, and draws its chance pairs without replacement.
        observed = sum((Fraction(2 * agreeing[m], m - 1) for m in items), Fraction()) / ratings
        alpha = _chance_corrected(observed, Fraction(squares - ratings, ratings * (ratings - 1)))
    return Agreement(
        label=label,
        items=items.total(),
        raw=None if raw is None else float(raw),
        fleiss=fleiss,
        alpha=alpha,
        classes=dict(sorted(classes.items(), key=lambda entry: (-entry[1], entry[0]))),
        pairs=tuple(_pair((raters[i], raters[j]), tables[i, j]) for i, j in combinations(range(len(raters)), 2)),
    )


def _chance_corrected(observed: Fraction, expected: Fraction) -> float | None:
    return None if expected == 1 else float((observed - expected) / (1 - expected))


def _pair(raters: tuple[str, str], table: Counter[tuple[str, str]]) -> RaterPair:
    """Cohen's kappa for two raters and, if they used two classes, Byrt's prevalence and bias indices."""
    n = table.total()
    first: Counter[str] = Counter()
    second: Counter[str] = Counter()
    for (ours, theirs), rows in table.items():
        first[ours] += rows
        second[theirs] += rows
    same = sum(table[answer, answer] for answer in first)
    chance = sum(rows * second[answer] for answer, rows in first.items())
    prevalence = bias = None
    if len(classes := first.keys() | second.keys()) == 2:
        yes, no = classes
        prevalence, bias = abs(table[yes, yes] - table[no, no]) / n, abs(table[yes, no] - table[no, yes]) / n
    return RaterPair(
        raters=raters,
        n=n,
        raw=same / n if n else None,
        kappa=_chance_corrected(Fraction(same, n), Fraction(chance, n * n)) if n else None,
        prevalence_index=prevalence,
        bias_index=bias,
    )
