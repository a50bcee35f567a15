"""The least that the policy needs for a dataset to be adopted as it is."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from glob import escape
from typing import Any

from govbot.base.errors import CannotRun, Unreadable
from govbot.commands.editing.document import Document
from govbot.commands.editing.draft import Draft
from govbot.commands.editing.yaml_edits import add_to_yaml, inline_yaml
from govbot.dataset.config_files import parse_settings
from govbot_rules.config.policy import Policy
from govbot_rules.core.filenames import POLICY_FILE
from govbot_rules.core.findings import UNWAIVABLE, Finding
from govbot_rules.core.globs import selects
from govbot_rules.core.text import code

_HEADER = "# govbot's policy. Every key is optional; `govbot schema policy` lists them.\n"
_GAP_RULES = {"representation", "pairwise-minimum", "row-ids", "row-schema", "contamination"}
_WAIVED_FOR = timedelta(days=90)
_MOST_SUBJECTS = 5


class PolicyEditor:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._document = (
            draft.document(POLICY_FILE) if POLICY_FILE in draft else Document(_HEADER.encode(), POLICY_FILE)
        )
        self.policy = parse_settings(Policy, self._document.content, POLICY_FILE)
        self.notes: list[str] = []
        draft.put(self._document)

    def add(self, path: Sequence[str], value: Any, comment: str = "") -> bool:
        """False if the key is already set."""
        if not add_to_yaml(self._document, path, value, comment):
            return False
        try:
            self.policy = parse_settings(Policy, self._document.content, POLICY_FILE)
        except Unreadable:
            line = code(f"{'.'.join(path)}: {inline_yaml(value)}")
            raise CannotRun(f"govbot cannot add {line} to {code(POLICY_FILE)}. Add it, and run this again.") from None
        self._draft.put(self._document)
        return True

    def include_dataset(self, folder: str) -> None:
        if not selects(self.policy.datasets, folder):
            default = [] if "datasets" in self.policy.model_fields_set else list(self.policy.datasets)
            self.add(["datasets"], [*default, escape(folder) or "."], "The folders that are datasets.")
        if not selects(self.policy.datasets, folder):
            raise CannotRun(
                f"A `!` pattern under `datasets` in {code(POLICY_FILE)} excludes {code(folder)}. Remove it."
            )

    def require_no_approvals(self) -> None:
        for level in "patch", "minor", "major":
            self.add(["reviews", level, "count"], 0, "One person works here, so no change needs an approval.")
            if (
                self.policy.reviews.quorum(level)[1]
                and "roles" not in getattr(self.policy.reviews, level).model_fields_set
            ):
                self.add(["reviews", level, "roles"], [])
            if self.policy.reviews.quorum(level)[0]:
                self.notes.append(f"Set {code(f'reviews.{level}')} to `{{count: 0}}`: `init` only adds to the policy.")

    def allow_existing_gaps(self, findings: Sequence[Finding]) -> bool:
        """For a first policy: lets existing gaps and absent results pass. Says whether it changed."""
        before = self.policy
        # A thin cell only warns in a patch, but would block the next larger change.
        if any(own.rule in _GAP_RULES and (own.level == "error" or own.rule == "pairwise-minimum") for own in findings):
            self.add(["existing_gaps"], "warn", "A gap that the base already has only warns, unless it deepens.")
        unset = "required_for" not in self.policy.slices.model_fields_set
        if unset and any((own.rule, own.level) == ("results", "pending") for own in findings):
            self.add(["slices", "required_for"], [], "No change waits for results. Remove this once CI supplies them.")
        return self.policy is not before

    def waive(self, blocking: Sequence[Finding], name: str, today: date) -> bool:
        """A deletion's reason is never waived: that is for its author to give. Says whether it added any."""
        waivers = list(_waivers([own for own in blocking if own.rule not in {*UNWAIVABLE, "deletion-reason"}], name))
        expiry = {"reason": "Found when the dataset was adopted.", "expires": str(today + _WAIVED_FOR)}
        if waivers:
            self.add(["waivers"], [own | expiry for own in waivers], "Each lifts a finding until its day.")
            rules = ", ".join(dict.fromkeys(code(own["rule"]) for own in waivers))
            self.notes.append(f"Close the gaps behind the waivers of {rules} by {expiry['expires']}.")
        return bool(waivers)


def _waivers(findings: Sequence[Finding], name: str) -> Iterator[dict[str, str]]:
    """As narrow as they can be while they stay few."""
    subjects: dict[str, dict[str | None, None]] = defaultdict(dict)
    for finding in findings:
        subjects[finding.rule][finding.subject] = None
    for rule, own in subjects.items():
        if None in own or len(own) > _MOST_SUBJECTS:
            yield {"rule": rule, "dataset": name}
        else:
            yield from ({"rule": rule, "dataset": name, "subject": subject} for subject in own if subject)
