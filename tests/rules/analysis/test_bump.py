"""A before and an after for each kind of the bump table."""

import pytest

from builders import MANIFEST, SOUND, dropping, edited, files, jsonl, sound_rows
from govbot_rules.core.bump_table import KINDS

ROWS = SOUND.rows
PATCH = SOUND.next("1.0.1", rows=edited(SOUND.rows))

ROWS, MORE = SOUND.rows, sound_rows(202)
AXES = MANIFEST["axes"]


def rows(content):
    return SOUND.but(rows=content)


def manifest(**keys):
    return SOUND.but(manifest=MANIFEST | keys)


def every(**values):
    return rows([row | values for row in ROWS])


def first(n, **values):
    return rows([row | values for row in ROWS[:n]] + ROWS[n:])


def reworded(n):
    return rows([row | {"text": f"{row['text']} Thanks."} for row in ROWS[:n]] + ROWS[n:])


OPEN = manifest(axes={"language": {}})
SPLIT = {"train.jsonl": jsonl(ROWS[:100]), "test.jsonl": jsonl(ROWS[100:])}

PAIRS = {
    "part-removed": (files(SPLIT), files({"train.jsonl": jsonl(ROWS)}), {"rows-removed", "many-rows-added"}),
    "axis-added": (manifest(axes={"language": AXES["language"]}), SOUND, set()),
    "axis-removed": (SOUND, manifest(axes={"language": AXES["language"]}), set()),
    "id-changed": (SOUND, manifest(id="text"), set()),
    "required-field-added": (SOUND, every(locale="x"), set()),
    "required-field-removed": (SOUND, rows(dropping(ROWS, "label")), set()),
    "field-type-changed": (SOUND, first(1, label=["refund"]), {"rows-modified"}),
    "unread-data-changed": (SOUND, SOUND.but(extra={"more.db": b"rows"}), set()),
    "assets-removed": (SOUND.but(extra={"prompt.txt": "Be brief."}), SOUND, set()),
    "group-lost": (
        SOUND,
        rows([row for row in ROWS if row["language"] != "de"]),
        {"group-removed", "rows-removed", "shares-shifted"},
    ),
    "dataset-added": (None, SOUND, set()),
    "base-unreadable": (SOUND.but(extra={"rows.jsonl": "{"}), SOUND, set()),
    "part-renamed": (
        files({"a.jsonl": jsonl(ROWS)}, parts="$path"),
        files({"b.jsonl": jsonl(ROWS)}, parts="$path"),
        set(),
    ),
    "part-added": (files(SPLIT), files(SPLIT | {"dev.jsonl": jsonl(MORE[-1:])}), {"rows-added"}),
    "optional-field-added": (SOUND, first(1, note="x"), set()),
    "optional-field-removed": (first(1, note="x"), SOUND, set()),
    "group-added": (OPEN, OPEN.but(rows=edited(ROWS, language="fr")), {"rows-modified"}),
    "group-removed": (OPEN.but(rows=edited(ROWS, language="fr")), OPEN, {"rows-modified"}),
    "rows-removed": (SOUND, rows(ROWS[1:]), set()),
    "content-removed": (SOUND, first(11, text="TODO"), {"rows-modified"}),
    "many-rows-added": (SOUND, rows(MORE), set()),
    "many-rows-modified": (SOUND, reworded(101), {"rows-modified"}),
    "many-labels-changed": (SOUND, first(11, label="new"), {"rows-modified"}),
    "answers-revealed": (
        SOUND,
        rows([row | {"text": f"{row['text']}: {row['label']}"} for row in ROWS[:11]] + ROWS[11:]),
        {"rows-modified"},
    ),
    "values-damaged": (
        SOUND,
        rows([row | {"text": f"{row['text']}\ufffd"} for row in ROWS[:11]] + ROWS[11:]),
        {"rows-modified"},
    ),
    "shares-shifted": (SOUND, first(3, language="de"), {"rows-modified"}),
    "manifest-changed": (SOUND, manifest(pair_similar=80), set()),
    "rows-added": (SOUND, rows(MORE[:-1]), set()),
    "rows-modified": (SOUND, reworded(100), set()),
    "other-file-changed": (SOUND, SOUND.but(extra={"prompt.txt": "Route it."}), set()),
}


def test_each_kind_has_a_pair():
    assert {*PAIRS, "dataset-removed"} == set(KINDS)


@pytest.mark.parametrize("kind", PAIRS)
def test_kind(project, kind):
    base, head, others = PAIRS[kind]
    report = project.change(base, head).check()
    assert (report.kinds, report.required) == ({kind, *others}, KINDS[kind])


def test_dataset_removed(project):
    report = project.start().remove(SOUND.folder).check()
    assert (report.kinds, report.required, report.diff, report.findings) == (
        {"dataset-removed"},
        "major",
        (0, 200, 0),
        set(),
    )


def test_a_shift_of_exactly_the_limit_is_a_patch(project):
    assert project.change(SOUND, first(2, language="de")).check().kinds == {"rows-modified"}


@pytest.mark.parametrize(
    "n, kinds", [(10, {"rows-modified"}), (11, {"rows-modified", "many-rows-modified", "many-labels-changed"})]
)
def test_ten_edits_are_never_many(project, n, kinds):
    head = [row | {"label": "new"} for row in ROWS[:n]] + ROWS[n:12]
    assert project.change(rows(ROWS[:12]), rows(head)).check().kinds == kinds


@pytest.mark.parametrize(
    "before, after, kind",
    [
        ({"a": 1}, {"a": 1, "b": {"c": 2}}, "required-field-added"),
        ({"a": 1, "b": 2}, {"a": 1}, "required-field-removed"),
    ],
)
def test_nested_fields_go_through_objects_and_lists(project, before, after, kind):
    project.change(every(meta=before, turns=[before]), every(meta=after, turns=[after]))
    (reason,) = (reason for reason in project.check().dataset["bump"]["reasons"] if reason["kind"] == kind)
    assert "`meta.b`" in reason["message"] and "`turns[].b`" in reason["message"]


def test_a_field_that_only_a_late_unchanged_row_has_is_not_new(project):
    """The sample of shared rows does not show it, so the rest must be read."""
    base = edited(sound_rows(3000), 2999, note=1)
    report = project.change(rows(base), rows(edited(base, 0, note=2))).check()
    assert (report.kinds, report.dataset["fields"]["modified"]) == ({"rows-modified"}, {"note": 1})
    assert project.save(rows(edited(base, 0, note="two"))).check().kinds == {"rows-modified", "field-type-changed"}


def test_required_gaining_a_name_is_major_and_losing_one_is_minor(project):
    report = project.change(SOUND, manifest(required=["text", "label"])).check()
    assert report.kinds == {"required-field-added"}
    assert project.save(manifest(required=["label"])).check().kinds == {"required-field-added", "manifest-changed"}
    assert project.save(manifest(required=[])).check().kinds == {"manifest-changed"}


def test_a_found_axis_counts_from_half_of_the_rows(project):
    def tagged(n):
        return files({"rows.jsonl": jsonl([{"id": i, "slice_tags": ["a:x"] * (i < n)} for i in range(8)])})

    assert "axis-added" not in project.change(tagged(0), tagged(3)).check().kinds
    assert "axis-added" in project.save(tagged(4)).check().kinds


def test_a_first_manifest_cannot_hide_what_happens_to_the_old_rows(project):
    """Its `files` matches nothing in the base, which is then read without it."""
    old = {"rows.jsonl": jsonl(ROWS)}
    head = files(old | {"new.jsonl": jsonl(dropping(ROWS[50:], "label"))}, files=["new.jsonl"])
    report = project.change(files(old), head).check()
    assert (report.required, report.diff) == ("major", (0, 50, 0))


def test_a_change_cannot_take_an_asset_out_of_the_manifest_as_it_edits_it(project):
    base = manifest(assets=["prompt.txt"]).but(extra={"prompt.txt": "one"})
    report = project.change(base, manifest(assets=[]).but(extra={"prompt.txt": "two"})).check()
    assert report.kinds == {"manifest-changed", "other-file-changed"}


def test_the_policy_can_change_a_kinds_bump(project):
    report = project.change(SOUND, rows(ROWS[1:]), {"bump": {"kinds": {"rows-removed": "major"}}}).check()
    assert (report.required, report.dataset["bump"]["next_version"]) == ("major", "2.0.0")


@pytest.mark.parametrize("folder", ["other/datasets/support", "datasets/helpdesk", "datasets/support-v2"])
def test_a_moved_or_renamed_dataset_is_compared_with_its_old_self(project, folder):
    report = project.change(SOUND, rows(ROWS[1:]).but(folder=folder)).check()
    assert (report.dataset["compared_with"], report.diff) == (SOUND.folder, (0, 1, 0))


@pytest.mark.parametrize("kept, renamed", [(100, True), (99, False)])
def test_half_of_the_rows_make_a_rename(project, kept, renamed):
    others = [row | {"text": f"Unrelated {row['id']}"} for row in ROWS[kept:]]
    report = project.change(SOUND, rows(ROWS[:kept] + others).but(folder="datasets/helpdesk")).check()
    assert len(report.json["datasets"]) == (1 if renamed else 2)


def test_sharing_only_ids_is_no_rename(project):
    other = files({"rows.jsonl": jsonl([{"id": row["id"], "sql": "select 1"} for row in ROWS])})
    assert len(project.change(SOUND, other.but(folder="datasets/sql")).check().json["datasets"]) == 2


def test_a_rename_keeps_the_old_names_overrides(project):
    policy = {"overrides": {"support": {"pairwise": {"min": 30}}, "pilot": {"pairwise": {"min": 0}}}}
    assert project.change(SOUND, SOUND.but(folder="datasets/pilot"), policy).check().of("pairwise-minimum")


def test_a_rename_cannot_pick_a_name_with_laxer_overrides(project):
    policy = {"overrides": {"pilot": {"rules": {"deletion-reason": "off"}, "reviews": {"minor": {"count": 0}}}}}
    report = project.change(SOUND, rows(ROWS[1:]).but(folder="datasets/pilot"), policy).check()
    assert (report.levels("deletion-reason"), report.dataset["approvals"]["needed"]) == ({"error"}, 2)


def test_a_first_manifest_cannot_call_the_rows_that_it_deletes_an_asset(project):
    base = files({"a.jsonl": jsonl(ROWS[:9]), "b.jsonl": jsonl(ROWS[9:]), "results.jsonl": jsonl(ROWS)})
    report = project.change(base, files({"a.jsonl": jsonl(ROWS[:9])}, assets="b.jsonl")).check()
    assert report.diff == (0, 191, 0)


@pytest.mark.parametrize(
    "base, head, tip, wanted",
    [
        (SOUND, PATCH, None, None),
        (SOUND, SOUND.next("2.0.0"), "1.5.0", None),
        (SOUND, PATCH.but(version="1.0.0"), None, "1.0.1"),
        (SOUND, PATCH.but(version="1.0.0"), "0.9.0", "1.0.1"),
        (SOUND, SOUND.but(version="0.5.0"), None, "1.0.0"),
        (None, SOUND, "1.2.0", "1.3.0"),
    ],
)
def test_the_next_version(project, base, head, tip, wanted):
    project.change(base, head)
    if tip:
        project.switch("main").save(SOUND.but(version=tip)).commit().switch("change")
    assert project.check().dataset["bump"]["next_version"] == wanted


@pytest.mark.parametrize(
    "base, head, kinds",
    [
        ({"id": "id"}, {"id": ["id", "text"]}, {"id-changed"}),
        ({"id": "id"}, {"id": "text", "pair_similar": 70}, {"id-changed", "manifest-changed"}),
        ({"pair_similar": 70}, {"pair_similar": 70, "id": "id"}, {"manifest-changed"}),
        (
            {"axes": {"channel": {}}},
            {"axes": {"channel": {"optional": True}, "label": {}}},
            {"axis-added", "manifest-changed"},
        ),
        (
            {"axes": {"channel": {}, "label": {}}},
            {"axes": {"channel": {}}, "pair_similar": 70},
            {"axis-removed", "manifest-changed"},
        ),
        (
            {"axes": {"channel": {}}},
            {"axes": {"channel": {"title": "Medium"}, "label": {}}},
            {"axis-added", "manifest-changed"},
        ),
    ],
)
def test_a_manifests_change_has_each_kind_that_applies(project, base, head, kinds):
    assert project.change(SOUND.but(manifest=base), SOUND.but(manifest=head)).check().kinds == kinds


@pytest.mark.parametrize("old, new, changed", [({}, {}, False), ({"id": "id"}, {"id": "text"}, True)])
def test_the_first_rows_change_the_id_only_if_it_is_declared_anew(project, old, new, changed):
    report = project.change(files({"a.jsonl": ""}, **old), files({"a.jsonl": jsonl(ROWS)}, **new)).check()
    assert ("id-changed" in report.kinds) == changed


def test_a_third_of_the_rows_is_not_many(project):
    assert project.change(SOUND, reworded(66)).check().kinds == {"rows-modified"}


def test_a_new_group_starts_from_no_share(project):
    base = SOUND.but(manifest={"axes": {"label": {}}})
    rows = [row | {"label": "new"} for row in ROWS[:3]] + ROWS[3:]
    assert "shares-shifted" in project.change(base, base.but(rows=rows)).check().kinds
