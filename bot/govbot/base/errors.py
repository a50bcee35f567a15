"""The two expected errors, and how to describe any error without leaking a row or a token."""

import os

from govbot_rules.core.places import Place, Problem
from govbot_rules.core.text import code

DEBUG_VARIABLE = "GOVBOT_DEBUG"


class CannotRun(Exception):
    """govbot cannot reach a verdict (exit status 2). The text says what is wrong and what to do."""


class Unreadable(Exception):
    """A file cannot be read. A check reports this as a finding, so the message never quotes the file's content."""

    def __init__(self, message: str, fix: str, path: str | None = None, line: int | None = None) -> None:
        super().__init__(message, fix, path, line)
        self.problem = Problem(message, fix, path, line)

    def with_fix(self, fix: str) -> "Unreadable":
        return Unreadable(self.problem.message, fix, self.problem.path, self.problem.line)


class NotAnObject(Unreadable):
    """A record parses, but has no named fields. The remedy depends on what the file was read for."""


def describe(error: Exception) -> str:
    """What went wrong, in words that are safe to publish. In debug mode, an internal error's traceback is logged."""
    if isinstance(error, CannotRun):
        return str(error)
    if isinstance(error, Unreadable):
        problem = error.problem
        where = f"{code(Place(problem.path, problem.line))}: " if problem.path else ""
        return f"{where}{problem.message} {problem.fix}"
    if isinstance(error, OSError) and error.filename:
        return f"{code(error.filename)}: {error.strerror}."
    if isinstance(error, MemoryError):
        return "Out of memory. Run it on a machine with more, or split the change."
    import logging
    import traceback

    if _is_debug_mode():
        logging.getLogger("govbot.traceback").error(_redacted_traceback(error))
        advice = "Please report it to govbot's maintainers, with the traceback from the log."
    else:
        advice = f"Run again with `--debug` or `{DEBUG_VARIABLE}=1`, and report the traceback to govbot's maintainers."
    # An exception's text may quote a row or a token, so only its type and place are shown.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return f"Internal error: {type(error).__name__} at {code(where)}. {advice}"


def _is_debug_mode() -> bool:
    """GitHub Actions sets `RUNNER_DEBUG` when a run has debug logging enabled."""
    values = (os.environ.get(name, "").strip().lower() for name in (DEBUG_VARIABLE, "RUNNER_DEBUG"))
    return any(value not in ("", "0", "false", "no", "off") for value in values)


def _redacted_traceback(error: BaseException) -> str:
    """The frames and types of an exception and its causes, without their text, notes or local variables."""
    import traceback

    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return "\n\nThat led to:\n\n".join(
        f"Traceback (most recent call last):\n{''.join(traceback.format_tb(link.__traceback__))}{type(link).__name__}"
        for link in reversed(chain)
    )
