"""Work on a second core gives what one core gives."""

import json
import os
import subprocess
import sys
from array import array
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import PROGRAM, SOUND, jsonl, sound_rows
from govbot.formats.batches import Batch, RowFile
from govbot.row_engine import row_ids
from govbot.row_engine.row_ids import RowIds, repeats_in

CORES = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
ROWS = sound_rows(24_000)
SCORES = [{"id": row["id"], "label_accuracy": int(n % 7 > 0), "confidence": n % 10 / 10} for n, row in enumerate(ROWS)]

needs_two = pytest.mark.skipif(len(CORES) < 2, reason="it needs Linux and two cores")


def on(cores, *command, cwd=None):
    run = subprocess.run(command, cwd=cwd, capture_output=True, preexec_fn=lambda: os.sched_setaffinity(0, cores))
    assert run.stderr == b""
    return json.loads(run.stdout)


@needs_two
@pytest.mark.parametrize(
    ("work", "cores", "here"),
    [
        ("os.getpid()", 2, False),
        ("os.getpid()", 1, True),
        ("me if os.getpid() == me else 1 / 0", 2, True),
        ("me if os.getpid() == me else os.kill(os.getpid(), 9)", 2, True),
    ],
)
def test_work_runs_here_unless_another_core_finishes_it(work, cores, here):
    script = f"""
import os
from govbot.base.parallel import in_background
me = os.getpid()
with in_background(lambda: {work}) as answer:
    print(int(answer() == me))
"""
    assert on(CORES[:cores], sys.executable, "-c", script) == here


@needs_two
@pytest.mark.parametrize("lack", ["del os.memfd_create", "os.memfd_create = refuse", "os.fork = refuse"])
def test_work_runs_here_on_a_system_that_cannot_share_it(lack):
    script = f"""
import os
from govbot.base.parallel import in_background
def refuse(*args):
    raise PermissionError
{lack}
with in_background(os.getpid) as answer:
    print(int(answer() == os.getpid()))
"""
    assert on(CORES, sys.executable, "-c", script) == 1


@needs_two
def test_work_whose_answer_is_not_wanted_is_ended():
    script = """
import psutil, time
from govbot.base.parallel import in_background
with in_background(lambda: time.sleep(3600)):
    during = psutil.Process().children()
print([len(during), len(psutil.Process().children())])
"""
    assert on(CORES, sys.executable, "-c", script) == [1, 0]


@needs_two
@pytest.mark.parametrize(
    ("last", "said"),
    [
        ("", None),
        ('{"id": "r001", "label_accuracy": 7}', "line 24001"),
        ('{"id": "stranger", "label_accuracy": 7}', "no row of the dataset"),
        ("{", "line 24001"),
    ],
)
def test_a_large_check_is_the_same_on_one_core_and_on_two(project, tmp_path, last, said):
    after = [row | {"label": "new"} if n % 9 else row for n, row in enumerate(ROWS)]
    project.change(SOUND.but(rows=ROWS), SOUND.next("2.0.0", rows=after))
    results = tmp_path / "results.jsonl"
    results.write_text(jsonl(SCORES) + last)
    command = PROGRAM, "check", "--results", results, "--format", "json"
    one, two = (on(CORES[:n], *command, cwd=project.path) for n in (1, 2))
    assert one == two
    assert two["datasets"][0]["fields"]["modified"] == {"label": 21_333}
    assert [said in finding["message"] for finding in two["findings"] if finding["rule"] == "results"] == [True] * bool(
        said
    )


@pytest.mark.parametrize(("last", "faults"), [("new", []), ("7", ["repeated-id"]), ("", ["missing-id"])])
def test_a_fault_is_found_among_very_many_ids(last, faults):
    ids, listed = RowIds(declared=True), [*map(str, range(500_000)), last]
    ids.add(Batch(RowFile("a", None), (), range(len(listed))), listed)
    assert [key[0] for key in ids.faults] == faults


@needs_two
@pytest.mark.parametrize(
    ("fault", "cores", "processes"),
    [("pass", 2, 2), ("pass", 1, 1), ("os.kill(os.getpid(), 9)", 2, 1), ("1 / 0", 2, 1), ("time.sleep(3600)", 2, 1)],
)
def test_shared_items_all_get_their_results_in_order(fault, cores, processes):
    script = f"""
import json, os, psutil, time
from govbot.base import parallel
me, parallel._WORTH_SHARING = os.getpid(), -1
def work(text):
    if os.getpid() != me:
        {fault}
    return len(text), os.getpid()
shared, sizes = parallel.SharedMap(work), [n * 7919 % 100_000 for n in range(300)]
for size in sizes:
    shared.add("é" * size)
    time.sleep(0.001)
found, pids = zip(*shared.results())
print(json.dumps([list(found) == sizes, len(set(pids)), len(psutil.Process().children())]))
"""
    assert on(CORES[:cores], sys.executable, "-c", script) == [True, processes, 0]


@pytest.mark.parametrize("worth_numpy", [1, 100])
@given(st.lists(st.sampled_from([-(2**63), -1, 0, 7, 2**63 - 1]), max_size=8))
def test_repeats_are_the_same_among_few_hashes_and_among_many(worth_numpy, hashes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(row_ids, "_WORTH_NUMPY", worth_numpy)
        assert Counter(repeats_in(array("q", hashes))) == Counter(hashes) - Counter(set(hashes))
