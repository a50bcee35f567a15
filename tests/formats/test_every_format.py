"""Each format that is not a usual one, through `init`, `check`, `fix`, `diff` and `log`."""

import bz2
import datetime
import io
import json
import lzma
from pkgutil import resolve_name

import pandas
import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest

from builders import FOLDER, files, jsonl, sound_rows, table
from govbot.formats.registry import COMPRESSIONS
from govbot.formats.splits import splits_of

ROWS = sound_rows(40)


def written(write):
    write(out := io.BytesIO())
    return out.getvalue()


def zstandard(content):
    with resolve_name(COMPRESSIONS[".zst"].opener)(out := io.BytesIO(), "wb") as stream:
        stream.write(content)
    return out.getvalue()


def arrow_stream(rows):
    columns = pyarrow.Table.from_pylist(rows)
    with pyarrow.ipc.new_stream(out := io.BytesIO(), columns.schema) as stream:
        stream.write_table(columns)
    return out.getvalue()


def parquet(columns):
    return written(lambda out: pyarrow.parquet.write_table(pyarrow.table(columns), out))


def texts(rows):
    return [row["text"] for row in rows]


def cases(rows):
    return {
        f"cases/{row['id']}.md": f"---\nid: {row['id']}\nlabel: {row['label']}\n---\n\n{row['text']}\n" for row in rows
    }


SETTINGS = {"config.json": {"seed": 1}}
LAYOUTS = {
    "jsonlines": lambda rows: {"rows.jsonlines": jsonl(rows)},
    "zstandard": lambda rows: {"rows.jsonl.zst": zstandard(jsonl(rows).encode())},
    "bzip2 beside settings": lambda rows: {"rows.csv.bz2": bz2.compress(table(rows).encode()), **SETTINGS},
    "xz": lambda rows: {"rows.txt.xz": lzma.compress("\n".join(texts(rows)).encode())},
    "feather": lambda rows: {"rows.feather": written(pandas.DataFrame(rows).to_feather)},
    "saved by datasets": lambda rows: {
        "test/data-00000-of-00001.arrow": arrow_stream(rows),
        "test/dataset_info.json": {"features": {}},
        "test/state.json": {"_data_files": [{"filename": "data-00000-of-00001.arrow"}]},
        "dataset_dict.json": {"splits": ["test"]},
    },
    "workbook": lambda rows: {"rows.xlsx": written(lambda out: pandas.DataFrame(rows).to_excel(out)), **SETTINGS},
    "lines": lambda rows: {"prompts.txt": "\r\n\r\n".join(texts(rows)), "LICENSE.txt": "MIT", "requirements.txt": "x"},
    "lines beside prompts": lambda rows: {
        "a.txt": "\n".join(texts(rows)),
        "judge.md": "J",
        "rubric.md": "R",
        **SETTINGS,
    },
    "cases named like documentation": lambda rows: {
        name.replace("r005", "license").replace("r006", "notes"): text for name, text in cases(rows).items()
    },
    "a workbook that is open": lambda rows: {**LAYOUTS["workbook"](rows), "~$rows.xlsx": "lock"},
    "a JSON list": lambda rows: {"prompts.json": texts(rows), "labels.json": ["refund", "other"]},
    "a YAML list": lambda rows: {"prompts.yml": "".join(f"- {text}\n" for text in texts(rows))},
    "a list of words": lambda rows: {"words.json": [row["id"] for row in rows]},
    "a list under a key": lambda rows: {"prompts.json": {"name": "smoke", "prompts": texts(rows)}},
    "cases": lambda rows: {**cases(rows), "rubric.md": "Be fair.", "cases/README.md": "How to add one.", **SETTINGS},
    "cases beside the card": lambda rows: {f"{row['id']}.md": row["text"] for row in rows},
    "partitions": lambda rows: {
        f"label={label}/0.csv": table([{"id": row["id"], "text": row["text"]} for row in rows if row["label"] == label])
        for label in ("refund", "other")
    },
}


@pytest.mark.parametrize("save", LAYOUTS.values(), ids=LAYOUTS)
def test_a_deletion_is_governed_from_init_to_log(project, save):
    def put(contents):
        return project.write({f"{FOLDER}/{name}": content for name, content in contents.items()})

    adopted = put(save(ROWS)).commit().run("init", FOLDER, "--owner", "@ada")
    assert adopted.exit_code == 0, adopted.output
    project.commit().switch("-c", "change")
    report = put(dict.fromkeys(save(ROWS)) | save(ROWS[2:])).check()
    assert (report.dataset["rows"]["head"], report.diff, report.verdict) == (38, (0, 2, 0), "fail")
    assert "r001" in (shown := project.run("diff").stdout) or ROWS[1]["text"] in shown
    project.run("fix", "--reason", "They repeat others")
    assert project.check().verdict == "pass"
    assert "0.2.0" in project.commit().run("log", FOLDER).stdout


@pytest.mark.parametrize("name", ["jsonlines", "zstandard", "feather", "workbook"])
def test_the_same_rows_in_another_format_are_no_change(project, name):
    head = {path: content for path, content in LAYOUTS[name](ROWS).items() if path not in SETTINGS}
    assert project.change(files({"rows.csv": table(ROWS)}), files(head)).check().required == "none"


@pytest.mark.parametrize("name", ["cases/{}/case.md", "{}/case.md"])
def test_a_case_added_in_a_folder_of_its_own_is_a_row(project, name):
    project.write({f"{FOLDER}/{name.format(row['id'])}": row["text"] for row in ROWS}).commit()
    project.run("init", FOLDER, "--owner", "@ada")
    project.commit().switch("-c", "change").write({f"{FOLDER}/{name.format('new')}": "Why?"})
    assert project.check().diff == (1, 0, 0)


def test_other_formats_beside_a_usual_one_are_no_rows(project):
    others = {"rows.jsonl.xz": lzma.compress(jsonl(ROWS).encode()), "prompt.txt": "Be brief.", "results.txt": "Fine."}
    report = project.change(None, files({"rows.jsonl": jsonl(ROWS), **others})).check()
    assert report.dataset["rows"]["head"] == 40 and "rows.jsonl.xz" in report.says("unread-data")


@pytest.mark.parametrize(("suffix", "compress"), [("zst", zstandard), ("bz2", bz2.compress), ("xz", lzma.compress)])
def test_a_compressed_file_that_is_cut_short_or_too_large_is_refused(project, suffix, compress):
    project.start(None)
    bomb = compress(b" " * (1 << 20) + b"\n") * 80
    for content, cause in (
        (compress(jsonl(ROWS).encode())[:-9], "cut short"),
        (b"plain text", "cut short"),
        (bomb, "limit"),
    ):
        assert cause in project.save(files({f"rows.jsonl.{suffix}": content})).check().says("dataset-readable")


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.md", "---\nid: 1\nlabel: [SECRET\n---\nText\n", 3),
        ("a.md", "---\nid: 1\nSECRET\n", 1),
        ("a.md", "---\ntext: SECRET\n---\nText\n", 1),
        ("a.txt", b"one\nSECRET \xfe\n", 2),
        ("a.yml", "- one\n- SECRET: two\n", 2),
        ("a.arrow", b"SECRET" * 9, None),
    ],
)
def test_bad_input_is_named_with_its_line(project, name, content, line):
    report = project.change(None, files({name: content}, files=[name])).check()
    (finding,) = report.of("dataset-readable")
    assert (finding["path"], finding["line"], "SECRET" in report.text) == (f"{FOLDER}/{name}", line, False)


def test_an_arrow_file_that_inflates_too_far_is_refused(project):
    columns = pyarrow.table({"text": ["x" * (1 << 20)] * 70})
    content = written(lambda out: pyarrow.feather.write_feather(columns, out, compression="zstd"))
    assert "limit" in project.change(None, files({"rows.feather": content})).check().says("dataset-readable")


def test_a_case_saved_again_is_no_change_and_its_front_matter_is_governed(project):
    def dataset(text):
        return files(cases(ROWS[1:]) | {"cases/r000.md": text}, files=["cases/*.md"])

    project.start(dataset("---\nid: r000\nlabel: a\n---\nWhy?\n\n---\n\nBecause.\n"))
    resaved = '\ufeff---\r\nlabel: "a"\r\nid: r000\r\n---\r\n\r\nWhy?\r\n\r\n---\r\n\r\nBecause.'
    assert project.save(dataset(resaved)).check().required == "none"
    assert project.save(dataset(resaved.replace('"a"', "b"))).check().diff == (0, 0, 1)


def test_a_row_that_moves_to_another_partition_is_edited(project):
    def dataset(n):
        parts = {"a%2Fb": ROWS[:n], "c": ROWS[n:]}
        return files({f"topic={topic}/0.jsonl": jsonl(rows) for topic, rows in parts.items()}, axes={"topic": {}})

    report = project.change(dataset(20), dataset(19)).check()
    assert (report.diff, report.counts("topic")) == ((0, 0, 1), {"a/b": 19, "c": 21})


@pytest.mark.parametrize("values", [(2025, 2026), (True, False), ("007", "en")])
def test_partitioning_a_typed_table_is_no_change(project, values):
    flat = files({"rows.parquet": parquet({"id": [0, 1], "key": list(values)})})
    split = files({f"key={str(value).lower()}/0.parquet": parquet({"id": [n]}) for n, value in enumerate(values)})
    assert project.change(flat, split).check().kinds == set()


def test_a_time_unit_is_no_change_but_a_nanosecond_is(project):
    def dataset(unit, nudge=0):
        times = pyarrow.array([datetime.datetime(2026, 1, day) for day in (1, 2)], pyarrow.timestamp(unit, "UTC"))
        times = pyarrow.array([times[0].value + nudge, times[1].value], times.type)
        spans = pyarrow.array([[datetime.timedelta(seconds=5)]] * 2, pyarrow.list_(pyarrow.duration(unit)))
        return files({"rows.parquet": parquet({"id": [1, 2], "at": times, "spans": spans})})

    assert project.change(dataset("ms"), dataset("ns")).check().required == "none"
    assert project.save(dataset("ns", nudge=1)).check().diff == (0, 0, 1)


def test_a_named_index_is_a_field_however_pandas_stores_it(project):
    frame = pandas.DataFrame({"text": texts(ROWS)}).rename_axis("id")
    base, head = (files({"rows.parquet": written(kept.to_parquet)}) for kept in (frame, frame.drop(5)))
    report = project.change(base, head).check()
    assert (report.diff, report.kinds) == ((0, 1, 0), {"rows-removed"})


def test_removed_parquet_rows_are_listed_by_their_numbers(project):
    base, head = (files({"rows.parquet": parquet({"text": texts(rows)})}) for rows in (ROWS, ROWS[2:]))
    listed = json.dumps(project.change(base, head).check().json)
    assert "rows.parquet:1" in listed and "rows.parquet:2" in listed


@pytest.mark.parametrize(
    "splits",
    [
        {"train.csv": "train", "test/000.csv": "test", "test/missed-my-train.csv": "test"},
        {"data/train-00000-of-00002-0a1b2c3d4e5f.parquet": "train", "dev_set.jsonl.gz": "validation"},
        {"sums_train.csv": "train", "sums_test.csv": "test", "a.csv": "other", "b.csv": "other", "c.csv": "other"},
        {"test_login.csv": "test", "test_input_validation.csv": "test", "test_search.csv": "test"},
        {"test_easy_train.csv": "train", "test_hard_val.csv": "validation"},
        {"train_booking.csv": "other", "blood_test.csv": "other", "weather.csv": "other"},
        {"training.csv": "train", "testing.csv": "test"},
        {"train.csv": "train", "valid.csv": "validation"},
        {"train.csv": "train", "eval.csv": "validation"},
        {"trainSet.json": "train", "testSet.json": "test", "devset.json": "validation"},
        {"train/eval.csv": "train", "test/eval.csv": "test"},
        {"valid.json": "other", "invalid.json": "other", "testing.json": "other", "constraints.json": "other"},
        {"train_easy.csv": "train", "test_hard.csv": "test"},
        {"train-delay.json": "other", "eye-test.json": "other", "refund.json": "other", "lost-card.json": "other"},
        {"missed-my-train-home.json": "other", "book-an-eye-test-online.json": "other", "refund.json": "other"},
    ],
)
def test_a_word_in_a_name_is_a_split_only_on_evidence(splits):
    assert splits_of(splits) == splits
