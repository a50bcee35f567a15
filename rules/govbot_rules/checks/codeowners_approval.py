from collections import defaultdict
from collections.abc import Iterator

from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding, FindingData
from govbot_rules.core.text import code
from govbot_rules.review.cases import DatasetReview
from govbot_rules.review.quorum import BYPASS, handles, how_to_verify, needs_owner
from govbot_rules.review.reviews import Ballot, Members, People, members_of


def check(review: DatasetReview) -> Iterator[Finding]:
    if not review.approvals.needed:
        return
    paths_by_owners = defaultdict(list)
    for path in review.changed:
        paths_by_owners[review.base_owners.owners(path) or review.head_owners.owners(path)].append(path)
    paths_by_owners.pop((), None)  # `codeowners-coverage` reports these
    approvers = {f"@{login.lower()}" for login in review.ballot.approved}
    for owners, paths in paths_by_owners.items():
        if approvers & {owner.lower() for owner in owners}:
            continue  # which spares the requests for the teams' members
        entitled = members_of(owners, review.people)
        if _is_satisfied(entitled, review.ballot, review.people):
            continue
        fix, caveats = "Ask one of them to approve.", []
        if entitled.unverified:
            caveats.append(f"govbot cannot verify {handles(entitled.unverified)}.")
            fix = f"{how_to_verify(entitled.unverified)} Then ask an owner to approve."
        data = FindingData(caveats=tuple(caveats), owners=owners, brief_fix=fix)
        for path in paths:
            message = needs_owner(code(path), owners)
            yield RULE.finding("pending", message, f"{fix} {BYPASS}", subject=path, path=path, data=data)


def _is_satisfied(owners: Members, ballot: Ballot, people: People) -> bool:
    """Whether an owner has approved, or the pull request's author is the only owner."""
    if owners.are_all_among([people.author]) or any(login in owners for login in ballot.approved):
        return True
    # If every owner wrote a commit, the approval of one of them counts: nobody else could give it. It is still
    # needed, since anyone can put an owner's name on a commit.
    has_approved = any(login in owners for login in ballot.by_commit_authors)
    return has_approved and owners.are_all_among([people.author, *people.commit_authors])


RULE = Rule(
    id="codeowners-approval",
    checks={DatasetReview: check},
    order=210,
    summary="Each changed file of a dataset has been approved by one of its code owners.",
    finds=(
        ("a changed file that none of its owners has approved", "pending"),
        ("its owners cannot be verified: a team that the token cannot read, or an e-mail address", "pending"),
    ),
    example="CODEOWNERS gives the dataset to `@acme/psy`, and both approvals come from outside that team.",
    remedy=(
        "Ask one of the owners that the base branch names (the head's, where the base names none). A file whose only "
        "owner is the pull request's author needs no approval, and `count: 0` skips the rule."
    ),
    headline="{n} files await an owner's approval.",
    waivable=False,
)
