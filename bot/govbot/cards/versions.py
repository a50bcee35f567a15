"""Tells the dataset's version from other products' in a card's title, its badges and the Hub's `dataset_info`."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote_plus

from govbot.cards.markdown import Block
from govbot_rules.core.text import words
from govbot_rules.core.versions import VERSION, is_above, is_calendar, precedence, version_in
from govbot_rules.facts.cards import StatedVersion

# What leads from the dataset to another product, as in "golden v0.3.0 for Parlo v4.2.1".
_LINKING_WORD = re.compile(
    r"(?i)(?<!card)[ (](?:for|with|on|against|from|using|by|via|vs|targets|requires)\.? |\((?!v\d|version|sürüm|\d)"
)
_BADGE_LABEL = re.compile(r"((data|dataset|latest|current) )?(version|release|dataset|sürüm)")
# Static badges of shields.io and badgen.net. In the former's path, `--` stands for a dash.
_BADGE = re.compile(
    r"(?:/badge/(?:(?P<label>(?:[\w%+]|--){1,80})[-/]v?|v)|[?&;]label=(?P<query>[\w%+-]{1,80})&(?:amp;)?message=v?)"
    r"(?P<version>\d(?:[\w.]|--|(?<=\d)-(?=[\w.]+[/&]))*)"
)
_DATASET_INFO = re.compile(r"^dataset_info *:.*\n(?:(?:[ #]|- ).*\n|\n)*", re.MULTILINE)
_INFO_VERSION = re.compile(rf"""(?m)(?:^[ -]+|[{{,] *)version(?:_str)? *: *["']?v?({VERSION.pattern})""")
_LONGEST_TITLE = 500  # characters that are searched
_UNVERSIONED = "0.0.0"  # what the `datasets` library writes by default


def version_in_title(title: str, name: str = "", stated: str | None = None, logged: Sequence[str] = ()) -> str | None:
    """The dataset's version in a heading, which may also hold a model's or a product's.

    `name` is the dataset's, `stated` is the version that the card gives elsewhere, and `logged` are its changelog's.
    """
    title = title[:_LONGEST_TITLE]
    found = list(VERSION.finditer(title))
    name_words = set(words(name))
    link = _LINKING_WORD.search(title)
    ahead = [match for match in found if not link or match.start() < link.start()]

    def is_marked(match: re.Match[str]) -> bool:
        return title[: match.start()].lower().endswith("v")

    def is_last(match: re.Match[str]) -> bool:
        return not re.search(r"\w", title[match.end() : link.start() if link and match in ahead else None])

    def follows_name(match: re.Match[str]) -> bool:
        before = [word for word in words(title[: match.start()]) if not re.fullmatch(r"v\d*|version", word)]
        return not name_words.isdisjoint(before[-1:])

    # A version without `v` counts only at the end of a heading that looks like a card's title.
    is_card_title = re.search(r"(?i)card|kart|^\W*\S+ \d", title)
    found = [match for match in found if is_marked(match) or (is_card_title and is_last(match))]
    if link and (name_words & set(words(title[: link.start()])) or any(match in ahead for match in found)):
        found = [match for match in found if match in ahead or follows_name(match)]

    def is_plausible(match: re.Match[str]) -> bool:
        if not stated or match[0] in (stated, *logged):
            return True
        if follows_name(match):
            return is_marked(match) or is_calendar(match[0]) == is_calendar(stated)
        return match in ahead and is_last(match) and _are_close(match[0], stated)

    def likelihood(match: re.Match[str]) -> tuple[bool | int, ...]:
        return follows_name(match), match[0] == stated, match[0] in logged, is_marked(match), match.start()

    best = max(filter(is_plausible, found), key=likelihood, default=None)
    return best[0] if best else None


def _are_close(version: str, other: str) -> bool:
    """Whether one version could be a stale or a premature copy of the other."""
    return abs(precedence(version).release.major - precedence(other).release.major) <= 1


def badges_in(line: str, name: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """The version of each badge that is labelled as a version or with the dataset's `name`, and its columns."""
    for badge in _BADGE.finditer(line):
        written = badge["version"].removesuffix(".svg")
        label = words(unquote_plus(badge["label"] or badge["query"] or "version").replace("_", " "))
        is_datasets = _BADGE_LABEL.fullmatch(" ".join(label)) or label in (words(name), [*words(name), "version"])
        if is_datasets and (version := version_in(written.replace("--", "-"))):
            yield version, (badge.start("version"), badge.start("version") + len(written))


def version_copies(
    text: str, name: str, front: str, blocks: Sequence[Block], known: Sequence[str]
) -> Iterator[StatedVersion]:
    """The versions in a card's badges and under `dataset_info`. `known` are those that the dataset has had."""
    if info := _DATASET_INFO.search(front):
        found = [match for match in _INFO_VERSION.finditer(front, *info.span()) if match[1] != _UNVERSIONED]
        one_for_all = len({match[1] for match in found}) == 1  # else each configuration has its own
        for match in found:
            if one_for_all or match[1] in known:
                yield StatedVersion("`dataset_info`", match[1], front.count("\n", 0, match.start(1)) + 1)
    code = {line for block in blocks if block.kind == "code" for line in range(block.line, block.end + 1)}
    for number, line in enumerate(text.split("\n"), 1):
        if number not in code:
            for version, _ in badges_in(line, name):
                # A badge that says only "version" may be that of the product under test.
                if not known or is_above(known[0], version) or _are_close(version, known[0]) or version in known:
                    yield StatedVersion("badge", version, number)
