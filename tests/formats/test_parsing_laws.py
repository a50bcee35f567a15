"""Each quick way to cut or parse records gives what the general way gives."""

import csv
import io
import json
from unittest.mock import patch

import pyarrow.parquet
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from builders import jsonl
from govbot.base.errors import Unreadable
from govbot.formats import Input, ReadOptions, csv_records, read_batches
from govbot.formats.batches import Batch, RowFile, RowRef
from govbot.formats.csv_records import columns_if_well_quoted, records_in
from govbot.formats.csv_rows import CsvCodec
from govbot.formats.json_rows import JSON
from govbot.formats.json_skim import bare_ids, bare_values, edits_by_field, skimmed
from govbot.formats.values import canonicals
from govbot.row_engine.diff.part_diff import changed_fields

scalars = st.sampled_from([None, True, 0, 1, 1.0, "1", "", "a b", "ş"])
values = scalars | st.lists(scalars, max_size=2) | st.dictionaries(st.sampled_from("xy"), scalars, max_size=2)
any_rows = st.lists(st.dictionaries(st.sampled_from(["id", "a", "b"]), values), max_size=12)


@given(st.text('a," \n', max_size=24), st.booleans(), st.booleans())
@settings(max_examples=500)
def test_records_are_cut_where_the_csv_module_cuts_them(text, at_once, spaced):
    assume(spaced or ' "' not in text)  # govbot takes that quote to open a cell
    text += "\n"
    try:
        records = [
            record
            for found, _ in records_in(
                [text.encode()] if at_once else text.encode().splitlines(True), b",", "x", spaced=spaced
            )
            for record in found
        ]
    except Unreadable:
        assert '"' in text
    else:
        assert [next(csv.reader([record.decode()], skipinitialspace=spaced)) for record in records] == list(
            csv.reader(io.StringIO(text), skipinitialspace=spaced)
        )


def written(rows, separator, quoting):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, quoting=quoting, lineterminator="\n").writerows(rows)
    return out.getvalue()


cells = st.text('aş,\t" \n\0', max_size=5)
tables = st.lists(st.lists(cells, min_size=2, max_size=2), min_size=1, max_size=4)
separators, quotings = st.sampled_from(",\t"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])


@given(tables, separators, quotings, cells, st.integers(0, 40), st.booleans())
@settings(max_examples=600)
def test_well_quoted_records_are_cut_and_parsed_as_any_others(rows, separator, quoting, slip, at, at_once):
    text = written(rows, separator, quoting)
    content = (text[:at] + slip + text[at:] + "\n" * (at >= len(text))).encode()

    def cut():
        try:
            found = records_in([content] if at_once else content.splitlines(True), separator.encode(), "x", width=2)
            return [pair for records, lines in found for pair in zip(records, lines, strict=True)]
        except Unreadable as error:
            return error.problem

    quick = cut()
    with patch.object(csv_records, "_cut_if_well_quoted", return_value=None):
        assert quick == cut()
    records = [record for record, _ in quick] if isinstance(quick, list) else []
    if columns := columns_if_well_quoted(records, separator.encode(), 2):
        assert columns == list(map(list, CsvCodec(("a", "b"), separator, False).columns(records)))


@given(tables, separators, quotings)
def test_what_the_csv_module_writes_is_well_quoted(rows, separator, quoting):
    rows = [[cell.replace("\0", "") for cell in row] for row in rows]
    records = [written([row], separator, quoting).encode() for row in rows]
    assert columns_if_well_quoted(records, separator.encode(), 2) == list(map(list, zip(*rows, strict=True)))


arrow_rows = st.fixed_dictionaries(
    {
        "text": st.none() | st.text('aş"\n', max_size=3),
        "int": st.none() | st.integers(-(2**63), 2**63 - 1),
        "float": st.floats(),
        "list": st.lists(st.booleans(), max_size=2),
        "object": st.fixed_dictionaries({"x": st.floats() | st.none()}),
    }
)


@given(st.lists(arrow_rows, min_size=1, max_size=3), st.sets(st.sampled_from(["float", "object"])), st.text('a"\\ '))
@settings(deadline=None)
def test_parquet_columns_are_those_of_its_records(rows, dropped, name):
    rows = [{key: row[key] for key in row if key not in dropped} | {name: 1} for row in rows]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file := io.BytesIO())
    content = file.getvalue()
    (batch,) = read_batches(Input("a.parquet", lambda: io.BytesIO(content), content.__len__), ReadOptions())
    whole = JSON.parse(batch.records)
    assert canonicals(whole.rows) == canonicals(JSON.parse(jsonl(rows).encode().splitlines()).rows)
    assert batch.table.fields == whole.fields
    assert all(repr(batch.table.exactly(field)) == repr(whole.exactly(field)) for field in whole.fields)


@given(any_rows.filter(bool))
def test_skimmed_columns_are_those_of_the_whole_rows(rows):
    records = [json.dumps(row).encode() for row in rows * 16]
    whole, quick = JSON.parse(records), skimmed(records)
    assert (quick is not None) == (whole.fields == rows[0].keys())
    for name in whole.fields if quick else ():
        column = quick.column(name)
        assert repr(list(column)) == repr([column[i] for i in range(len(records))]) == repr(whole.column(name))


def test_skimming_does_not_let_bad_bytes_through():
    assert skimmed([b'{"a": ["x"]}'] * 16 + [b'{"a": ["\xfe"]}']) is None


@given(
    st.lists(st.dictionaries(st.sampled_from(["id", "ID", "a"]), values), min_size=1, max_size=3),
    st.sampled_from(["id", "Id", "a.x", "$path"]),
)
@settings(max_examples=300)
def test_bare_ids_are_those_of_the_whole_rows(rows, field):
    def batch():
        return Batch(RowFile("d/a", JSON, "a"), jsonl(rows).encode().splitlines(), range(len(rows)))

    assert bare_ids(batch(), [field]) == batch().ids([field])
    assert repr(list(bare_values(batch(), field))) == repr(batch().values(field))


@given(
    st.lists(st.tuples(*[st.dictionaries(st.sampled_from("abş"), values)] * 2), min_size=1, max_size=3), st.booleans()
)
@settings(max_examples=300)
def test_the_edits_found_by_column_are_those_of_the_whole_rows(pairs, respaced):
    def ref(row, **style):
        return RowRef(RowFile("a", JSON), 1, json.dumps(row, **style).encode())

    pairs, style = pairs * 16, {"indent": 1, "ensure_ascii": False, "sort_keys": True} if respaced else {}
    assert edits_by_field([(ref(old), ref(new, **style)) for old, new in pairs], "abş") == {
        name: [index for index, pair in enumerate(pairs) if name in changed_fields(*pair, ())] for name in "abş"
    }
