"""Changes that reach a dataset from outside: its media files elsewhere, and a new name that `overrides` lacks."""

import pytest

from builders import FOLDER, MANIFEST, SOUND, jsonl

CLIPS = {f"clips/{row['id']}.wav": f"RIFF {row['id']}" for row in SOUND.rows}
CLIP = next(iter(CLIPS))


def with_clips(form):
    if form == "metadata":
        rows = [row | {"file_name": clip} for row, clip in zip(SOUND.rows, CLIPS, strict=True)]
        return SOUND.but(extra={"rows.jsonl": None, "metadata.jsonl": jsonl(rows)})
    cells = CLIPS if form == "name" else [[clip] for clip in CLIPS]
    rows = [row | {"audio": cell} for row, cell in zip(SOUND.rows, cells, strict=True)]
    return SOUND.but(rows=rows, manifest=MANIFEST | {"media": ["audio"]})


@pytest.mark.parametrize("form", ["name", "list", "metadata"])
def test_a_media_file_outside_the_folder_edits_its_row(project, form):
    report = project.start(with_clips(form), others=CLIPS).write({CLIP: "RIFF other"}).check()
    assert (report.verdict, report.diff, report.dataset["approvals"]["needed"]) == ("fail", (0, 0, 1), 1)
    project.run("fix")
    assert project.check().verdict == "pass"


def test_such_a_file_cannot_go_without_its_row(project):
    report = project.start(with_clips("name"), others=CLIPS).write({CLIP: None}).check()
    assert report.levels("row-schema") == {"error"}


@pytest.mark.parametrize("path", ["clips/jingle.wav", "clips/new.wav", "app.py"])
def test_a_file_that_no_row_names_concerns_no_dataset(project, path):
    project.start(with_clips("name"), others=CLIPS | {"clips/jingle.wav": "RIFF", "app.py": "pass\n"})
    assert "no dataset to check" in project.write({path: "Other"}).run("check").stdout


@pytest.mark.parametrize(("form", "path"), [("name", "datasets/other/rows.jsonl"), ("metadata", "package.json")])
def test_a_change_elsewhere_needs_no_rows_from_git_lfs(project, form, path):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 500\n"
    dataset = with_clips(form)
    rows = "rows.jsonl" if form == "name" else "metadata.jsonl"
    project.start(dataset.but(extra=dataset.extra | {rows: pointer}), others={path: '{"id": 1}\n'})
    assert "LFS" not in project.write({path: '{"id": 2}\n'}).run("check").stderr


STRICT = {"pairwise": {"min": 6}, "reviews": {"major": {"count": 3}}}


@pytest.mark.parametrize(
    "overrides, is_policy_change",
    [
        ({"support": STRICT}, True),
        ({"helpdesk": {"rules": {"deletion-reason": "off"}}}, True),
        ({"support": STRICT, "helpdesk": STRICT}, False),
        ({"other": STRICT}, False),
    ],
    ids=["left behind", "laxer ones gained", "the same", "another's"],
)
def test_a_rename_that_changes_a_datasets_settings_is_a_change_of_policy(project, overrides, is_policy_change):
    project.start(SOUND, {"overrides": overrides}).git("mv", FOLDER, "datasets/helpdesk")
    shown = project.run("check").stdout
    assert ("overrides.support." in shown, "needs 3" in shown) == (
        is_policy_change,
        is_policy_change and "support" in overrides,
    )


def test_renaming_the_override_too_loses_no_setting(project):
    project.start(SOUND, {"overrides": {"support": STRICT}}).git("mv", FOLDER, "datasets/helpdesk")
    shown = project.write({".govbot.yml": {"overrides": {"helpdesk": STRICT}}}).run("check").stdout
    assert ("overrides.helpdesk" in shown, "overrides.support.pairwise" in shown) == (True, False)
