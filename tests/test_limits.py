"""Input past a limit is refused by the real program, within a cap on its memory and processor time."""

import gzip
import json
import resource
import subprocess

import pytest

from builders import PROGRAM, files, jsonl
from govbot import limits

MIB = limits.MIB


def gzipped(start, block, times):
    return gzip.compress(start) + gzip.compress(block) * times  # members follow one another


PAST = {
    "inflates": lambda: files({"a.jsonl.gz": gzipped(b"{}\n", b" " * MIB + b"\n", 4000)}),
    "A line is over": lambda: files({"a.jsonl.gz": gzipped(b"{}\n{}\n", str(list(range(150_000))).encode(), 130)}),
    "nested": lambda: files({"a.json": "[" * 5_000_000}),
    "Values are nested": lambda: files({"a.yml": "- " * 100_000}),
    "Aliases": lambda: files(
        {"dataset.yml": "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(99))}
    ),
    "bytes": lambda: files({"card.md": "word " * MIB}),
    "1,000 axes": lambda: files({"a.jsonl": jsonl([{"slice_tags": [f"a{n}:x"]} for n in range(5000)])}),
    "200,000 groups": lambda: files({"a.csv": "g,x\n" + "".join(f"{n},x\n" for n in range(200_001))}, axes={"g": {}}),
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
    assert any(words in own["message"] and own["level"] == "error" for own in json.loads(run.stdout)["findings"])
