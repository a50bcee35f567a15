"""`govbot init`: puts a folder under govbot, in one change that passes the check."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from govbot.commands.editing.draft import Draft
from govbot.commands.init.adopt import Adoption, DraftFacts
from govbot.commands.init.owners import parse_owner
from govbot.commands.init.target_folder import expand_folders
from govbot.commands.init.workflows import add_workflows, has_workflow
from govbot.repo.repository import Repository
from govbot_rules.report import Report


class InitResult(Struct, frozen=True, kw_only=True):
    """What `init` wrote, and what is left for a person to do."""

    datasets: Sequence[Adoption]
    written: Mapping[str, bool]  # each file's path, and whether it existed before
    report: Report  # what `govbot check` now says
    notes: Sequence[str]  # what to review in CODEOWNERS and the policy
    has_check_workflow: bool
    lacks_address: bool  # whether the workflows have a placeholder where govbot's address belongs


def init(
    repository: Repository,
    folders: Sequence[Path] = (),
    *,
    owners: Sequence[str] = (),
    solo: bool = False,
    forks: bool = False,
    tags: bool = False,
    action: str | None = None,
    language: str | None = None,
    base: str | None = None,
) -> InitResult:
    """Writes the manifest, card, policy, CODEOWNERS lines and workflows that are missing: all of them or none."""
    draft = Draft(repository)
    existing = draft.entries
    arguments: Sequence[Path | None] = expand_folders(folders) or [None]
    lacks_address = add_workflows(draft, forks=forks, tags=tags, action=action)
    handles, facts = list(map(parse_owner, owners)), DraftFacts(draft)
    adoptions: dict[str, Adoption] = {}  # by folder, which two arguments may both name
    for argument in arguments:
        adoption = Adoption(draft, argument, base, facts)
        if adoptions.setdefault(adoption.folder, adoption) is adoption:
            report = adoption.write(handles, solo=solo, language=language)
    notes = (note for adoption in adoptions.values() for note in adoption.notes)
    draft.save()
    return InitResult(
        datasets=list(adoptions.values()),
        written={path: path in existing for path in sorted(draft.written)},
        report=report,
        notes=list(dict.fromkeys(notes)),
        has_check_workflow=has_workflow("check", draft),
        lacks_address=lacks_address,
    )
