"""Clones as people have them: a stale `main`, a linked worktree, and CRLF on disk."""

import pytest

from builders import FOLDER, SOUND, edited, files, jsonl

POLICY = {"slices": {"required_for": []}}


@pytest.mark.parametrize("remote", ["origin", "upstream"])
def test_a_stale_local_main_is_not_the_base(project, remote):
    project.start(SOUND, POLICY).save(SOUND.next("1.0.1", rows=edited(SOUND.rows, 5))).commit()
    project.git("remote", "add", remote, "../elsewhere")
    project.git("update-ref", f"refs/remotes/{remote}/main", "HEAD")
    if remote != "origin":
        project.git("branch", f"--set-upstream-to={remote}/main", "main")
    project.switch("-c", "mine", "main").save(SOUND.next("1.0.1", rows=edited(SOUND.rows))).commit()
    assert project.check().levels("version-bump") == {"error"}
    assert f"{remote}/main" in project.check("--base", "main").notes


@pytest.mark.parametrize("fork", ["none", "behind", "on its own way"])
def test_a_fork_that_is_behind_compares_with_upstream(project, fork):
    project.start(SOUND, POLICY).save(SOUND.next("1.0.1", rows=edited(SOUND.rows, 5))).commit()
    project.git("update-ref", "refs/remotes/upstream/main", "HEAD")
    if fork == "on its own way":
        project.switch("main").commit("Ours alone")
    if fork != "none":
        project.git("update-ref", "refs/remotes/origin/main", "main")
        project.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    project.switch("-c", "mine", "main").save(SOUND.next("1.0.1", rows=edited(SOUND.rows))).commit()
    assert project.check().levels("version-bump") == (set() if fork == "on its own way" else {"error"})


@pytest.mark.parametrize("linked", [True, False])
def test_a_hook_that_runs_in_a_subfolder(project, monkeypatch, linked):
    project.start(SOUND, POLICY)
    if linked:
        project.git("worktree", "add", "-b", "side", "../linked")
        project.path = project.path.with_name("linked")
    project.write({f"{FOLDER}/rows.jsonl": jsonl(edited(SOUND.rows))})
    monkeypatch.setenv("GIT_DIR", project.git("rev-parse", "--absolute-git-dir") if linked else ".git")
    assert project.run("fix", cwd="datasets").exit_code == 0
    assert "v1.0.1" in project.read(f"{FOLDER}/card.md")


@pytest.mark.parametrize(
    ("autocrlf", "attributes", "converted"),
    [
        ("true", "", True),
        ("input", "", True),
        ("false", "* text=auto", True),
        ("false", "* eol=crlf", True),
        ("true", "* -text", False),
        ("false", "", False),
    ],
)
def test_crlf_that_git_stores_as_lf_is_no_change(project, autocrlf, attributes, converted):
    content = {"rows.csv": 'id,text\n1,"two\nlines"\n2,one line\n', "rubric.txt": "Be fair.\nBe brief.\n"}
    project.start(files(content), POLICY, {".gitattributes": attributes}).git("config", "core.autocrlf", autocrlf)
    crlf = {f"{FOLDER}/{name}": text.replace("\n", "\r\n") for name, text in content.items()}
    assert (project.write(crlf).check().json["datasets"] == []) == converted
    if converted:
        project.write({f"{FOLDER}/rows.csv": crlf[f"{FOLDER}/rows.csv"].replace("one line", "a line")})
        assert project.check().diff == project.commit().check().diff == (0, 0, 1)


def test_fix_keeps_crlf_on_disk(project):
    project.start(SOUND, POLICY).git("config", "core.autocrlf", "true")
    card = f"{FOLDER}/card.md"
    project.write({card: SOUND.card().replace("\n", "\r\n"), f"{FOLDER}/rows.jsonl": jsonl(edited(SOUND.rows))})
    assert project.run("fix").exit_code == 0
    assert "v1.0.1" in project.read(card)
    assert "\n" not in project.read(card).replace("\r\n", "")
