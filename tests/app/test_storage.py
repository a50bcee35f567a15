"""What the App keeps: the queue, and the cache of repositories."""

import json
import os
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from govbot.app.cache import RepoCache, size_of, trim
from tests.app.rig import SECRET, comments, state, until
from tests.github import sample
from tests.github.fake.repo import git


def sql(app, statement, *values):
    with closing(sqlite3.connect(app.folder / "govbot.sqlite", timeout=30)) as database, database:
        return database.execute(statement, values).fetchall()


def test_the_queue_is_json_and_nothing_kept_holds_a_secret(repo, serve):
    repo.commit({"video.bin": "large"})
    app = serve()
    app.tell(repo.open_pull(sample.PATCH)).settle()
    assert sql(app, "select distinct serialization from workflow_status") == [("portable_json",)]
    for file in (path for path in app.folder.rglob("*") if path.is_file()):
        assert not any(secret.encode() in file.read_bytes() for secret in ("ghs_", SECRET, "PRIVATE KEY")), file
    clone = RepoCache(app.folder / "govbot-cache", str(repo.id)).git
    assert git(clone, "rev-parse", "--is-bare-repository") == "true"
    held = git(clone, "cat-file", "--batch-all-objects", "--batch-check")
    assert repo.git("rev-parse", f"main:{sample.ROWS_FILE}") in held
    assert repo.git("rev-parse", "main:video.bin") not in held


def test_tasks_that_the_first_release_stored_still_run(repo, serve):
    """These rows are a promise. Never edit them to make the test pass."""
    pulls = [repo.open_pull(sample.dataset("1.0.1", sample.relabelled(5 * n))) for n in range(5)]
    pulls[3].retarget(repo.branch("next") and "next")
    merge = pulls[4].test_merge()
    queued = {"head": merge, "base": repo.tip(), "branch": "main", "default_branch": "main", "clone_url": None}
    stored = [
        ("ENQUEUED", {"type": "PullJob", "number": 1, "head": None, "context": None}),
        ("PENDING", {"type": "HeadJob", "head": pulls[1].head, "context": "govbot"}),
        ("DELAYED", {"type": "CommandJob", "number": 3, "login": "ada"}),
        ("ERROR", {"type": "BranchJob", "branch": "next", "before": None}),
        ("ENQUEUED", {"type": "QueueJob", "number": 5, **queued}),
    ]
    (app := serve()).kill()
    for n, (status, job) in enumerate(stored):
        task = {"installation": 1, "repository": repo.name, "repository_id": repo.id, "job": job}
        inputs = {"positionalArgs": [task | {"delivery": "d", "failures": 0}], "namedArgs": {}}
        sql(
            app,
            """insert into workflow_status (workflow_uuid, status, name, queue_name, queue_partition_key, priority,
               application_name, application_version, executor_id, serialization, delay_until_epoch_ms)
               values (?, ?, 'task', 'tasks', ?, 1, 'govbot', '1', 'gone', 'portable_json', 1)""",
            *(f"s{n}.1", status, str(repo.id)),
        )
        sql(app, "insert into workflow_input (workflow_uuid, inputs) values (?, ?)", f"s{n}.1", json.dumps(inputs))
    app.start()
    until(lambda: len(repo.statuses) == 5)
    assert [len(comments(pull)) for pull in pulls] == [1, 1, 1, 1, 0]
    assert repo.status(merge)["state"] == "success"


def test_a_queue_that_an_earlier_release_wrote_is_finished(repo, serve, tmp_path):
    """The fixture is a dump of the database of commit 57dc879's App, after a kill. Never edit it to pass the test.

    Pull request 1 is waiting for a retry, 2 ended in an exception, 3 was running and 4 was waiting.
    """
    pulls = [repo.open_pull(sample.dataset("1.0.1", sample.relabelled(5 * n))).approve("ada") for n in range(4)]
    (tmp_path / "upgraded").mkdir()
    with closing(sqlite3.connect(tmp_path / "upgraded" / "govbot.sqlite")) as database, database:
        database.executescript(Path(__file__).with_name("queue_57dc879.sql").read_text())
        # The retry is due, whatever today's date is.
        database.execute("update workflow_status set delay_until_epoch_ms = 1 where status = 'DELAYED'")
    app = serve("upgraded")
    until(lambda: len(repo.statuses) == 4)
    app.settle()
    assert [(state(pull), len(comments(pull))) for pull in pulls] == [("success", 1)] * 4


def test_finished_tasks_are_pruned_after_an_hour(repo, serve):
    app, pull = serve(), repo.open_pull(sample.PATCH)
    app.tell(pull).settle()
    sql(app, "update workflow_status set completed_at = completed_at - 3601000")
    app.tell(pull).settle()
    app.kill()
    recent = sql(app, "select workflow_uuid from workflow_status order by completed_at")[1:]
    app.start()
    until(lambda: sql(app, "select workflow_uuid from workflow_status") == recent)
    assert sql(app, "select workflow_uuid from workflow_input") == recent


def test_the_cache_drops_what_was_used_longest_ago_and_is_not_in_use(tmp_path):
    repo_caches = [RepoCache(tmp_path, name) for name in ("oldest", "old", "killed", "new")]
    for age, repo_cache in enumerate(reversed(repo_caches)):
        with repo_cache.locked():
            repo_cache.git.mkdir(parents=True)
            (repo_cache.git / "pack").write_bytes(bytes(1000))
            if repo_cache is not repo_caches[2]:
                repo_cache.record_size()
        os.utime(repo_cache.folder / "lock", (time.time() - 100 * age,) * 2)
    (foreign := tmp_path / "notes" / "contents").mkdir(parents=True)
    trim(tmp_path, 4000)
    assert all(repo_cache.git.exists() for repo_cache in repo_caches)
    with repo_caches[0].locked():
        os.utime(repo_caches[0].folder / "lock", (0, 0))
        trim(tmp_path, 2500)
    assert [repo_cache.git.exists() for repo_cache in repo_caches] == [True, False, False, True]
    trim(tmp_path, 0)
    assert (size_of(tmp_path), foreign.exists()) == (0, True)


@pytest.mark.parametrize("trimmed_meanwhile", [False, True])
def test_a_check_that_outgrows_the_cache_is_ended_and_its_files_are_dropped(hub, repo, serve, trimmed_meanwhile):
    app = serve(GOVBOT_CACHE_MIB=1)
    pull = repo.open_pull({sample.ROWS_FILE: sample.jsonl([{"id": 1, "text": os.urandom(2**21).hex()}])})
    with hub.stalled("/pulls/1/reviews"), ThreadPoolExecutor(1) as thread:
        settled = thread.submit(app.tell(pull).settle)
        while trimmed_meanwhile and not settled.done():  # also between the check's end and its error
            trim(app.folder / "govbot-cache", 2**20)
        settled.result()
    assert state(pull) == "error" and "1 MiB of disk" in comments(pull)[0]
    until(lambda: size_of(app.folder / "govbot-cache") < 2**20)


def test_a_pass_that_rests_on_a_waiver_is_checked_again_when_that_expires(repo, serve):
    def waive(until_day):
        rules = "version-bump", "deletion-reason"
        waivers = [{"rule": rule, "reason": "Agreed for now.", "expires": str(until_day)} for rule in rules]
        repo.commit(sample.policy(waivers=waivers))

    def scheduled():
        return sql(app, "select delay_until_epoch_ms / 1000 from workflow_status where status = 'DELAYED'")

    today = datetime.now(UTC).date()
    waive(today + timedelta(days=2))
    app, pull = serve(), repo.open_pull(sample.UNDERSTATED).approve("ada", "bo")
    app.tell(repo.open_pull(sample.PATCH).approve("ada"))
    for _ in range(2):
        app.tell(pull).settle()
    [(due,)] = scheduled()
    assert (state(pull), f"{datetime.fromtimestamp(due, UTC):%F %H}") == ("success", f"{today + timedelta(days=3)} 00")
    waive(today - timedelta(days=1))  # with no delivery, as when the days pass
    sql(app, "update workflow_status set delay_until_epoch_ms = 1 where status = 'DELAYED'")
    until(lambda: state(pull) == "failure")
    assert scheduled() == []
