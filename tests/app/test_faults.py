"""Slow, huge and failing checks."""

import signal
import time

from govbot.app.tasks import Task, merge_tasks
from govbot.github.events import PullJob
from tests.app.rig import alive, comments, state, until
from tests.github import sample


def test_a_burst_collapses_and_a_slow_repository_holds_up_no_other(hub, repo, serve):
    app, slow = serve(GOVBOT_CONCURRENCY=2), [repo.open_pull(sample.PATCH) for _ in range(3)]
    with hub.stalled(f"{repo.name}.git/info/refs") as arrived:
        app.tell(slow[0])
        arrived()
        slow[0].push(sample.UNDERSTATED)
        for pull in slow * 10:
            app.tell(pull)
        app.tell(other := hub.hosted().open_pull(sample.PATCH))
        until(lambda: state(other) == "pending" and app.queue["running"] == 1)
        assert app.queue["waiting"] == 30 and app.queue["oldest_waiting_seconds"] > 0
    app.settle()
    assert [state(pull) for pull in slow] == ["failure", "pending", "pending"]
    assert len(hub.requests(f"{repo.name}/commits/.*/status")) == 1 + 3
    assert len(hub.requests("access_tokens")) == 2


def test_a_fault_is_retried_then_shown_and_still_retried(hub, repo, serve):
    app, pull = serve(), repo.open_pull(sample.PATCH).approve("ada")
    hub.fail("/info/refs", 403, times=2)
    app.tell(pull).settle()
    assert [status["state"] for status in repo.statuses] == ["success"]
    hub.fail("/info/refs", 403, times=3)
    app.tell(pull)
    until(lambda: len(app.logged("retrying")) == 5)
    delays = [line["in_seconds"] for line in app.logged("retrying")[2:]]
    assert delays == sorted(delays) and delays[-1] >= 30
    assert state(pull) == "error" and "could not fetch" in comments(pull)[0]
    app.tell(pull).settle()  # takes the waiting retry along
    assert state(pull) == "success" and len(comments(pull)) == 1


def test_a_new_delivery_neither_hides_a_fault_nor_inherits_its_last_try():
    def task(head, failures):
        return Task(installation=1, repository="acme/evals", job=PullJob(1, head), failures=failures)

    assert merge_tasks([task("old", 0), task("new", 0), task("old", 1)]) == task("new", 1)
    assert merge_tasks([task("old", 11), task("new", 0)]) == task("new", 2)
    assert merge_tasks([task("old", 11), task("old", 3)]) == task("old", 11)


def test_a_rate_limit_is_obeyed_without_taking_a_place(hub, repo, serve):
    app, first, second = serve(), repo.open_pull(sample.PATCH), hub.hosted().open_pull(sample.PATCH)
    times = []
    hub.on("/pulls/1$", lambda: times.append(time.monotonic()), times=100)
    hub.fail("/pulls/1$", 429, headers={"Retry-After": "5"})
    app.tell(first)
    until(lambda: app.logged("retrying"))
    app.tell(second).settle()
    assert times[1] - times[0] >= 5
    assert state(first) == state(second) == "pending"


def test_a_revoked_token_is_replaced_and_a_removed_app_stops_trying(hub, repo, serve):
    app, pull = serve(), repo.open_pull(sample.PATCH)
    app.tell(pull).settle()
    hub.tokens.clear()
    app.tell(pull.approve("ada")).settle()
    assert state(pull) == "success"
    hub.tokens.clear()
    hub.installed = False
    app.tell(pull).settle()
    assert "404" in app.logged("abandoned")[0]["cause"]


def test_a_check_over_its_time_gets_an_error_and_leaves_no_process(hub, repo, serve):
    plain = hub.create("acme/website")
    plain.commit({"index.html": "Hello"})
    app, pulls = serve(GOVBOT_CHECK_SECONDS=15), [repo.open_pull(sample.PATCH), plain.open_pull({"index.html": "Hi"})]
    with hub.stalled(f"{repo.name}/pulls/1/reviews") as one, hub.stalled("website.git/info/refs") as other:
        app.tell(pulls[0]).tell(pulls[1])
        one(), other()
        running = app.checks()
        assert "git" in [process.name() for process in running]
        app.settle()
        until(lambda: not alive(running), 10)
    for pull in pulls:
        assert state(pull) == "error" and "15 s of time" in pull.status()["description"]
    assert "GOVBOT_CHECK_SECONDS" in comments(pulls[0])[0]
    assert pulls[1].comments == []  # nothing is governed there
    app.tell(pulls[0]).settle()
    assert state(pulls[0]) == "pending"


def test_a_check_over_its_memory_gets_an_error_and_the_server_lives_on(repo, serve):
    app = serve(GOVBOT_CHECK_MIB=200)
    huge = repo.open_pull({sample.ROWS_FILE: '{"id": 1, "text": [' + "{}," * 10_000_000 + "{}]}\n"})
    small = repo.open_pull(sample.PATCH)
    app.tell(huge).tell(small).settle()
    assert state(huge) == "error" and "200 MiB of memory" in comments(huge)[0]
    assert state(small) == "pending"


def test_a_check_that_is_killed_is_run_again(hub, serve):
    app = serve()
    for victim in 0, 1:  # its supervisor, then the check itself
        pull = (repo := hub.hosted()).open_pull(sample.PATCH)
        with hub.stalled(f"{repo.name}.git/info/refs") as arrived:
            app.tell(pull)
            arrived()
            running = app.checks()
            running[victim].send_signal(signal.SIGKILL)
            app.settle()
            until(lambda running=running: not alive(running), 10)
        assert [status["state"] for status in repo.statuses] == ["pending"]
