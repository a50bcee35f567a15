"""Wall time and peak memory of whole commands, their child processes included."""

import compileall
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

GOVBOT = str(Path(sys.executable).with_name("govbot"))


class Measured(NamedTuple):
    seconds: float
    mib: float
    output: str
    status: int
    processor_seconds: float = 0  # on all cores; unlike wall time, it holds on a busy machine


def _memory(process: psutil.Process) -> int:
    """Pages that a fork shares with its parent count once."""
    total = 0
    with suppress(psutil.Error):
        for own in process, *process.children(recursive=True):
            with suppress(psutil.Error):
                total += own.memory_full_info().pss
    return total


def _processor_time() -> float:
    """That of all child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(
    command: Sequence[object], cwd: Path, env: Mapping[str, str] | None = None, *, memory: bool = False
) -> Measured:
    """Watching memory takes processor time, so a run that does so is not one to time."""
    peak, done = [0], threading.Event()

    def watch(process: psutil.Process) -> None:
        while not done.wait(0.01):
            peak[0] = max(peak[0], _memory(process))

    with tempfile.TemporaryFile("w+") as output:
        started, used = time.perf_counter(), _processor_time()
        process = subprocess.Popen(list(map(str, command)), cwd=cwd, env=env, stdout=output, stdin=subprocess.DEVNULL)
        if memory:
            threading.Thread(target=watch, args=[psutil.Process(process.pid)], daemon=True).start()
        status = process.wait()
        seconds = time.perf_counter() - started
        done.set()
        output.seek(0)
        return Measured(seconds, peak[0] / 2**20, output.read(), status, _processor_time() - used)


def side_by_side(commands: Sequence[Sequence[object]], cwd: Path, repeats: int = 3) -> list[Measured]:
    """One run of each for memory, which also warms the caches; then the median time of runs that take turns."""
    for source in "bot", "rules":
        # As an installation does; PYTHONDONTWRITEBYTECODE would otherwise put compiling into every run.
        compileall.compile_dir(Path(__file__).parent.parent / source, quiet=1)
    firsts = [run(command, cwd, memory=True) for command in commands]
    by_command = zip(*([run(command, cwd) for command in commands] for _ in range(repeats)), strict=True)
    return [
        first._replace(
            seconds=statistics.median(timed.seconds for timed in runs),
            processor_seconds=statistics.median(timed.processor_seconds for timed in runs),
        )
        for first, runs in zip(firsts, by_command, strict=True)
    ]
