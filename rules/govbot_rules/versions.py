"""Versions as cards write them."""

import re

from semver import Version

from govbot_rules.kinds import Bump

VERSION = re.compile(
    r"(?<![\d.])\d{1,9}\.\d{1,9}\.\d{1,9}(?!\.?\d)(?:-[0-9A-Za-z]+(?:\.[0-9A-Za-z]+)*)?(?:\+[0-9A-Za-z]+(?:\.[0-9A-Za-z]+)*)?"
)


def version_in(text: str, which: int = 0) -> str | None:
    """`v0.3.0`, `0.3.0` and `golden-v0.3.0` are all 0.3.0."""
    found = [own for own in VERSION.findall(text) if Version.is_valid(own)]
    return found[which] if found else None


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
