"""Whether a card's Known limitations documents a group's deviation from its target, and as deep as it now is."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from govbot_rules.core.text import figure, fold, words
from govbot_rules.core.thresholds import exceeds
from govbot_rules.facts.dataset import AxisFacts
from govbot_rules.report import Group

_NUMBER = r"(\d{1,3}(?:[.,]\d+)?)"
_POINTS = re.compile(rf"(?i){_NUMBER}(?: ?(?:percentage )?(?:point|pp\b|puan)|% (?:under|over|below|above))")
_PERCENT = re.compile(rf"(?i){_NUMBER} ?(?:%|percent\b)|%{_NUMBER}")


def bullets_naming(bullets: Iterable[str], axis: AxisFacts, group: str) -> list[str]:
    """The bullets that name both the axis and the group. A group of one letter must match in case too."""
    # A mention of the group "Ön lisans" is no mention of the group "Lisans".
    longer = [other for other in axis.counts if other != group and _mention(fold(group)).search(fold(other))]
    spell = fold if len(group) > 1 else _as_written

    def names_axis(text: str) -> bool:
        return any(_mention(fold(name)).search(fold(text)) for name in (axis.name, axis.title) if name)

    def names_group(text: str) -> bool:
        rest = spell(text)
        for other in longer:
            rest = _mention(spell(other)).sub(" ", rest)
        return _mention(spell(group)).search(rest) is not None

    return [text for text in bullets if names_axis(text) and names_group(text)]


def outgrown(bullets: Sequence[str], old_bullets: Iterable[str], group: Group, depth: float, most: float) -> str | None:
    """A sentence on how a deviation has grown by over `most` points while its `bullets` stayed; None if it has not.

    `depth` is the base's deviation in the same direction.
    """
    known, points = list(map(words, old_bullets)), abs(group.deviation or 0)
    stated = max(_stated_depths(bullets, group), default=depth)
    # Measuring from the depth that the bullet states keeps many small changes from adding up unseen.
    deepened = points - (min(depth, stated) if exceeds(points, depth) else depth)
    if not exceeds(deepened, most) or any(words(bullet) not in known for bullet in bullets):
        return None
    if depth <= stated:
        return f"Known limitations names it, but this change deepens it by {figure(deepened)} points."
    return f"Known limitations names it, but it is now {figure(deepened)} points deeper than stated there."


def _stated_depths(bullets: Iterable[str], group: Group) -> Iterator[float]:
    """The deviations that the bullets state: in points, or as a share on the group's side of its target."""
    direction = 1 if (group.deviation or 0) > 0 else -1
    for bullet in bullets:
        yield from (float(number.replace(",", ".")) for number in _POINTS.findall(bullet))
        for before, after in _PERCENT.findall(_POINTS.sub("", bullet)):
            depth = direction * (float((before or after).replace(",", ".")) - (group.target or 0))
            if depth >= 1:  # else it is the target, perhaps rounded
                yield depth


def _as_written(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _mention(name: str) -> re.Pattern[str]:
    """A pattern for the name as whole words."""
    # Editors turn the hyphen of a range into a dash.
    return re.compile(r"(?<!\w)" + r"\s+".join(map(re.escape, name.split())).replace(r"\-", "[-–]") + r"(?!\w)")
