"""Which workers are alive. DBOS by itself recovers only the jobs of a worker that comes back under its old name."""

import fcntl
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import sqlalchemy as sa

from govbot.app.database import WORKERS, now

RENEW_SECONDS = 1
_TAKEN_OVER_AFTER = 10
_HELD_FOR = 8  # so a worker that is cut off has ended its checks before another begins them


class Lease:
    def __init__(self, engine: sa.Engine, folder: Path) -> None:
        self._engine, self._folder = engine, folder
        self.worker = uuid4().hex
        self._presence = (folder / f"{self.worker}.worker").open("w")
        fcntl.flock(self._presence, fcntl.LOCK_EX)
        self.workers: set[str] = set()  # alive at the last renewal
        self._term = 0
        self._until = 0.0  # by `time.monotonic`, which all processes of a machine share

    @property
    def held(self) -> bool:
        return time.monotonic() < self._until

    def this_term(self) -> Callable[[], float]:
        """Until when work that begins now may go on. A lease that ran out and was got again does not revive it."""
        term = self._term
        return lambda: self._until if term == self._term else 0

    def renew(self) -> None:
        started, clock = time.monotonic(), now(self._engine)
        with self._engine.begin() as connection:
            if not connection.execute(WORKERS.update().where(WORKERS.c.id == self.worker).values(seen=clock)).rowcount:
                connection.execute(WORKERS.insert().values(id=self.worker, seen=clock))
        if not self.held:
            self._term += 1
        self._until = started + _HELD_FOR
        self.workers = self.alive()

    def alive(self) -> set[str]:
        with self._engine.connect() as connection:
            return set(connection.scalars(sa.select(WORKERS.c.id).where(~self._lapsed())))

    def _lapsed(self) -> sa.ColumnElement[bool]:
        # A time in the future is from before the clock was set back.
        return sa.func.abs(now(self._engine) - WORKERS.c.seen) > _TAKEN_OVER_AFTER

    def prune(self) -> None:
        with self._engine.begin() as connection:
            connection.execute(WORKERS.delete().where(self._lapsed()))

    def end_those_of_the_dead(self) -> None:
        """After a restart on this machine, a lock that nobody holds shows sooner than the clock that a worker died."""
        for path in self._folder.glob("*.worker"):
            with suppress(OSError), path.open("r+") as presence:
                fcntl.flock(presence, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._end(path.stem)

    def resign(self) -> None:
        self._end(self.worker)

    def _end(self, worker: str) -> None:
        with self._engine.begin() as connection:
            connection.execute(WORKERS.delete().where(WORKERS.c.id == worker))
        (self._folder / f"{worker}.worker").unlink(missing_ok=True)
