"""Puts back the released changelog entries that a change removed, as a revert does."""

from collections.abc import Iterator

from govbot.commands.editing.card_editor import CardEditor
from govbot.commands.editing.document import Document
from govbot.commands.editing.draft import Draft
from govbot.dataset.folder import Folder
from govbot.row_engine.layout import changelog_name
from govbot_rules.core.versions import is_above
from govbot_rules.facts.cards import Card, Entry


def _lost_entries(card: Card, base: Card) -> list[Entry]:
    """The base's released entries that the card lacks.

    Entries older than all that remain are left out: a person trimmed those on purpose.
    """
    present = {entry.version for entry in card.entries}
    released = [entry for entry in base.entries if not (base.version and is_above(entry.version, base.version))]
    kept = [entry.version for entry in released if entry.version in present]
    return [
        entry
        for entry in released
        if entry.version not in present and (not kept or any(is_above(entry.version, version) for version in kept))
    ]


def restore_changelog_file(draft: Draft, base: Folder, head: Folder) -> Folder:
    """Puts back a deleted `CHANGELOG.md` that held released entries. Returns the head's folder, with that file."""
    name, card, base_card = changelog_name(base.names), head.readable_card, base.readable_card
    if not (name and card and base_card) or changelog_name(head.names):
        return head
    if not any(entry.place.path == base.at(name) for entry in _lost_entries(card, base_card)):
        return head
    draft.put_content(head.at(name), base.text(name).encode())
    return head.within(draft)


def restore_entries(editor: CardEditor, base: Folder) -> Iterator[str]:
    """Puts each lost entry back word for word, next to its old neighbour. Yields their versions.

    An entry that was only renumbered gives way to its original, so that the change gets an entry of its own.
    """
    base_card = base.readable_card
    for entry in reversed(editor.card.renumbered_entries(base_card)) if base_card else ():
        editor.documents[entry.place.path].remove(entry.lines)
    for name, target in zip(base.card_names, (editor.main, editor.changelog), strict=True):
        if not (base_card and name):
            continue
        source, document = Document.in_tree(base.tree, base.at(name)), editor.main if target is None else target
        order = [entry.version for entry in base_card.entries if entry.place.path == source.path]
        for entry in _lost_entries(editor.card, base_card):
            if entry.place.path == source.path:
                lines = "\n".join(source.lines[entry.line - 1 : entry.end]).rstrip().split("\n")
                after = _line_before(editor, document, order, order.index(entry.version))
                if entry.is_section or document[after].startswith("#"):
                    document.insert_block(after, lines)
                else:
                    document.insert(after, lines)
                yield entry.version


def _line_before(editor: CardEditor, document: Document, order: list[str], index: int) -> int:
    """The line below which to put the entry `order[index]`. `order` lists the base's versions from the top."""
    present = {entry.version: entry for entry in editor.card.entries if entry.place.path == document.path}
    if above := [present[version] for version in order[:index] if version in present]:
        return above[-1].end
    if below := [present[version] for version in order[index:] if version in present]:
        return below[0].line - 1
    if document is not editor.main:
        return len(document)
    editor.add_section("changelog")
    return editor.end_of("changelog")
