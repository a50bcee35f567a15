"""Path patterns: `*` and `?` stop at a slash, `**` spans folders."""

import unicodedata
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache


def matches(pattern: str, path: str) -> bool:
    """Whether the glob matches the whole path."""
    if not (pattern.isascii() and path.isascii()):
        pattern, path = unicodedata.normalize("NFC", pattern), unicodedata.normalize("NFC", path)
    wanted, literal = _segments(pattern)
    if literal not in path:
        return False
    names = path.split("/") if path else []
    if "**" not in wanted:
        return len(wanted) == len(names) and all(map(_fits, names, wanted))
    # The positions in the path that the segments so far can reach: no backtracking, whatever the pattern.
    reached = [0]
    for segment in wanted:
        if segment == "**":
            reached = list(range(reached[0], len(names) + 1))
        else:
            reached = [at + 1 for at in reached if at < len(names) and _fits(names[at], segment)]
        if not reached:
            return False
    return reached[-1] == len(names)


@lru_cache(maxsize=1024)
def _segments(pattern: str) -> tuple[tuple[str, ...], str]:
    """The pattern's segments, and the longest one without a wildcard, which rules out most paths at once."""
    wanted = tuple(segment for segment in pattern.split("/") if segment not in ("", "."))
    literal = max((segment for segment in wanted if set("*?[").isdisjoint(segment)), key=len, default="")
    return (*wanted, "*") if wanted[-1:] == ("**",) else wanted, literal


def _fits(name: str, segment: str) -> bool:
    return segment in ("*", name) or fnmatchcase(name, segment)


def selects(patterns: Iterable[str], path: str) -> bool:
    """Whether some pattern matches the path and none that starts with `!` does."""
    found = False
    for pattern in patterns:
        if pattern.startswith("!"):
            if matches(pattern[1:], path):
                return False
        elif not found:
            found = matches(pattern, path)
    return found


def leaves_folder(pattern: str) -> bool:
    """Whether the pattern can reach outside the folder that it starts from."""
    pattern = pattern.removeprefix("!")
    return pattern.startswith("/") or ".." in pattern.split("/")


def is_rooted(pattern: str) -> bool:
    """Whether the pattern starts at the repository's root."""
    return pattern.removeprefix("!").startswith("/")
