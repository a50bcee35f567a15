"""Drafts a dataset's files, then checks the draft and adjusts the policy until it passes."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from govbot.base.errors import CannotRun
from govbot.commands.dataset_choice import require_readable
from govbot.commands.editing.draft import Draft
from govbot.commands.editing.yaml_edits import add_to_yaml
from govbot.commands.fix.new_entry import FixOptions
from govbot.commands.fix.repair import repair, with_head
from govbot.commands.init.card import write_card
from govbot.commands.init.manifest import manifest_lines, propose_manifest
from govbot.commands.init.owners import write_codeowners
from govbot.commands.init.policy import PolicyEditor
from govbot.commands.init.target_folder import folder_to_adopt
from govbot.dataset.discovery import dataset_at
from govbot.dataset.folder import Folder
from govbot.dataset.versions import DatasetRows
from govbot.pipeline.check import Examination, Examined, Request, conclude, examine, today
from govbot.pipeline.facts import Subject, gather
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree
from govbot.scope.change import scope_of_audit
from govbot_rules.case import Case
from govbot_rules.core.findings import BLOCKING, Finding
from govbot_rules.core.places import MANIFEST_FILE
from govbot_rules.core.text import code
from govbot_rules.facts.dataset import DatasetFacts
from govbot_rules.report import Report


class DraftFacts:
    """Remembers each dataset's facts while a draft grows, since most steps change only waivers or another dataset."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._known: dict[Hashable, DatasetFacts] = {}

    def gather(self, subject: Subject) -> tuple[DatasetFacts, DatasetRows]:
        files = tuple((path, self._draft.written.get(path)) for path in (subject.head.paths if subject.head else ()))
        policy = subject.policy.model_dump_json(exclude={"waivers", "datasets"})
        key = subject.base and subject.base.path, files, policy, subject.rows_only
        if key not in self._known:
            self._known[key] = gather(subject)[0]
        return self._known[key], DatasetRows()


class Adoption:
    """One folder being put under govbot. Every file goes into `draft`, which the caller saves."""

    def __init__(self, draft: Draft, argument: Path | None, base: str | None, facts: DraftFacts) -> None:
        self._draft, self._facts = draft, facts
        self._policy = PolicyEditor(draft)
        scope = scope_of_audit(draft.repository, draft, None, None)
        self.folder = folder_to_adopt(argument, draft, scope.datasets)
        self.name = scope.name_of(self.folder)
        self.proposed: dict[str, Any] = {}  # the manifest keys that were guessed from the data
        self.notes: list[str] = []  # what the user should review
        self._base = base or _default_base(draft.repository)

    def write(self, owners: Sequence[str], *, solo: bool, language: str | None) -> Report:
        """Drafts the policy, manifest, CODEOWNERS lines and card. Returns what `check` will say of them."""
        self._policy.include_dataset(self.folder)
        if solo:
            self._policy.require_no_approvals()
        if language:
            self._policy.add(["language"], language, "The language of the cards.")
        self._write_manifest()
        card_owners, others = write_codeowners(self._draft, self._drafted_folder(), owners)
        self.notes += [f"See that CODEOWNERS is right for {code(path)}, which lacked owners too." for path in others]
        self._write_card(card_owners, language)
        report = self._make_it_pass()
        self.notes += self._policy.notes
        return report

    def findings_in(self, report: Report) -> list[Finding]:
        """The report's findings about this dataset."""
        return [finding for finding in report.findings if finding.folder == (self.folder or ".")]

    def _blocking(self, report: Report) -> list[Finding]:
        return [finding for finding in self.findings_in(report) if finding.level in BLOCKING]

    def _drafted_folder(self) -> Folder:
        """The folder with the files drafted so far. A `Folder` caches its listing, so each step takes a new one."""
        globs = [self._policy.policy.datasets]
        return dataset_at(self._draft, self.folder, globs) or Folder(self._draft, self.folder)

    def _examine(self, *, rows_only: bool = False) -> Examination:
        request = Request(base=self._base, head=self._draft, rows_only=rows_only, gather=self._facts.gather)
        return examine(self._draft.repository, request)

    def _write_manifest(self) -> None:
        folder, repository = self._drafted_folder(), self._draft.repository
        base = Tree(repository, self._base and repository.commit(self._base))
        path = folder.at(MANIFEST_FILE)
        # A new manifest that only says how to read the files, as with `encoding`, is completed. Any other is kept.
        if folder.has_manifest and (path in base or folder.manifest.model_fields_set & {"id", "text", "axes"}):
            return
        proposal = propose_manifest(folder)
        self.proposed = proposal.keys
        self.notes += proposal.notes
        if folder.has_manifest:
            document = self._draft.document(path)
            for key, value in proposal.keys.items():
                add_to_yaml(document, [key], value)
            self._draft.put(document)
        else:
            self._draft.put_content(path, "".join(f"{line}\n" for line in manifest_lines(proposal)).encode())

    def _read_dataset(self) -> Examined:
        """The dataset's rows and card, even if nothing in its folder differs from the base yet."""
        examination = self._examine(rows_only=True)
        for dataset in examination.datasets:
            if dataset.head and dataset.path == self.folder:
                return dataset
        scope, head = examination.scope, self._drafted_folder()
        base, policy = dataset_at(scope.base, self.folder, scope.governing.globs), scope.policy_for(head.path)
        facts, _ = gather(Subject(name=self.name, base=base, head=head, policy=policy, rows_only=True))
        return Examined(case=Case(facts, policy), base=base, head=head, names=(self.name,), changed=(), reading=None)

    def _write_card(self, owners: list[str], language: str | None) -> None:
        dataset = self._read_dataset()
        case = dataset.case
        if language:
            case = Case(case.facts, case.policy.model_copy(update={"language": language}))
        assert dataset.head and case.facts.head
        require_readable(case.facts.head)
        write_card(self._draft, dataset.head, self.name, case, owners, str(today()))
        folder = self._drafted_folder()
        assert folder.card
        repair(self._draft, replace(dataset, head=folder, case=with_head(case, card=folder.card)), FixOptions(today()))

    def _make_it_pass(self) -> Report:
        """Relaxes a first policy, then waives what still blocks. Raises if that is not enough."""
        examination = self._examine()
        report = conclude(examination)
        is_first_policy = examination.scope.governing.is_first or not self._base
        if is_first_policy and self._policy.allow_existing_gaps(self.findings_in(report)):
            report = conclude(self._examine())
        if any(dataset.path == self.folder and _edits_governed_data(dataset.case) for dataset in examination.datasets):
            return report  # such findings are the branch's doing, so `init` waives none
        # A dataset at the root is named after the checkout, which differs from clone to clone.
        if self._policy.waive(self._blocking(report), self.name if self.folder else ".", today()):
            report = conclude(self._examine())
        for finding in self._blocking(report):
            if finding.rule != "deletion-reason":
                raise CannotRun(f"The change would not pass, so no file was written. {finding.message} {finding.fix}")
        return report


def _default_base(repository: Repository) -> str | None:
    """The base that `check` would use, else `HEAD`. None before the repository's first commit."""
    if not repository.find_commit("HEAD"):
        return None
    try:
        return repository.default_base()
    except CannotRun:
        return "HEAD"


def _edits_governed_data(case: Case) -> bool:
    """Whether the branch changes a dataset that had both a card and a manifest on the base."""
    base = case.facts.base
    return bool(base and base.card and base.has_manifest) and case.bump.required != "none"
