"""Merges three versions of a file of rows: row by row, then cell by cell. Only rows that changed are parsed."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import Struct

from govbot.base.errors import Unreadable
from govbot.commands.fix.merge.row_text import RowText, Run, csv_record
from govbot.commands.fix.merge.text import BASE, BRANCH, OPPOSITE, Clashing, Sides, marked, merge_lines, merge_words
from govbot.commands.fix.merge.tracing import TracedSide, merged_order, rows_and_ids, twin_rows
from govbot.formats.batches import RowFile
from govbot.formats.csv_rows import CsvCodec
from govbot.formats.values import Row, canonical, canonicals, shown_id
from govbot_rules.core.text import code, is_private

RowId = tuple[str, str]  # a part, and an id in it
RowKey = tuple[int, str, str | bytes]  # a side's index in `Sides`, a part, and a row's id or else its content
_ABSENT: Any = object()
_RUN = re.compile(rb"\0(\w+)\0\n?")  # a run's placeholder in the text around the rows


class Contested(NamedTuple):
    """A row that one side took out of its file, and that the other side edited or removed."""

    ancestor: Row
    other: Any  # the other side's row, or `_ABSENT`


class RowRules(Struct, frozen=True, kw_only=True):
    """How to tell one file's rows apart."""

    id: tuple[str, ...] | None = None  # None for the default id
    pair_similar: float = 100
    taken: Collection[RowId] = ()  # ids that the base has added in other files
    moved: Mapping[RowKey, Sequence[Contested]] = {}  # those that their side put into another file, where they merge
    is_manifest: bool = False  # the file is one row, whose lists may take both sides' items


class _Marked(NamedTuple):
    """A clash: each side's text for one row."""

    base: bytes
    branch: bytes


def _merge_values(values: Sides[Any], path: str = "", *, lists_are_sets: bool = False) -> Any:
    """Merges objects field by field. Raises `Clashing`, with the field that has two values."""
    keys = values.map(lambda value: None if value is _ABSENT else canonical(value))
    if not keys.diverge:
        return values.branch if keys.base == keys.ancestor else values.base
    if lists_are_sets and values.ancestor is _ABSENT:
        values = values._replace(ancestor=type(values.base)())
    if all(isinstance(value, dict) for value in values):
        merged = {}
        for name in values.base | values.branch:
            cells = Sides(*(value.get(name, _ABSENT) for value in values))
            merged[name] = _merge_values(cells, f"{path}.{name}" if path else name, lists_are_sets=lists_are_sets)
        return {name: value for name, value in merged.items() if value is not _ABSENT}
    if lists_are_sets and path != "id" and all(isinstance(value, list) for value in values):
        kept = [item for item in values.base if item in values.branch or item not in values.ancestor]
        return kept + [item for item in values.branch if item not in values.ancestor and item not in kept]
    raise Clashing(path)


class RowMerge:
    """The merge of one file. `text` is the result, in which each of the `clashes` is marked."""

    def __init__(self, versions: Sides[RowText], rules: RowRules, newline: bytes) -> None:
        self._versions, self._rules, self._newline = versions, rules, newline
        self.clashes: list[str] = []
        self.added = Counter[RowKey]()
        self.contested = defaultdict[RowKey, list[Contested]](list)  # several, if rows repeat
        self._awaited = {key: list(rows) for key, rows in rules.moved.items()}
        ancestor, base, branch = versions  # the ancestor has no rows if both sides add the file
        self.is_one_row = base.is_one_row and branch.is_one_row and (ancestor.is_one_row or not ancestor.runs)
        # The merged rows, for `_verify`: those of the base that stay as they are, and the others.
        self._kept: list[tuple[Run, list[int]]] = []
        self._written: list[Row] = []
        runs = versions.map(self._named_runs)
        frame = self._frame(runs)
        bodies = {}
        for name in dict.fromkeys(name for side in runs for name in side):
            found = next(side[name] for side in runs if name in side)
            bodies[name] = self._body(Sides(*(side.get(name) or Run(found.file) for side in runs)))
        if Counter(_RUN.findall(frame)) - Counter(bodies.keys()) and not self.clashes:
            raise Clashing("the two sides arranged its lists differently")
        if any(body and b"\0%b\0" % name not in frame for name, body in bodies.items()):
            raise Clashing("one side emptied or removed a list whose rows the other changed")
        parts = _RUN.split(frame)
        parts[1::2] = [bodies[name] for name in parts[1::2]]
        self.text = b"".join(parts)
        if not self.clashes and any(version.is_document for version in versions):
            self._verify()

    @cached_property
    def new_ids(self) -> Sides[set[RowId]]:
        """The ids of the rows that each side added."""
        ids = Sides(set[RowId](), set[RowId](), set[RowId]())
        for side, part, key in self.added:
            if isinstance(key, str):
                ids[side].add((part, key))
        return ids

    def _named_runs(self, version: RowText) -> dict[bytes, Run]:
        """The runs, under names that they share with the ancestor's runs of the same rows."""
        named: dict[bytes, Run] = {}
        for number, run in enumerate(version.runs):
            key = run.file.key
            name = key.encode().hex().encode() + b"_"
            if any(sum(other.file.key == key for other in side.runs) > 1 for side in self._versions):
                name += self._group_name(version, number)
            while name in named:
                name += b"_"
            named[name] = run
        return named

    def _group_name(self, version: RowText, number: int) -> bytes:
        """Tells one of several lists under the same key: by the ancestor's that has its rows, else by its place."""
        ancestor, records = self._versions.ancestor, set(version.runs[number].records)
        shared = [len(records.intersection(run.records)) for run in ancestor.runs]
        if any(shared) and version is not ancestor:
            return b"%d" % shared.index(max(shared))
        return b"%d" % number if len(version.runs) == len(ancestor.runs) else version.frame[number].hex().encode()

    def _frame(self, runs: Sides[dict[bytes, Run]]) -> bytes:
        """The merged text around the rows, with a placeholder for each run."""
        versions = self._versions
        if not any(version.is_document for version in versions):
            heads = versions.map(lambda version: version.frame[0])
            tails = versions.map(lambda version: b"".join(version.frame[1:]))
            head, clashed = merge_lines(heads, self._newline) if heads.ancestor else (heads.base or heads.branch, False)
            if clashed:
                raise Clashing("both sides changed its header")
            self._head = head
            return head + b"\0_\0" * any(runs) + tails.pick()
        frames = Sides(*map(_with_placeholders, versions, runs))
        if not frames.ancestor.strip(b"[] \r\n") and len(runs.base) == 1 and runs.base.keys() == runs.branch.keys():
            frames = frames._replace(ancestor=frames.branch)  # both sides start the list
        frame, clashed = merge_lines(frames, self._newline)
        if clashed:
            if any(n > 1 for n in Counter(_RUN.findall(frame)).values()):
                raise Clashing("both sides changed the text around its rows")
            self.clashes.append("both sides changed the same text outside the rows")
        return frame

    def _file_for(self, runs: Sides[Run]) -> RowFile:
        """The merged rows' file, with the columns of the merged header. Renamed columns are followed in `runs`."""
        file = runs.base.file
        if not isinstance(file.codec, CsvCodec) or len({run.file.codec for run in runs}) == 1:
            return file
        sample = next(run for run, version in zip(runs, self._versions, strict=True) if version.runs)
        heads = [version.frame[0] for version in self._versions]
        if self._head in heads and self._versions[heads.index(self._head)].runs:
            file = runs[heads.index(self._head)].file
        elif isinstance(codec := sample.file.codec, CsvCodec):
            names = codec.cells([self._head.splitlines()[-1]])[0]
            file = file._replace(codec=codec._replace(names=tuple(names)))
        merged_codec: Any = file.codec
        codecs: Sides[Any] = runs.map(lambda run: run.file.codec)
        old, merged = codecs.ancestor.names, merged_codec.names
        if len(old) == len(merged):
            renames = {a: b for a, b in zip(old, merged, strict=True) if a not in merged and b not in old}
            renamer = runs.base if codecs.base.names != old else runs.branch
            if set(renamer.records) & set(runs.ancestor.records):  # else one column replaced another
                for run, codec in zip(runs, codecs, strict=True):
                    names = [renames.get(name, name) for name in codec.names]
                    run.file = run.file._replace(codec=codec._replace(names=tuple(names)))
        return file

    def _body(self, runs: Sides[Run]) -> bytes:
        """The merged rows of one run."""
        self._runs, self._file = runs, self._file_for(runs)
        self._fields: dict[int, set[str]] = {}  # of each side's run, once they are needed
        is_one_row = self.is_one_row and bool(runs.ancestor.records)
        base, branch = (
            TracedSide(runs.ancestor, run, self._rules.id, self._rules.pair_similar, is_one_row=is_one_row)
            for run in runs[1:]
        )
        for number, side in (BASE, base), (BRANCH, branch):
            part = side.run.file.part
            self.added.update((number, part, row_id or content) for row_id, content in side.added.values())
        twins = twin_rows(base, branch) if not self.is_one_row or is_one_row else {0: 0}
        texts, kept = list[bytes | _Marked](), list[int]()
        self._kept.append((runs.base, kept))
        self._same_columns = same_columns = all(run.file.codec == self._file.codec for run in runs)
        for origin, in_base, in_branch in merged_order(base, branch, twins):
            if (
                same_columns
                and not (origin is None or in_base is None or in_branch is None)
                and runs.ancestor.texts[origin] == runs.branch.texts[in_branch]
                and runs.ancestor.records[origin] == runs.branch.records[in_branch]
            ):
                texts.append(runs.base.texts[in_base])
                kept.append(in_base)
            elif (text := self._row(Sides(origin, in_base, in_branch), base, branch)) is not None:
                texts.append(text)
        for origin in base.removed.keys() & branch.removed.keys():
            self._row(Sides(origin, None, None), base, branch)  # either side may only have moved it
        separator = runs.map(lambda run: run.separator).pick() or runs.base.separator or runs.branch.separator
        return _joined(texts, separator, self._newline)

    def _row(self, at: Sides[int | None], base: TracedSide, branch: TracedSide) -> bytes | _Marked | None:
        """The text of the row that has these indices in the three runs. None if it is removed."""
        places = list(zip(self._runs, at, strict=True))
        texts = Sides(*(b"" if index is None else run.texts[index] for run, index in places))
        rows = Sides(*(_ABSENT if i is None else run.row(i) for run, i in places))
        is_new = at.ancestor is None
        for number, side in (BASE, base), (BRANCH, branch):
            position, other, part = at[number], rows[OPPOSITE[number]], side.run.file.part
            if at.ancestor is not None and position is None:
                key = number, part, side.removed[at.ancestor]
                if other is _ABSENT or canonical(other) != canonical(rows.ancestor):
                    self.contested[key].append(Contested(rows.ancestor, other))
                if key in self._rules.moved:
                    return None
            elif is_new and position is not None and at[OPPOSITE[number]] is None:
                row_id, content = side.added[position]
                if awaited := self._awaited.get((number, part, row_id or content)):
                    rows, texts = self._with_moved(awaited.pop(), number, rows, texts)
                    is_new = False
        new_id = branch.added[at.branch][0] if is_new and at.base is None and at.branch is not None else ""
        if (branch.run.file.part, new_id) in self._rules.taken:
            return self._clash(at, texts, "has an id that the base gave to a row of another file")
        rows = self._with_renames(rows)
        try:
            row = _merge_values(rows, lists_are_sets=self._rules.is_manifest)
        except Clashing as clash:
            field = "one field" if is_private(str(clash)) else code(str(clash))
            why = f"has two values for {field}" if str(clash) else "is edited on one side and removed on the other"
            return self._clash(at, texts, "is the id of two different new rows" if is_new and not str(clash) else why)
        if row is _ABSENT:
            return None
        self._written.append(row)
        try:
            return self._text_of(row, rows, texts)
        except Clashing as clash:
            if not isinstance(self._file.codec, CsvCodec):
                raise
            return self._clash(at, texts, f"has a value for {code(str(clash))}, a column that the other side removed")

    def _with_renames(self, rows: Sides[Any]) -> Sides[Any]:
        """The three versions of a row, with the new name for each field that one side renamed and the other edited."""
        if self.is_one_row or not all(isinstance(row, dict) for row in rows):
            return rows
        renames = {}
        for side in BASE, BRANCH:
            ancestor, renamed, other = rows.ancestor, rows[side], rows[OPPOSITE[side]]
            for old in (ancestor.keys() - renamed.keys()) & other.keys():
                value = canonical(ancestor[old])
                fresh = [new for new in renamed.keys() - ancestor.keys() if canonical(renamed[new]) == value]
                is_edited = canonical(other[old]) != value
                if is_edited and len(fresh) == 1 and fresh[0] not in other and self._is_renamed(side, old, fresh[0]):
                    renames[old] = fresh[0]
        if len(set(renames.values())) != len(renames) or not renames:
            return rows
        return rows.map(lambda row: {renames.get(name, name): value for name, value in row.items()})

    def _is_renamed(self, side: int, old: str, new: str) -> bool:
        """Whether no row of this side has the field `old`, and none of the ancestor's has `new`."""
        for number in {0, side} - self._fields.keys():
            self._fields[number] = set().union(*self._runs[number].rows())
        return old not in self._fields[side] and new not in self._fields[0]

    def _with_moved(
        self, moved: Contested, side: int, rows: Sides[Any], texts: Sides[bytes]
    ) -> tuple[Sides[Any], Sides[bytes]]:
        """The three versions of a row that this `side` moved into the file, each written as the file's rows are."""
        text = b"" if moved.other is _ABSENT else self._versions[side].write(moved.other, texts[side], self._file)
        other = Sides._fields[OPPOSITE[side]]
        return rows._replace(ancestor=moved.ancestor, **{other: moved.other}), texts._replace(**{other: text})

    def _text_of(self, row: Row, rows: Sides[Any], texts: Sides[bytes]) -> bytes:
        """The merged row's text, as close to what the two sides wrote as it can be."""
        is_in_base = texts.base and self._versions.base.runs
        wanted, version = canonical(row), self._versions.base if is_in_base else self._versions.branch
        as_written = [
            texts[side]
            for side in ((BRANCH, BASE) if texts.base == texts.ancestor else (BASE, BRANCH))
            if texts[side] and self._runs[side].file.codec == self._file.codec and canonical(rows[side]) == wanted
        ]
        if all(texts) and not texts.diverge and self._same_columns:
            return texts.pick()  # its value may still differ, by way of a YAML anchor
        for merged in _text_merges(texts, self._newline) if all(texts) else ():
            if (parsed := version.parse(merged, self._file)) is None:
                if version.format == "yaml" and b"*" in merged:  # an alias, which only `_verify` can follow
                    return merged
            elif canonical(parsed) == wanted and not (as_written and isinstance(self._file.codec, CsvCodec)):
                return merged
        return as_written[0] if as_written else version.write(row, texts.base or texts.branch, self._file)

    def _clash(self, at: Sides[int | None], texts: Sides[bytes], what: str) -> _Marked:
        run, index = next((run, i) for run, i in reversed(list(zip(self._runs, at, strict=True))) if i is not None)
        refs = run.refs([index])
        row_id = rows_and_ids(refs, self._rules.id)[1][0]
        subject = "it" if self._rules.is_manifest else code(shown_id(row_id, refs[0].place))
        self.clashes.append(f"{subject} {what}")
        sides = list(texts)
        for side in BASE, BRANCH:
            codec, position = self._file.codec, at[side]
            if isinstance(codec, CsvCodec) and position is not None and self._runs[side].file.codec != codec:
                with suppress(Clashing):
                    sides[side] = csv_record(self._runs[side].row(position), codec, self._newline)
        return _Marked(sides[BASE], sides[BRANCH])

    def _verify(self) -> None:
        """Reads the merged document, since a row's text may mean something else in its new place."""
        kept = (row for run, indices in self._kept for row in run.rows(indices))
        expected = Counter(canonicals([*kept, *self._written]))
        with suppress(Unreadable):
            if Counter(canonicals(self._versions.base.rows_in(self.text))) == expected:
                return
        raise Clashing("the merged text would not give the merged rows")


def _with_placeholders(version: RowText, names: Collection[bytes]) -> bytes:
    """The text around a document's rows, with a placeholder for each run."""
    placeholders = [b"\0%b\0\n" % name for name in names]
    return b"".join(map(bytes.__add__, version.frame, [*placeholders, b""]))


def _text_merges(texts: Sides[bytes], newline: bytes) -> Iterator[bytes]:
    """One row's text merged by line, and then by word, where that gives no clash."""
    merged, clashed = merge_lines(texts, newline)
    if not clashed:
        yield merged
    with suppress(Clashing):
        yield merge_words(texts)


def _joined(texts: Sequence[bytes | _Marked], separator: bytes, newline: bytes) -> bytes:
    """The rows with separators between them. A clash has its separator inside, so either side can be kept."""
    with suppress(TypeError):
        return separator.join(texts)  # type: ignore[arg-type]
    last = max((index for index, text in enumerate(texts) if isinstance(text, bytes)), default=-1)
    parts = []
    for index, text in enumerate(texts):
        before, after = separator * (index > max(last, 0)), separator * (index < last)
        if isinstance(text, bytes):
            parts.append(text + after)
            continue
        is_inline = b"," in separator or not (text.base or text.branch).endswith(newline[-1:])
        sides = [side and before + side + (after.rstrip() if is_inline else after) for side in text]
        parts.append(newline * is_inline + marked(sides[0], sides[1], newline))
    return b"".join(parts)
