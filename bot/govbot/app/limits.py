"""Runs a function in a process of its own, under caps.

server ─▶ fork server, with govbot imported ─▶ supervisor ─▶ the function ─▶ git

The last three are one process group. The supervisor does nothing else, so it can always end that group: when a cap is
reached, when the server is gone, or when the server's lease has run out.
"""

import multiprocessing
import os
import signal
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from multiprocessing import forkserver
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import TypeVar

import psutil  # type: ignore[import-untyped]
from msgspec import Struct

from govbot.app.cache import size_of
from govbot.base.errors import CannotRun
from govbot.base.limits import MIB

_WATCH_SECONDS = 0.1
_WATCHES_PER_DISK_WATCH = 10
_NICENESS = 5  # answering deliveries comes first
_LONGEST_TEMP_PATH = 70  # that leaves room for the name of the fork server's socket
_FORK_SERVER = multiprocessing.get_context("forkserver")

T = TypeVar("T")


class Caps(Struct, frozen=True):
    seconds: int
    memory: int  # bytes
    disk: int  # bytes


class OverCap(CannotRun):
    """It would happen again."""


class Died(CannotRun):
    def __init__(self, message: str = "The check's process was killed or crashed.") -> None:
        super().__init__(message)


class LeaseLost(Exception):
    """The task may be another worker's by now."""


def start_fork_server() -> None:
    os.environ["PYTHONSAFEPATH"] = "1"  # or it would import from the working directory
    _FORK_SERVER.set_forkserver_preload(["govbot.app.preload"])
    if len(tempfile.gettempdir()) > _LONGEST_TEMP_PATH:
        tempfile.tempdir = "/tmp"
    forkserver.ensure_running()


def run_capped(function: Callable[[], T], caps: Caps, folder: Path, lease_until: Callable[[], float]) -> T:
    """`function` must not raise. `folder` is where it writes. When this returns, none of its processes is left."""
    ours, theirs = _FORK_SERVER.Pipe()
    with ours:
        with theirs:
            supervisor = _FORK_SERVER.Process(target=_supervise, args=(function, caps, folder, theirs))
            supervisor.start()
        try:
            while True:
                with suppress(ConnectionError):  # its answer may be waiting
                    ours.send(lease_until())
                if ours.poll(0.5):
                    answer: T | Exception = ours.recv()
                    break
        except (EOFError, ConnectionError):
            raise Died from None
        finally:
            assert supervisor.pid
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(supervisor.pid, signal.SIGKILL)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _supervise(function: Callable[[], object], caps: Caps, folder: Path, server: Connection) -> None:
    os.setpgid(0, 0)  # not a session, which Linux would give as much processor time as the whole server
    try:
        server.send(_watch(function, caps, folder, server))
    finally:
        os.killpg(0, signal.SIGKILL)


def _watch(function: Callable[[], object], caps: Caps, folder: Path, server: Connection) -> object:
    deadline, lease_until = time.monotonic() + caps.seconds, server.recv()
    if time.monotonic() > lease_until:
        return LeaseLost()
    result = _fork(function, server)
    for watch in count(1):
        ready = wait([result, server], _WATCH_SECONDS)
        while server.poll():
            lease_until = server.recv()
        if result in ready:
            with suppress(EOFError):
                return result.recv()
            break
        if time.monotonic() > lease_until:
            return LeaseLost()
        if time.monotonic() > deadline:
            return _over(f"{caps.seconds} s of time", "GOVBOT_CHECK_SECONDS")
        if _memory() > caps.memory:
            return _over(f"{caps.memory // MIB} MiB of memory", "GOVBOT_CHECK_MIB")
        if watch % _WATCHES_PER_DISK_WATCH == 0 and size_of(folder) > caps.disk:
            return _over(f"{caps.disk // MIB} MiB of disk", "GOVBOT_CACHE_MIB")
    return Died()


def _fork(function: Callable[[], object], server: Connection) -> Connection:
    reader, writer = multiprocessing.Pipe(duplex=False)
    if os.fork() == 0:
        try:
            server.close()
            os.nice(_NICENESS)
            with suppress(OSError):  # if the machine runs out of memory, Linux then spares the server
                Path("/proc/self/oom_score_adj").write_text("1000")
            writer.send(function())
        finally:
            os._exit(0)
    writer.close()
    return reader


def _memory() -> int:
    """Resident, without mapped files. A limit on address space would count what libraries reserve and never use."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            info = process.memory_info()
            total += info.rss - getattr(info, "shared", 0)
    return total


def _over(cap: str, setting: str) -> OverCap:
    return OverCap(f"The check went over its limit of {cap}. Split the change, or have `{setting}` raised.")
