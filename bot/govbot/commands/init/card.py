"""Writes a card for a dataset that has none, or adds the parts that its card lacks."""

from govbot.cards.changelog import entries_in
from govbot.cards.markdown import blocks_of
from govbot.commands.editing.card_editor import CardEditor
from govbot.commands.editing.card_text import PROMPTS, new_card
from govbot.commands.editing.draft import Draft
from govbot.dataset.folder import Folder
from govbot.row_engine.diff.schema import Shape
from govbot.row_engine.layout import changelog_name
from govbot_rules.case import Case
from govbot_rules.core.text import code, is_private
from govbot_rules.core.versions import precedence
from govbot_rules.facts.cards import FIELDS, SECTIONS

_TURKISH = {
    "text": "metin",
    "number": "sayı",
    "boolean": "doğru/yanlış",
    "list": "liste",
    "object": "nesne",
    "no values": "değer yok",
    "See": "Bkz.",
}
_NO_AXES = "The rows are not divided into groups.", "Satırlar gruplara ayrılmamıştır."
_MAX_FIELDS = 40


def write_card(draft: Draft, folder: Folder, name: str, case: Case, owners: list[str], day: str) -> None:
    """Drafts everything but the version, the figures and the changelog entry, which `repair` then writes."""
    editor = CardEditor(folder, case.policy) if case.card and case.card.is_card else None
    language = editor.language if editor else case.policy.language
    parts = {key: prompts[language == "tr"] for key, prompts in PROMPTS.items()}
    parts |= {key: text for key, text in _sections_from_data(folder, case, language).items() if text}
    if case.profile and case.profile.rows and not case.profile.axes:
        parts["representation"] = parts["axes"] = _NO_AXES[language == "tr"]
    parts |= {"owners": ", ".join(map(code, owners)), "date": day}
    if not (case.facts.head and case.facts.head.is_unread):
        parts["examples"] = str(case.profile and case.profile.rows)
    if editor is None:
        text = new_card(name, parts | {"version": f"v{_starting_version(folder)}"}, {"changelog": ""} | parts, language)
        draft.put_content(folder.at("card.md"), f"{text.rstrip()}\n".encode())
        return
    for key in FIELDS:
        if key in parts and key not in editor.card.fields:
            editor.add_field(key, parts[key])
    for key in SECTIONS:
        if key in parts and not (key == "changelog" and editor.card.entries):
            editor.add_section(key, parts[key].split("\n"))
    draft.put(editor.main)


def _starting_version(folder: Folder) -> str:
    """The latest version in the folder's changelog, or 0.1.0."""
    log = changelog_name(folder.names)
    entries = entries_in(blocks_of(folder.text(log)), log) if log else ()
    return max(["0.1.0", *(entry.version for entry in entries)], key=precedence)


def _sections_from_data(folder: Folder, case: Case, language: str) -> dict[str, str]:
    """The text of the sections that can be filled in from the dataset itself."""

    def translated(text: str) -> str:
        return _TURKISH[text] if language == "tr" else text

    shape, log = Shape(), changelog_name(folder.names)
    if first := next(folder.source().batches(), None):
        shape.add(first.table.rows)
    fields = [
        (name, sorted(map(str, kinds)) or ["no values"]) for name, kinds in shape.kinds.items() if not is_private(name)
    ]
    return {
        "structure": "\n".join(
            f"- {code(name)}: {', '.join(map(translated, kinds))}" for name, kinds in fields[:_MAX_FIELDS]
        ),
        "axes": "\n".join(f"- {code(name)}" for name in (case.profile.axes if case.profile else ())),
        "changelog": f"{translated('See')} [{log}]({log})." if log else "",
    }
