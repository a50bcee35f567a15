"""Keeps a changelog's links current: each version's to its tag or comparison, and that of Unreleased."""

import re

from govbot.cards.changelog import UNRELEASED
from govbot.commands.editing.document import Document
from govbot_rules.core.versions import VERSION

DEFINITION = re.compile(rf"(?i) {{0,3}}\[v?({VERSION.pattern}|unreleased)\]: *(\S+)")
_OPEN_ENDED = re.compile(r"\b(?:HEAD|main|master|develop)(?=>?$)")
_FROM_COMMIT = re.compile(r"(?<=/)[0-9a-f]{7,64}(\.{2,3})([^?#]+)")
_FULL_CHANGELOG = re.compile(r"(?i)\W*full changelog")
_ADDRESS = re.compile(r"(?<=\]\()[^()\s]+")


def _with_version(address: str, version: str) -> str:
    return VERSION.sub(version, address)


def _moved_address(address: str, old: str, new: str, previous: str | None = None) -> str:
    """The address of version `old`, made that of `new`. A comparison then starts at `previous`, or else at `old`."""
    if old not in VERSION.findall(address):
        return address
    moved = VERSION.sub(lambda found: new if found[0] == old else previous or old, address)
    return _FROM_COMMIT.sub(lambda found: _with_version(found[2], previous or old) + found[1] + found[2], moved)


def moved_links(line: str, old: str, new: str, previous: str | None = None) -> str:
    """The line with `_moved_address` applied to each of its inline links."""
    return _ADDRESS.sub(lambda found: _moved_address(found[0], old, new, previous), line)


def closed_comparison(line: str, old: str, new: str, previous: str | None) -> str:
    """A "Full Changelog" line, whose comparison now ends at `new` and not at `old` or a branch. Others are kept."""
    if not _FULL_CHANGELOG.match(line):
        return line
    closed = re.sub(
        r"(?<=/compare/)(\S+?)(\.{2,3})HEAD\b", lambda found: found[1] + found[2] + _with_version(found[1], old), line
    )
    return moved_links(closed, old, new, previous)


def set_links(document: Document, old: str, new: str, previous: str | None) -> None:
    """Links the entry that was numbered `old` and is now `new`, as the changelog links the `previous` one."""
    lines = {found[1].lower(): n for n, line in enumerate(document.lines, 1) if (found := DEFINITION.match(line))}
    unreleased, existing = lines.get("unreleased"), lines.get(old.lower())
    model = lines.get(previous.lower()) if previous else None
    if existing and old != new and new.lower() not in lines:
        if old == previous:  # the released entry keeps its link
            existing = None
        else:
            document[existing] = _moved_address(document[existing], old, new, previous)
    if previous and not existing and new.lower() not in lines:
        _add_definition(document, unreleased, model, new, previous)
    for number, line in enumerate(document.lines, 1):
        definition = DEFINITION.match(line)
        if definition and definition[1].lower() == "unreleased":
            document[number] = _with_version(line, new)
        elif line.startswith("#") and UNRELEASED.match(line):
            document[number] = _ADDRESS.sub(lambda found: _with_version(found[0], new), line)


def _add_definition(document: Document, unreleased: int | None, model: int | None, new: str, previous: str) -> None:
    """Adds `[new]: ADDRESS`, made from the link of Unreleased if that is a comparison, else from the `model` line."""
    address = document[unreleased or 0].partition(":")[2].strip()
    tag = re.search(r"/compare/(.+?)\.{2,3}", address)
    if tag and VERSION.search(tag[1]) and _OPEN_ENDED.search(address):
        label = document[model].partition(":")[0] if model else f"[{new}]"
        address = _OPEN_ENDED.sub(lambda _: _with_version(tag[1], new), _with_version(address, previous))
        line = f"{_with_version(label, new)}: {address}"
    elif model and previous in VERSION.findall(document[model].partition(":")[2]):
        line = _moved_address(document[model], previous, new)
    else:
        return
    ascending = model and DEFINITION.match(document[model - 1]) and model - 1 != unreleased
    document.insert(model - (not ascending) if model else unreleased or 0, [line])


def without_linked_versions(lines: list[str]) -> list[str]:
    """The lines, less what `set_links` derives. What is left of its links is each site that they lead to."""
    kept, sites = [], set()
    for line in lines:
        if definition := DEFINITION.fullmatch(line.rstrip()):
            sites.add(re.sub(r"/(compare|releases|tree|tags?)/[\w./@+-]*$", "", _with_version(definition[2], "")))
        elif line.startswith("#") or _FULL_CHANGELOG.match(line):
            kept.append(_ADDRESS.sub(lambda found: _with_version(found[0], ""), line))
        else:
            kept.append(line)
    return [*kept, *sorted(sites)]
