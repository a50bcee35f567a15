import signal
import subprocess
import sys
import threading
import time
from os import environ

import pytest
from click.testing import CliRunner

from govbot.cli import govbot
from govbot.fetch.retries import Unavailable
from govbot.github.client import Client
from govbot.github.events import PullJob
from govbot.github.publish import check_job, publish_failure
from govbot.github.reports import Setup
from tests.github.sample import PATCH, results

ALWAYS = 99
SECONDARY = "You have exceeded a secondary rate limit."


@pytest.fixture
def pull(repo):
    pull = repo.open_pull(PATCH).approve("ada")
    repo.upload(pull.head, {"results.jsonl": results()})
    return pull


CALLS = [
    r"GET .*/pulls/1$",
    "GET .*/status$",
    "GET .*/info/refs",
    "GET .*/artifacts$",
    "GET .*/zip",
    "GET /signed",
    "GET .*/reviews",
    "GET .*/permission",
    "GET .*/events",
    "GET .*/commits$",
    "GET .*/comments",
]


@pytest.mark.parametrize("call", CALLS)
def test_a_lasting_fault_replaces_a_success_with_error(hub, pull, act, call):
    assert act(pull).state == "success"
    hub.fail(call, 502, times=ALWAYS)
    run = act(pull)
    assert (run.exit, run.state, run.outputs["verdict"]) == (2, "error", "error")
    assert "502" in run.summary
    assert "::error" in run.log


def test_one_fault_in_each_call_changes_nothing(hub, pull, act):
    for call in [*CALLS, "POST .*/statuses"]:
        hub.fail(call, 503)
    assert act(pull).state == "success"


def test_a_502_after_the_comment_went_through_makes_no_second_one(hub, pull, act):
    hub.fail("POST .*/comments", 502, after=True)
    run = act(pull)
    assert (run.exit, run.state, len(hub.requests("POST .*/comments"))) == (0, "success", 1)


def test_a_status_that_cannot_be_written_is_exit_2(hub, pull, act):
    hub.fail("POST .*/statuses", 500, times=ALWAYS)
    run = act(pull)
    assert (run.exit, run.state) == (2, None)


def test_an_error_replaces_the_comments_verdict(repo, pull, act):
    act(pull)
    repo.commit({".govbot.yml": "pairwize: 1\n"})
    run = act(pull)
    assert (run.exit, run.state) == (2, "error")
    assert "pairwize" in run.comment
    assert "Passed" not in run.comment


@pytest.mark.parametrize(
    ("status", "message", "headers", "least"),
    [
        (403, SECONDARY, {"Retry-After": "7"}, 7),
        (429, "Too many", {"Retry-After": "7"}, 7),
        (403, SECONDARY, {}, 60),
        (429, "Too many", {}, 60),
    ],
)
@pytest.mark.parametrize("call", ["GET .*/permission", "POST .*/comments"])
def test_a_rate_limit_is_waited_out(hub, pull, act, slept, call, status, message, headers, least):
    hub.fail(call, status, message, headers)
    assert (act(pull).state, slept, len(pull.comments)) == ("success", [least], 1)


def test_a_spent_hourly_limit_is_waited_out_until_its_reset(hub, pull, act, slept):
    headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 200)}
    hub.fail("GET .*/reviews", 403, "API rate limit exceeded for installation", headers)
    assert act(pull).state == "success"
    assert 100 < sum(slept) <= 201


@pytest.mark.parametrize("after", ["0", "100", "3600"])
def test_waiting_ends_after_five_minutes(hub, pull, act, slept, after):
    hub.fail("GET .*/reviews", 429, SECONDARY, {"Retry-After": after}, times=ALWAYS)
    run = act(pull)
    assert (run.exit, run.state) == (2, "error")
    assert sum(slept) <= 300
    assert "rate limit" in run.log


@pytest.mark.parametrize("name", ["GITHUB_TOKEN", "GITHUB_REPOSITORY", "GITHUB_EVENT_NAME", "GITHUB_EVENT_PATH"])
def test_a_missing_variable_is_named(pull, act, name):
    run = act(pull, env={name: ""})
    assert run.exit == 2
    assert name in run.log


def test_a_bad_token_is_exit_2(pull, act):
    run = act(pull, token="expired")
    assert run.exit == 2
    assert "Bad credentials" in run.log


@pytest.mark.parametrize(("event", "text"), [("push", "{}"), ("pull_request", "{}"), ("pull_request", "<")])
def test_a_wrong_event_or_payload_is_exit_2(pull, step, act, event, text):
    job = step(pull)
    (job.temp / "event.json").write_text(text)
    assert act(job, env={"GITHUB_EVENT_NAME": event}).exit == 2
    assert job.state is None


@pytest.mark.parametrize(("sent", "state"), [(signal.SIGTERM, "error"), (signal.SIGKILL, "pending")])
def test_a_success_does_not_outlive_a_run_that_is_stopped(hub, pull, step, act, sent, state):
    act(pull)
    job, reached, released = step(pull), threading.Event(), threading.Event()
    hub.on("GET .*/reviews", lambda: (reached.set(), released.wait(60)))
    command = [sys.executable, "-c", "from govbot.main import main; main()", "action"]
    with subprocess.Popen(command, cwd=job.workspace, env=environ | job.env, stdout=subprocess.DEVNULL) as process:
        assert reached.wait(60)
        process.send_signal(sent)
    released.set()
    assert job.state == state


def test_a_caller_that_will_try_again_gets_the_fault_and_can_give_up(tmp_path, hub, pull, slept):
    client = Client(pull.repo.name, hub.token(), api_url=hub.api_url, wait_budget=0)
    hub.fail("GET .*/reviews", 429, SECONDARY, {"Retry-After": "30"})
    with pytest.raises(Unavailable) as raised:
        check_job(client, PullJob(1), Setup(tmp_path / "cache"), last_try=False)
    assert (raised.value.wait, slept, pull.status()) == (30, [], None)
    publish_failure(client, PullJob(1), "It is too large.", may_comment=lambda: False)
    assert pull.comments == []
    [outcome] = publish_failure(client, PullJob(1), "It took too long.")
    assert (outcome.published, pull.status()["state"]) == (True, "error")
    assert "It took too long." in pull.comments[0]["body"]


def test_an_internal_error_outside_the_check_logs_one_traceback(monkeypatch, caplog):
    monkeypatch.setattr("govbot.github.action._payload", lambda: 1 / 0)
    assert CliRunner().invoke(govbot, ["action"], env={"RUNNER_DEBUG": "1"}).exit_code == 2
    assert caplog.text.count("ZeroDivisionError") == 1
