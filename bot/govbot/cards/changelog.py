"""Parses changelog entries: bullets that start with a version, sections as release tools write them, or table rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile

from govbot.cards.markdown import Block
from govbot_rules.core.dates import DAY, day_in
from govbot_rules.core.places import Place
from govbot_rules.core.text import fold, words
from govbot_rules.core.versions import DATE_LIKE, VERSION
from govbot_rules.facts.cards import Entry

_LEADING_VERSION = re.compile(
    rf"\[?(?:(?:version|sürüm) |[\w.-]{{1,80}}[-_ ](?=v))?v?({VERSION.pattern})\]?", re.IGNORECASE
)
_LEADING_DATE_LIKE = re.compile(rf"(?i)\[?(?:version |sürüm )?({DATE_LIKE.pattern})\]?")
REASON_LABEL = re.compile(r"\b(?:reason|gerekçe|neden) ?:", re.IGNORECASE)
_PUNCTUATION = " \n:,()[]-–—/|·•"
UNRELEASED = re.compile(r"(?i)\W*(?:unreleased|yay[ıi][nm]lanma\w+|(?:next|upcoming) (?:release|version))\b")
_UNRELEASED_ITEM = re.compile(rf"{UNRELEASED.pattern}[\])]? *(?:[:–—]|- |$)")
# In a changelog, a heading may have the date, the project's name or an emoji before its version.
_NAMED_VERSION = re.compile(rf"(?i)(?!.*change ?log)\W*+(?:[^\s]{{1,80}} ){{0,5}}?\S{{0,80}}?({VERSION.pattern})\]?")
RELEASED = r"(?i:(?:released?(?: on| date)?|date|tarih):? )"
_DATE_LINE = re.compile(rf"\W*+{RELEASED}?\W*+(?:{DAY.pattern})\W*")
# standard-version puts these headings at the depth of a patch release's own.
_GROUP = re.compile(
    r"(?i)\W*(?:added|changed|deprecated|removed|fixed|security|features?|(?:bug ?)?fixes|breaking|performance|reverts"
    r"|documentation|docs|styles?|chores?|miscellaneous|(?:code )?refactor\w*|tests|build|ci|continuous|dep\w+s)\b"
)
CHANGESET_GROUP = re.compile(r"(?:Major|Minor|Patch) Changes")
_COLUMNS = {  # of a changelog that is a table, by a word of the header
    "date": r"date|released|when|tarih\w*",
    "version": r"version|ver|release|sürüm\w*",
    "reason": r"reason|why|gerekçe\w*|neden\w*",
    "summary": r"changes?|changelog|what|description|summary|notes?|details|comments?|değişik\w+|açıklama\w*|özet\w*",
}


def _starts_with_version(block: Block) -> bool:
    return _LEADING_VERSION.match(block.text) is not None


def _version_of(block: Block) -> re.Match[str] | None:
    """The version that a block in a changelog is the entry for."""
    if not block.level:
        return _LEADING_VERSION.match(block.text)
    day = DAY.search(block.text)
    # A date such as 15.10.2026 has the form of a version.
    after_day = day and not day.start() and _NAMED_VERSION.match(block.text, day.end())
    if after_day and not DAY.fullmatch(after_day[1]):
        return after_day
    if UNRELEASED.match(block.text):
        return None
    return _LEADING_VERSION.match(block.text) or _NAMED_VERSION.match(block.text)


def is_entry_heading(block: Block) -> bool:
    """Whether a heading that follows a card's Changelog heading belongs to that section, whatever its depth."""
    is_dated_version = _version_of(block) and DAY.search(block.text)
    return bool(_starts_with_version(block) or is_dated_version or UNRELEASED.match(block.text))


def entries_in(
    blocks: Iterable[Block],
    path: str,
    in_changelog: Callable[[Block], bool] = lambda _: True,
    *,
    date_like: bool = False,
) -> Iterator[Entry]:
    """The entries among the blocks. Outside `in_changelog`, only a heading that starts with a version starts one.

    `date_like` says that the dataset's versions are like `2026-01-15` or `24.04`, so that these need no `v`.
    """
    blocks = [block for block in blocks if block.text or block.kind != "text"]  # such as `<a name="1.0.0"></a>`
    index = 0
    while index < len(blocks):
        first, index = blocks[index], index + 1
        if first.cells and in_changelog(first) and (entry := _row_entry(first, path, date_like=date_like)):
            yield entry
        may_start = (
            first.kind in ("heading", "text") if in_changelog(first) else first.level and _starts_with_version(first)
        )
        if may_start and (version := _version_of(first) or (date_like and _LEADING_DATE_LIKE.match(first.text))):
            start = index
            while index < len(blocks) and _continues(first, blocks[index]):
                index += 1
            yield _entry(first, version, blocks[start:index], path)


def _columns(header: Sequence[str]) -> dict[str, int]:
    """The first column of each kind. A name counts by its last known word: `Release notes` are a summary."""
    found: dict[str, int] = {}
    for index, name in enumerate(header):
        kinds = [kind for word in words(name) for kind, known in _COLUMNS.items() if re.fullmatch(known, word)]
        if kinds:
            found.setdefault("reason" if "reason" in kinds else "date" if "date" in kinds else kinds[-1], index)
    return found


def _row_entry(row: Block, path: str, *, date_like: bool) -> Entry | None:
    """The entry that a row is, in a table with columns for the version and for what changed."""
    columns = _columns(row.header)
    cells = {kind: row.cells[index] for kind, index in columns.items()}
    stated = cells.get("version", "")
    version = _LEADING_VERSION.match(stated) or (date_like and _LEADING_DATE_LIKE.match(stated))
    if not (version and "summary" in cells):
        return None
    dated = DAY.search(cells.get("date", stated))
    reason = [f"Reason: {cells['reason']}"] if words(cells.get("reason", "")) else []
    # Another column, such as the author, says nothing of the change, but it may link the pull request.
    others = (cell for index, cell in enumerate(row.cells) if index not in columns.values())
    links = [*re.findall(r"#\d+", " ".join(others)), *(f"<{link}>" for link in row.links)] if cells["summary"] else []
    return Entry(
        version=version[1],
        day=day_in(dated[0]) if dated else None,
        summary=" ".join(" ".join([cells["summary"], *reason, *links]).split()),
        reason=" ".join(_reasons([row._replace(text=text) for text in (cells["summary"], *reason)])),
        place=Place(path, row.line),
        end=row.line,
        is_section=False,
        is_unreleased=UNRELEASED.match(cells.get("date", "")) is not None,
        columns=columns,
    )


def unreleased_in(blocks: Iterable[Block]) -> tuple[Block | None, list[Block]]:
    """The Unreleased heading or bullet, and the blocks under it, up to the first released entry."""
    rest = iter(blocks)
    label = next(filter(_is_unreleased_label, rest), None)
    if not label:
        return None, []

    def waits(block: Block) -> bool:
        if not label.level:
            return label.items[0] in block.items
        if block.level:
            return block.level > label.level and not is_entry_heading(block)
        return not (len(block.items) == 1 and _starts_with_version(block) and DAY.search(block.text))

    return label, list(takewhile(waits, rest))


def _is_unreleased_label(block: Block) -> bool:
    if block.level:
        return UNRELEASED.match(block.text) is not None
    return len(block.items) == 1 and _UNRELEASED_ITEM.match(block.text) is not None


def waiting_reasons(blocks: Iterable[Block]) -> list[str]:
    """The reasons that the notes under Unreleased give."""
    label, below = unreleased_in(blocks)
    return _reasons([label, *below]) if label else []


def _continues(first: Block, block: Block) -> bool:
    """Whether `block` still belongs to the entry that `first` starts."""
    if first.level and block.level:
        is_group = bool(first.links or _GROUP.match(block.text)) and not _version_of(block)
        is_below = block.level > first.level or (block.level == first.level > 2 and is_group)
        return is_below and not is_entry_heading(block)
    if first.level:
        return True
    if first.items:
        return first.items[-1] in block.items
    return bool(block.items) and not _starts_with_version(block)


def _reasons(blocks: Sequence[Block]) -> list[str]:
    """The entry's text after each "Reason:" label."""
    reasons = []
    for index, block in enumerate(blocks):
        for text in REASON_LABEL.split(fold(block.text))[1:]:
            # A label with nothing after it has its reason below, in a nested list or in the next paragraph.
            below = [after for after in blocks[index + 1 : index + 2] if after.items[: len(block.items)] == block.items]
            reasons += [text, *(after.text for after in below if not text.strip() and not after.level)]
    return reasons


def _entry(first: Block, version: re.Match[str], rest: Sequence[Block], path: str) -> Entry:
    text = first.text[version.end() :].lstrip(_PUNCTUATION)
    notes = [block.text for block in rest if not block.level]
    dated = DAY.search(text) if first.level else DAY.match(text)
    if dated:
        before = re.sub(RELEASED, "", text[: dated.start()]).strip(_PUNCTUATION)
        text = f"{before} {text[dated.end() :].lstrip(_PUNCTUATION)}"
    elif first.level and notes and not rest[0].items and _DATE_LINE.fullmatch(rest[0].text):
        dated = DAY.search(notes.pop(0))
    else:  # before the version, or the version itself
        dated = DAY.search(first.text[: version.end()])
    day = day_in(dated[0]) if dated else None
    body = [block for block in (first, *rest) if not block.level]
    texts = [text, *notes]
    summary = " ".join(" ".join(texts).split())
    links = [link for block in body for link in block.links if summary and link not in summary]
    return Entry(
        version=version[1],
        day=day,
        summary=" ".join([summary, *(f"<{link}>" for link in links)]),
        reason=" ".join(_reasons([first, *rest])),
        place=Place(path, first.line),
        end=rest[-1].end if rest else first.end,
        is_section=bool(first.level),
        is_unreleased=not day and UNRELEASED.match(text) is not None,
        is_changeset=any(block.level and CHANGESET_GROUP.fullmatch(block.text) for block in rest),
    )
