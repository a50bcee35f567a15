"""A change costs the same however it is made: by a field or by a file, in a row or in the file that it names."""

import hashlib

import pytest

from builders import FOLDER, SOUND, files, jsonl, sentence, table

PATCH, MINOR, LOSS, MAJOR_LOSS = ("patch", False), ("minor", False), ("minor", True), ("major", True)


def cost(project, before, after, **manifest):
    """The bump, and whether a reason is asked for. `fix` must then clear both findings."""
    report = project.change(files(before, **manifest), files(after, **manifest)).check()
    needs_reason = bool(report.of("deletion-reason"))
    project.run("fix", *(["--reason", "they were stale"] if needs_reason else []))
    fixed = project.check()
    assert fixed.of("deletion-reason") == fixed.of("version-bump") == []
    return report.required, needs_reason


def questions(fields=lambda i: {}, n=60):
    return [{"id": f"q{i}", "question": sentence(i)} | fields(i) for i in range(n)]


def edit(rows, n, fields):
    return [row | fields for row in rows[:n]] + rows[n:]


def data(rows):
    return {"rows.jsonl": jsonl(rows)}


@pytest.mark.parametrize(
    ("on", "off"),
    [
        ({"weight": 1}, {"weight": 0}),
        ({}, {"weight": 0.0}),
        ({"status": "gold-standard"}, {"status": "Deprecated"}),
        ({}, {"status": "retired"}),
        ({"isActive": True}, {"isActive": False}),
        ({}, {"exclude": True}),
        ({"ignore": "no"}, {"ignore": "yes"}),
        ({}, {"include": False}),
        ({}, {"skip": "flaky on Mondays"}),
        ({"meta": {"skip": False}}, {"meta": {"skip": True}}),
        ({}, {"metadata": {"enabled": False}}),
    ],
    ids=str,
)
def test_a_row_that_is_switched_off_costs_what_deleting_it_does(project, on, off):
    rows = questions(lambda i: on)
    assert cost(project, data(rows), data(edit(rows, 1, off))) == LOSS


@pytest.mark.parametrize(
    ("field", "values", "new", "expected"),
    [
        ("weight", [1, 2, 3], 0, LOSS),
        ("status", ["draft", "reviewed", "approved"], "disabled", LOSS),
        ("weight", [1, 2, 3], 5, PATCH),
        ("weight", [50.5 + kilograms for kilograms in range(30)], 0, PATCH),
        ("status", ["shipped", "paid", "returned"], "archived", PATCH),
        ("active", [True, False], False, PATCH),
        ("state", ["on", "on", "on", "off"], "off", PATCH),
        ("active", [*[True] * 9, False], False, LOSS),
        ("input", [{"status": "active"}], {"status": "disabled"}, PATCH),
        ("skip", [0, 10, 20], 1, PATCH),
        ("skip", [True], False, PATCH),
        ("status", ["deprecated", *["active"] * 59], "active", PATCH),
    ],
    ids=str,
)
def test_a_switch_is_told_from_content_by_its_values(project, field, values, new, expected):
    rows = questions(lambda i: {field: values[i % len(values)]})
    assert cost(project, data(rows), data(edit(rows, 2, {field: new}))) == expected


@pytest.mark.parametrize(("kept", "expected"), [(2, LOSS), (3, PATCH)], ids=["an old case", "a new case"])
def test_a_grouped_case_may_be_switched_off_too(project, kept, expected):
    rows = [{"topic": f"t{i}", "tests": [{"input": sentence(3 * i + j)} for j in range(3)]} for i in range(20)]
    tests = [*rows[0]["tests"][:kept], {"input": sentence(2 if kept == 2 else 99), "skip": True}]
    assert cost(project, data(rows), data(edit(rows, 1, {"tests": tests}))) == expected


def test_an_axis_is_no_switch(project):
    rows = questions(lambda i: {"status": "active" if i < 190 else "disabled"}, 200)
    assert cost(project, data(rows), data(edit(rows, 1, {"status": "disabled"})), axes={"status": {}}) == PATCH


def test_a_renamed_switch_takes_no_row_out_of_use(project):
    assert cost(project, *(data(edit(questions(), 3, {name: True})) for name in ("skip", "disabled"))) == MINOR


SPLITS = questions(lambda i: {"split": ["test", "dev", "train"][i // 20]})


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (edit(SPLITS, 20, {"split": "train"}), MAJOR_LOSS),
        (edit(SPLITS, 20, {"split": "unused"}), MAJOR_LOSS),
        (SPLITS[20:], MAJOR_LOSS),
        (edit(SPLITS, 20, {"split": "dev"}), ("major", False)),
        (edit(SPLITS, 19, {"split": "train"}), LOSS),
        (edit(SPLITS, 2, {"split": ""}), LOSS),
        (edit(SPLITS, 20, {"split": "holdout"}), MINOR),
        (edit(SPLITS, 20, {"split": "Test"}), PATCH),
    ],
    ids=["to train", "to unused", "deleted", "merged", "one stays", "blanked", "renamed", "respelled"],
)
def test_a_split_that_loses_every_row_is_a_removed_part(project, rows, expected):
    assert cost(project, data(SPLITS), data(rows)) == expected


def test_a_stray_name_of_a_split_may_be_corrected(project):
    assert cost(project, data(edit(SPLITS, 2, {"split": "tests"})), data(SPLITS)) == PATCH


DEV, TEST = questions()[:30], questions()[30:]
TWO_FILES = {"dev.jsonl": jsonl(DEV), "test.jsonl": jsonl(TEST)}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (TWO_FILES, {"data.json": {"dev": DEV, "test": TEST}}, ("none", False)),
        ({"a.json": {"dev": DEV, "test": TEST}}, {"a.json": {"validation": DEV, "test": TEST}}, ("none", False)),
        (TWO_FILES, {"valid.jsonl": jsonl(DEV), "test.jsonl": jsonl(TEST)}, ("none", False)),
        (TWO_FILES, {"data.json": {"dev": DEV[1:], "test": TEST}}, LOSS),
        (TWO_FILES, {"data.json": {"train": DEV, "test": TEST}}, MAJOR_LOSS),
        (TWO_FILES, {"test.jsonl": jsonl(TEST), "dev.jsonl": ""}, MAJOR_LOSS),
    ],
    ids=["merged", "a key renamed", "a file renamed", "merged with a loss", "to train", "emptied"],
)
def test_a_split_is_the_same_part_in_any_spelling(project, before, after, expected):
    assert cost(project, before, after) == expected


def test_a_declared_split_may_be_respelled(project):
    base, head = (
        files(TWO_FILES, parts={name: ["dev.jsonl"], "test": ["test.jsonl"]}) for name in ("dev", "validation")
    )
    report = project.change(base, head).check()
    assert (report.kinds, report.diff) == ({"manifest-changed"}, (0, 0, 0))


@pytest.mark.parametrize("destination", [None, "attic/support"])
def test_moving_a_dataset_out_of_the_governed_folders_is_deleting_it(project, destination):
    project.start().remove(FOLDER)
    report = (project.save(SOUND.but(folder=destination)) if destination else project).commit().check()
    assert (report.required, report.kinds, report.findings) == ("major", {"dataset-removed"}, set())


def intents(name=lambda i: sentence(i % 77, 2).replace(" ", "_"), field="intent"):
    return questions(lambda i: {field: name(i)}, 200)


@pytest.mark.parametrize(("n", "expected"), [(59, MINOR), (10, PATCH)])
@pytest.mark.parametrize("rows", [intents(), intents(lambda i: i % 77)], ids=["names", "numbers"])
def test_a_field_of_many_repeated_classes_is_a_label(project, rows, n, expected):
    head = [row | {"intent": rows[70 + i % 5]["intent"]} for i, row in enumerate(rows[:n])] + rows[n:]
    assert cost(project, data(rows), data(head)) == expected


@pytest.mark.parametrize(
    ("field", "before", "after"),
    [
        ("intent", lambda i: "lost_crad" if i < 20 else f"lost_card{i % 40 or ''}", lambda i: "lost_card"),
        ("source", lambda i: f"book {i % 40}", lambda i: f"book {i % 40}, 2nd edition"),
        ("words", lambda i: i % 40, lambda i: i + 1),
        ("checked", lambda i: f"2026-01-{i % 28 + 1:02}T10:00Z", lambda i: "2026-01-28T10:00Z"),
    ],
)
def test_other_repeated_values_may_be_corrected(project, field, before, after):
    head = intents(lambda i: after(i) if i < 20 else before(i), field)
    assert cost(project, data(intents(before, field)), data(head)) == PATCH


def recording(n):
    return b"RIFF\0" + sentence(n).encode()


def pointer(n, size=900):
    digest = hashlib.sha256(recording(n) if size else b"").hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {size}\n"


def clips(named=lambda i: i, content=recording, folder="clips"):
    rows = questions(lambda i: {"audio": f"{folder}/{named(i)}.wav"}, 40)
    return data(rows) | {f"{folder}/{i}.wav": content(i) for i in range(40)}


def rotated(n):
    return lambda i: (i + 1) % n if i < n else i


CLIPS = {
    "contents rotate": (clips(content=lambda i: recording(rotated(12)(i))), MINOR),
    "names rotate": (clips(rotated(12)), MINOR),
    "two are swapped back": (clips(rotated(2)), PATCH),
    "rows share one clip": (clips(lambda i: 9 if i < 3 else i), LOSS),
    "clips copy others": (clips(content=lambda i: recording(i + 20 if i < 3 else i)), LOSS),
    "one row is corrected": (clips(lambda i: i or 9), PATCH),
    "new recordings": (clips(content=lambda i: recording(i + 100 if i < 12 else i)), PATCH),
    "the folder moves": (clips(folder="audio/wav"), PATCH),
    "the files are renumbered": (clips(rotated(40), lambda i: recording((i - 1) % 40)), PATCH),
    "the folder moves and rows rotate": (clips(rotated(12), folder="audio"), MINOR),
    "an empty pointer": (clips(content=lambda i: recording(i) if i else pointer(0, 0)), LOSS),
    "a pointer of size 0": (
        clips(content=lambda i: recording(i) if i else pointer(0).replace("size 900", "size 0")),
        LOSS,
    ),
    "one pointer": (clips(content=lambda i: pointer(99) if i < 3 else recording(i)), LOSS),
    "some go to Git LFS": (clips(content=lambda i: pointer(i) if i < 12 else recording(i)), PATCH),
}


@pytest.mark.parametrize("manifest", [{}, {"media": ["audio"]}], ids=["undeclared", "declared"])
@pytest.mark.parametrize(("after", "expected"), CLIPS.values(), ids=CLIPS)
def test_recordings_are_followed_by_their_content(project, after, expected, manifest):
    assert cost(project, clips(), after, **manifest) == expected


def test_a_few_exchanged_pointers_are_named(project):
    report = project.change(
        files(clips(content=pointer)), files(clips(content=lambda i: pointer(rotated(2)(i))))
    ).check()
    assert "2 files went to another row" in report.says("damaged-values")


@pytest.mark.parametrize("manifest", [{}, {"id": "file_name"}], ids=["no id", "the path is the id"])
def test_a_folder_of_pictures_may_move(project, manifest):
    def pictures(folder):
        rows = [{"file_name": f"{folder}/{i}.png", "label": i % 2} for i in range(40)]
        return {"metadata.csv": table(rows)} | {row["file_name"]: recording(i) for i, row in enumerate(rows)}

    assert cost(project, pictures("img"), pictures("pictures"), **manifest) == PATCH


@pytest.mark.parametrize("has_id", [True, False])
def test_a_row_that_stray_quotes_swallow_is_named_where_long_cells_are_usual(project, has_id):
    rows = [{"id": f"q{i}"} if has_id else {} for i in range(30)]
    rows = [
        row | {"text": sentence(i) + "\nThanks" * (i > 9), "answer": sentence(-i - 50, 2)} for i, row in enumerate(rows)
    ]
    first, second = rows[3]["text"], rows[4]["text"]

    def check(*cells):
        text = table(rows).replace(first, cells[0]).replace(second, cells[1])
        return project.write({f"{FOLDER}/rows.csv": text}).check()

    project.start(files({"rows.csv": table(rows)}))
    report = check(f'"{first}', f'{second}"')
    assert report.levels("damaged-values") == {"error"}
    assert "put 1 row inside the cell `text` at `datasets/support/rows.csv:5`" in report.says("damaged-values")
    report = check(f'"""{first}"', f'"{second}"""')
    assert (report.of("damaged-values"), report.diff) == ([], (0, 0, 2))
    joined = table(rows).replace(first, f'"{first}').replace(second, f'{second}"').splitlines(keepends=True)
    joined[5] = f" {joined[5]}"
    assert "error" not in project.write({f"{FOLDER}/rows.csv": "".join(joined)}).check().levels("damaged-values")


def test_a_deeply_nested_row_may_name_a_recording(project):
    rows = [f'{{"id": 1, "audio": "{name}", "tree": {"[" * 490}{"]" * 490}}}\n' for name in ("a.wav", "b.wav")]
    before, after = {"rows.jsonl": rows[0], "a.wav": recording(0)}, {"rows.jsonl": rows[1], "b.wav": recording(0)}
    assert cost(project, before, after) == PATCH


def test_correcting_two_files_of_common_answers_exchanges_nothing(project):
    base, head = (
        files({"rows.jsonl": jsonl(questions()), **{f"expected/{n}.txt": text for n, text in enumerate(answers)}})
        for answers in (["yes", "no", "yes", "no"], ["no", "yes", "yes", "no"])
    )
    report = project.change(base, head).check()
    assert report.kinds == {"other-file-changed"} and report.of("damaged-values") == []
