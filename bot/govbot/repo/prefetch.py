"""The files that a check is all but sure to read, so that they can be asked for together."""

from posixpath import basename, dirname

from govbot.repo.trees import Tree
from govbot_rules.core.filenames import MANIFEST_FILE, POLICY_FILE, is_data
from govbot_rules.core.places import in_folder
from govbot_rules.review.codeowners import LOCATIONS


def likely_blobs(tip: Tree, base: Tree, head: Tree) -> set[str]:
    """The settings, and the changed data beside a changed card. The policy, which knows better, is not here yet."""
    changed = head.changed_since(base)
    cards = [path for path in changed if basename(path) == "card.md"]
    folders = tuple(in_folder(dirname(card), "") for card in cards)
    data = [path for path in changed if path.startswith(folders) and is_data(basename(path))]
    settings = [POLICY_FILE, *LOCATIONS]
    both = [*cards, *(folder + MANIFEST_FILE for folder in folders), *data, *set(settings).intersection(changed)]
    wanted = [(tip, [*settings, *cards]), (base, both), (head, both)]
    committed = [(tree, paths) for tree, paths in wanted if tree.commit]
    return {
        tree.oid(path) for tree, paths in committed for path in paths if path in tree and not tree.is_submodule(path)
    }
