"""Tells a finished report, a harness's output and plain per-example results apart, by their content."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from govbot.base.errors import Unreadable
from govbot.formats import Input, ReadOptions, read_batches
from govbot.formats.batches import Batch
from govbot.formats.registry import format_of
from govbot.formats.row_lists import holds_objects
from govbot.formats.values import Row
from govbot.results.parse import Page, pages_of
from govbot.rows.source import Source
from govbot_rules.config.policy import Metric

_UNNAMED = "A pipe, or a file whose name does not tell its format, is read as JSON; name others such as `results.csv`."


def read_results(files: Sequence[Input], dataset: Source, metrics: Mapping[str, Metric]) -> Row | list[Page]:
    """A finished report's object, or the examples."""
    first = _content(files[0], dataset)
    if isinstance(first, dict) and len(files) == 1:
        return first
    if not dataset.id:
        raise Unreadable("Results join the rows by id, and the dataset has none.", "Set `id` in `dataset.yml`.")
    contents = chain([first], (_content(file, dataset) for file in files[1:]))
    return pages_of(chain.from_iterable(map(_examples, contents)), dataset.id, metrics)


def _examples(content: Row | Iterator[Batch]) -> Iterator[Batch]:
    if isinstance(content, dict):
        fix = "Supply only one of them."
        raise Unreadable("A finished slice report cannot be read together with other results.", fix)
    return content


def _content(file: Input, dataset: Source) -> Row | Iterator[Batch]:
    from govbot.results.harnesses import harness_of, inspect_ai
    from govbot.results.harnesses.records import results_of

    file_format = format_of(file.path)
    encoding = dataset.manifest.encoding if file_format and file_format.tabular else "utf-8"
    batches = read_batches(file, ReadOptions(encoding=encoding), default_suffix=".json")
    try:
        first = next(batches, None)
        top = first.table.rows[0] if first else {}
    except Unreadable as error:
        # No text format takes a zip, so other results are opened only once.
        if not _is_zip(file):
            if file_format:
                raise
            raise error.with_fix(f"{error.problem.fix} {_UNNAMED}") from None
        from govbot.results.harnesses.inspect_archive import samples_in

        return results_of(inspect_ai.HARNESS, samples_in(file), file.path, dataset.id)
    if first is None:
        return iter(())
    if len(first) == 1 and top.keys() >= {"aggregate", "slices"}:
        return top
    if harness := harness_of(top):
        return results_of(harness, _lined(chain([first], batches)), file.path, dataset.id)
    if len(first) == 1 and any(map(holds_objects, top.values())) and not all(first.ids(dataset.id)):
        return read_batches(file, ReadOptions(encoding=encoding, only_file=True), default_suffix=".json")
    return chain([first], batches)


def _is_zip(file: Input) -> bool:
    with file.open() as stream:
        return stream.read(4) == b"PK\3\4"


def _lined(batches: Iterator[Batch]) -> Iterator[tuple[int, Row]]:
    """Each object with its line. That of a whole document would say nothing about a record inside it."""
    for batch in batches:
        whole = len(batch) == 1 and batch.lines[0] == 1
        yield from zip([0] if whole else batch.lines, batch.table.rows, strict=True)
