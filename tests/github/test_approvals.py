import pytest

from tests.github.fake.hub import WORKFLOW
from tests.github.sample import (
    BASE,
    FOLDER,
    MAJOR,
    MINOR,
    OWNERS,
    PATCH,
    ROWS_FILE,
    dataset,
    jsonl,
    policy,
    relabelled,
    results,
)

ROLES = policy(reviews={"roles": {"psy": ["@acme/psy"], "ml": ["@acme/ml"]}})
ALONE = policy(reviews={level: {"count": 0} for level in ("patch", "minor", "major")})
REMOVAL = dict.fromkeys(dataset())


@pytest.mark.parametrize(("change", "needed"), [(PATCH, 1), (MINOR, 2), (MAJOR, 2), (REMOVAL, 2)])
def test_the_count_follows_the_level(repo, act, change, needed):
    pull = repo.open_pull(change).approve(*["ada", "cy"][: needed - 1])
    repo.upload(pull.head, {"results.jsonl": results()})
    run = act(pull)
    assert (run.state, run.exit) == ("pending", 0)
    assert "approvals" in run.blockers
    assert act(pull.approve("bo"), "pull_request_review").state == "success"


@pytest.mark.parametrize(
    ("last", "state"), [("COMMENTED", "success"), ("PENDING", "success"), ("DISMISSED", "pending")]
)
def test_only_a_decisive_review_replaces_an_approval(repo, act, last, state):
    pull = repo.open_pull(PATCH).approve("ada")
    pull.review("ada", last)
    assert act(pull).state == state


def test_a_dismissal_takes_a_success_back(repo, act):
    pull = repo.open_pull(PATCH).approve("ada")
    assert act(pull).state == "success"
    pull.reviews[0]["state"] = "DISMISSED"
    assert act(pull, "pull_request_review").state == "pending"


def test_each_ignored_approval_is_listed_with_its_reason(repo, act):
    repo.permissions["ci[bot]"] = "write"
    pull = repo.open_pull(PATCH)
    pull.push({"notes.txt": "x"}, author="ada")
    pull.push({"notes.txt": "y"}, author="nobody")
    run = act(pull.approve("ada", "author", "stranger", "ci[bot]", "Copilot", "ghost", None))
    assert run.state == "pending"
    ignored = run.report["datasets"][0]["approvals"]["ignored"]
    assert list(ignored) == ["ada", "author", "stranger", "ci[bot]", "Copilot"]
    assert all(f"@{login}" in run.comment and reason in run.comment for login, reason in ignored.items())


def test_someone_who_only_merged_the_base_in_can_approve(repo, act):
    pull = repo.open_pull(PATCH)
    pull.push({"README.md": "New."}, author="ada", merging=repo.commit({"README.md": "New."}, author="ada"))
    assert act(pull.approve("ada")).state == "success"


def test_a_commit_author_past_the_250_that_are_listed_is_found(repo, act):
    pull = repo.open_pull(PATCH)
    pull.head = repo.commit({}, pull.ref, "author", times=255)
    pull.push({"notes.txt": "x"}, author="ada")
    assert "one of its commits" in act(pull.approve("ada")).comment


def test_an_approval_outlives_an_unrelated_push_and_a_rebase(repo, act):
    pull = repo.open_pull(PATCH).approve("ada")
    pull.push({"README.md": "Edited."})
    assert act(pull).state == "success"
    pull.push(PATCH, onto=repo.commit({"other.txt": "x"}))
    assert act(pull).state == "success"


@pytest.mark.parametrize("edit", [{ROWS_FILE: jsonl(relabelled(1))}, {f"{FOLDER}/notes.md": "x"}])
def test_a_later_edit_in_the_folder_voids_an_approval(repo, act, edit):
    pull = repo.open_pull(PATCH).approve("ada")
    pull.push(edit)
    run = act(pull)
    assert run.state == "pending"
    assert "edited after it" in run.comment


def test_an_approval_is_void_for_the_edited_dataset_alone(repo, act):
    other = "eval/datasets/golden-tr"
    repo.commit(dataset(folder=other))
    pull = repo.open_pull(PATCH | dataset("1.0.1", relabelled(), other)).approve("ada")
    pull.push(dataset("1.0.1", relabelled(1), other))
    assert {finding["dataset"] for finding in act(pull).report["findings"] if finding["level"] == "pending"} == {
        "golden-tr"
    }


@pytest.mark.parametrize("commit", [None, "f" * 40])
def test_an_approval_of_a_commit_that_is_gone_is_void(repo, act, commit):
    pull = repo.open_pull(PATCH)
    pull.review("ada", commit=commit)
    run = act(pull)
    assert run.state == "pending"
    assert "can no longer be fetched" in run.comment


def test_a_fault_of_the_server_is_not_taken_for_a_commit_that_is_gone(hub, repo, act):
    pull = repo.open_pull(PATCH)
    pull.review("ada", commit="1" * 40)
    hub.on("GET .*/reviews", lambda: hub.fail("GET .*/info/refs", 502, times=9), after=True)
    run = act(pull)
    assert (run.state, "can no longer be fetched" in run.comment) == ("error", False)


def test_an_approval_from_before_a_dataset_existed_does_not_approve_its_removal(repo, act):
    pull = repo.open_pull({"README.md": "Typo."}).approve("ada", "bo")
    new = dataset(folder="eval/datasets/new")
    repo.commit(new)
    pull.push(dict.fromkeys(new), merging=repo.tip())
    run = act(pull)
    assert run.state == "pending"
    assert "before this change was part" in run.comment


@pytest.mark.parametrize(
    ("event", "state"), [("base_ref_changed", "pending"), ("automatic_base_change_succeeded", "success")]
)
def test_a_new_base_voids_earlier_approvals_unless_github_chose_it(repo, act, event, state):
    repo.branch("stack")
    pull = repo.open_pull(PATCH, base="stack").approve("ada")
    pull.retarget("main", event)
    assert act(pull).state == state
    assert act(pull.approve("ada")).state == "success"


def test_only_a_writers_request_for_changes_blocks(repo, act):
    pull = repo.open_pull(PATCH).approve("ada")
    pull.review("stranger", "CHANGES_REQUESTED")
    assert act(pull).state == "success"
    pull.review("cy", "CHANGES_REQUESTED")
    pull.push({"README.md": "Edited."})
    run = act(pull)
    assert (run.state, run.blockers) == ("pending", {"approvals"})
    assert "`@cy` requested changes" in run.comment


def test_seats_are_filled_by_distinct_members_of_teams(hub, repo, act):
    repo.commit(ROLES)
    hub.teams = {"acme/psy": ["Ada", "bo"], "acme/ml": ["Ada"]}
    env = {"GOVBOT_TEAMS_TOKEN": hub.token(["members:read"], "teams[bot]")}
    pull = repo.open_pull(MINOR).approve("ada", "cy")
    assert act(pull, env=env).blockers == {"approvals"}
    assert act(pull.approve("bo"), env=env).state == "success"
    assert {call.path.split("/")[3] for call in hub.calls if call.token.login == "teams[bot]"} == {"orgs"}


@pytest.mark.parametrize(
    ("files", "rule"), [(ROLES, "approvals"), ({OWNERS: "* @acme/psy"}, "codeowners-approval")], ids=["role", "owner"]
)
def test_a_team_that_the_token_cannot_read_is_cannot_verify(hub, repo, act, files, rule):
    repo.commit(files)
    hub.teams = {"acme/psy": ["ada"], "acme/ml": ["bo"]}
    pull = repo.open_pull(MINOR).approve("ada", "bo")
    run = act(pull)
    assert (run.state, run.blockers) == ("pending", {rule})
    assert "cannot verify" in run.comment
    assert "GOVBOT_TEAMS_TOKEN" in run.comment
    assert act(pull, token=hub.token([*WORKFLOW, "members:read"])).state == "success"


def test_an_approval_from_outside_the_owners_is_not_enough(repo, act):
    assert act(repo.open_pull(PATCH).approve("cy")).blockers == {"codeowners-approval"}


def test_owners_come_from_the_bases_tip(repo, act):
    pull = repo.open_pull(PATCH).approve("ada")
    repo.commit({OWNERS: "* @cy"})
    assert act(pull).blockers == {"codeowners-approval"}


def test_a_new_datasets_owners_come_from_the_head(repo, act):
    pull = repo.open_pull(dataset(folder="datasets/new") | {OWNERS: BASE[OWNERS] + "/datasets/ @cy\n"})
    assert act(pull.approve("ada", "bo")).blockers == {"codeowners-approval"}
    assert act(pull.approve("cy")).state == "success"


def test_a_dataset_that_moves_needs_its_old_owners(repo, act):
    repo.commit({OWNERS: BASE[OWNERS] + "/datasets/ @cy\n"})
    pull = repo.open_pull(REMOVAL | dataset(folder="datasets/golden")).approve("cy", "root")
    assert "codeowners-approval" in act(pull).blockers
    assert act(pull.approve("ada")).state == "success"


def test_working_alone(repo, act):
    repo.commit(ALONE)
    pull = repo.open_pull(MINOR)
    assert act(pull).state == "success"
    pull.review("ada", "CHANGES_REQUESTED")
    assert act(pull).state == "pending"


def test_the_author_as_the_only_owner_needs_no_owner(repo, act):
    repo.commit({OWNERS: "* @Author"})
    assert act(repo.open_pull(PATCH).approve("cy")).state == "success"


def test_an_only_owner_who_wrote_a_commit_approves_as_owner_but_is_not_counted(repo, act):
    repo.commit({OWNERS: "* @ada"})
    pull = repo.open_pull(PATCH)
    pull.push({"notes.txt": "x"}, author="ada")
    assert act(pull).blockers == {"approvals", "codeowners-approval"}
    assert act(pull.approve("ada")).blockers == {"approvals"}
    assert act(pull.approve("cy")).state == "success"


@pytest.mark.parametrize(
    "address", ["7+Ada@users.noreply.github.com", "ada@users.noreply.github.com", "ada@users.test"]
)
@pytest.mark.parametrize("agent", ["Copilot", "helper[bot]", "nobody"])
def test_whoever_asked_an_agent_for_a_change_is_its_author(repo, act, agent, address):
    pull = repo.open_pull({}, author="Copilot")
    pull.push(PATCH, author=agent, message=f"Relabel\n\nCo-Authored-By: Ada Byron <{address}>\n")
    run = act(pull.approve("ada"))
    assert (run.state, list(run.report["datasets"][0]["approvals"]["ignored"])) == ("pending", ["ada"])
    assert act(pull.approve("bo")).state == "success"


def test_a_reviewer_whose_suggestion_was_accepted_can_approve(repo, act):
    pull = repo.open_pull({}, author="Copilot")
    pull.push(PATCH, author="cy", message="Apply suggestion\n\nCo-authored-by: ada <7+ada@users.noreply.github.com>")
    assert act(pull.approve("ada")).state == "success"


@pytest.mark.parametrize(
    ("rows", "state"), [(relabelled(), "success"), (relabelled(1), "pending")], ids=["same", "edited"]
)
def test_a_review_that_github_moved_counts_for_the_commit_that_was_seen(repo, act, rows, state):
    pull = repo.open_pull(PATCH).approve("ada")
    pull.rewrite(dataset("1.0.1", rows), onto=repo.commit({"other.txt": "x"}))
    assert act(pull).state == state
    assert act(pull.approve("ada")).state == "success"


def test_a_co_author_who_cannot_be_looked_up_is_an_error(hub, repo, act):
    pull = repo.open_pull({}, author="Copilot")
    pull.push(PATCH, message="Relabel\n\nCo-authored-by: Ada Byron <ada@users.test>")
    hub.fail("POST /api/graphql", 403, "Forbidden")
    assert act(pull.approve("ada")).state == "error"
