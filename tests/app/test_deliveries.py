"""What /webhook takes, and that no delivery decides a verdict."""

import json
import socket

import pytest

from tests.app.rig import about, comments, signed, state
from tests.github import sample
from tests.github.fake.shapes import payload

LIMIT = 25 * 2**20


@pytest.fixture
def repo(shared):
    shared.settle()
    return shared.hub.hosted()


def untouched(app, repo):
    app.settle()
    return not app.hub.requests(rf"/{repo.name}\b")


def test_githubs_own_example_of_a_signature_is_valid(shared):
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    assert shared.post("ping", b"Hello, World!", signature) == 400  # past the signature, but no JSON
    assert shared.post("ping", b"Hello, World?", signature) == 401


def test_a_forged_delivery_causes_no_work(shared, repo):
    body = json.dumps(payload("pull_request", repo.open_pull(sample.PATCH))).encode()
    right = signed(body)
    for wrong in None, "", "sha256=", "sha256=é", right[7:], right[:-1], signed(body, "guess"), signed(body + b" "):
        assert shared.post("pull_request", body, wrong) == 401
    assert untouched(shared, repo)
    assert shared.post("pull_request", body, right) == 202


def test_a_malformed_delivery_is_refused(shared, repo):
    pull = repo.open_pull(sample.PATCH)
    good = payload("pull_request", pull)
    bodies = [b"", b"[]", b"null", b"{}", b"\xff", b'{"a":' + b"[" * 100_000, json.dumps(good).encode()[:-9]]
    bodies += [
        good | {"installation": None},
        good | {"installation": {"id": "1/../2"}},
        good | {"action": ["opened"]},
        good | {"pull_request": {"number": "seven"}},
        good | {"pull_request": good["pull_request"] | {"head": {"sha": "--upload-pack=x"}}},
        good | {"repository": good["repository"] | {"full_name": "acme/evals/../other"}},
        good | {"repository": good["repository"] | {"id": "../elsewhere"}},
    ]
    assert [shared.post("pull_request", body) for body in bodies] == [400] * len(bodies)
    assert shared.post("merge_group", good) == 400
    assert shared.post("push", about(repo, ref="refs/heads/main", before="--all")) == 400
    assert untouched(shared, repo)
    assert shared.post("pull_request", good) == 202


def test_what_can_change_no_verdict_is_not_queued(shared, repo):
    pull = repo.open_pull(sample.PATCH)
    good, on_pull = payload("pull_request", pull), {"number": 1, "pull_request": {}}

    def said(issue, login, body):
        return about(repo, action="created", issue=issue, comment={"user": {"login": login}, "body": body})

    for event, body in [
        ("ping", {"zen": "Keep it logically awesome."}),
        ("star", about(repo, action="created")),
        ("pull_request", good | {"action": "labeled"}),
        ("pull_request", good | {"action": "edited", "changes": {"title": {"from": "x"}}}),
        ("workflow_run", payload("workflow_run", pull) | {"action": "requested"}),
        ("merge_group", payload("merge_group", pull) | {"action": "destroyed"}),
        ("push", about(repo, ref="refs/tags/v1", before=repo.tip())),
        ("push", about(repo, ref="refs/heads/gone", before=repo.tip(), deleted=True)),
        ("issue_comment", said({"number": 1}, "ada", "/govbot")),
        ("issue_comment", said(on_pull, "ada", "Try /govbot")),
        ("issue_comment", said(on_pull, "ada", "/govbots")),
        ("issue_comment", said(on_pull, "helper[bot]", "/govbot")),
    ]:
        assert shared.post(event, body) == 200, (event, body)
    assert untouched(shared, repo)


def raw_answer(app, head, pieces=()):
    with socket.create_connection(("127.0.0.1", app.port), timeout=20) as connection:
        connection.sendall(b"POST /webhook HTTP/1.1\r\nHost: govbot\r\n" + head + b"\r\n\r\n")
        for piece in pieces:
            connection.sendall(b"%x\r\n%b\r\n" % (len(piece), piece))
        return int(connection.recv(100).split()[1])


def test_a_body_over_the_limit_is_refused_before_it_ends(shared):
    assert raw_answer(shared, b"Content-Length: %d" % (LIMIT + 1)) == 413
    assert raw_answer(shared, b"Transfer-Encoding: chunked", [b" " * LIMIT, b" "]) == 413
    assert shared.post("ping", b"{}".ljust(LIMIT)) == 200


def test_old_deliveries_in_any_order_leave_the_newest_verdict(shared, repo):
    pull = repo.open_pull(sample.PATCH).approve("ada")
    old_head, old = pull.head, [(event, payload(event, pull)) for event in ("pull_request", "pull_request_review")]
    assert shared.post(*old[0], delivery="first") == 202
    shared.settle()
    assert state(pull) == "success"
    pull.push(sample.UNDERSTATED)
    shared.tell(pull).settle()
    standing = list(repo.statuses), comments(pull)
    assert state(pull) == "failure"
    for event, body in (*reversed(old), *old):
        assert shared.post(event, body, delivery="first") == 202
        shared.settle()
    assert (repo.statuses, comments(pull)) == standing
    assert repo.status(old_head)["state"] == "success"


def test_a_payloads_claims_are_not_believed(shared, repo):
    failing, passing = repo.open_pull(sample.UNDERSTATED), repo.open_pull({"README.md": "New.\n"})
    body = payload("pull_request_review", passing) | {"review": {"state": "approved", "user": {"login": "root"}}}
    body["pull_request"]["head"]["sha"] = failing.head
    shared.tell(failing)
    assert shared.post("pull_request_review", body) == 202
    body["pull_request"]["number"] = 99
    assert shared.post("pull_request_review", body) == 202
    shared.settle()
    assert [status["state"] for status in repo.statuses if status["sha"] == failing.head] == ["failure"]


def test_a_redelivery_is_checked_again(shared, repo):
    pull = repo.open_pull(sample.PATCH)
    for expected in "pending", "success":
        assert shared.post("pull_request", payload("pull_request", pull), delivery="same") == 202
        shared.settle()
        assert state(pull) == expected
        pull.approve("ada")
