"""For each local rule, a change that breaks it and the same change mended."""

from datetime import timedelta

import pytest

from builders import FOLDER, MANIFEST, SOUND, Report, dropping, edited, files, jsonl, sound_rows
from govbot.pipeline.check import Request, check, today
from govbot.repo.repository import Repository

ROWS = SOUND.rows
PATCH = SOUND.next("1.0.1", rows=edited(ROWS))
MINOR = SOUND.next("1.1.0", rows=edited(ROWS))
DELETION = SOUND.next("1.1.0", "Dropped one. Reason: a copy.", rows=ROWS[1:])


def minor(rows, **changes):
    return SOUND.next("1.1.0", "Rebalanced. Reason: a review.", rows=rows, **changes)


def moved(n, rows=ROWS):
    """n of the 50 Turkish rows become English, on both channels alike: each is half a point."""
    turkish = [row["id"] for row in rows if row["language"] == "tr"][:n]
    return [row | {"language": "en"} if row["id"] in turkish else row for row in rows]


def thin(n):
    """Only n German rows are on voice."""
    voice = [row["id"] for row in ROWS if (row["language"], row["channel"]) == ("de", "voice")][n:]
    return [row | {"channel": "chat"} if row["id"] in voice else row for row in ROWS]


@pytest.mark.parametrize("head", [PATCH, MINOR, DELETION, SOUND.card_with("small", "tiny")])
def test_a_sound_change_has_no_findings(project, head):
    assert project.change(SOUND, head).check().findings == set()


BROKEN = {
    "unreadable": (PATCH.but(extra={"rows.jsonl": "{\n"}), "dataset-readable", "error"),
    "no id": (PATCH.but(rows=edited(ROWS, id=" ", text="Question 0 about order 0?")), "row-ids", "error"),
    "repeated id": (minor([*ROWS, ROWS[0]]), "row-ids", "error"),
    "blank required field": (PATCH.but(rows=edited(ROWS, text=" ")), "row-schema", "error"),
    "no group": (PATCH.but(rows=edited(ROWS, language=None)), "row-schema", "error"),
    "lost field": (PATCH.but(rows=edited(ROWS, label=None)), "row-schema", "warning"),
    "bump too low": (SOUND.next("1.0.1", "Reason: a copy.", rows=ROWS[1:]), "version-bump", "error"),
    "version down": (SOUND.next("0.9.0"), "version-bump", "error"),
    "versions disagree": (PATCH.card_with("support v1.0.1", "support v1.0.0"), "version-bump", "error"),
    "half a version": (PATCH.card_with("** v1.0.1", "** v1.1"), "version-bump", "error"),
    "number skipped": (SOUND.next("1.0.2"), "version-bump", "warning"),
    "patch not reset": (SOUND.next("1.1.1"), "version-bump", "warning"),
    "no entry": (PATCH.but(changelog=SOUND.changelog), "changelog-entry", "error"),
    "declared, no entry": (SOUND.but(version="1.0.1"), "changelog-entry", "error"),
    "no date": (PATCH.card_with("(2026-04-01)", "(soon)"), "changelog-entry", "error"),
    "no such date": (PATCH.card_with("(2026-04-01)", "(2026-02-30)"), "changelog-entry", "error"),
    "no summary": (PATCH.card_with("Checked the rows.", "#12"), "changelog-entry", "error"),
    "history edited": (PATCH.card_with("First release", "Launch"), "changelog-history", "warning"),
    "history dated anew": (PATCH.card_with("(2026-03-01)", "(2026-03-02)"), "changelog-history", "warning"),
    "no reason": (DELETION.card_with(" Reason: a copy.", ""), "deletion-reason", "error"),
    "empty reason": (DELETION.card_with("a copy.", "(#12)"), "deletion-reason", "error"),
    "reason, then a sibling": (
        DELETION.card_with(" Reason: a copy.", "\n  - Reason:\n  - By: Ada"),
        "deletion-reason",
        "error",
    ),
    "reason to do": (DELETION.card_with("a copy.", "TODO"), "deletion-reason", "error"),
    "reason in a comment": (DELETION.card_with("Reason: a copy.", "<!-- Reason: x -->"), "deletion-reason", "error"),
    "empty field": (MINOR.card_with("Made up.", ""), "card-complete", "warning"),
    "only a comment": (MINOR.card_with("Nobody here is real.", "<!-- later -->"), "card-complete", "warning"),
    "placeholder": (MINOR.card_with("Made up.", "<örnek kaynak>"), "card-complete", "warning"),
    "examples, patch": (PATCH.card_with("** 200", "** 201"), "card-figures", "warning"),
    "examples, minor": (MINOR.card_with("** 200", "** many"), "card-figures", "error"),
    "target": (MINOR.card_with("tr | 25 |", "tr | 30 |"), "card-figures", "error"),
    "count": (MINOR.card_with("tr | 25 | 50", "tr | 25 | 51"), "card-figures", "error"),
    "share": (MINOR.card_with("| 50 | 25.0", "| 50 | 25.1"), "card-figures", "error"),
    "difference": (MINOR.card_with("25.0 | +0.0", "25.0 | -0.1"), "card-figures", "error"),
    "group left out": (MINOR.card_with("| language | de | 25 | 50 | 25.0 | +0.0 |\n", ""), "card-figures", "error"),
    "group made up": (
        MINOR.card_with("| channel | chat", "| language | fr | 0 | 9 | 0 | 0 |\n| channel | chat"),
        "card-figures",
        "error",
    ),
    "past warn": (minor(moved(11)), "representation", "warning"),
    "on document": (minor(moved(20)), "representation", "warning"),
    "past document": (minor(moved(21)), "representation", "error"),
    "few rows": (minor(ROWS[:48]), "minimums", "warning"),
    "major, no results": (SOUND.next("2.0.0"), "results", "pending"),
}


@pytest.mark.parametrize("head, rule, level", BROKEN.values(), ids=BROKEN)
def test_one_fault_gives_one_rule(project, head, rule, level):
    findings = project.change(SOUND, head).check().findings
    # A row that loses its id is also a row removed.
    assert findings == {(rule, level)} or (rule == "row-ids" and (rule, level) in findings)


def test_without_targets_representation_says_that_it_checked_nothing(project):
    head = minor(ROWS, manifest=MANIFEST | {"axes": {"language": {}, "channel": {}}})
    report = project.change(SOUND, head.card_with("| Axis", "None.\n\n| Axis")).check()
    assert report.findings == {("representation", "warning"), ("manifest-loosened", "warning")}


def test_no_card(project):
    report = project.change(None, SOUND.but(extra={"card.md": None})).check()
    assert report.findings == {(rule, "error") for rule in ("card-complete", "version-bump", "changelog-entry")}


def test_targets_without_a_table(project):
    head = MINOR.but(extra={"card.md": "".join(line for line in MINOR.card().splitlines(True) if line[0] != "|")})
    assert "no Representation table" in project.change(SOUND, head).check().says("card-figures")


def test_an_undeclared_group_and_two_groups(project):
    head = minor(edited(edited(ROWS, language="fr"), 1, channel=["chat", "voice"]))
    report = project.change(SOUND, head).check()
    assert report.subjects("row-schema") == {"language=fr": "error", None: "error"}
    assert [(finding["path"], finding["line"]) for finding in report.of("row-schema")] == [
        (f"{FOLDER}/rows.jsonl", n) for n in (1, 2)
    ]


def test_the_version_must_pass_the_base_tips(project):
    project.change(SOUND, PATCH).switch("main").save(SOUND.next("1.0.1", "Another.")).commit().switch("change")
    report = project.check()
    assert (report.findings, report.dataset["bump"]["next_version"]) == ({("version-bump", "error")}, "1.0.2")
    assert project.save(SOUND.next("1.0.2", rows=edited(ROWS))).check().findings == set()


def test_a_branch_that_is_merely_behind_needs_no_version(project):
    project.change(SOUND, SOUND.card_with("small", "tiny")).switch("main").save(PATCH).commit().switch("change")
    assert project.check().findings == set()


def test_exactly_the_warning_limit_is_within_it(project):
    assert project.change(SOUND, minor(moved(10))).check().findings == set()


@pytest.mark.parametrize(
    "limitations, level",
    [
        ("- On LANGUAGE, tr is rare.", "warning"),
        ("The group tr of\n`language` is rare.", "warning"),
        ("- language\n  - tr is rare", "warning"),
        ("- Gaps\n  - language is uneven\n  - tr is rare", "error"),
        ("- Each language needs training.", "error"),
        ("- language\n\n    ```\n    tr\n    ```", "error"),
        ("Gaps.\n\n<details><pre>language tr</pre></details>", "error"),
        ("<ul><li>language</li><li>tr</li></ul>", "error"),
        ("- ~~language tr~~ is mended", "error"),
        ("- tr is rare. <!-- language -->", "error"),
    ],
)
def test_documenting_a_deviation(project, limitations, level):
    report = project.change(SOUND, minor(moved(21), limitations=limitations)).check()
    assert report.subjects("representation")["language=tr"] == level


@pytest.mark.parametrize(
    "group, other, text, level",
    [
        ("Lisans", "Ön lisans", "Ön lisans", "error"),
        ("Lisans", "Ön lisans", "Ön lisans ve LİSANS", "warning"),
        ("A", "B", "a gap", "error"),
        ("A", "B", "A is rare", "warning"),
        ("TR", "EN", "tr is rare", "warning"),
        ("18-24", "55+", "18–24", "warning"),
    ],
)
def test_a_group_is_named_only_by_its_whole_name(project, group, other, text, level):
    rows = [row | {"school": group if i < 40 else other} for i, row in enumerate(ROWS)]
    manifest = {"axes": {"school": {"title": "Eğitim", "targets": {group: 50, other: 50}}}}
    head = SOUND.but(rows=rows, manifest=manifest, limitations=f"- Eğitim: {text}.")
    assert project.change(None, head).check().subjects("representation")[f"school={group}"] == level


@pytest.mark.parametrize("n, found", [(4, {}), (3, {"channel=voice,language=de": "error"})])
def test_a_thin_cell(project, n, found):
    assert project.change(SOUND, minor(thin(n))).check().subjects("pairwise-minimum") == found


def test_strict_rules_only_warn_at_patch(project):
    base = SOUND.but(rows=thin(3))
    report = project.change(base, base.next("1.0.1", rows=edited(base.rows))).check()
    assert report.findings == {("pairwise-minimum", "warning"), ("representation", "warning")}


def test_triples(project):
    rows = [row | {"tone": "calm" if i < 168 or i % 8 == 6 else "angry"} for i, row in enumerate(ROWS)]
    head = SOUND.but(rows=rows, manifest={"axes": MANIFEST["axes"] | {"tone": {}}})
    report = project.change(None, head, {"pairwise": {"order": 3}}).check()
    assert set(report.subjects("pairwise-minimum")) == {"channel=chat,language=de,tone=angry"}


def test_an_axis_of_many_groups_leaves_the_other_cells_as_they_are(project):
    rows = [row | {"topic": f"t{i % 100}"} for i, row in enumerate(thin(3))]
    report = project.change(None, SOUND.but(rows=rows, manifest={"axes": MANIFEST["axes"] | {"topic": {}}})).check()
    cells = {tuple(cell["groups"].values()): cell["n"] for cell in report.dataset["pairwise"]}
    assert (len(cells), cells["voice", "de"], cells["en", "t0"], cells["de", "t0"]) == (501, 3, 1, 0)


def test_too_many_cells_are_refused_and_not_passed(project):
    rows = [{"id": i, "a": f"a{i}", "b": f"b{i}"} for i in range(1001)]
    report = project.change(None, SOUND.but(rows=rows, manifest={"axes": {"a": {}, "b": {}}})).check()
    assert report.subjects("pairwise-minimum") == {None: "error"}


@pytest.mark.parametrize("axes, levels", [(1, set()), (2, {"warning"})])
def test_minimums_count_the_axes_whose_groups_are_all_large_enough(project, axes, levels):
    policy = {"minimums": {"group": 100, "axes": axes, "rows": 200}}
    assert project.change(SOUND, PATCH, policy).check().levels("minimums") == levels


FAULTY = [*dropping(ROWS[:1], "text"), *ROWS[1:], ROWS[8]]
GAPS = {
    "share, as deep": (moved(24), moved(24), "representation", "warning"),
    "share, deeper": (moved(24), moved(25), "representation", "error"),
    "cell, as thin": (thin(2), thin(2), "pairwise-minimum", "warning"),
    "cell, thinner": (thin(2), thin(1), "pairwise-minimum", "error"),
    "cell, new": (ROWS, thin(3), "pairwise-minimum", "error"),
    "id, as many": (FAULTY, FAULTY, "row-ids", "warning"),
    "id, more": (FAULTY, [*FAULTY, ROWS[9]], "row-ids", "error"),
    "field, as many": (FAULTY, FAULTY, "row-schema", "warning"),
    "field, more": (FAULTY, edited(FAULTY, 1, text=""), "row-schema", "error"),
}


@pytest.mark.parametrize("base, head, rule, level", GAPS.values(), ids=GAPS)
def test_existing_gaps_warn_only_while_they_are_no_deeper(project, base, head, rule, level):
    policy = {"existing_gaps": "warn", "rules": {rule: "error"}}
    assert project.change(SOUND.but(rows=base), minor(head), policy).check().levels(rule) == {level}


def test_a_surplus_does_not_excuse_a_shortfall(project):
    english = [row["id"] for row in ROWS if row["language"] == "en"][:24]
    surplus = [row | {"language": "tr"} if row["id"] in english else row for row in ROWS]
    report = project.change(SOUND.but(rows=surplus), minor(moved(22)), {"existing_gaps": "warn"}).check()
    assert report.levels("representation") == {"error"}


def test_an_ungoverned_file(project):
    project.start(others={"datasets/old.csv": "a\n1\n"}).write({"datasets/notes.md": "x", "src/x.json": "{}"})
    assert project.check().findings == set()
    report = project.write({"datasets/new.jsonl": jsonl(sound_rows(1))}).check()
    assert report.subjects("ungoverned-file") == {"datasets/new.jsonl": "error"}


@pytest.mark.parametrize(
    "owners, lacking",
    [("/datasets/ @ACME/data @ada\n", 0), ("/datasets/* @acme/data\n", 3), ("* @acme/data\n*.jsonl @ada\n", 1)],
)
def test_codeowners_coverage(project, owners, lacking):
    project.start(policy={"codeowners": {"required": ["@acme/data"]}}).write({".github/CODEOWNERS": owners})
    assert len(project.check().of("codeowners-coverage")) == lacking


def test_coverage_is_judged_on_both_branches_edits_of_codeowners(project):
    lines = ["* @acme/data\n", *(f"/src/{n} @ada\n" for n in range(8))]
    project.start(others={".github/CODEOWNERS": "".join(lines)})
    project.write({".github/CODEOWNERS": "".join(["# Ours.\n", *lines])}).commit()
    assert project.check().findings == set()
    project.switch("main").write({".github/CODEOWNERS": "".join([*lines, "*.jsonl\n"])}).commit().switch("change")
    assert project.check().subjects("codeowners-coverage") == {f"{FOLDER}/rows.jsonl": "error"}


@pytest.mark.parametrize("days, levels", [(90, set()), (91, {"error"}), (-1, set()), (-2, {"error"})])
def test_card_age(project, days, levels):
    project.start(SOUND.but(day=str(today() - timedelta(days))))
    assert Report(project.run("audit", "--format", "json")).levels("card-age") == levels


def test_a_patch_after_the_base_tips_minor_is_no_skipped_number(project):
    project.change(SOUND, PATCH).switch("main").save(SOUND.next("1.1.0", "Another.")).commit().switch("change")
    project.run("fix")
    report = project.check()
    assert (report.dataset["version"]["head"], report.findings) == ("1.1.1", set())
    assert "The base branch has changed `support`" in report.notes


@pytest.mark.parametrize("moved", [{"a": "z", "b": "y"}, {"b": "y"}])
def test_datasets_of_one_name_that_move_are_told_apart_by_their_rows(project, moved):
    other = SOUND.but(rows=[row | {"id": f"o{row['id']}"} for row in ROWS], folder="b/datasets/support")
    project.save(other).start(SOUND.but(folder="a/datasets/support"))
    for old, new in moved.items():
        project.git("mv", old, new)
    found = {dataset["path"][0]: dataset["compared_with"] for dataset in project.remove("a").check().json["datasets"]}
    assert {new: found[new] for new in moved.values()} == {new: f"{old}/datasets/support" for old, new in moved.items()}


@pytest.mark.parametrize("summary, findings", [("Done (#7).", []), ("Done (#71).", [("changelog-entry", "warning")])])
def test_the_entry_links_its_pull_request(project, summary, findings):
    project.change(SOUND, SOUND.next("1.0.1", summary))
    report = check(Repository(project.path), Request(pull_request=7))
    assert [(finding.rule, finding.level) for finding in report.findings] == findings


def test_an_entry_that_the_base_has_for_a_coming_version_may_be_reworded(project):
    base = SOUND.but(changelog=f"- v1.0.1 (2026-04-01): Planned.\n{SOUND.changelog}")
    assert project.change(base, PATCH).check().findings == set()
    assert project.save(base.card_with("First release", "Launch")).check().levels("changelog-history") == {"warning"}


def test_a_table_line_for_an_axis_that_is_gone(project):
    head = PATCH.card_with("| channel | chat", "| tone | calm | | 9 | | |\n| channel | chat")
    head = head.but(manifest={**MANIFEST, "axes": MANIFEST["axes"] | {"label": {}}})
    assert "line" in project.change(None, head).check().says("card-figures")


def test_a_missing_required_owner_is_an_error(project):
    report = project.change(SOUND, PATCH, {"codeowners": {"required": ["@ada"]}}).check()
    assert report.findings == {("codeowners-coverage", "error")}


@pytest.mark.parametrize("minority, levels", [(20, set()), (19, {"warning"})])
def test_a_minority_class_exactly_on_its_minimum(project, minority, levels):
    rows = [{"ada": "n" if i < minority else "y"} for i in range(200 - (20 - minority) * 9)]
    head = files({"a.jsonl": jsonl(rows)}, labels={"ada": {"raters": "ada"}})
    assert project.change(None, head).check().levels("label-balance") == levels


def test_a_small_surplus_that_the_base_had_is_an_existing_gap(project):
    rows = edited(ROWS, 1, channel="chat")
    policy = {"existing_gaps": "warn", "representation": {"warn": 0.1, "document": 0.2}}
    report = project.change(SOUND.but(rows=rows), SOUND.next("1.1.0", rows=edited(rows)), policy).check()
    assert report.subjects("representation") == {"channel=chat": "warning", "channel=voice": "warning"}


@pytest.mark.parametrize("rows, levels", [("", set()), ("9", {"warning"})])
def test_a_line_for_an_unknown_axis_is_a_persons_plan_unless_it_counts_rows(project, rows, levels):
    head = PATCH.card_with("| channel | chat", f"| region | north | 10 | {rows} | | |\n| channel | chat")
    assert project.change(SOUND, head).check().levels("card-figures") == levels
    assert project.run("fix").exit_code == 0
    assert ("north" in project.read(f"{FOLDER}/card.md"), project.check().findings) == (True, set())


def test_one_of_the_new_entries_may_link_the_pull_request(project):
    head = PATCH.but(changelog=f"- v1.0.1 (2026-04-01): Relabelled a row (#7).\n{PATCH.changelog}")
    repository = Repository(project.change(SOUND, head).path)
    found = [[finding.rule for finding in check(repository, Request(pull_request=n)).findings] for n in (7, 8)]
    assert found == [[], ["changelog-entry"]]
