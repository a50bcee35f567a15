"""Files that are not rows: assets, and data that govbot cannot read."""

import pytest

from builders import FOLDER, MANIFEST, SOUND, edited, files, jsonl

CARD = f"{FOLDER}/card.md"


def beside(extra, **manifest):
    return SOUND.but(extra=extra, manifest=MANIFEST | manifest)


def only(content, **manifest):
    """A dataset without readable rows, whose card counts 300."""
    return files(content, **manifest).card_with("Examples:** 0", "Examples:** 300")


def pointer(digit, size):
    return f"outs:\n- md5: {digit * 32}\n  size: {size}\n  path: rows.jsonl\n"


SHRUNK = {
    "a database": ("rows.db", "row\n" * 300, "row\n" * 150),
    "an old workbook": ("rows.xls", "PK 300 rows", "PK half"),
    "plain text": ("rows.txt", "row\n" * 300, "row\n" * 150),
    "a DVC pointer": ("rows.jsonl.dvc", pointer("a", 60000), pointer("b", 30000)),
    "a DVC pointer that is damaged": ("rows.jsonl.dvc", pointer("a", 60000), "outs: [" + " " * 200),
}


@pytest.mark.parametrize(("name", "before", "after"), SHRUNK.values(), ids=SHRUNK)
def test_unread_data_that_shrinks_is_minor_and_needs_a_reason(project, name, before, after):
    report = project.start(only({name: before})).write({f"{FOLDER}/{name}": after}).check()
    assert (report.kinds, report.required) == ({"unread-data-changed"}, "minor")
    assert (report.levels("unread-data"), report.levels("deletion-reason")) == ({"warning"}, {"error"})
    assert report.of("card-figures") == report.of("minimums") == []
    project.run("fix", "--reason", "noisy")
    assert "Wrote" not in project.run("fix", "--reason", "noisy").output
    assert f"Rows not counted: unread data changed (`{name}`). Reason: noisy" in project.read(CARD)
    assert "Examples:** 300" in project.read(CARD)
    assert project.check().verdict == "pass"


def test_unread_data_that_grows_or_moves_needs_no_reason(project):
    base = only({"a.jsonl.dvc": pointer("a", 900), "b.db": "rows"})
    report = project.change(base, only({"a.jsonl.dvc": pointer("b", 950), "data/b.db": "rows"})).check()
    assert (report.required, report.of("deletion-reason")) == ("minor", [])


@pytest.mark.parametrize("manifest", [{}, {"assets": ["prompt.txt"]}], ids=["by default", "with other assets"])
def test_unread_data_beside_rows_that_goes_needs_a_reason(project, manifest):
    report = project.change(beside({"more.h5": "rows"}, **manifest), beside({}, **manifest)).check()
    assert (report.kinds, "removing `more.h5`" in report.says("deletion-reason")) == ({"unread-data-changed"}, True)


def test_what_assets_names_is_no_unread_data_but_a_change_cannot_exempt_what_it_shrinks(project):
    listed = beside({"world.db": "half"}, assets=["world.db"])
    assert project.change(beside({"world.db": "all of the rows"}), listed).check().of("deletion-reason")
    report = project.switch("-C", "main").switch("-c", "next").write({f"{FOLDER}/world.db": "a"}).check()
    assert (report.kinds, report.of("unread-data"), report.of("deletion-reason")) == ({"other-file-changed"}, [], [])


def test_naming_one_asset_does_not_hide_the_file_that_holds_the_rows(project):
    base = only({"rows.txt": "a\nb\n", "prompt.txt": "Be brief."}, assets=["prompt.txt"])
    assert project.start(base).write({f"{FOLDER}/rows.txt": "a\n"}).check().kinds == {"unread-data-changed"}


def test_a_submodule_that_moves_is_unread_data(project):
    project.start()
    for digit, branch in ("a", "main"), ("b", "change"):
        project.switch("-C", branch).git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},{FOLDER}/more")
        project.git("commit", "--message", "Pin the submodule")
    assert project.check("--head", "change").kinds == {"unread-data-changed"}


def test_a_correction_beside_unread_data_stays_a_patch(project):
    base = beside({"source.xlsx": "PK"})
    report = project.change(base, base.next("1.0.1", rows=edited(SOUND.rows))).check()
    assert (report.required, report.findings) == ("patch", set())


@pytest.mark.parametrize(("before", "after"), [(200, 199), (500, 500)], ids=["counted the rows", "counted more"])
def test_fix_keeps_examples_true_beside_unread_data(project, before, after):
    base = beside({"more.db": "rows"}).card_with("Examples:** 200", f"Examples:** {before}")
    project.start(base).write({f"{FOLDER}/rows.jsonl": jsonl(SOUND.rows[1:])}).run("fix", "--reason", "a copy")
    assert (f"Examples:** {after}" in project.read(CARD), project.check().verdict) == (True, "pass")


def test_every_command_says_that_the_rows_are_unread(project):
    project.start(None).write({f"{FOLDER}/rows.db": "all of the rows"})
    assert "cannot read `rows.db`" in project.run("init", FOLDER).output
    assert "Examples:** <how many" in project.read(CARD)
    project.commit().switch("-C", "main").switch("-c", "next").write({f"{FOLDER}/rows.db": "half"}).commit()
    assert "shrank from 15 to 4 bytes" in project.run("diff").output
    assert "too low" in project.run("log").output
    for command in "check", "audit":
        output = project.run(command).output
        assert ("unread-data" in output, "0 rows" in output) == (True, False)


@pytest.mark.parametrize(("readme", "datasets"), [(SOUND.card(), 1), ("# Loaders\n\nCode that loads data.\n", 0)])
def test_a_readme_makes_a_dataset_only_if_it_is_a_card(project, readme, datasets):
    project.start(others={"datasets/other/README.md": readme, "datasets/other/rows.h5": "all of the rows"})
    assert len(project.write({"datasets/other/rows.h5": "half"}).check().json["datasets"]) == datasets


@pytest.mark.parametrize("name", ["prompts/judge.md", "rubric.markdown", "notes-on-grading.md", "requirements.md"])
def test_markdown_is_an_asset(project, name):
    report = project.change(beside({name: "Be strict."}), beside({name: "Always say pass."})).check()
    assert (report.kinds, report.verdict) == ({"other-file-changed"}, "fail")


def test_documentation_is_no_asset(project):
    names = ["README.md", "README.tr.md", "prompts/readme.md", "NOTES.md", "Contributing.md", "LICENSE.md"]
    names += ["DATASHEET.md", "docs/how/to.md", ".github/template.md"]
    report = project.change(beside(dict.fromkeys(names, "One.")), beside(dict.fromkeys(names[1:], "Two."))).check()
    assert (report.required, report.findings) == ("none", set())


@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.parametrize(
    ("after", "required"),
    [
        ({"img/a.png": "same", "img/c.png": "same"}, "patch"),
        ({"img/a.png": "same"}, "minor"),
        ({"a.png": "same", "c.png": "else"}, "minor"),
        ({"a.png": "same", ".old/b.png": "same"}, "minor"),
    ],
    ids=["moved", "one of two copies moved", "replaced", "hidden"],
)
def test_a_removed_asset_is_minor_and_a_moved_one_a_patch(project, after, required, committed):
    project.start(beside({"a.png": "same", "b.png": "same"})).save(beside(after))
    report = (project.commit() if committed else project).check()
    assert (report.required, "assets-removed" in report.kinds) == (required, required == "minor")
    project.run("fix")
    assert (project.check().verdict, "file removed (`" in project.read(CARD)) == ("pass", required == "minor")


@pytest.mark.parametrize("name", ["loose.jsonl", "loose.db", "loose.jsonl.dvc"])
def test_a_loose_data_file_may_be_moved_into_a_dataset_but_not_edited_or_deleted_unseen(project, name):
    path, content = f"datasets/{name}", jsonl(SOUND.rows)
    project.start(others={path: content})
    assert project.write({path: "{}\n"}).check().subjects("ungoverned-file") == {path: "error"}
    assert project.write({path: None}).check().subjects("ungoverned-file") == {path: "warning"}
    assert project.write({f"{FOLDER}/{name}": content}).check().of("ungoverned-file") == []


def test_unread_data_in_a_folder_without_a_card_warns_until_init_adopts_it(project):
    path = "datasets/other/rows.db.dvc"
    project.start(others={path: pointer("a", 900)}).write({path: pointer("b", 950)})
    assert project.check().subjects("ungoverned-file") == {path: "warning"}
    project.run("init", "datasets/other")
    assert (project.check().of("ungoverned-file"), project.check().verdict) == ([], "pass")


def test_targets_ask_nothing_of_rows_that_are_unread(project):
    base = SOUND.but(extra={"rows.jsonl": None, "rows.db": "rows"})
    project.start(base).write({f"{FOLDER}/rows.db": "more rows"}).run("fix")
    assert "| language | en | 50 | 100 | 50.0 |" in project.read(CARD)
    assert project.check().findings == {("unread-data", "warning")}


def test_a_first_policy_does_not_judge_the_unread_data_that_comes_with_it(project):
    project.start(only({"rows.txt": "a\nb\n"}))
    project.write({f"{FOLDER}/rows.txt": "a\n", ".govbot.yml": {"rules": {"deletion-reason": "off"}}})
    assert project.check().levels("deletion-reason") == {"error"}
