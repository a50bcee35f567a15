"""Puts back the released changelog entries that a change removed, as a revert does."""

from collections.abc import Iterator

from govbot.commands.editing.card_editor import CardEditor
from govbot.commands.editing.document import Document
from govbot.commands.editing.draft import Draft
from govbot.dataset.folder import Folder
from govbot.rows.layout import card_name, changelog_name
from govbot_rules.core.versions import is_above
from govbot_rules.facts.cards import Card, Entry


def lost_entries(card: Card, base: Card) -> list[Entry]:
    """Without those older than all that remain: a person trimmed these, and no revert did."""
    present = {entry.version for entry in card.entries}
    released = [entry for entry in base.entries if not (base.version and is_above(entry.version, base.version))]
    kept = [entry.version for entry in released if entry.version in present]
    return [
        entry
        for entry in released
        if entry.version not in present and (not kept or any(is_above(entry.version, version) for version in kept))
    ]


def with_its_changelog(draft: Draft, base: Folder, head: Folder) -> Folder:
    """The head's folder, with the base's `CHANGELOG.md` again if released entries went with that file."""
    name, card, base_card = changelog_name(base.names), head.readable_card, base.readable_card
    if not (name and card and base_card) or changelog_name(head.names):
        return head
    if not any(entry.place.path == base.at(name) for entry in lost_entries(card, base_card)):
        return head
    draft.put(Document(base.text(name).encode(), head.at(name)))
    return head.within(draft)


def restore_entries(files: CardEditor, base: Folder) -> Iterator[str]:
    """Each goes back word for word, beside the entry that it stood by. Yields their versions."""
    base_card = base.readable_card
    for name, target in (card_name(base.names), files.main), (changelog_name(base.names), files.log):
        if not (base_card and name):
            continue
        source, document = Document(base.text(name).encode(), base.at(name)), files.main if target is None else target
        order = [entry.version for entry in base_card.entries if entry.place.path == source.path]
        for entry in lost_entries(files.card, base_card):
            if entry.place.path == source.path:
                lines = "\n".join(source.lines[(entry.place.line or 1) - 1 : entry.end]).rstrip().split("\n")
                after = _line_before(files, document, order, order.index(entry.version))
                if entry.is_section or document[after].startswith("#"):
                    document.insert_block(after, lines)
                else:
                    document.insert(after, lines)
                yield entry.version


def _line_before(files: CardEditor, document: Document, order: list[str], index: int) -> int:
    """Where the entry at `index` of the base's `order` belongs."""
    present = {entry.version: entry for entry in files.card.entries if entry.place.path == document.path}
    if above := [present[version] for version in order[:index] if version in present]:
        return above[-1].end
    if below := [present[version] for version in order[index:] if version in present]:
        return (below[0].place.line or 1) - 1
    if document is not files.main:
        return len(document)
    if "changelog" not in files.card.sections:
        files.add_section("changelog", [])
    return files.end_of("changelog")
