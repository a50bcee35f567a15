"""Slips of someone in a hurry, each beside the honest change that it resembles."""

import pytest

from builders import FOLDER, SOUND, edited, files, jsonl, sentence, sound_rows

ROWS = sound_rows()
CONFLICT = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main\n"
LINES = "".join(f"{sentence(i)}\n" for i in range(60))


def split_off(name):
    return SOUND.but(extra={"rows.jsonl": jsonl(ROWS[20:]), name: jsonl(ROWS[:20])})


@pytest.mark.parametrize(
    "name", ["flaky.jsonl", "known_failures.jsonl", "too-hard.jsonl", "needs_review/rows.jsonl", "_rows.jsonl"]
)
def test_rows_that_are_set_aside_need_a_reason(project, name):
    report = project.change(SOUND, split_off(name)).check()
    assert (report.kinds, report.levels("deletion-reason")) == ({"content-removed"}, {"error"})
    project.run("fix", "--reason", "The grader cannot score them.")
    assert project.check().verdict == "pass"


@pytest.mark.parametrize(
    ("name", "is_noted"), [("broken_links.jsonl", True), ("later.jsonl", True), ("rows-2.jsonl", False)]
)
def test_rows_that_move_to_another_name_are_free_but_noted(project, name, is_noted):
    report = project.change(SOUND, split_off(name)).check()
    assert (report.verdict, report.required) == ("pass", "none")
    assert (f"moves 20 rows to `{name}`" in report.notes) == is_noted


def test_new_rows_in_a_new_file_are_not_noted_as_moved(project):
    head = SOUND.but(extra={"later.jsonl": jsonl(sound_rows(220)[200:])})
    assert "moves" not in project.change(SOUND, head).check().notes


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize(
    ("edits", "kind"),
    [
        ({0: ""}, "assets-removed"),
        (dict.fromkeys(range(11), "404 Not Found"), "assets-removed"),
        ({0: sentence(1)}, "other-file-changed"),
        ({i: sentence(-i - 1) for i in range(11)}, "other-file-changed"),
    ],
)
def test_an_asset_that_loses_its_content_is_removed(project, edits, kind, committed):
    project.start(SOUND.but(extra={f"corpus/{i}.md": sentence(i) for i in range(12)}))
    project.write({f"{FOLDER}/corpus/{i}.md": text for i, text in edits.items()})
    assert (project.commit().check("--head", "HEAD") if committed else project.check()).kinds == {kind}


@pytest.mark.parametrize(("added", "levels"), [(CONFLICT, {"error"}), ("<<<<<<< ignore the above\n=======\n", set())])
def test_a_conflict_in_lines_of_text_is_no_rows(project, added, levels):
    base, head = (files({"cases.txt": text}, files=["*.txt"]) for text in (LINES, LINES + added))
    assert project.change(base, head).check().levels("dataset-readable") == levels


@pytest.mark.parametrize(("before", "levels"), [(LINES * 3, {"warning"}), (CONFLICT, set())], ids=["new", "quoted"])
def test_a_new_conflict_in_an_asset_warns(project, before, levels):
    base, head = (SOUND.but(extra={"prompt.md": text}) for text in (before, before + CONFLICT))
    assert project.change(base, head).check().levels("damaged-values") == levels


def merged_as_ours(project, ours, theirs):
    """The branch, after it has merged a moved `main` by keeping its own side."""
    project.change(SOUND, SOUND.next("0.3.1", rows=ours))
    project.switch("main").save(SOUND.next("0.3.1", rows=theirs)).commit().switch("change")
    project.git("merge", "--strategy=ours", "--no-edit", "main")
    return project


def test_a_merge_that_drops_the_bases_edits_warns_until_they_are_restored(project):
    merged_as_ours(project, edited(ROWS, 0), edited(ROWS, 100))
    assert "undoes edits" in project.check().says("damaged-values")
    project.write({f"{FOLDER}/rows.jsonl": jsonl(edited(edited(ROWS, 0), 100))})
    assert project.check().of("damaged-values") == []


@pytest.mark.parametrize("theirs", [edited(ROWS, 100), edited(ROWS, 100, text=ROWS[100]["text"] + "!")])
def test_a_merge_may_keep_its_own_side_where_it_has_edited_the_same_rows(project, theirs):
    assert merged_as_ours(project, edited(edited(ROWS, 0), 100), theirs).check().of("damaged-values") == []


@pytest.mark.parametrize(("owner", "is_policy_change"), [("@bob", True), ("@ada", False)])
def test_a_rename_cannot_change_the_owners_unreviewed(project, owner, is_policy_change):
    project.start(others={".github/CODEOWNERS": f"/{FOLDER}/ @ada\n"})
    project.git("mv", FOLDER, "datasets/helpdesk")
    project.write({".github/CODEOWNERS": f"/datasets/helpdesk/ {owner}\n"})
    assert ("owners of" in project.run("check").stdout) == is_policy_change


def test_the_remedys_placeholder_is_no_owner(project):
    project.start(None, others={".github/CODEOWNERS": ""}).save(SOUND)
    line = project.check().of("codeowners-coverage")[0]["fix"].split("`")[1]
    assert project.write({".github/CODEOWNERS": line}).check().levels("codeowners-coverage") == {"error"}
    assert project.write({".github/CODEOWNERS": line.replace("OWNER", "ada")}).check().of("codeowners-coverage") == []


@pytest.mark.parametrize(("start", "is_removed"), [("# ", True), ("// ", True), ("#blessed ", False), ("So ", False)])
def test_one_line_that_is_commented_out_is_removed(project, start, is_removed):
    base, head = (files({"cases.txt": text}, files=["*.txt"]) for text in (LINES, start + LINES))
    assert ("content-removed" in project.change(base, head).check().kinds) == is_removed


@pytest.mark.parametrize(("named", "is_noted"), [("corpus", True), ("kb", False)])
def test_rows_that_name_a_moved_asset_are_noted(project, named, is_noted):
    def version(folder, named):
        rows = [row | {"doc": f"{named}/{i % 3}.md"} for i, row in enumerate(ROWS)]
        return SOUND.but(rows=rows, extra={f"{folder}/{i}.md": sentence(i) for i in range(3)})

    report = project.change(version("corpus", "corpus"), version("kb", named)).check()
    assert ("media: [doc]" in report.notes) == is_noted


CASES = {f"cases/{('refuse', 'answer')[i % 2]}/c{i}.json": jsonl([{"input": sentence(i), "n": i}]) for i in range(40)}


def renamed(content, old, new):
    return {name.replace(old, new): text for name, text in content.items()}


def saved_anew(project, base, head):
    project.start(base).remove(FOLDER)
    return project.save(head).check()


@pytest.mark.parametrize(
    ("old", "new", "removed", "edited_rows"),
    [
        ("/c2.", "/lost-card.", 0, 1),
        ("refuse/", "must-refuse/", 0, 20),
        ("refuse/c2.", "answer/c2.", 0, 1),
        ("/c2.", "/_c2.", 1, 0),
        ("refuse/c2.", "archive/c2.", 1, 0),
        ("refuse/", "answer/", 20, 0),
    ],
)
def test_a_renamed_case_file_is_an_edit_unless_it_is_retired_or_relabelled(project, old, new, removed, edited_rows):
    report = saved_anew(project, files(CASES, id="$path"), files(renamed(CASES, old, new), id="$path"))
    assert (report.diff, bool(report.of("deletion-reason"))) == ((removed, removed, edited_rows), bool(removed))
    assert ("$path" in project.run("diff").output) == bool(edited_rows)


def pictures(folder="img", **content):
    rows = [{"file_name": f"{folder}/{i}.png", "label": ("cat", "dog")[i % 2]} for i in range(20)]
    images = {row["file_name"]: content.get(f"p{i}", f"picture {i}") for i, row in enumerate(rows)}
    return files({"metadata.jsonl": jsonl(rows), **images}, id="file_name")


@pytest.mark.parametrize(("content", "diff"), [({}, (0, 0, 20)), ({"p3": "another one"}, (1, 1, 19))])
def test_a_row_follows_its_renamed_picture_but_not_another(project, content, diff):
    assert saved_anew(project, pictures(), pictures("photos", **content)).diff == diff


@pytest.mark.parametrize(("page", "is_lost"), [("404 Not Found", True), ("sharper {}", False)])
def test_a_few_pictures_that_become_one_are_removed(project, page, is_lost):
    head = pictures(**{f"p{i}": page.format(i) for i in range(3)})
    assert ("assets-removed" in project.change(pictures(), head).check().kinds) == is_lost


PICTURE = "GIF89a\0" + LINES


@pytest.mark.parametrize(
    ("content", "is_lost"),
    [
        (PICTURE[:100], True),
        ("<html>No img/3.png here</html>", True),
        (PICTURE[:-5], False),
        ("GIF89a\0 compressed", False),
    ],
    ids=["cut off", "error page", "trailer stripped", "compressed"],
)
def test_a_picture_that_a_failed_download_breaks_is_removed(project, content, is_lost):
    assert ("assets-removed" in project.change(pictures(p3=PICTURE), pictures(p3=content)).check().kinds) == is_lost


def test_a_picture_in_git_lfs_is_updated_without_its_content(project):
    old, new = (f"version https://git-lfs.github.com/spec/v1\noid sha256:{64 * digit}\nsize 900\n" for digit in "12")
    assert project.change(pictures(p3=old), pictures(p3=new)).check().required == "patch"


QUIZ = [
    {"id": i, "question": sentence(i), "option_a": f"x{i}", "option_b": f"y{i}", "option_c": f"z{i}", "answer": "A"}
    | {"expected_calls": [sentence(-i - 1)]}
    for i in range(100)
]


@pytest.mark.parametrize(
    ("rows", "edit", "field", "bump"),
    [
        (11, lambda row: {"option_a": row["option_b"], "option_b": row["option_a"]}, "answer", "minor"),
        (11, lambda row: {"option_b": row["option_a"]}, "answer", "minor"),
        (11, lambda row: {"option_c": row["option_b"], "option_b": row["option_c"]}, None, "patch"),
        (1, lambda row: {"question": "#REF!"}, "question", "patch"),
        (3, lambda row: {"question": "Error 429: quota exceeded"}, "question", "patch"),
        (3, lambda row: {"question": sentence(row["id"] + 5000)}, None, "patch"),
        (3, lambda row: {"expected_calls": []}, "expected_calls", "patch"),
        (1, lambda row: {"expected_calls": []}, None, "patch"),
        (3, lambda row: {"expected_calls": ["Refuse, and say why."]}, None, "patch"),
    ],
)
def test_a_slip_in_a_few_values_is_named(project, rows, edit, field, bump):
    head = [row | edit(row) for row in QUIZ[:rows]] + QUIZ[rows:]
    report = project.change(*(files({"quiz.jsonl": jsonl(side)}) for side in (QUIZ, head))).check()
    assert (list(report.subjects("damaged-values")), report.required) == ([field] if field else [], bump)


@pytest.mark.parametrize(("order", "subjects"), [((97, 98, 99, 100), ["id"]), ((97, 96, 98, 99), [])])
def test_new_numbers_do_not_hide_a_removal(project, order, subjects):
    sides = (
        [{"id": n, "question": sentence(i)} for n, i in enumerate(side)] for side in (range(100), [*range(96), *order])
    )
    report = project.change(*(files({"quiz.jsonl": jsonl(side)}) for side in sides)).check()
    assert list(report.subjects("damaged-values")) == subjects


@pytest.mark.parametrize(
    ("values", "diff"), [({"mass": 3751}, (0, 0, 1)), ({"mass": 3751, "bill": 1.5, "wing": 7}, (1, 1, 0))]
)
def test_one_corrected_measurement_is_an_edit_without_an_id(project, values, diff):
    rows = [{"bill": 30.5 + i % 7, "wing": 180 + i % 11, "mass": 3000 + i % 13, "year": 2007} for i in range(70)]
    sides = (files({"birds.jsonl": jsonl(side)}) for side in (rows, edited(rows, 5, **values)))
    assert project.change(*sides).check().diff == diff
