"""Splits that rows state in a field, and pictures that leak between splits."""

import pytest

from builders import files, jsonl

ROWS = [
    {"id": f"r{n}", "text": f"Where is parcel number {n * 37} now?", "split": "train" if n % 4 else "test"}
    for n in range(40)
]
PICTURES = {f"images/{n}.png": b"\x89PNG\0" + bytes([n]) * 50 for n in range(40)}
METADATA = [{"file_name": name, "split": row["split"]} for name, row in zip(PICTURES, ROWS, strict=True)]


def texts(rows):
    return files({"data.jsonl": jsonl(rows)}, text=["text"])


def pictures(rows, changed):
    return files({"metadata.jsonl": jsonl(rows), **PICTURES, **changed}, id="file_name")


@pytest.mark.parametrize(
    ("index", "split", "is_lost"),
    [(0, "train", True), (0, "unused", True), (0, "dev", False), (0, "Test", False), (1, "test", False)],
)
def test_a_row_that_leaves_evaluation_needs_a_reason(project, index, split, is_lost):
    rows = [row | {"split": split} if row is ROWS[index] else row for row in ROWS]
    report = project.change(texts(ROWS), texts(rows)).check()
    assert report.required == ("minor" if is_lost else "patch")
    assert bool(report.of("deletion-reason")) == is_lost


@pytest.mark.parametrize(
    ("change", "is_leak"), [({}, True), ({"split": "test"}, False), ({"text": "A new one"}, False)]
)
def test_a_text_copied_to_the_other_split_leaks(project, change, is_leak):
    added = ROWS[0] | {"id": "new", "split": "train"} | change
    report = project.change(texts(ROWS), texts([*ROWS, added])).check()
    assert report.levels("contamination") == ({"error"} if is_leak else set())


def test_a_leak_that_the_base_has_blocks_no_correction(project):
    rows = [*ROWS, ROWS[0] | {"id": "old", "split": "train"}]
    corrected = [row | {"text": row["text"].replace("parcel", "package")} for row in rows]
    assert not project.change(texts(rows), texts(corrected)).check().of("contamination")


@pytest.mark.parametrize("name", ["images/1.png", "images/new.png"])
@pytest.mark.parametrize(
    ("content", "is_leak"), [(PICTURES["images/0.png"], True), (PICTURES["images/2.png"], False), (b"\0new", False)]
)
def test_a_test_picture_copied_to_training_leaks(project, name, content, is_leak):
    rows = METADATA if name in PICTURES else [*METADATA, {"file_name": name, "split": "train"}]
    report = project.change(pictures(METADATA, {}), pictures(rows, {name: content})).check()
    assert report.levels("contamination") == ({"error"} if is_leak else set())
