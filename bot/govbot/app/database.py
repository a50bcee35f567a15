"""The connection for what DBOS does not do, and the settings that make SQLite durable."""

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
    """For DBOS's engines too. Some builds of SQLite would let a power cut undo a commit."""
    if isinstance(connection, sqlite3.Connection):
        connection.execute("PRAGMA synchronous=FULL")


def is_sqlite(engine: sa.Engine) -> bool:
    return engine.dialect.name == "sqlite"


def now(engine: sa.Engine) -> sa.ColumnElement[float]:
    """One clock for all machines."""
    seconds = "((julianday('now') - 2440587.5) * 86400)" if is_sqlite(engine) else "date_part('epoch', now())"
    return sa.literal_column(seconds, sa.Double())


def open_database(url: sa.URL) -> sa.Engine:
    limits = {"timeout": 30} if url.drivername == "sqlite" else {"connect_timeout": 5, "tcp_user_timeout": 10_000}
    engine = sa.create_engine(url, connect_args=limits, pool_size=3, max_overflow=0, pool_pre_ping=True)
    for pause in 0.2, 1, 0:  # workers that start together get in each other's way
        try:
            with engine.begin() as connection:
                if is_sqlite(engine):
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")  # a reader then never delays an answer
                WORKERS.create(connection, checkfirst=True)
            return engine
        except sa.exc.DBAPIError as error:
            said = str(error.orig).partition("\n")[0]
            time.sleep(pause)
    raise CannotRun(f"The queue's database cannot be opened: {code(said)}. Check `GOVBOT_DATABASE_URL`.")
