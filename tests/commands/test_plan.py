import json
import random
from collections import Counter
from itertools import combinations, combinations_with_replacement, count, product

import pytest

from benchmarks.data import AXES
from builders import FOLDER, SOUND, Project, files, jsonl

LAX = {"minimums": {"rows": 0, "group": 0}}


def start(project, rows, axes, policy=None):
    rows = [row | {"id": i} for i, row in enumerate(rows)]
    return project.start(files({"rows.jsonl": jsonl(rows)}, axes=axes), policy), rows


def planned(project, rows, axes, policy=None):
    """The plan, once `audit` has found no gap in the rows with the plan's added."""
    project, rows = start(project, rows, axes, policy)
    run = project.run("plan", "--format", "json", "--time-limit", "120")  # a busy machine proves as much
    assert run.exit_code == 0, run.output
    plan = json.loads(run.stdout)
    added = [addition["groups"] for addition in plan["rows"] for _ in range(addition["count"])]
    assert len(added) == plan["total"] >= plan["at_least"]
    project.write({f"{FOLDER}/rows.jsonl": jsonl(rows + [row | {"id": f"new{i}"} for i, row in enumerate(added)])})
    findings = json.loads(project.run("audit", "--format", "json").stdout)["findings"]
    gaps = [
        finding
        for finding in findings
        if finding["rule"] in ("minimums", "pairwise-minimum", "row-schema", "representation")
    ]
    assert [gap["message"] for gap in gaps if "No axis has targets" not in gap["message"]] == []
    return plan


def closed(**axes):
    return {name: {"groups": list(groups)} for name, groups in axes.items()}


@pytest.mark.parametrize(
    "rows, axes, policy, total",
    [
        pytest.param([], {}, None, 50, id="no axes"),
        pytest.param([], closed(a="pq", b="pq", c="pq"), LAX, 16, id="pairs"),
        pytest.param([], closed(a="pq", b="pq", c="pq"), LAX | {"pairwise": {"order": 3}}, 32, id="triples"),
        pytest.param(
            [], closed(a="pq", b="pq", c="pq", d="pq"), LAX | {"pairwise": {"min": 1}}, 5, id="above the simple bound"
        ),
        pytest.param(
            [],
            closed(a="pq") | {"b": {"groups": list("pqr"), "pairwise": False}},
            {"minimums": {"rows": 0}},
            24,
            id="no cells",
        ),
        pytest.param(
            [],
            closed(a="pqr", c="pq") | {"b": {"groups": list("pqr"), "pairwise": {"except": ["a"]}}},
            LAX,
            24,
            id="except",
        ),
        pytest.param([], closed(a="pq") | {"b": {"groups": list("pqr"), "multi": True}}, LAX, 8, id="multi"),
        pytest.param([], {"b": {"targets": {"p": 80, "q": 70}, "multi": True}}, None, 50, id="multi with targets"),
        pytest.param([{"a": "p", "b": "x"}, {"a": "q", "b": "y"}], {"a": {}, "b": {}}, LAX, 14, id="open"),
        pytest.param([{}] * 50, {"a": {"targets": {"p": 50, "q": 50}, "optional": True}}, None, 16, id="optional"),
        pytest.param([], closed(b="pq") | {"a": {"targets": {"p": 100, "q": 0}}}, LAX, 8, id="target 0"),
        pytest.param(
            [], closed(a="pqrs", b="pqrs"), {"rules": {"pairwise-minimum": "off"}}, 50, id="a rule that is off"
        ),
        pytest.param([{"a": "p"}] * 9000, {"a": {"targets": {"p": 50, "q": 50}}}, None, 7364, id="many"),
    ],
)
def test_the_fewest_rows(project, rows, axes, policy, total):
    plan = planned(project, rows, axes, policy)
    assert (plan["total"], plan["optimal"]) == (total, True)


def test_a_rare_tag_stays_rare_so_that_it_gains_no_cells(project):
    rows = [{"slice_tags": [f"a:{i % 2}", *([f"b:{i}"] if i < 3 else [])]} for i in range(20)]
    project.start(files({"rows.jsonl": jsonl(rows)}))
    plan = json.loads(project.run("plan", "--format", "json").stdout)
    assert (plan["total"], sum(row["count"] for row in plan["rows"] if "b" in row["groups"])) == (30, 21)


def test_six_axes_from_nothing(project):
    plan = planned(project, [], {axis: {"targets": targets} for axis, targets in AXES.items()})
    # Each of the five age bands needs 4 rows of a gender that may have a tenth of them.
    assert (plan["total"], plan["optimal"]) == (200, True)


def meets(rows, axes, warn):
    groups = {name: list(axis.get("targets") or axis["groups"]) for name, axis in axes.items()}
    for name, axis in axes.items():
        valued, counts = sum(bool(row[name]) for row in rows), Counter(group for row in rows for group in row[name])
        if any(
            abs(100 * counts[group] - target * valued) > warn * valued
            for group, target in axis.get("targets", {}).items()
        ):
            return False
    return all(
        any(x in row[a] and y in row[b] for row in rows)
        for a, b in combinations(axes, 2)
        for x, y in product(groups[a], groups[b])
    )


@pytest.mark.parametrize("seed", range(12))
def test_no_smaller_plan_exists(tmp_path, seed):
    chance = random.Random(seed)
    share = chance.choice([30, 50])
    axes = closed(a="pq", b="pq") | {"c": {"targets": {"p": share, "q": 100 - share}}}
    axes["c"] |= chance.choice([{}, {"optional": True}, {"multi": True}])
    options = ["p", "q", *[""] * ("optional" in axes["c"]), *["pq"] * ("multi" in axes["c"])]
    kinds = [dict(zip("abc", map(list, groups), strict=True)) for groups in product("pq", "pq", options)]
    rows = chance.choices(kinds, k=chance.randint(1, 5))
    fewest = next(
        n for n in count() if any(meets([*rows, *added], axes, 10) for added in combinations_with_replacement(kinds, n))
    )
    policy = LAX | {"pairwise": {"min": 1}, "representation": {"warn": 10}}
    plan = planned(Project(tmp_path), rows, axes, policy)
    assert (plan["total"], plan["optimal"]) == (fewest, True)


def test_it_says_why_no_plan_exists(project):
    axes = {"a": {"targets": {"p": 100, "q": 0}}}
    run = start(project, [{"a": "q"}], axes, {"representation": {"warn": 0}})[0].run("plan")
    assert run.exit_code == 2
    assert "`q` has rows, and a target of 0" in run.stderr


def test_the_text_and_the_choice_of_dataset(project):
    project.save(SOUND.but(folder="datasets/small", rows=SOUND.rows[:40])).start()
    assert "Name the dataset" in project.run("plan").stderr
    assert "Nothing to add" in project.run("plan", "support").stdout
    shown = project.run("plan", cwd="datasets/small").stdout
    assert "Add 10 rows" in shown and "proven to be the fewest" in shown and "voice" in shown
