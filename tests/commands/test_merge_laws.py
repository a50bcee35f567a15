"""A merge never loses or invents a row: seeded changes, in every text format, with and without ids."""

import json
import random
from io import BytesIO
from textwrap import indent

import pytest
import yaml

from builders import jsonl, table
from govbot.commands.fix.merge.row_text import RowText
from govbot.commands.fix.merge.rows import RowMerge, RowRules
from govbot.commands.fix.merge.text import Sides
from govbot.formats import Input, ReadOptions, read_batches

OPTIONS = ReadOptions(detect_lists=True, only_file=True)


def as_yaml(value):
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True)


WRITERS = {
    "rows.jsonl": jsonl,
    "spaced.jsonl": lambda rows: jsonl(rows).replace("}\n", "}\n\n"),
    "array.json": lambda rows: json.dumps(rows, indent=2) + "\n",
    "one-line.json": lambda rows: json.dumps(rows, ensure_ascii=False) + "\n",
    "keyed.json": lambda rows: json.dumps({"name": "suite", "data": {"cases": rows}, "end": 1}, indent="\t") + "\n",
    "rows.csv": table,
    "titled.csv": lambda rows: "sep=;\n" + table(rows, ";"),
    "rows.tsv": lambda rows: table(rows, "\t"),
    "list.yaml": as_yaml,
    "commented.yaml": lambda rows: "".join(f"\n# A case\n{as_yaml([row])}" for row in rows),
    "flow.yaml": lambda rows: "".join(f"- {json.dumps(row)}\n" for row in rows),
    "keyed.yaml": lambda rows: f"name: suite\ncases:\n{indent(as_yaml(rows), '  ')}end: 1\n",
    "documents.yaml": lambda rows: "---\n".join(map(as_yaml, rows)),
}


def file_of(name, text):
    return Input(name, lambda: BytesIO(text), lambda: len(text))


def rows_in(name, text):
    return [row for batch in read_batches(file_of(name, text), OPTIONS) for row in batch.table.rows]


def merge(name, *texts, newline=b"\n"):
    texts = Sides(*(text.encode().replace(b"\n", newline) for text in texts))
    versions = texts.map(lambda text: RowText(text, file_of(name, text), OPTIONS, newline))
    return RowMerge(versions, RowRules(pair_similar=60), newline)


def new_row(chance, with_id):
    text = " ".join(f"w{chance.randrange(10**6)}" for _ in range(12)) + chance.choice(["", ', "ş"', "\nmore", ": #"])
    return ({"id": f"r{chance.randrange(10**9)}"} if with_id else {}) | {"text": text, "label": "a", "note": "n"}


def changes(chance, rows, with_id):
    """The two sides, and their merge. Each side touches other rows, or another cell of the same row."""
    base, branch, merged = [], [], []
    for number, row in enumerate(rows):
        for side in base, branch:
            if chance.random() < 0.2:
                side.append(added := new_row(chance, with_id))
                merged.append(added)
        fates = ["kept", "base edits", "branch edits", "both edit", "base removes", "branch removes"]
        fate = chance.choice(fates if number > 1 else fates[:4])
        label = {"label": "b"} if fate in ("base edits", "both edit") else {}
        note = {"note": "m, o"} if fate in ("branch edits", "both edit") else {}
        base += [row | label] * (fate != "base removes")
        branch += [row | note] * (fate != "branch removes")
        merged += [row | label | note] * ("removes" not in fate)
    return base, branch, merged


def unordered(rows):
    return sorted(json.dumps(row, sort_keys=True) for row in rows)


@pytest.mark.parametrize("with_id", [True, False])
@pytest.mark.parametrize("name", WRITERS)
def test_changes_to_different_cells_merge_to_the_same_rows_in_either_order(name, with_id):
    write = WRITERS[name]
    for seed in range(12):
        chance, newline = random.Random(seed), b"\r\n" if seed % 3 == 0 else b"\n"
        rows = [new_row(chance, with_id) for _ in range(8)]
        base, branch, merged = changes(chance, rows, with_id)
        if seed % 4 == 1:
            chance.shuffle(branch)
        for sides in (base, branch), (branch, base):
            result = merge(name, *map(write, (rows, *sides)), newline=newline)
            found = rows_in(name, result.text)
            assert (result.clashes, unordered(found)) == ([], unordered(merged)), seed
            if name != "commented.yaml":  # whose first comment belongs to the file
                assert result.text == write(found).encode().replace(b"\n", newline), seed


def keeping(side, text):
    """The text with each clash resolved for one side: 0 for the base's, 1 for the branch's."""
    kept, within = [], None
    for line in text.splitlines(keepends=True):
        if line.startswith((b"<<<<<<< ", b"=======", b">>>>>>> ")):
            within = {b"<": 0, b"=": 1, b">": None}[line[:1]]
        elif within in (None, side):
            kept.append(line)
    return b"".join(kept)


@pytest.mark.parametrize("with_id", [True, False])
@pytest.mark.parametrize("name", WRITERS)
def test_whatever_is_left_unresolved_has_both_sides(name, with_id):
    for seed in range(10):
        chance = random.Random(seed)
        rows = [new_row(chance, with_id) for _ in range(5)]
        base, branch = list(rows), list(rows)
        for index in sorted(chance.sample(range(5), 2), reverse=True):
            base[index] = rows[index] | {"label": "base"}
            branch[index : index + 1] = chance.choice([[], [rows[index] | {"label": "branch"}]])
        if chance.random() < 0.5:
            base, branch = branch, base
        result = merge(name, *map(WRITERS[name], (rows, base, branch)))
        assert len(result.clashes) == 2, seed
        assert [rows_in(name, keeping(side, result.text)) for side in (0, 1)] == [base, branch], seed


def test_lines_of_text_merge_in_either_order():
    for seed in range(20):
        chance = random.Random(seed)
        rows = [new_row(chance, False) for _ in range(8)]
        texts = [[row["text"].split("\n")[0] for row in side] for side in (rows, *changes(chance, rows, False))]
        for sides in texts[1:3], texts[2:0:-1]:
            result = merge("rows.txt", *("\n".join(side) + "\n" for side in (texts[0], *sides)))
            assert sorted(result.text.decode().splitlines()) == sorted(texts[3])


@pytest.mark.parametrize(
    "name, write",
    [
        ("case.json", lambda row: json.dumps(row, indent=2) + "\n"),
        ("case.yaml", lambda row: f"# Why\n{as_yaml(row)}"),
        ("case.md", lambda row: f"---\n{as_yaml({key: row[key] for key in row if key != 'text'})}---\n{row['text']}\n"),
    ],
)
def test_a_file_that_is_one_row_merges_cell_by_cell(name, write):
    row = {"text": "Hello", "label": "a", "note": "n"}
    for ours, theirs in ({"label": "b"}, {"note": "m"}), ({"x": 1}, {"y": [2]}), ({"text": "Bye"}, {"label": "c"}):
        result = merge(name, write(row), write(row | ours), write(row | theirs))
        assert (result.clashes, result.text.decode()) == ([], write(row | ours | theirs))
    assert merge(name, write(row), write(row | {"label": "b"}), write(row | {"label": "c"})).clashes


SHAPES = {
    "a new column and a new row": (
        "a.csv", "id,t\n1,a\n", "id,t,n\n1,a,x\n", "id,t\n1,b\n2,c\n", "id,t,n\n1,b,x\n2,c,\n"),
    "two new columns": (
        "a.csv", "id,t\n1,a\n", "id,t,n\n1,a,x\n", "id,t,m\n1,a,y\n", "id,t,n,m\n1,a,x,y\n"),
    "a renamed column": (
        "a.csv", "id,t\n1,a\n3,z\n", "id,q\n1,a\n3,z\n", "id,t\n1,b\n3,z\n2,c\n", "id,q\n1,b\n3,z\n2,c\n"),
    "another separator": (
        "a.csv", "id,t\n1,a\n", "id,t\n1,a\n2,b\n", "id;t\n1;a\n3;c\n", "id;t\n1;a\n2;b\n3;c\n"),
    "quoted cells": (
        "a.csv", 'id,t,n\n"1","a","x"\n', 'id,t,n\n"1","b","x"\n', 'id,t,n\n"1","a","y"\n', 'id,t,n\n"1","b","y"\n'),
    "a table that both start": ("a.csv", "", "id,t\n1,a\n", "id,t\n2,b\n", "id,t\n1,a\n2,b\n"),
    "a table of only a header": ("a.csv", "id,t\n", "id,t\n1,a\n", "id,t\n2,b\n", "id,t\n1,a\n2,b\n"),
    "a list that both start": ("a.json", "[]\n", '[{"id": 1}]\n', '[{"id": 2}]\n', '[{"id": 1}, {"id": 2}]\n'),
    "a list of texts": ("a.json", '["a"]\n', '["a", "b"]\n', '["a", "c"]\n', '["a", "b", "c"]\n'),
    "a YAML list of texts": ("a.yaml", "- a\n", "- a\n- b\n", "- a\n- c\n", "- a\n- b\n- c\n"),
    "the same new row": ("a.txt", "a\nb\n", "c\na\nb\n", "a\nb\nc\n", "c\na\nb\n"),
    "copies": ("a.txt", "a\na\nb\n", "a\nb\n", "a\na\nb\nb\n", "a\nb\nb\n"),
    "a row beside a removed one": ("a.txt", "a\nb\nc\n", "a\nc\nx\n", "a\nb\ny\nc\nz\n", "a\ny\nc\nx\nz\n"),
    "a file that was saved again": (
        "a.jsonl", '{"t": "a"}\n{"t": "b"}\n', '{"t":"a"}\n{"t":"b"}\n', '{"t": "b"}\n', '{"t":"b"}\n'),
    "two lists, and a title": (
        "a.yaml",
        "name: a\ntrain:\n- id: 1\ntest:\n- id: 2\n",
        "name: a\ntrain:\n- id: 1\n- id: 3\ntest:\n- id: 2\n- id: 4\n",
        "name: b\ntrain:\n- id: 1\ntest:\n- id: 2\n- id: 5\n",
        "name: b\ntrain:\n- id: 1\n- id: 3\ntest:\n- id: 2\n- id: 4\n- id: 5\n",
    ),
    "an anchor": (
        "a.yaml",
        "- id: 1\n  t: &t a\n- id: 2\n  t: *t\n  n: x\n",
        "- id: 1\n  t: &t b\n- id: 2\n  t: *t\n  n: x\n",
        "- id: 1\n  t: &t a\n- id: 2\n  t: *t\n  n: y\n",
        "- id: 1\n  t: &t b\n- id: 2\n  t: *t\n  n: y\n",
    ),
    "groups": (
        "a.yaml",
        "tests:\n- name: x\n  tests:\n  - id: 1\n- name: y\n  tests:\n  - id: 2\n",
        "tests:\n- name: w\n  tests:\n  - id: 0\n- name: x\n  tests:\n  - id: 1\n  - id: 3\n"
        "- name: y\n  tests:\n  - id: 2\n",
        "tests:\n- name: x\n  tests:\n  - id: 1\n  - id: 4\n- name: y\n  tests:\n  - id: 2\n",
        "tests:\n- name: w\n  tests:\n  - id: 0\n- name: x\n  tests:\n  - id: 1\n  - id: 3\n  - id: 4\n"
        "- name: y\n  tests:\n  - id: 2\n",
    ),
    "NaN": (
        "a.json", '[{"id": 1, "v": NaN}]\n', '[{"id": 1, "v": NaN}, {"id": 2}]\n', '[{"id": 1, "v": NaN}, {"id": 3}]\n',
        '[{"id": 1, "v": NaN}, {"id": 2}, {"id": 3}]\n'),
}  # fmt: skip


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(shape):
    *arguments, expected = SHAPES[shape]
    result = merge(*arguments)
    assert (result.clashes, result.text.decode()) == ([], expected)


@pytest.mark.parametrize("name", ["rows.jsonl", "array.json", "list.yaml"])
@pytest.mark.parametrize("order", [1, -1])
def test_an_edit_follows_a_field_that_the_other_side_renamed(name, order):
    def rows(fields, first="a"):
        return [{"id": n, field: text} for n, (field, text) in enumerate(zip(fields, (first, "b"), strict=True))]

    def merged(other):
        return merge(name, *map(WRITERS[name], [rows("qq"), *[other, rows("qq", "edited")][::order]]))

    result = merged(rows("pp"))
    assert (result.clashes, rows_in(name, result.text)) == ([], rows("pp", "edited"))
    assert merged(rows("pq")).clashes  # only that row lost the field
    assert merged(rows("pp", "other")).clashes
