from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from govbot_rules.config.policy import Policy
from govbot_rules.engine import judge
from govbot_rules.review.cases import DatasetReview
from govbot_rules.review.codeowners import CodeOwners
from govbot_rules.review.quorum import empty_seats
from govbot_rules.review.quorum import tally as count_approvals
from govbot_rules.review.reviews import Review, count_ballot

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def review(login, state="APPROVED", **more):
    return Review(**{"login": login, "state": state, "commit": "same", "submitted": NOON} | more)


@dataclass
class People:
    reviews: list
    author: str = "Author"
    commit_authors: frozenset = frozenset({"author"})
    base_changed: datetime | None = None
    teams: dict = field(default_factory=dict)

    def permission(self, login):
        return {"stranger": "read", "hidden": None}.get(login, "write")

    def members(self, team):
        return self.teams.get(team)

    def ballot(self):
        return count_ballot(self, seen=lambda commit: commit)


@pytest.mark.parametrize(
    ("states", "approved", "objecting"),
    [
        ("APPROVED COMMENTED PENDING", True, False),
        ("CHANGES_REQUESTED COMMENTED", False, True),
        ("CHANGES_REQUESTED APPROVED", True, False),
        ("APPROVED CHANGES_REQUESTED", False, True),
        ("APPROVED DISMISSED", False, False),
        ("APPROVED APPROVED", True, False),
    ],
)
def test_a_standing_is_the_last_decisive_review(states, approved, objecting):
    ballot = People([review("ada", state) for state in states.split()]).ballot()
    assert (ballot.approved, ballot.objecting) == (("ada",) * approved, ("ada",) * objecting)


@pytest.mark.parametrize(
    ("given_review", "reason"),
    [
        (review("ci", bot=True), "bot"),
        (review("AUTHOR"), "pull request's author"),
        (review("Cy"), "one of its commits"),
        (review("stranger"), "no write access"),
        (review("hidden"), "cannot verify"),
        (review("ada", commit="edited"), "edited after"),
        (review("ada", commit="not-proposed"), "before this change"),
        (review("ada", commit=None), "no longer"),
    ],
)
def test_an_ignored_approval_has_its_reason(given_review, reason):
    ballot = People([given_review], commit_authors={"cy"}).ballot()
    assert ballot.approved == ()
    assert reason in ballot.ignored[given_review.login]


def test_an_approval_in_the_same_second_as_a_new_base_is_void():
    later = review("bo", submitted=NOON.replace(second=1))
    assert People([review("ada"), later], base_changed=NOON).ballot().approved == ("bo",)


def test_only_someone_known_to_lack_write_access_cannot_object():
    reviews = [review(login, "CHANGES_REQUESTED") for login in ("stranger", "hidden", "ada")]
    assert People(reviews).ballot().objecting == ("hidden", "ada")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.frozensets(st.sampled_from("abcde")), max_size=4))
def test_as_many_seats_are_filled_as_any_seating_would(seats):
    best = max(sum(who in seat for who, seat in zip(order, seats, strict=False)) for order in permutations("abcd"))
    assert len(seats) - len(empty_seats(seats, "abcd")) == best


def judged(people, reviews=None, level="patch", changed=(), owners=None):
    """The tally of a dataset's approvals, and the findings of the review rules."""
    policy, ballot = Policy.parse({"reviews": reviews}), people.ballot()
    approvals = count_approvals(policy.reviews, level, ballot, people)
    base, head = owners or (CodeOwners(), CodeOwners())
    facts = DatasetReview(
        level=level,
        approvals=approvals,
        ballot=ballot,
        people=people,
        changed=changed,
        base_owners=base,
        head_owners=head,
    )
    return approvals, judge(facts, policy, date.today())


def weigh(level, logins, reviews, **more):
    people = People([review(login) for login in logins], **more)
    return judged(people, reviews, level)


def test_someone_in_two_roles_moves_to_the_seat_that_only_they_can_fill():
    roles = {"roles": {"ml": ["@ada", "@bo"], "psy": ["@Ada"]}}
    assert weigh("minor", ["ada", "bo"], roles)[1] == []
    assert len(weigh("minor", ["ada", "cy"], roles)[0].empty_seats) == 1
    assert weigh("patch", ["cy"], roles)[1] == []


def test_a_seat_listed_twice_takes_two_people():
    policy = {"roles": {"ml": ["@ada", "@bo"]}, "major": {"roles": ["ml", "ml"]}}
    assert weigh("major", ["ada", "cy"], policy)[0].empty_seats == ("ml",)
    assert weigh("major", ["ada", "bo"], policy)[1] == []


def test_an_unreadable_team_matters_only_while_a_seat_is_empty():
    policy = {"roles": {"ml": ["@acme/ml", "@ada"]}}
    assert weigh("minor", ["ada", "bo"], policy)[1] == []
    [finding] = weigh("minor", ["bo", "cy"], policy)[1]
    assert finding.level == "pending"
    assert "cannot verify who is in `@acme/ml`" in finding.message
    assert "GOVBOT_TEAMS_TOKEN" in finding.fix


@pytest.mark.parametrize(
    ("base", "head", "approvers", "passes"),
    [
        ("@Ada @bo", "", ["ada"], True),
        ("@ada", "@bo", ["bo"], False),
        ("", "@bo", ["bo"], True),
        ("", "@bo", ["ada"], False),
        ("", "", [], True),
        ("@Acme/ML", "", ["ada"], True),
        ("@acme/hidden", "", ["ada"], False),
        ("@acme/hidden @acme/ml", "", ["ada"], True),
        ("@acme/empty", "", ["ada"], False),
        ("ada@example.org", "", ["ada"], False),
        ("@author", "", [], True),
        ("@acme/solo", "", [], True),
        ("@author @acme/hidden", "", [], False),
        ("@cy", "", [], False),
        ("@cy @author", "", ["cy"], True),
        ("@cy @ada", "", ["cy"], False),
        ("@cy @acme/hidden", "", ["cy"], False),
    ],
)
def test_code_owners(base, head, approvers, passes):
    teams = {"@acme/ml": {"ada"}, "@acme/solo": {"author"}, "@acme/empty": set()}
    people = People([review(login) for login in approvers], commit_authors={"author", "cy"}, teams=teams)
    owners = CodeOwners.parse(f"* {base}"), CodeOwners.parse(f"* {head}")
    _, found = judged(people, changed=["d/rows.csv"], owners=owners)
    findings = [finding for finding in found if finding.rule == "codeowners-approval"]
    assert [(finding.level, finding.subject) for finding in findings] == ([] if passes else [("pending", "d/rows.csv")])
