"""The table of formats decides what is read, and by which reader."""

import io
from pkgutil import resolve_name

import pytest

from govbot.formats import Input, ReadOptions, open_rows
from govbot.formats.registry import COMPRESSIONS, FORMATS, format_of


def test_everything_that_the_table_names_can_be_imported():
    names = [entry.reader for entry in FORMATS]
    names += [name for entry in COMPRESSIONS.values() for name in (entry.opener, *entry.errors)]
    assert all(callable(resolve_name(name)) for name in names)


def test_no_suffix_has_two_formats():
    suffixes = [suffix for entry in FORMATS for suffix in entry.suffixes]
    assert len(suffixes) == len(set(suffixes))


@pytest.mark.parametrize(
    ("path", "name"),
    [("a.NDJSON.GZ", "jsonl"), ("v1.2/a.yml", "yaml"), ("a.parquet.gz", None), ("csv", None), ("a.csv/b", None)],
)
def test_a_name_tells_the_format(path, name):
    assert getattr(format_of(path), "name", None) == name


def test_a_reader_returns_the_structure_even_of_a_file_without_rows():
    content = b'{"note": "x", "cases": []}'
    file = Input("a.json", lambda: io.BytesIO(content), content.__len__)
    with open_rows(file, ReadOptions(rows_at="cases")) as (batches, structure):
        assert (list(batches), structure.list_keys, structure.metadata) == ([], ["cases"], b'{"note":"x"}')
