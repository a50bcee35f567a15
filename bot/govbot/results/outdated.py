"""Whether a branch went on to edit rows after it last committed their results."""

from collections.abc import Sequence
from contextlib import suppress

from govbot.base.errors import CannotRun, Unreadable
from govbot.dataset.folder import Folder
from govbot.dataset.versions import read_rows
from govbot.repo.trees import Tree
from govbot_rules.facts.scores import Outdated


def outdated(results: Sequence[str], head: Folder, bases: Sequence[Tree]) -> Outdated | None:
    """`results` are the paths of committed files. The branch's own commits are those that none of `bases` has."""
    repository = head.tree.repository
    newest = [head.tree.commit] if head.tree.commit else repository.working_tree_parents()

    def last_change(paths: Sequence[str], *options: str) -> str | None:
        theirs = (f"^{tree.commit}" for tree in bases if tree.commit)
        return repository.attempt("rev-list", "-1", "--topo-order", *options, *newest, *theirs, "--", *paths)

    def differs(paths: Sequence[str], tree: Tree) -> bool:
        return not all(head.tree.same_as(path, tree) for path in paths)

    commit = last_change(results)
    if not commit or differs(results, then := Tree(repository, commit)):
        return None
    # Where the rows of that commit cannot be read or fetched, nothing is known of them.
    with suppress(Unreadable, CannotRun):
        before = head.within(then)
        paths = sorted({*_row_paths(before), *_row_paths(head)})
        if not differs(paths, then):
            return None
        # What a merge brought in is the base's edit, which has a hint of its own.
        uncommitted = newest == ["HEAD"] and differs(paths, Tree(repository, repository.commit("HEAD")))
        if uncommitted or last_change(paths, "--no-merges", f"^{commit}"):
            comparison = read_rows(before, head).comparison
            if comparison and (rows := comparison.diff.added + comparison.diff.removed + comparison.diff.modified):
                return Outdated(commit, rows)
    return None


def _row_paths(folder: Folder) -> list[str]:
    layout = folder.source().layout
    return [folder.at(name) for name in (*layout.rows, *layout.joined)]
