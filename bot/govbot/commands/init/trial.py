"""Checks a draft as `govbot check` will, even before the repository's first commit."""

from govbot.base.errors import CannotRun
from govbot.commands.editing.draft import Draft
from govbot.dataset.discovery import folder_in
from govbot.dataset.folder import Folder
from govbot.pipeline.check import Examination, Examined, Request, examine
from govbot.pipeline.facts import Subject, gather
from govbot_rules.case import Case


class Trial:
    def __init__(self, draft: Draft, folder: str, base: str | None) -> None:
        self._draft, self._folder = draft, folder
        self.base = base or self._usual_base()  # None before the first commit

    def _usual_base(self) -> str | None:
        if not self._draft.repository.find_commit("HEAD"):
            return None
        try:
            return self._draft.repository.default_base()
        except CannotRun:
            return "HEAD"

    def examine(self, *, rows_only: bool = False) -> Examination:
        return examine(self._draft.repository, Request(base=self.base, head=self._draft, rows_only=rows_only))

    def dataset(self, head: Folder, name: str) -> Examined:
        """Its rows and its card, whether or not the draft has changed them yet."""
        found = self.examine(rows_only=True)
        if own := next((own for own in found.datasets if own.head and own.path == self._folder), None):
            return own
        governing = found.scope.governing
        base, policy = folder_in(found.scope.base, self._folder, governing.globs), governing.policy.for_dataset(name)
        facts, _ = gather(Subject(name=name, base=base, head=head, policy=policy, rows_only=True))
        return Examined(case=Case(facts, policy), base=base, head=head, names=(name,), changed=(), reading=None)
