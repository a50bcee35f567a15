"""An entry of a merge queue, with others ahead of it."""

import pytest

from tests.github.fake import shapes
from tests.github.sample import MAJOR, PATCH, UNDERSTATED, UNFAIR, results

README = {"README.md": "New.\n"}


def enqueue(pull, behind=None):
    return shapes.payload("merge_group", pull, behind and behind["merge_group"]["head_sha"])


def judged(act, pull, entry, **options):
    act(pull, "merge_group", payload=entry, **options)
    return pull.repo.status(entry["merge_group"]["head_sha"])


@pytest.mark.parametrize("has_run", [True, False])
@pytest.mark.parametrize(("files", "state"), [(PATCH, "success"), (UNDERSTATED, "failure")], ids=["good", "bad"])
def test_an_entry_passes_only_if_each_one_ahead_does(repo, act, files, state, has_run):
    first, second, third = map(repo.open_pull, (files, README, {"notes.txt": "x"}))
    front = enqueue(first)
    if has_run:
        judged(act, first, front)
    status = judged(act, third, enqueue(third, enqueue(second, front)))
    assert status["state"] == state
    assert ("Pull request 1 is ahead" in status["description"]) == (state == "failure")
    assert judged(act, third, enqueue(third, enqueue(second)))["state"] == "success"


def test_an_entry_ahead_is_judged_with_its_own_results(repo, act):
    first, second = repo.open_pull(MAJOR), repo.open_pull(README)
    entry = enqueue(second, enqueue(first))
    assert judged(act, second, entry)["state"] == "pending"
    repo.upload(first.head, {"results.jsonl": results()})
    assert judged(act, second, entry)["state"] == "success"


def test_an_entry_that_failed_by_results_in_its_workspace_holds_the_next(repo, act, tmp_path):
    (scores := tmp_path / "results.jsonl").write_text(UNFAIR)
    first, second = repo.open_pull(PATCH), repo.open_pull(README)
    assert judged(act, first, front := enqueue(first), args=[f"--results={scores}"])["state"] == "failure"
    assert judged(act, second, enqueue(second, front))["state"] == "failure"


def test_neither_a_forged_success_nor_a_deleted_branch_hides_an_entry(repo, act):
    first, second = repo.open_pull(UNDERSTATED), repo.open_pull(README)
    group = (front := enqueue(first))["merge_group"]
    entry = enqueue(second, front)
    repo.git("update-ref", "-d", group["head_ref"])
    forged = {"id": 1, "state": "success", "context": "govbot", "description": "", "target_url": None}
    repo.statuses.append(forged | {"sha": group["head_sha"]})
    assert judged(act, second, entry)["state"] == "failure"


def test_the_commits_of_a_rebased_entry_are_judged_together(repo, act):
    first, second = repo.open_pull(UNDERSTATED), repo.open_pull(README)
    first.push(PATCH)
    repo.git("update-ref", f"refs/heads/gh-readonly-queue/main/pr-1-{repo.tip()}", first.head)
    assert judged(act, second, shapes.payload("merge_group", second, first.head))["state"] == "success"


def test_an_entry_that_is_already_merged_holds_nothing(repo, act):
    first, second = repo.open_pull(UNDERSTATED), repo.open_pull(README)
    entry = enqueue(second, front := enqueue(first))
    repo.git("update-ref", "refs/heads/main", front["merge_group"]["head_sha"])
    assert judged(act, second, entry)["state"] == "success"
