"""A dataset's folder at one commit."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.dataset.config_files import read_manifest
from govbot.dataset.hugging_face import HubCard, hub_front_matter
from govbot.formats.filenames import is_dvc_pointer
from govbot.formats.streams import text_of
from govbot.repo.trees import Tree
from govbot.row_engine.layout import card_name, changelog_name, lay_out
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import Manifest
from govbot_rules.core.globs import selects
from govbot_rules.core.places import MANIFEST_FILE, in_folder
from govbot_rules.facts.cards import Card

_ROOTED_ASSET = re.compile(rb"""(assets|schema)(?s:.*?)[\s\[,'"]/""")


class Folder:
    """A dataset's files in one tree. A *name* is relative to the folder, and a *path* to the repository's root."""

    def __init__(self, tree: Tree, path: str, inner: Collection[str] = ()) -> None:
        """`inner` are the folders of other datasets below this one."""
        self.tree, self.path = tree, path
        self._inner = tuple(f"{folder}/" for folder in inner)

    def within(self, tree: Tree) -> "Folder":
        """The same folder in another tree."""
        return Folder(tree, self.path, [prefix.removesuffix("/") for prefix in self._inner])

    def each_name(self) -> Iterator[str]:
        """The names of its files, without those of the datasets inside it."""
        start = len(in_folder(self.path, ""))
        return (path[start:] for path in self.tree.below(self.path) if not path.startswith(self._inner))

    @cached_property
    def names(self) -> list[str]:
        """Those of `each_name`, and of the files that its DVC pointers stand for, where these are at hand."""
        start = len(in_folder(self.path, ""))
        tracked = (path for name in self.dvc_pointers for path in self.tree.dvc_files(self.at(name)) or ())
        return sorted({*self.each_name(), *(path[start:] for path in tracked)})

    @cached_property
    def dvc_pointers(self) -> list[str]:
        names = list(filter(is_dvc_pointer, self.each_name()))
        self.tree.prefetch(map(self.at, names))
        return names

    @property
    def unpulled(self) -> list[str]:
        """Its DVC pointers whose content cannot be had."""
        return [name for name in self.dvc_pointers if self.tree.dvc_files(self.at(name)) is None]

    @cached_property
    def paths(self) -> list[str]:
        return list(map(self.at, self.names))

    def at(self, name: str) -> str:
        """The path of the file with this name."""
        return in_folder(self.path, name)

    def has_same(self, name: str, base: "Folder") -> bool:
        """Whether a file has the same content as in `base`, or is absent from both."""
        return self.tree.same_as(self.at(name), base.tree, base.at(name))

    @property
    def has_manifest(self) -> bool:
        return self.at(MANIFEST_FILE) in self.tree

    @cached_property
    def manifest(self) -> Manifest:
        """Its `dataset.yml`, or the defaults if it has none. Raises `Unreadable` if the file is invalid."""
        return read_manifest(self.tree, self.path)

    @property
    def valid_manifest(self) -> Manifest | None:
        try:
            return self.manifest
        except Unreadable:
            return None

    @property
    def manifest_or_defaults(self) -> Manifest:
        return self.valid_manifest or Manifest.parse({})

    def manifest_if(self, pattern: re.Pattern[bytes]) -> Manifest | None:
        """Its valid manifest, if the text matches. Parsing hundreds of manifests would take most of a run."""
        with suppress(Unreadable):
            content = self.tree.read(self.at(MANIFEST_FILE), limits.SETTINGS_FILE) if self.has_manifest else b""
            if pattern.search(content.replace(b"\0", b"")):  # without its zero bytes, UTF-16 matches too
                return self.manifest
        return None

    @cached_property
    def rooted_assets(self) -> tuple[str, ...]:
        """The patterns of its `assets` that start at the repository's root."""
        manifest = self.manifest_if(_ROOTED_ASSET)
        return manifest.rooted_assets if manifest else ()

    def outside_assets(self, paths: Iterable[str], manifest: Manifest | None = None) -> list[str]:
        """Those of the `paths` that are its assets and are kept outside it. A DVC pointer counts for its data."""
        patterns = manifest.rooted_assets if manifest else self.rooted_assets
        inside = in_folder(self.path, "")
        return [
            path
            for path in (paths if patterns else ())
            if (selects(patterns, path) or selects(patterns, path.removesuffix(".dvc")))
            and (not path.startswith(inside) or path.startswith(self._inner))
        ]

    def text(self, name: str) -> str:
        return text_of(self.tree.read(self.at(name), limits.CARD), self.at(name))

    @cached_property
    def card_names(self) -> tuple[str | None, str | None]:
        """The names of its card and of its changelog."""
        return card_name(self.names), changelog_name(self.names)

    @cached_property
    def card(self) -> Card | None:
        from govbot.cards.card import parse_card

        name, changelog = self.card_names
        if not name:
            return None
        text = self.text(name)
        card = parse_card(text, self.at(name), (self.text(changelog), self.at(changelog)) if changelog else None)
        return replace(card, is_on_hub=bool(hub_front_matter(text)))

    @property
    def readable_card(self) -> Card | None:
        try:
            return self.card
        except Unreadable:
            return None

    @cached_property
    def hub_card(self) -> HubCard | None:
        """The Hugging Face front matter of its README or, failing that, of its card. None if it is invalid."""
        with suppress(Unreadable):
            return self.parse_hub_card()
        return None

    def parse_hub_card(self) -> HubCard | None:
        """As `hub_card`, but raises `Unreadable` for invalid front matter, with which the dataset cannot be loaded."""
        readmes = [name for name in self.names if name.lower() == "readme.md"]
        for name in filter(None, dict.fromkeys([*readmes, card_name(self.names)])):
            try:
                text = self.text(name)
            except Unreadable:
                continue
            if card := HubCard.parse(text, self.at(name)):
                return card
        return None

    def source(self, borrowed: Manifest | None = None, also_rows: Collection[str] = ()) -> Source:
        """The source of its rows, laid out by its manifest or by one `borrowed` from another version."""
        manifest = borrowed or self.manifest
        if self.hub_card:
            manifest = self.hub_card.laying_out(manifest, self.names)
        layout = lay_out(self.path, self.names, manifest, also_rows, self.unpulled)
        if manifest.rooted_assets:
            outside = (f"/{path}" for path in self.outside_assets(self.tree.below(""), manifest))
            layout = replace(layout, assets=(*layout.assets, *outside))
        self.tree.prefetch(map(self.at, (*layout.rows, *layout.joined, *layout.ratings, *layout.results)))
        return Source(self.tree, self.path, manifest, layout, borrowed=borrowed is not None)

    def sources_as_base(self, head: "Folder | None") -> Iterator[Source]:
        """The sources to try, in order, when this folder is the base: by its manifest, by the head's, and by none."""
        if self.has_manifest:
            with suppress(Unreadable):
                yield self.source()
        defaults = Manifest.parse({})
        if head and head.has_manifest and (head_manifest := head.valid_manifest):
            # Each attempt uses less of the head's manifest, so one that does not fit cannot hide the base's rows.
            for keys in {}, {"encoding": "utf-8"}, {"encoding": "utf-8", "files": None, "join": ()}:
                with suppress(Unreadable):
                    deleted = set(lay_out(self.path, self.names, defaults).rows).difference(head.names)
                    yield self.source(head_manifest.model_copy(update=keys), deleted)
        with suppress(Unreadable):
            yield self.source(defaults)
