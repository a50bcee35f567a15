"""Tags the versions that a push brought to the default branch, in a mirror, and pushes the tags with the token."""

from collections.abc import Collection, Mapping
from typing import Any

from govbot.base.errors import CannotRun
from govbot.commands.tag import Tagging, refusals, tag, tags_under
from govbot.fetch.fetcher import REMOTE
from govbot.fetch.mirror import ALL_HISTORY, TIP, Mirror
from govbot.github.client import Client
from govbot.github.events import reading_payload
from govbot.github.reports import Setup, open_mirror
from govbot.repo.git import fatal_reason
from govbot_rules.core.text import code

_TAGGER = {
    "GIT_COMMITTER_NAME": "github-actions[bot]",
    "GIT_COMMITTER_EMAIL": "41898282+github-actions[bot]@users.noreply.github.com",
}


def tag_push(client: Client, payload: Any, setup: Setup) -> Tagging | None:
    """Tags the default branch as it is now. Returns None for a push to any other ref."""
    with reading_payload("push"):
        ref, repository = payload["ref"], payload["repository"]
        if ref != f"refs/heads/{repository['default_branch']}" or payload.get("deleted"):
            return None
    with open_mirror(client, repository.get("clone_url"), setup) as mirror:
        mirror.fetcher.commits([f"+{ref}:{TIP}", "+refs/tags/*:refs/tags/*"], ALL_HISTORY)
        mirror.tip = mirror.trunk = mirror.repository.commit(TIP)
        env = {**_TAGGER, "GIT_DIR": str(mirror.repository.git_dir)}
        return tag(mirror.repository, remote=_Hosted(mirror), branch=mirror.tip, root_name=client.short_name, env=env)


class _Hosted:
    """The repository on GitHub, whose tags the mirror has fetched."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror

    def fetch_tags(self) -> Mapping[str, str]:
        return tags_under(self._mirror.repository, "refs/tags/")

    def push_tags(self, names: Collection[str]) -> Mapping[str, str]:
        refs = (f"refs/tags/{name}" for name in names)
        failed, output, errors = self._mirror.fetcher.git("push", "--porcelain", "--no-verify", REMOTE, *refs)
        refused = refusals(output)
        if failed and not refused:
            reason = code(fatal_reason(errors))
            raise CannotRun(f"git could not push the tags: {reason}. Check that the job has `contents: write`.")
        return refused
