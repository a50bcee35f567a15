"""Retries failed HTTP requests to GitHub and waits out its rate limits, for API calls and downloads alike."""

import time
from collections.abc import Callable, Mapping
from itertools import count
from ssl import SSLCertVerificationError
from typing import TypeVar

from github.Requester import Requester
from requests import RequestException
from requests.exceptions import SSLError

from github import GithubException
from govbot.base.errors import CannotRun
from govbot_rules.core.text import code

WAIT_BUDGET = 300  # seconds that one run may spend waiting for rate limits
TRUST_ADVICE = "If a private authority issued it, add that authority to the system's trust store where govbot runs."
_PAUSES = (0.2, 1, 3)  # seconds before each retry
_DEFAULT_WAIT = 60  # seconds, for a rate limit that does not say when it ends

T = TypeVar("T")


class Refused(CannotRun):
    """GitHub rejected the request, and a retry would not help."""

    def __init__(self, message: str, status: int, reason: str = "") -> None:
        super().__init__(message)
        self.status, self.reason = status, reason


class Unavailable(CannotRun):
    """GitHub failed or applied a rate limit. The same request may work after `wait` seconds."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


class Retrier:
    """Makes requests, waiting at most `wait_budget` seconds in all for rate limits. `advice` ends each `Refused`."""

    def __init__(self, wait_budget: float, advice: str = "Check the token and its permissions.") -> None:
        self._wait_budget, self._advice = wait_budget, advice

    def call(self, purpose: str, send: Callable[[], T]) -> T:
        """Returns what `send` does, which must be safe to repeat. `purpose` completes "GitHub failed to ..."."""
        pauses = iter(_PAUSES)
        for attempt in count():
            try:
                return send()
            except RequestException as error:
                if isinstance(error, SSLError) and (fault := _certificate_fault(error)):
                    message = f"GitHub failed to {purpose}: the server's certificate is not trusted ({fault})."
                    raise CannotRun(f"{message} {TRUST_ADVICE}") from None
                # Its text holds the URL, which for a download is itself a credential.
                reason = type(error).__name__
            except GithubException as error:
                message = str(error.data.get("message") or "") if isinstance(error.data, dict) else ""
                reason = f"{error.status} {message[:200]}".strip()
                wait = _rate_limit_wait(error.status, error.headers or {}, message, attempt)
                if wait is not None:
                    self._wait_out(wait, purpose)
                    continue
                if error.status < 500:
                    advice = self._advice if error.status != 404 else f"It may not exist. {self._advice}"
                    raise Refused(
                        f"GitHub refused to {purpose}: {code(reason)}. {advice}", error.status, reason
                    ) from None
            pause = next(pauses, None)
            if pause is None:
                break
            time.sleep(pause)
        raise Unavailable(f"GitHub failed to {purpose}: {code(reason)}. Run govbot again.")

    def _wait_out(self, wait: float, purpose: str) -> None:
        if wait > self._wait_budget:
            advice = f"Run govbot again in {wait / 60 + 0.5:.0f} min."
            raise Unavailable(f"GitHub's rate limit does not let govbot {purpose}. {advice}", wait)
        self._wait_budget -= wait
        time.sleep(wait)


def _certificate_fault(error: BaseException | None) -> str | None:
    """Why a certificate was rejected, if that caused the error."""
    while error and not isinstance(error, SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return code(getattr(error, "verify_message", None) or "verification failed") if error else None


def _rate_limit_wait(status: int, headers: Mapping[str, str], message: str, attempt: int) -> float | None:
    """The seconds to wait if the response is a rate limit, or else None. Never 0, so that the budget runs out."""
    if status not in (403, 429):
        return None
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if after.isdigit():
        return max(int(after), 2.0**attempt)
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
        return max(int(reset) - time.time() + 1, 2.0**attempt)
    return _DEFAULT_WAIT * 2.0**attempt if status == 429 or Requester.isRateLimitError(message) else None
