"""A PostgreSQL of one's own, on a Unix socket."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from tests.app.rig import until

BIN = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
MISSING = "PostgreSQL is not installed under /usr/lib/postgresql"
# It refuses to run as root.
_AS = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}


class Postgres:
    def __enter__(self):
        # Not below pytest's folder, which another user cannot enter and whose path is too long for a socket.
        self._folder = tempfile.mkdtemp(prefix="govbot-pg-", dir="/tmp")
        if _AS:
            shutil.chown(self._folder, _AS["user"], _AS["group"])
        self.url = f"postgresql://govbot@/postgres?host={self._folder}"
        initdb = self._run(
            "initdb", "-D", "data", "--no-sync", "--auth=trust", "-U", "govbot", "-E", "UTF8", "--no-locale"
        )
        assert initdb.wait() == 0
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def _run(self, program, *args):
        return subprocess.Popen([BIN.with_name(program), *args], cwd=self._folder, stdout=subprocess.DEVNULL, **_AS)

    def start(self):
        self._server = self._run("postgres", "-D", "data", "-h", "", "-k", self._folder, "-c", "log_min_messages=panic")
        until(lambda: self._run("pg_isready", "-h", self._folder, "-U", "govbot", "-d", "postgres").wait() == 0)

    def crash(self):
        self._server.send_signal(signal.SIGQUIT)
        self._server.wait()
