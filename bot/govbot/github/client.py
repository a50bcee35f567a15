"""The GitHub API client for one repository: PyGithub, with govbot's retries in place of PyGithub's."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import truststore
from urllib3 import Retry

from github import Auth, Github
from govbot.base.errors import CannotRun
from govbot.fetch.remotes import Credentials
from govbot.fetch.retries import WAIT_BUDGET, Refused, Retrier

PUBLIC_API = "https://api.github.com"
PAGE_SIZE = 100

T = TypeVar("T")


def client_from_env(env: Mapping[str, str], repository: str, token: str) -> "Client":
    """A client for the API that the environment names, using its `GOVBOT_TEAMS_TOKEN` if there is one."""
    api_url, teams_token = env.get("GITHUB_API_URL") or PUBLIC_API, env.get("GOVBOT_TEAMS_TOKEN", "").strip()
    return Client(repository, token.strip(), api_url, teams_token=teams_token)


def connect(auth: Auth.Auth, api_url: str) -> Github:
    # requests alone trusts only public authorities, and not a company's own. This also holds for downloads.
    truststore.inject_into_ssl()
    # PyGithub's own retries repeat a POST that may have gone through, and its throttles only add seconds.
    return Github(
        auth=auth,
        base_url=api_url.rstrip("/"),
        user_agent="govbot",
        per_page=PAGE_SIZE,
        lazy=True,
        # PyGithub would take the body of these redirects for the answer, so they are made to fail.
        retry=Retry(total=0, status_forcelist=(302, 303, 307, 308), allowed_methods=None),
        timeout=30,
        seconds_between_requests=None,
        seconds_between_writes=None,
        api_version="2022-11-28",
    )


class Client:
    """The API of one repository. Not thread-safe. `login` is the account that the token writes as, if known."""

    def __init__(
        self,
        repository: str,
        token: str,
        api_url: str,
        *,
        teams_token: str | None = None,
        login: str | None = None,
        wait_budget: float = WAIT_BUDGET,
    ) -> None:
        for name, value in ("GITHUB_TOKEN", token), ("GOVBOT_TEAMS_TOKEN", teams_token):
            if value and not (value.isascii() and value.isprintable()):
                raise CannotRun(f"`{name}` holds a line break or a character that no token has. Paste it again.")
        self.name, self.login = repository, login
        self.owner, _, self.short_name = repository.partition("/")
        self.credentials = Credentials(token, api_url.rstrip("/"))
        self.api = connect(Auth.Token(token), api_url)
        self.teams_api = connect(Auth.Token(teams_token), api_url) if teams_token else self.api
        self.repo = self.api.get_repo(repository)
        self.retrier = Retrier(wait_budget)

    def close(self) -> None:
        self.api.close()
        self.teams_api.close()

    def call(self, purpose: str, send: Callable[[], T]) -> T:
        """Makes the API requests in `send`, with retries. See `Retrier.call`."""
        return self.retrier.call(purpose, send)

    def query(self, purpose: str, query: str, path: Sequence[str], **variables: object) -> list[dict[str, Any]]:
        """The nodes at `path` below `repository` in a GraphQL query's result; empty if GitHub finds none."""
        variables |= {"owner": self.owner, "name": self.short_name}
        try:
            _, found = self.call(purpose, lambda: self.api.requester.graphql_query(query, variables))
        except Refused as error:
            if error.status != 404:
                raise
            return []
        for key in "data", "repository", *path:
            found = found.get(key) or {}
        return list(filter(None, found.get("nodes") or ()))
