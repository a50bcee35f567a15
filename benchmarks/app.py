"""The App: how soon it answers a delivery, and how many checks of a 300-row dataset it makes a second.

GitHub is the tests' fake on loopback, and shares the machine with the workers, PostgreSQL and the load.
Run it from the repository's root: python -m benchmarks.app
"""

import json
import os
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from multiprocessing import get_context
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import psutil

from tests.app import postgres
from tests.app.rig import App, AppHub, signed, state, until
from tests.github import sample
from tests.github.fake.shapes import payload

RATE, SECONDS, TARGET_MS = 50, 20, 100
REPOSITORIES, PULLS = 16, 4
BODY = 25_000  # bytes, about those of a real `pull_request` delivery


def body_of(pull):
    return json.dumps(payload("pull_request", pull) | {"unread": ["x" * 20] * (BODY // 24)}).encode()


def send(ports, bodies, rate):
    """Each delivery's milliseconds, from when it was due: a slow answer must not slow the load and hide the next."""
    start = time.perf_counter() + 0.2

    def deliver(n):
        due = start + n / rate
        headers = {"X-GitHub-Event": "pull_request", "X-Hub-Signature-256": signed(bodies[n])}
        time.sleep(max(0, due - time.perf_counter()))
        with closing(HTTPConnection("127.0.0.1", ports[n % len(ports)], timeout=30)) as connection:
            connection.request("POST", "/webhook", bodies[n], headers)
            assert connection.getresponse().status == 202
        return 1000 * (time.perf_counter() - due)

    with ThreadPoolExecutor(32) as threads:
        return list(threads.map(deliver, range(len(bodies))))


def settle(worker):
    until(lambda: time.sleep(0.2) or not any(worker.queue.values()), 600)


def open_pulls(hub, repositories=REPOSITORIES, each=PULLS):
    """Minor changes with two approvals and results in an artifact, so that a check does all that it can."""
    pulls = []
    for repo in (hub.hosted() for _ in range(repositories)):
        for n in range(each):
            rows = sample.ROWS[:n] + sample.ROWS[n + 1 :]
            pulls.append(pull := repo.open_pull(sample.dataset("1.1.0", rows)).approve("ada", "bo"))
            repo.upload(pull.head, {"results.jsonl": sample.results(rows)})
    return sorted(pulls, key=lambda pull: pull.number)


def memory(workers):
    total = 0
    for process in (own for worker in workers for own in (psutil.Process(worker.process.pid), *worker.descendants())):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20 / len(workers)


def measure(scratch, sender, count, settings):
    with AppHub(scratch / "hub") as hub, ExitStack() as started:
        workers = [started.enter_context(App(hub, scratch / f"worker{n}", **settings)) for n in range(count)]
        pulls, ports = open_pulls(hub), [worker.port for worker in workers]
        bodies = list(map(body_of, pulls))
        began, idle = time.perf_counter(), psutil.cpu_times().idle
        sender.submit(send, ports, bodies, RATE).result()
        busy_mib = memory(workers)
        settle(workers[0])
        seconds = time.perf_counter() - began
        busy = 1 - (psutil.cpu_times().idle - idle) / seconds / os.cpu_count()
        assert all(state(pull) == "success" and len(pull.comments) == 1 for pull in pulls)
        # Checks run flat out all the while.
        waits = sender.submit(send, ports, [bodies[n % len(bodies)] for n in range(RATE * SECONDS)], RATE).result()
        settle(workers[0])
        assert all(state(pull) == "success" and len(pull.comments) == 1 for pull in pulls)
        p99 = quantiles(waits, n=100)[-1]
        return (
            f"{median(waits):.0f} ms | {p99:.0f} ms{'' if p99 < TARGET_MS else ' (misses the target)'} | "
            f"{len(pulls) / seconds:.1f} | {busy:.0%} | {busy_mib:.0f} MiB"
        )


def count_requests(scratch):
    """Those that count against an installation's rate limit."""
    with AppHub(scratch / "hub") as hub, App(hub, scratch / "worker") as worker:
        data, other = open_pulls(hub, 1, 1)[0], hub.hosted().open_pull({"README.md": "New.\n"})
        for name, pull in ("dataset", data), ("dataset, again", data), ("other", other), ("other, again", other):
            hub.calls.clear()
            settle(worker.tell(pull))
            reads, writes = (len(hub.requests(f"{method} /api/v3/(?!app)")) for method in ("GET", "P[A-Z]+"))
            print(f"{name}: {reads} reads, {writes} writes")


def main():
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start; {RATE} deliveries a second")
    print("| queue | workers | median answer | p99 | checks a second | cores busy | memory a worker |")
    print("|---|---|---|---|---|---|---|")
    # The load has a process of its own, or the fake's threads would delay it.
    with ProcessPoolExecutor(1, get_context("spawn")) as sender:
        sender.submit(send, [], [], RATE).result()
        for queue, count in ("SQLite", 1), ("PostgreSQL", 1), ("PostgreSQL", 2):
            if queue == "PostgreSQL" and postgres.BIN is None:
                print(postgres.MISSING)
                break
            with TemporaryDirectory() as scratch, ExitStack() as started:
                url = started.enter_context(postgres.Postgres()).url if queue == "PostgreSQL" else ""
                figures = measure(Path(scratch), sender, count, {"GOVBOT_DATABASE_URL": url})
                print(f"| {queue} | {count} | {figures} |", flush=True)
    with TemporaryDirectory() as scratch:
        count_requests(Path(scratch))


if __name__ == "__main__":
    main()
