"""Rows as people save them give the clean file's result; bad ones are named with their line."""

import datetime
import gzip
import io
import json
from decimal import Decimal

import pyarrow
import pyarrow.parquet
import pytest

from builders import FOLDER, edited, files, jsonl, table
from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats import Input, ReadOptions, read_batches, streams
from govbot.formats.batches import rows_of

ROWS = [
    {"id": "007", "text": 'Şişli\'de "çay", lütfen', "group": "a"},
    {"id": "NA", "text": "two\nlines; one | cell", "group": "b"},
    {"id": "x", "text": "a\u2028b", "group": "b"},
]
CSV = table(ROWS)


def batches(name, content, encoding="utf-8"):
    content = content.encode() if isinstance(content, str) else content
    return list(read_batches(Input(name, lambda: io.BytesIO(content), content.__len__), ReadOptions(encoding=encoding)))


def read(*args):
    return list(rows_of(batches(*args)))


def parquet(arrow_table):
    content = io.BytesIO()
    pyarrow.parquet.write_table(arrow_table, content)
    return content.getvalue()


def yaml_list(rows):
    return "".join(
        "- " + "\n  ".join(f"{key}: {json.dumps(value)}" for key, value in row.items()) + "\n" for row in rows
    )


SAME = {
    "rows.jsonl": jsonl(ROWS),
    "windows.jsonl": "\ufeff\r\n" + jsonl(ROWS).replace("\n", "\r\n \r\n"),
    "utf16.ndjson": jsonl(ROWS).encode("utf-16"),
    "unterminated.jsonl": jsonl(ROWS).rstrip(),
    "lines.json": jsonl(ROWS),
    "array.json": json.dumps(ROWS, indent=4),
    "array.jsonl": json.dumps(ROWS),
    "rows.yml": yaml_list(ROWS),
    "documents.yaml": "".join(f"---\n{json.dumps(row)}\n" for row in ROWS),
    "rows.parquet": parquet(pyarrow.Table.from_pylist(ROWS)),
    "ROWS.CSV": CSV,
    "rows.csv.gz": gzip.compress(CSV.encode()),
    "rows.tsv": table(ROWS, "\t"),
    "commas.tsv": CSV,
    "semicolons.csv": table(ROWS, ";").replace("\n", "\r\n"),
    "bars.csv": table(ROWS, "|"),
    "mac.csv": CSV.replace("\n", "\r"),
    "excel.csv": ("sep=;\n" + table(ROWS, ";")).encode("utf-8-sig"),
    "utf16be.csv": "\ufeff".encode("utf-16-be") + table(ROWS, "\t").encode("utf-16-be"),
    "padded-header.csv": CSV.replace("id,text,group", " id , text,group "),
    "typed.csv": "".join(
        ", ".join(cells) + "\n"
        for cells in [ROWS[0], *(['"' + cell.replace('"', '""') + '"' for cell in row.values()] for row in ROWS)]
    ),
    "title.csv": "Golden set\n" + CSV,
    "padded-title.csv": "Golden set,,\n,,\n" + CSV,
    "titles.csv": "Golden set\nExported:,2026-05-01\n\n" + CSV,
    "comma-title.csv": "Golden set, May\n" + table(ROWS, ";"),
    "remark.csv": "# made by export.py, v2\n" + CSV,
    "empty-rows.csv": "\n\n" + CSV.replace("\nNA", '\n,,\n"","",""\n  \nNA') + ",,\n\n",
    "gap-under-header.csv": CSV.replace("group\n", "group\n\n"),
    "empty-columns.csv": table([row | {"": "", " ": ""} for row in ROWS]),
}


@pytest.mark.parametrize("chunk", [5, 1 << 18])
@pytest.mark.parametrize("name", SAME)
def test_every_spelling_holds_the_same_rows_wherever_the_chunks_end(monkeypatch, name, chunk):
    monkeypatch.setattr(streams, "_CHUNK", chunk)
    assert read(name, SAME[name]) == ROWS


TABLES = {
    "one column": ('text\nhello\n"a, b"\n', [{"text": "hello"}, {"text": "a, b"}]),
    "one column with semicolons": ("text\na\nb; c\nd\n", [{"text": "a"}, {"text": "b; c"}, {"text": "d"}]),
    "tags in a cell": ("id,tags\n1,a;b;c\n2,d;e;f\n", [{"id": "1", "tags": "a;b;c"}, {"id": "2", "tags": "d;e;f"}]),
    "decimal commas": ("id;x\na;0,5\nb;0,7\n", [{"id": "a", "x": "0,5"}, {"id": "b", "x": "0,7"}]),
    "pandas index": (",text\n0,a\n1,b\n", [{"(unnamed)": "0", "text": "a"}, {"(unnamed)": "1", "text": "b"}]),
    "repeated column": ("a,a,a\n1,2,3\n", [{"a": "1", "a (2)": "2", "a (3)": "3"}]),
    "short record": ("a,b,c\n1\n2,3,4\n", [{"a": "1"}, {"a": "2", "b": "3", "c": "4"}]),
    "stray quotes": ('a,b\n5" disk,"x\ny"\n"q" said,z\n', [{"a": '5" disk', "b": "x\ny"}, {"a": "q said", "b": "z"}]),
    "spaces before quotes": ('a, b\n1, 2\n "3\n", 4\n', [{"a": "1", "b": "2"}, {"a": "3\n", "b": "4"}]),
    "an empty typed row over two lines": ('a, b\n1, 2\n, " \n"\n', [{"a": "1", "b": "2"}]),
    "a lone quote mark": ('a,b\n"""",\n', [{"a": '"'}]),
    "padding stays": ("a,b\n 1 ,  \n", [{"a": " 1 "}]),
    "mostly unnamed columns": (
        "question,,\nWhy,Because,x\nHow,So,y\n",
        [
            {"question": a, "(unnamed)": b, "(unnamed) (2)": c}
            for a, b, c in [("Why", "Because", "x"), ("How", "So", "y")]
        ],
    ),
    "a title of two cells": (
        "Golden set;Exported 2026;;\nq;a;b;c\n1;2;3;4\n",
        [{"q": "1", "a": "2", "b": "3", "c": "4"}],
    ),
    "a header in two rows": ("Key,,Scores\nid,name,f1\n1,x,2\n", [{"id": "1", "name": "x", "f1": "2"}]),
    "one column with a gap": ("Prompt\nA\n\nB; c\nD\nE\n", [{"Prompt": text} for text in ["A", "B; c", "D", "E"]]),
    "one column of queries": (
        "Query\nGo\nGet 1 now; ok\nGet 2 now; ok\n",
        [{"Query": text} for text in ["Go", "Get 1 now; ok", "Get 2 now; ok"]],
    ),
    "header only": ("a,b\n", []),
    "nothing": ("", []),
}


@pytest.mark.parametrize("content, rows", TABLES.values(), ids=TABLES)
def test_tables(content, rows):
    assert read("rows.csv", content) == rows


def test_yaml_is_version_1_2():
    text = "base: &b {x: no, y: 0o17}\nmore: {<<: *b, y: 1e3}\nday: 2026-01-01\n007: 007\nnone: ~\nt: !!str true\n"
    expected = {"base": {"x": "no", "y": 15}, "more": {"x": "no", "y": 1000.0}, "day": "2026-01-01", "007": 7}
    assert read("row.yml", text) == [expected | {"none": None, "t": "true"}]


def test_nan_and_null_differ_in_parquet():
    assert [str(row["x"]) for row in read("a.parquet", parquet(pyarrow.table({"x": [1.0, None, float("nan")]})))] == [
        "1.0",
        "None",
        "NaN",
    ]


def test_parquet_types_become_json_values():
    columns = {
        "day": [datetime.date(2026, 1, 2)],
        "nanos": pyarrow.array([[1]], pyarrow.list_(pyarrow.timestamp("ns"))),
        "text": [b"abc"],
        "money": [Decimal("1.50")],
        "map": pyarrow.array([[(1, True)]], pyarrow.map_(pyarrow.int8(), pyarrow.bool_())),
    }
    expected = {"day": "2026-01-02", "nanos": ["1970-01-01 00:00:00.000000001"], "text": "abc", "money": 1.5}
    assert read("rows.parquet", parquet(pyarrow.table(columns))) == [expected | {"map": {"1": True}}]


@pytest.mark.parametrize(
    "name, content, lines",
    [
        ("a.jsonl", "\n{}\n\n{}", [2, 4]),
        ("a.json", '[\n{"a":\n1},\n\n{"a":\n1}]', [2, 5]),
        ("a.json", '[\n{"a":\nNaN},\n\n{"a": "\\ud83d"}]', [2, 5]),
        ("a.yml", "# x\n- a: 1\n  b: 2\n- a: 3\n", [2, 4]),
        ("a.csv", 'Title,\n\na,b\n"1\n\n",2\n\n3,4\n', [4, 8]),
    ],
)
def test_a_record_knows_the_line_that_it_starts_on(name, content, lines):
    assert [line for batch in batches(name, content) for line in batch.lines] == lines


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))
BAD = {
    "broken line": ("a.jsonl", '{}\n\n{"a": SECRET}\n', 3, "JSON"),
    "conflict markers": ("a.jsonl", "{}\n<<<<<<< SECRET\n{}\n", 2, "merge conflict"),
    "comment": ("a.jsonl", "// SECRET\n{}\n", 1, "comment"),
    "Python's spelling": ("a.jsonl", "{'SECRET': 1}\n", 1, "Python"),
    "curly quotes": ("a.jsonl", "{“SECRET”: 1}\n", 1, "curly"),
    "last comma": ("a.json", "[\n{},\n]", 3, "comma"),
    "fenced table": ("a.csv", "```csv\na,b\n1,2\n```\n", 1, "fence"),
    "fenced YAML": ("a.yml", "```yaml\na: 1\n```\n", 1, "fence"),
    "two on a line": ("a.jsonl", "{}\n{} {}\n", 2, "JSON"),
    "not an object": ("a.jsonl", '{}\n"SECRET"\n', 2, "assets"),
    "list of numbers": ("a.json", "[\n5]", 2, "assets"),
    "broken array": ("a.json", '[\n{},\n{"SECRET"}\n]', 3, "JSON"),
    "cut-off array": ("a.json", "[\n{},\n{}", 3, "JSON"),
    "deep JSON": ("a.jsonl", '{}\n{"a":' + "[" * 100_000 + "]" * 100_000 + "}", 2, "nested"),
    "endless number": ("a.jsonl", '{"a": ' + "9" * 5000 + "}", 1, "digits"),
    "other encoding": ("a.jsonl", '{}\n{"a": "ş"}'.encode("cp1254"), 2, "`encoding`"),
    "other encoding, CSV": ("a.csv", "a,b\n1,2\nş,3\n".encode("cp1254"), 3, "`encoding`"),
    "other encoding, header": ("a.csv", "ş,b\n1,2\n".encode("cp1254"), 1, "`encoding`"),
    "UTF-16 with no mark": ("a.csv", CSV.encode("utf-16-le"), 1, "`encoding`"),
    "extra cell": ("a.csv", "a,b\n1,2\nSECRET,4,5\n", 3, "3 cells"),
    "extra cells in every row": ("a.csv", "a,b\nx,y,z\nx,y,z\nx,y,z\n", 2, "3 cells"),
    "one column with a comma": ("a.csv", "text\nhi\nSECRET, you\nbye\nno\n", 3, "2 cells"),
    "conflict in a table": ("a.csv", "a,b\n<<<<<<< SECRET\n1,2\n=======\n", 2, "conflict"),
    "open quote": ("a.csv", 'a,b\n1,"SECRET\n2,x\n', 2, "quote"),
    "lost quote": ("a.csv", 'a,b\n1,"SECRET\n2,"x"\n', 2, "quote"),
    "tab in YAML": ("a.yml", "- a: 1\n\tSECRET: 2\n", 2, "tab"),
    "repeated YAML key": ("a.yml", "- SECRET: 1\n  SECRET: 2\n", 2, "line 1"),
    "alias bomb": ("a.yml", ALIASES, 14, "Aliases"),
    "alias of itself": ("a.yml", "a: &SECRET [*SECRET]\n", 1, "alias"),
    "deep YAML": ("a.yml", "a: " + "[" * 600 + "]" * 600, 1, "nested"),
    "not gzip": ("a.jsonl.gz", "SECRET", None, "gzip"),
    "cut-off gzip": ("a.jsonl.gz", gzip.compress(jsonl(ROWS).encode())[:-9], None, "gzip"),
    "not Parquet": ("a.parquet", "SECRET", None, "Parquet"),
}


@pytest.mark.parametrize("name, content, line, word", BAD.values(), ids=BAD)
def test_a_bad_file_is_named_with_its_line_and_never_quoted(name, content, line, word):
    with pytest.raises(Unreadable) as caught:
        read(name, content)
    problem = caught.value.problem
    assert (problem.path, problem.line) == (name, line)
    assert word in problem.message + problem.fix and "SECRET" not in str(caught.value)


def test_a_gzip_bomb_is_refused():
    with pytest.raises(Unreadable, match="inflates"):
        read("a.jsonl.gz", gzip.compress(b" " * (limits.INFLATED_FREELY + limits.MIB)))


@pytest.mark.parametrize(
    "name, content", [("a.jsonl", "x" * 600_000), ("a.csv", 'a,b\n"' + "x\n" * 600_000)], ids=["line", "quote"]
)
def test_a_record_past_the_limit_is_refused(monkeypatch, name, content):
    monkeypatch.setattr(limits, "RECORD", 100_000)
    with pytest.raises(Unreadable, match="over the limit"):
        read(name, content)


VALUES = ["1", "1.0", "true", '"1"', "null", '""', "NaN", "Infinity", "[1]", "[1.0]"]
VALUES += [str(2**64), str(2**64 + 1), '"\\ud83d"']


def test_no_two_values_are_taken_for_each_other(project):
    pairs = [(a, b) for a in VALUES for b in VALUES]
    old = "".join(f'{{"id": {i}, "v": {a}}}\n' for i, (a, _) in enumerate(pairs))
    new = "".join(f'{{"v":{b},"id":{i}}}\n' for i, (_, b) in enumerate(pairs))
    report = project.change(files({"a.jsonl": old}), files({"a.jsonl": new})).check()
    assert report.diff == (0, 0, len(pairs) - len(VALUES))


def test_the_manifests_encoding_and_letter_case(project):
    upper = [{name.upper(): value for name, value in row.items()} for row in ROWS[:2]]
    base, head = (
        files(
            {"a.csv": table(rows).encode("cp1254")},
            encoding="windows-1254",
            id="id",
            required="Text",
            axes={"group": {}},
        )
        for rows in (upper, edited(upper, TEXT="İğne"))
    )
    report = project.change(base, head).check()
    assert (report.diff, report.counts("group"), report.of("row-schema")) == ((0, 0, 1), {"a": 1, "b": 1}, [])


def test_an_id_that_only_late_rows_have_is_still_the_id(project):
    report = project.change(None, files({"a.jsonl": "{}\n", "b.jsonl": '{"id": 1}\n'})).check()
    assert [(finding["path"], finding["line"]) for finding in report.of("row-ids")] == [(f"{FOLDER}/a.jsonl", 1)]


@pytest.mark.parametrize(
    "tags",
    [
        ["a:X", "b=y"],
        {"A": " x ", "b": "y"},
        [{"axis": "a", "value": "x"}, {"axis": "b", "value": "y"}],
        ["x", "y", "other", "c:z", "a:x"],
        "a: x | b: y",
        '["a:x", "b:y"]',
        "['a:x', 'b:y']",
    ],
    ids=str,
)
def test_slice_tags(project, tags):
    axes = {"a": {"groups": ["x"]}, "b": {"groups": ["y"]}}
    report = project.change(None, files({"a.jsonl": jsonl([{"slice_tags": tags, "b": "not used"}])}, axes=axes)).check()
    assert (report.counts("a"), report.counts("b"), report.of("row-schema")) == ({"x": 1}, {"y": 1}, [])


def test_values_that_fold_alike_are_one_group_under_the_commonest_spelling(project):
    rows = [{"city": city} for city in ["IZMIR", "İzmir", "İzmir", " ızmır", "I\u0307zmir"]]
    report = project.change(None, files({"a.jsonl": jsonl(rows)}, axes={"city": {}})).check()
    assert report.counts("city") == {"İzmir": 5}


@pytest.mark.parametrize(
    "manifest, line, word",
    [
        ("id: id\naxis: {}", 2, "`axes`"),
        ("axes:\n  a:\n    targets: {x: 50, y: 49}", 3, "sum to 99"),
        ("axes:\n  a:\n    groups: [x, X]", 3, "once"),
        ("axes:\n  a:\n    pairwise: {except: [b]}", 3, "not an axis"),
        ("encoding: klingon", 1, "encoding"),
        ("encoding: hex", 1, "encoding"),
        ("results: ../x.jsonl", 1, "inside"),
        ("files: ['*.txt']", None, "matches no"),
    ],
)
def test_a_bad_manifest(project, manifest, line, word):
    report = project.change(None, files({"a.csv": CSV, "dataset.yml": manifest})).check()
    assert [(finding["path"], finding["line"]) for finding in report.of("dataset-readable")] == [
        (f"{FOLDER}/dataset.yml", line)
    ]
    assert word in report.says("dataset-readable")


def test_a_data_file_may_be_named_like_a_licence(project):
    content = {"license_renewal.jsonl": jsonl(ROWS), "requirements_qa.csv": CSV, "LICENSE.txt": "x"}
    assert project.change(None, files(content)).check().dataset["rows"]["head"] == 6


def test_an_old_workbook_is_not_a_dataset_of_no_rows(project):
    assert "export it" in project.change(None, files({"rows.xls": b"PK"})).check().says("unread-data")
    assert project.save(files({"rows.xlsx": b"PK", "rows.csv": CSV})).check().of("dataset-readable") == []


@pytest.mark.parametrize(
    "before, content, manifest, words",
    [
        (None, {"a.csv": "Golden set\nq,a\n1,2\n"}, {}, "Line 2 of"),
        (None, {"a.csv": CSV, "dataset.yaml": "id: id\n"}, {}, "rename it"),
        (None, {"a.csv": CSV, "results/1.csv": "id,f1\nx,1\ny,1\n"}, {}, "`results: results/1.csv`"),
        ({"a.csv": CSV, "b.csv": CSV}, {"a.csv": CSV, "b.csv": "id\n"}, {"files": "a.csv"}, "edits `b.csv`"),
    ],
)
def test_a_doubtful_reading_is_pointed_out(project, before, content, manifest, words):
    assert words in project.change(before and files(before), files(content, **manifest)).check().notes
