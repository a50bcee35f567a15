"""Whose approval counts, and why another's does not."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Literal, Protocol

from msgspec import Struct

# How the files under review at the head compare with those at the commit that was approved.
Seen = Literal["same", "edited", "not-proposed", "gone"]

_OUTDATED_BECAUSE = {
    "edited": "the files were edited after it",
    "not-proposed": "it was given before this change was part of the pull request",
    "gone": "the commit that it approved can no longer be fetched",
}


class Review(Struct, frozen=True, kw_only=True):
    login: str
    state: str  # in upper case
    commit: str | None
    submitted: datetime | None
    bot: bool = False


class People(Protocol):
    """All that the rules ask about a pull request. An answer may cost a request, so they ask only when it matters."""

    @property
    def author(self) -> str: ...

    @property
    def reviews(self) -> Sequence[Review]:
        """Its reviews, oldest first."""

    @property
    def commit_authors(self) -> frozenset[str]:
        """The logins of the authors of its non-merge commits, in lower case."""

    @property
    def base_changed(self) -> datetime | None:
        """When it was last given another base branch."""

    def permission(self, login: str) -> str | None:
        """`admin`, `write`, `read` or `none`; None if it cannot be read."""

    def members(self, team: str) -> frozenset[str] | None:
        """The logins in `@org/team`, in lower case; None if they cannot be read."""


class Ballot(Struct, frozen=True, kw_only=True):
    """A pull request's reviews, sorted by whether they count. People are given by login."""

    approved: tuple[str, ...]
    by_commit_authors: tuple[str, ...]  # approvals that would count, had their authors not written a commit
    ignored: Mapping[str, str]  # by login, why an approval does not count
    objecting: tuple[str, ...]  # writers who requested changes


class Members(Struct, frozen=True):
    """The people whom a list of users and teams stands for."""

    logins: frozenset[str]
    unverified: tuple[str, ...]  # teams that cannot be read, and e-mail addresses

    def __contains__(self, login: object) -> bool:
        return str(login).lower() in self.logins

    def are_all_among(self, logins: Iterable[str]) -> bool:
        """Whether every member is known, and is one of these logins."""
        return bool(self.logins) and not self.unverified and self.logins <= {login.lower() for login in logins}


def members_of(handles: Iterable[str], people: People) -> Members:
    logins, unverified = set[str](), []
    for handle in handles:
        if not handle.startswith("@"):
            unverified.append(handle)
        elif "/" not in handle:
            logins.add(handle[1:].lower())
        elif (members := people.members(handle.lower())) is None:
            unverified.append(handle)
        else:
            logins |= members
    return Members(frozenset(logins), tuple(unverified))


def latest_reviews(reviews: Iterable[Review]) -> list[Review]:
    """Each person's last review that approves, requests changes or was dismissed."""
    decisive = (review for review in reviews if review.state in ("APPROVED", "CHANGES_REQUESTED", "DISMISSED"))
    return list({review.login.lower(): review for review in decisive}.values())


def count_ballot(people: People, seen: Callable[[str], Seen]) -> Ballot:
    """Sorts each person's latest review. `seen` compares a reviewed commit with the head."""
    approved, by_commit_authors, objecting, ignored = [], [], [], {}
    for review in latest_reviews(people.reviews):
        login = review.login
        if review.state == "CHANGES_REQUESTED":
            # Someone whose access is unknown may well be a writer.
            if not review.bot and people.permission(login) in ("admin", "write", None):
                objecting.append(login)
        elif review.state == "APPROVED":
            if reason := _why_not_counted(review, people, seen):
                ignored[login] = reason
            elif login.lower() in people.commit_authors:
                ignored[login] = "they are the author of one of its commits"
                by_commit_authors.append(login)
            else:
                approved.append(login)
    return Ballot(
        approved=tuple(approved),
        by_commit_authors=tuple(by_commit_authors),
        ignored=ignored,
        objecting=tuple(objecting),
    )


def _why_not_counted(review: Review, people: People, seen: Callable[[str], Seen]) -> str | None:
    if review.bot:
        return "it comes from a bot, not a person"
    if review.login.lower() == people.author.lower():
        return "they are the pull request's author"
    permission = people.permission(review.login)
    if permission is None:
        return "govbot cannot verify their write access with this token"
    if permission not in ("admin", "write"):
        return "they have no write access"
    if people.base_changed and not (review.submitted and review.submitted > people.base_changed):
        return "the base branch was changed after it"
    return _OUTDATED_BECAUSE.get(seen(review.commit) if review.commit else "gone")
