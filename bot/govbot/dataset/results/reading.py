"""Tells a finished report from per-example results, and gives those as batches."""

from collections.abc import Iterator
from itertools import chain

from govbot.dataset.batches import Batch
from govbot.dataset.formats import Input, format_of, read_batches
from govbot.dataset.formats.documents import Nesting
from govbot.dataset.source import Source
from govbot.dataset.values import Row


def read_results(file: Input, dataset: Source) -> Row | Iterator[Batch]:
    """A finished report's object, or the examples."""
    encoding = dataset.manifest.encoding if format_of(file.path) in ("csv", "tsv") else "utf-8"
    nesting = Nesting()
    batches = read_batches(file, encoding, nesting, unnamed="json")
    first = next(batches, None)
    if first is None:
        return iter(())
    if len(first) == 1 and first.table.rows[0].keys() >= {"aggregate", "slices"}:
        return first.table.rows[0]
    if nesting.lists and not all(first.ids(dataset.id)):
        return read_batches(file, encoding, Nesting(guess=True), unnamed="json")
    return chain([first], batches)
