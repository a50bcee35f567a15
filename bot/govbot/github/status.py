"""Reads and sets govbot's commit status."""

import re
from datetime import date
from typing import Literal

from github.CommitStatus import CommitStatus
from github.PaginatedList import PaginatedList

from govbot.fetch.retries import Refused
from govbot.github.client import Client

State = Literal["success", "pending", "failure", "error"]

_MAX_DESCRIPTION = 140
_WAIVED_UNTIL = re.compile(r"Waived until (\d{4}-\d\d-\d\d)\. ")


def context_for(branch: str, default_branch: str) -> str:
    """The status's name. It names any other branch, so that a pass under a laxer policy counts only there."""
    return "govbot" if branch == default_branch else f"govbot ({branch})"


def with_last_day(description: str, day: date | None) -> str:
    """The description of a pass that rests on a waiver. The day comes first, where it is never cut off."""
    return f"Waived until {day}. {description}" if day else description


def _fit_description(description: str) -> str:
    """The description as GitHub accepts it: at most 140 characters, none of them above U+FFFF."""
    text = "".join(character if ord(character) <= 0xFFFF else "\ufffd" for character in description.replace("`", ""))
    return text if len(text) <= _MAX_DESCRIPTION else text[: _MAX_DESCRIPTION - 1] + "…"


class Status:
    """One named status of one commit."""

    def __init__(self, client: Client, commit: str, context: str) -> None:
        self._client, self._commit, self._context = client, client.repo.get_commit(commit), context
        self._current: tuple[str, str] | None = None
        self.was_set = False  # whether the commit had this status before the check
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

    def has_expired(self, today: date) -> bool:
        """Whether it is a pass that rests on a waiver whose last day is over."""
        state, description = self.read() or (None, None)
        waived = _WAIVED_UNTIL.match(description or "")
        return state == "success" and waived is not None and waived[1] < today.isoformat()

    def withdraw_success(self) -> None:
        """Turns an earlier success into pending, so that it does not stand if this check is killed."""
        self._current = self.read()
        self.was_set = self._current is not None
        if self._current and self._current[0] == "success":
            self.set("pending", "Checking again")

    def was_overtaken(self) -> bool:
        """Whether another run has given a verdict other than a pass since this check began."""
        now = self.read()
        return now is not None and now != self._current and now[0] != "success"

    def set(self, state: State, description: str, link: str | None = None) -> bool:
        """Sets the status, and returns whether the token may. An equal one is not repeated: a commit holds 1,000."""
        description = _fit_description(description)
        if self._current == (state, description) or not self._may_write:
            return self._may_write
        fields = {"description": description, "context": self._context} | ({"target_url": link} if link else {})
        self._current = None  # a write that fails may still have gone through
        try:
            self._client.call("set the commit status", lambda: self._commit.create_status(state, **fields))
        except Refused as error:
            if error.status not in (403, 404):
                raise
            self._may_write = False
            return False
        self._current = state, description
        return True
