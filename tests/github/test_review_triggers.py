"""Pull requests that edit the workflow by which a review starts govbot."""

import pytest

from tests.github.sample import PATCH
from tests.github.test_action_yml import WORKFLOWS

PATH, SIGNAL = ".github/workflows/govbot-signal.yml", WORKFLOWS["govbot-signal.yml"]
REVIEWS = "  pull_request_review:\n    types: [submitted, dismissed]\n"


def edited(old, new):
    assert old in SIGNAL
    return {PATH: SIGNAL.replace(old, new)}


DISABLING = {
    "deleted": {PATH: None},
    "another suffix": {PATH: None, f"{PATH}.off": SIGNAL},
    "another name": edited("name: govbot-signal", "name: signal"),
    "no trigger": edited(REVIEWS, ""),
    "no dismissals": edited(", dismissed", ""),
    "if": edited("  signal:\n", "  signal:\n    if: false\n"),
    "environment": edited("  signal:\n", "  signal:\n    environment: manual\n"),
    "no runner": edited("ubuntu-latest", "nowhere"),
    "unknown key": edited("permissions", "permission"),
    "not YAML": {PATH: SIGNAL + "]["},
    "empty": {PATH: ""},
}
HONEST = {
    "comment": {PATH: f"# Starts govbot.\n{SIGNAL}"},
    "moved": {PATH: None, ".github/workflows/signal.yaml": SIGNAL},
    "newer runner": edited("ubuntu-latest", "ubuntu-26.04"),
    "every type": edited(REVIEWS, "  pull_request_review:\n"),
    "timeout": edited("minutes: 5", "minutes: 2"),
    "another workflow": {".github/workflows/test.yml": "on: push\n"},
}


@pytest.fixture
def public(repo):
    repo.commit({PATH: SIGNAL, ".github/workflows/govbot-forks.yml": WORKFLOWS["govbot-forks.yml"]})
    return repo


@pytest.mark.parametrize("edit", DISABLING)
def test_a_disabled_signal_fails_a_change_whose_reviews_count(public, act, edit):
    run = act(public.open_pull(PATCH | DISABLING[edit], fork=True).approve("ada"), "workflow_run")
    assert (run.state, run.blockers) == ("failure", {"policy-change"})
    assert PATH in run.comment


@pytest.mark.parametrize("edit", HONEST)
def test_a_signal_that_still_works_costs_nothing(public, act, edit):
    assert act(public.open_pull(PATCH | HONEST[edit], fork=True).approve("ada"), "workflow_run").state == "success"


def test_the_way_out_is_to_put_it_back_and_change_it_alone(public, act):
    pull = public.open_pull(PATCH | {PATH: None}).approve("ada")
    pull.push({PATH: SIGNAL})
    assert act(pull, "workflow_run").state == "success"
    assert act(public.open_pull({PATH: None}), "workflow_run").state == "success"


def test_a_branch_from_before_the_signal_has_not_removed_it(repo, act):
    pull = repo.open_pull(PATCH | HONEST["another workflow"]).approve("ada")
    repo.commit({PATH: SIGNAL})
    assert act(pull, "workflow_run").state == "success"


def test_a_lower_layer_cannot_disable_it(public, act):
    assert act(public.open_pull({PATH: None}).stack(PATCH).approve("ada"), "workflow_run").state == "failure"


@pytest.mark.parametrize(("old", "new", "state"), [(REVIEWS, "", "failure"), ("govbot@main", "govbot@v2", "success")])
def test_the_workflow_of_a_private_repository_is_held_to_the_same(repo, act, old, new, state):
    path, workflow = ".github/workflows/govbot.yml", WORKFLOWS["govbot.yml"]
    repo.commit({path: workflow})
    assert act(repo.open_pull(PATCH | {path: workflow.replace(old, new)}).approve("ada")).state == state
