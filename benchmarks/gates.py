"""How often each gate blocks a fair model, and catches a real 20-point gap: `python -m benchmarks.gates`."""

import random
from collections import Counter

import click

from govbot_rules.facts import AxisFacts, Profile
from govbot_rules.manifest import Pairing
from govbot_rules.policy import Policy
from govbot_rules.scores import MetricScores, Score, Scores, Sums
from govbot_rules.slices import slice_report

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
GATES = "threshold", "significant"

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
    return Scores(metrics={METRIC: MetricScores(score(overall), slices, binary=set(values) <= {0, 1})})


def simulate(
    rows: int, runs: int, seed: int = 1, repeats: int = 1, accuracy: float = ACCURACY, min_n: int = 5
) -> dict[tuple[str, str], float]:
    """The percent of runs, by gate and outcome. With `repeats`, a row's score is the mean of so many tries."""
    chance, seen = random.Random(seed), Counter[tuple[str, str]]()
    policies = {gate: Policy.parse({"slices": {"gate": gate, "min_n": min_n}}) for gate in GATES}
    members = members_of(rows, chance)
    profile, behind = profile_of(members, rows), set(members[BEHIND])
    for _ in range(runs):
        for gap in 0, GAP:
            accuracies = (accuracy - gap * (row in behind) for row in range(rows))
            values = [sum([chance.random() < own for _ in range(repeats)]) / repeats for own in accuracies]
            scores = scores_of(values, members)
            for gate, policy in policies.items():
                flags = slice_report(scores, profile, policy, None, stale=False).disparate_impact_flags
                failing = {(flag.axis, flag.value) for flag in flags if flag.level == "failing"}
                # At level major, any flag blocks that the gate does not spare.
                major = {(flag.axis, flag.value) for flag in flags if gate == "threshold" or flag.confirmed}
                seen[gate, "caught" if gap else "blocked"] += BEHIND in failing if gap else bool(failing)
                seen[gate, "blocked at major"] += not gap and bool(major)
    return {key: 100 * n / runs for key, n in seen.items()}


@click.command()
@click.option("--runs", default=2000, show_default=True)
@click.option("--repeats", default=1, show_default=True, help="Tries for each row; above 1, scores are not 0 or 1.")
@click.option("--accuracy", default=ACCURACY, show_default=True)
@click.option("--min-n", default=5, show_default=True)
def main(runs: int, repeats: int, accuracy: float, min_n: int) -> None:
    columns = [(gate, outcome) for gate in GATES for outcome in ("blocked", "blocked at major", "caught")]
    print("| rows |", " | ".join(f"`{gate}`: {outcome}" for gate, outcome in columns), "|")
    print("|--:" * (len(columns) + 1) + "|")
    for rows in 100, 200, 500, 1000, 2000, 5000:
        found = simulate(rows, runs, repeats=repeats, accuracy=accuracy, min_n=min_n)
        print(f"| {rows:,} |", " | ".join(f"{found[column]:.1f}%" for column in columns), "|", flush=True)


if __name__ == "__main__":
    main()
