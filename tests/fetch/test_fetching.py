import hashlib
import os
import shutil
import subprocess

import pytest

from govbot.fetch.remotes import remotes_of
from govbot.github.client import Client
from govbot.github.events import PullJob
from govbot.github.publish import check_job
from govbot.github.reports import Setup
from govbot.repo.remotes import hosted_at
from tests.github.fake.repo import git
from tests.github.sample import BASE, MINOR, PATCH, ROWS, ROWS_FILE, dataset, jsonl, policy, relabelled

needs_git_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_shallow_checkout_is_enough_and_is_not_touched(repo, step, act):
    pull = repo.open_pull(PATCH).approve("ada")
    repo.commit({"README.md": "Later."}, times=3)
    job = step(pull, checkout=True)
    before = contents(job.workspace)
    assert act(job).state == "success"
    assert contents(job.workspace) == before


def test_rows_are_compared_from_the_merge_base_and_the_policy_is_the_tips(repo, act):
    pull = repo.open_pull(PATCH).approve("ada")
    repo.commit(dataset(folder="eval/datasets/new") | policy(reviews={"patch": {"count": 2}}), times=100)
    run = act(pull)
    assert ([entry["name"] for entry in run.report["datasets"]], run.blockers) == (["golden"], {"approvals"})


def test_a_short_way_to_an_older_common_commit_does_not_hide_the_merge_base(repo, act):
    root, new = repo.tip(), dataset(folder="eval/datasets/new")
    pull = repo.open_pull(PATCH)
    pull.push(new, merging=repo.commit(new))
    repo.commit({}, times=20)
    repo.commit({}, parents=[repo.tip(), repo.commit({}, "refs/heads/old", parents=[root])])
    assert [entry["name"] for entry in act(pull).report["datasets"]] == ["golden"]


def test_a_pull_request_with_unrelated_history_is_an_error(repo, act):
    pull = repo.open_pull({})
    pull.head = repo.commit(PATCH, "refs/heads/orphan", parents=[])
    assert act(pull).state == "error"


def test_only_what_is_needed_is_fetched_and_no_token_is_stored(tmp_path, hub, repo):
    oldest = repo.tip()
    repo.commit({"weights.bin": "large"} | dataset("3.0.0", ROWS[9:], "eval/datasets/other"), times=40)
    pull, token, cache = repo.open_pull(PATCH | {"app.py": "new"}).approve("ada"), hub.token(), tmp_path / "cache"
    for change, state in ({}, "success"), (MINOR, "pending"):
        pull.push(change)
        [outcome] = check_job(Client(repo.name, token, api_url=hub.api_url), PullJob(1), Setup(cache))
        assert (outcome.state, pull.status()["state"]) == (state, state)
    held = git(cache, "cat-file", "--batch-all-objects", "--batch-check")
    unneeded = ["weights.bin", "app.py", "README.md", "eval/datasets/other/rows.jsonl"]
    assert repo.git("rev-parse", f"{pull.head}:{ROWS_FILE}") in held
    assert not any(
        oid in held for oid in [oldest, *(repo.git("rev-parse", f"{pull.head}:{path}") for path in unneeded)]
    )
    assert not any(b"secret" in data or b"Authorization" in data for data in contents(cache).values())


def test_many_shards_are_fetched_together(hub, repo, act):
    def shards(rows):
        return {ROWS_FILE: None} | {ROWS_FILE.replace("rows", f"s{n}"): jsonl(rows[n::30]) for n in range(30)}

    repo.commit(shards(ROWS))
    assert act(repo.open_pull(PATCH | shards(relabelled())).approve("ada")).state == "success"
    assert len(hub.requests("/info/refs")) == 3  # the commits, the changed files, the other shards


def test_the_token_is_in_no_command_line(tmp_path, repo, act):
    spy = tmp_path / "bin" / "git"
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/commands\nexec {shutil.which("git")} "$@"\n')
    spy.chmod(0o755)
    act(repo.open_pull(PATCH), env={"PATH": f"{spy.parent}:{os.environ['PATH']}"})
    commands = (tmp_path / "commands").read_text()
    assert " fetch " in commands
    assert not any(word in commands for word in ("secret", "Basic", "x-access-token"))


@pytest.mark.parametrize("call", ["GET .*/info/refs", "GET .*/reviews"])
def test_the_token_follows_no_redirect_to_another_site(hub, repo, act, call):
    elsewhere = f"{hub.storage_url}/acme/evals.git/info/refs?service=git-upload-pack"
    hub.fail(call, 302, headers={"Location": elsewhere}, times=9)
    assert act(repo.open_pull(PATCH).approve("ada")).state == "error"
    assert not [call for call in hub.calls if call.headers["Host"] in hub.storage_url]


@pytest.mark.parametrize("way", ["server", "origin"])
def test_git_is_reached_another_way_if_the_clone_url_fails(tmp_path, hub, repo, step, act, way):
    job = step(repo.open_pull(PATCH).approve("ada"), checkout=True)
    repo.clone_url = (tmp_path / "nowhere").as_uri()
    git(job.workspace, "remote", "set-url", "origin", str(repo.path) if way == "origin" else repo.clone_url)
    assert act(job, env={"GITHUB_SERVER_URL": hub.url if way == "server" else ""}).state == "success"


@pytest.mark.parametrize(
    ("origin", "used"),
    [
        ("git@hub.test:acme/evals.git", [("git@hub.test:acme/evals.git", False)]),
        ("https://me:pw@hub.test/Acme/evals", [("https://hub.test/Acme/evals", True)]),
        ("https://mirror.test/acme/evals", [("https://mirror.test/acme/evals", False)]),
        ("https://hub.test/fork/evals", []),
    ],
)
def test_the_origin_is_used_only_if_it_is_this_repository(origin, used):
    remotes = remotes_of("acme/evals", "https://hub.test/api/v3", None, None, origin)
    assert [(remote.url, remote.takes_token) for remote in remotes] == used


@pytest.mark.parametrize(
    "url", ["https://hub.test/a/b.c", "ssh://git@hub.test:22/a/b.c.git", "git@hub.test:a/b.c.git/"]
)
def test_a_remote_names_its_host_and_repository(url):
    assert hosted_at(url) == ("hub.test", "a/b.c")


@pytest.fixture
def in_lfs(repo):
    repo.commit({ROWS_FILE: repo.in_lfs(BASE[ROWS_FILE]), "weights.bin": repo.in_lfs("large")})
    return repo.open_pull(PATCH | {ROWS_FILE: repo.in_lfs(PATCH[ROWS_FILE])}).approve("ada")


def test_only_the_lfs_objects_that_are_read_are_downloaded(hub, in_lfs, act):
    run = act(in_lfs)
    assert (run.state, run.report["datasets"][0]["rows"]["modified"]) == ("success", 1)
    assert len(hub.requests("GET /signed")) == 2


@needs_git_lfs
def test_the_checkouts_lfs_objects_are_not_downloaded_again(hub, in_lfs, step, act):
    job = step(in_lfs, checkout=True)
    subprocess.run(["git", "lfs", "clean"], cwd=job.workspace, input=PATCH[ROWS_FILE].encode(), capture_output=True)
    assert (act(job).state, len(hub.requests("GET /signed"))) == ("success", 1)


@pytest.mark.parametrize("served", [None, b"{}", b"x" * len(PATCH[ROWS_FILE]), b"x" * 10**6], ids=range(4))
def test_an_lfs_object_that_is_missing_or_wrong_is_an_error(repo, in_lfs, act, served):
    del repo.lfs[oid := hashlib.sha256(PATCH[ROWS_FILE].encode()).hexdigest()]
    repo.lfs |= {oid: served} if served else {}
    run = act(in_lfs)
    assert (run.exit, run.state) == (2, "error")
    assert "LFS" in run.comment


def test_lfsconfig_comes_from_the_base_and_another_site_gets_no_token(hub, repo, in_lfs, act):
    config = {".lfsconfig": f"[lfs]\nurl = {hub.storage_url}/elsewhere\n"}
    in_lfs.push(config)
    assert (act(in_lfs).state, hub.requests("/elsewhere")) == ("success", [])
    repo.commit(config)
    assert (act(in_lfs).state, hub.requests("/elsewhere")) == ("error", ["POST /elsewhere/objects/batch"])


def test_a_host_can_keep_lfs_to_the_repositorys_own_site(tmp_path, hub, repo, in_lfs):
    repo.commit({".lfsconfig": f"[lfs]\nurl = {hub.storage_url}/elsewhere\n"})
    client = Client(repo.name, hub.token(), api_url=hub.api_url)
    [outcome] = check_job(client, PullJob(1), Setup(tmp_path / "cache", lfs_elsewhere=False))
    assert (outcome.state, hub.requests("/elsewhere")) == ("error", [])


@needs_git_lfs
def test_a_remote_on_disk_that_cannot_filter_serves_commits_and_lfs(hub, repo, in_lfs, act):
    repo.clone_url = repo.path.as_uri()
    repo.git("config", "uploadpack.allowFilter", "false")
    for content in repo.lfs.values():
        repo.git("lfs", "clean", stdin=content)
    assert (act(in_lfs).state, hub.requests(r"\.git/")) == ("success", [])
