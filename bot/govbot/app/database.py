"""Opens the App's database, SQLite or PostgreSQL, and defines its table of workers. DBOS makes the other tables."""

import sqlite3
import time

import sqlalchemy as sa

from govbot.base.errors import CannotRun
from govbot_rules.core.text import code

WORKERS = sa.Table(
    "govbot_workers",
    sa.MetaData(),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("seen", sa.Double, nullable=False),  # seconds, by the database's clock
)


@sa.event.listens_for(sa.Engine, "connect")
def _sync_every_commit(connection: object, _: object) -> None:
    """Makes SQLite commits survive a power cut, which not every build does by default. Covers DBOS's engines too."""
    if isinstance(connection, sqlite3.Connection):
        connection.execute("PRAGMA synchronous=FULL")


def is_sqlite(engine: sa.Engine) -> bool:
    return engine.dialect.name == "sqlite"


def now(engine: sa.Engine) -> sa.ColumnElement[float]:
    """An SQL expression for the time in seconds. Workers use the database's clock, since theirs may differ."""
    seconds = "((julianday('now') - 2440587.5) * 86400)" if is_sqlite(engine) else "date_part('epoch', now())"
    return sa.literal_column(seconds, sa.Double())


def open_database(url: sa.URL) -> sa.Engine:
    """Connects to the database, and creates the table of workers if it is missing."""
    timeouts = {"timeout": 30} if url.drivername == "sqlite" else {"connect_timeout": 5, "tcp_user_timeout": 10_000}
    engine = sa.create_engine(url, connect_args=timeouts, pool_size=3, max_overflow=0, pool_pre_ping=True)
    for pause in 0.2, 1, 0:  # workers that start together get in each other's way
        try:
            with engine.begin() as connection:
                if is_sqlite(engine):
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")  # so that readers never block a delivery
                WORKERS.create(connection, checkfirst=True)
            return engine
        except sa.exc.DBAPIError as error:
            reason = str(error.orig).partition("\n")[0]
            time.sleep(pause)
    raise CannotRun(f"The queue's database cannot be opened: {code(reason)}. Check `GOVBOT_DATABASE_URL`.")
