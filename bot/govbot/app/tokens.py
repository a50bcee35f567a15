"""Installation tokens, each for one repository. They live in memory only."""

import threading
import time
from contextlib import closing, suppress
from typing import Any

import jwt

from github import Auth
from govbot.app.run_task import WAIT_BUDGET
from govbot.app.settings import Settings
from govbot.app.tasks import Task
from govbot.base.errors import CannotRun
from govbot.fetch.retries import Retrier
from govbot.github.client import connect

_ADVICE = "Check `GOVBOT_APP_ID` and `GOVBOT_PRIVATE_KEY`, and that the App is installed on the repository."
_LIFETIME_SECONDS = 3600
_MARGIN_SECONDS = 120
_LOGIN_CACHE_SECONDS = 600


class Token:
    """An installation token. Not a Struct, whose repr would show it."""

    def __init__(self, secret: str, may_push: bool) -> None:
        self.secret, self.may_push = secret, may_push


class Tokens:
    """Requests and caches installation tokens, and the App's login."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._lock = settings, threading.Lock()
        self._auth = Auth.AppAuth(
            settings.app_id, sign_func=lambda claims: jwt.encode(claims, settings.private_key, "RS256")
        )
        self._tokens: dict[tuple[int, str, str], tuple[Token, float]] = {}
        self._login: str | None = None
        self._login_until = 0.0

    def token(self, task: Task) -> Token:
        """A token for the task's repository that stays valid for as long as a check may take."""
        token, usable_until = self._tokens.get(_key(task), (None, 0))
        if token and time.time() < usable_until:
            return token
        if task.repository_id is None:
            scope: dict[str, object] = {"repositories": [task.repository.partition("/")[2]]}
        else:
            scope = {"repository_ids": [task.repository_id]}
        path, now = f"/app/installations/{task.installation}/access_tokens", time.time()
        issued = self._call_as_app("issue a token for the App", "POST", path, scope)
        token = Token(str(issued["token"]), (issued.get("permissions") or {}).get("contents") == "write")
        with self._lock:
            self._tokens = {key: kept for key, kept in self._tokens.items() if now < kept[1]}
            self._tokens[_key(task)] = token, now + _LIFETIME_SECONDS - _MARGIN_SECONDS - self._settings.limits.seconds
        return token

    def forget(self, task: Task) -> None:
        with self._lock:
            self._tokens.pop(_key(task), None)

    def login(self) -> str | None:
        """The account that the App writes as, if the server will say. It changes when the App is renamed."""
        if time.time() > self._login_until:
            with suppress(CannotRun, KeyError):
                self._login = self._call_as_app("name the App", "GET", "/app")["slug"] + "[bot]"
            self._login_until = time.time() + _LOGIN_CACHE_SECONDS
        return self._login

    def _call_as_app(self, purpose: str, method: str, path: str, body: object = None) -> Any:
        with closing(connect(self._auth, self._settings.api_url)) as app:
            retrier = Retrier(WAIT_BUDGET, _ADVICE)
            return retrier.call(purpose, lambda: app.requester.requestJsonAndCheck(method, path, input=body)[1])


def _key(task: Task) -> tuple[int, str, str]:
    return task.installation, task.repository_key, task.repository
