"""How a dataset's assets, the versioned files that are not rows, changed: edited, removed or only moved."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from posixpath import basename

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.dataset.unread import changed_record_files, changes_inside_row_files, cut_side_files
from govbot.formats.filenames import is_dvc_pointer, is_media_name
from govbot.repo.blobs import blob_id
from govbot.repo.dvc import md5_of
from govbot.repo.moves import file_size, new_paths
from govbot.repo.trees import Tree
from govbot.row_engine.media import MOST_ALIKE
from govbot.row_engine.source import Source
from govbot_rules.core.bump_table import FEW_ROWS
from govbot_rules.core.globs import selects
from govbot_rules.facts.dataset import AssetChanges, UnreadChange

_TELLING_LINE = 20  # bytes
_SMALL_FILE, _STUB_SHARE = 100, 0.1  # bytes, and the share of a larger one's that is only a stub
_MOST_OPENED = 30  # edited files of a kind, each of which a partial clone must fetch
_CONTROL_BYTE = re.compile(rb"[\0-\x08\x0e-\x1f]")
_EMPTY_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{sha256().hexdigest()}\nsize 0\n".encode()
# The ids of an empty file, in git, Git LFS and DVC.
_EMPTY = {blob_id(kind, len(text), [text]) for kind in ("sha1", "sha256") for text in (b"", _EMPTY_POINTER)}
_EMPTY.add(md5_of([]))


def changed_assets(base: Source, head: Source, also: Collection[str] = ()) -> Iterator[str]:
    """The names of the assets that differ. Either side's manifest counts, so a change cannot exempt what it edits."""
    for name in sorted({*base.layout.assets, *head.layout.assets, *also}):
        if not head.has_same(name, base):
            yield name
    # A value may change to one that another file has, which leaves the set of all metadata as it was.
    edited = [
        name
        for name in sorted({*base.layout.rows} & {*head.layout.rows})
        if (was := base.structure(name).metadata) and (now := head.structure(name).metadata) and was != now
    ]
    yield from edited
    if not edited and base.file_metadata != head.file_metadata:
        shared = {b"{}", *set(base.file_metadata).intersection(head.file_metadata)}
        listing = [
            (name, source.structure(name).metadata not in shared)
            for source in (head, base)
            for name in source.layout.rows
            if source.structure(name).list_keys
        ]
        yield from [name for name, differs in listing if differs] or [name for name, _ in listing[:1]]


def asset_changes(base: Source, head: Source, unread: Collection[str]) -> AssetChanges:
    """The removed assets, and the changes to unread data.

    `unread` names the unread files of both sides, so that a change cannot exempt a file that it edits.
    """
    unread = {*unread, *changed_record_files(base, head)}
    old, new = ({*side.layout.assets, *side.layout.unclaimed} for side in (base, head))
    gone = [name for name in sorted({*base.layout.assets, *unread}) if head.path(name) not in head.tree]
    arrived = [head.path(name) for name in sorted({*new, *head.layout.rows} - old - {*base.layout.rows})]
    moved = new_paths(base.tree, list(map(base.path, gone)), head.tree, arrived)
    changes = []
    for name in sorted(unread):
        before, after = base.path(name), head.path(name)
        if before not in base.tree:
            changes.append(UnreadChange(name, "added"))
        elif after not in head.tree:
            changes.append(UnreadChange(name, "moved" if before in moved else "removed"))
        elif not head.has_same(name, base):
            sizes = _data_size(base.tree, before), _data_size(head.tree, after)
            changes.append(UnreadChange(name, "shrunk" if sizes[1] < sizes[0] else "edited", sizes))
    removed = (name for name in gone if name not in unread and base.path(name) not in moved)
    kept = sorted({*base.layout.assets}.intersection(head.layout.assets) - unread)
    wiped = _wiped_assets(base, head, [name for name in kept if not head.has_same(name, base)])
    return AssetChanges(
        removed=tuple(removed),
        wiped=wiped,
        wiped_media=tuple(filter(is_media_name, wiped)),
        unread=(*changes, *changes_inside_row_files(base, head), *cut_side_files(base, head, {*unread, *wiped})),
    )


def _wiped_assets(base: Source, head: Source, edited: Sequence[str]) -> tuple[str, ...]:
    """The edited assets that are now empty, a stub or broken, or among many that now share one content.

    Texts, such as expected outputs, may come to agree. A few pictures or recordings do not.
    """
    by_content = defaultdict[str, list[str]](list)
    for name in edited:
        by_content[head.tree.content_id(head.path(name))].append(name)
    media = list(filter(is_media_name, edited))
    broken = {name for name in _some_of(media) if _is_broken(base, head, name)}
    others = [name for name in edited if not is_media_name(name)]
    broken.update(name for name in _some_of(others) if _is_stub(base, head, name))
    alike = (
        name
        for content, names in by_content.items()
        if content in _EMPTY
        or len({base.tree.oid(base.path(name)) for name in names})
        > (MOST_ALIKE if all(map(is_media_name, names)) else FEW_ROWS)
        for name in names
    )
    return tuple(sorted(broken.union(alike)))


def _some_of(names: Sequence[str]) -> Sequence[str]:
    return names[:: -(-len(names) // _MOST_OPENED) or 1]


def _is_stub(base: Source, head: Source, name: str) -> bool:
    """Whether so little is left of a file, as when `TODO` takes a prompt's place, that it has lost its content."""
    before, after = (file_size(side.tree, side.path(name)) for side in (base, head))
    return before > _SMALL_FILE and 0 < after < _STUB_SHARE * before


def _is_broken(base: Source, head: Source, name: str) -> bool:
    """Whether a picture or recording is what a failed download leaves: its first part only, or an error's text.

    One in Git LFS or DVC is not opened: a clone seldom has its old content, and a download counts against a budget.
    Only the size that its pointer states can tell.
    """
    if any(side.tree.is_link(side.path(name)) or side.tree.pointer(side.path(name)) for side in (base, head)):
        return not head.tree.is_link(head.path(name)) and not head.tree.size(head.path(name))
    with suppress(Unreadable), base.tree.open(base.path(name)) as before, head.tree.open(head.path(name)) as after:
        old, new = before.read(limits.MIB), after.read(limits.MIB)
        if _is_media(old) and not _is_media(new):
            return True
        while new and old == new:
            old, new = before.read(limits.MIB), after.read(limits.MIB)
        # Cutting off a little is how trailing metadata is stripped.
        return old.startswith(new) and head.tree.size(head.path(name)) < 0.9 * base.tree.size(base.path(name))
    return False


def _is_media(start: bytes) -> bool:
    return start.startswith(b"%PDF") or bool(_CONTROL_BYTE.search(start))


def renamed_files(base: Tree, patterns: Sequence[str], head: Tree) -> list[str]:
    """The new paths of the base's files that `patterns` select, even if edited: they keep their name or first line."""
    gone = [path for path in base.below("") if selects(patterns, path) and path not in head]
    if not gone:
        return []
    names, starts = set(map(basename, gone)), {_first_line(base, path) for path in gone} - {b""}
    arrived = (path for path in head.below("") if path not in base)
    return [path for path in arrived if basename(path) in names or _first_line(head, path) in starts]


def _first_line(tree: Tree, path: str) -> bytes:
    """A file's first line, if it is long enough to tell the file from others. Else nothing."""
    with suppress(Unreadable), tree.open(path) as stream:
        if len(line := stream.readline(1000)) > _TELLING_LINE:
            return line
    return b""


def _data_size(tree: Tree, path: str) -> int:
    """The bytes that a file holds, or that a DVC pointer states; 0 where it states none."""
    if not is_dvc_pointer(path):
        return file_size(tree, path)
    output = tree.dvc_output(path)
    return output.size if output else 0
