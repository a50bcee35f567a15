"""Defects of rows, such as a missing id, counted by kind."""

from typing import Literal

from msgspec import Struct

from govbot_rules.core.places import Place

FaultKind = Literal[
    "missing-id",
    "repeated-id",
    "orphan-record",
    "join-conflict",
    "lost-record",
    "ambiguous-record",
    "missing-field",
    "missing-axis",
    "two-values",
    "undeclared-group",
    "lacks-field",
    "spared-field",
    "lost-field",
    "schema",
    "beyond-schema",
    "missing-media",
    "copy",
    "conflicting-copy",
    "split-leak",
]
FaultKey = tuple[FaultKind, str, str]  # the kind, the field or axis, and the group or keyword; "" where there is none


class Fault(Struct, frozen=True):
    """The rows that share one defect."""

    rows: int
    first: Place
    ids: tuple[str, ...] = ()  # a few of them, safe to show
