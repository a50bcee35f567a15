"""The answers to what the review rules ask, each requested once and only when it is needed."""

from datetime import datetime
from functools import cached_property

from github.Commit import Commit

from govbot.github.client import Client, Refused
from govbot.github.pulls import Pull
from govbot_rules.reviews import Review

_LISTED_COMMITS = 250  # a pull request's own list stops here


class PullPeople:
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
                commit=review.commit_id,
                submitted=review.submitted_at,
                bot=review.user.type == "Bot" or review.user.login.endswith("[bot]"),
            )
            for review in self._client.ask("list the reviews", lambda: list(self._api.get_reviews()))
            if review.user and review.user.login != "ghost"
        ]

    @cached_property
    def commit_authors(self) -> frozenset[str]:
        def commits() -> list[Commit]:
            listed = list(self._api.get_commits())
            if len(listed) < _LISTED_COMMITS:
                return listed
            return [*listed, *self._client.repo.compare(self._tip, self._pull.head).commits]

        def authors() -> frozenset[str]:
            # For an unknown address GitHub gives null, or an empty object without a URL to complete it from.
            users = (commit._rawData.get("author") or {} for commit in commits() if len(commit.parents) < 2)
            return frozenset(user["login"].lower() for user in users if user.get("login"))

        return self._client.ask("list the commits", authors)

    @cached_property
    def base_changed(self) -> datetime | None:
        issue = self._client.repo.get_issue(self._pull.number)
        events = self._client.ask("list the pull request's events", lambda: list(issue.get_events()))
        return max((event.created_at for event in events if event.event == "base_ref_changed"), default=None)

    def permission(self, login: str) -> str | None:
        if login not in self._permissions:
            try:
                self._permissions[login] = self._client.ask(
                    "show a reviewer's access", lambda: self._client.repo.get_collaborator_permission(login)
                )
            except Refused as error:
                self._permissions[login] = "none" if error.status == 404 else None
        return self._permissions[login]

    def members(self, team: str) -> frozenset[str] | None:
        if team not in self._teams:
            organisation, _, slug = team.removeprefix("@").partition("/")
            listing = self._client.teams_api.get_organization(organisation).get_team_by_slug(slug)
            try:
                self._teams[team] = self._client.ask(
                    "list a team", lambda: frozenset(member.login.lower() for member in listing.get_members())
                )
            except Refused:  # a hidden team is 404, as is a missing one
                self._teams[team] = None
        return self._teams[team]
