"""Tracks which workers are alive, so that others can take over the tasks of a dead one.

DBOS by itself recovers a worker's tasks only when it restarts under the same name.
"""

import fcntl
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import sqlalchemy as sa

from govbot.app.database import WORKERS, now

RENEW_SECONDS = 1
_TAKEOVER_SECONDS = 10
_LEASE_SECONDS = 8  # shorter, so that a disconnected worker stops its checks before another takes them over


class Lease:
    """This worker's sign of life: a database row that it renews every second, and a locked file in `folder`."""

    def __init__(self, engine: sa.Engine, folder: Path) -> None:
        self._engine, self._folder = engine, folder
        self.worker = uuid4().hex
        self._lock_file = (folder / f"{self.worker}.worker").open("w")
        fcntl.flock(self._lock_file, fcntl.LOCK_EX)
        self._term = 0  # goes up each time that the lease is acquired anew
        self._until = 0.0  # by `time.monotonic`, which all processes of a machine share

    @property
    def held(self) -> bool:
        return time.monotonic() < self._until

    def current_deadline(self) -> Callable[[], float]:
        """A function that gives the time until which work that starts now may run.

        Each renewal extends it. Once the lease has expired it stays in the past, even if the lease is acquired again.
        """
        term = self._term
        return lambda: self._until if term == self._term else 0

    def renew(self) -> None:
        started, clock = time.monotonic(), now(self._engine)
        with self._engine.begin() as connection:
            if not connection.execute(WORKERS.update().where(WORKERS.c.id == self.worker).values(seen=clock)).rowcount:
                connection.execute(WORKERS.insert().values(id=self.worker, seen=clock))
        if not self.held:
            self._term += 1
        self._until = started + _LEASE_SECONDS

    def alive(self) -> set[str]:
        """The ids of the workers whose leases have not expired."""
        with self._engine.connect() as connection:
            return set(connection.scalars(sa.select(WORKERS.c.id).where(~self._expired())))

    def _expired(self) -> sa.ColumnElement[bool]:
        # A time in the future is from before the clock was set back.
        return sa.func.abs(now(self._engine) - WORKERS.c.seen) > _TAKEOVER_SECONDS

    def prune(self) -> None:
        with self._engine.begin() as connection:
            connection.execute(WORKERS.delete().where(self._expired()))

    def release_dead_local_workers(self) -> None:
        """Ends the leases of this machine's workers whose files are unlocked, without waiting for them to expire."""
        for path in self._folder.glob("*.worker"):
            with suppress(OSError), path.open("r+") as lock_file:
                fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._remove(path.stem)

    def release(self) -> None:
        self._remove(self.worker)

    def _remove(self, worker: str) -> None:
        with self._engine.begin() as connection:
            connection.execute(WORKERS.delete().where(WORKERS.c.id == worker))
        (self._folder / f"{worker}.worker").unlink(missing_ok=True)
