"""A pull request's reviews, authors, permissions and teams, from GitHub's API."""

from datetime import datetime
from functools import cached_property
from typing import Any

from github.Commit import Commit
from github.PullRequestReview import PullRequestReview

from govbot.fetch.retries import Refused
from govbot.github.authors import author_logins, is_bot
from govbot.github.client import Client
from govbot.github.pulls import Pull
from govbot_rules.review.reviews import Review

_MAX_LISTED_COMMITS = 250  # the API lists no more of a pull request's commits
_FORCE_PUSHES = """query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) {
  pullRequest(number: $number) { timelineItems(last: 100, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) { nodes {
    ... on HeadRefForcePushedEvent { createdAt beforeCommit { oid } afterCommit { oid } } } } } } }"""


def permission_of(client: Client, login: str) -> str | None:
    """`admin`, `write`, `read` or `none`. None if the token may not ask."""
    try:
        return client.call("show a reviewer's access", lambda: client.repo.get_collaborator_permission(login))
    except Refused as error:
        return "none" if error.status == 404 else None


class PullPeople:
    """The `People` protocol of the review rules, for one pull request. Each fact is requested once, on first use."""

    def __init__(self, client: Client, pull: Pull, tip: str) -> None:
        self._client, self._pull, self._tip = client, pull, tip
        self._api = client.repo.get_pull(pull.number)
        self._permissions: dict[str, str | None] = {}
        self._teams: dict[str, frozenset[str] | None] = {}
        self.author = pull.author

    @cached_property
    def reviews(self) -> list[Review]:
        return [
            Review(
                login=review.user.login,
                state=review.state.upper(),
                commit=self._reviewed_commit(review),
                submitted=review.submitted_at,
                bot=is_bot(review.user.login, review.user.type),
            )
            for review in self._client.call("list the reviews", lambda: list(self._api.get_reviews()))
            if review.user and review.user.login != "ghost"
        ]

    @cached_property
    def commit_authors(self) -> frozenset[str]:
        def commits() -> list[Commit]:
            listed = list(self._api.get_commits())
            if len(listed) < _MAX_LISTED_COMMITS:
                return listed
            return [*listed, *self._client.repo.compare(self._tip, self._pull.head).commits]

        listed = self._client.call("list the commits", commits)
        non_merges = [commit._rawData for commit in listed if len(commit.parents) < 2]
        return author_logins(self._client, non_merges, self._pull.opened_by_bot)

    @property
    def base_changed(self) -> datetime | None:
        return self._last_event_times.get("base_ref_changed")

    @cached_property
    def _last_event_times(self) -> dict[str, datetime]:
        """When each kind of event last happened."""
        issue = self._client.repo.get_issue(self._pull.number)
        events = self._client.call("list the pull request's events", lambda: list(issue.get_events()))
        return {event.event: event.created_at for event in sorted(events, key=lambda event: event.created_at)}

    def _reviewed_commit(self, review: PullRequestReview) -> str | None:
        """The commit that the reviewer saw. After a force-push, GitHub may list a review under the new commit."""
        commit: str | None = review.commit_id
        if review.state.upper() != "APPROVED" or "head_ref_force_pushed" not in self._last_event_times:
            return commit
        for push in reversed(self._force_pushes):
            later = review.submitted_at and datetime.fromisoformat(push["createdAt"]) > review.submitted_at
            if later and (push["afterCommit"] or {}).get("oid") == commit:
                commit = (push["beforeCommit"] or {}).get("oid")
        return commit

    @cached_property
    def _force_pushes(self) -> list[dict[str, Any]]:
        path = "pullRequest", "timelineItems"
        return self._client.query("list the force-pushes", _FORCE_PUSHES, path, number=self._pull.number)

    def permission(self, login: str) -> str | None:
        if login not in self._permissions:
            self._permissions[login] = permission_of(self._client, login)
        return self._permissions[login]

    def members(self, team: str) -> frozenset[str] | None:
        if team not in self._teams:
            organisation, _, slug = team.removeprefix("@").partition("/")
            listing = self._client.teams_api.get_organization(organisation).get_team_by_slug(slug)
            try:
                self._teams[team] = self._client.call(
                    "list a team", lambda: frozenset(member.login.lower() for member in listing.get_members())
                )
            except Refused:  # a hidden team is 404, as is a missing one
                self._teams[team] = None
        return self._teams[team]
