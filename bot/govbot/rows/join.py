"""Joined files: more fields for the same rows, by id."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, repeat
from typing import Any, NamedTuple

from govbot.formats.batches import Batch, Codec, Table
from govbot.formats.json_rows import JSON
from govbot.formats.json_skim import bare_ids, skim, skimmed
from govbot.formats.values import Row, as_text, as_texts, canonical, differ
from govbot.rows.faults import Faults
from govbot_rules.core.globs import matches
from govbot_rules.core.text import field_key, is_private

RIVAL = " (joined)"  # after a field's name, for the second of two values that conflict
_NOTHING = b"{}"


class JoinedTable(Table):
    def __init__(self, own: Table, extra: Table, keys: frozenset[str]) -> None:
        self._own, self._extra = own, extra
        self._more = frozenset(name for name in extra.fields if field_key(name) not in keys)
        self._shared = self._more & own.fields
        self.conflicts: dict[str, list[int]] = {}
        for name in self._shared:
            for index, (row, more) in enumerate(zip(own.rows, extra.rows, strict=True)):
                if _clash(name, row, more):
                    self.conflicts.setdefault(name, []).append(index)

    def __len__(self) -> int:
        return len(self._own)

    @cached_property
    def rows(self) -> list[Row]:  # type: ignore[override]
        extra = [{name: row[name] for name in row if name in self._more} for row in self._extra.rows]
        for name, indices in self.conflicts.items():
            for index in indices:
                # Both values stay in the row, so that an edit of either is seen.
                extra[index][name + RIVAL] = extra[index][name]
        return list(map(dict.__or__, extra, self._own.rows))

    @cached_property
    def fields(self) -> frozenset[str]:
        return self._own.fields | self._more

    def exactly(self, name: str) -> Sequence[Any]:
        if name in self._shared:
            return super().exactly(name)
        return (self._extra if name in self._more else self._own).exactly(name)


def _clash(name: str, row: Row, more: Row) -> bool:
    both = name in row and name in more
    return both and differ(row[name], more[name]) and as_text(row[name]) != as_text(more[name])


class JoinedCodec(NamedTuple):
    own: Codec
    keys: frozenset[str]  # the folded names of the fields that only say which row a record belongs to

    def parse(self, records: Sequence[tuple[bytes, bytes]]) -> Table:
        own, extra = zip(*records, strict=True)
        return JoinedTable(self.own.parse(own), JSON.parse(extra), self.keys)


class Join:
    """One pass over a dataset's rows, with each row's joined record beside it."""

    def __init__(
        self, batches: Iterable[Batch], id_fields: Sequence[str], parts: Collection[str], *, parsed: bool
    ) -> None:
        """Unless the rows are to be `parsed`, `faults` is incomplete."""
        self._parsed = parsed
        self._id, self._parts = id_fields, parts
        self._keys = frozenset(map(field_key, id_fields))
        self._records: dict[str, dict[str, bytes]] = {part: {} for part in ("", *parts)}
        self._used: dict[str, set[str]] = {part: set() for part in ("", *parts)}
        self._sources: list[tuple[Batch, list[str], list[str]]] = []  # the joined records, their parts and their ids
        self.faults = Faults()
        for batch in batches:
            self._index(batch)

    def _index(self, batch: Batch) -> None:
        ids = skim(batch).ids(self._id) if self._parts else bare_ids(batch, self._id)
        parts = [""] * len(batch)
        if self._parts and (named := batch.column("part")):
            parts = [part if part in self._parts else "" for part in as_texts(named)]
            self._keys |= {"part"} if any(parts) else set()
        records = batch.records if batch.file.codec is JSON else list(map(canonical, batch.table.rows))
        self._sources.append((Batch(batch.file, batch.records, batch.lines), parts, ids))
        fresh = dict(zip(ids, records, strict=True))
        if not any(parts) and len(fresh) == len(ids) and "" not in fresh and self._records[""].keys().isdisjoint(ids):
            self._records[""] |= fresh
            return
        for index, (part, row_id, record) in enumerate(zip(parts, ids, records, strict=True)):
            if row_id and (known := self._records[part].setdefault(row_id, record)) is not record:
                first, second = JSON.parse([known, record]).rows
                for name in second:
                    if field_key(name) not in self._keys and _clash(name, first, second):
                        self._conflict(name, batch, [index], ids)
                        first[name + RIVAL] = second[name]
                self._records[part][row_id] = canonical(second | first)

    def _conflict(self, name: str, batch: Batch, indices: list[int], ids: list[str]) -> None:
        self.faults.add_rows(("join-conflict", "" if is_private(name) else name, ""), batch, indices, ids)

    def merge(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            part, ids = batch.file.part, skim(batch).ids(self._id) if self._parsed else bare_ids(batch, self._id)
            extra = list(map(self._records[""].get, ids, repeat(_NOTHING)))
            if part:
                self._refuse_ambiguous(batch, ids, extra)
                own = map(self._records[part].get, ids)
                extra = [_both(mine, shared) for mine, shared in zip(own, extra, strict=True)]
                self._used[part].update(ids)
            codec = JoinedCodec(batch.file.codec, self._keys)
            merged = Batch(batch.file._replace(codec=codec), list(zip(batch.records, extra, strict=True)), batch.lines)
            if self._parsed:
                self._used[""].update(ids)
                merged.table = table = JoinedTable(batch.table, skimmed(extra) or JSON.parse(extra), self._keys)
                for name, indices in table.conflicts.items():
                    self._conflict(name, batch, indices, ids)
            yield merged
        for batch, parts, ids in self._sources if self._parsed else ():
            if any(parts) or not self._used[""].issuperset(ids) or not all(ids):
                alone = [i for i, row_id in enumerate(ids) if not row_id or row_id not in self._used[parts[i]]]
                self.faults.add_rows(("orphan-record", "", ""), batch, alone, ids)

    def _refuse_ambiguous(self, batch: Batch, ids: list[str], extra: list[bytes]) -> None:
        anywhere, here = self._used[""], self._used[batch.file.part]
        repeated = [i for i, own in enumerate(ids) if own in anywhere and own not in here and extra[i] is not _NOTHING]
        self.faults.add_rows(("ambiguous-record", "", ""), batch, repeated, ids)

    def lost_since(self, base: "Join", base_patterns: Sequence[str], patterns: Sequence[str]) -> Faults:
        """The rows that are still here, but whose record is not. Each pattern is a kind of record of its own."""
        faults = Faults()
        if len(patterns) == 1 and self._records[""].keys() >= self._used[""]:
            return faults
        for pattern in [own for own in patterns if own in base_patterns and not own.startswith("!")] or ["**"]:
            still: dict[str, set[str]] = {part: set() for part in self._used}
            for batch, parts, ids in self._sources:
                for part in set(parts) if matches(pattern, batch.file.name) else ():
                    still[part].update(compress(ids, map(part.__eq__, parts)))
            anywhere = set().union(*still.values())
            bare = {part: self._used[part] - (still[part] | still[""] if part else anywhere) for part in still}
            for batch, parts, ids in base._sources if any(bare.values()) else ():
                if matches(pattern, batch.file.name):
                    lost = [i for i, own in enumerate(ids) if own in bare.get(parts[i], ())]
                    faults.add_rows(("lost-record", "", ""), batch, lost, ids)
        return faults


def _both(mine: bytes | None, shared: bytes) -> bytes:
    if mine is None or shared is _NOTHING:
        return mine or shared
    first, second = JSON.parse([shared, mine]).rows
    return canonical(first | second)
