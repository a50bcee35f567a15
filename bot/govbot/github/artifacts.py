"""Finds a commit's newest `slice-report` artifact."""

from collections.abc import Collection
from contextlib import ExitStack
from datetime import datetime
from functools import cached_property, partial
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, NoReturn

from github.Artifact import Artifact

from govbot.base.errors import Unreadable
from govbot.fetch.downloads import TooLarge, download
from govbot.fetch.retries import Refused
from govbot.formats import Input
from govbot.github import archives
from govbot.github.client import PAGE, Client
from govbot.results.files import ResultFiles
from govbot_rules.core.text import code, some

_SHARED = "slice-report"
_UNLISTED = "Workflow artifacts were not searched for results: give the token `actions: read`."


class Artifacts:
    """Downloads stay open until `cleanup` closes."""

    def __init__(self, client: Client, commit: str, cleanup: ExitStack) -> None:
        self._client, self._commit, self._cleanup = client, commit, cleanup
        self._by_name: dict[str, Artifact | None] = {}
        self._downloads: dict[int, IO[bytes]] = {}
        self.cautions: list[str] = []

    def results_for(self, dataset: str, others: Collection[str]) -> ResultFiles | None:
        artifact = self._newest(f"{_SHARED}-{dataset}", _SHARED)
        if artifact is None:
            return None
        origin = f"the artifact {code(artifact.name)} of workflow run {artifact.workflow_run.id}"
        try:
            files = archives.results_in(self._download(artifact), dataset, others if artifact.name == _SHARED else ())
            return ResultFiles(files, f"{some((code(own.path) for own in files), 3)} in {origin}") if files else None
        except Unreadable as error:
            return ResultFiles([_failing(artifact.name, error)], origin)
        except Refused as error:
            if error.status != 410:
                raise
            return None  # it has just expired

    def _newest(self, *names: str) -> Artifact | None:
        # One page of the latest artifacts nearly always settles it, for every name at once.
        found = [own for own in self._latest if own.name in names and self._is_usable(own)]
        if not found and len(self._latest) == PAGE and not self._is_too_old(self._latest[-1]):
            for name in set(names) - self._by_name.keys():
                self._by_name[name] = self._client.call("list the artifacts", partial(self._named, name))
            found = [own for name in names if (own := self._by_name[name])]
        return max(found, key=lambda own: (own.created_at, own.id), default=None)

    @cached_property
    def _latest(self) -> list[Artifact]:
        def latest() -> list[Artifact]:
            listing = self._client.repo.get_artifacts()
            page = list(islice(listing, PAGE))
            # GitHub lists the newest first, but does not promise to.
            return page if not page or page[0].id >= page[-1].id else list(listing)

        try:
            return self._client.call("list the artifacts", latest)
        except Refused:
            self.cautions.append(_UNLISTED)
            return []

    def _named(self, name: str) -> Artifact | None:
        for artifact in self._client.repo.get_artifacts(name):
            if self._is_usable(artifact):
                return artifact
            if self._is_too_old(artifact):
                break
        return None

    def _is_usable(self, artifact: Artifact) -> bool:
        return not artifact.expired and bool(artifact.workflow_run) and artifact.workflow_run.head_sha == self._commit

    def _is_too_old(self, artifact: Artifact) -> bool:
        """The list starts with the newest, so nothing after this one can be the commit's."""
        return self._first_run is not None and artifact.created_at < self._first_run

    @cached_property
    def _first_run(self) -> datetime | None:
        runs = self._client.repo.get_workflow_runs(head_sha=self._commit)
        try:
            return self._client.call("list the runs", lambda: min((run.created_at for run in runs), default=None))
        except Refused:
            return None

    def _download(self, artifact: Artifact) -> IO[bytes]:
        client, refusal = self._client, archives.too_large("The artifact", archives.ARCHIVE)
        if artifact.size_in_bytes > archives.ARCHIVE:
            raise refusal
        if artifact.id not in self._downloads:
            file = self._cleanup.enter_context(TemporaryFile())  # noqa: SIM115
            url = f"{client.credentials.api_url}/repos/{client.name}/actions/artifacts/{artifact.id}/zip"
            headers = {"Authorization": f"Bearer {client.credentials.token}"}
            try:
                client.call("serve the artifact", lambda: download(url, headers, file, archives.ARCHIVE))
            except TooLarge:
                raise refusal from None
            self._downloads[artifact.id] = file
        return self._downloads[artifact.id]


def _failing(name: str, error: Unreadable) -> Input:
    """Fails when it is read, which makes the fault a `results` finding."""

    def fail() -> NoReturn:
        raise error

    return Input(name, fail, fail)
