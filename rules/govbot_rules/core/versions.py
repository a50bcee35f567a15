"""Finds, compares and bumps semantic and calendar versions, with pre-releases as semver or PEP 440 spells them."""

import re
from datetime import date
from typing import NamedTuple

from semver import Version

from govbot_rules.core.bump_table import BUMPS, Bump, highest

_NUMBER = r"(?:0|[1-9]\d{0,8})"
# 2026.01, 2026.1.4, 2026.01.15.2 and 24.04.2. But 24.10.2 may be a semantic version, and 15.01.2026 is a date.
_CALENDAR = r"20\d\d\.\d\d?(?:\.\d{1,9}){0,2}|[1-9]\d\.0[1-9]\.\d{1,3}"
_DOTTED = rf"(?:{_CALENDAR}|{_NUMBER}\.{_NUMBER}\.{_NUMBER})(?!\.?\d)"
_MONTH = r"(?:0[1-9]|1[0-2])"
# 2026-01-15, 20260115 and 24.04 may be mere dates or numbers. They are versions after a `v`, or where one must stand.
DATE_LIKE = re.compile(
    rf"(?:20\d\d-{_MONTH}(?:-[0-3]\d)?(?:\.\d{{1,9}}){{0,2}}|20\d\d{_MONTH}[0-3]\d(?:\.\d{{1,9}})?|[23]\d\.{_MONTH})"
    r"(?![-.]?\d)"
)
_NUMBERS = re.compile(f"{_DOTTED}|{DATE_LIKE.pattern}")
_LABELS = r"[0-9A-Za-z]{1,64}(?:\.[0-9A-Za-z]{1,64})*"
_PEP_440 = r"(?:[._]?(?:[abc]\d{1,9}|(?:rc|RC|alpha|beta|preview|pre|post|dev)(?:\.?\d{1,9})?)){1,3}(?![^\W_])"
VERSION = re.compile(
    rf"(?<!\d)(?<!\d\.)(?:{_DOTTED}|(?<=[vV]){DATE_LIKE.pattern})"
    rf"(?:-{_LABELS}(?:(?<=[A-Za-z])-\d{{1,3}}\b)?|{_PEP_440})?(?:\+{_LABELS})?"
)
SHORT_VERSION = re.compile(r"(?<![\d.])(\d{1,9}(?:\.\d{1,9})*)(?!\.?\d)((?:a|b|rc)\d+)?")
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


def version_stated(value: str) -> str | None:
    """The version in a Version field's value, where even a bare `2026-01-15` or `24.04` is one."""
    date_like = DATE_LIKE.match(value.strip(" \t'\""))
    return version_in(value) or (date_like[0] if date_like else None)


def completed(value: str) -> str | None:
    """The X.Y.Z that a Version field's value means if it has a version of another form: `v2.1` is 2.1.0."""
    short = re.search(rf"(?:^\W*|(?<![^\W_])[vV]){SHORT_VERSION.pattern}(?![^\W_])", value)
    if not short or re.search(r"\d{5}|\.\d{4}", short[1]):  # a commit or a date
        return None
    numbers = [*short[1].split("."), "0", "0"][:3]
    return ".".join(str(int(number)) for number in numbers) + (short[2] or "")


def _split(version: str) -> tuple[list[str], str]:
    """The version's numbers as written, and what follows them, less any build part."""
    release = release_of(version)
    numbers = re.split("[-.]", release)
    if _is_compact(release):
        numbers[:1] = release[:4], release[4:6], release[6:8]
    return numbers, version[len(release) :].partition("+")[0]


def _is_compact(release: str) -> bool:
    return release[:8].isdigit() and DATE_LIKE.fullmatch(release) is not None


def _joined(numbers: list[str], like: str) -> str:
    """The numbers, set apart as those of the version `like` are."""
    release = release_of(like)
    mark, length = ("", 3) if _is_compact(release) else ("-", release.count("-") + 1)
    return ".".join([mark.join(numbers[:length]), *numbers[length:]])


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
    """Whether the version's form alone shows it to be a calendar version."""
    return re.fullmatch(f"{_CALENDAR}|{DATE_LIKE.pattern}", release_of(version)) is not None


def names_month_of(day: date, version: str) -> bool:
    """Whether the version starts with the day's short year and month, as 26.10.1 and 26.3.0 may."""
    release = precedence(version).release
    return (2000 + release.major, release.minor) == (day.year, day.month)


def _room(version: str, calendar: bool) -> Bump:
    """The largest bump that needs no higher major or minor number. 2.0.0-rc.1 has announced a major one already."""
    if calendar:
        return "major"  # it says when a release was made, not how much changed
    release = precedence(version).release
    return "patch" if release.patch or not _is_prerelease(version) else "minor" if release.minor else "major"


def step(base: str, head: str, required: Bump = "patch", *, calendar: bool = False) -> Bump:
    """The bump that leads from `base` to `head`, or `none` if `head` is not higher. 0.x is not special.

    A step from a pre-release or a calendar version can stand for several bumps. It gives the nearest to `required`.
    `calendar` says that the versions are calendar ones, even if their form does not show it.
    """
    if not is_above(head, base):
        return "none"
    calendar = calendar or is_calendar(base)
    within = highest(["patch", min(required, _room(base, calendar), key=BUMPS.index)])
    old, new = precedence(base).release, precedence(head).release
    if calendar or (old.major, old.minor) == (new.major, new.minor):
        return within
    return highest([within, "major" if new.major > old.major else "minor"])


def bumped(version: str, bump: Bump, *, calendar: bool = False) -> str:
    """The next version. A numbered pre-release stays one, if the release that it leads to allows the bump."""
    numbers, suffix = _split(version)
    calendar = calendar or is_calendar(version)
    if _is_prerelease(version) and BUMPS.index(bump) <= BUMPS.index(_room(version, calendar)):
        counter = re.fullmatch(r"(.*[-._a-zA-Z])(\d+)", suffix)
        return release_of(version) + (counter[1] + _plus_one(counter[2]) if counter else "")
    if calendar:
        counts = len(numbers) == 4 or (len(numbers) == 3 and not _has_day(numbers))
        return _joined([*numbers[:-1], _plus_one(numbers[-1])] if counts else [*numbers, "1"], version)
    release = precedence(version).release
    return str({"major": release.bump_major, "minor": release.bump_minor}.get(bump, release.bump_patch)())


def _plus_one(number: str) -> str:
    return str(int(number) + 1).zfill(len(number))


def _has_day(numbers: list[str]) -> bool:
    """Whether a calendar version's third number is a day of the month, and not a count of releases."""
    return len(numbers) == 4 or re.fullmatch(r"\d\d\.(0[1-9]|[12]\d|3[01])", ".".join(numbers[1:])) is not None


def brought_to(day: date, version: str, previous: str | None = None) -> str:
    """The first calendar version of this day, in the form of the `previous` calendar version, else of `version`.

    Any later or other version is kept.
    """
    if not (previous or is_calendar(version)) or _is_prerelease(version):
        return version
    like = previous or version
    numbers = _split(like)[0]
    rest = [f"{day.day:02}"] if _has_day(numbers) else ["0"] * len(numbers[2:])
    current = _joined([str(day.year)[-len(numbers[0]) :], str(day.month).zfill(len(numbers[1])), *rest], like)
    return max(version, current, key=precedence)


def release_of(version: str) -> str:
    """The version without its pre-release and build parts."""
    numbers = _NUMBERS.match(version)
    assert numbers
    return numbers[0]
