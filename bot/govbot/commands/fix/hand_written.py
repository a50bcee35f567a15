"""What people wrote in a card and its changelog: all but what `fix` derives. An approval covers this text."""

import re
from contextlib import suppress
from datetime import date
from posixpath import basename

from msgspec.structs import replace

from govbot.base.errors import Unreadable
from govbot.cards.card import front_matter
from govbot.cards.changelog import CHANGESET_GROUP
from govbot.commands.editing.card_editor import CannotEdit, CardEditor, is_placeholder
from govbot.commands.editing.document import Document
from govbot.commands.fix.changelog import entry_for_change, set_entry
from govbot.commands.fix.compare_links import without_linked_versions
from govbot.commands.fix.dataset_info import set_dataset_info
from govbot.commands.fix.fields import set_date, set_examples, set_version, stated_versions
from govbot.commands.fix.new_entry import Release
from govbot.commands.fix.restore_entries import restore_entries
from govbot.commands.fix.summary import GENERATED_SUMMARY, summary_of
from govbot.commands.fix.table import set_table
from govbot.dataset.folder import Folder
from govbot.dataset.hugging_face import STATED_SIZE
from govbot.pipeline.check import Examined
from govbot.pipeline.same_change import Four, same_lines_change
from govbot.row_engine.layout import card_name
from govbot_rules.analysis.figures import is_all_figures, representation_rows, rows_by_group, whole_number
from govbot_rules.case import Case
from govbot_rules.checks import card_figures
from govbot_rules.core.dates import DAY, day_in

# Every version of the card is given these in place of its own, by the code that `fix` itself uses.
_VERSION, _DAY, _SUMMARY = "999999.0.0", date(2000, 1, 1), "0 rows: none changed."
_FIGURE = re.compile(r"[-−–+±]?\s*%?\d+(?:[.,]\d+)*")
_DERIVED_IN_ENTRY = re.compile(rf"v?{re.escape(_VERSION)}|\(#\d+\)|# {CHANGESET_GROUP.pattern}")
_SPAN = re.compile(r"`[^`]*`")


class _HandWritten:
    """One version of a card, as the `lines` that people wrote. With a `base`, its change's `entry` is kept apart.

    With `restore` and `follow`, it is as `fix` leaves it: with lost entries put back, and the head's `dataset_info`.
    """

    def __init__(
        self,
        folder: Folder,
        dataset: Examined,
        base: Folder | None = None,
        *,
        restore: bool = False,
        follow: bool = False,
    ) -> None:
        case = dataset.case
        self.lines: list[str] = []
        self.entry: list[str] = []  # its words
        self.quoted: set[str] = set()  # the names in a summary that has the form of `fix`'s
        if not card_name(folder.names):
            return
        self._editor = editor = CardEditor(folder, case.policy)
        hub_card = self._hub_card(folder, dataset)
        if follow:
            _follow_rows(hub_card, folder, dataset)
        editor.add_section("changelog")
        if base and restore:
            list(restore_entries(editor, base))
        if base:
            self._take_entry(base, case.facts.pull_request)
        examples = editor.card.fields.get("examples")
        self._mask_fields(case)
        _drop_sizes(hub_card)
        self._drop_figures(case, whole_number(examples.text) if examples else None)
        documents = editor.documents | {hub_card.path: hub_card}
        lines = [line for document in documents.values() for line in document.lines if line.strip()]
        self.lines = without_linked_versions(lines)

    def _hub_card(self, folder: Folder, dataset: Examined) -> Document:
        """The file in which the head has Hugging Face's front matter: the card, or a README beside it."""
        if dataset.head and dataset.head.hub_card:
            path = folder.at(basename(dataset.head.hub_card.path))
            if path in folder.tree and path != self._editor.main.path:
                return Document.in_tree(folder.tree, path)
        return self._editor.main

    def _take_entry(self, base: Folder, number: int | None) -> None:
        editor = self._editor
        entry = entry_for_change(editor.card, base.card)
        if entry:
            text = "\n".join(editor.documents[entry.place.path].lines[entry.line - 1 : entry.end])
            self.quoted = {span for summary in GENERATED_SUMMARY.findall(text) for span in _SPAN.findall(summary)}
        set_entry(editor, Release(version=_VERSION, day=_DAY, summary=_SUMMARY), entry, base)
        entry = next((found for found in editor.card.entries if found.version == _VERSION), None)
        if not entry:
            raise editor.cannot_edit("The changelog's entry would be hidden.")
        document, lines = editor.documents[entry.place.path], entry.lines
        text = "\n".join(without_linked_versions([document[line] for line in lines])).replace(_SUMMARY, "", 1)
        text = DAY.sub("", text, 1) if entry.day else text  # the entry's own
        text = re.sub(rf"#{number}(?!\d)", "", _DERIVED_IN_ENTRY.sub("", text))
        self.entry = [word for word in text.split() if word.strip("#-–—*+_:()[]")]
        document.remove(lines)

    def _mask_fields(self, case: Case) -> None:
        """Gives the version, date and count fixed values, except where that would overwrite a person's words."""
        editor = self._editor
        if len(list(stated_versions(editor))) == len(editor.card.versions):
            set_version(editor, _VERSION)
        dated = editor.card.fields.get("date")
        if not dated or day_in(dated.text) or is_placeholder(dated.text):
            set_date(editor, _DAY)
        if case.profile and not card_figures.counts_unread_rows(case):
            set_examples(editor, 0)

    def _drop_figures(self, case: Case, examples: int | None) -> None:
        """Takes the groups' figures and the total out of the Representation table."""
        editor = self._editor
        if not case.profile or (case.facts.head and case.facts.head.is_unread):
            return
        set_table(editor, case.profile, case.groups, examples)
        rows = representation_rows(editor.card.table, case.profile)
        profiles = filter(None, (case.profile, case.base_profile))
        groups = {row for profile in profiles for found in rows_by_group(rows, profile)[0].values() for row in found}
        for row in reversed(rows):
            if row in groups:
                cells = editor.main[row.line].strip().removeprefix("|").split("|")
                rest = "|".join([*(_FIGURE.sub("", cell, 1).strip(" %*_") for cell in cells[2:6]), *cells[6:]])
                plain = is_all_figures(row) and not rest.strip("| ")
                editor.main[row.line] = "" if plain else f"{row.cells[1]}|{rest}"


def _drop_sizes(card: Document) -> None:
    """Takes the figures out of a Hugging Face card's `dataset_info`."""
    for line in range(2, front_matter(card.text).count("\n")):
        if size := STATED_SIZE.match(card[line]):
            card.splice(line, size.span(), "")


def _follow_rows(card: Document, folder: Folder, dataset: Examined) -> None:
    """Makes an earlier version's `dataset_info` follow the head's rows."""
    assert dataset.case.facts.head
    if folder.hub_card and folder.hub_card.path == card.path:
        sizes = {(size.config, size.split): size for size in dataset.case.facts.head.splits}
        for stated in folder.hub_card.sizes(folder.names, {}, ()):
            sizes.setdefault((stated.config, stated.split), replace(stated, files=(), rows=0))
        list(set_dataset_info(card, dataset, list(sizes.values())))


def same_hand_written_change(folders: Four[Folder], dataset: Examined) -> bool:
    """Whether the head's card and changelog say what the reviewed ones did, plus what the base has written since."""
    case = dataset.case
    has_splits = bool(case.facts.head and case.facts.head.splits)
    with suppress(Unreadable, CannotEdit):
        head = _HandWritten(folders.head, dataset, folders.base)
        summaries = [summary_of(case, language) for language in ("en", "tr")] if case.profile else []
        for follow in (False, True) if has_splits else (False,):  # `fix` may have run before the review, or since
            old_base, base = (
                _HandWritten(folder, dataset, follow=follow) for folder in (folders.old_base, folders.base)
            )
            for restore in False, True:
                reviewed = _HandWritten(folders.reviewed, dataset, folders.old_base, restore=restore, follow=follow)
                if (
                    head.entry == reviewed.entry
                    and head.quoted <= reviewed.quoted.union(*map(_SPAN.findall, summaries))
                    and same_lines_change(Four(old_base.lines, reviewed.lines, base.lines, head.lines))
                ):
                    return True
    return False
