"""`git fetch`, with the token in its environment only."""

import os
import re
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from tempfile import TemporaryFile

from git import Git

from govbot.fetch.downloads import basic
from govbot.fetch.remotes import Remote
from govbot.github.client import Unavailable
from govbot_rules.core.text import code

# The remote is never written into the repository's configuration, so no reader can fetch by accident.
_CONFIG = (
    "remote.govbot.promisor=true",
    "remote.govbot.partialclonefilter=blob:none",
    "http.followRedirects=false",  # git would take the token along
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=120",
)
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
_PASSING_FAULT = re.compile(
    r"(error:|HTTP) (5\d\d|429)|early EOF|Connection reset|Failed to connect|resolve host|timed out"
)


class Interrupted(Unavailable):
    """The server or the network failed, which says nothing about what was asked for."""


class Fetcher:
    """Tries each remote until one answers, and then keeps to that one."""

    def __init__(self, folder: Path, remotes: Sequence[Remote], token: str) -> None:
        self._folder, self._remotes, self._token = folder, remotes, token

    @property
    def remote(self) -> Remote:
        return self._remotes[0]

    def commits(self, refspecs: Collection[str], depth: int) -> None:
        self._fetch("the commits", refspecs, [], [f"--depth={depth}", "--prune"])

    def blobs(self, oids: Collection[str]) -> None:
        # A server that hears of our commits takes it that we have their blobs.
        self._fetch("the files", oids, ["fetch.negotiationAlgorithm=noop"], [])

    def _fetch(self, what: str, wanted: Collection[str], config: list[str], options: list[str]) -> None:
        complaints, passing = [], False
        for remote in self._remotes:
            said = self._run(remote, wanted, config, options)
            if said and _PASSING_FAULT.search(said):
                time.sleep(1)
                said = self._run(remote, wanted, config, options)
            if said is None:
                self._remotes = [remote]
                return
            complaints.append(said.rpartition("fatal: ")[2].partition("\n")[0])
            passing = passing or bool(_PASSING_FAULT.search(said))
        raise (Interrupted if passing else Unavailable)(
            f"git could not fetch {what}: {code(complaints[0] if complaints else 'no address is known')}. "
            "Check that the token has `contents: read`, and run govbot again."
        )

    def _run(self, remote: Remote, wanted: Collection[str], config: list[str], options: list[str]) -> str | None:
        """What git said, if it failed."""
        env = {"GIT_DIR": str(self._folder), "GIT_TERMINAL_PROMPT": "0", "GOVBOT_REMOTE": remote.url}
        command = ["git", "--config-env=remote.govbot.url=GOVBOT_REMOTE"]
        command += [part for setting in (*_CONFIG, *config) for part in ("-c", setting)]
        if remote.takes_token:
            env["GOVBOT_HEADER"] = f"Authorization: {basic(self._token)}"
            key = f"http.{remote.url}.extraheader"
            command += ["-c", "credential.helper=", "-c", f"{key}=", f"--config-env={key}=GOVBOT_HEADER"]
        with TemporaryFile() as listed:
            listed.write(os.fsencode("".join(f"{name}\n" for name in wanted)))
            listed.seek(0)
            failed, _, said = Git(self._folder).execute(
                [*command, *_FETCH, *options, "--filter=blob:none", "--stdin", "govbot"],
                istream=listed,
                env=env,
                with_exceptions=False,
                with_extended_output=True,
            )
        return (str(said) or "no reason was given") if failed else None
