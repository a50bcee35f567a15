"""Tells a finished report, a harness's output and plain per-example results apart, by their content."""

from collections.abc import Iterator
from itertools import chain

from govbot.dataset.batches import Batch
from govbot.dataset.formats import Input, format_of, read_batches
from govbot.dataset.formats.documents import Nesting
from govbot.dataset.source import Source
from govbot.dataset.values import Row
from govbot.errors import Unreadable


def read_results(file: Input, dataset: Source) -> Row | Iterator[Batch]:
    """A finished report's object, or the examples."""
    from govbot.dataset.results.harnesses import harness_of, inspect_ai
    from govbot.dataset.results.harnesses.records import results_of

    encoding = dataset.manifest.encoding if format_of(file.path) in ("csv", "tsv") else "utf-8"
    nesting = Nesting()
    batches = read_batches(file, encoding, nesting, unnamed="json")
    try:
        first = next(batches, None)
    except Unreadable:
        # No text format takes a zip, so other results are opened only once.
        if not _is_zip(file):
            raise
        from govbot.dataset.results.harnesses.inspect_archive import samples_in

        return results_of(inspect_ai.HARNESS, samples_in(file), file.path, dataset.id)
    if first is None:
        return iter(())
    top = first.table.rows[0]
    if len(first) == 1 and top.keys() >= {"aggregate", "slices"}:
        return top
    if harness := harness_of(top):
        return results_of(harness, _lined(chain([first], batches)), file.path, dataset.id)
    if nesting.lists and not all(first.ids(dataset.id)):
        return read_batches(file, encoding, Nesting(guess=True), unnamed="json")
    return chain([first], batches)


def _is_zip(file: Input) -> bool:
    with file.open() as stream:
        return stream.read(4) == b"PK\3\4"


def _lined(batches: Iterator[Batch]) -> Iterator[tuple[int, Row]]:
    """Each object with its line. That of a whole document would say nothing about a record inside it."""
    for batch in batches:
        whole = len(batch) == 1 and batch.lines[0] == 1
        yield from zip([0] if whole else batch.lines, batch.table.rows, strict=True)
