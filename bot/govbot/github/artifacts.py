"""Finds evaluation results in a commit's newest `slice-report` workflow artifact, for the head and for the base."""

from collections.abc import Collection
from contextlib import ExitStack
from datetime import datetime
from functools import cached_property, partial
from itertools import islice
from tempfile import TemporaryFile
from typing import IO

from github.Artifact import Artifact

from govbot.base.errors import Unreadable
from govbot.dataset.folder import Folder
from govbot.fetch.downloads import TooLarge, download
from govbot.fetch.mirror import Mirror
from govbot.fetch.retries import Refused
from govbot.github import archives
from govbot.github.client import PAGE_SIZE, Client
from govbot.github.fix_commit import heads_before_fixes
from govbot.repo.trees import Tree
from govbot.results.committed import same_rows_as
from govbot.results.files import ResultFiles, unreadable_input
from govbot_rules.core.text import code, some

_SHARED_NAME = "slice-report"
_MOST_LISTED = 5 * PAGE_SIZE  # artifacts of one name, in search of the base's
_NOT_SEARCHED = "Workflow artifacts were not searched for results: give the token `actions: read`."


class Artifacts:
    """The workflow artifacts of the head `commit`, and of its base. Downloads stay open until `cleanup` closes."""

    def __init__(self, client: Client, mirror: Mirror, commit: str, cleanup: ExitStack) -> None:
        self._client, self._mirror, self._commit, self._cleanup = client, mirror, commit, cleanup
        self._listed: dict[str, list[Artifact]] = {}
        self._by_name: dict[str, Artifact | None] = {}
        self._downloads: dict[int, IO[bytes]] = {}
        self.cautions: list[str] = []

    def results_for(self, dataset: str, others: Collection[str]) -> ResultFiles | None:
        """The dataset's results files, or None. `others` names the datasets that may share its artifact."""
        artifact = self._newest(f"{_SHARED_NAME}-{dataset}", _SHARED_NAME)
        files = self._results_in(artifact, dataset, others) if artifact else None
        if artifact and files and artifact.workflow_run.head_sha != self._commit:
            return files._replace(origin=f"{files.origin}, from before `/govbot fix`", renumbered=True)
        return files

    def base_results_for(self, base: Folder, dataset: str, others: Collection[str]) -> ResultFiles | None:
        """The same from the artifact of the base's commit, or of its nearest ancestor with one and the same rows."""
        names, by_commit = (f"{_SHARED_NAME}-{dataset}", _SHARED_NAME), dict[str, Artifact]()
        for artifact in sorted((found for name in names for found in self._named(name, base.tree.commit)), key=_age):
            if not artifact.expired and artifact.workflow_run and not _is_from_fork(artifact):
                by_commit[artifact.workflow_run.head_sha] = artifact
        by_commit.pop(self._commit, None)
        if not (by_commit and base.tree.commit):
            return None
        has_same_rows = same_rows_as(base)
        for commit in self._mirror.ancestors(base.tree.commit):
            usable = commit in by_commit and has_same_rows(Tree(base.tree.repository, commit))
            if usable and (files := self._results_in(by_commit[commit], dataset, others)):
                return files
        return None

    def _named(self, name: str, base: str | None) -> list[Artifact]:
        """The latest artifacts of a name. No page is asked for after the one that has the commit `base`'s."""

        def listed() -> list[Artifact]:
            found: list[Artifact] = []
            listing = islice(self._client.repo.get_artifacts(name), _MOST_LISTED)
            while page := list(islice(listing, PAGE_SIZE)):
                found += page
                if any(artifact.workflow_run and artifact.workflow_run.head_sha == base for artifact in page):
                    break
            return found

        if len(self._latest) != PAGE_SIZE:
            return [artifact for artifact in self._latest if artifact.name == name]
        if name not in self._listed:
            self._listed[name] = self._client.call("list the artifacts", listed)
        return self._listed[name]

    def _results_in(self, artifact: Artifact, dataset: str, others: Collection[str]) -> ResultFiles | None:
        origin = f"the artifact {code(artifact.name)} of workflow run {artifact.workflow_run.id}"
        try:
            files = archives.results_in(
                self._download(artifact), dataset, others if artifact.name == _SHARED_NAME else ()
            )
            return ResultFiles(files, f"{some((code(file.path) for file in files), 3)} in {origin}") if files else None
        except Unreadable as error:
            return ResultFiles([unreadable_input(artifact.name, error)], origin)
        except Refused as error:
            if error.status != 410:
                raise
            return None  # it has just expired

    def _newest(self, *names: str) -> Artifact | None:
        # The first page of all artifacts is nearly always enough, which saves a request for each name.
        found = [artifact for artifact in self._latest if artifact.name in names and self._is_usable(artifact)]
        if not found and len(self._latest) == PAGE_SIZE and not self._is_too_old(self._latest[-1]):
            for name in set(names) - self._by_name.keys():
                self._by_name[name] = self._client.call("list the artifacts", partial(self._find_by_name, name))
            found = [artifact for name in names if (artifact := self._by_name[name])]
        of_head = [artifact for artifact in found if artifact.workflow_run.head_sha == self._commit]
        return max(of_head or found, key=_age, default=None)

    @cached_property
    def _heads(self) -> list[str]:
        """The commits whose artifacts count. A push of `/govbot fix` may start no evaluation, and must hide none."""
        return [self._commit, *heads_before_fixes(self._mirror, self._commit)]

    @cached_property
    def _latest(self) -> list[Artifact]:
        def latest() -> list[Artifact]:
            listing = self._client.repo.get_artifacts()
            page = list(islice(listing, PAGE_SIZE))
            # GitHub lists the newest first, but does not promise to.
            return page if not page or page[0].id >= page[-1].id else list(listing)

        try:
            return self._client.call("list the artifacts", latest)
        except Refused:
            self.cautions.append(_NOT_SEARCHED)
            return []

    def _find_by_name(self, name: str) -> Artifact | None:
        for artifact in self._client.repo.get_artifacts(name):
            if self._is_usable(artifact):
                return artifact
            if self._is_too_old(artifact):
                break
        return None

    def _is_usable(self, artifact: Artifact) -> bool:
        return not artifact.expired and bool(artifact.workflow_run) and artifact.workflow_run.head_sha in self._heads

    def _is_too_old(self, artifact: Artifact) -> bool:
        """Whether the artifact predates the oldest head's first workflow run, as all that are listed after it do."""
        return self._first_run_time is not None and artifact.created_at < self._first_run_time

    @cached_property
    def _first_run_time(self) -> datetime | None:
        runs = self._client.repo.get_workflow_runs(head_sha=self._heads[-1])
        try:
            return self._client.call("list the runs", lambda: min((run.created_at for run in runs), default=None))
        except Refused:
            return None

    def _download(self, artifact: Artifact) -> IO[bytes]:
        client, refusal = self._client, archives.too_large("The artifact", archives.MAX_ARCHIVE)
        if artifact.size_in_bytes > archives.MAX_ARCHIVE:
            raise refusal
        if artifact.id not in self._downloads:
            file = self._cleanup.enter_context(TemporaryFile())  # noqa: SIM115
            url = f"{client.credentials.api_url}/repos/{client.name}/actions/artifacts/{artifact.id}/zip"
            headers = {"Authorization": f"Bearer {client.credentials.token}"}
            try:
                client.call("serve the artifact", lambda: download(url, headers, file, archives.MAX_ARCHIVE))
            except TooLarge:
                raise refusal from None
            self._downloads[artifact.id] = file
        return self._downloads[artifact.id]


def _age(artifact: Artifact) -> tuple[datetime, int]:
    """A sort key that puts the newest last."""
    return artifact.created_at, artifact.id


def _is_from_fork(artifact: Artifact) -> bool:
    """Whether a fork's run made it. Anyone can start such a run on a commit of the base branch."""
    run = artifact.raw_data["workflow_run"]
    return bool(run.get("head_repository_id") != run.get("repository_id"))
