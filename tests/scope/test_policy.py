"""Which policy judges a change, and what it can say."""

import re
from datetime import timedelta

import pytest

from builders import SOUND, edited, jsonl
from govbot.pipeline.check import today
from govbot_rules.config.policy import Policy

POLICY = ".govbot.yml"
UNLOGGED = SOUND.but(version="1.0.1", rows=edited(SOUND.rows))
LAX = {"rules": {"changelog-entry": "warning"}}


def waiver(rule="changelog-entry", days=0, **keys):
    return {"rule": rule, "reason": "The log is moving.", "expires": str(today() + timedelta(days)), **keys}


def test_the_base_tips_policy_judges(project):
    project.change(SOUND, UNLOGGED, {"language": "en"}).write({POLICY: LAX})
    report = project.check()
    assert (report.findings, "policy-change" in report.json["not_checked"]) == ({("changelog-entry", "error")}, True)
    assert report.json["policy_changes"] == [{"key": "rules.changelog-entry", "old": None, "new": "warning"}]
    project.git("checkout", POLICY)
    project.switch("main").write({POLICY: LAX}).commit().switch("change")
    assert project.check().findings == {("changelog-entry", "warning")}


def test_a_comment_changes_no_policy(project):
    report = project.start(policy="language: en\n").write({POLICY: "# Ours.\nlanguage:   en\n"}).check()
    assert (report.json["policy_changes"], report.json["not_checked"]) == ([], ["approvals", "codeowners-approval"])


def test_new_owners_are_a_change_of_policy(project):
    report = project.start().write({".github/CODEOWNERS": "* @acme/data\n/src/ @ada\n"}).check()
    assert report.json["policy_changes"] == []
    report = project.write({".github/CODEOWNERS": "* @ada\n"}).check()
    assert [change["new"] for change in report.json["policy_changes"]] == [["@ada"]]


@pytest.mark.parametrize("folder, globs", [("evals/support", ["evals/*"]), ("datasets/support", ["nothing"])])
def test_a_first_policy_cannot_hide_an_edit_of_existing_data(project, folder, globs):
    project.change(SOUND.but(folder=folder), UNLOGGED.but(folder=folder)).write({POLICY: LAX | {"datasets": globs}})
    assert project.check().findings == {("changelog-entry", "error"), ("policy-change", "notice")}


def test_a_first_policy_judges_a_change_that_leaves_the_data_alone(project):
    project.change(SOUND, SOUND.but(version="1.0.1")).write({POLICY: LAX})
    assert project.check().findings == {("changelog-entry", "warning")}


@pytest.mark.parametrize("repair", [None, "pairwise: {min: 2}\n"])
def test_an_invalid_base_policy_stops_everything_but_its_repair(project, repair):
    run = project.start(policy="\npairwise: {min: -1}\n").run("check")
    assert (run.exit_code, ".govbot.yml:2" in run.stderr) == (2, True)
    assert project.write({POLICY: "pairwise: ["}).run("check").exit_code == 2
    assert project.write({POLICY: repair}).check().verdict == "pass"


INVALID = {
    "language: en\nminimum: {rows: 5}": (2, "`minimums`"),
    "slices:\n  gate: threshold\n  min_m: 3": (3, "`min_n`"),
    "rules:\n  changelog: off": (2, "`changelog-entry`"),
    "rules:\n  results: maybe": (2, "'off'"),
    "bump:\n  kinds: {row-added: minor}": (2, "`rows-added`"),
    "metrics:\n  f1:\n    fail_ratio: 2": (3, "better: lower"),
    "metrics:\n  f1: {scale: [5, 1]}": (2, "lowest"),
    "reviews:\n  minor: {roles: [ml]}": (2, "reviews.roles"),
    "reviews:\n  roles:\n    ml: [ada]": (3, "@ada"),
    "reviews:\n  roles:\n    ml: [@ada]": (3, "quote"),
    "datasets: [**/x]": (1, "quote"),
    "overrides:\n  pilot:\n    datasets: [x]": (3, "one dataset"),
    "overrides:\n  pilot:\n    pairwise: {mni: 1}": (3, "`min`"),
    "waivers:\n  - {rule: minimums, reason: Pilot, expires: 2027-01-01}\n  - {rule: minimums, reason: x}": (
        3,
        "expires",
    ),
    "waivers:\n  - {rule: minimums, reason: ' ', expires: 2027-01-01}": (2, "reason"),
    "waivers:\n  - {rule: minimums, reason: x, expires: 01/02/2027}": (2, "YYYY-MM-DD"),
    "language: en\nlanguage: tr": (2, "line 1"),
    "representation: {warn: .nan}": (1, "number"),
    "- language": (1, "mapping"),
}


@pytest.mark.parametrize("text", INVALID)
def test_an_invalid_policy_names_its_line_and_cause(project, text):
    report = project.start(policy="language: en\n").write({POLICY: text}).check()
    (finding,) = report.of("policy-change")
    assert (finding["level"], finding["line"]) == ("error", INVALID[text][0])
    assert INVALID[text][1] in report.says("policy-change")


@pytest.mark.parametrize(
    "encode", [lambda t: t.encode("utf-16"), lambda t: t.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_a_policy_as_windows_saves_it(project, encode):
    report = project.change(SOUND, UNLOGGED, encode("rules:\n  changelog-entry: off\nwaivers:\n")).check()
    assert report.findings == set()


def test_numbers_and_days_as_people_type_them():
    typed = {
        "representation": {"warn": "2,5%"},
        "pairwise": {"min": "3"},
        "waivers": [waiver() | {"expires": "30.06.2027"}],
    }
    policy = Policy.parse(typed)
    assert (policy.representation.warn, policy.pairwise.min, str(policy.waivers[0].expires)) == (2.5, 3, "2027-06-30")


def test_overrides_merge_key_by_key_but_metrics_are_replaced():
    override = {
        "slices": {"min_n": 9},
        "metrics": {"f1": {}},
        "rules": {"results": "off"},
        "waivers": [waiver("results")],
    }
    given = {"slices": {"gate": "significant"}, "waivers": [waiver()], **LAX, "overrides": {"a": override, "b": LAX}}
    merged = Policy.parse(given).for_dataset("a")
    assert (merged.slices.gate, merged.slices.min_n, list(merged.metrics)) == ("significant", 9, ["f1"])
    assert (len(merged.rules), len(merged.waivers), len(Policy.parse(given).for_dataset("b").metrics)) == (2, 2, 5)


@pytest.mark.parametrize(
    "reviews, quorums",
    [
        ({}, [(1, ()), (2, ()), (2, ())]),
        (
            {"roles": {"a": "@a"}, "patch": {"roles": ["a"]}, "minor": {"roles": []}},
            [(1, ("a",)), (2, ()), (2, ("a",))],
        ),
        ({"roles": dict.fromkeys("abc", "@x"), "patch": {"count": 0}}, [(0, ()), (3, tuple("abc")), (3, tuple("abc"))]),
    ],
)
def test_quorums(reviews, quorums):
    assert list(map(Policy.parse({"reviews": reviews}).reviews.quorum, ["patch", "minor", "major"])) == quorums


@pytest.mark.parametrize(
    "keys, findings",
    [
        ({}, {("changelog-entry", "notice")}),
        ({"dataset": "sup*"}, {("changelog-entry", "notice")}),
        ({"dataset": "other"}, {("changelog-entry", "error")}),
        ({"subject": "*/card.md"}, {("changelog-entry", "notice")}),
        ({"subject": "x"}, {("changelog-entry", "error")}),
        ({"rule": "version-bump"}, {("changelog-entry", "error")}),
        ({"days": -1}, {("changelog-entry", "error"), ("waiver-expired", "warning")}),
        ({"days": -1, "dataset": "other"}, {("changelog-entry", "error")}),
    ],
)
def test_a_waiver(project, keys, findings):
    assert project.change(SOUND, UNLOGGED, {"waivers": [waiver(**keys)]}).check().findings == findings


def test_a_waiver_is_for_its_subject_alone(project):
    policy = {"pairwise": {"min": 30}, "waivers": [waiver("pairwise-minimum", subject="*language=TR")]}
    found = project.change(None, SOUND, policy).check().subjects("pairwise-minimum")
    assert sorted(found.values()) == ["error", "error", "notice", "notice"]
    assert found["channel=chat,language=tr"] == "notice"


@pytest.mark.parametrize("added", [{"waivers": [waiver()]}, {"overrides": {"support": {"waivers": [waiver()]}}}])
def test_a_waiver_that_the_change_adds_applies(project, added):
    report = project.change(SOUND, UNLOGGED, {"language": "en"}).write({POLICY: added}).check()
    assert (report.findings, report.json["policy_approvals"]["needed"]) == ({("changelog-entry", "notice")}, 2)
    assert "The log is moving." in report.says("changelog-entry")


def test_unreadable_rows_cannot_be_waived(project):
    head = SOUND.but(extra={"rows.jsonl": "{"})
    assert project.change(SOUND, head, {"waivers": [waiver("dataset-readable")]}).check().verdict == "fail"


def test_an_expired_waiver_does_not_trouble_a_change_to_code(project):
    assert project.start(policy={"waivers": [waiver(days=-9)]}).write({"app.py": ""}).check().findings == set()


def test_a_dataset_that_moves_to_a_new_glob_is_still_compared(project):
    project.change(SOUND, SOUND.but(folder="evals/support", rows=SOUND.rows[1:]), {"datasets": ["datasets/*"]})
    report = project.write({POLICY: {"datasets": ["evals/*"]}}).check()
    assert (report.diff, report.verdict, "merge them first" in report.notes) == ((0, 1, 0), "fail", True)


def test_results_are_not_data_that_sets_a_first_policy_aside(project):
    head = SOUND.but(version="1.0.1", extra={"results.jsonl": '{"id": "r000", "label_accuracy": 1}'})
    assert project.change(SOUND, head).write({POLICY: LAX}).check().of("policy-change") == []


def test_an_override_for_no_dataset_is_pointed_out(project):
    assert "`suport`" in project.change(SOUND, UNLOGGED, {"overrides": {"suport": LAX}}).check().notes


@pytest.mark.parametrize(
    ("standing", "added", "level"),
    [("scratch-*", None, "error"), ("support", None, "notice"), ("x", "scratch-*", "notice")],
)
def test_a_rename_does_not_gain_another_names_waivers(project, standing, added, level):
    project.change(SOUND, UNLOGGED.but(folder="datasets/scratch-support"), {"waivers": [waiver(dataset=standing)]})
    project.write({POLICY: {"waivers": [waiver(dataset=name) for name in (standing, added) if name]}})
    assert project.check().levels("changelog-entry") == {level}


def test_the_approvals_announced_for_a_change_of_policy_are_the_most_that_it_needs(project):
    strict = {"overrides": {"support": {"reviews": {"major": {"count": 3}}}}}
    assert project.start(SOUND, strict).write({POLICY: strict | LAX}).check().json["policy_approvals"]["needed"] == 3


def test_the_line_that_is_suggested_for_codeowners_works(project):
    project.start(None).save(SOUND.but(folder="datasets/a [en]")).write({".github/CODEOWNERS": ""})
    line = project.check().of("codeowners-coverage")[0]["fix"].split("`")[1]
    assert project.write({".github/CODEOWNERS": line.replace("OWNER", "ada")}).check().of("codeowners-coverage") == []


def test_datasets_of_one_name_keep_their_own_findings(project):
    clean, broken = (f"{parent}/datasets/support" for parent in "ab")
    project.save(SOUND.but(folder=clean)).start(SOUND.but(folder=broken))
    project.save(SOUND.next("1.0.1", rows=edited(SOUND.rows), folder=clean)).save(UNLOGGED.but(folder=broken))
    assert [finding["folder"] for finding in project.check().json["findings"]] == [broken]
    comment, text = project.run("check", "--format", "markdown").stdout, project.run("check").stdout
    assert re.search(f"❌.*{broken}.*\n.*✅.*{clean}", comment)
    assert text.index(f"in {broken}") < text.index("changelog-entry") < text.index(f"in {clean}")


@pytest.mark.parametrize(("named", "noted"), [("support", True), ("supp*", False), ("other", False)])
def test_a_waiver_that_a_rename_leaves_behind_is_pointed_out(project, named, noted):
    project.change(SOUND, SOUND.but(folder="datasets/support-desk"), {"waivers": [waiver(dataset=named)]})
    assert ("will not apply to `datasets/support-desk`" in project.check().notes) == noted


@pytest.mark.parametrize("name", ["rows.txt", "results.jsonl"])
def test_a_first_policy_cannot_hide_an_edit_of_any_file_that_holds_rows(project, name):
    def keeping(rows):
        return SOUND.but(manifest={"files": name}, extra={"rows.jsonl": None, "glossary.json": {}, name: jsonl(rows)})

    project.change(keeping(SOUND.rows), keeping(SOUND.rows[:100]))
    report = project.write({POLICY: {"rules": {"deletion-reason": "off"}}}).check()
    assert {("deletion-reason", "error"), ("policy-change", "notice")} <= report.findings


@pytest.mark.parametrize(("keys", "set_aside"), [({"files": "a.jsonl"}, True), ({"files": "*.jsonl"}, False)])
def test_a_first_policy_cannot_hide_rows_that_the_manifest_drops(project, keys, set_aside):
    content = {"a.jsonl": jsonl(SOUND.rows[:100]), "b.jsonl": jsonl(SOUND.rows[100:]), "rows.jsonl": None}
    project.change(SOUND.but(extra=content), SOUND.but(extra=content, manifest=SOUND.manifest | keys))
    report = project.write({POLICY: {"rules": {"deletion-reason": "off"}}}).check()
    assert bool(report.of("deletion-reason")) == bool(report.of("policy-change")) == set_aside
