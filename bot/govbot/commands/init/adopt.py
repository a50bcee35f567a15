"""Writes a dataset's files into a draft, and checks the draft until it passes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from govbot.base.errors import CannotRun
from govbot.commands.dataset_choice import readable
from govbot.commands.editing.document import Document
from govbot.commands.editing.draft import Draft
from govbot.commands.editing.yaml_edits import add
from govbot.commands.fix.repair import FixOptions, repair, with_card
from govbot.commands.init.card import write_card
from govbot.commands.init.manifest import manifest_lines, propose
from govbot.commands.init.owners import give_owners, own_the_rest
from govbot.commands.init.policy import PolicyFile
from govbot.commands.init.target_folder import folder_to_adopt
from govbot.commands.init.trial import Trial
from govbot.commands.init.workflows import add_workflows
from govbot.dataset.discovery import dataset_name, find_datasets, folder_in
from govbot.dataset.folder import Folder
from govbot.pipeline.check import Examined, conclude, today
from govbot.repo.trees import Tree
from govbot.scope.codeowners import owners_at
from govbot_rules.case import Case
from govbot_rules.core.filenames import MANIFEST_FILE
from govbot_rules.core.findings import BLOCKING, Finding
from govbot_rules.core.text import code
from govbot_rules.report import Report
from govbot_rules.review.codeowners import LOCATIONS


class Adoption:
    def __init__(self, draft: Draft, argument: Path | None, base: str | None) -> None:
        self.draft, self.policy = draft, PolicyFile(draft)
        self.folder = folder_to_adopt(argument, draft, self.policy.policy)
        self.name = dataset_name(self.folder, draft.repository.root.name)
        self.proposed: dict[str, Any] = {}
        self.notes: list[str] = []
        self._trial = Trial(draft, self.folder, base)

    def write(self, owners: Sequence[str], *, solo: bool, forks: bool, language: str | None) -> Report:
        """Returns what `check` will say."""
        self.policy.govern(self.folder)
        if solo:
            self.policy.work_alone()
        if language:
            self.policy.add(["language"], language, "The language of the cards.")
        add_workflows(self.draft, forks=forks)
        self._write_manifest()
        listed = self._write_owners(owners)
        dataset = self._trial.dataset(self._now(), self.name)
        if language:
            policy = dataset.case.policy.model_copy(update={"language": language})
            dataset = replace(dataset, case=Case(dataset.case.facts, policy))
        self._write_card(dataset, listed)
        return self._pass()

    def _now(self) -> Folder:
        return folder_in(self.draft, self.folder, [self.policy.policy.datasets]) or Folder(self.draft, self.folder)

    def _write_manifest(self) -> None:
        folder, repository = self._now(), self.draft.repository
        base = Tree(repository, self._trial.base and repository.commit(self._trial.base))
        path = folder.at(MANIFEST_FILE)
        # One that only says how to read the files, as with `encoding`, was written to get this far.
        if folder.has_manifest and (path in base or folder.manifest.model_fields_set & {"id", "text", "axes"}):
            return
        proposal = propose(folder)
        self.proposed = proposal.keys
        if folder.has_manifest:
            document = self.draft.document(path)
            for key, value in proposal.keys.items():
                add(document, [key], value)
        else:
            document = Document("".join(f"{line}\n" for line in manifest_lines(proposal)).encode(), path)
        self.draft.put(document)

    def _write_owners(self, owners: Sequence[str]) -> list[str]:
        folder, policy = self._now(), self.policy.policy
        required = policy.for_dataset(self.name).codeowners.required
        paths = [*folder.paths, folder.at("card.md")]
        if not self.folder:
            own_the_rest(self.draft, owners)
        listed = give_owners(self.draft, self.folder, paths, [*(owners if self.folder else ()), *required], ())
        if not set(LOCATIONS).isdisjoint(self.draft.written):
            # Once CODEOWNERS changes, every dataset must have owners.
            file = owners_at(self.draft).path
            for other in find_datasets(self.draft, [policy.datasets]).values():
                before = self.draft.document(file).text
                required = policy.for_dataset(
                    dataset_name(other.path, self.draft.repository.root.name)
                ).codeowners.required
                give_owners(self.draft, other.path, other.paths, required, listed)
                if self.draft.document(file).text != before:
                    self.notes.append(f"See that CODEOWNERS is right for {code(other.path)}, which lacked owners too.")
        return listed

    def _write_card(self, dataset: Examined, owners: list[str]) -> None:
        assert dataset.head and dataset.case.facts.head
        readable(dataset.case.facts.head)
        write_card(self.draft, dataset.head, self.name, dataset.case, owners, str(today()))
        folder = self._now()
        assert folder.card
        repair(
            self.draft,
            replace(dataset, head=folder, case=with_card(dataset.case, folder.card)),
            FixOptions(day=today()),
        )

    def _pass(self) -> Report:
        examination = self._trial.examine()
        report = conclude(examination)
        if (examination.scope.governing.first or not self._trial.base) and self.policy.ease(self.findings_in(report)):
            report = conclude(self._trial.examine())
        # What a branch does to a dataset that is governed already is its author's to answer for.
        if any(own.path == self.folder and _is_an_edit(own.case) for own in examination.datasets):
            return report
        # The root's name is the checkout's, which differs from clone to clone.
        if self.policy.waive(self._blocking(report), self.name if self.folder else ".", today()):
            report = conclude(self._trial.examine())
        for finding in self._blocking(report):
            if finding.rule != "deletion-reason":
                raise CannotRun(f"The change would not pass, so no file was written. {finding.message} {finding.fix}")
        return report

    def _blocking(self, report: Report) -> list[Finding]:
        return [own for own in self.findings_in(report) if own.level in BLOCKING]

    def findings_in(self, report: Report) -> list[Finding]:
        return [own for own in report.findings if own.folder == (self.folder or ".")]


def _is_an_edit(case: Case) -> bool:
    base = case.facts.base
    return bool(base and base.card and base.has_manifest) and case.bump.required != "none"
