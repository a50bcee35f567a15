"""Which of the committed results to read. They are stale if they parse to what the base has, under any name."""

from govbot.base.errors import Unreadable
from govbot.dataset.folder import Folder
from govbot.formats import Input, read_batches
from govbot.formats.batches import rows_of
from govbot.formats.values import canonical
from govbot.rows.layout import SLICE_REPORT, results_among
from govbot.rows.source import Source
from govbot_rules.config.manifest import Manifest


def results_of(base: Folder) -> list[str]:
    """They do not depend on whether its rows can be read."""
    manifest = base.valid_manifest or Manifest.parse({})
    return [name for name in results_among(base.names, manifest) if name not in (manifest.files or ())]


def choose_committed(head: Source, base: Folder | None) -> tuple[list[str], bool]:
    """The files to read, and whether they are stale."""
    names = head.layout.results
    matched = [name for name in names if name != SLICE_REPORT]
    choices = [[name] for name in names] if head.manifest.results is None else [matched, [*names[len(matched) :]]]
    choices = [choice for choice in choices if choice]
    old = sorted({*results_of(base), *results_among(base.names, head.manifest)}) if base else []
    for choice in choices:
        if fresh := _fresh(choice, head, old, base) if base and old else choice:
            return fresh, False
    return choices[0], True


def _fresh(names: list[str], head: Source, old: list[str], base: Folder) -> list[str]:
    copies = {name: name for name in set(names).intersection(old) if _same(head, name, base, name)}
    copies |= {name: own for name in names if name not in copies for own in old if _same(head, name, base, own)}
    edited = [name for name in names if name not in copies]
    if not edited:
        return []
    before = {name: _digest(Input.in_tree(base.tree, base.at(name))) for name in old}
    after = {name: _digest(Input.in_tree(head.tree, head.path(name))) for name in edited}
    gone = [own or 0 for name, own in before.items() if name not in copies.values() and name != SLICE_REPORT]
    # The same rows may have been dealt into other files.
    if sum(own or 1 for own in after.values()) == sum(gone):
        return []
    return [name for name, own in after.items() if own is None or own not in before.values()]


def _same(head: Source, name: str, base: Folder, old_name: str) -> bool:
    return head.tree.same_as(head.path(name), base.tree, base.at(old_name))


def _digest(file: Input) -> int | None:
    """Equal for the same rows in any order."""
    try:
        return sum(map(hash, map(canonical, rows_of(read_batches(file, default_suffix=".json")))))
    except Unreadable:
        return None
