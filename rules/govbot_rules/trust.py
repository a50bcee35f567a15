"""Facts about whether the labels and scores can be trusted."""

from collections.abc import Mapping

from msgspec import Struct


class RaterPair(Struct, frozen=True, kw_only=True):
    raters: tuple[str, str]
    n: int
    raw: float | None
    kappa: float | None
    prevalence_index: float | None
    bias_index: float | None


class Agreement(Struct, frozen=True, kw_only=True):
    label: str
    items: int
    raw: float | None
    fleiss: float | None
    alpha: float | None
    classes: Mapping[str, int]
    pairs: tuple[RaterPair, ...]


class Overlap(Struct, frozen=True, kw_only=True):
    contaminated: int | None
    near: int | None
    duplicates: int
    conflicting: int


class Trust(Struct, frozen=True, kw_only=True):
    agreement: tuple[Agreement, ...] = ()
    overlap: Overlap | None = None
