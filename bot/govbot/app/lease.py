"""Which workers are alive. DBOS by itself recovers only the jobs of a worker that comes back under its old name."""

import time
from uuid import uuid4

import sqlalchemy as sa

from govbot.app.database import WORKERS, now

RENEW_SECONDS = 1
_TAKEN_OVER_AFTER = 10
_HELD_FOR = 8  # so a worker that is cut off has ended its checks before another begins them


class Lease:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self.worker = uuid4().hex
        self.workers: set[str] = set()  # alive at the last renewal
        self.until = 0.0  # by `time.monotonic`, which all processes of a machine share

    @property
    def held(self) -> bool:
        return time.monotonic() < self.until

    def renew(self) -> None:
        started, clock = time.monotonic(), now(self._engine)
        with self._engine.begin() as connection:
            if not connection.execute(WORKERS.update().where(WORKERS.c.id == self.worker).values(seen=clock)).rowcount:
                connection.execute(WORKERS.insert().values(id=self.worker, seen=clock))
        self.until = started + _HELD_FOR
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

    def resign(self) -> None:
        with self._engine.begin() as connection:
            connection.execute(WORKERS.delete().where(WORKERS.c.id == self.worker))
