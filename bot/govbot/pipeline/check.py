"""The pipeline behind the command, the Action, the App and the Python API.

`examine` reads the datasets, and `conclude` runs the rules and builds the report.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from govbot.dataset.folder import Folder
from govbot.pipeline.results_routing import assign_base_results, assign_results, unchanged_among
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree
from govbot.results.files import ResultFiles
from govbot.results.supplied import Supplied
from govbot.scope.change import Scope, scope_of_audit, scope_of_change
from govbot.scope.hints import repository_hints
from govbot.scope.policy import all_waivers
from govbot.scope.reviewers import policy_approvals
from govbot_rules.case import Case
from govbot_rules.checks import registry
from govbot_rules.core.findings import LEVELS, Finding, Level, RuleId, verdict_of
from govbot_rules.core.text import code
from govbot_rules.engine import covers, judge, judge_dataset, rules_for, summarise
from govbot_rules.facts.dataset import DatasetFacts, ReleaseTag
from govbot_rules.report import Approvals, Report
from govbot_rules.review.cases import DatasetReview, Ownership, PolicyReview
from govbot_rules.review.quorum import approvals_needed

if TYPE_CHECKING:
    from govbot.dataset.versions import DatasetRows
    from govbot.pipeline.facts import Subject

# Finds a dataset's results in a workflow artifact, given its name and the names of all datasets.
Artifact = Callable[[str, Collection[str]], ResultFiles | None]
# The same for the base's results, given the base's folder too.
BaseArtifact = Callable[[Folder, str, Collection[str]], ResultFiles | None]


class Request(Struct, frozen=True, kw_only=True):
    """What to check."""

    base: str | None = None  # the base branch's tip; by default, the default branch
    trunk: str | None = None  # for a stacked pull request, the tip of the stack's base
    head: str | Tree | None = None  # by default, the working tree
    merge_base: str | None = None  # if given, the repository needs no history
    results: Sequence[Supplied] = ()
    artifact: Artifact | None = None
    base_results: Sequence[Supplied] = ()
    base_artifact: BaseArtifact | None = None
    pull_request: int | None = None
    policy_file: Path | None = None
    rows_only: bool = False  # for a command that needs the diff, the counts and the card, and no verdict
    root_name: str | None = None  # the name of a dataset at the root; by default, the checkout's
    gather: "Callable[[Subject], tuple[DatasetFacts, DatasetRows]] | None" = None  # for a caller that remembers facts


class Examined(Struct, frozen=True, kw_only=True):
    """One dataset that has been read. `case` has its facts, its policy and its bump."""

    case: Case
    base: Folder | None
    head: Folder | None
    names: tuple[str, ...]  # its name, then any other that a waiver may know it by
    changed: tuple[str, ...]  # its added, edited and deleted files, under either folder; none in an audit
    reading: "DatasetRows | None"  # the rows, with `keep_rows`
    for_results: bool = False  # it is checked only because results were supplied for it

    @property
    def path(self) -> str:
        return self.case.facts.folder


class Examination(Struct, frozen=True, kw_only=True):
    """Everything that was read, before any rule has run."""

    scope: Scope  # the trees, the changed paths, the governing policy and CODEOWNERS
    datasets: tuple[Examined, ...]
    today: date


class Reviewed(Struct, frozen=True, kw_only=True):
    """What the review rules found. Datasets are keyed by `Examined.path`."""

    findings: Mapping[str | None, Sequence[Finding]] = {}  # None for those about the policy
    approvals: Mapping[str | None, Approvals] = {}


def today() -> date:
    return datetime.now(UTC).date()


def check(repository: Repository, request: Request) -> Report:
    return conclude(examine(repository, request))


def examine(repository: Repository, request: Request, *, keep_rows: bool = False, audit: bool = False) -> Examination:
    """Reads the changed datasets or, for an `audit`, every dataset of the head."""
    if audit:
        scope = scope_of_audit(repository, request.head, request.policy_file, request.root_name)
    else:
        scope = scope_of_change(
            repository,
            request.base,
            request.head,
            request.merge_base,
            request.policy_file,
            request.root_name,
            request.trunk,
        )
    supplied = assign_results(request.results, scope)
    unchanged = unchanged_among(supplied, scope)
    pairs = [*scope.pairs, *unchanged]
    base_supplied = assign_base_results(request.base_results, scope, pairs)
    all_names = set(map(scope.name_of, scope.datasets))

    def artifact(name: str) -> ResultFiles | None:
        return request.artifact(name, all_names) if request.artifact else None

    def base_artifact(base: Folder | None) -> ResultFiles | None:
        if base and request.base_artifact:
            return request.base_artifact(base, scope.name_of(base.path), all_names)
        return None

    def examine_dataset(base: Folder | None, head: Folder | None) -> Examined:
        # Most pull requests touch no dataset, and so need none of the code that reads one.
        from govbot.pipeline.facts import Subject, gather

        folders = [folder.path for folder in (head, base) if folder]
        names = scope.waiver_names(folders)
        subject = Subject(
            name=names[0],
            base=base,
            head=head,
            policy=scope.policy_for(*folders, renamed=base is not None and base.path not in scope.datasets),
            supplied=supplied.get(folders[0]),
            artifact=partial(artifact, names[0]),
            base_supplied=base_supplied.get(folders[0]),
            base_artifact=partial(base_artifact, base),
            tip=scope.tip,
            tip_version=None if audit else scope.tip_version(base, head),
            pull_request=request.pull_request,
            merged=scope.with_upstream_changes,
            rows_only=request.rows_only,
            fingerprinted=audit,
            audited_on=today() if audit else None,
        )
        facts, reading = (request.gather or gather)(subject)
        return Examined(
            case=Case(_with_history(facts, head, scope) if head else facts, subject.policy),
            base=base,
            head=head,
            names=names,
            changed=tuple(path for folder in dict.fromkeys(folders) for path in scope.touched.get(folder, ())),
            reading=reading if keep_rows else None,
            for_results=(base, head) in unchanged,
        )

    return Examination(scope=scope, datasets=tuple(starmap(examine_dataset, pairs)), today=today())


def _with_history(facts: DatasetFacts, head: Folder, scope: Scope) -> DatasetFacts:
    """The facts, with what only other commits show: in an audit the version's tag, else results older than the rows."""
    from govbot.results.committed import rows_edited_since

    if scope.is_audit:
        return replace(facts, tag=_release_tag(head, scope)) if facts.fingerprint else facts
    if facts.results.stale or not facts.results.paths:
        return facts
    outdated = rows_edited_since(facts.results.paths, head, [scope.base, scope.tip])
    return replace(facts, results=replace(facts.results, outdated=outdated))


def _release_tag(head: Folder, scope: Scope) -> ReleaseTag | None:
    from govbot.dataset.releases import Releases, tag_prefixes

    if not (head.readable_card and head.readable_card.version):
        return None
    name = tag_prefixes(scope.datasets, scope.root_name)[head.path] + head.readable_card.version
    commit = head.tree.repository.find_commit(f"refs/tags/{name}")
    return ReleaseTag(name, commit, Releases(head, scope.governing.globs).fingerprint_at(commit)) if commit else None


def conclude(examination: Examination, reviewed: Reviewed | None = None) -> Report:
    """Runs the rules and builds the report. Without `reviewed`, the review rules are listed as not checked."""
    scope, reviews = examination.scope, reviewed or Reviewed()
    by_rule: dict[tuple[Level, str, str, RuleId], list[Finding]] = defaultdict(list)
    for finding in _findings(examination, reviews):
        by_rule[finding.level, finding.dataset or "", finding.folder or "", finding.rule].append(finding)
    rule_ids = list(registry())
    order = sorted(by_rule, key=lambda key: (LEVELS.index(key[0]), *key[1:3], rule_ids.index(key[3])))
    findings = [finding for key in order for finding in by_rule[key]]
    not_checked: list[RuleId] = []
    if reviewed is None and not scope.is_audit:
        review_rules = rules_for(DatasetReview) + (rules_for(PolicyReview) if scope.policy_changes else [])
        not_checked = [rule.id for rule in review_rules]
    notes, summaries = list(repository_hints(scope)), []
    for dataset in examination.datasets:
        case = dataset.case
        needed = approvals_needed(case.policy.reviews, case.bump.level) if dataset.changed else None
        summaries.append(summarise(case, reviews.approvals.get(dataset.path, needed)))
        notes += (f"{code(case.facts.name)}: {hint}" for hint in case.facts.hints)
    return Report(
        verdict=verdict_of(findings),
        not_checked=tuple(not_checked),
        notes=tuple(notes),
        findings=tuple(findings),
        datasets=tuple(summaries),
        policy_changes=scope.policy_changes,
        policy_approvals=reviews.approvals.get(None) or policy_approvals(scope),
    )


def _findings(examination: Examination, reviews: Reviewed) -> Iterator[Finding]:
    """Every finding, with the policy's levels and waivers applied."""
    scope, today = examination.scope, examination.today
    policy, owners = scope.governing.policy, scope.owners
    for dataset in examination.datasets:
        yield from judge_dataset(dataset.case, today, dataset.names, unchanged=dataset.for_results)
        yield from reviews.findings.get(dataset.path, ())
    policies = {dataset.path: dataset.case.policy for dataset in examination.datasets}
    for folder in scope.need_owners:
        name = scope.name_of(folder.path)
        dataset_policy = policies.get(folder.path) or scope.policy_for(folder.path)
        ownership = Ownership(
            folder=folder.path,
            paths=folder.paths,
            owners=owners.rules,
            owners_path=owners.path,
            required=dataset_policy.codeowners.required,
        )
        yield from judge(ownership, dataset_policy, today, [name], folder.path)
    lapsed = [
        waiver
        for waiver in dict.fromkeys(all_waivers(policy))
        if waiver.expires < today
        and waiver not in scope.governing.dropped_waivers
        and (
            scope.is_audit
            or scope.policy_changes
            or any(covers(waiver, dataset.names) for dataset in examination.datasets)
        )
    ]
    yield from judge(replace(scope.outside_datasets, expired_waivers=lapsed), policy, today)
    yield from reviews.findings.get(None, ())
