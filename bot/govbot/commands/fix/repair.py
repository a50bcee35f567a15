"""What `fix` does to one dataset's card. The rules say what is needed; this only writes it."""

from collections.abc import Iterator
from datetime import date

from msgspec import Struct
from msgspec.structs import replace
from semver import Version

from govbot.commands.editing.card_editor import CardEditor
from govbot.commands.editing.draft import Draft
from govbot.commands.fix.changelog import Release, set_entry, unreleased
from govbot.commands.fix.fields import set_date, set_examples, set_version, stated_versions
from govbot.commands.fix.restore_entries import restore_entries, with_its_changelog
from govbot.commands.fix.summary import summary_of
from govbot.commands.fix.table import drop_stale_rows, set_table
from govbot.pipeline.check import Examined
from govbot.rows.layout import card_name, changelog_name
from govbot_rules.analysis.figures import whole_number
from govbot_rules.case import Case
from govbot_rules.checks import card_figures, changelog_entry, deletion_reason, version_bump
from govbot_rules.core.dates import day_in
from govbot_rules.core.text import code, some
from govbot_rules.core.versions import bumped
from govbot_rules.facts.cards import Card, StatedVersion


class FixOptions(Struct, frozen=True, kw_only=True):
    day: date
    reason: str | None = None
    pull_request: int | None = None


class Repaired(Struct, frozen=True):
    case: Case  # with the card as it now is
    edits: tuple[str, ...]  # in words


def repair(draft: Draft, dataset: Examined, options: FixOptions) -> Repaired:
    """The dataset must be readable, and have a card."""
    assert dataset.head
    # A new folder that is compared with another, as `golden-v1` is with `golden-v0`, may start its own changelog.
    base = dataset.base if dataset.base and dataset.base.path == dataset.head.path else None
    head = with_its_changelog(draft, base, dataset.head) if base else dataset.head
    files = CardEditor(draft, head, dataset.case.policy)
    restored = list(restore_entries(files, base)) if base else []
    edits = tuple(_steps(files, dataset, options))
    if restored or head is not dataset.head:
        edits += (f"the released entries that were removed ({some(restored) or 'CHANGELOG.md'})",)
    case = with_card(dataset.case, files.card)
    rules = (version_bump, changelog_entry, card_figures)
    left = [own for rule in rules for own in rule.check(case) if own.level == "error" or rule is card_figures]
    if left:
        raise files.beyond_repair(left[0].message)
    for document in files.documents.values():
        draft.put(document)
    return Repaired(case, edits)


def with_card(case: Case, card: Card) -> Case:
    assert case.facts.head
    return Case(replace(case.facts, head=replace(case.facts.head, card=card)), case.policy)


def _steps(files: CardEditor, dataset: Examined, options: FixOptions) -> Iterator[str]:
    case, start, before = dataset.case, files.card, files.texts
    assert case.profile

    def changed() -> bool:
        nonlocal before
        old, before = before, files.texts
        return old != before

    version = _version(files, case)
    set_version(files, version)
    if renumbered := changed():
        yield f"version {start.version} → {version}" if start.version not in (None, version) else f"version {version}"
    bump = with_card(case, files.card).bump
    is_first = bump.declared is None and not (case.base_card and case.base_card.entries)
    is_release = is_first or bump.required != "none" or bump.declared not in (None, "none")
    is_release = is_release or bool(deletion_reason.losses(case.facts))  # whatever bump the policy asks
    examples = start.fields.get("examples")
    if (examples or is_release) and not card_figures.counts_unread_rows(case):
        set_examples(files, case.profile.rows)
    if recounted := changed():
        yield f"Examples {case.profile.rows:,}"
    if not (case.facts.head and case.facts.head.is_unread):
        set_table(files, case.profile, case.groups, whole_number(examples.text) if examples else None)
        dropped = drop_stale_rows(files, case.profile, case.base_profile)
        if changed():
            yield "the Representation table" + (f" (without {some(map(code, dropped), 10)})" if dropped else "")
    if not is_release:
        return
    release = Release(
        version=version,
        day=options.day,
        summary=summary_of(case, files.language),
        reason=options.reason,
        pull_request=options.pull_request,
    )
    entry = unreleased(replace(files.card, versions=start.versions), case.base_card)
    set_entry(files, release, entry, _base_text(dataset))
    if logged := changed():
        yield "the changelog entry"
    # A run on a later day, with nothing new to say, changes nothing.
    if renumbered or recounted or logged or _day_of(start) in (None, _day_of(case.base_card)):
        set_date(files, options.day)
    if changed():
        yield f"Date {options.day}"


def _version(files: CardEditor, case: Case) -> str:
    """The highest that anyone wrote, if that is high enough."""
    card, base = files.card, case.base_card
    entries = [unreleased(card, base)] if base and base.version else card.entries
    written = [*stated_versions(files), *(entry.version for entry in entries if entry)]
    highest = max(written, key=Version.parse, default=None)
    if highest and base and not base.version and case.bump.required != "none":
        # A base that has a changelog but states no version has still used up its entries' numbers.
        highest = bumped(highest, case.bump.required) if highest in {own.version for own in base.entries} else highest
    version = with_card(case, replace(card, versions=(StatedVersion("", highest, 0),))).bump.next_version or highest
    assert version
    return version


def _day_of(card: Card | None) -> date | None:
    return day_in(card.fields["date"].text) if card and "date" in card.fields else None


def _base_text(dataset: Examined) -> str:
    base = dataset.base
    if not (base and base.readable_card):
        return ""
    return "".join(base.text(name) for name in (card_name(base.names), changelog_name(base.names)) if name)
