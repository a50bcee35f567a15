"""Layers of a native stack, and pull requests that share a status."""

from tests.github.sample import BASE, MINOR, OWNERS, PATCH, UNDERSTATED, dataset, policy, relabelled

README = {"README.md": "New.\n"}


def test_a_layer_gets_the_context_of_the_stacks_base_and_answers_for_its_own_change(repo, act):
    layer = repo.open_pull(MINOR).stack(README)
    run = act(layer)
    assert (run.state, run.report["datasets"], layer.status(f"govbot ({layer.base})")) == ("success", [], None)


def test_a_branch_on_a_branch_is_no_stack(repo, act):
    upper = repo.open_pull(PATCH, base=repo.open_pull(README).as_branch()).approve("ada")
    assert (act(upper).state, upper.status(f"govbot ({upper.base})")["state"]) == (None, "success")


def test_an_error_goes_to_the_context_of_the_stacks_base(hub, repo, act):
    hub.fail(r"GET .*/pulls/\d+$", 500, times=9)
    assert act(repo.open_pull(README).stack(PATCH)).state == "error"


def test_a_lower_layer_cannot_loosen_the_policy(repo, act):
    layer = repo.open_pull(policy(reviews={"patch": {"count": 0}})).stack(PATCH)
    assert act(layer).state == "pending"
    assert act(layer.approve("ada")).state == "success"


def test_a_lower_layer_cannot_choose_the_owners(repo, act):
    layer = repo.open_pull({OWNERS: "* @cy\n"}).stack(PATCH).approve("cy")
    assert act(layer).blockers == {"codeowners-approval"}
    assert act(layer.approve("ada")).state == "success"


def test_a_dataset_that_a_lower_layer_adds_is_governed_and_has_its_owners(repo, act):
    added = dataset(folder="suites/a") | policy(datasets=["suites/*"]) | {OWNERS: BASE[OWNERS] + "/suites/ @cy\n"}
    layer = repo.open_pull(added).stack(dataset("1.0.1", relabelled(), "suites/a"))
    assert act(layer).state == "pending"
    assert act(layer.approve("cy")).state == "success"


def test_a_layer_cannot_claim_a_version_that_the_stacks_base_has_released(repo, act):
    layer = repo.open_pull(README).stack(PATCH).approve("ada")
    repo.commit(dataset("1.0.1", relabelled(200)))
    assert "version-bump" in act(layer).blockers


def test_commits_that_a_layer_drops_are_judged_in_the_layer_above(repo, act):
    lower = repo.open_pull(README)
    harmless = lower.head
    lower.push(UNDERSTATED)
    assert act(upper := lower.stack({"notes.txt": "x"})).state == "success"
    lower.head = harmless
    lower.as_branch()
    assert (act(lower).exit, upper.status()["state"]) == (0, "failure")


def test_a_status_that_two_pull_requests_share_passes_only_if_both_do(repo, act):
    first, second = repo.open_pull(PATCH).approve("ada"), repo.open_pull({})
    second.head = first.head
    assert act(second).state == "pending"
    run = act(first)
    assert (run.state, run.outputs["verdict"]) == ("pending", "pending")
    assert "Pull request 2 has the same commit" in run.comment
    second.state = "closed"
    assert act(first).state == "success"
