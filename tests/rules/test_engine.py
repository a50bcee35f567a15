"""The engine applies the policy's levels and waivers, wherever a rule is run."""

import json

import pytest
from pytest import approx

from builders import FOLDER, SOUND, edited, files, jsonl

ROWS = SOUND.rows
PATCH = SOUND.next("1.0.1", rows=edited(SOUND.rows))


@pytest.mark.parametrize(("owned", "needed"), [("support", 3), ("other", 2)])
def test_new_owners_need_only_their_own_datasets_quorum(project, owned, needed):
    project.save(SOUND.but(folder="datasets/other"))
    project.start(SOUND, {"overrides": {"support": {"reviews": {"major": {"count": 3}}}}})
    project.write({".github/CODEOWNERS": f"* @acme/data\n/datasets/{owned}/ @ada\n"})
    assert project.check().json["policy_approvals"]["needed"] == needed


def test_the_counts_of_a_dataset(project):
    head = SOUND.but(rows=edited(ROWS, channel=None), manifest={"axes": {"channel": {"optional": True}, "label": {}}})
    dataset = project.change(None, head).check().dataset
    assert dataset["rows"] == {"base": 0, "head": 200, "added": 200, "removed": 0, "modified": 0}
    assert (dataset["without_value"], dataset["compared_with"]) == ({"channel": 1}, None)


WARNED = ["label-agreement", "label-balance", "degenerate-rater", "label-provenance", "contamination", "duplicate-rows"]
WARNED += ["personal-data", "row-schema", "minimums"]


@pytest.mark.parametrize("chosen", [None, "error"])
def test_the_policy_can_raise_each_warning(project, chosen):
    story = "one two three four five six seven eight nine ten"
    rows = [{"id": i, "text": "same", "ada": "y" if i % 20 else "n", "judge": "y", "note": "x"} for i in range(40)]
    labels = {"ada": {"source": "model", "raters": ["ada", "judge"], "humans": "ada"}, "judge": {"source": "rule"}}
    base = files({"a.jsonl": jsonl(rows)}, labels=labels, text="text", held_out_from="train.txt")
    rows = edited(edited(rows, text=story, note=None), 1, text="Write to ada@example.com")
    head = base.but(extra={"rows.jsonl": None, "a.jsonl": jsonl(rows)})
    policy = {"rules": dict.fromkeys(WARNED, chosen)} if chosen else None
    report = project.change(base, head, policy, {"train.txt": story.replace("ten", "zero")}).check()
    assert {rule: report.levels(rule) for rule in WARNED} == {rule: {chosen or "warning"} for rule in WARNED}
    (pair,) = report.dataset["agreement"][0]["pairs"]
    assert (pair["prevalence_index"], pair["bias_index"]) == approx((0.95, 0.05))


def test_the_policy_cannot_raise_a_notice_about_old_results(project):
    old = {"slice-report.json": {"dataset_version": "1.0.0", "aggregate": {}, "slices": []}}
    report = project.change(SOUND.but(extra=old), PATCH.but(extra=old), {"rules": {"results": "error"}}).check()
    assert report.findings == {("results", "notice")}


def waiver(rule):
    return {"waivers": [{"rule": rule, "dataset": "support", "reason": "Agreed in #4.", "expires": "2999-01-01"}]}


@pytest.mark.parametrize(
    "policy, status, said",
    [
        (None, 1, "fails"),
        ({"rules": {"disparate-impact": "warning"}}, 0, "warns"),
        (waiver("disparate-impact"), 0, "Waived"),
        ({"rules": {"disparate-impact": "off"}}, 0, None),
    ],
)
def test_slices_applies_the_policy(project, policy, status, said):
    results = [{"id": row["id"], "label_accuracy": int(row["language"] != "de")} for row in ROWS]
    run = project.start(policy=policy).write({"r.jsonl": jsonl(results)}).run("slices", "--results", "r.jsonl")
    assert (run.exit_code, "language=de" in run.stdout) == (status, said is not None)
    assert said is None or said in run.stdout
    assert json.loads(project.read(f"{FOLDER}/slice-report.json"))["disparate_impact_flags"]


@pytest.mark.parametrize(
    "policy, asks", [(None, True), ({"rules": {"deletion-reason": "off"}}, False), (waiver("deletion-reason"), False)]
)
def test_fix_asks_for_a_reason_only_if_check_would(project, policy, asks):
    run = project.start(policy=policy).write({f"{FOLDER}/rows.jsonl": jsonl(ROWS[1:])}).run("fix")
    assert (run.exit_code, "no reason" in run.stdout) == (0, asks)
    assert project.check().verdict == ("fail" if asks else "pass")


def test_fix_keeps_a_skipped_version_although_the_policy_makes_it_an_error(project):
    project.change(SOUND, SOUND.next("1.0.5", rows=edited(ROWS)), {"rules": {"version-bump": "error"}})
    assert (project.run("fix").exit_code, project.check().dataset["version"]["head"]) == (0, "1.0.5")


def test_a_waiver_is_a_caveat_that_a_group_of_cells_keeps(project):
    project.change(SOUND, PATCH, {"pairwise": {"min": 1000}, **waiver("pairwise-minimum")})
    data = project.check().of("pairwise-minimum")[0]["data"]
    assert data == {"limit": 1000, "caveats": ["Waived until 2999-01-01: `Agreed in #4.`"]}
    assert "6 cells are below the minimum of 1,000. Waived until" in project.run("check").stdout


@pytest.mark.parametrize("field", ["label", "train"])
def test_fix_names_the_field_that_changed_type_and_not_its_part(project, field):
    def dataset(value):
        rows = jsonl([{"id": i, "text": f"Question {i}", field: value} for i in range(5)])
        return files(
            {"train.jsonl": rows, "test.jsonl": jsonl(ROWS[:5])}, parts={"train": "train.jsonl", "test": "test.jsonl"}
        )

    project.change(dataset(1), dataset("one")).run("fix")
    assert f"type changed (`{field}`)" in project.read(f"{FOLDER}/card.md")
    assert {reason["kind"]: reason["names"] for reason in project.check().dataset["bump"]["reasons"]}[
        "field-type-changed"
    ] == [field]
