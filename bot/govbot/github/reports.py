"""Fetches a pull request or a merge queue entry, and returns its report. Nothing here writes to GitHub."""

from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from govbot.dataset.folder import Folder
from govbot.fetch.mirror import Mirror
from govbot.fetch.prefetch import likely_blobs
from govbot.fetch.remotes import remotes_of
from govbot.github.artifacts import Artifacts
from govbot.github.client import Client
from govbot.github.fix_offer import with_fix_offer
from govbot.github.people import PullPeople
from govbot.github.pulls import Pull, load_pull
from govbot.github.review_triggers import unheard_reviews
from govbot.github.workflow_files import hears_commands
from govbot.pipeline.check import Examination, Examined, Request, Reviewed, conclude, examine
from govbot.pipeline.reviews import review
from govbot.pipeline.same_change import Four
from govbot.repo.remotes import url_of
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree
from govbot_rules.engine import judge
from govbot_rules.facts.repository import RepositoryFacts
from govbot_rules.report import Report


class Setup(Struct, frozen=True):
    """What differs between the places where govbot runs: the Action, the App and `govbot check --pr`."""

    cache: Path  # for one repository's git objects; it may be kept, but serves one check at a time
    checkout: Repository | None = None  # objects that it has need not be fetched
    server_url: str | None = None
    run_url: str | None = None  # what the status links to where there is no comment
    results: tuple[str, ...] = ()  # as given to `--results`
    base_results: tuple[str, ...] = ()  # as given to `--base-results`
    lfs_elsewhere: bool = True  # whether the base's `.lfsconfig` may name another host
    by_workflow: bool = True  # whether a review reaches govbot only through a workflow, unlike in the App
    by_comment: bool = False  # whether a comment started this workflow
    by_push: bool = False  # whether a push or a schedule did, so that the pull request's own runs may overlap with it
    app_may_push: bool = False  # whether the App has been given write access to contents


class Entry(Struct, frozen=True):
    """One pull request's place in a merge queue: the change from `base` to `head`."""

    base: str
    head: str
    number: int | None  # the pull request's, unless GitHub has deleted the entry's branch
    merged: str | None = None  # the pull request's head, if the entry is a merge commit


def open_mirror(client: Client, clone_url: str | None, setup: Setup) -> AbstractContextManager[Mirror]:
    """Opens the mirror of the client's repository in `setup.cache`."""
    origin = url_of(setup.checkout, "origin") if setup.checkout else None
    remotes = remotes_of(client.name, client.credentials.api_url, clone_url, setup.server_url, origin)
    return closing(
        Mirror(setup.cache, remotes, client.credentials, client.retrier, setup.checkout, setup.lfs_elsewhere)
    )


def fetch_change(client: Client, mirror: Mirror, pull: Pull, request: Request) -> Request:
    """Fetches a pull request's commits, and returns the request with them filled in."""
    local_commits = bool(request.base or request.head)
    trunk = f"refs/heads/{pull.trunk}" if pull.is_open and pull.trunk != pull.branch else None
    # A merged pull request no longer differs from its branch, so it is compared with the base that it had.
    base = f"refs/heads/{pull.branch}" if pull.is_open else pull.base_commit
    mirror.fetch_pull(base, pull.head, full_history=local_commits, trunk=trunk)
    return replace(
        request,
        base=request.base or mirror.tip,
        trunk=mirror.trunk if trunk else None,
        head=request.head or pull.head,
        merge_base=None if local_commits else mirror.merge_base(mirror.tip, pull.head),
        pull_request=pull.number,
        root_name=client.short_name,
    )


def _same_text(folders: Four[Folder], dataset: Examined) -> bool:
    """`same_hand_written_change`. It needs all of `fix`, which is loaded only if a card changed after an approval."""
    from govbot.commands.fix.hand_written import same_hand_written_change

    return same_hand_written_change(folders, dataset)


def report_on_pull(client: Client, pull: Pull, setup: Setup, request: Request) -> Report:
    """A pull request's report. A `base` or `head` in `request` is a local commit to use in place of its own."""
    with open_mirror(client, pull.clone_url, setup) as mirror:
        request = fetch_change(client, mirror, pull, request)
        examination, cautions = _examine(client, mirror, request, pull.head)
        reviewed = review(examination, mirror, PullPeople(client, pull, mirror.tip), _same_text)
        if setup.by_workflow and reviewed.approvals:
            reviewed = _with_trigger_findings(reviewed, examination, mirror)
        report = replace(conclude(examination, reviewed), cautions=tuple(cautions))
        if pull.from_fork or not pull.is_open or pull.head_branch == pull.default_branch:
            return report
        trunk_tree = examination.scope.trunk
        return with_fix_offer(
            report, examination, lambda: hears_commands(trunk_tree) if setup.by_workflow else setup.app_may_push
        )


def report_on_entry(client: Client, mirror: Mirror, entry: Entry, request: Request) -> Report:
    """The report of a merge queue entry that the mirror has fetched. Reviews are not checked in the queue."""
    artifact_commit = load_pull(client, entry.number).head if entry.number else entry.merged or entry.head
    request = replace(request, base=entry.base, head=entry.head, merge_base=entry.base, pull_request=entry.number)
    examination, cautions = _examine(client, mirror, replace(request, root_name=client.short_name), artifact_commit)
    return replace(conclude(examination), cautions=tuple(cautions))


def _examine(client: Client, mirror: Mirror, request: Request, artifact_commit: str) -> tuple[Examination, list[str]]:
    """Runs all but the review rules, with results from `artifact_commit`'s artifacts. Also returns cautions."""
    if request.merge_base and isinstance(request.head, str):
        commits = request.base, request.merge_base, request.head
        trees = {commit: Tree(mirror.repository, commit) for commit in commits}
        mirror.blobs(likely_blobs(*(trees[commit] for commit in commits)))
    with ExitStack() as cleanup:
        artifacts = Artifacts(client, mirror, artifact_commit, cleanup)
        request = replace(request, artifact=artifacts.results_for, base_artifact=artifacts.base_results_for)
        return examine(mirror.repository, request), artifacts.cautions


def _with_trigger_findings(reviewed: Reviewed, examination: Examination, mirror: Mirror) -> Reviewed:
    """Adds a finding for each workflow whose change would stop a review from starting govbot."""
    scope, fork = examination.scope, examination.scope.base
    if scope.trunk is not scope.tip:
        # In a stack, the layers below are part of the merge that GitHub takes the workflows from.
        fork = Tree(mirror.repository, mirror.merge_base(mirror.trunk, mirror.tip))
    facts = RepositoryFacts(lost_review_triggers=unheard_reviews(scope.trunk, fork, scope.head))
    findings = [*reviewed.findings.get(None, ()), *judge(facts, scope.policy_reviewers, examination.today)]
    return replace(reviewed, findings={**reviewed.findings, None: findings})
