"""Commits, the working tree, clones that lack something, and Git LFS."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import zlib
from functools import partial

import pytest

from builders import FOLDER, PROGRAM, SOUND, Project, edited, jsonl, sound_rows
from govbot.repo.repository import Repository
from govbot.repo.trees import WorkingTree

PATCH = SOUND.next("1.0.1", rows=edited(SOUND.rows))
ROWS_FILE = f"{FOLDER}/rows.jsonl"


def clone(project, *options):
    project.git("config", "uploadpack.allowFilter", "true")
    path = project.path.with_name("clone")
    project.git("clone", "--quiet", *options, project.path.as_uri(), path)
    return Project(path)


def follow_remedy(project, *args):
    run = project.run("check", *args)
    assert run.exit_code == 2, run.output
    project.git(*shlex.split(re.findall(r"`git ([^`]+)`", run.stderr)[-1]))


def test_the_working_tree_has_untracked_files_but_no_ignored_or_deleted_ones(project):
    more = sound_rows(203)
    project.start(SOUND.but(extra={"old.jsonl": jsonl(more[200:201])}), others={".gitignore": "*.tmp.jsonl\n"})
    project.write(
        {
            f"{FOLDER}/{name}.jsonl": content
            for name, content in [("old", None), ("new", jsonl(more[201:])), ("x.tmp", "{")]
        }
    )
    assert project.check().diff == (2, 1, 0)
    assert project.check("--head", "change").json["datasets"] == []


def test_a_file_that_was_put_back_by_hand_is_unchanged(project):
    project.change(SOUND.but(extra={"prompt.txt": "one"}), SOUND.but(extra={"prompt.txt": "two"}))
    assert project.write({f"{FOLDER}/prompt.txt": "one"}).check().json["datasets"] == []


def test_a_merge_under_way_does_not_count_the_bases_changes(project):
    project.start().write({"app.py": ""}).commit().switch("main").save(PATCH).commit().switch("change")
    project.git("merge", "--no-commit", "--no-ff", "main")
    assert project.check().json["datasets"] == []


def test_nothing_is_written_from_any_folder(project):
    def snapshot():
        return {path: path.read_bytes() for path in project.path.rglob("*") if path.is_file()}

    project.start().save(PATCH)
    os.utime(project.path / ".github/CODEOWNERS", (1, 1))
    before = snapshot()
    assert project.run("check", cwd=FOLDER).exit_code == 0
    assert snapshot() == before


def test_a_linked_worktree_and_a_sparse_checkout(project, tmp_path):
    project.change(SOUND, PATCH).switch("main").git("worktree", "add", tmp_path / "linked", "change")
    project.path = tmp_path / "linked"
    project.git("sparse-checkout", "set", "src")
    assert project.check().diff == (0, 0, 1)


def test_a_shallow_clone_gets_the_commands_that_repair_it(project):
    shallow = clone(project.change(SOUND, PATCH), "--depth=1")
    follow_remedy(shallow, "--base", "main")
    assert shallow.check("--base", "origin/main").diff == (0, 0, 1)


def test_a_shallow_clone_without_the_merge_base(project):
    shallow = clone(project.change(SOUND, PATCH).commit(), "--depth=1", "--no-single-branch")
    follow_remedy(shallow, "--base", "origin/main")
    assert shallow.check("--base", "origin/main").diff == (0, 0, 1)


@pytest.mark.parametrize("omitted", ["blob:none", "tree:0"])
def test_a_partial_clone_is_never_filled_behind_the_users_back(project, omitted):
    partial = clone(project.change(SOUND, PATCH), f"--filter={omitted}")
    follow_remedy(partial, "--base", "origin/main")
    assert partial.check("--base", "origin/main").diff == (0, 0, 1)


def test_outside_a_repository_and_before_the_first_commit(project, tmp_path):
    assert "inside the repository" in project.run("check", cwd="..").stderr
    assert project.run("check", "--base=--help").exit_code == 2
    assert project.save(SOUND).check().kinds == {"dataset-added"}


def test_without_git_the_message_says_so(project):
    run = subprocess.run([PROGRAM, "check"], cwd=project.path, env={"PATH": ""}, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (
        2,
        "govbot: git was not found. Install git 2.31 or later, and put it on PATH.\n",
    )


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_git_lfs(project):
    project.git("lfs", "install", "--local")
    project.git("lfs", "track", "*.jsonl", "*.bin")
    assets = {"image.bin": b"\0" * 2000}
    project.change(SOUND.but(extra=assets), PATCH.but(extra=assets))
    assert project.git("show", f"HEAD:{ROWS_FILE}").startswith("version https://git-lfs")
    os.utime(project.path / FOLDER / "image.bin", (1, 1))
    assert project.check().kinds == project.check("--head", "change").kinds == {"rows-modified"}

    copy = clone(project)
    copy.git("lfs", "install", "--local")
    copy.git("lfs", "pull")
    follow_remedy(copy, "--base", "origin/main")
    assert copy.check("--base", "origin/main").diff == (0, 0, 1)

    for stored in (project.path / ".git/lfs/objects").glob("*/*/*"):
        stored.write_bytes(stored.read_bytes().replace(b"r001", b"r999"))
    assert project.run("check").exit_code == 2


@pytest.mark.parametrize("name", ["more.jsonl", "folder", "card.md", "dataset.yml", "results.jsonl"])
def test_a_link_in_a_dataset_is_refused(project, name):
    project.start().write({f"{FOLDER}/{name}": None})
    (project.path / FOLDER / name).symlink_to("../../.github/CODEOWNERS")
    for report in project.check(), project.commit().check("--head", "HEAD"):
        assert report.subjects("dataset-readable") == {f"{FOLDER}/{name}": "error"}


def test_a_dataset_that_becomes_a_link_is_removed_and_refused(project):
    project.start()
    (project.path / FOLDER).rename(project.path / "elsewhere")
    (project.path / FOLDER).symlink_to("../elsewhere")
    report = project.check()
    assert (report.kinds, report.findings) == ({"dataset-removed"}, {("dataset-readable", "error")})


def test_a_dataset_inside_another_keeps_its_rows_to_itself(project):
    inner = SOUND.but(folder=f"{FOLDER}/datasets/inner")
    report = project.start(others={f"{inner.folder}/{name}": content for name, content in inner.files().items()})
    report = project.save(PATCH.but(folder=inner.folder)).check()
    assert (report.dataset["name"], report.verdict) == ("inner", "pass")


def test_the_root_as_a_dataset(project):
    project.write(SOUND.files()).start(None, {"datasets": ["."]}).write(PATCH.files())
    report = project.check()
    assert (report.dataset["name"], report.dataset["path"], report.findings) == ("project", ".", set())


def test_no_dataset_at_all_names_the_key(project):
    assert "`datasets`" in project.change(None, SOUND.but(folder="evals/a")).check().notes


def large(rows):
    """2,000 rows are loaded together with the card, and 9,000 are read as a stream."""
    base = SOUND.but(rows=[row | {"note": f"{n} " * 200} for n, row in enumerate(sound_rows(rows))])
    return base, base.next("1.0.1", rows=edited(base.rows, rows - 1))


@pytest.mark.parametrize("packed", [False, True])
def test_a_large_file_is_read_whole_however_git_stores_it(project, packed):
    project.change(*large(9000))
    if packed:
        project.git("repack", "-ad")
    report = project.check("--head", "change")
    assert (report.findings, report.diff, report.dataset["rows"]["base"]) == (set(), (0, 0, 1), 9000)


@pytest.mark.parametrize("damage", ["cut", "checksum", "shorter"])
@pytest.mark.parametrize("rows", [2000, 9000])
def test_a_damaged_large_object_gives_no_verdict(project, damage, rows):
    oid = project.change(*large(rows)).git("rev-parse", f"main:{ROWS_FILE}")
    file = project.path / ".git/objects" / oid[:2] / oid[2:]
    stored = file.read_bytes()
    without_last_row = zlib.compress(zlib.decompress(stored)[:-1].rpartition(b"\n")[0] + b"\n")
    file.chmod(0o644)
    file.write_bytes({"cut": stored[:-2000], "checksum": stored[:-4] + b"1234", "shorter": without_last_row}[damage])
    run = project.run("check")
    assert (run.exit_code, "git fsck" in run.stderr) == (2, True)


def test_an_interrupt_is_no_verdict(project, tmp_path):
    os.mkfifo(pipe := tmp_path / "results")
    # A shell starts a background job with the signal ignored.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"cwd": project.change(SOUND, PATCH).path, "stderr": subprocess.PIPE, "preexec_fn": listen}
    with subprocess.Popen([PROGRAM, "check", "--results", pipe], **options) as run, pipe.open("w"):
        run.send_signal(signal.SIGINT)
        assert (run.wait(), run.stderr.read()) == (130, b"")


@pytest.mark.parametrize("omitted", ["blob:none", "tree:0"])
def test_the_remedy_for_a_partial_clone_works_with_the_oldest_supported_git(monkeypatch, project, omitted):
    monkeypatch.setattr("git.Git.version_info", (2, 31, 0))
    partial = clone(project.change(SOUND, PATCH), f"--filter={omitted}")
    remedy = re.findall(r"`(git [^`]+)`", partial.run("check", "--base", "origin/main").stderr)[-1]
    assert "--refetch" not in remedy
    subprocess.run(remedy, shell=True, cwd=partial.path, check=True)
    assert partial.check("--base", "origin/main").diff == (0, 0, 1)


def test_a_sha256_repository(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    subprocess.run([PROGRAM, "demo", tmp_path / "sample"], capture_output=True)
    sample = Project(tmp_path / "sample")
    assert len(sample.git("rev-parse", "HEAD").strip()) == 64
    assert sample.check("--base", "main").verdict == "fail"


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_a_file_on_disk_has_the_id_that_git_would_give_it(tmp_path, algorithm):
    subprocess.run(["git", "init", "--quiet", f"--object-format={algorithm}", tmp_path], check=True)
    (tmp_path / "a.png").write_bytes(b"GIF89a\0")
    expected = Project(tmp_path).git("hash-object", "a.png").strip()
    assert WorkingTree(Repository(tmp_path)).content_id("a.png") == expected


@pytest.mark.parametrize("command", ["check", "init", "fix", "tag", "demo"])
def test_without_git_a_command_says_so(tmp_path, command):
    run = subprocess.run([PROGRAM, command], cwd=tmp_path, env={"PATH": ""}, capture_output=True, text=True)
    assert (run.returncode, "git was not found" in run.stderr) == (2, True), run.stderr
