"""A dataset's folder at one commit."""

from collections.abc import Collection, Iterator
from functools import cached_property

from govbot import limits
from govbot.dataset.layout import card_name, changelog_name, is_data, lay_out
from govbot.dataset.source import Source
from govbot.dataset.streams import text_of
from govbot.errors import Unreadable
from govbot.repo.trees import Tree
from govbot.settings import read_settings
from govbot_rules.cards import Card
from govbot_rules.manifest import MANIFEST_FILE, Manifest
from govbot_rules.places import in_folder


class Folder:
    def __init__(self, tree: Tree, path: str, inner: Collection[str] = ()) -> None:
        """`inner` are the folders of other datasets below this one."""
        self.tree, self.path = tree, path
        self._inner = tuple(f"{own}/" for own in inner)

    @cached_property
    def paths(self) -> list[str]:
        return [path for path in self.tree.below(self.path) if not path.startswith(self._inner)]

    @cached_property
    def names(self) -> list[str]:
        """Its files' paths, from the folder."""
        return [path[len(in_folder(self.path, "")) :] for path in self.paths]

    def at(self, name: str) -> str:
        return in_folder(self.path, name)

    @property
    def has_manifest(self) -> bool:
        return self.at(MANIFEST_FILE) in self.tree

    @cached_property
    def manifest(self) -> Manifest:
        return read_settings(Manifest, self.tree, self.at(MANIFEST_FILE)) or Manifest.parse({})

    @property
    def valid_manifest(self) -> Manifest | None:
        try:
            return self.manifest
        except Unreadable:
            return None

    def text(self, name: str) -> str:
        return text_of(self.tree.read(self.at(name), limits.CARD), self.at(name))

    @cached_property
    def card(self) -> Card | None:
        from govbot.dataset.card import parse_card

        name, log = card_name(self.names), changelog_name(self.names)
        return (
            parse_card(self.text(name), self.at(name), (self.text(log), self.at(log)) if log else None)
            if name
            else None
        )

    @property
    def readable_card(self) -> Card | None:
        try:
            return self.card
        except Unreadable:
            return None

    def source(self, manifest: Manifest | None = None, *, borrowed: bool = False) -> Source:
        manifest = manifest or self.manifest
        layout = lay_out(self.path, self.names, manifest)
        self.tree.prefetch(map(self.at, (*layout.rows, *layout.joined, *layout.ratings, *layout.results)))
        return Source(self.tree, self.path, manifest, layout, borrowed=borrowed)

    def readings_as_base(self, head: "Folder | None") -> Iterator[Source]:
        """The ways to read it, in the order to try them: its own manifest, the head's, and none."""
        own = self.valid_manifest if self.has_manifest else None
        theirs = head.valid_manifest if head else None
        manifests = [(own, False)] if own else []
        if head and theirs:
            kept = set(head.names)
            deleted = [name for name in self.names if name not in kept and is_data(name)]
            files = None if theirs.files is None else (*theirs.files, *deleted)
            manifests += [
                (theirs.model_copy(update={"files": files, "encoding": name}), True)
                for name in dict.fromkeys([theirs.encoding, "utf-8"])
            ]
            manifests.append((theirs.model_copy(update={"files": None, "encoding": "utf-8", "join": ()}), True))
        for manifest, borrowed in [*manifests, (Manifest.parse({}), True)]:
            try:
                yield self.source(manifest, borrowed=borrowed)
            except Unreadable:
                continue
