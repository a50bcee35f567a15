"""Brings one dataset's card and manifest up to date. The rules decide what they must say; this only writes it."""

from collections.abc import Iterator
from datetime import date

from msgspec.structs import astuple, replace

from govbot.base.errors import CannotRun
from govbot.commands.editing.card_editor import CardEditor
from govbot.commands.editing.draft import Draft
from govbot.commands.editing.yaml_edits import add_to_yaml, remove_from_yaml, replace_in_yaml
from govbot.commands.fix.changelog import entry_for_change, set_entry
from govbot.commands.fix.dataset_info import set_dataset_info
from govbot.commands.fix.fields import set_date, set_examples, set_version, stated_versions
from govbot.commands.fix.new_entry import FixOptions, Release
from govbot.commands.fix.restore_entries import restore_changelog_file, restore_entries
from govbot.commands.fix.summary import summary_of
from govbot.commands.fix.table import drop_stale_rows, set_table
from govbot.pipeline.check import Examined
from govbot_rules.analysis.figures import whole_number
from govbot_rules.case import Case
from govbot_rules.checks import card_figures, deletion_reason
from govbot_rules.core.dates import day_in
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, some
from govbot_rules.core.versions import brought_to, bumped, precedence
from govbot_rules.engine import judge_dataset
from govbot_rules.facts.cards import Card, StatedVersion


def repair(draft: Draft, dataset: Examined, options: FixOptions) -> tuple[Case, tuple[str, ...]]:
    """Edits the card and changelog in the draft, then checks them. The dataset must be readable and have a card.

    Returns the case with the edited card, and the edits in words.
    """
    assert dataset.head
    # A new folder that is compared with another, as `golden-v1` is with `golden-v0`, may start its own changelog.
    base = dataset.base if dataset.base and dataset.base.path == dataset.head.path else None
    head = restore_changelog_file(draft, base, dataset.head) if base else dataset.head
    editor = CardEditor(head, dataset.case.policy)
    restored = list(restore_entries(editor, base)) if base else []
    edits = tuple(_edit_card(editor, dataset, options))
    if restored or head is not dataset.head:
        edits += (f"the released entries that were removed ({some(restored) or 'CHANGELOG.md'})",)
    case, version = dataset.case, dataset.case.facts.head
    if version and version.splits:
        path = version.splits[0].place.path
        document = editor.documents[path] if path in editor.documents else draft.document(path)
        if corrected := tuple(set_dataset_info(document, dataset, version.splits)):
            draft.put(document)
            edits += corrected
            case = with_head(case, splits=())
    case = with_head(case, card=editor.card)
    if unmet := _failed_edits(case, dataset, options):
        raise editor.cannot_edit(unmet[0].message)
    for document in editor.documents.values():
        draft.put(document)
    return case, edits


def _failed_edits(case: Case, dataset: Examined, options: FixOptions) -> list[Finding]:
    """The findings that the edits should have cleared."""
    # A warning that the policy raises, as for a version number that the author skipped, is not a failed edit.
    rules_off = {rule: level for rule, level in case.policy.rules.items() if level == "off"}
    case = Case(case.facts, case.policy.model_copy(update={"rules": rules_off}))
    findings = judge_dataset(case, options.day, dataset.names, only=["version-bump", "changelog-entry", "card-figures"])
    return [
        finding
        for finding in findings
        if finding.level == "error" or (finding.rule, finding.level) == ("card-figures", "warning")
    ]


def with_head(case: Case, **changes: object) -> Case:
    """The case with other facts about its head version, such as an edited `card`."""
    assert case.facts.head
    return Case(replace(case.facts, head=replace(case.facts.head, **changes)), case.policy)


def _edit_card(editor: CardEditor, dataset: Examined, options: FixOptions) -> Iterator[str]:
    """Sets the version, figures, changelog entry and date. Yields a phrase for each one that changed."""
    case, original, before = dataset.case, editor.card, editor.texts
    assert case.profile

    def changed() -> bool:
        """Whether the text changed since the last call."""
        nonlocal before
        old, before = before, editor.texts
        return old != before

    version = _version_to_write(editor, case, options.day)
    set_version(editor, version)
    if renumbered := changed():
        yield f"version {version}" if original.version in (None, version) else f"version {original.version} → {version}"
    is_release = _is_release(with_head(case, card=editor.card))
    examples = original.fields.get("examples")
    if (examples or is_release) and not card_figures.counts_unread_rows(case):
        set_examples(editor, case.profile.rows)
    if recounted := changed():
        yield f"Examples {case.profile.rows:,}"
    if not (case.facts.head and case.facts.head.is_unread):
        set_table(editor, case.profile, case.groups, whole_number(examples.text) if examples else None)
        dropped = drop_stale_rows(editor, case.profile, case.base_profile)
        if changed():
            yield "the Representation table" + (f" (without {some(map(code, dropped), 10)})" if dropped else "")
    if not is_release:
        return
    release = Release(*astuple(options), version=version, summary=summary_of(case, editor.language))
    entry = entry_for_change(replace(editor.card, versions=original.versions), case.base_card)
    set_entry(editor, release, entry, dataset.base)
    if logged := changed():
        yield "the changelog entry"
    # A run on a later day, with nothing new to say, changes nothing.
    if renumbered or recounted or logged or _date_of(original) in (None, _date_of(case.base_card)):
        set_date(editor, options.day)
    if changed():
        yield f"Date {options.day}"


def _is_release(case: Case) -> bool:
    """Whether the change needs a changelog entry. A loss of rows does, whatever bump the policy asks for."""
    if case.bump.required != "none" or deletion_reason.losses(case.facts):
        return True
    is_first = case.bump.declared is None and not (case.base_card and case.base_card.entries)
    return is_first or case.bump.declared not in (None, "none")


def _version_to_write(editor: CardEditor, case: Case, day: date) -> str:
    """The highest version in the card, or the next version if that one is too low for the change."""
    card, base = editor.card, case.base_card
    entries = [entry_for_change(card, base)] if base and base.version else card.entries
    written = [*stated_versions(editor), *(entry.version for entry in entries if entry)]
    written = written or [copy.version for copy in card.version_copies if copy.version]
    highest = max(written, key=precedence, default=None)
    # A base that has a changelog but states no version has still used up its entries' numbers.
    used = [entry.version for entry in base.entries] if base and not base.baseline else []
    if highest and highest in used and case.bump.required != "none":
        highest = bumped(highest, case.bump.required)
    version = (
        with_head(case, card=replace(card, versions=(StatedVersion("", highest, 0),))).bump.next_version or highest
    )
    assert version
    if version == highest or (base and version == base.version):
        return version
    return brought_to(day, version, base.version if base and base.has_calendar_version else None)


def _date_of(card: Card | None) -> date | None:
    return day_in(card.fields["date"].text) if card and "date" in card.fields else None


def edit_manifest(draft: Draft, case: Case) -> list[str]:
    """Makes the manifest in the draft follow the data, and returns the causes in words."""
    document = draft.document(case.manifest_path)
    for edit in case.facts.manifest_edits:
        if edit.action == "remove":
            remove_from_yaml(document, edit.key, edit.old)
        elif edit.action != "add":
            replace_in_yaml(document, edit.key, edit.old, str(edit.new), in_keys=edit.action == "rename")
        elif not add_to_yaml(document, edit.key, edit.new):
            raise CannotRun(
                f"{edit.cause}, but {code('.'.join(edit.key))} cannot be set in {code(document.path)}. Set it by hand."
            )
    draft.put(document)
    return [edit.cause for edit in case.facts.manifest_edits]
