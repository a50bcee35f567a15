"""Reads results files. Their content tells a slice report, a harness's output and plain per-example results apart."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain
from typing import NamedTuple, NoReturn

from govbot.base.errors import Unreadable
from govbot.base.parallel import in_background
from govbot.dataset.folder import Folder
from govbot.formats import Input, ReadOptions, read_batches
from govbot.formats.batches import Batch
from govbot.formats.registry import format_of
from govbot.formats.row_lists import holds_objects
from govbot.formats.values import Row
from govbot.results.models import model_in_folder, model_in_header
from govbot.results.parse import ScoreBatch, parse_scores
from govbot.row_engine.source import Source
from govbot_rules.config.policy import Metric, Policy

_READ_AHEAD_FROM = 1 << 20  # bytes; smaller files are read faster than a process starts
_NAME_IT = "A pipe, or a file whose name does not tell its format, is read as JSON; name others such as `results.csv`."

Content = Row | list[ScoreBatch]  # a slice report's JSON object, or per-example scores


class _Examples(NamedTuple):
    """One file's records, each with an id and scores."""

    batches: Iterator[Batch]
    model: Mapping[str, str] = {}  # what its header says was evaluated


class ResultFiles(NamedTuple):
    """The files of one evaluation run, wherever they came from."""

    files: Sequence[Input]
    origin: str  # for the report, such as "the artifact `slice-report`"
    on_disk: bool = False  # whether another process can open them
    ahead: Mapping[tuple[str, ...], Callable[[], Content]] = {}  # reads in progress, by the id fields that they use
    renumbered: bool = False  # `/govbot fix` has set the card's version since the run
    full_paths: Sequence[str] = ()  # with their folders, where the files' own paths lack those

    def read(self, dataset: Source, metrics: Mapping[str, Metric]) -> Content:
        """The files' content, from `reading_ahead` if that read them with this dataset's id fields."""
        if started := self.ahead.get(dataset.result_key):
            return started()
        first = _read_file(self.files[0], dataset)
        if isinstance(first, dict) and len(self.files) == 1:
            return first
        if not dataset.result_key:
            raise Unreadable(
                "Results join the rows by id, and the dataset has none.",
                "In `dataset.yml`, set `id`, or name fields under `text` that the results repeat.",
            )
        contents = chain([first], (_read_file(file, dataset) for file in self.files[1:]))
        scores = []
        for content, path in zip(contents, self.full_paths or [file.path for file in self.files], strict=True):
            if isinstance(content, dict):
                fix = "Supply only one of them."
                raise Unreadable("A finished slice report cannot be read together with other results.", fix)
            model = {**model_in_folder(path), **content.model}
            scores += parse_scores(content.batches, dataset.result_key, metrics, path, model)
        return scores


@contextmanager
def reading_ahead(supplied: ResultFiles | None, head: Folder | None, policy: Policy) -> Iterator[ResultFiles | None]:
    """Yields `supplied`, after starting to read large files on another core while this one reads the rows."""
    with ExitStack() as running:
        if supplied and supplied.on_disk and head and sum(file.size() for file in supplied.files) > _READ_AHEAD_FROM:
            with suppress(Unreadable):  # reading the rows raises it again, and reports it
                source = head.source()
                read = partial(supplied.read, source, policy.metrics)
                id_fields = source.result_key  # found before the fork, since that may read rows
                supplied = supplied._replace(ahead={id_fields: running.enter_context(in_background(read))})
        yield supplied


def unreadable_input(name: str, error: Unreadable) -> Input:
    """An input that raises `error` when it is read, so that the error is reported like any other in results."""

    def fail() -> NoReturn:
        raise error

    return Input(name, fail, lambda: 0)


def _read_file(file: Input, dataset: Source) -> Row | _Examples:
    """A slice report's JSON object, or per-example results."""
    from govbot.results.harnesses import detect_harness, inspect_ai
    from govbot.results.harnesses.records import read_harness

    file_format = format_of(file.path)
    encoding = dataset.manifest.encoding if file_format and file_format.tabular else "utf-8"
    batches = read_batches(file, ReadOptions(encoding=encoding), default_suffix=".json")
    try:
        first = next(batches, None)
        first_object = first.table.rows[0] if first else {}
    except Unreadable as error:
        # A zip fails in every text format. Testing for one only now saves opening other files twice.
        if _is_zip(file):
            from govbot.results.harnesses.inspect_archive import samples_in

            return _Examples(read_harness(inspect_ai.HARNESS, samples_in(file), file.path, dataset.result_key))
        if file_format:
            raise
        raise error.with_fix(f"{error.problem.fix} {_NAME_IT}") from None
    if first is None:
        return _Examples(iter(()))
    if len(first) == 1 and first_object.keys() >= {"aggregate", "slices"}:
        return first_object
    if harness := detect_harness(first_object):
        objects = _objects_with_lines(chain([first], batches))
        return _Examples(read_harness(harness, objects, file.path, dataset.result_key))
    if len(first) == 1 and any(map(holds_objects, first_object.values())) and not all(first.ids(dataset.result_key)):
        # The results are in a list inside the file's one object.
        listed = read_batches(file, ReadOptions(encoding=encoding, only_file=True), default_suffix=".json")
        return _Examples(listed, model_in_header(first_object))
    return _Examples(chain([first], batches))


def _is_zip(file: Input) -> bool:
    with file.open() as stream:
        return stream.read(4) == b"PK\3\4"


def _objects_with_lines(batches: Iterator[Batch]) -> Iterator[tuple[int, Row]]:
    """Each object after its line. A file that is one object gets 0, since line 1 locates no record inside it."""
    for batch in batches:
        is_whole_file = len(batch) == 1 and batch.lines[0] == 1
        yield from zip([0] if is_whole_file else batch.lines, batch.table.rows, strict=True)
