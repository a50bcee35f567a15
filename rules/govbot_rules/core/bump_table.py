"""The bump table: each kind of change, and the bump that it needs unless the policy says otherwise."""

from collections.abc import Iterable
from typing import Literal

Bump = Literal["none", "patch", "minor", "major"]
BUMPS: tuple[Bump, ...] = ("none", "patch", "minor", "major")

FEW_ROWS = 10  # an ordinary correction may do anything to so many rows, however small the dataset

KINDS: dict[str, Bump] = {
    "dataset-removed": "major",
    "part-removed": "major",
    "axis-added": "major",
    "axis-removed": "major",
    "id-changed": "major",
    "required-field-added": "major",
    "required-field-removed": "major",
    "field-type-changed": "major",
    "group-lost": "major",
    "dataset-added": "minor",
    "base-unreadable": "minor",
    "part-added": "minor",
    "part-renamed": "minor",
    "optional-field-added": "minor",
    "optional-field-removed": "minor",
    "group-added": "minor",
    "group-removed": "minor",
    "rows-removed": "minor",
    "content-removed": "minor",
    "many-rows-added": "minor",
    "many-rows-modified": "minor",
    "many-labels-changed": "minor",
    "answers-revealed": "minor",
    "values-damaged": "minor",
    "shares-shifted": "minor",
    "manifest-changed": "minor",
    "unread-data-changed": "minor",
    "assets-removed": "minor",
    "rows-added": "patch",
    "rows-modified": "patch",
    "other-file-changed": "patch",
}


def most_label_changes(rows: int) -> int:
    """The most rows whose label or group a patch may replace: 10, or 2% of `rows` if that is more."""
    return max(FEW_ROWS, rows * 2 // 100)


def highest(bumps: Iterable[Bump | None]) -> Bump:
    return max((bump for bump in bumps if bump), key=BUMPS.index, default="none")
