"""What the harness readers share: finding each example's id, and turning examples into plain results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch, RowFile, Table
from govbot.formats.values import Row, has_value
from govbot_rules.core.text import code, some

_BATCH = 1000

Lined = tuple[int, Row]  # a line number (0 if unknown), and the JSON object there


class Example(NamedTuple):
    """One evaluated example in a harness's output."""

    line: int
    scores: Row  # None is a blank
    id_sources: Sequence[object]  # the objects in which to look for the id's fields, in order
    name: object = None  # the harness's name for the example, used if the id is not found
    model: Row | None = None  # what was evaluated, under the names in `models.MODEL_COLUMNS`


class Harness(NamedTuple):
    """The reader of one evaluation tool's output."""

    name: str
    recognises: Callable[[Row], bool]  # given a file's first object
    read: Callable[[Iterable[Lined]], Iterable[Example]]
    id_place: str  # for a remedy: where the user puts the id, with "ID" for its field
    redacted: str | None = None  # what the tool writes in place of a value that it takes for a secret


def mapping(value: object) -> Row:
    """The value if it is a JSON object, else an empty one."""
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Row]:
    """The objects in a JSON list; none for any other value."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


class _Parsed:
    """The codec of records that are rows already."""

    def parse(self, records: Sequence[Row]) -> Table:
        return Table(list(records))


def read_harness(harness: Harness, content: Iterable[Lined], path: str, id_fields: Sequence[str]) -> Iterator[Batch]:
    """A harness's output as batches of plain results, each an id and its scores."""
    file, fields = RowFile(path, _Parsed()), [name.removeprefix("$") for name in id_fields]
    examples, seen, identified = iter(harness.read(content)), False, False
    while chunk := list(islice(examples, _BATCH)):
        id_sources = zip(*(example.id_sources for example in chunk), strict=True)
        tables = [Table(list(map(mapping, source))) for source in id_sources]
        ids = zip(*(_id_values(harness, tables, name, path) for name in fields), strict=True)
        rows = []
        for example, values, part in zip(chunk, ids, _first_values(tables, "part"), strict=True):
            id_values = dict(zip(fields, values, strict=True))
            if values.count(None) == 1:  # the example's name can stand in for one missing field
                id_values[fields[values.index(None)]] = example.name
            identified = identified or all(map(has_value, id_values.values()))
            rows.append({"part": part, **(example.model or {}), **example.scores, **id_values})
        seen = True
        yield Batch(file, rows, [example.line for example in chunk])
    if not seen:
        fix = "Run the evaluation again, and have it keep every example's scores."
        raise Unreadable(f"This output of {harness.name} holds no examples.", fix, path)
    if not identified:
        message = f"No record in this output of {harness.name} has the dataset's id, {some(map(code, fields))}."
        places = (harness.id_place.replace("ID", code(name)[1:-1]) for name in fields)
        raise Unreadable(message, f"Give each example its row's id as {some(places, joiner='; ')}.", path)


def _id_values(harness: Harness, tables: Sequence[Table], name: str, path: str) -> list[Any]:
    """Each example's value of one of the id's fields. Raises if the tool redacted one."""
    values = _first_values(tables, name)
    if harness.redacted and harness.redacted in values:
        message = (
            f"{harness.name} replaced the id {code(name)} with {code(harness.redacted)}, as it does with values of 64 "
            "or more hex or base64 characters and with fields such as `session_id`."
        )
        fix = "Put the id in each test's `metadata` too, or give the rows shorter ids in a field of another name."
        raise Unreadable(message, fix, path)
    return values


def _first_values(tables: Sequence[Table], name: str) -> list[Any]:
    """For each example, the field's value in the first table that has one."""
    columns = [table.column(name) or [None] * len(table) for table in tables]
    return [next(filter(has_value, values), None) for values in zip(*columns, strict=True)]
