"""Versions as cards write them."""

import re

from semver import Version

from govbot_rules.core.bump_table import Bump

VERSION = re.compile(
    r"(?<![\d.])\d{1,9}\.\d{1,9}\.\d{1,9}(?!\.?\d)(?:-[0-9A-Za-z]+(?:\.[0-9A-Za-z]+)*)?(?:\+[0-9A-Za-z]+(?:\.[0-9A-Za-z]+)*)?"
)


def version_in(text: str) -> str | None:
    """`v0.3.0`, `0.3.0` and `golden-v0.3.0` are all 0.3.0."""
    return next(filter(Version.is_valid, VERSION.findall(text)), None)


def version_in_title(title: str) -> re.Match[str] | None:
    """The last version after a `v`. A bare one counts only at the end of a card's title: it may be a model's."""
    found = [own for own in VERSION.finditer(title) if Version.is_valid(own[0])]
    marked = [own for own in found if title[: own.start()].lower().endswith("v")]
    bare = [
        own
        for own in found
        if re.search(r"(?i)card|kart|^\W*\S+ \d", title) and not re.search(r"\w", title[own.end() :])
    ]
    return next(reversed(marked or bare), None)


def is_above(version: str, other: str) -> bool:
    return Version.parse(version) > Version.parse(other)


def step(base: str, head: str) -> Bump:
    """The declared bump. 0.x is not special, and a lower version declares none."""
    old, new = Version.parse(base), Version.parse(head)
    if new <= old:
        return "none"
    return "major" if new.major > old.major else "minor" if new.minor > old.minor else "patch"


def bumped(version: str, bump: Bump) -> str:
    old = Version.parse(version)
    return str({"major": old.bump_major, "minor": old.bump_minor}.get(bump, old.bump_patch)())


def release_of(version: str) -> str:
    return str(Version.parse(version).finalize_version())
