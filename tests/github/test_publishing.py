import re
from pathlib import Path

import pytest

from tests.github.fake.hub import READ_ONLY, WORKFLOW
from tests.github.sample import BASE, FOLDER, MINOR, PATCH, ROWS, SECRET, UNDERSTATED, dataset, policy, results

MARKER = "<!-- govbot -->"
WRITES = "(POST|PATCH|DELETE) /api/v3"


@pytest.mark.parametrize(
    ("change", "approvers", "state", "verdict", "bump", "status", "read_only"),
    [
        (PATCH, ["ada"], "success", "pass", "patch", 0, 0),
        (MINOR, [], "pending", "pending", "minor", 0, 3),
        (UNDERSTATED, ["ada", "bo"], "failure", "fail", "minor", 1, 1),
    ],
)
def test_each_verdict(hub, repo, act, change, approvers, state, verdict, bump, status, read_only):
    pull = repo.open_pull(change).approve(*approvers)
    run = act(pull, token=hub.token(READ_ONLY))
    assert (run.exit, run.state, pull.comments, run.outputs["verdict"]) == (read_only, None, [], verdict)
    assert "cannot write" in run.log
    run = act(pull)
    assert (run.exit, run.state, run.report["verdict"]) == (status, state, verdict)
    assert (run.outputs["verdict"], run.outputs["required-bump"]) == (verdict, bump)
    assert run.comment.startswith(MARKER)
    assert run.summary.strip() == run.comment
    assert [(status["sha"], status["context"]) for status in repo.statuses] == [(pull.head, "govbot")]
    assert pull.status()["target_url"].endswith(f"#issuecomment-{pull.comments[0]['id']}")


def test_a_finding_is_annotated_at_its_line(repo, act):
    run = act(repo.open_pull(dataset("1.0.1", [*ROWS, ROWS[0]], "eval/datasets/a,b%")))
    assert "::error file=eval/datasets/a%2Cb%25/rows.jsonl,line=301,title=govbot%3A row-ids (a%2Cb%25)::" in run.log


def test_another_base_has_its_own_context_and_policy(repo, act):
    repo.branch("release/lax", policy(reviews={"patch": {"count": 0}}))
    pull = repo.open_pull(PATCH, base="release/lax")
    assert act(pull).state is None
    assert pull.status("govbot (release/lax)")["state"] == "success"
    pull.retarget("main")
    assert act(pull).state == "pending"


def test_the_default_branch_need_not_be_main(repo, act):
    repo.branch("trunk")
    repo.default_branch = "trunk"
    assert act(repo.open_pull(PATCH, base="trunk")).state == "pending"


def test_nothing_governed_is_a_success_without_a_comment(repo, act):
    pull = repo.open_pull({"README.md": "Edited."})
    run = act(pull)
    assert (run.exit, run.state, pull.comments, run.outputs["required-bump"]) == (0, "success", [], "none")


def test_an_earlier_comment_is_edited_once_nothing_is_governed(repo, act):
    pull = repo.open_pull(UNDERSTATED)
    act(pull)
    pull.push(BASE)
    run = act(pull)
    assert run.state == "success"
    assert "Nothing to check" in run.comment
    assert "version-bump" not in run.comment


def test_the_comment_is_edited_in_place_and_only_when_it_changes(hub, repo, act):
    pull = repo.open_pull(PATCH)
    first = act(pull).comment
    hub.calls.clear()
    act(pull)
    assert hub.requests(WRITES) == []
    assert act(pull.approve("ada")).comment != first
    assert not hub.requests("POST .*/comments")


def test_the_comment_is_known_by_marker_and_author(hub, repo, act):
    pull = repo.open_pull(PATCH)
    others = [("stranger", f"{MARKER} Passed!"), ("other[bot]", MARKER), ("github-actions[bot]", f"> {MARKER}")]
    for other in others:
        pull.comment(*other)
    act(pull)
    act(pull.approve("ada"))
    assert [(comment["login"], comment["body"]) for comment in pull.comments[:-1]] == others


@pytest.mark.parametrize("login", ["ada", "acme-govbot[bot]"])
def test_another_token_finds_its_own_comment(hub, repo, act, login):
    pull, token = repo.open_pull(PATCH), hub.token(WORKFLOW, login)
    act(pull, token=token)
    act(pull.approve("bo"), token=token)
    assert [(comment["login"], "Passed" in comment["body"]) for comment in pull.comments] == [(login, True)]


def test_duplicates_from_a_race_are_deleted(repo, act):
    pull = repo.open_pull(PATCH)
    first, _ = (pull.comment("github-actions[bot]", MARKER) for _ in range(2))
    act(pull)
    assert pull.comments == [first]


def test_a_comment_deleted_just_before_its_edit_is_written_again(hub, repo, act):
    pull = repo.open_pull(PATCH)
    pull.comment("github-actions[bot]", MARKER)
    hub.on("PATCH", pull.comments.clear)
    assert "golden" in act(pull).comment


def test_a_run_that_a_push_overtakes_leaves_the_comment_and_the_new_head_alone(hub, repo, act):
    pull = repo.open_pull(PATCH).approve("ada")
    hub.on("GET .*/comments", lambda: pull.push(UNDERSTATED))
    assert (act(pull).state, pull.comments) == (None, [])


def test_a_refused_comment_does_not_cost_the_status(hub, repo, act):
    run = act(repo.open_pull(PATCH), token=hub.token([*READ_ONLY, "statuses:write"]))
    assert (run.exit, run.state) == (0, "pending")
    assert run.pull.status()["target_url"].endswith("/acme/evals/actions/runs/77")
    assert "pull-requests: write" in run.log


def test_a_description_fits_githubs_limits(repo, act):
    run = act(repo.open_pull({f"eval/datasets/{'🙂' * 50}{'x' * 50}/rows.jsonl": "{"}))
    assert (run.exit, run.state) == (1, "failure")


def test_no_row_content_and_no_command_gets_out(repo, act):
    hostile = "x\n::add-mask::y ##[error]z \x1b[31m"
    rows = [ROWS[0] | {"id": "ada@mail.test"}] * 2 + [ROWS[1] | {"id": hostile, hostile: 1}] * 2 + ROWS[3:]
    broken = {"eval/datasets/broken/rows.jsonl": f'{{"text": "{SECRET}'}
    run = act(repo.open_pull(dataset("1.1.0", rows) | broken | {f"{FOLDER}/results.jsonl": results()}))
    published = "\n".join(
        [run.comment, run.summary, run.log, Path(run.outputs["report"]).read_text(), str(repo.statuses)]
    )
    assert {"row-ids", "dataset-readable"} <= run.blockers
    assert not re.search(rf"{SECRET}|ada@mail\.test|##\[|\x1b|^\s*::add-mask", published, re.MULTILINE)


def test_a_typical_run_makes_at_most_15_requests(hub, repo, act):
    repo.commit(policy(reviews={"roles": {"psy": ["@acme/psy"], "ml": ["@acme/ml"]}}))
    hub.teams = {"acme/psy": ["ada"], "acme/ml": ["bo"]}
    pull = repo.open_pull(MINOR).approve("ada", "bo")
    repo.upload(pull.head, {"results.jsonl": results(ROWS[1:])})
    for _ in range(2):
        hub.calls.clear()
        assert act(pull, token=hub.token([*WORKFLOW, "members:read"])).state == "success"
        assert len(hub.requests()) <= 15, hub.requests()


@pytest.mark.parametrize("terse", [False, True])
def test_every_page_is_followed(hub, repo, act, terse):
    hub.page_size, hub.terse, hub.teams = 1, terse, {"acme/ml": ["cy", "ada"]}
    repo.commit(policy(reviews={"roles": {"ml": ["@acme/ml"]}}))
    pull = repo.open_pull(MINOR)
    pull.events.append({"event": "labeled", **hub.stamp()})
    pull.approve("cy").retarget("main")
    pull.push({"notes.txt": "x"}, author="root")
    pull.comment("stranger", "First!")
    pull.comment("github-actions[bot]", MARKER)
    repo.upload(pull.head, {"results.jsonl": results(ROWS[1:])})
    repo.upload(pull.head, {"coverage.xml": ""}, "coverage")
    repo.open_pull(PATCH)
    run = act(pull.approve("root", "bo", "ada"), "workflow_run", token=hub.token([*WORKFLOW, "members:read"]))
    assert (run.state, len(pull.comments)) == ("success", 2)
    assert list(run.report["datasets"][0]["approvals"]["ignored"]) == ["cy", "root"]
    assert "artifact" in run.comment


def test_thousands_of_findings_fit_in_the_comment_and_the_annotations(repo, act):
    groups = [f"{'long ' * 10}{n}" for n in range(25)]
    rows = [row | {"slice_tags": {"a": groups[n % 25], "b": groups[n // 12]}} for n, row in enumerate(ROWS)]
    targets = dict.fromkeys("ab", dict.fromkeys(groups, 4))
    sets = [dataset(rows=rows, folder=f"eval/datasets/set{n}", targets=targets) for n in range(12)]
    run = act(repo.open_pull({path: content for files in sets for path, content in files.items()}))
    assert len(run.report["findings"]) > 7000
    assert run.state == "failure"
    assert len(run.comment.encode()) < 65_000
    assert run.log.count("::error ") == 10


def test_without_graphql_a_workflow_still_knows_its_comment(hub, repo, act):
    pull = repo.open_pull(PATCH)
    pull.comment("stranger", MARKER)
    hub.fail("graphql", 404, times=9)
    act(pull)
    assert "Passed" in act(pull.approve("ada")).comment
