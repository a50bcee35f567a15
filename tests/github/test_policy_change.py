import pytest

from tests.github.sample import FOLDER, OWNERS, PATCH, ROWS, UNDERSTATED, dataset, policy

WAIVER = {"rule": "version-bump", "dataset": "golden", "reason": "Agreed.", "expires": "2999-01-01"}
NOBODY = {"major": {"count": 0}}


def test_a_change_of_policy_needs_the_old_policys_major_approvals(repo, act):
    repo.commit(policy())
    pull = repo.open_pull(policy(reviews=NOBODY)).approve("ada")
    run = act(pull)
    assert (run.state, run.blockers) == ("pending", {"policy-change"})
    assert "reviews.major.count" in run.comment
    assert act(pull.approve("cy")).state == "success"


def test_a_comment_in_the_policy_is_no_change(repo, act):
    repo.commit({".govbot.yml": "language: en\n"})
    assert act(repo.open_pull({".govbot.yml": "# Ours.\nlanguage: en\n"})).state == "success"


@pytest.mark.parametrize(
    ("later", "state"),
    [({"README.md": "x"}, "success"), (policy(pairwise={"min": 0}), "pending"), ({OWNERS: "* @author"}, "pending")],
)
def test_the_policy_and_codeowners_take_the_folders_place(repo, act, later, state):
    repo.commit(policy())
    pull = repo.open_pull(policy(pairwise={"min": 3})).approve("ada", "bo")
    pull.push(later)
    assert act(pull).state == state


def test_an_old_approval_does_not_approve_going_back_to_the_policy_of_its_day(repo, act):
    repo.commit(policy(pairwise={"min": 1}))
    pull = repo.open_pull(PATCH).approve("ada", "bo")
    pull.push(policy(pairwise={"min": 1}), merging=repo.commit(policy()))
    assert act(pull).blockers == {"policy-change"}


def test_new_owners_are_a_change_of_policy(repo, act):
    pull = repo.open_pull({OWNERS: "* @author"}, author="root").approve("ada")
    assert act(pull).blockers == {"policy-change"}
    assert act(pull.approve("bo")).state == "success"


def test_a_new_waiver_is_approved_with_the_data_that_it_covers(repo, act):
    repo.commit(policy())
    pull = repo.open_pull(UNDERSTATED | policy(waivers=[WAIVER])).approve("ada", "bo")
    assert act(pull).state == "success"
    pull.push(dataset("1.0.1", ROWS[2:]))
    assert "policy-change" in act(pull).blockers


def test_no_waiver_lifts_a_review_rule(repo, act):
    repo.commit(policy(waivers=[WAIVER | {"rule": rule} for rule in ("approvals", "codeowners-approval")]))
    assert act(repo.open_pull(PATCH)).blockers == {"approvals", "codeowners-approval"}


def test_the_first_policy_needs_two_approvals_or_an_admin_as_its_author(repo, act):
    pull = repo.open_pull(policy(reviews=NOBODY))
    run = act(pull)
    assert run.blockers == {"policy-change"}
    assert "an admin has to bypass" in run.comment
    assert act(pull.approve("ada", "bo")).state == "success"
    assert act(repo.open_pull(policy(reviews=NOBODY), author="root")).state == "success"


def test_an_admin_is_not_excused_once_there_is_a_policy(repo, act):
    repo.commit(policy())
    assert act(repo.open_pull(policy(reviews=NOBODY), author="root")).blockers == {"policy-change"}


@pytest.mark.parametrize(
    "change",
    [
        {"overrides": {}},
        {"waivers": [WAIVER]},
        {"waivers": [WAIVER | {"dataset": FOLDER}]},
        {"datasets": ["!" + FOLDER]},
        {"rules": {"approvals": "off"}},
    ],
)
def test_a_datasets_own_quorum_cannot_be_lifted_by_fewer_people(repo, act, change):
    strict = {"reviews": NOBODY, "overrides": {"golden": {"reviews": {"major": {"count": 2}}}}}
    repo.commit(policy(**strict))
    pull = repo.open_pull(policy(**strict | change))
    assert act(pull).blockers == {"policy-change"}
    assert act(pull.approve("ada", "bo")).state == "success"


@pytest.mark.parametrize(
    "change", [{"waivers": [WAIVER | {"dataset": "other"}]}, {"overrides": {"other": {"language": "tr"}}}]
)
def test_a_datasets_own_quorum_is_not_asked_about_another_dataset(repo, act, change):
    strict = {"golden": {"reviews": {"major": {"count": 2}}}}
    repo.commit(policy(reviews=NOBODY, overrides=strict))
    changed = change | {"overrides": strict | change.get("overrides", {})}
    assert act(repo.open_pull(policy(reviews=NOBODY, **changed))).state == "success"


@pytest.mark.parametrize("level", ["off", "warning"])
def test_a_first_policy_cannot_switch_off_its_own_approval(repo, act, level):
    assert act(repo.open_pull(policy(rules={"policy-change": level}))).blockers == {"policy-change"}


def test_a_rename_that_leaves_its_override_behind_waits_for_a_major_changes_approvals(repo, act):
    repo.commit(policy(overrides={"golden": {"minimums": {"rows": 60}}}) | {OWNERS: "/eval/ @ada @bo\n"})
    moved = {path.replace("/golden/", "/silver/"): text for path, text in dataset().items()}
    pull = repo.open_pull(dict.fromkeys(dataset()) | moved).approve("ada")
    run = act(pull)
    assert (run.blockers, "overrides.golden.minimums.rows" in run.comment) == ({"policy-change"}, True)
    assert act(pull.approve("bo")).state == "success"
