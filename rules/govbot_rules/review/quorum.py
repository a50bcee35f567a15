"""Whether a ballot meets a level's count and seats, and what is missing if it does not."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from govbot_rules.config.policy import Reviews
from govbot_rules.core.bump_table import Bump
from govbot_rules.core.findings import NO_DATA, FindingData
from govbot_rules.core.text import code, count, some
from govbot_rules.report import Approvals
from govbot_rules.review.reviews import Ballot, People, members_of

BYPASS = "If nobody can approve, an admin has to bypass the check."


def empty_seats(seats: Sequence[Container[str]], approvers: Sequence[str]) -> list[int]:
    """The indices of the seats that a maximum matching leaves empty. Each approver fills at most one seat."""
    seat_of: dict[str, int] = {}

    def fill(seat: int, tried: set[str]) -> bool:
        for person in approvers:
            if person in seats[seat] and person not in tried:
                tried.add(person)
                if person not in seat_of or fill(seat_of[person], tried):
                    seat_of[person] = seat
                    return True
        return False

    return [seat for seat in range(len(seats)) if not fill(seat, set())]


def handles(names: Iterable[str]) -> str:
    """Logins and teams as a short list of @handles, for a message."""
    return some(code(name if "@" in name else f"@{name}") for name in names)


def how_to_verify(unverified: Sequence[str]) -> str:
    """The remedy for teams that cannot be read, and for owners given by e-mail address."""
    remedies = []
    if any(handle.startswith("@") for handle in unverified):
        remedies.append(
            "Give govbot a token that can read the organisation's teams (the `teams-token` input, or "
            "`GOVBOT_TEAMS_TOKEN`) and check the team's name. Naming people instead works once that is merged."
        )
    if not all(handle.startswith("@") for handle in unverified):
        remedies.append("Write the owner in CODEOWNERS as a handle, and merge that first, on its own.")
    return " ".join(remedies)


def approvals_needed(reviews: Reviews, level: Bump) -> Approvals:
    """The approvals that a level needs, and who may fill its seats."""
    needed, seats = reviews.quorum(level)
    return Approvals(needed=needed, seats={seat: reviews.roles[seat] for seat in seats})


def tally(reviews: Reviews, level: Bump, ballot: Ballot, people: People) -> Approvals:
    """The approvals that a level needs, those that were given, and the seats that are still empty."""
    _, roles = reviews.quorum(level)
    seats = [members_of(reviews.roles[role], people) for role in roles]
    empty = tuple(roles[seat] for seat in empty_seats(seats, ballot.approved))
    needed = approvals_needed(reviews, level)
    return replace(needed, approved_by=ballot.approved, empty_seats=empty, ignored=ballot.ignored)


def is_met(approvals: Approvals) -> bool:
    return len(approvals.approved_by or ()) >= approvals.needed and not approvals.empty_seats


def shortfalls(
    change: str, approvals: Approvals, ballot: Ballot, people: People
) -> Iterator[tuple[str, str, FindingData]]:
    """The message, fix and data for each thing that the reviews lack. `change` is such as "A minor change"."""
    if not is_met(approvals):
        lacking, empty = approvals.needed - len(ballot.approved), approvals.empty_seats or ()
        unverified = members_of(dict.fromkeys(chain(*approvals.seats.values())), people).unverified
        message = f"{change} needs {count(approvals.needed, 'approval')}, and has {len(ballot.approved)}"
        message += f" ({handles(ballot.approved)})." if ballot.approved else "."
        fix = f"Ask {count(max(lacking, 1), 'more person', 'more people')} with write access to approve."
        if empty:
            state = "not confirmed" if unverified else "empty"
            message += f" {'This seat is' if len(empty) == 1 else 'These seats are'} {state}: {some(map(code, empty))}."
            asked = ", and also ".join(_someone(approvals.seats[role]) for role in dict.fromkeys(empty))
            fix = f"Ask {asked} to approve. One person fills one seat."
        if empty and unverified:
            message += f" govbot cannot verify who is in {handles(unverified)}."
            fix += f" {how_to_verify(unverified)}"
        not_counted = tuple(ballot.ignored)[:5]
        if not_counted:
            reasons = (f"{handles([login])} ({ballot.ignored[login]})" for login in not_counted)
            message += f" Not counted: {some(reasons, total=len(ballot.ignored))}."
        yield message, f"{fix} {BYPASS}", FindingData(not_counted=not_counted, brief_fix=fix)
    if ballot.objecting:
        fix = "Ask them to review again and approve, or have a writer dismiss their review."
        yield f"{handles(ballot.objecting)} requested changes.", fix, NO_DATA


def needs_owner(files: str, owners: Iterable[str]) -> str:
    """The sentence that says whose approval these files await."""
    return f"{files} needs the approval of a code owner: {handles(owners)}."


def _someone(members: Sequence[str]) -> str:
    alone = len(members) == 1 and "/" not in members[0]
    return handles(members) if alone else f"one of {handles(members)}"
