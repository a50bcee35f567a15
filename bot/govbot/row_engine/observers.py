"""Observers: everything that needs all of a version's rows gets them from one shared pass.

To add one, write a class with `observe(batch)`, create it in `pipeline.facts.observers_for`, and read it back after
the pass as `counted.observers[YourClass]`.
"""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar, cast

from govbot.base.errors import Unreadable
from govbot.formats.batches import PARSED_AT_ONCE, Batch
from govbot.formats.json_rows import JSON
from govbot.formats.values import as_texts
from govbot.row_engine.media import media_fields
from govbot.row_engine.source import Source

_FEW_ROWS = 32  # for fewer, observing a batch costs more than observing its rows
_RUN_BYTES = 1 << 18


class Observer(Protocol):
    """Sees each batch of one version's rows once, in order, and keeps what it needs of them.

    A batch may hold several files, so a row's file is `batch.file_at(index)`.
    """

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
    for _ in after_observing(observer, batches):
        pass
    return observer


def after_observing(observer: Observer, batches: Iterable[Batch]) -> Iterator[Batch]:
    """The same batches, each once the observer has seen it. It sees those of small files many at a time."""
    for run in _runs(batches):
        if len(run) == 1:
            observer.observe(run[0])
        else:
            records = [record for batch in run for record in batch.records]
            lines = [line for batch in run for line in batch.lines]
            observer.observe(Batch(run[0].file, records, lines, [batch.file for batch in run for _ in batch.lines]))
        yield from run


def _runs(batches: Iterable[Batch]) -> Iterator[list[Batch]]:
    """The batches in order: each alone, but for small ones of JSON records that follow each other in one part."""
    run: list[Batch] = []
    rows = size = 0
    try:
        for batch in batches:
            file, records = batch.file, batch.records
            is_small = len(records) < _FEW_ROWS and file.codec is JSON and not media_fields(None, file.path)
            if run and (not is_small or file.part != run[0].file.part or rows >= PARSED_AT_ONCE or size > _RUN_BYTES):
                yield run
                run, rows, size = [], 0, 0
            if is_small:
                run.append(batch)
                rows += len(records)
                size += sum(map(len, records))
            else:
                yield [batch]
    except Unreadable:
        yield from filter(None, [run])  # a fault in an earlier file is the one to report
        raise
    yield from filter(None, [run])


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
