"""Each quick way to cut or parse records gives what the general way gives."""

import csv
import io
import json

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from builders import jsonl
from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch, RowFile
from govbot.formats.csv_records import records_in
from govbot.formats.json_rows import JSON
from govbot.formats.json_skim import bare_ids, skimmed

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
