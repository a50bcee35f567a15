"""`govbot fix`: sets the version, date, figures and changelog entry that a change needs, and updates its manifest."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from govbot.base.errors import CannotRun
from govbot.commands.dataset_choice import require_readable
from govbot.commands.editing.draft import Draft
from govbot.commands.fix.conflicts import Conflicts
from govbot.commands.fix.merge import Clash
from govbot.commands.fix.new_entry import FixOptions
from govbot.commands.fix.repair import edit_manifest, repair
from govbot.dataset.discovery import containing_dataset
from govbot.pipeline.check import Examined, Request, examine
from govbot.repo.repository import Repository
from govbot_rules.case import Case
from govbot_rules.checks import deletion_reason
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, some
from govbot_rules.engine import judge_dataset
from govbot_rules.facts.cards import is_reason

_MANIFEST_ROUNDS = 5  # one for each kind of edit, since each may bring the next to light


class FixedDataset(Struct, frozen=True, kw_only=True):
    """What `fix` did to one dataset's card."""

    name: str  # or its path, if another dataset has that name too
    has_card: bool  # without one, nothing can be fixed
    edits: tuple[str, ...] = ()  # in words, such as "version 1.0.0 → 1.1.0"
    remaining: tuple[Finding, ...] = ()  # what only a person can supply


class FixResult(Struct, frozen=True):
    """Each changed dataset, and the files that were written, by their paths from the repository's root."""

    datasets: tuple[FixedDataset, ...]
    written: tuple[str, ...]
    conflicts: Conflicts  # what it did in a merge, rebase or cherry-pick


def fix(
    repository: Repository, *, base: str | None = None, reason: str | None = None, pull_request: int | None = None
) -> FixResult:
    """Updates the card of every dataset that differs from the base. It writes all the files or none.

    In a merge, rebase or cherry-pick it first merges the datasets' files, and stages what it resolves.
    """
    if reason is not None and not is_reason(reason):
        raise CannotRun(f"`--reason` is empty or a placeholder: {code(reason)}. Say why the rows were removed.")
    draft, conflicts = Draft(repository), Conflicts(repository, base)
    conflicts.resolve(draft)
    fixed = fix_cards(draft, Request(base=base, pull_request=pull_request), reason, conflicts.clashes)
    conflicts.save(draft)
    return FixResult(fixed, tuple(draft.written), conflicts)


def fix_cards(
    draft: Draft, request: Request, reason: str | None, clashes: Sequence[Clash] = ()
) -> tuple[FixedDataset, ...]:
    """Edits, in the draft alone, the manifest and card of each dataset that differs from the base and has no clash."""
    followed = defaultdict[str, list[str]](list)  # by dataset, what its manifest was edited for
    for rounds_left in range(_MANIFEST_ROUNDS, -1, -1):
        examination = examine(draft.repository, replace(request, head=draft, rows_only=True, pull_request=None))
        changed = [dataset for dataset in examination.datasets if dataset.head and dataset.changed]
        clashing = {containing_dataset(clash.path, examination.scope.datasets) for clash in clashes}
        changed = [dataset for dataset in changed if dataset.path not in clashing]
        behind = [dataset for dataset in changed if dataset.case.facts.manifest_edits]
        if not (behind and rounds_left):
            break
        for dataset in behind:
            followed[dataset.path] += edit_manifest(draft, dataset.case)
    losing_rows = [dataset.path for dataset in changed if deletion_reason.losses(dataset.case.facts)]
    fixed = []
    for dataset in changed:
        # The reason goes to the datasets that lose rows, or to all of them if none does.
        gets_reason = dataset.path in losing_rows or not losing_rows
        options = FixOptions(examination.today, reason if gets_reason else None, request.pull_request)
        result = _fix_dataset(draft, dataset, examination.scope.label_of(dataset.path), options)
        if causes := dict.fromkeys(followed[dataset.path]):
            result = replace(result, edits=(f"`dataset.yml` ({some(causes, joiner='; ')})", *result.edits))
        fixed.append(result)
    return tuple(fixed)


def _fix_dataset(draft: Draft, dataset: Examined, name: str, options: FixOptions) -> FixedDataset:
    case = dataset.case
    assert case.facts.head
    require_readable(case.facts.head)
    if not case.card:
        return FixedDataset(name=name, has_card=False, remaining=_remaining("card-complete", case, dataset, options))
    case, edits = repair(draft, dataset, options)
    remaining = _remaining("deletion-reason", case, dataset, options)
    return FixedDataset(name=name, has_card=True, edits=edits, remaining=remaining)


def _remaining(rule: str, case: Case, dataset: Examined, options: FixOptions) -> tuple[Finding, ...]:
    """What the rule still asks for, unless it is off or waived."""
    findings = judge_dataset(case, options.day, dataset.names, only=[rule])
    return tuple(finding for finding in findings if finding.level != "notice")
