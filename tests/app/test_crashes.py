"""An accepted delivery is finished, whatever happens to the workers."""

import random
import signal
from types import SimpleNamespace

from sqlalchemy import make_url

from govbot.app import lease
from govbot.app.database import open_database
from tests.app.rig import alive, comments, state, until
from tests.github import sample
from tests.github.fake.shapes import payload

# What happens last to a pull request, and the status that it must end with.
ENDINGS = [
    (lambda pull: pull.approve("ada"), "success"),
    (lambda pull: pull.approve("ada").push(sample.UNDERSTATED), "failure"),
    (lambda pull: pull.approve("ada").review("bo", "CHANGES_REQUESTED"), "pending"),
    (lambda pull: (pull.push(sample.MINOR), pull.approve("ada", "bo")), "success"),
]
KILLED_AT = (50, 120, 190)


def storm(hub, workers, kill):
    """200 deliveries over 20 pull requests in four repositories. Each kill comes while a check is under way."""
    chance, repos = random.Random(7), [hub.hosted() for _ in range(4)]
    pulls = [repos[n % 4].open_pull(sample.dataset("1.0.1", sample.relabelled(5 * n))) for n in range(20)]
    order = chance.sample(range(20), 20) + chance.sample(range(20), 180, counts=[9] * 20)
    last = {n: step for step, n in enumerate(order)}
    for step, n in enumerate(order):
        if step in KILLED_AT:
            kill(KILLED_AT.index(step))
        if step == last[n]:  # so one delivery alone stands between each pull request and a wrong status
            with hub.lock:
                ENDINGS[n // 5][0](pulls[n])
        chance.choice(workers).tell(pulls[n], chance.choice(["pull_request", "pull_request_review", "workflow_run"]))
    workers[0].settle()
    assert [state(pull) for pull in pulls] == [ENDINGS[n // 5][1] for n in range(20)]
    assert [len(pull.comments) for pull in pulls] == [1] * 20
    assert sum(line["tasks"] for worker in workers for line in worker.logged("recovered")) > 0


def kill_in_a_check(hub, app):
    """Adds more checks that cannot finish than one worker has places for, so that `app` dies holding some."""
    with hub.stalled("/info/refs", times=100):
        for _ in range(5):
            app.tell(hub.hosted().open_pull({"README.md": "New.\n"}))
        until(app.checks)
        app.kill()


def test_200_deliveries_and_three_kills_on_sqlite(hub, serve):
    app = serve()
    storm(hub, [app], lambda _: (kill_in_a_check(hub, app), app.start()))


def test_200_deliveries_and_three_kills_on_postgresql_where_one_worker_never_comes_back(hub, postgres, serve):
    workers = [serve(machine, GOVBOT_DATABASE_URL=postgres.url) for machine in ("one", "two")]

    def kill(nth):
        kill_in_a_check(hub, victim := workers[nth % 2])
        victim.start() if nth < 2 else workers.remove(victim)

    storm(hub, workers, kill)
    # If the victim's checks all ended just before the kill, nothing has waited for its lease to run out.
    until(lambda: workers[0].request("GET", "/healthz")[1]["workers"] == 1, 30)


def test_healthz_counts_the_workers_that_are_alive_when_it_is_asked(serve):
    app = serve()
    other = lease.Lease(open_database(make_url(f"sqlite:///{app.folder}/govbot.sqlite")), app.folder)
    for change, workers in [(other.renew, 2), (other.release, 1)] * 3:
        change()
        assert app.request("GET", "/healthz")[1]["workers"] == workers


def test_a_kill_between_the_comment_and_the_status_leaves_one_comment(hub, repo, serve):
    app, pull = serve(), repo.open_pull(sample.PATCH)
    with hub.stalled("POST .*/statuses/") as arrived:
        app.tell(pull)
        arrived()
        app.kill()
        (lock := next(app.folder.glob("govbot-cache/*/contents/git")) / "shallow.lock").touch()  # as a killed git does
        assert app.start().request("GET", "/healthz")[1]["workers"] == 1  # no lease has to run out first
        app.settle()
        assert (state(pull), len(comments(pull)), lock.exists()) == ("pending", 1, False)


def test_a_frozen_workers_check_ends_before_another_takes_it_over(hub, repo, postgres, serve):
    frozen, pull = serve("one", GOVBOT_DATABASE_URL=postgres.url), repo.open_pull(sample.PATCH).approve("ada")
    with hub.stalled("/pulls/1/commits") as arrived:  # it has read the approval, and is about to pass
        frozen.tell(pull)
        arrived()
        running, other, overlap = frozen.checks(), serve("two", GOVBOT_DATABASE_URL=postgres.url), []
        hub.on("/pulls/1$", lambda: overlap.extend(alive(running)))
        pull.reviews[0]["state"] = "DISMISSED"
        frozen.process.send_signal(signal.SIGSTOP)
        other.settle()
    assert (state(pull), overlap) == ("pending", [])
    frozen.process.send_signal(signal.SIGCONT)
    until(lambda: frozen.logged("interrupted"))
    other.settle()
    assert ([status["state"] for status in repo.statuses], len(comments(pull))) == (["pending"], 1)


def test_a_lease_that_ran_out_does_not_revive_the_work_begun_under_it(tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "time", clock := SimpleNamespace(monotonic=lambda: 100))
    worker = lease.Lease(open_database(make_url(f"sqlite:///{tmp_path}/queue")), tmp_path)
    worker.renew()
    term = worker.current_deadline()
    for now, may_go_on in (107, True), (114, True), (123, False):
        clock.monotonic = lambda now=now: now
        worker.renew()
        assert (term() > now, worker.current_deadline()() > now) == (may_go_on, True)


def test_no_delivery_is_accepted_without_the_database(hub, repo, postgres, serve):
    app, pulls = serve(GOVBOT_DATABASE_URL=postgres.url), [repo.open_pull(sample.PATCH) for _ in range(2)]
    with hub.stalled("/info/refs") as arrived:
        app.tell(pulls[0])
        arrived()
        postgres.crash()
        assert app.post("pull_request", payload("pull_request", pulls[1])) == 503
        assert app.request("GET", "/healthz")[0] == 503
    postgres.start()
    app.settle()
    assert state(pulls[0]) == "pending"


def test_sigterm_hands_running_checks_over(hub, repo, serve):
    app, pull = serve(), repo.open_pull(sample.PATCH)
    with hub.stalled("/info/refs") as arrived:
        app.tell(pull)
        arrived()
        started = app.descendants()
        app.process.terminate()
        assert app.process.wait(30) == 0
        until(lambda: not alive(started), 10)
        assert app.start().request("GET", "/healthz")[1]["workers"] == 1
        app.settle()
    assert state(pull) == "pending"
