import json

import pytest
from click.testing import CliRunner

from govbot.cli import govbot
from tests.github.fake.repo import git
from tests.github.sample import PATCH, ROWS_FILE, UNDERSTATED, UNFAIR


@pytest.fixture
def check(tmp_path, hub, repo, monkeypatch):
    git(tmp_path, "clone", "-q", str(repo.path), "clone")
    monkeypatch.chdir(tmp_path / "clone" / "eval")
    git(".", "remote", "set-url", "origin", repo.clone_url)
    unset = dict.fromkeys(["GH_TOKEN", "GOVBOT_TEAMS_TOKEN", "GITHUB_REPOSITORY", "GITHUB_SERVER_URL"])
    usual = {"GITHUB_API_URL": hub.api_url, "GITHUB_TOKEN": hub.token(), **unset}

    def run(*args, **env):
        return CliRunner().invoke(govbot, ["check", "--pr", "1", "--format", "json", *args], env=usual | env)

    return run


def test_it_gives_the_actions_report_and_writes_nothing(hub, repo, check, act):
    pull = repo.open_pull(PATCH).approve("cy")
    repo.upload(pull.head, {"results.jsonl": UNFAIR})
    before = git(".", "count-objects", "-v"), git(".", "for-each-ref")
    done = check()
    assert (git(".", "count-objects", "-v"), git(".", "for-each-ref")) == before
    assert not hub.requests("(POST|PATCH) /api")
    assert (done.exit_code, json.loads(done.stdout)) == (1, act(pull).report)


def test_it_exits_3_until_approved(repo, check):
    pull = repo.open_pull(PATCH)
    assert check().exit_code == 3
    pull.approve("ada")
    assert (check().exit_code, json.loads(check().stdout)["not_checked"]) == (0, [])


def test_a_head_that_was_never_pushed_is_judged_with_the_pull_requests_reviews(tmp_path, repo, check):
    pull = repo.open_pull(PATCH).approve("ada")
    git(".", "pull", "-q", str(repo.path), pull.ref)
    repo.commit({"README.md": "Later."}, times=20)
    git(".", "commit", "-q", "--allow-empty", "-m", "Nothing")
    assert check("--head", "HEAD").exit_code == 0
    (tmp_path / "clone" / ROWS_FILE).write_text(PATCH[ROWS_FILE].replace("week 7", "week seven"))
    git(".", "commit", "-qam", "Edit")
    assert check("--head", "HEAD").exit_code == 3
    assert check("--head", "HEAD", "--base", "origin/main").exit_code == 3


def test_a_merged_pull_request_is_compared_with_the_base_of_its_day(repo, check):
    pull = repo.open_pull(UNDERSTATED)
    repo.commit(UNDERSTATED, parents=[repo.tip(), pull.head])
    pull.state = "closed"
    assert check().exit_code == 1


def test_what_is_missing_is_named(check):
    for env, named in ({}, "404"), ({"GITHUB_TOKEN": ""}, "GITHUB_TOKEN"), ({"GITHUB_API_URL": ""}, "GITHUB_API_URL"):
        done = check(**env)
        assert done.exit_code == 2
        assert named in done.stderr
