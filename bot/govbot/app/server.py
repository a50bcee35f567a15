"""`govbot serve`: one process that both takes deliveries and works through the queue."""

import gc
import logging
import os
import shutil
import signal
import socket
import threading
import time
from collections.abc import Callable
from multiprocessing.util import get_temp_dir
from tempfile import TemporaryFile
from typing import NoReturn

import uvicorn
from sqlalchemy.exc import SQLAlchemyError

from govbot.app.cache import trim
from govbot.app.database import open_database
from govbot.app.lease import RENEW_SECONDS, Lease
from govbot.app.limits import start_fork_server
from govbot.app.logs import log, start_logging
from govbot.app.queue import TaskQueue
from govbot.app.settings import Settings
from govbot.app.webhook import web_app
from govbot.app.worker import Worker
from govbot.base.errors import CannotRun, describe
from govbot_rules.core.text import code

_TRIM_SECONDS = 10
_PRUNE_SECONDS = 60


def serve(settings: Settings, host: str, port: int) -> NoReturn:
    """Runs the App until it gets SIGINT or SIGTERM, and then exits the process."""
    start_logging()
    _open_cache(settings)
    listener = _bind(host, port)
    start_fork_server()
    engine = open_database(settings.database)
    lease = Lease(engine, settings.cache)
    lease.release_dead_local_workers()
    lease.renew()
    _every(RENEW_SECONDS, lease.renew)
    queue = TaskQueue(engine, lease)
    queue.start(Worker(settings, queue, lease).perform, settings.concurrency)
    _every(RENEW_SECONDS, queue.recover)
    _every(_PRUNE_SECONDS, queue.prune, lease.prune)
    _every(_TRIM_SECONDS, lambda: trim(settings.cache, settings.limits.disk))
    app = web_app(settings.webhook_secret, queue, lease)
    config = uvicorn.Config(app, lifespan="off", log_config=None, access_log=False, timeout_graceful_shutdown=9)
    server = uvicorn.Server(config)
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, server.handle_exit)
    gc.freeze()
    listener.listen(config.backlog)
    log("listening", host=host, port=listener.getsockname()[1], worker=lease.worker, database=engine.dialect.name)
    # In a daemon thread, since a closing event loop waits for its database calls, which may hang.
    web = threading.Thread(target=server.run, args=([listener],), daemon=True)
    web.start()
    while web.is_alive() and not server.should_exit:
        web.join(0.2)
    web.join(config.timeout_graceful_shutdown)
    _stop(lease, status=0 if server.should_exit else 2)


def _stop(lease: Lease, status: int) -> NoReturn:
    """Exits at once, which ends the running checks. The lease is released so that others can take them over."""
    releasing = threading.Thread(target=_run_chore, args=[lease.release], daemon=True)
    releasing.start()
    releasing.join(1)
    log("stopped")
    shutil.rmtree(get_temp_dir(), ignore_errors=True)  # the fork server's socket
    os._exit(status)


def _open_cache(settings: Settings) -> None:
    try:
        settings.cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        TemporaryFile(dir=settings.cache).close()
    except OSError as error:
        advice = "Name another folder in `GOVBOT_CACHE_DIR`."
        raise CannotRun(f"{code(settings.cache)} cannot be written: {error.strerror}. {advice}") from None


def _bind(host: str, port: int) -> socket.socket:
    """A socket that is bound but not yet listening, so that connections are refused until the App is ready."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        advice = "Check `--host` and `--port`."
        raise CannotRun(f"Cannot listen on {code(f'{host}:{port}')}: {error.strerror}. {advice}") from None
    return listener


def _every(seconds: float, *chores: Callable[[], None]) -> None:
    """Runs the chores in a background thread, with a pause of `seconds` between rounds."""

    def repeat() -> None:
        while True:
            for chore in chores:
                _run_chore(chore)
            time.sleep(seconds)

    threading.Thread(target=repeat, daemon=True).start()


def _run_chore(chore: Callable[[], None]) -> None:
    try:
        chore()
    except Exception as error:
        cause = "The database failed." if isinstance(error, SQLAlchemyError) else describe(error)
        log("chore failed", logging.WARNING, chore=chore.__qualname__, cause=cause)
