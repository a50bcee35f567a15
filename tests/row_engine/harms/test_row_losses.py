"""Lost groups, replaced labels, keys inside lists, repairs and copies, each beside its honest neighbour."""

import pytest

from builders import FOLDER, MANIFEST, SOUND, dropping, edited, files, jsonl, sound_rows, table
from govbot.dataset.folder import Folder
from govbot.dataset.versions import read_rows
from govbot.repo.repository import Repository
from govbot.repo.trees import WorkingTree

ROWS = SOUND.rows
GERMAN = [row for row in ROWS if row["language"] == "de"]
OTHERS = [row for row in ROWS if row["language"] != "de"]
OPEN = SOUND.but(manifest={"axes": {"language": {"optional": True}}})


def reason(report, kind):
    (found,) = (reason["message"] for reason in report.dataset["bump"]["reasons"] if reason["kind"] == kind)
    return found


def changed(rows, n, **values):
    return [row | values for row in rows[:n]] + rows[n:]


def fixed(project):
    """Follows the remedy, and returns the card."""
    project.run("fix", "--reason", "They were noisy")
    assert not {rule for rule, _ in project.check().findings} & {"version-bump", "deletion-reason", "changelog-entry"}
    return project.read(f"{FOLDER}/card.md")


@pytest.mark.parametrize(
    "german, lost",
    [
        ([], "50 removed"),
        (dropping(GERMAN, "language"), "50 left without a group"),
        (changed(GERMAN, 24, language="en")[:24], "26 removed"),
        (changed(GERMAN, 25, language="en")[:25], None),
        (changed(GERMAN, 50, language="de-DE"), None),
        (GERMAN[:1], None),
    ],
    ids=["removed", "blanked", "mostly removed", "half merged", "renamed", "one row stays"],
)
def test_a_group_is_lost_when_most_of_its_rows_go(project, german, lost):
    report = project.change(OPEN, OPEN.but(rows=OTHERS + german)).check()
    assert report.required == ("major" if lost else "minor")
    assert not lost or reason(report, "group-lost") == f"`language=de` lost all of its 50 rows ({lost})"


@pytest.mark.parametrize("n, targets, lost", [(7, None, False), (8, None, True), (1, 1, True), (1, 0, False)])
def test_a_small_group_counts_only_with_a_target(project, n, targets, lost):
    axis = {} if targets is None else {"targets": {"en": 70 - targets, "tr": 30, "de": targets}}
    base = SOUND.but(rows=OTHERS + GERMAN[:n], manifest={"axes": {"language": axis}})
    assert ("group-lost" in project.change(base, OPEN.but(rows=OTHERS)).check().kinds) == lost


def test_a_rename_that_the_manifest_does_not_know_yet_loses_no_group(project):
    head = SOUND.but(rows=OTHERS + changed(GERMAN, 50, language="de-DE"))
    assert "group-lost" not in project.change(SOUND, head).check().kinds


def test_dropping_the_field_of_an_optional_axis_loses_its_groups(project):
    base = OPEN.but(rows=dropping(OTHERS, "language") + GERMAN)
    assert "group-lost" in project.change(base, base.but(rows=dropping(base.rows, "language"))).check().kinds


def test_fix_diff_and_log_name_a_lost_group(project):
    project.change(OPEN, OPEN.but(rows=OTHERS))
    card = fixed(project)
    assert "v2.0.0" in card and "50 removed; group lost (`language=de`)." in card
    assert "lost all of its 50 rows" in project.run("diff").stdout
    assert "lost all of its 50 rows" in project.run("log", FOLDER).stdout


def with_field(name, value):
    return [row | {name: value(i)} for i, row in enumerate(ROWS)]


@pytest.mark.parametrize(
    "name, value, manifest, policy, is_label",
    [
        ("intent", lambda i: f"class {i % 20}", {}, None, True),
        ("intent", lambda i: f"class {i % 21}", {}, None, False),
        ("system", lambda i: "Be brief. " * 10, {}, None, False),
        ("intent", str, {"labels": {"intent": {}}}, None, True),
        ("intent", str, {}, {"metrics": {"right": {"equals": "intent"}}}, True),
        ("Expected Output", str, {}, None, True),
        ("gold_sql", lambda i: f"select {i} " * 20, {}, None, True),
        ("question", str, {}, None, False),
    ],
)
def test_what_a_label_is(project, name, value, manifest, policy, is_label):
    base = SOUND.but(rows=with_field(name, value), manifest=MANIFEST | manifest)
    report = project.change(base, base.but(rows=changed(base.rows, 11, **{name: "new"})), policy).check()
    assert report.required == ("minor" if is_label else "patch")


@pytest.mark.parametrize(
    "before, after, required",
    [
        ("hold", " Hold", "patch"),
        ({"n": [1]}, {"n": [1.0]}, "patch"),
        ("", "hold", "patch"),
        ("hold", "", "minor"),
        ({"n": 1}, {"n": 2}, "minor"),
    ],
)
def test_respelling_or_filling_in_a_label_replaces_none(project, before, after, required):
    rows = with_field("answer", lambda i: before if i < 30 else after)
    head = SOUND.but(rows=changed(rows, 30, answer=after))
    assert project.change(SOUND.but(rows=rows), head).check().required == required


@pytest.mark.parametrize("total, n, many", [(200, 10, False), (200, 11, True), (1000, 20, False), (1000, 21, True)])
def test_the_limits_of_label_changes(project, total, n, many):
    base = SOUND.but(rows=sound_rows(total))
    report = project.change(base, base.but(rows=changed(base.rows, n, label="new"))).check()
    assert ("many-labels-changed" in report.kinds) == many


def test_a_large_part_does_not_hide_a_small_ones_labels(project):
    rows = sound_rows(1000)
    base, head = (
        files({"train.jsonl": jsonl(rows[50:]), "test.jsonl": jsonl(test)})
        for test in (rows[:50], changed(rows[:50], 11, label="new"))
    )
    assert "11 of 50 rows in `test`" in reason(project.change(base, head).check(), "many-labels-changed")


def test_a_short_question_is_no_label_just_because_each_part_is_small(project):
    def parts(rows):
        return files({f"{n}.jsonl": jsonl(rows[n::20]) for n in range(20)}, parts="$path")

    reworded = [row | {"text": f"New {i}"} for i, row in enumerate(ROWS[:20])] + ROWS[20:]
    assert project.change(parts(ROWS), parts(reworded)).check().required == "patch"


def test_groups_that_swap_rows_are_label_changes(project):
    swap = {"chat": "voice", "voice": "chat"}
    project.change(SOUND, SOUND.but(rows=[row | {"channel": swap[row["channel"]]} for row in ROWS[:16]] + ROWS[16:]))
    said = "16 of 200 rows changed label or group (`channel`); a patch may change 10"
    assert reason(project.check(), "many-labels-changed") == said
    assert "labels changed (`channel`)." in fixed(project)


def test_the_facts_keep_each_replacement_with_its_rows(project):
    project.save(SOUND.but(folder="old"))
    project.save(SOUND.but(folder="new", rows=edited(changed(ROWS, 3, label="new"), 5, language="en")))
    tree = WorkingTree(Repository(project.path))
    (part,) = read_rows(Folder(tree, "old"), Folder(tree, "new")).comparison.diff.parts
    assert [(change.field, change.is_axis, change.old, change.new, change.rows) for change in part.label_changes] == [
        ("label", False, "refund", "new", ("r001", "r002")),
        ("label", False, "other", "new", ("r000",)),
        ("language", True, "tr", "en", ("r005",)),
    ]


CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": None}]
RENAMED = [{"role": turn["role"], "text": turn["content"]} for turn in CHAT]


@pytest.mark.parametrize(
    "before, after, required",
    [
        (lambda i: CHAT, lambda i: RENAMED, "major"),
        (lambda i: CHAT if i else [], lambda i: RENAMED if i else [], "major"),
        (lambda i: CHAT, lambda i: CHAT if i else RENAMED, "patch"),
        (lambda i: [], lambda i: [] if i else CHAT, "patch"),
        (lambda i: [] if i else CHAT, lambda i: [], "patch"),
    ],
    ids=["renamed", "renamed beside an empty list", "one row", "a first object", "the last object"],
)
def test_keys_inside_lists(project, before, after, required):
    base, head = (SOUND.but(rows=with_field("turns", turns)) for turns in (before, after))
    assert project.change(base, head).check().required == required


BROKEN = {
    "rows.jsonl": (jsonl, "{oops\n" + jsonl(ROWS)),
    "rows.csv": (table, table(ROWS) + "r999,a,b,c,d,e,f\n"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_repair_lists_the_rows_and_fields_that_it_loses(project, name):
    write, broken = BROKEN[name]
    base, mended, cut = (
        SOUND.but(extra={"rows.jsonl": None, name: text})
        for text in (broken, write(sound_rows(201)), write(dropping(ROWS[3:], "label")))
    )
    assert project.change(base, mended).check().kinds == {"base-unreadable"}
    report = project.save(cut).check()
    assert report.kinds == {"base-unreadable", "rows-removed", "required-field-removed"}
    assert "3 rows" in report.says("deletion-reason")
    assert "- r002" in project.run("diff").stdout
    assert "3 removed" in fixed(project)


@pytest.mark.parametrize(
    ("keys", "kinds"),
    [({"axes": {"language": {}}}, {"axis-removed"}), ({"id": "text"}, {"id-changed"}), ({"id": None}, set())],
)
def test_a_repair_is_held_to_the_bases_manifest(project, keys, kinds):
    manifest = {key: value for key, value in (SOUND.manifest | keys).items() if value}
    report = project.change(SOUND.but(extra={"rows.jsonl": "{"}), SOUND.but(manifest=manifest)).check()
    assert (report.kinds - {"base-unreadable"}, report.required) == (kinds, "major" if kinds else "minor")


@pytest.mark.parametrize(("text", "diff"), [("환불해 주세요", (0, 0, 1)), ("배송이 늦어요", (1, 1, 0))])
def test_correcting_the_spacing_of_a_row_without_an_id_is_an_edit(project, text, diff):
    base, head = (files({"rows.csv": f"text\n안녕하세요\n{row}\n감사합니다\n"}) for row in ("환불 해주세요", text))
    assert project.change(base, head).check().diff == diff


def test_mending_a_row_without_an_id_removes_none(project):
    base, head = (files({"rows.csv": f"q,a\nOne,1\n{rest}"}) for rest in ("Two\nlines, long,2\n", "Whole new row,2\n"))
    assert project.change(base, head).check().kinds == {"base-unreadable"}


RARE = [row for row in ROWS if (row["language"], row["channel"]) == ("de", "voice")]
THIN = SOUND.but(rows=[row for row in ROWS if row not in RARE[1:]])


@pytest.mark.parametrize("manifest", [MANIFEST, MANIFEST | {"text": "text"}], ids=["plain", "text"])
def test_copies_close_no_gap_and_new_examples_do(project, manifest):
    base, copies = THIN.but(manifest=manifest), [RARE[0] | {"id": f"c{i}"} for i in range(24)]
    report = project.change(base, base.next("1.1.0", rows=copies + base.rows)).check()
    (finding,) = report.of("duplicate-rows")
    assert finding["message"].startswith("24 rows") and "`c0`" in finding["message"]
    assert report.subjects("pairwise-minimum") == {"channel=voice,language=de": "error"}
    assert "copies" in report.says("representation") and report.counts("language")["de"] == 50
    assert project.save(base.next("1.1.0", rows=RARE[1:] + base.rows)).check().findings == set()


NEW = ROWS[0] | {"id": "new", "text": "Something else"}
CHATS = [{"id": i, "turns": [{"content": f"Hi {i}"}]} for i in range(40)]
BARE = dropping(ROWS, "text", "label", "channel")
TWINS = [*ROWS, ROWS[0] | {"id": "twin"}]


@pytest.mark.parametrize(
    "before, after, copies",
    [
        (ROWS, [*ROWS, NEW, NEW | {"id": "again"}], 1),
        (ROWS, [*ROWS, dict(reversed((ROWS[9] | {"id": "new"}).items()))], 1),
        (CHATS, [*CHATS, CHATS[7] | {"id": 99}], 1),
        (dropping(ROWS, "id"), dropping(TWINS, "id"), 1),
        (ROWS, [*ROWS, ROWS[0] | {"id": "new", "language": "tr"}], 0),
        (ROWS, [*ROWS, ROWS[0] | {"id": "new", "label": "refund"}], 0),
        (BARE, [*BARE, BARE[0] | {"id": "new"}], 0),
        (TWINS, [row | {"id": f"new-{row['id']}"} for row in TWINS], 0),
    ],
    ids=["of an added row", "keys reordered", "no text field", "no id", "group", "label", "only groups", "new ids"],
)
def test_what_a_copy_is(project, before, after, copies):
    found = project.change(OPEN.but(rows=before), OPEN.but(rows=after))
    assert [finding["message"][:6] for finding in found.check().of("duplicate-rows")] == ["1 row "] * copies
