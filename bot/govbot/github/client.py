"""PyGithub for one repository, with govbot's own rules for retries and waits."""

import time
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any, TypeVar

from github.Requester import Requester
from requests import RequestException
from urllib3 import Retry

from github import Auth, Github, GithubException
from govbot.base.errors import CannotRun
from govbot_rules.core.text import code

PUBLIC_API = "https://api.github.com"
PAGE = 100
PATIENCE = 300  # seconds that one client may spend waiting for rate limits
_PAUSES = (0.2, 1, 3)  # seconds before each repeat of a call that failed
_UNSTATED_WAIT = 60

T = TypeVar("T")


class Refused(CannotRun):
    """GitHub said no, and would again."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Unavailable(CannotRun):
    """GitHub failed or limited us. The same call may work after `wait` seconds."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


def client_in(env: Mapping[str, str], repository: str, token: str) -> "Client":
    """For the API, and with the teams' token, that the environment names."""
    api_url, teams_token = env.get("GITHUB_API_URL") or PUBLIC_API, env.get("GOVBOT_TEAMS_TOKEN", "").strip()
    return Client(repository, token.strip(), api_url=api_url, teams_token=teams_token)


def connect(auth: Auth.Auth, api_url: str) -> Github:
    # PyGithub's own retries repeat a POST that may have gone through, and its throttles only add seconds.
    return Github(
        auth=auth,
        base_url=api_url.rstrip("/"),
        user_agent="govbot",
        per_page=PAGE,
        lazy=True,
        # It would take the body of these redirects for the answer, so they are made to fail.
        retry=Retry(total=0, status_forcelist=(302, 303, 307, 308), allowed_methods=None),
        timeout=30,
        seconds_between_requests=None,
        seconds_between_writes=None,
        api_version="2022-11-28",
    )


class Client:
    """`login` is the account that the token writes as, if that is known. Not to be shared between threads."""

    def __init__(
        self,
        repository: str,
        token: str,
        *,
        api_url: str = PUBLIC_API,
        teams_token: str | None = None,
        login: str | None = None,
        patience: float = PATIENCE,
        advice: str = "Check the token and its permissions.",
    ) -> None:
        for name, own in ("GITHUB_TOKEN", token), ("GOVBOT_TEAMS_TOKEN", teams_token):
            if own and not (own.isascii() and own.isprintable()):
                raise CannotRun(f"`{name}` holds a line break or a character that no token has. Paste it again.")
        self.name, self.token, self.api_url, self.login = repository, token, api_url.rstrip("/"), login
        self.api = connect(Auth.Token(token), api_url)
        self.teams_api = connect(Auth.Token(teams_token), api_url) if teams_token else self.api
        self.repo = self.api.get_repo(repository)
        self._patience, self._advice = patience, advice

    def close(self) -> None:
        self.api.close()
        self.teams_api.close()

    def ask(self, to: str, call: Callable[[], T]) -> T:
        """Makes the requests in `call`, which must be safe to repeat as a whole. `to` ends "Failed to ..."."""
        pauses = iter(_PAUSES)
        for attempt in count():
            try:
                return call()
            except RequestException as error:
                # Its text holds the URL, which for a download is itself a credential.
                said = type(error).__name__
            except GithubException as error:
                message = str(error.data.get("message") or "") if isinstance(error.data, dict) else ""
                said = f"{error.status} {message[:200]}".strip()
                wait = _rate_limit(error.status, error.headers or {}, message, attempt)
                if wait is not None:
                    self._wait_out(wait, to)
                    continue
                if error.status < 500:
                    advice = self._advice if error.status != 404 else f"It may not exist. {self._advice}"
                    raise Refused(f"GitHub refused to {to}: {code(said)}. {advice}", error.status) from None
            pause = next(pauses, None)
            if pause is None:
                break
            time.sleep(pause)
        raise Unavailable(f"GitHub failed to {to}: {code(said)}. Run govbot again.")

    def query(self, to: str, query: str, path: Sequence[str], **variables: object) -> list[dict[str, Any]]:
        """The nodes at `path` below the repository in a GraphQL query; none where GitHub does not find them."""
        owner, _, name = self.name.partition("/")
        variables |= {"owner": owner, "name": name}
        try:
            _, found = self.ask(to, lambda: self.api.requester.graphql_query(query, variables))
        except Refused as error:
            if error.status != 404:
                raise
            return []
        for key in "data", "repository", *path:
            found = found.get(key) or {}
        return list(filter(None, found.get("nodes") or ()))

    def _wait_out(self, wait: float, to: str) -> None:
        if wait > self._patience:
            advice = f"Run govbot again in {wait / 60 + 0.5:.0f} min."
            raise Unavailable(f"GitHub's rate limit does not let govbot {to}. {advice}", wait)
        self._patience -= wait
        time.sleep(wait)


def _rate_limit(status: int, headers: Mapping[str, str], message: str, attempt: int) -> float | None:
    """How long to wait, if this answer is a rate limit. Never 0, so that patience runs out."""
    if status not in (403, 429):
        return None
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if after.isdigit():
        return max(int(after), 2.0**attempt)
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
        return max(int(reset) - time.time() + 1, 2.0**attempt)
    return _UNSTATED_WAIT * 2.0**attempt if status == 429 or Requester.isRateLimitError(message) else None
