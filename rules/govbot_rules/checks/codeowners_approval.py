from collections import defaultdict
from collections.abc import Iterable, Iterator

from govbot_rules.core.findings import Finding, Rule
from govbot_rules.core.text import code
from govbot_rules.review.codeowners import CodeOwners
from govbot_rules.review.quorum import BYPASS, handles, how_to_verify
from govbot_rules.review.reviews import Ballot, People, circle

RULE = Rule(
    id="codeowners-approval",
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
)


def review(
    changed: Iterable[str], base: CodeOwners, head: CodeOwners, ballot: Ballot, people: People
) -> Iterator[Finding]:
    for_owners = defaultdict(list)
    for path in changed:
        for_owners[base.owners(path) or head.owners(path)].append(path)
    for_owners.pop((), None)  # `codeowners-coverage` reports these
    named_approvers = {f"@{login.lower()}" for login in ballot.approved}
    for owners, paths in for_owners.items():
        if named_approvers & {owner.lower() for owner in owners}:
            continue
        entitled = circle(owners, people)
        if entitled.within([people.author]) or any(login in entitled for login in ballot.approved):
            continue
        # Anyone can put a name on a commit, so it excuses nobody. It must not bar the last owner either.
        authors_own = any(login in entitled for login in ballot.by_commit_authors)
        if authors_own and entitled.within([people.author, *people.commit_authors]):
            continue
        fix = f"Ask one of them to approve. {BYPASS}"
        message = f"needs the approval of a code owner: {handles(owners)}."
        if entitled.unverified:
            message += f" govbot cannot verify {handles(entitled.unverified)}."
            fix = f"{how_to_verify(entitled.unverified)} Then ask an owner to approve. {BYPASS}"
        for path in paths:
            yield RULE.finding("pending", f"{code(path)} {message}", fix, subject=path, path=path)
