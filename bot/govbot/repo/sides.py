"""The trees that a change is between."""

from govbot.repo.repository import Repository
from govbot.repo.trees import Tree, WorkingTree


def head_tree(repository: Repository, ref: str | Tree | None) -> Tree:
    if isinstance(ref, Tree):
        return ref
    return Tree(repository, repository.commit(ref)) if ref else WorkingTree(repository)


def tip_and_merge_base(repository: Repository, ref: str | None, head: Tree, known: str | None) -> tuple[Tree, Tree]:
    if ref is None and head.commit is None and not repository.attempt("rev-list", "--all", "--max-count=1"):
        return (Tree(repository, None),) * 2  # before the first commit, everything is new
    tip = Tree(repository, repository.commit(ref or repository.default_base()))
    assert tip.commit
    found = known or repository.merge_base(tip.commit, *([head.commit] if head.commit else repository.parents_to_be()))
    return tip, tip if found == tip.commit else Tree(repository, found)
