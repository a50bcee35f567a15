import pytest

from tests.github.fake import shapes
from tests.github.sample import MAJOR, PATCH, UNDERSTATED, UNFAIR, dataset, relabelled, results


@pytest.mark.parametrize("event", ["pull_request", "pull_request_review"])
def test_the_pull_request_is_reloaded_rather_than_read_from_the_payload(repo, act, event):
    pull = repo.open_pull(PATCH).approve("ada")
    old = shapes.payload(event, pull)
    pull.push(UNDERSTATED)
    assert act(pull, event, payload=old).state == "failure"
    assert len(repo.statuses) == 1


def test_a_closed_pull_request_is_left_alone(repo, act):
    pull = repo.open_pull(PATCH)
    pull.state = "closed"
    run = act(pull, "pull_request_review")
    assert (run.exit, repo.statuses, pull.comments) == (0, [], [])


def test_a_forks_pull_request_is_found_by_its_head(repo, act):
    other = repo.open_pull(UNDERSTATED)
    run = act(repo.open_pull(PATCH, author="stranger", fork=True).approve("ada"), "workflow_run")
    assert (run.state, other.status()) == ("success", None)
    assert "Passed" in run.comment


def test_a_workflow_run_of_an_older_commit_does_nothing(repo, act):
    pull = repo.open_pull(PATCH)
    old = shapes.payload("workflow_run", pull)
    pull.push({"README.md": "x"})
    assert (act(pull, "workflow_run", payload=old).exit, repo.statuses) == (0, [])


def test_a_workflow_run_judges_each_pull_request_with_that_head(repo, act):
    repo.branch("release")
    first, second = repo.open_pull(PATCH).approve("ada"), repo.open_pull({}, base="release")
    second.head = first.head
    run = act(first, "workflow_run")
    assert (run.state, first.status("govbot (release)")["state"]) == ("success", "pending")
    assert run.outputs["verdict"] == "pending"


def test_a_workflow_run_that_cannot_list_pull_requests_is_an_error(hub, repo, act):
    hub.fail("GET .*/pulls$", 500, times=9)
    run = act(repo.open_pull(PATCH, fork=True), "workflow_run")
    assert (run.exit, run.state) == (2, "error")


def test_late_results_turn_pending_into_a_verdict(repo, act):
    pull = repo.open_pull(MAJOR).approve("ada", "bo")
    assert act(pull).blockers == {"results"}
    repo.upload(pull.head, {"results.jsonl": results()})
    assert act(pull, "workflow_run").state == "success"


def queued(act, pull, context="govbot", onto=None):
    run = act(pull, "merge_group", payload=shapes.payload("merge_group", pull, onto))
    return run, pull.repo.status(run.payload["merge_group"]["head_sha"], context)["state"]


def test_the_queue_runs_every_rule_but_the_review_rules(hub, repo, act):
    pull = repo.open_pull(PATCH)
    run, state = queued(act, pull)
    assert (run.exit, state, pull.status(), pull.comments) == (0, "success", None, [])
    assert {"approvals", "codeowners-approval"} <= set(run.report["not_checked"])
    assert not hub.requests("/reviews")


def test_the_queue_stops_the_second_of_two_that_claim_one_version(repo, act):
    first, second = repo.open_pull(PATCH), repo.open_pull(dataset("1.0.1", relabelled(200)))
    run, state = queued(act, second, onto=first.test_merge())
    assert (run.exit, state) == (1, "failure")
    assert "version-bump" in run.blockers


@pytest.mark.parametrize(("scores", "expected"), [(results(), "success"), (UNFAIR, "failure")], ids=["even", "unfair"])
def test_the_queue_uses_the_results_of_the_pull_requests_head(repo, act, scores, expected):
    repo.branch("release/2")
    pull = repo.open_pull(MAJOR, base="release/2")
    repo.upload(pull.head, {"results.jsonl": scores})
    assert queued(act, pull, "govbot (release/2)")[1] == expected


def test_a_fault_in_the_queue_is_an_error(hub, repo, act):
    hub.fail("GET .*/info/refs", 500, times=9)
    run, state = queued(act, repo.open_pull(PATCH))
    assert (run.exit, state) == (2, "error")
