"""Observers: everything that needs all of a version's rows gets them from one shared pass.

To add one, write a class with `observe(batch)`, create it in `pipeline.facts.observers_for`, and read it back after
the pass as `counted.observers[YourClass]`.
"""

from collections.abc import Iterable
from typing import Protocol, TypeVar, cast

from govbot.formats.batches import Batch
from govbot.formats.values import as_texts
from govbot.row_engine.source import Source


class Observer(Protocol):
    """Sees each batch of one version's rows once, in order, and keeps what it needs of them."""

    def observe(self, batch: Batch) -> None: ...


_Observer = TypeVar("_Observer", bound=Observer)


class ObserverFactory(Protocol):
    """Creates new observers for a pass over `source`. A pass may start again, as when the default id was misjudged.

    `has_diff` says that the pass compares the rows with a base, so the changed rows will be known afterwards.
    """

    def __call__(self, source: Source, *, has_diff: bool) -> Iterable[Observer]: ...


def no_observers(source: Source, *, has_diff: bool) -> Iterable[Observer]:
    return ()


class Observers:
    """The observers of one pass, at most one of each class, which is the key to look it up by."""

    def __init__(self, *observers: Observer) -> None:
        self._by_class = {type(observer): observer for observer in observers}

    def observe(self, batch: Batch) -> None:
        for observer in self._by_class.values():
            observer.observe(batch)

    def __getitem__(self, kind: type[_Observer]) -> _Observer:
        return cast(_Observer, self._by_class[kind])


def observe_all(observer: _Observer, batches: Iterable[Batch]) -> _Observer:
    """The observer, after it has seen these batches."""
    for batch in batches:
        observer.observe(batch)
    return observer


class FieldColumns:
    """An observer that keeps some fields of every row, as text. Subclass it for each use, to give it a key."""

    def __init__(self, fields: Iterable[str]) -> None:
        self.columns: dict[str, list[str]] = {field: [] for field in fields}  # "" where a row has no value
        self.present: set[str] = set()  # the fields that some row has, even if blank
        self._interned: dict[str, str] = {}  # so that equal texts take memory once

    def observe(self, batch: Batch) -> None:
        for field, column in self.columns.items():
            if values := batch.column(field):
                self.present.add(field)
                texts = as_texts(values)
                column += map(self._interned.setdefault, texts, texts)
            else:
                column += [""] * len(batch)
