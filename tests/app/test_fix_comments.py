"""`/govbot fix` in the App, with and without its optional write access to contents."""

import pytest

from tests.app.rig import MANIFEST, comments, state
from tests.github.fake import shapes
from tests.github.sample import ROWS_FILE, dataset, jsonl, relabelled


@pytest.mark.parametrize("access", ["read", "write"])
def test_it_is_offered_and_pushes_only_with_write_access(hub, serve, monkeypatch, access):
    monkeypatch.setitem(MANIFEST["default_permissions"], "contents", access)
    repo, app = hub.hosted(), serve()
    pull = repo.open_pull({ROWS_FILE: jsonl(relabelled())}).approve("ada")
    pull.as_branch()
    before = pull.head
    repo.commit(dataset("1.0.1", relabelled(1)))
    app.tell(pull).settle()
    assert ("/govbot fix" in comments(pull)[0]) == (access == "write")
    assert app.post("issue_comment", shapes.command(pull, "stranger", "/govbot fix")) == 202
    app.settle()
    assert (pull.head, len(comments(pull))) == (before, 1)
    for login in "author", "bo":
        assert app.post("issue_comment", shapes.command(pull, login, "/govbot fix")) == 202
    app.settle()
    if access == "write":
        assert (state(pull), repo.git("rev-parse", f"{pull.head}^"), len(comments(pull))) == ("success", before, 1)
    else:
        assert (state(pull), pull.head) == ("failure", before)
        assert "contents: write" in comments(pull)[1]
