"""A dataset's folder at one commit."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.dataset.config_files import read_settings
from govbot.formats.streams import text_of
from govbot.repo.trees import Tree
from govbot.rows.layout import card_name, changelog_name, lay_out
from govbot.rows.source import Source
from govbot_rules.config.manifest import Manifest
from govbot_rules.core.filenames import MANIFEST_FILE
from govbot_rules.core.places import in_folder
from govbot_rules.facts.cards import Card


class Folder:
    def __init__(self, tree: Tree, path: str, inner: Collection[str] = ()) -> None:
        """`inner` are the folders of other datasets below this one."""
        self.tree, self.path = tree, path
        self._inner = tuple(f"{own}/" for own in inner)

    def within(self, tree: Tree) -> "Folder":
        return Folder(tree, self.path, [own.removesuffix("/") for own in self._inner])

    def each_name(self) -> Iterator[str]:
        """Its files' paths, from the folder."""
        start = len(in_folder(self.path, ""))
        return (path[start:] for path in self.tree.below(self.path) if not path.startswith(self._inner))

    @cached_property
    def names(self) -> list[str]:
        return list(self.each_name())

    @cached_property
    def paths(self) -> list[str]:
        return list(map(self.at, self.names))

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
        from govbot.cards.card import parse_card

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

    def source(self, borrowed: Manifest | None = None, also_rows: Collection[str] = ()) -> Source:
        """The rows, read with the folder's own manifest or with another version's."""
        manifest = borrowed or self.manifest
        layout = lay_out(self.path, self.names, manifest, also_rows)
        self.tree.prefetch(map(self.at, (*layout.rows, *layout.joined, *layout.ratings, *layout.results)))
        return Source(self.tree, self.path, manifest, layout, borrowed=borrowed is not None)

    def readings_as_base(self, head: "Folder | None") -> Iterator[Source]:
        """The ways to read it, in the order to try them: with its own manifest, the head's, and none."""
        if self.has_manifest:
            with suppress(Unreadable):
                yield self.source()
        plain = Manifest.parse({})
        if head and head.has_manifest and (theirs := head.valid_manifest):
            # Each step trusts the head's manifest less, so that one which does not fit cannot hide the base.
            for keys in {}, {"encoding": "utf-8"}, {"encoding": "utf-8", "files": None, "join": ()}:
                with suppress(Unreadable):
                    deleted = set(lay_out(self.path, self.names, plain).rows).difference(head.names)
                    yield self.source(theirs.model_copy(update=keys), deleted)
        with suppress(Unreadable):
            yield self.source(plain)
