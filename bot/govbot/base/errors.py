"""The two expected errors. Each states the problem, then what to do about it."""

from govbot_rules.core.places import Place, Problem
from govbot_rules.core.text import code


class CannotRun(Exception):
    """govbot cannot reach a verdict: exit status 2. Its text is written like a finding's message."""


class Unreadable(Exception):
    """A file cannot be used, which is a finding. The message never quotes the file."""

    def __init__(self, message: str, fix: str, path: str | None = None, line: int | None = None) -> None:
        super().__init__(message, fix, path, line)
        self.problem = Problem(message, fix, path, line)

    def with_fix(self, fix: str) -> "Unreadable":
        return Unreadable(self.problem.message, fix, self.problem.path, self.problem.line)


def describe(error: Exception) -> str:
    """What went wrong, in words that are safe to publish."""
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
    import traceback

    # An exception's own text may quote a row or a token, so only its type and place are shown.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{frame.filename.rpartition('/')[2]}:{frame.lineno}"
    return f"Internal error: {type(error).__name__} at {code(where)}. Please report it to govbot's maintainers."
