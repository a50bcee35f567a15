"""The short cuts for small files give what the general route does."""

import json
from codecs import BOM_UTF8
from io import BufferedReader, BytesIO
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from builders import jsonl
from govbot.base.errors import Unreadable
from govbot.dataset.folder import Folder
from govbot.formats.streams import text_chunks
from govbot.pipeline.facts import Subject, gather
from govbot.row_engine import observers
from govbot_rules.config.policy import Policy
from row_engine.test_laws import Files

TEXTS = ["the night porter never came", "write to ayse@example.org", "walk down all nine floors", ""]
FIELDS = {
    "id": st.integers(0, 9),
    "g": st.sampled_from("pq"),
    "t": st.sampled_from(TEXTS),
    "file_name": st.just("x.wav"),
}
rows = st.fixed_dictionaries({}, optional=FIELDS)
contents = rows.map(json.dumps) | st.lists(rows, max_size=3).map(jsonl)
names = st.sampled_from(["a", "b", "c", "metadata", "train/a", "train/b", "test/a", "test/b"]).map("{}.jsonl".format)
versions = st.dictionaries(names, contents, min_size=1)
manifests = st.fixed_dictionaries(
    {"axes": st.sampled_from([{"g": {"values": ["p"]}}, {"g": {"field": "$path"}}]), "text": st.just(["t"])},
    optional={
        "id": st.sampled_from([[], ["id"], ["$path"]]),
        "required": st.just(["t"]),
        "media": st.just(["file_name"]),
        "held_out_from": st.just(["d/train/*"]),
    },
)


def facts_of(before, after, manifest):
    base, head = (Folder(Files(files | {"dataset.yml": json.dumps(manifest)}), "d") for files in (before, after))
    return gather(Subject(name="d", base=base, head=head, policy=Policy.parse({})))[0]


@given(versions, versions, manifests)
def test_observing_files_together_gives_the_same_facts(before, edits, manifest):
    together = facts_of(before, before | edits, manifest)
    with patch.object(observers, "_FEW_ROWS", 0):
        assert together == facts_of(before, before | edits, manifest)


def test_the_first_faulty_file_is_the_one_reported():
    files = {"a.jsonl": '{"id": 1}', "b.jsonl": '{"id": 2}\n3', "c.json": '{"id":\n'}
    (problem,) = facts_of(files, files, {"id": "id"}).head.problems
    assert (problem.path, problem.line) == ("d/b.jsonl", 2)


def text_or_problem(stream):
    try:
        return b"".join(text_chunks(stream, "a.md", "utf-8"))
    except Unreadable as error:
        return error.problem


@given(st.lists(st.sampled_from([b"some plain text", b"\n", b"\r", b"\0", b"\xff", b"\xfe", BOM_UTF8, b"a"])))
def test_a_file_in_memory_gives_the_text_that_a_stream_does(pieces):
    content = b"".join(pieces)
    assert text_or_problem(BytesIO(content)) == text_or_problem(BufferedReader(BytesIO(content)))
