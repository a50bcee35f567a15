"""Brings in one fetch the files that a check is all but sure to read, and would ask for in six."""

from posixpath import basename, dirname

from govbot.dataset.layout import is_data
from govbot.repo.trees import Tree
from govbot_rules.codeowners import LOCATIONS
from govbot_rules.manifest import MANIFEST_FILE
from govbot_rules.places import in_folder
from govbot_rules.policy import POLICY_FILE


def likely_blobs(tip: Tree, base: Tree, head: Tree) -> set[str]:
    """The settings, and the changed data beside a changed card. The policy, which knows better, is not here yet."""
    changed = head.changed_since(base)
    cards = [path for path in changed if basename(path) == "card.md"]
    folders = tuple(in_folder(dirname(card), "") for card in cards)
    data = [path for path in changed if path.startswith(folders) and is_data(basename(path))]
    settings = [POLICY_FILE, *LOCATIONS]
    both = [*cards, *(folder + MANIFEST_FILE for folder in folders), *data, *set(settings).intersection(changed)]
    wanted = [(tip, [*settings, *cards]), (base, both), (head, both)]
    return {tree.oid(path) for tree, paths in wanted for path in paths if path in tree and not tree.is_submodule(path)}
