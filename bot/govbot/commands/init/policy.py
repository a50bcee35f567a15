"""Adds to `.govbot.yml` the least that lets a dataset be adopted as it is."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from glob import escape
from typing import Any

from govbot.base.errors import CannotRun, Unreadable
from govbot.commands.editing.draft import Draft
from govbot.commands.editing.yaml_edits import add_to_yaml, inline_yaml
from govbot.dataset.config_files import parse_settings
from govbot_rules.checks import registry
from govbot_rules.config.policy import Policy
from govbot_rules.core.findings import Finding
from govbot_rules.core.globs import selects
from govbot_rules.core.places import POLICY_FILE
from govbot_rules.core.text import code

_HEADER = "# govbot's policy. Every key is optional; `govbot schema policy` lists them.\n"
_WAIVED_FOR = timedelta(days=90)
_MAX_SUBJECTS = 5


class PolicyEditor:
    """Adds keys to the drafted policy, and never changes one that is set. `notes` are tasks for the user."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        if POLICY_FILE not in draft:
            draft.put_content(POLICY_FILE, _HEADER.encode())
        self._document = draft.document(POLICY_FILE)
        self.policy = parse_settings(Policy, self._document.content, POLICY_FILE)
        self.notes: list[str] = []

    def add(self, path: Sequence[str], value: Any, comment: str = "") -> None:
        """Sets a key that is unset, or extends a list."""
        if not add_to_yaml(self._document, path, value, comment):
            return
        try:
            self.policy = parse_settings(Policy, self._document.content, POLICY_FILE)
        except Unreadable:
            line = code(f"{'.'.join(path)}: {inline_yaml(value)}")
            raise CannotRun(f"govbot cannot add {line} to {code(POLICY_FILE)}. Add it, and run this again.") from None
        self._draft.put(self._document)

    def include_dataset(self, folder: str) -> None:
        """Adds the folder to `datasets`, unless a pattern there selects it already."""
        if not selects(self.policy.datasets, folder):
            default = [] if "datasets" in self.policy.model_fields_set else list(self.policy.datasets)
            self.add(["datasets"], [*default, escape(folder) or "."], "The folders that are datasets.")
        if not selects(self.policy.datasets, folder):
            raise CannotRun(
                f"A `!` pattern under `datasets` in {code(POLICY_FILE)} excludes {code(folder)}. Remove it."
            )

    def require_no_approvals(self) -> None:
        """For `--solo`: sets each bump's quorum to no approvals and no roles."""
        for level in "patch", "minor", "major":
            self.add(["reviews", level, "count"], 0, "One person works here, so no change needs an approval.")
            approvals, roles = self.policy.reviews.quorum(level)
            if roles and "roles" not in getattr(self.policy.reviews, level).model_fields_set:
                self.add(["reviews", level, "roles"], [])
            if approvals:
                self.notes.append(f"Set {code(f'reviews.{level}')} to `{{count: 0}}`: `init` only adds to the policy.")

    def allow_existing_gaps(self, findings: Sequence[Finding]) -> bool:
        """Lets existing gaps and missing results pass, in a first policy. Returns whether the policy changed."""
        before = self.policy
        # A thin cell only warns in a patch, but would block the next larger change.
        gaps = [finding for finding in findings if registry()[finding.rule].spares_existing_gaps]
        if any(gap.level == "error" or gap.rule == "pairwise-minimum" for gap in gaps):
            self.add(["existing_gaps"], "warn", "A gap that the base already has only warns, unless it deepens.")
        unset = "required_for" not in self.policy.slices.model_fields_set
        if unset and any((finding.rule, finding.level) == ("results", "pending") for finding in findings):
            self.add(["slices", "required_for"], [], "No change waits for results. Remove this once CI supplies them.")
        return self.policy is not before

    def waive(self, blocking: Sequence[Finding], name: str, today: date) -> bool:
        """Waives the findings for 90 days, and returns whether it added a waiver."""
        expiry = {"reason": "Found when the dataset was adopted.", "expires": str(today + _WAIVED_FOR)}
        if waivers := [waiver | expiry for waiver in _waivers(blocking, name)]:
            self.add(["waivers"], waivers, "Each stops a finding from blocking until it expires.")
            rules = ", ".join(dict.fromkeys(code(waiver["rule"]) for waiver in waivers))
            self.notes.append(f"Close the gaps behind the waivers of {rules} by {expiry['expires']}.")
        return bool(waivers)


def _waivers(findings: Sequence[Finding], name: str) -> Iterator[dict[str, str]]:
    """A waiver for each subject, or one for the whole rule if it has many. A deletion still needs its reason."""
    subjects: dict[str, dict[str | None, None]] = defaultdict(dict)
    for finding in findings:
        if registry()[finding.rule].waivable and finding.rule != "deletion-reason":
            subjects[finding.rule][finding.subject] = None
    for rule, rule_subjects in subjects.items():
        if None in rule_subjects or len(rule_subjects) > _MAX_SUBJECTS:
            yield {"rule": rule, "dataset": name}
        else:
            yield from ({"rule": rule, "dataset": name, "subject": subject} for subject in rule_subjects if subject)
