"""Each event that leads to a check."""

import json

import pytest

from tests.app.rig import BOT, about, comments, state
from tests.github import sample
from tests.github.fake.shapes import payload
from tests.github.test_review_triggers import PATH as SIGNAL_PATH
from tests.github.test_review_triggers import SIGNAL

OTHER = "eval/datasets/other"


@pytest.fixture
def repo(shared):
    return shared.hub.hosted()


def test_a_fork_gets_its_comment_and_a_teams_approval_counts(shared, repo):
    shared.hub.teams["acme/data"] = ["cy"]
    repo.commit({sample.OWNERS: "/eval/datasets/ @acme/data\n"})
    pull = repo.open_pull(sample.PATCH, author="stranger", fork=True)
    shared.tell(pull).settle()
    assert state(pull) == "pending"
    shared.tell(pull.approve("cy"), "pull_request_review").settle()
    assert state(pull) == "success"
    [comment] = comments(pull)
    assert comment.startswith("<!-- govbot -->")


def test_git_is_fetched_from_wherever_the_api_says(shared, repo):
    repo.clone_url = repo.path.as_uri()
    shared.tell(pull := repo.open_pull(sample.UNDERSTATED)).settle()
    assert state(pull) == "failure"


def test_a_finished_workflow_brings_its_results(shared, repo):
    pull = repo.open_pull(sample.MAJOR, fork=True).approve("ada", "bo")
    shared.tell(pull).settle()
    assert state(pull) == "pending"
    repo.upload(pull.head, {"results.jsonl": sample.results()})
    shared.tell(pull, "workflow_run").settle()
    assert state(pull) == "success"


def test_scores_are_compared_with_an_ancestors_artifact(shared, repo):
    repo.upload(repo.tip(), {"results.jsonl": sample.results()})
    repo.commit({"notes.txt": "No row changes.\n"})
    pull = repo.open_pull(sample.PATCH)
    repo.upload(pull.head, {"results.jsonl": sample.UNFAIR})
    shared.tell(pull).settle()
    assert "from the model" in str(comments(pull))


def test_a_merge_group_is_judged_on_its_own_commit(shared, repo):
    for files, expected in (sample.PATCH, "success"), (sample.UNDERSTATED, "failure"):
        body = payload("merge_group", pull := repo.open_pull(files))
        assert shared.post("merge_group", body) == 202
        shared.settle()
        assert repo.status(body["merge_group"]["head_sha"])["state"] == expected
        assert (state(pull), comments(pull)) == (None, [])


def test_a_new_base_or_default_branch_moves_the_status_to_its_context(shared, repo):
    repo.branch("next")
    pull = repo.open_pull(sample.UNDERSTATED)
    pull.retarget("next")
    assert shared.post("pull_request", payload("pull_request", pull) | {"action": "edited", "changes": {"base": {}}})
    shared.settle()
    assert (state(pull), pull.status("govbot (next)")["state"]) == (None, "failure")
    repo.default_branch = "next"
    shared.post("repository", about(repo, action="edited", changes={"default_branch": {"from": "main"}}))
    shared.settle()
    assert state(pull) == "failure"


def test_only_a_writer_can_ask_for_a_rerun(shared, repo):
    pull = repo.open_pull(sample.PATCH, author="stranger", fork=True)
    for login, expected in ("stranger", None), ("ada", "pending"):
        comment = {"user": {"login": login}, "body": "/govbot\r\nThanks!", "author_association": "OWNER"}
        body = about(repo, action="created", issue={"number": 1, "pull_request": {}}, comment=comment)
        assert shared.post("issue_comment", body) == 202
        shared.settle()
        assert state(pull) == expected


def test_a_repository_with_nothing_to_govern_gets_no_comment(shared):
    plain = shared.hub.create("acme/website")
    plain.commit({"index.html": "Hello"})
    pull = plain.open_pull({"index.html": "Hello again", "data.csv": "a\n1\n"})
    shared.tell(pull).settle()
    assert (state(pull), pull.comments) == ("success", [])


def test_an_invalid_policy_is_an_error_with_a_comment(shared, repo):
    repo.commit(sample.policy(colour="red"))
    shared.tell(pull := repo.open_pull(sample.PATCH)).settle()
    assert state(pull) == "error"
    assert "colour" in comments(pull)[0]


@pytest.mark.parametrize("named", [True, False])
def test_only_the_apps_own_comment_is_edited(hub, serve, named):
    if not named:
        hub.fail("GET /api/v3/app$", 404, times=100)
    pull = hub.hosted().open_pull(sample.PATCH)
    others = [dict(pull.comment(login, "<!-- govbot --> fake")) for login in ("ada", "github-actions[bot]")]
    (app := serve()).tell(pull).settle()
    app.kill()
    app.start().tell(pull.approve("ada")).settle()
    assert state(pull) == "success"
    assert pull.comments[:2] == others
    assert [comment["login"] for comment in pull.comments[2:]] == [BOT]


def checked_after(app, repo, move, event="push"):
    """The pull requests that are checked again once `move` has moved main."""
    before, merged = repo.tip(), repo.open_pull({})
    merged.state = "closed"
    body = payload("pull_request", merged) | {"action": "closed"}
    body["pull_request"]["merged"] = True
    move()
    app.hub.calls.clear()
    pushed = about(repo, ref="refs/heads/main", before=before, after=repo.tip())
    assert app.post(event, pushed if event == "push" else body) == 202
    app.settle()
    return [pull for pull in repo.pulls.values() if app.hub.requests(f"/commits/{pull.head}/status")]


@pytest.mark.parametrize("event", ["push", "pull_request"])
def test_two_pull_requests_cannot_both_claim_a_version(shared, repo, event):
    repo.commit(sample.dataset(folder=OTHER))
    rival = repo.open_pull(sample.dataset("1.0.1", sample.relabelled(1))).approve("ada")
    repo.open_pull(sample.dataset("1.0.1", sample.relabelled(), OTHER))
    repo.open_pull({"README.md": "New.\n"})
    shared.tell(rival).settle()
    assert state(rival) == "success"
    assert checked_after(shared, repo, lambda: repo.commit(sample.PATCH), event) == [rival]
    assert state(rival) == "failure"


@pytest.mark.parametrize("moved", ["rows", "training"])
def test_a_leak_that_only_the_merge_would_make_is_found(shared, repo, moved):
    manifest = json.dumps({"text": ["text"], "held_out_from": ["training/*"]})
    sides = {
        "rows": sample.dataset(folder=OTHER) | {f"{OTHER}/dataset.yml": manifest},
        "training": {"training/b.txt": sample.ROWS[0]["text"]},
    }
    repo.commit({"training/a.txt": "Nothing like a row."})
    landing = sides.pop(moved)
    pull = repo.open_pull(*sides.values())
    repo.open_pull({"README.md": "New.\n"})
    assert checked_after(shared, repo, lambda: repo.commit(landing)) == [pull]
    assert state(pull) == "failure" and "contamination" in pull.comments[0]["body"]


def test_a_move_that_concerns_no_dataset_checks_nothing(shared, repo):
    repo.open_pull(sample.PATCH)
    assert checked_after(shared, repo, lambda: repo.commit({"README.md": "New.\n"})) == []


@pytest.mark.parametrize("files", [sample.policy(datasets=["suites/*"]), {sample.OWNERS: "* @cy\n"}])
def test_new_settings_check_every_pull_request_into_that_branch(shared, repo, files):
    repo.branch("next")
    pulls = [repo.open_pull(sample.PATCH), repo.open_pull({"suites/a/rows.jsonl": '{"id": 1}\n'})]
    repo.open_pull(sample.MINOR, base="next")
    assert checked_after(shared, repo, lambda: repo.commit(files)) == pulls


def test_a_force_push_checks_every_pull_request(shared, repo):
    root = repo.tip()
    repo.commit(sample.UNDERSTATED)
    pull = repo.open_pull({"README.md": "New.\n"})
    assert checked_after(shared, repo, lambda: repo.commit(sample.UNDERSTATED, parents=[root])) == [pull]
    assert state(pull) == "failure"


def test_a_pull_request_whose_change_the_base_took_in_is_released(shared, repo):
    pull = repo.open_pull(sample.UNDERSTATED)
    first = pull.head
    pull.push({"README.md": "New.\n"})
    assert checked_after(shared, repo, lambda: repo.commit({}, parents=[first])) == [pull]
    assert state(pull) == "success"


def test_closing_a_pull_request_checks_another_with_its_head(shared, repo):
    pull = repo.open_pull(sample.UNDERSTATED)
    twin = payload("pull_request", pull) | {"action": "closed"}
    twin["pull_request"] |= {"number": 99, "merged": False}
    assert shared.post("pull_request", twin) == 202
    shared.settle()
    assert state(pull) == "failure"


def test_a_stacks_layer_is_judged_by_its_base_and_again_when_that_moves(shared, repo):
    layer = repo.open_pull({sample.OWNERS: "* @cy\n"}).stack(sample.PATCH).approve("cy")
    assert shared.post("pull_request", payload("pull_request", layer) | {"action": "stacked"}) == 202
    shared.settle()
    assert state(layer) == "pending"
    assert layer in checked_after(shared, repo, lambda: repo.commit({sample.OWNERS: "* @cy\n"}))
    assert state(layer) == "success"


def test_an_entry_of_the_queue_fails_behind_one_that_does(shared, repo):
    front = payload("merge_group", repo.open_pull(sample.UNDERSTATED))["merge_group"]["head_sha"]
    body = payload("merge_group", repo.open_pull({"README.md": "New.\n"}), front)
    shared.post("merge_group", body)
    shared.settle()
    assert repo.status(body["merge_group"]["head_sha"])["state"] == "failure"


def test_whoever_asked_an_agent_cannot_approve(shared, repo):
    pull = repo.open_pull({}, author="Copilot")
    pull.push(sample.PATCH, message="Relabel\n\nCo-authored-by: Ada Byron <ada@users.test>")
    shared.tell(pull.approve("ada")).settle()
    assert state(pull) == "pending"


def test_the_app_needs_no_signal_workflow(shared, repo):
    repo.commit({SIGNAL_PATH: SIGNAL})
    shared.tell(pull := repo.open_pull(sample.PATCH | {SIGNAL_PATH: None}).approve("ada")).settle()
    assert state(pull) == "success"


@pytest.mark.parametrize(("event", "action"), [("member", "removed"), ("team", "removed_from_repository")])
def test_a_loss_of_write_access_takes_a_success_back(shared, repo, event, action):
    shared.tell(pull := repo.open_pull(sample.PATCH).approve("ada")).settle()
    assert state(pull) == "success"
    del repo.permissions["ada"]
    assert shared.post(event, about(repo, action=action)) == 202
    shared.settle()
    assert state(pull) == "pending"
