"""Finds the files whose content went to another path."""

from collections import defaultdict
from collections.abc import Sequence

from govbot.repo.trees import Tree


def new_paths(base: Tree, gone: Sequence[str], head: Tree, arrived: Sequence[str]) -> dict[str, str]:
    """For each path in `gone`, the one in `arrived` that has its content, if any. None serves twice."""
    by_oid, by_size = defaultdict[str, list[str]](list), defaultdict[int, list[str]](list)
    for path in arrived if gone else ():
        if oid := head.oid(path):
            by_oid[oid].append(path)
        else:  # a file that git has not hashed yet
            by_size[file_size(head, path)].append(path)
    moved = {}
    for path in gone:
        candidates = by_oid[base.oid(path)] or (by_size[file_size(base, path)] if by_size else [])
        if target := next((candidate for candidate in candidates if head.same_as(candidate, base, path)), None):
            candidates.remove(target)
            moved[path] = target
    return moved


def file_size(tree: Tree, path: str) -> int:
    """A file's bytes; 0 for a link or a submodule."""
    return 0 if tree.is_submodule(path) or tree.is_link(path) else tree.size(path)
