import gzip
import io
import zipfile

import pyarrow.json
import pyarrow.parquet
import pytest

from tests.github.fake.hub import WORKFLOW
from tests.github.sample import FOLDER, MAJOR, PATCH, UNFAIR, dataset, relabelled, results

EVEN = {"results.jsonl": results()}
UNEVEN = {"results.jsonl": UNFAIR}


def parquet(lines):
    pyarrow.parquet.write_table(pyarrow.json.read_json(io.BytesIO(lines.encode())), buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.fixture
def pull(repo):
    return repo.open_pull(MAJOR).approve("ada", "bo")


@pytest.mark.parametrize("names", [("slice-report", "slice-report-golden"), ("slice-report-golden", "slice-report")])
def test_the_newest_artifact_of_the_head_is_used(repo, pull, act, names):
    repo.upload(pull.head, EVEN, names[0])
    repo.upload(pull.head, UNEVEN, names[1])
    repo.upload(pull.head, EVEN, "slice-report-other")
    repo.upload(repo.tip(), EVEN)
    run = act(pull)
    assert run.blockers == {"disparate-impact"}
    assert f"artifact `{names[1]}`" in run.comment


def test_the_option_comes_before_the_artifact_and_that_before_the_committed_file(repo, step, act):
    pull = repo.open_pull(MAJOR | {f"{FOLDER}/results.jsonl": results()}).approve("ada", "bo")
    assert act(pull).state == "success"
    repo.upload(pull.head, UNEVEN)
    assert act(pull).state == "failure"
    job = step(pull)
    (job.workspace / "out.jsonl").write_text(results())
    assert act(job, args=["--results", "golden=out.jsonl"]).state == "success"


@pytest.mark.parametrize("name", ["", "golden="])
@pytest.mark.parametrize("lines, state", [(results(), "success"), (UNFAIR, "failure")], ids=["even", "uneven"])
def test_the_results_input_is_judged_where_no_dataset_changed(repo, step, act, name, lines, state):
    run = step(repo.open_pull({"app/prompt.txt": "Be brief.\n"}))
    (run.workspace / "out.jsonl").write_text(lines)
    assert act(run, args=["--results", f"{name}out.jsonl"]).state == state
    assert "out.jsonl" in run.comment


def test_results_that_are_older_than_the_pull_requests_edits_warn(repo, act):
    pull = repo.open_pull(PATCH | {f"{FOLDER}/results.jsonl": results()})
    pull.push({f"{FOLDER}/rows.jsonl": MAJOR[f"{FOLDER}/rows.jsonl"]})
    assert "The results were committed in" in act(pull).comment


def test_a_missing_results_file_is_an_error(pull, act):
    run = act(pull, args=["--results", "out.jsonl"])
    assert (run.exit, run.state) == (2, "error")


def test_an_expired_artifact_is_none(repo, pull, act):
    repo.upload(pull.head, EVEN, expired=True)
    assert act(pull).state == "pending"


def test_a_token_that_cannot_list_artifacts_is_told_so(hub, repo, pull, act):
    repo.upload(pull.head, EVEN)
    run = act(pull, token=hub.token(set(WORKFLOW) - {"actions:read"}))
    assert run.state == "pending"
    assert "actions: read" in run.comment


@pytest.mark.parametrize(
    "files",
    [
        {"out/scores.jsonl": results(), "run.log": "done", ".hidden.json": "{"},
        {"results.jsonl": results(), "config.json": "{}"},
        {f"shard-{n}.jsonl": "".join(results().splitlines(True)[n::2]) for n in range(2)},
        {"golden/results.jsonl": results(), "other/results.jsonl": UNFAIR},
        {"golden.jsonl": results(), "other.jsonl": UNFAIR},
        {"../../results.jsonl": results()},
        {".deepeval/.latest_test_run.json": results()},
        {"samples_golden.jsonl": results(), "results_2026.json": "{}"},
        {"results.jsonl.gz": gzip.compress(results().encode())},
        {"results.parquet": parquet(results())},
    ],
    ids=lambda files: ",".join(files),
)
def test_the_results_are_found_in_the_archive_and_nothing_is_unpacked(tmp_path, repo, pull, act, files):
    repo.upload(pull.head, files)
    assert act(pull).state == "success"
    assert not list(tmp_path.rglob("*.jsonl"))


def test_two_datasets_take_their_own_artifacts(repo, act):
    other = "eval/datasets/other"
    repo.commit(dataset(folder=other))
    pull = repo.open_pull(PATCH | dataset("1.0.1", relabelled(), other)).approve("ada")
    repo.upload(pull.head, EVEN, "slice-report-golden")
    repo.upload(pull.head, UNEVEN, "slice-report-other")
    assert {finding["dataset"] for finding in act(pull).report["findings"] if finding["level"] == "error"} == {"other"}


def packed(method):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        archive.writestr("results.jsonl", results())
    return buffer.getvalue()


@pytest.mark.parametrize(
    "archive",
    [
        b"not a zip",
        {"run.log": "crashed"},
        {"results.jsonl": "{"},
        packed(zipfile.ZIP_STORED).replace(b"r001", b"r00x"),
        packed(zipfile.ZIP_BZIP2),
    ],
    ids=["no zip", "no results", "bad rows", "damaged", "bzip2"],
)
def test_an_unusable_archive_is_a_results_error(repo, pull, act, archive):
    repo.upload(pull.head, archive)
    run = act(pull)
    assert (run.state, run.blockers) == ("failure", {"results"})


@pytest.mark.parametrize(("limit", "stated"), [("MAX_ARCHIVE", {}), ("MAX_ARCHIVE", {"size": 1}), ("MAX_UNPACKED", {})])
def test_an_archive_past_a_limit_is_refused(monkeypatch, repo, pull, act, limit, stated):
    monkeypatch.setattr(f"govbot.github.archives.{limit}", 500)
    repo.upload(pull.head, EVEN).update(stated)
    run = act(pull)
    assert run.blockers == {"results"}
    assert "limit" in run.comment


def test_a_long_history_of_artifacts_is_read_only_as_far_as_the_heads_first_run(hub, repo, pull, act):
    def others(n, name):
        for _ in range(n):
            repo.upload(repo.tip(), b"", name)

    others(350, "slice-report")
    repo.upload(pull.head, EVEN, "coverage")
    assert act(pull).state == "pending"
    assert len(hub.requests("/actions/")) == 2
    repo.upload(pull.head, EVEN)
    others(110, "slice-report")
    others(300, "coverage")
    hub.calls.clear()
    assert act(pull).state == "success"
    assert len(hub.requests("/actions/")) <= 6 + 3  # for the base: a page of each name, and its download


def test_the_newest_is_found_in_a_list_that_starts_with_the_oldest(repo, pull, act):
    for files in [EVEN] * 120 + [UNEVEN]:
        repo.upload(pull.head, files)
    repo.artifacts.reverse()
    assert act(pull).blockers == {"disparate-impact"}


def compared(run):
    return "Against the base" in run.comment


def test_the_bases_results_come_from_its_option_then_its_artifact_then_its_file(repo, step, act):
    repo.commit({f"{FOLDER}/results.jsonl": results()})
    pull = repo.open_pull(PATCH).approve("ada")
    repo.upload(pull.head, UNEVEN)
    assert "base** <sub>from the committed" in act(pull).comment
    repo.upload(repo.tip(), EVEN)
    assert "base** <sub>from `results.jsonl` in the artifact" in act(pull).comment
    job = step(pull)
    (job.workspace / "old.jsonl").write_text(results())
    assert "base** <sub>from the file `old.jsonl`" in act(job, args=["--base-results", "old.jsonl"]).comment


@pytest.mark.parametrize("rows_changed", [False, True])
def test_an_ancestors_artifact_serves_while_the_rows_are_the_same(repo, act, rows_changed):
    repo.upload(repo.tip(), EVEN)
    for number in range(12):  # more than the first fetch brings
        repo.commit({"notes.txt": str(number)} | (PATCH if rows_changed else {}))
    pull = repo.open_pull(MAJOR).approve("ada", "bo")
    repo.upload(pull.head, EVEN)
    assert compared(act(pull)) != rows_changed


@pytest.mark.parametrize("upload", [{"files": b"no zip"}, {"files": EVEN, "expired": True}], ids=["broken", "expired"])
def test_a_base_artifact_that_cannot_be_read_never_blocks(repo, pull, act, upload):
    repo.upload(repo.tip(), **upload)
    repo.upload(pull.head, EVEN)
    run = act(pull)
    assert (run.state, compared(run), "Scores were not compared" in run.comment) == ("success", False, True)


def test_a_forks_run_cannot_supply_the_bases_results(repo, pull, act):
    repo.upload(repo.tip(), EVEN)["run"]["from_fork"] = True
    repo.upload(pull.head, EVEN)
    assert not compared(act(pull))
