"""Runs git against a remote. The token is passed in the environment, never on a command line or in a file."""

import os
import re
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from govbot.base.errors import CannotRun
from govbot.fetch.remotes import Credentials, Remote
from govbot.fetch.retries import TRUST_ADVICE, Unavailable
from govbot.repo.git import as_stdin, fatal_reason, git_in
from govbot_rules.core.text import code

REMOTE = "govbot"
# The remote is never written into the repository's configuration, so no reader can fetch by accident.
_CONFIG = (
    "remote.govbot.promisor=true",
    "remote.govbot.partialclonefilter=blob:none",
    "http.followRedirects=false",  # git would send the token to the new address
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=120",
)
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
_TRANSIENT_ERROR = re.compile(
    r"(error:|HTTP) (5\d\d|429)|early EOF|Connection reset|Failed to connect|resolve host|timed out"
)
_UNTRUSTED = re.compile(r"certificate (problem|verif)|server verification failed|SEC_E_UNTRUSTED_ROOT")
_OTHER_HASH = re.compile(r"server sha256|this repository's object format")
_SHA256_ID = re.compile(r"\+?[0-9a-f]{64}(:|$)")


class NetworkFailure(Unavailable):
    """The server or the network failed, so the objects that were asked for may well exist."""


class Fetcher:
    """Fetches into a bare repository. It tries each remote until one answers, and then keeps to that one."""

    def __init__(self, folder: Path, remotes: Sequence[Remote], credentials: Credentials) -> None:
        self._folder, self._remotes, self._credentials = folder, remotes, credentials

    @property
    def remote(self) -> Remote:
        return self._remotes[0]

    def commits(self, refspecs: Collection[str], depth: int) -> None:
        self._fetch("the commits", refspecs, [], [f"--depth={depth}", "--prune"])

    def blobs(self, oids: Collection[str]) -> None:
        # Without negotiation: told which commits we have, the server would assume that we have their blobs too.
        self._fetch("the files", oids, ["fetch.negotiationAlgorithm=noop"], [])

    def _fetch(self, what: str, wanted: Collection[str], config: list[str], options: list[str]) -> None:
        reasons, transient = [], False
        for remote in self._remotes:
            stderr = self._run(remote, wanted, config, options)
            if stderr and (_OTHER_HASH.search(stderr) or any(map(_SHA256_ID.match, wanted))) and self._use_sha256():
                stderr = self._run(remote, wanted, config, options)
            if stderr and _TRANSIENT_ERROR.search(stderr):
                time.sleep(1)
                stderr = self._run(remote, wanted, config, options)
            if stderr is None:
                self._remotes = [remote]
                return
            reasons.append(fatal_reason(stderr))
            transient = transient or bool(_TRANSIENT_ERROR.search(stderr))
        if (version := git_in(self._folder).version_info) < (2, 31):
            raise CannotRun(f"Fetching needs git 2.31 or later, and this is {version[0]}.{version[1]}. Upgrade git.")
        reason = reasons[0] if reasons else "no address is known"
        failure = f"git could not fetch {what}: {code(reason)}."
        if _UNTRUSTED.search(reason):
            raise Unavailable(f"{failure} The server's certificate is not trusted. {TRUST_ADVICE}")
        advice = "Check that the token has `contents: read`, and run govbot again."
        raise (NetworkFailure if transient else Unavailable)(f"{failure} {advice}")

    def _use_sha256(self) -> bool:
        """Gives a repository that is still empty the remote's hash, SHA-256. Returns whether that changed it."""
        if self.git("for-each-ref", "--count=1")[1] or self.git("rev-parse", "--show-object-format")[1] == "sha256":
            return False
        self.git("config", "core.repositoryFormatVersion", "1")
        self.git("config", "extensions.objectFormat", "sha256")
        return True

    def _run(self, remote: Remote, wanted: Collection[str], config: list[str], options: list[str]) -> str | None:
        """Fetches once. Returns git's error output if it failed, or else None."""
        args = [*_FETCH, *options, "--filter=blob:none", "--stdin", REMOTE]
        stdin = os.fsencode("".join(f"{name}\n" for name in wanted))
        failed, _, stderr = self.git(*args, stdin=stdin, config=config, remote=remote)
        return (stderr or "no reason was given") if failed else None

    def git(
        self,
        *args: str,
        stdin: bytes = b"",
        config: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        remote: Remote | None = None,
    ) -> tuple[int, str, str]:
        """Runs git so that it can reach `REMOTE`, and fetch blobs that it lacks. Returns its status and outputs."""
        remote = remote or self.remote
        env = {"GIT_DIR": str(self._folder), "GIT_TERMINAL_PROMPT": "0", "GOVBOT_REMOTE": remote.url, **(env or {})}
        command = ["git", "--config-env=remote.govbot.url=GOVBOT_REMOTE"]
        command += [part for setting in (*_CONFIG, *config) for part in ("-c", setting)]
        if remote.takes_token:
            env["GOVBOT_HEADER"] = f"Authorization: {self._credentials.basic_auth}"
            key = f"http.{remote.url}.extraheader"
            command += ["-c", "credential.helper=", "-c", f"{key}=", f"--config-env={key}=GOVBOT_HEADER"]
        with as_stdin(stdin) as stdin_file:
            status, stdout, stderr = git_in(self._folder).execute(
                [*command, *args], istream=stdin_file, env=env, with_exceptions=False, with_extended_output=True
            )
        return status, str(stdout), str(stderr)
