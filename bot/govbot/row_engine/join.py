"""The manifest's `join`: files whose records add fields to the rows with the same id."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, repeat
from typing import Any, NamedTuple

from govbot.formats.batches import Batch, Codec, Table
from govbot.formats.json_rows import JSON
from govbot.formats.json_skim import bare_ids, skim, skimmed
from govbot.formats.values import Row, as_text, as_texts, canonical, differ
from govbot.row_engine.faults import Faults
from govbot_rules.core.globs import matches
from govbot_rules.core.text import field_key, is_private

CONFLICT_SUFFIX = " (joined)"  # after a field's name, once more for each further value that conflicts
_NO_RECORD = b"{}"


class JoinedTable(Table):
    """Rows with the fields of their joined records. `conflicts` has, by field, the rows where the two differ."""

    def __init__(self, main: Table, extra: Table, keys: frozenset[str]) -> None:
        self._main, self._extra = main, extra
        self._extra_fields = frozenset(name for name in extra.fields if field_key(name) not in keys)
        self._shared = self._extra_fields & main.fields
        self.conflicts: dict[str, list[int]] = {}
        for name in self._shared:
            for index, (row, joined) in enumerate(zip(main.rows, extra.rows, strict=True)):
                if _conflicts_on(name, row, joined):
                    self.conflicts.setdefault(name, []).append(index)

    def __len__(self) -> int:
        return len(self._main)

    @cached_property
    def rows(self) -> list[Row]:  # type: ignore[override]
        extra = [{name: row[name] for name in row if name in self._extra_fields} for row in self._extra.rows]
        for name, indices in self.conflicts.items():
            for index in indices:
                _keep_beside(extra[index], name, extra[index][name])
        return list(map(dict.__or__, extra, self._main.rows))

    @cached_property
    def fields(self) -> frozenset[str]:
        return self._main.fields | self._extra_fields

    def exactly(self, name: str) -> Sequence[Any]:
        if name in self._shared:
            return super().exactly(name)
        return (self._extra if name in self._extra_fields else self._main).exactly(name)


def _conflicts_on(name: str, row: Row, joined: Row) -> bool:
    """Whether both have the field, with different values. A table's "1" and JSON's 1 are not different."""
    both = name in row and name in joined
    return both and differ(row[name], joined[name]) and as_text(row[name]) != as_text(joined[name])


def _keep_beside(row: Row, name: str, value: object) -> None:
    """Adds a value that conflicts with the field's, under a name of its own, so that an edit of any of them is seen."""
    while name in row:
        name += CONFLICT_SUFFIX
    row[name] = value


class JoinedCodec(NamedTuple):
    """Parses pairs of a row's record and its joined record, which is always JSON."""

    main: Codec
    keys: frozenset[str]  # the folded names of the fields that only say which row a record belongs to

    def parse(self, records: Sequence[tuple[bytes, bytes]]) -> Table:
        main, extra = zip(*records, strict=True)
        return JoinedTable(self.main.parse(main), JSON.parse(extra), self.keys)


class Join:
    """One pass over a dataset's rows, with each row's joined record beside it."""

    def __init__(
        self, batches: Iterable[Batch], id_fields: Sequence[str], parts: Collection[str], *, parsed: bool
    ) -> None:
        """Indexes the joined `batches`. `faults` is complete only after a `merge` whose rows are `parsed`."""
        self._parsed = parsed
        self._id, self._parts = id_fields, parts
        self._keys = frozenset(map(field_key, id_fields))
        # Both are by part, where "" is for records that name none: each id's record, and the ids that rows have.
        self._records: dict[str, dict[str, bytes]] = {part: {} for part in ("", *parts)}
        self._row_ids: dict[str, set[str]] = {part: set() for part in ("", *parts)}
        self._joined_batches: list[tuple[Batch, list[str], list[str]]] = []  # each with its records' parts and ids
        self.faults = Faults()
        for batch in batches:
            self._index(batch)

    def _index(self, batch: Batch) -> None:
        """Stores each record under its part and id. Several records for one row are merged."""
        ids = skim(batch).ids(self._id) if self._parts else bare_ids(batch, self._id)
        parts = [""] * len(batch)
        if self._parts and (named := batch.column("part")):
            parts = [part if part in self._parts else "" for part in as_texts(named)]
            self._keys |= {"part"} if any(parts) else set()
        records = batch.records if batch.file.codec is JSON else list(map(canonical, batch.table.rows))
        self._joined_batches.append((Batch(batch.file, batch.records, batch.lines), parts, ids))
        fresh = dict(zip(ids, records, strict=True))
        if not any(parts) and len(fresh) == len(ids) and "" not in fresh and self._records[""].keys().isdisjoint(ids):
            self._records[""] |= fresh
            return
        for index, (part, row_id, record) in enumerate(zip(parts, ids, records, strict=True)):
            if row_id and (known := self._records[part].setdefault(row_id, record)) is not record:
                first, second = JSON.parse([known, record]).rows
                for name in second:
                    if field_key(name) not in self._keys and _conflicts_on(name, first, second):
                        self._record_conflict(name, batch, [index], ids)
                        _keep_beside(first, name, second[name])
                self._records[part][row_id] = canonical(second | first)

    def _record_conflict(self, name: str, batch: Batch, indices: list[int], ids: list[str]) -> None:
        self.faults.add_rows(("join-conflict", "" if is_private(name) else name, ""), batch, indices, ids)

    def merge(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """The rows' batches, with each record paired with its joined one."""
        for batch in batches:
            part, ids = batch.file.part, skim(batch).ids(self._id) if self._parsed else bare_ids(batch, self._id)
            extra = list(map(self._records[""].get, ids, repeat(_NO_RECORD)))
            if part:
                self._record_ambiguous(batch, ids, extra)
                in_part = map(self._records[part].get, ids)
                extra = list(map(_merge_records, in_part, extra))
                self._row_ids[part].update(ids)
            codec = JoinedCodec(batch.file.codec, self._keys)
            merged = Batch(batch.file._replace(codec=codec), list(zip(batch.records, extra, strict=True)), batch.lines)
            if self._parsed:
                self._row_ids[""].update(ids)
                merged.table = table = JoinedTable(batch.table, skimmed(extra) or JSON.parse(extra), self._keys)
                for name, indices in table.conflicts.items():
                    self._record_conflict(name, batch, indices, ids)
            yield merged
        if self._parsed:
            self._record_orphans()

    def _record_orphans(self) -> None:
        for batch, parts, ids in self._joined_batches:
            if any(parts) or not self._row_ids[""].issuperset(ids) or not all(ids):
                orphans = [i for i, row_id in enumerate(ids) if not row_id or row_id not in self._row_ids[parts[i]]]
                self.faults.add_rows(("orphan-record", "", ""), batch, orphans, ids)

    def _record_ambiguous(self, batch: Batch, ids: list[str], extra: list[bytes]) -> None:
        """Adds a fault where a record names no part, and rows in several parts have its id."""
        in_other_parts = self._row_ids[""].intersection(ids) - self._row_ids[batch.file.part]
        repeated = [i for i, row_id in enumerate(ids) if row_id in in_other_parts and extra[i] is not _NO_RECORD]
        self.faults.add_rows(("ambiguous-record", "", ""), batch, repeated, ids)

    def lost_since(self, base: "Join", base_patterns: Sequence[str], patterns: Sequence[str]) -> Faults:
        """The base's joined records that are gone although their rows remain. Each pattern is checked separately."""
        faults = Faults()
        if len(patterns) == 1 and self._records[""].keys() >= self._row_ids[""]:
            return faults
        shared_patterns = [pattern for pattern in patterns if pattern in base_patterns and not pattern.startswith("!")]
        for pattern in shared_patterns or ["**"]:
            with_record: dict[str, set[str]] = {part: set() for part in self._row_ids}
            for batch, parts, ids in self._joined_batches:
                for part in set(parts) if matches(pattern, batch.file.name) else ():
                    with_record[part].update(compress(ids, map(part.__eq__, parts)))
            anywhere = set().union(*with_record.values())
            without = {
                part: self._row_ids[part] - (with_record[part] | with_record[""] if part else anywhere)
                for part in with_record
            }
            for batch, parts, ids in base._joined_batches if any(without.values()) else ():
                if matches(pattern, batch.file.name):
                    lost = [i for i, row_id in enumerate(ids) if row_id in without.get(parts[i], ())]
                    faults.add_rows(("lost-record", "", ""), batch, lost, ids)
        return faults


def _merge_records(for_part: bytes | None, shared: bytes) -> bytes:
    """A row's record for its part, laid over its record for any part."""
    if for_part is None or shared is _NO_RECORD:
        return for_part or shared
    first, second = JSON.parse([shared, for_part]).rows
    return canonical(first | second)
