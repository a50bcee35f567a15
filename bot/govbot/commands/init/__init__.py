"""`govbot init`: puts a folder under govbot, in one change that passes the check."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from govbot.commands.editing.draft import Draft
from govbot.commands.init.adopt import Adoption
from govbot.commands.init.owners import parse_owner
from govbot.commands.init.workflows import add_workflows, has_workflow
from govbot.repo.repository import Repository
from govbot_rules.core.findings import Finding
from govbot_rules.report import Report


class InitResult(Struct, frozen=True, kw_only=True):
    """What `init` wrote, and what is left for a person to do."""

    name: str
    folder: str
    written: Mapping[str, bool]  # each file's path, and whether it existed before
    proposed: Mapping[str, Any]  # the manifest keys that were guessed from the data
    report: Report  # what `govbot check` now says
    findings: Sequence[Finding]  # those of the report that are about this dataset
    notes: Sequence[str]  # what to review in CODEOWNERS and the policy
    has_check_workflow: bool


def init(
    repository: Repository,
    folder: Path | None = None,
    *,
    owners: Sequence[str] = (),
    solo: bool = False,
    forks: bool = False,
    language: str | None = None,
    base: str | None = None,
) -> InitResult:
    """Writes the manifest, card, policy, CODEOWNERS lines and workflows that are missing: all of them or none."""
    draft = Draft(repository)
    existing = set(draft.entries)
    adoption = Adoption(draft, folder, base)
    add_workflows(draft, forks=forks)
    report = adoption.write([parse_owner(owner) for owner in owners], solo=solo, language=language)
    draft.save()
    return InitResult(
        name=adoption.name,
        folder=adoption.folder,
        written={path: path in existing for path in sorted(draft.written)},
        proposed=adoption.proposed,
        report=report,
        findings=adoption.findings_in(report),
        notes=[*adoption.notes, *adoption.policy_editor.notes],
        has_check_workflow=has_workflow("check", draft),
    )
