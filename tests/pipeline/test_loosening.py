"""A change cannot switch off the check that it would fail, and its honest neighbours stay cheap."""

import pytest

from builders import FOLDER, MANIFEST, SOUND, TARGETS, dropping, edited, jsonl, sound_rows

RULE = "manifest-loosened"
ROWS = SOUND.rows
CELL = "channel=voice,language=de"
IN_CELL = [row for row in ROWS if (row["language"], row["channel"]) == ("de", "voice")]
# Three rows are left in the cell, and no share is 10 points from its target.
THINNED = [row for row in ROWS if row not in IN_CELL[3:]]
HELD_OUT = {**MANIFEST, "text": ["text"], "held_out_from": ["training/*.jsonl"]}
TRAINING = {"training/old.jsonl": jsonl([{"text": "Something else."}])}


def language(manifest=MANIFEST, **keys):
    axis = {key: value for key, value in (manifest["axes"]["language"] | keys).items() if value is not None}
    return {**manifest, "axes": {**manifest["axes"], "language": axis}}


UNCROSSED = language(pairwise=False)


def minor(manifest, rows=ROWS, base=SOUND, version="1.1.0", **changes):
    return base.next(version, "Reworked. Reason: a review.", manifest=manifest, rows=rows, **changes)


def regrouped(rows, **names):
    return [row | {"language": names.get(row["language"], row["language"])} for row in rows]


def fresh(rows, **values):
    return [row | {"id": f"new{i}", "text": f"New question {i}"} | values for i, row in enumerate(rows)]


def errors(report):
    return {(found["cause"], found["subject"]) for found in report.of(RULE) if found["level"] == "error"}


LABELLED = {**HELD_OUT, "labels": {"label": {"source": "model"}}}
LOOSER = {
    "axes.language.pairwise": language(LABELLED, pairwise={"except": ["channel"]}),
    "axes.language.optional": language(LABELLED, optional=True),
    "axes.language.multi": language(LABELLED, multi=True),
    "axes.language.targets": language(LABELLED, targets={"en": 48, "tr": 26, "de": 26}),
    "required": {**LABELLED, "required": []},
    "text": {**LABELLED, "text": ["text", "label"]},
    "held_out_from": {**LABELLED, "held_out_from": []},
    "labels.label": {**LABELLED, "labels": {"label": {"source": "human"}}},
}


@pytest.mark.parametrize("key", LOOSER)
def test_loosening_by_itself_warns_and_passes(project, key):
    report = project.change(SOUND.but(manifest=LABELLED), minor(LOOSER[key]), others=TRAINING).check()
    assert (report.subjects(RULE), report.verdict) == ({key: "warning"}, "pass")


@pytest.mark.parametrize("key", sorted(LOOSER.keys() - {"axes.language.targets", "text"}))
def test_tightening_says_nothing(project, key):
    assert not project.change(SOUND.but(manifest=LOOSER[key]), minor(LABELLED), others=TRAINING).check().of(RULE)


HIDDEN = {
    "a thin cell": (UNCROSSED, THINNED, ("pairwise-minimum", CELL)),
    "a cell refilled with copies": (
        UNCROSSED,
        THINNED + [IN_CELL[0] | {"id": f"copy{i}"} for i in range(9)],
        ("pairwise-minimum", CELL),
    ),
    "a blank": ({**MANIFEST, "required": []}, edited(ROWS, text=""), ("row-schema", None)),
    "no group": (language(optional=True), edited(ROWS, language=None), ("row-schema", None)),
    "two groups": (language(multi=True), edited(ROWS, language=["en", "de"]), ("row-schema", None)),
    "a typo": (language(targets=None), edited(ROWS, language="eng"), ("row-schema", "language=eng")),
    "a lost share": (
        language(targets={"en": 60, "tr": 30, "de": 10}),
        [row for i, row in enumerate(ROWS) if row["language"] != "de" or i < 72],
        ("representation", "language=de"),
    ),
    "a thin cell of a renamed group": (
        language(pairwise=False, targets={"en": 50, "tr": 25, "ger": 25}),
        regrouped(THINNED, de="ger"),
        ("pairwise-minimum", CELL),
    ),
}


@pytest.mark.parametrize("name", HIDDEN)
def test_the_hidden_error_is_named(project, name):
    manifest, rows, error = HIDDEN[name]
    report = project.change(SOUND, minor(manifest, rows)).check()
    assert error in errors(report) and f"`{error[0]}`" in report.says(RULE) and report.verdict == "fail"


HONEST = {
    "a removal that opens nothing": (UNCROSSED, ROWS[1:]),
    "added rows with their targets": (
        language(targets={"en": 75, "tr": 12.5, "de": 12.5}),
        ROWS[1:] + fresh(ROWS, language="en"),
    ),
    "added rows without a group": (language(optional=True), edited(ROWS) + fresh(ROWS[:8], language=None)),
    "a cell's rows replaced": (UNCROSSED, THINNED + fresh(IN_CELL[3:])),
    "a rename, with the groups opened": (language(targets=None), regrouped(ROWS, de="ger")),
    "a merger": (language(targets={"en": 50, "tr": 50}), regrouped(ROWS, de="tr")),
    "a dropped group": (language(targets={"en": 67, "tr": 33}), [row for row in ROWS if row["language"] != "de"]),
    "a few rows in a new group": (
        language(targets={"en": 49, "tr": 25, "de": 25, "fr": 1}),
        edited(ROWS, language="fr"),
    ),
    "a dropped field": ({**UNCROSSED, "required": []}, edited(dropping(ROWS, "text"), label="new")),
    "a dropped axis": (
        {**MANIFEST, "axes": {"channel": {"targets": TARGETS["channel"]}}},
        edited(dropping(THINNED, "language")),
    ),
    "an axis's field renamed": (
        language(field="lang", pairwise=False),
        edited(dropping([row | {"lang": row["language"]} for row in ROWS], "language")),
    ),
}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_change_is_no_error(project, name):
    report = project.change(SOUND, minor(*HONEST[name])).check()
    assert report.levels(RULE) == {"warning"}


def test_a_rename_loosens_nothing(project):
    head = minor(language(targets={"en": 50, "tr": 25, "ger": 25}), regrouped(ROWS, de="ger"))
    assert not project.change(SOUND, head).check().of(RULE)


@pytest.mark.parametrize(("gone", "expected"), [(ROWS[0], set()), (IN_CELL[0], {("pairwise-minimum", CELL)})])
def test_an_old_gap_counts_only_if_it_deepens(project, gone, expected):
    head = minor(UNCROSSED, [row for row in THINNED if row != gone])
    assert errors(project.change(SOUND.but(rows=THINNED), head).check()) == expected


def tagged(rows):
    return dropping([row | {"slice_tags": {axis: row[axis] for axis in TARGETS}} for row in rows], *TARGETS)


def test_deleting_the_manifest_hides_nothing(project):
    report = project.change(SOUND.but(rows=tagged(ROWS)), minor(None, edited(tagged(ROWS), text=""))).check()
    assert errors(report) == {("row-schema", None)} and "axes.language.groups" in report.subjects(RULE)


def test_a_first_manifest_hides_no_cell_that_the_tags_had(project):
    report = project.change(SOUND.but(rows=tagged(ROWS), manifest=None), minor(UNCROSSED, tagged(THINNED))).check()
    assert report.subjects(RULE) == {CELL: "error"}


def test_rows_that_files_leaves_out_are_removed_rows(project):
    extra = {"more.jsonl": jsonl(IN_CELL[3:])}
    head = minor({**UNCROSSED, "files": "rows.jsonl"}, THINNED, extra=extra)
    report = project.change(SOUND.but(rows=THINNED, extra=extra), head).check()
    assert report.subjects(RULE) == {"files": "warning", "axes.language.pairwise": "warning", CELL: "error"}


def test_narrowed_assets_warn(project):
    base = SOUND.but(extra={"judge.txt": "Be strict."})
    report = project.change(base, minor({**MANIFEST, "assets": []}, base=base)).check()
    assert report.subjects(RULE) == {"assets": "warning"}


def test_a_narrowed_rows_at_warns(project):
    extra = {"rows.jsonl": None, "rows.json": {"all": ROWS, "few": ROWS[:80]}}
    base = SOUND.but(manifest={**MANIFEST, "rows_at": "all"}, extra=extra)
    report = project.change(base, minor({**MANIFEST, "rows_at": "few"}, base=base)).check()
    assert report.subjects(RULE)["rows_at"] == "warning"


def test_a_first_rows_at_that_leaves_a_list_out_warns(project):
    base = SOUND.but(extra={"rows.jsonl": None, "rows.json": {"train": ROWS[:120], "test": ROWS[120:]}})
    report = project.change(base, minor({**MANIFEST, "rows_at": "train"}, base=base)).check()
    assert report.subjects(RULE) == {"rows_at": "warning"}


LEAK = {"training/new.jsonl": jsonl(ROWS[:3])}


@pytest.mark.parametrize(
    ("keys", "files"),
    [
        ({"held_out_from": []}, LEAK),
        ({"held_out_from": [], "text": None}, LEAK),
        ({"held_out_from": ["training/old.jsonl"]}, LEAK),
        ({"held_out_from": []}, {**LEAK, "training/broken.jsonl": "{\n"}),
        ({"text": ["text", "label"]}, {"training/new.jsonl": jsonl([ROWS[0] | {"label": "x"}])}),
    ],
)
def test_a_leak_cannot_be_hidden(project, keys, files):
    project.change(SOUND.but(manifest=HELD_OUT), minor(HELD_OUT | keys), others=TRAINING).write(files)
    assert errors(project.check()) == {("contamination", None)}


def test_an_old_leak_or_an_added_rows_is_no_error(project):
    added = fresh(ROWS[:1])
    training = {"training/old.jsonl": jsonl([*ROWS[:3], *added])}
    report = project.change(SOUND.but(manifest=HELD_OUT), minor(MANIFEST, ROWS + added), others=training).check()
    assert (report.levels(RULE), report.verdict) == ({"warning"}, "pass")


def test_a_pattern_that_follows_a_move_loosens_nothing(project):
    project.change(SOUND.but(manifest=HELD_OUT), minor({**HELD_OUT, "held_out_from": ["train/*"]}), others=TRAINING)
    project.git("mv", "training", "train")
    assert project.check().findings == set()


@pytest.mark.parametrize("rule", [RULE, "pairwise-minimum"])
def test_a_waiver_is_a_way_out(project, rule):
    waiver = {"rule": rule, "subject": CELL, "reason": "No such callers.", "expires": "2999-01-01"}
    project.change(SOUND, minor(UNCROSSED, THINNED), policy={"language": "en"})
    report = project.write({".govbot.yml": {"waivers": [waiver]}}).check()
    assert (report.subjects(RULE)[CELL], report.verdict) == ("notice", "pass")


def test_a_rule_that_the_policy_lowers_hides_no_error(project):
    policy = {"rules": {"pairwise-minimum": "warning"}}
    assert project.change(SOUND, minor(UNCROSSED, THINNED), policy).check().verdict == "pass"


RATED = [row | {"ada": row["label"], "bo": row["label"]} for row in ROWS]
TRUSTED = {**MANIFEST, "text": ["text"], "labels": {"label": {"raters": ["ada", "bo"]}}}


@pytest.mark.parametrize(
    ("rule", "rows"),
    [
        ("label-agreement", [row | {"bo": "refund"} for row in RATED]),
        ("duplicate-rows", edited(RATED, text=RATED[1]["text"])),
    ],
)
@pytest.mark.parametrize("was_sound", [True, False])
def test_a_rule_that_the_policy_raises_counts_if_the_change_breaks_it(project, rule, rows, was_sound):
    base = SOUND.but(manifest=TRUSTED, rows=RATED if was_sound else rows)
    report = project.change(base, minor(MANIFEST, rows[:-1]), {"rules": {rule: "error"}}).check()
    assert {cause for cause, _ in errors(report)} == ({rule} if was_sound else set())


@pytest.mark.parametrize("rule", ["representation", "pairwise-minimum", "row-schema"])
def test_raising_a_rule_does_not_block_a_change_that_only_loosens(project, rule):
    base = SOUND.but(rows=edited(THINNED, text=""))
    head = minor({**UNCROSSED, "required": []}, base.rows)
    assert not errors(project.change(base, head, {"rules": {rule: "error"}}).check())


def meanwhile(project, tip):
    return project.switch("main").save(tip).commit().switch("change")


def test_loosening_first_is_a_way_out_even_before_the_branch_catches_up(project):
    project.change(SOUND, minor(UNCROSSED, THINNED, version="1.2.0"))
    assert project.check().verdict == "fail"
    report = meanwhile(project, minor(UNCROSSED)).check()
    assert (report.of(RULE), report.verdict) == ([], "pass")


def test_a_check_that_the_tip_gained_applies(project):
    project.change(SOUND.but(manifest=UNCROSSED), minor(UNCROSSED, THINNED, version="1.2.0"))
    assert project.check().verdict == "pass"
    assert meanwhile(project, minor(MANIFEST)).check().subjects(RULE) == {CELL: "error"}


def test_the_tips_own_rows_count_towards_its_checks(project):
    project.change(SOUND.but(manifest=UNCROSSED), minor(UNCROSSED, THINNED, version="1.2.0"))
    assert meanwhile(project, minor(MANIFEST, ROWS + fresh(IN_CELL[:1]))).check().verdict == "pass"


@pytest.mark.parametrize(("rows", "levels"), [(edited(ROWS), set()), (sound_rows(201), {"error"})])
def test_a_field_that_the_tip_requires_is_asked_of_added_rows_only(project, rows, levels):
    project.change(SOUND, minor(MANIFEST, rows, version="1.2.0"))
    tip = minor({**MANIFEST, "required": ["text", "source"]}, [row | {"source": "team"} for row in ROWS])
    report = meanwhile(project, tip).check()
    assert (report.levels("row-schema"), report.of(RULE)) == (levels, [])


def test_held_out_files_that_the_tip_declared_apply(project):
    project.change(SOUND, minor(MANIFEST, edited(ROWS, text="Something else."), version="1.2.0"), others=TRAINING)
    report = meanwhile(project, minor(HELD_OUT)).check()
    assert errors(report) == {("contamination", None)} and report.of(RULE)[0]["path"] == f"{FOLDER}/rows.jsonl"


def test_a_group_that_the_tip_dropped_takes_no_new_rows(project):
    project.change(SOUND, minor(MANIFEST, ROWS + fresh(IN_CELL[:1]), version="1.2.0"))
    tip = minor(language(targets={"en": 50, "tr": 50}), regrouped(ROWS, de="tr"))
    assert meanwhile(project, tip).check().subjects("row-schema") == {"language=de": "error"}


def test_loosening_one_check_does_not_shed_another_that_the_tip_gained(project):
    project.change(SOUND, minor(UNCROSSED, sound_rows(201), version="1.2.0"))
    tip = minor({**MANIFEST, "required": ["text", "source"]}, [row | {"source": "team"} for row in ROWS])
    assert meanwhile(project, tip).check().levels("row-schema") == {"error"}


def test_rows_that_come_with_a_first_manifest_are_judged_by_it_alone(project):
    rows = tagged(ROWS + fresh(ROWS[:1], language="fr"))
    base = SOUND.but(rows=tagged(ROWS), manifest=None)
    report = project.change(base, minor(language(pairwise=False, targets=None), rows)).check()
    assert report.of(RULE) == report.of("pairwise-minimum") == []


def turkish(n):
    """Only n of the 50 Turkish rows are left, and the others are English: each is half a point."""
    moved = [row for row in ROWS if row["language"] == "tr"][n:]
    return [row | {"language": "en"} if row in moved else row for row in ROWS]


@pytest.mark.parametrize(
    ("left", "bullet", "level"),
    [
        (16, "- On language, tr is 13%.", "warning"),
        (15, "- On language, tr is 13%.", "error"),
        (15, "- On  language: tr is\n  13%", "error"),
        (15, "- On language, tr is 13%.\n- It is small.", "error"),
        (15, "- On language, tr is 7.5%.", "warning"),
        (28, "- On language, tr is 13%.", "warning"),
    ],
)
def test_a_limitation_documents_a_deviation_only_as_deep_as_it_was(project, left, bullet, level):
    base = SOUND.but(rows=turkish(26), limitations="- On language, tr is 13%.")
    report = project.change(base, minor(MANIFEST, turkish(left), limitations=bullet)).check()
    assert report.subjects("representation")["language=tr"] == level
    assert ("reword" in report.says("representation")) == (level == "error")


@pytest.mark.parametrize(("moved", "level"), [(1, "warning"), (4, "error")])
def test_a_patch_may_thin_a_cell_but_not_empty_it(project, moved, level):
    """As many English rows move the other way, so no share shifts."""
    base = SOUND.but(rows=[row for row in ROWS if row not in IN_CELL[4:]])
    english = [row for row in ROWS if (row["language"], row["channel"]) == ("en", "chat")][:moved]
    rows = [
        row | {"channel": "chat"} if row in IN_CELL[:moved] else row | {"channel": "voice"} if row in english else row
        for row in base.rows
    ]
    report = project.change(base, base.next("1.0.1", rows=rows)).check()
    assert (report.required, report.subjects("pairwise-minimum")) == ("patch", {CELL: level})
