"""The Action checks open pull requests again when their base branch moves, or a waiver expires."""

import json
from datetime import datetime
from importlib.resources import files

import pytest
from ruamel.yaml import YAML

from govbot.pipeline import check
from tests.github import sample
from tests.github.composite import run_composite
from tests.github.fake import shapes
from tests.github.test_action_yml import INSTALLED

WORKFLOW = YAML(typ="safe").load((files("govbot.github") / "workflows/govbot-recheck.yml").read_text())
JOB = WORKFLOW["jobs"]["recheck"]
PERMISSIONS = [f"{name}:{level}" for name, level in JOB["permissions"].items()]
STRICTER = sample.policy(reviews={"patch": {"count": 2}})


@pytest.fixture
def passed(repo, act):
    pull = repo.open_pull(sample.PATCH).approve("ada")
    assert act(pull).state == "success"
    return pull


@pytest.fixture
def pushed(repo, step):
    """Commits to a branch, and returns the step that the push starts."""

    def push(pull, changes, ref="refs/heads/main", permissions=PERMISSIONS, **fields):
        payload = {"ref": ref, "before": repo.tip(), "repository": shapes.repository(repo)} | fields
        payload["after"] = repo.commit(changes, ref, parents=[repo.tip()])
        return step(pull, "push", payload=payload, token=repo.hub.token(permissions))

    return push


def test_the_shipped_workflow_takes_back_a_pass_whose_version_is_taken(repo, passed, pushed):
    job = pushed(passed, sample.dataset("1.0.1", sample.relabelled(1)))
    assert JOB["steps"][0]["with"]["recheck"] is True
    assert (run_composite(job, {"recheck": "true"}, INSTALLED)[0], job.state) == (0, "failure")
    assert "version-bump" in job.comment and repo.git("tag") == ""


def test_a_stricter_policy_holds_until_it_is_met(act, passed, pushed):
    job = act(pushed(passed, STRICTER), args=["--recheck"])
    assert (job.exit, job.state, "pull request 1: pending" in job.log) == (0, "pending", True)
    assert act(passed.approve("bo"), "pull_request_review").state == "success"


@pytest.mark.parametrize("text, state", [("A new question about it", "failure"), ("Something else", "success")])
def test_training_data_that_the_base_gains_is_searched(repo, act, pushed, text, state):
    manifest = json.loads(sample.BASE[path := f"{sample.FOLDER}/dataset.yml"])
    held_out = {path: json.dumps(manifest | {"text": ["text"], "held_out_from": ["training/*"]})}
    repo.commit(held_out | {"training/a.txt": "Nothing like a row."})
    rows = [sample.ROWS[0] | {"text": "A new question about it"}, *sample.ROWS[1:]]
    pull = repo.open_pull(sample.dataset("1.0.1", rows) | held_out).approve("ada")
    assert act(pull).state == "success"
    assert act(pushed(pull, {"training/b.txt": text}), args=["--recheck"]).state == state


@pytest.mark.parametrize(
    "changes, ref",
    [({"README.md": "New.\n"}, "refs/heads/main"), (STRICTER, "refs/heads/next"), (STRICTER, "refs/tags/a")],
)
def test_a_push_that_concerns_no_pull_request_writes_nothing(repo, act, passed, pushed, changes, ref):
    statuses = len(repo.statuses)
    assert (act(pushed(passed, changes, ref), args=["--recheck"]).exit, len(repo.statuses)) == (0, statuses)


@pytest.mark.parametrize("before", ["0" * 40, "1" * 40], ids=["new branch", "lost commit"])
def test_without_the_earlier_commit_every_pull_request_is_checked(act, passed, pushed, before):
    assert act(pushed(passed, STRICTER, before=before), args=["--recheck"]).state == "pending"


def test_results_that_only_another_workflow_has_are_not_passed_over(repo, act, passed, pushed):
    steps = [{"uses": "acme/govbot@main", "with": {"results": "out.jsonl"}}]
    workflow = {".github/workflows/judge.yml": json.dumps({"on": "pull_request", "jobs": {"judge": {"steps": steps}}})}
    job = act(pushed(passed, workflow | sample.policy(review_every_days=30)), args=["--recheck"])
    assert (job.state, "judge.yml" in passed.status()["description"]) == ("pending", True)
    (own := repo.path / "out.jsonl").write_text(sample.results())
    assert act(passed, args=["--results", str(own)]).state == "success"


def test_a_dismissal_that_another_run_publishes_meanwhile_is_not_overwritten(repo, act, passed, pushed):
    def dismiss():
        passed.reviews[0]["state"] = "DISMISSED"
        repo.statuses.append(passed.status() | {"state": "pending", "description": "Waiting for an approval."})

    repo.hub.on("GET .*/reviews", dismiss, after=True)
    assert act(pushed(passed, sample.policy(review_every_days=30)), args=["--recheck"]).state == "pending"


def test_a_token_that_cannot_set_the_status_fails_the_job(act, passed, pushed):
    job = act(pushed(passed, STRICTER, permissions=["contents:read", "pull-requests:write"]), args=["--recheck"])
    assert (job.exit, "`statuses: write`" in job.log) == (2, True)


def waiver(expires):
    rules = "version-bump", "deletion-reason"
    return sample.policy(waivers=[{"rule": rule, "reason": "Agreed for now.", "expires": expires} for rule in rules])


@pytest.fixture
def nightly(repo, act, monkeypatch):
    """Runs the shipped workflow's step on a day, and returns how many statuses it wrote."""
    workflow = YAML(typ="safe").load((files("govbot.github") / "workflows/govbot-waivers.yml").read_text())
    (job,) = workflow["jobs"].values()
    assert job["steps"][0]["with"]["recheck"] is True
    token = repo.hub.token([f"{name}:{level}" for name, level in job["permissions"].items()])

    def run(pull, day):
        class Clock:
            now = staticmethod(lambda zone: datetime.fromisoformat(day).replace(tzinfo=zone))

        monkeypatch.setattr(check, "datetime", Clock)
        written = len(repo.statuses)
        payload = {"schedule": workflow["on"]["schedule"][0]["cron"]}
        assert act(pull, "schedule", ["--recheck"], payload=payload, token=token).exit == 0
        return len(repo.statuses) - written

    return run


@pytest.mark.parametrize("day", ["2090-05-01", "2090-05-09"], ids=["the next day", "after missed runs"])
@pytest.mark.parametrize("in_base", [True, False], ids=["the base's waiver", "its own"])
def test_a_pass_ends_with_its_waiver(repo, act, nightly, in_base, day):
    policy = waiver("2090-04-30")
    repo.commit(policy if in_base else sample.policy())
    pull = repo.open_pull(sample.UNDERSTATED | policy).approve("ada", "bo")
    assert (act(pull).state, "Waived until 2090-04-30" in pull.status()["description"]) == ("success", True)
    assert nightly(pull, "2090-04-30") == 0
    assert (nightly(pull, day) > 0, pull.status()["state"]) == (True, "failure")
    assert nightly(pull, "2090-05-10") == 0
    repo.commit(waiver("2091-01-01"))
    assert act(pull).state == "success"


def test_a_pass_that_needs_no_waiver_is_left_alone(repo, act, nightly):
    repo.commit(waiver("2090-04-30"))
    assert act(pull := repo.open_pull(sample.PATCH).approve("ada")).state == "success"
    assert nightly(pull, "2090-05-01") == 0
