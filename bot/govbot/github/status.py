"""The one commit status."""

from typing import Literal

from github.CommitStatus import CommitStatus
from github.PaginatedList import PaginatedList

from govbot.fetch.retries import Refused
from govbot.github.client import Client

State = Literal["success", "pending", "failure", "error"]

_LONGEST = 140


def context_for(branch: str, default_branch: str) -> str:
    """A verdict won against a lax branch must not count for the default one."""
    return "govbot" if branch == default_branch else f"govbot ({branch})"


def _fitted(description: str) -> str:
    """GitHub refuses a longer one, and any character above U+FFFF."""
    text = "".join(character if ord(character) <= 0xFFFF else "\ufffd" for character in description.replace("`", ""))
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


class Status:
    def __init__(self, client: Client, commit: str, context: str) -> None:
        self._client, self._commit, self._context = client, client.repo.get_commit(commit), context
        self._standing: tuple[str, str] | None = None
        self.was_set = False  # before this check
        self._may_write = True  # until the token turns out not to

    def read(self) -> tuple[str, str] | None:
        """Its state and description, if it has been set and the token may see it."""

        def latest() -> tuple[str, str] | None:
            url = f"{self._commit.url}/status"
            listed = PaginatedList(CommitStatus, self._client.api.requester, url, list_item="statuses")
            ours = (status for status in listed if status.context.lower() == self._context.lower())
            return next(((status.state, status.description) for status in ours), None)

        try:
            return self._client.call("show the commit's status", latest)
        except Refused:
            return None

    def withdraw_success(self) -> None:
        """An earlier success must not outlive a check that is killed before it can say otherwise."""
        self._standing = self.read()
        self.was_set = self._standing is not None
        if self._standing and self._standing[0] == "success":
            self.set("pending", "Checking again")

    def set(self, state: State, description: str, link: str | None = None) -> bool:
        """Whether the status now says so. One that already did is left alone, as a commit can hold only 1,000."""
        description = _fitted(description)
        if self._standing == (state, description) or not self._may_write:
            return self._may_write
        given = {"description": description, "context": self._context} | ({"target_url": link} if link else {})
        self._standing = None  # a write that fails may still have gone through
        try:
            self._client.call("set the commit status", lambda: self._commit.create_status(state, **given))
        except Refused as error:
            if error.status not in (403, 404):
                raise
            self._may_write = False
            return False
        self._standing = state, description
        return True
