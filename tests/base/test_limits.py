"""Input past a limit is refused by the real program, within a cap on its memory and processor time."""

import gzip
import io
import json
import resource
import subprocess

import pyarrow
import pyarrow.parquet
import pytest

from builders import PROGRAM, files, jsonl
from govbot.base import limits

MIB = limits.MIB


def gzipped(start, block, times):
    return gzip.compress(start) + gzip.compress(block) * times  # members follow one another


PAST = {
    "inflates": lambda: files({"a.jsonl.gz": gzipped(b"{}\n", b" " * MIB + b"\n", 4000)}),
    "A line is over": lambda: files({"a.jsonl.gz": gzipped(b"{}\n{}\n", str(list(range(150_000))).encode(), 130)}),
    "nested": lambda: files({"a.json": "[" * 5_000_000}),
    "500 levels": lambda: files({"a.json": '{"a":' * 600 + '[{"id": 1}]' + "}" * 600}),
    "Values are nested": lambda: files({"a.yml": "- " * 100_000}),
    "Aliases": lambda: files(
        {"dataset.yml": "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(99))}
    ),
    "bytes": lambda: files({"card.md": "word " * MIB}),
    "axes than the limit of 1,000": lambda: files(
        {"a.jsonl": jsonl([{"slice_tags": [f"a{n}:x"]} for n in range(5000)])}
    ),
    "groups, over the limit of 200,000": lambda: files(
        {"a.csv": "g,x\n" + "".join(f"{n},x\n" for n in range(200_001))}, axes={"g": {}}
    ),
    "200,000 that are below": lambda: files(
        {"a.jsonl": jsonl([{"slice_tags": [f"a:{n}", f"b:{n}"]} for n in range(990)])}
    ),
    "1,000,000 cells": lambda: files(
        {"a.csv": "g,h\n" + "".join(f"{n},{n}\n" for n in range(20_000))}, axes={"g": {}, "h": {}}
    ),
}


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (30,) * 2)


@pytest.mark.parametrize("words", PAST)
def test_it_is_refused(project, words):
    project.start(None).save(PAST[words]())
    run = subprocess.run(
        [PROGRAM, "check", "--format", "json"], cwd=project.path, capture_output=True, preexec_fn=capped
    )
    assert run.returncode == 1, run.stderr
    assert any(
        words in finding["message"] and finding["level"] == "error" for finding in json.loads(run.stdout)["findings"]
    )


def nested(levels):
    """A value that nests this deep, as JSON and YAML alike."""
    return "[" * levels + "]" * levels


PLAIN_ROWS = [f'{{"id": {n}, "x": []}}' for n in range(20)]
# Each format's file with a row's value in it, and the levels around that value which count.
SHAPES = {
    "lines": ("a.jsonl", lambda value: f'{{"id": "a", "x": {value}}}\n', 1),
    "many lines": ("a.jsonl", lambda value: "\n".join([*PLAIN_ROWS, f'{{"id": "a", "x": {value}}}']), 1),
    "array": ("a.json", lambda value: f'[{{"id": "a", "x": {value}}}]', 1),
    "object": ("a.json", lambda value: f'{{"id": "a", "x": {value}}}', 1),
    "under a key": ("a.json", lambda value: f'{{"rows": [{{"id": "a", "x": {value}}}]}}', 1),
    "beside the rows": ("a.json", lambda value: f'{{"rows": [{{"id": "a"}}], "x": {value}}}', 1),
    "YAML": ("a.yml", lambda value: f"id: a\nx: {value}\n", 1),
    "YAML with a tab": ("a.yml", lambda value: f"- id: a\n\t\n  x: {value}\n", 2),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("words", ["500 levels", "4,300 digits"])
def test_a_value_is_read_up_to_the_limit_and_no_further(project, shape, words):
    name, text, around = SHAPES[shape]

    def version(excess):
        value = nested(limits.NESTING - around + excess) if "levels" in words else "9" * (4300 + excess)
        return files({name: text(value)})

    report = project.change(version(-1), version(0)).check()
    assert (report.of("dataset-readable"), report.required) == ([], "patch")
    assert words in project.save(version(1)).check().says("dataset-readable")


@pytest.mark.parametrize(
    "text, words",
    [
        (f"a: &a {nested(300)}\nb: {'[' * 300}*a{']' * 300}\n", "500 levels"),
        (f"a: 0x{'f' * 4000}\n", "4,300 digits"),
    ],
    ids=["alias", "hexadecimal"],
)
@pytest.mark.parametrize("name", ["a.yml", "dataset.yml"])
def test_yaml_has_no_way_round_a_limit(project, name, text, words):
    assert words in project.change(None, files({name: text})).check().says("dataset-readable")


def parquet(**columns):
    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), content, compression="zstd", store_schema=False)
    return content.getvalue()


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.json", json.dumps([{"a": "x" * 3000}])),
        ("a.json", json.dumps({"a": ["x" * 30] * 100}, indent=1)),
        ("a.csv", 'a,b\n1,"' + "x\n" * 1500 + '"\n'),
        ("a.yml", f"a: &a {'x' * 100}\nb: [{'*a, ' * 30}]\n"),
        ("a.parquet", parquet(a=["x" * 3000])),
    ],
    ids=["array", "object", "CSV", "YAML", "Parquet"],
)
def test_a_long_record_is_refused_in_every_format(project, monkeypatch, name, content):
    monkeypatch.setattr(limits, "RECORD", 2000)
    assert "A record is over" in project.change(None, files({name: content})).check().says("dataset-readable")


def test_a_line_just_past_the_limit_is_refused(project, monkeypatch):
    monkeypatch.setattr(limits, "RECORD", 2000)
    report = project.change(None, files({"a.csv": f"a,{'x' * 1999}\n"})).check()
    assert "A line is over" in report.says("dataset-readable")


def test_parquet_that_repeats_a_value_inflates_too(project):
    repeated = pyarrow.DictionaryArray.from_arrays([0] * 8000, ["x" * 10_000])
    assert "inflates" in project.change(None, files({"a.parquet": parquet(a=repeated)})).check().says(
        "dataset-readable"
    )
