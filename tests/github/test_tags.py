"""The Action on a `push`."""

import pytest

from tests.github import sample
from tests.github.fake import shapes


@pytest.fixture
def push(repo, act):
    pull = repo.open_pull({"NOTES.md": "Unrelated.\n"})

    def run(ref="refs/heads/main", permissions=("contents:read", "contents:write"), **options):
        payload = {"ref": ref, "after": repo.tip("main"), "repository": shapes.repository(repo)}
        return act(pull, "push", payload=payload, token=repo.hub.token(permissions), **options)

    return run


def tags(repo):
    listing = repo.git("for-each-ref", "--format=%(refname:short) %(*objectname)", "refs/tags")
    return {name: commit for name, _, commit in (line.partition(" ") for line in listing.splitlines())}


@pytest.mark.parametrize("checkout", [False, True])
def test_each_version_gets_its_tag_once(repo, push, checkout):
    expected = {"golden-v1.0.0": repo.tip("main"), "golden-v1.0.1": repo.commit(sample.PATCH)}
    for n in range(10):
        repo.commit({"README.md": f"News {n}\n"})
    job = push(checkout=checkout)
    assert (job.exit, tags(repo)) == (0, expected) and "Pushed golden-v1.0.1" in job.log
    expected["golden-v1.1.0"] = repo.commit(sample.MINOR)
    assert (push().exit, tags(repo)) == (0, expected)
    assert "Nothing to tag" in push().log


@pytest.mark.parametrize("ref", ["refs/heads/topic", "refs/tags/main"])
def test_a_push_elsewhere_tags_nothing(repo, push, ref):
    assert (push(ref).exit, tags(repo)) == (0, {})


def test_a_tag_at_other_rows_is_named_and_the_others_are_made(repo, push):
    first = repo.tip("main")
    repo.commit(sample.PATCH)
    repo.git("tag", "--annotate", "--message=By hand", "golden-v1.0.1", first)
    job = push()
    assert (job.exit, tags(repo)) == (1, {"golden-v1.0.0": first, "golden-v1.0.1": first})
    assert "::error" in job.log and sample.SECRET not in job.log


def test_a_refused_tag_does_not_hold_up_the_others(repo, push):
    second = repo.commit(sample.PATCH)
    repo.git("config", "receive.hideRefs", "refs/tags/golden-v1.0.0")
    job = push()
    assert (job.exit, tags(repo)) == (1, {"golden-v1.0.1": second}) and "refused `golden-v1.0.0`" in job.log


def test_a_token_that_cannot_write(repo, push):
    job = push(permissions=["contents:read"])
    assert (job.exit, tags(repo)) == (2, {}) and "`contents: write`" in job.log


def test_a_branch_that_moves_meanwhile(repo, push):
    first = repo.tip("main")
    repo.hub.on("GET .*/info/refs", lambda *_: repo.commit({"README.md": str(repo.hub.stamp())}), times=99)
    assert (push().exit, tags(repo)) == (0, {"golden-v1.0.0": first})
