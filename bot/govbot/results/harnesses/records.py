"""What the readers share: finding a record's id, and turning records into batches of plain results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch, RowFile, Table
from govbot.formats.values import Row, has_value
from govbot_rules.core.text import code, some

_BATCH = 1000

Lined = tuple[int, Row]  # an object, after its line or 0


class Example(NamedTuple):
    line: int
    scores: Row  # None is a blank
    carriers: Sequence[object]  # the objects that may hold the id's fields, the first before the others
    name: object = None  # the tool's own name for the example
    subject: Row | None = None  # what was evaluated, under the names in `pages.SUBJECTS`


class Harness(NamedTuple):
    name: str
    wrote: Callable[[Row], bool]
    read: Callable[[Iterable[Lined]], Iterable[Example]]
    carry: str  # where the id belongs; "ID" stands for its field


def mapping(value: object) -> Row:
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Row]:
    return [own for own in value if isinstance(own, dict)] if isinstance(value, list) else []


class _Parsed:
    """The codec of records that are rows already."""

    def parse(self, records: Sequence[Row]) -> Table:
        return Table(list(records))


def results_of(harness: Harness, content: Iterable[Lined], path: str, id_fields: Sequence[str]) -> Iterator[Batch]:
    file, fields = RowFile(path, _Parsed()), [name.removeprefix("$") for name in id_fields]
    examples, seen, identified = iter(harness.read(content)), False, False
    while some_examples := list(islice(examples, _BATCH)):
        carriers = [
            Table(list(map(mapping, own))) for own in zip(*(own.carriers for own in some_examples), strict=True)
        ]
        ids = zip(*(_carried(carriers, name) for name in fields), strict=True)
        rows = []
        for example, values, part in zip(some_examples, ids, _carried(carriers, "part"), strict=True):
            # One name can stand for only one of the id's fields.
            named = [example.name if own is None and values.count(None) == 1 else own for own in values]
            identified = identified or all(map(has_value, named))
            rows.append(
                {"part": part, **(example.subject or {}), **example.scores, **dict(zip(fields, named, strict=True))}
            )
        seen = True
        yield Batch(file, rows, [example.line for example in some_examples])
    if not seen:
        fix = "Run the evaluation again, and have it keep every example's scores."
        raise Unreadable(f"This output of {harness.name} holds no examples.", fix, path)
    if not identified:
        message = f"No record in this output of {harness.name} has the dataset's id, {some(map(code, fields))}."
        places = (harness.carry.replace("ID", code(name)[1:-1]) for name in fields)
        raise Unreadable(message, f"Give each example its row's id as {some(places, joiner='; ')}.", path)


def _carried(carriers: Sequence[Table], name: str) -> list[Any]:
    columns = [table.column(name) or [None] * len(table) for table in carriers]
    return [next(filter(has_value, values), None) for values in zip(*columns, strict=True)]
