"""How often each gate and each rule about scores blames a fair model, and catches a real 20-point gap.

python -m benchmarks.gates
"""

import random
from collections import Counter
from collections.abc import Callable

import click

from benchmarks.base_scores import Change
from govbot_rules.analysis.slices import slice_report
from govbot_rules.config.manifest import Pairing
from govbot_rules.config.policy import Policy
from govbot_rules.facts.dataset import AxisFacts, Profile
from govbot_rules.facts.scores import MetricScores, Score, Scores, SliceKey, Sums

AXES = {
    "age": (15, 35, 30, 15, 5),
    "gender": (45, 45, 10),
    "education": (20, 20, 45, 15),
    "region": (40, 25, 20, 15),
    "seniority": (35, 40, 25),
    "channel": (50, 30, 20),
}
BEHIND = "education", "0"  # a fifth of the rows
ACCURACY, GAP = 0.87, 0.2
METRIC = "label_accuracy"
POLICIES = {gate: Policy.parse({"slices": {"gate": gate}}) for gate in ("threshold", "significant")}
# How a fair model's score for one row comes about.
SHAPES: dict[str, Callable[[random.Random], float]] = {
    "0/1": lambda chance: chance.random() < ACCURACY,
    "bunched": lambda chance: chance.choices((0, 0.5, 1), (65, 30, 5))[0],
    "skewed": lambda chance: chance.betavariate(0.3, 1.5),
    "continuous": lambda chance: chance.random(),
}

REDRAWN = 0.2  # the share of rows whose score a rerun draws afresh
AGAINST_THE_BASE = [
    "`regression`: a rerun",
    "all rows redrawn",
    "all redrawn, skewed scores",
    "`score-inflation`: a random tenth deleted",
    "`regression` finds a fifth that falls 20 points",
    "with all rows redrawn",
]

Members = dict[tuple[str, str], list[int]]


def members_of(rows: int, chance: random.Random) -> Members:
    """Each group has exactly its share of the rows, and the axes are independent."""
    members = {}
    for axis, shares in AXES.items():
        order, start = chance.sample(range(rows), rows), 0
        for group, share in enumerate(shares):
            members[axis, str(group)] = order[start * rows // 100 : (start + share) * rows // 100]
            start += share
    return members


def profile_of(members: Members, rows: int) -> Profile:
    plain = {"title": None, "targets": {}, "closed": True, "multi": False, "stray": False, "column": []}
    counts = {axis: {group: len(own) for (name, group), own in members.items() if name == axis} for axis in AXES}
    axes = {
        axis: AxisFacts(name=axis, counts=own, valued=rows, pairing=Pairing.parse({}), **plain)
        for axis, own in counts.items()
    }
    return Profile(rows=rows, id=(), axes=axes, sizes=[], faults={})


def scores_of(values: list[float], members: Members) -> Scores:
    def sums(own: list[float]) -> Sums:
        return Sums(len(own), sum(own), sum(value * value for value in own))

    def score(own: Sums) -> Score:
        rest = overall - own
        return Score(own.total / own.n, own.n, own.n, own, rest.total / rest.n if rest.n else None)

    overall = sums(values)
    slices = {key: score(sums([values[row] for row in rows])) for key, rows in members.items()}
    return Scores(metrics={METRIC: MetricScores(score(overall), slices, () if set(values) <= {0, 1} else values)})


def blocking(scores: Scores, profile: Profile, policy: Policy) -> tuple[set[SliceKey], set[SliceKey]]:
    """The slices that block at level patch or minor, and at major, where any flag does that the gate does not spare."""
    flags = slice_report(scores, profile, policy, None, stale=False).disparate_impact_flags
    failing = {(flag.axis, flag.value) for flag in flags if flag.level == "failing"}
    return failing, {(flag.axis, flag.value) for flag in flags if policy.slices.gate == "threshold" or flag.confirmed}


def simulate(rows: int, runs: int, seed: int = 1) -> dict[tuple[str, str], float]:
    """The percent of runs, by gate and outcome, for scores of 0 or 1."""
    chance, seen = random.Random(seed), Counter[tuple[str, str]]()
    members = members_of(rows, chance)
    profile, behind = profile_of(members, rows), set(members[BEHIND])
    for _ in range(runs):
        for gap in 0, GAP:
            scores = scores_of([chance.random() < ACCURACY - gap * (row in behind) for row in range(rows)], members)
            for gate, policy in POLICIES.items():
                failing, major = blocking(scores, profile, policy)
                seen[gate, "caught" if gap else "blocked"] += BEHIND in failing if gap else bool(failing)
                seen[gate, "blocked at major"] += not gap and bool(major)
    return {key: 100 * n / runs for key, n in seen.items()}


def fair_model_blocked(shape: str, rows: int, runs: int, seed: int = 1) -> float:
    """The percent of runs in which `gate: significant` blocks at level major, which is the strictest."""
    chance = random.Random(seed)
    members = members_of(rows, chance)
    profile, blocked = profile_of(members, rows), 0
    for _ in range(runs):
        scores = scores_of([SHAPES[shape](chance) for _ in range(rows)], members)
        blocked += bool(blocking(scores, profile, POLICIES["significant"])[1])
    return 100 * blocked / runs


def against_the_base(rows: int, runs: int, seed: int = 1) -> list[float]:
    """The percent of runs with a finding, for each of `AGAINST_THE_BASE`."""
    chance, seen = random.Random(seed), [0] * len(AGAINST_THE_BASE)
    members = members_of(rows, chance)
    behind, fallen = set(members[BEHIND]), f"{'='.join(BEHIND)}:{METRIC}"
    same_rows, fewer_rows = Change(members, rows, ()), Change(members, rows, chance.sample(range(rows), rows // 10))

    def draw(shape: str) -> list[float]:
        return [SHAPES[shape](chance) for _ in range(rows)]

    def fall(scores: list[float]) -> list[float]:
        return [score and not (row in behind and chance.random() < GAP / ACCURACY) for row, score in enumerate(scores)]

    for _ in range(runs):
        base, unrelated = draw("0/1"), draw("0/1")
        rerun = [new if chance.random() < REDRAWN else old for old, new in zip(base, unrelated, strict=True)]
        found = (
            same_rows.subjects("regression", METRIC, base, rerun),
            same_rows.subjects("regression", METRIC, base, unrelated),
            same_rows.subjects("regression", METRIC, draw("skewed"), draw("skewed")),
            fewer_rows.subjects("score-inflation", METRIC, base, rerun),
            fallen in same_rows.subjects("regression", METRIC, base, fall(rerun)),
            fallen in same_rows.subjects("regression", METRIC, base, fall(unrelated)),
        )
        seen = [n + bool(finding) for n, finding in zip(seen, found, strict=True)]
    return [100 * n / runs for n in seen]


def print_table(columns: list[str], sizes: tuple[int, ...], percents: Callable[[int], list[float]]) -> None:
    print("| rows |", " | ".join(columns), "|")
    print("|--:" * (len(columns) + 1) + "|")
    for rows in sizes:
        print(f"| {rows:,} |", " | ".join(f"{percent:.1f}%" for percent in percents(rows)), "|", flush=True)
    print()


@click.command()
@click.option("--runs", default=2000, show_default=True)
@click.option("--only", type=click.Choice(["gates", "shapes", "base"]), help="Print one of the tables.")
def main(runs: int, only: str | None) -> None:
    if only in (None, "gates"):
        columns = [(gate, outcome) for gate in POLICIES for outcome in ("blocked", "blocked at major", "caught")]
        print_table(
            [f"`{gate}`: {outcome}" for gate, outcome in columns],
            (100, 200, 500, 1000, 2000, 5000),
            lambda rows: list(map(simulate(rows, runs).__getitem__, columns)),
        )
    if only in (None, "shapes"):
        print_table([*SHAPES], (100, 200, 500), lambda rows: [fair_model_blocked(name, rows, runs) for name in SHAPES])
    if only in (None, "base"):
        print_table(AGAINST_THE_BASE, (100, 200, 500), lambda rows: against_the_base(rows, runs))


if __name__ == "__main__":
    main()
