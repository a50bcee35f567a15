"""Finds, compares and bumps semantic and calendar versions, with pre-releases as semver or PEP 440 spells them."""

import re
from datetime import date
from typing import NamedTuple

from semver import Version

from govbot_rules.core.bump_table import BUMPS, Bump, highest

_NUMBER = r"(?:0|[1-9]\d{0,8})"
# 2026.01, 2026.1.4, 2026.01.15.2 and 24.04.2. But 24.10.2 may be a semantic version, and 15.01.2026 is a date.
_CALENDAR = r"20\d\d\.\d\d?(?:\.\d{1,9}){0,2}|[1-9]\d\.0[1-9]\.\d{1,3}"
_NUMBERS = re.compile(rf"(?:{_CALENDAR}|{_NUMBER}\.{_NUMBER}\.{_NUMBER})(?!\.?\d)")
_LABELS = r"[0-9A-Za-z]{1,64}(?:\.[0-9A-Za-z]{1,64})*"
_PEP_440 = r"(?:[._]?(?:[abc]\d{1,9}|(?:rc|RC|alpha|beta|preview|pre|post|dev)(?:\.?\d{1,9})?)){1,3}(?![^\W_])"
VERSION = re.compile(
    rf"(?<!\d)(?<!\d\.){_NUMBERS.pattern}(?:-{_LABELS}(?:(?<=[A-Za-z])-\d{{1,3}}\b)?|{_PEP_440})?(?:\+{_LABELS})?"
)
_PHASES = {"dev": "0", "a": "alpha", "b": "beta", "c": "rc"}  # as they sort
_REVISION = re.compile(r"(?<![a-z])(dev|post)\.?(\d*)$")


class Precedence(NamedTuple):
    """A version's place in the order of versions. semver compares the parts that it knows."""

    release: Version  # the first three numbers
    fourth: int  # a calendar version may have a fourth number
    prerelease: Version  # the release again, with its pre-release labels if it has any
    revision: tuple[int, int]  # PEP 440 puts `.dev1` before the version that it follows, and `.post1` after it


def version_in(text: str) -> str | None:
    """The first version in the text: `v0.3.0`, `0.3.0` and `golden-v0.3.0` all give 0.3.0."""
    found = VERSION.search(text)
    return found[0] if found else None


def _split(version: str) -> tuple[list[str], str]:
    """The version's numbers as written, and what follows them, less any build part."""
    numbers = _NUMBERS.match(version)
    assert numbers
    return numbers[0].split("."), version[numbers.end() :].partition("+")[0]


def _is_prerelease(version: str) -> bool:
    suffix = _split(version)[1]
    return bool(suffix) and not re.match(r"[-._]?post", suffix)


def precedence(version: str) -> Precedence:
    """A key that sorts versions. It is the same for spellings of one version, such as 1.0.0rc1 and 1.0.0-rc.1."""
    numbers, suffix = _split(version)
    major, minor, patch, fourth = [*map(int, numbers), 0, 0][:4]
    release, revision = Version(major, minor, patch), (0, 0)
    if found := _REVISION.search(suffix):
        suffix, revision = suffix[: found.start()], (-1 if found[1] == "dev" else 1, int(found[2] or 0))
    labels = [_PHASES.get(label, label) for label in re.findall(r"\d+|[a-z]+", suffix.lower())]
    # A bare `.dev1` is before every pre-release, as semver's lowest label is.
    prerelease = ".".join(labels) or ("0" if revision[0] < 0 else None)
    return Precedence(release, fourth, release.replace(prerelease=prerelease), revision)


def is_above(version: str, other: str) -> bool:
    return precedence(version) > precedence(other)


def is_calendar(version: str) -> bool:
    return re.fullmatch(_CALENDAR, release_of(version)) is not None


def _room(version: str) -> Bump:
    """The largest bump that needs no higher major or minor number. 2.0.0-rc.1 has announced a major one already."""
    if is_calendar(version):
        return "major"  # it says when a release was made, not how much changed
    release = precedence(version).release
    return "patch" if release.patch or not _is_prerelease(version) else "minor" if release.minor else "major"


def step(base: str, head: str, required: Bump = "patch") -> Bump:
    """The bump that leads from `base` to `head`, or `none` if `head` is not higher. 0.x is not special.

    A step from a pre-release or a calendar version can stand for several bumps. It gives the nearest to `required`.
    """
    if not is_above(head, base):
        return "none"
    within = highest(["patch", min(required, _room(base), key=BUMPS.index)])
    old, new = precedence(base).release, precedence(head).release
    if is_calendar(base) or (old.major, old.minor) == (new.major, new.minor):
        return within
    return highest([within, "major" if new.major > old.major else "minor"])


def bumped(version: str, bump: Bump) -> str:
    """The next version. A numbered pre-release stays one, if the release that it leads to allows the bump."""
    numbers, suffix = _split(version)
    if _is_prerelease(version) and BUMPS.index(bump) <= BUMPS.index(_room(version)):
        counter = re.fullmatch(r"(.*[-._a-zA-Z])(\d+)", suffix)
        return release_of(version) + (counter[1] + _plus_one(counter[2]) if counter else "")
    if is_calendar(version):
        counts = len(numbers) == 4 or (len(numbers) == 3 and not _has_day(numbers))
        return ".".join([*numbers[:-1], _plus_one(numbers[-1])] if counts else [*numbers, "1"])
    release = precedence(version).release
    return str({"major": release.bump_major, "minor": release.bump_minor}.get(bump, release.bump_patch)())


def _plus_one(number: str) -> str:
    return str(int(number) + 1).zfill(len(number))


def _has_day(numbers: list[str]) -> bool:
    """Whether a calendar version's third number is a day of the month, and not a count of releases."""
    return len(numbers) == 4 or re.fullmatch(r"\d\d\.(0[1-9]|[12]\d|3[01])", ".".join(numbers[1:])) is not None


def brought_to(day: date, version: str) -> str:
    """The first calendar version of this day, in the form of `version`. Any later or other version is kept."""
    if not is_calendar(version) or _is_prerelease(version):
        return version
    numbers = _split(version)[0]
    rest = [f"{day.day:02}"] if _has_day(numbers) else ["0"]
    current = ".".join([str(day.year)[-len(numbers[0]) :], str(day.month).zfill(len(numbers[1])), *rest])
    return max(version, current, key=precedence)


def release_of(version: str) -> str:
    """The version without its pre-release and build parts."""
    return ".".join(_split(version)[0])
