"""Follows pictures and recordings by their blob ids, from file to file and from row to row. None is opened."""

from collections import Counter
from collections.abc import Iterator, Sequence
from posixpath import dirname
from typing import NamedTuple

from govbot.formats.batches import Edit, edited_rows
from govbot.formats.filenames import is_media_name
from govbot.formats.values import canonical
from govbot.row_engine.diff.part_diff import RowChanges
from govbot.row_engine.media import MOST_ALIKE, MediaFiles
from govbot.row_engine.names import is_retirement, sense_of
from govbot.row_engine.source import Source
from govbot_rules.facts.dataset import MediaChanges


class _Replacement(NamedTuple):
    """A row that names another file, or a file with another content."""

    old: str  # the blob ids
    new: str
    path: str  # in the head


def media_edits(base: Source, head: Source, changes: Sequence[RowChanges]) -> tuple[set[Edit], MediaChanges]:
    """The edits that only follow a file to its new path; and the files that went to other rows, or that rows lost."""
    followed, replaced, repointed = set[Edit](), list[_Replacement](), set[str]()
    before, after = (MediaFiles(side, head.manifest.media) for side in (base, head))
    folders = {dirname(head.path(name)) for name in base.layout.assets}
    has_media = head.manifest.media or any(map(is_media_name, base.layout.assets))
    for rows in changes if has_media else ():
        for edit, (old, new) in zip(rows.modified, edited_rows(rows.modified), strict=True):
            (was, old_paths), (now, new_paths) = (
                files.split_off({name: row[name] for name in row if name not in rows.ignored}, ref.file)
                for files, row, ref in ((before, old, edit[0]), (after, new, edit[1]))
            )
            moves = [move for move in zip(old_paths, new_paths, strict=False) if not _is_same_file(base, head, *move)]
            changed = [(a, b) for a, b in moves if not head.tree.same_as(b, base.tree, a)]
            repointed.update(path for _, path in moves)
            replaced += (_Replacement(base.tree.content_id(a), head.tree.content_id(b), b) for a, b in changed)
            is_refiled = any(_is_refiled(*move, folders) for move in moves)
            if moves and not (changed or is_refiled) and canonical(was) == canonical(now):
                followed.add(edit)
    for name in sorted({*base.layout.assets}.intersection(head.layout.assets)):
        if not head.has_same(name, base) and (path := head.path(name)) not in repointed:
            replaced.append(_Replacement(base.tree.content_id(base.path(name)), head.tree.content_id(path), path))
    return followed, _judged(replaced, base, head, after)


def _is_same_file(base: Source, head: Source, old: str, new: str) -> bool:
    """Whether two paths are one, even if the dataset's folder was renamed."""
    return old.removeprefix(base.path("")) == new.removeprefix(head.path(""))


def _is_refiled(old: str, new: str, folders: set[str]) -> bool:
    """Whether a move may mean something: it goes out of use, or into another of `folders`, which may be a label."""
    changes_folder = dirname(new) in folders and sense_of(f"{dirname(new)}/") != sense_of(f"{dirname(old)}/")
    return changes_folder or is_retirement(old, new)


def _judged(replaced: Sequence[_Replacement], base: Source, head: Source, files: MediaFiles) -> MediaChanges:
    """Counts the replacements that bring nothing new, but what another row has or had."""
    if len(replaced) < 2:
        return MediaChanges()
    olds, news = {each.old for each in replaced}, Counter(each.new for each in replaced)
    known = Counter(base.tree.oid(base.path(name)) for name in base.layout.assets) | Counter(olds)
    reused = [each for each in replaced if each.new in known or news[each.new] > 1]
    holders = Counter(map(head.tree.content_id, _paths_in_use(head, files) if reused else ()))
    # Rows that shared a file may well share its successor.
    successors = Counter(new for _, new in {(each.old, each.new) for each in reused})
    copies = [each for each in reused if holders[each.new] > news[each.new] or successors[each.new] > 1]
    lost = {each.old for each in copies if holders[each.new] and not holders[each.old]}
    unique = (each for each in reused if known[each.new] == 1)  # what many files held, such as `yes`, is no one row's
    taken = [each for each in unique if each.new in olds or holders[each.new] > news[each.new]]
    return MediaChanges(
        exchanged=tuple(each.path.removeprefix(head.path("")) for each in taken if each.old not in lost),
        lost=len(lost) if len(lost) > MOST_ALIKE else 0,
    )


def _paths_in_use(head: Source, files: MediaFiles) -> list[str]:
    """The files that rows name, once for each row. If they name none, every picture and recording."""

    def named() -> Iterator[str]:
        for batch in head.batches():
            for index, row in enumerate(batch.table.rows):
                yield from files.split_off(row, batch.file_at(index))[1]

    return list(named()) or [head.path(name) for name in head.layout.assets if is_media_name(name)]
