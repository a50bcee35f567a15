"""Finds, compares and bumps semantic versions."""

import re

from semver import Version

from govbot_rules.core.bump_table import Bump

VERSION = re.compile(
    r"(?<![\d.])\d{1,9}\.\d{1,9}\.\d{1,9}(?!\.?\d)(?:-[0-9A-Za-z]+(?:\.[0-9A-Za-z]+)*)?(?:\+[0-9A-Za-z]+(?:\.[0-9A-Za-z]+)*)?"
)


def version_in(text: str) -> str | None:
    """The first version in the text: `v0.3.0`, `0.3.0` and `golden-v0.3.0` all give 0.3.0."""
    return next(filter(Version.is_valid, VERSION.findall(text)), None)


def version_in_title(title: str) -> re.Match[str] | None:
    """The dataset's version in a heading: the last one that follows a `v`.

    A version without `v` may be a model's, so it counts only at the end of a heading that looks like a card's title.
    """
    found = [match for match in VERSION.finditer(title) if Version.is_valid(match[0])]
    marked = [match for match in found if title[: match.start()].lower().endswith("v")]
    is_card_title = re.search(r"(?i)card|kart|^\W*\S+ \d", title)
    bare = [match for match in found if is_card_title and not re.search(r"\w", title[match.end() :])]
    return next(reversed(marked or bare), None)


def is_above(version: str, other: str) -> bool:
    return Version.parse(version) > Version.parse(other)


def step(base: str, head: str) -> Bump:
    """The bump that leads from `base` to `head`, or `none` if `head` is not higher. 0.x is not special."""
    old, new = Version.parse(base), Version.parse(head)
    if new <= old:
        return "none"
    return "major" if new.major > old.major else "minor" if new.minor > old.minor else "patch"


def bumped(version: str, bump: Bump) -> str:
    old = Version.parse(version)
    return str({"major": old.bump_major, "minor": old.bump_minor}.get(bump, old.bump_patch)())


def release_of(version: str) -> str:
    """The version without its pre-release and build parts."""
    return str(Version.parse(version).finalize_version())
