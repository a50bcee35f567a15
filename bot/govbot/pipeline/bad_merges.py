"""Finds what a badly resolved merge leaves behind, and what would otherwise pass for ordinary edits."""

from collections.abc import Iterator
from contextlib import suppress

from govbot.base import limits
from govbot.base.conflict_markers import conflict_line
from govbot.base.errors import CannotRun, Unreadable
from govbot.dataset.folder import Folder
from govbot.repo.trees import Tree
from govbot.results.committed import changed_rows
from govbot.row_engine.source import Source
from govbot_rules.facts.dataset import Diff, MergeFaults

# Other files of rows do not parse with a conflict in them, and other assets may be large downloads.
_TEXT_SUFFIXES = ".md", ".txt", ".html", ".j2", ".jinja", ".jinja2", ".prompt", ".sql", ".json", ".yaml", ".yml"


def merge_faults(base: Folder, head: Folder, old: Source, new: Source, diff: Diff) -> MergeFaults:
    changed = diff.added + diff.removed + diff.modified
    undoing = None
    with suppress(Unreadable, CannotRun):  # older commits cannot be read or fetched, so nothing is known
        # After a sound merge, the head is nearer to the base than to where the branch began.
        for merge, fork in _one_sided_merges(base.tree, new) if changed else ():
            if (from_fork := changed_rows(base.within(fork), head)) is not None and from_fork < changed:
                undoing = merge
                break
    return MergeFaults(marked=tuple(_newly_marked(old, new)), undoing=undoing)


def _one_sided_merges(base: Tree, head: Source) -> Iterator[tuple[str, Tree]]:
    """The branch's merges that ignored one side's edits of a file of rows, each with its merge base."""
    repository = base.repository
    listed = repository.attempt("rev-list", "--merges", "--parents", head.tree.commit or "HEAD", f"^{base.commit}")
    for line in (listed or "").splitlines():
        merge, *parents = line.split()
        if fork := repository.attempt("merge-base", *parents):
            merged, start, *sides = (Tree(repository, commit) for commit in (merge, fork, *parents))
            for path in map(head.path, (*head.layout.rows, *head.layout.joined)):
                taken = [merged.same_as(path, side) for side in sides]
                if any(taken) and not all(taken) and not sides[taken.index(False)].same_as(path, start):
                    yield merge, start
                    break


def _newly_marked(base: Source, head: Source) -> Iterator[str]:
    """The paths of edited text files that hold a conflict's markers, and did not in the base."""
    old, new = (
        {*side.layout.assets, *(name for name in side.layout.rows if name.endswith(".md"))} for side in (base, head)
    )
    edited = [name for name in sorted(old & new) if name.endswith(_TEXT_SUFFIXES) and not head.has_same(name, base)]
    head.tree.prefetch(map(head.path, edited))
    return (head.path(name) for name in edited if _has_markers(head, name) and not _has_markers(base, name))


def _has_markers(source: Source, name: str) -> bool:
    with suppress(Unreadable, CannotRun):  # a link, a large file, or one in a store that is not at hand
        return conflict_line(source.tree.read(source.path(name), limits.MIB)) is not None
    return False
