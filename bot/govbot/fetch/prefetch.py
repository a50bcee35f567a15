"""The files that a check will most likely read, so that they can be fetched in one request."""

from posixpath import basename, dirname

from govbot.formats.filenames import is_data
from govbot.repo.trees import Tree
from govbot_rules.core.places import MANIFEST_FILE, POLICY_FILE, in_folder
from govbot_rules.review.codeowners import LOCATIONS


def likely_blobs(tip: Tree, base: Tree, head: Tree) -> set[str]:
    """The object ids of the policy, CODEOWNERS, and each changed card with its manifest and changed data files.

    This is a guess from file names, because the policy that names the datasets has not been fetched yet.
    """
    changed = head.changed_since(base)
    cards = [path for path in changed if basename(path) == "card.md"]
    folders = tuple(in_folder(dirname(card), "") for card in cards)
    data = [path for path in changed if path.startswith(folders) and is_data(basename(path))]
    settings = [POLICY_FILE, *LOCATIONS]
    on_both_sides = [
        *cards,
        *(folder + MANIFEST_FILE for folder in folders),
        *data,
        *set(settings).intersection(changed),
    ]
    wanted = [(tip, [*settings, *cards]), (base, on_both_sides), (head, on_both_sides)]
    oids = set[str]()
    for tree, paths in wanted:
        if tree.commit:
            oids.update(tree.oid(path) for path in paths if path in tree and not tree.is_submodule(path))
    return oids
