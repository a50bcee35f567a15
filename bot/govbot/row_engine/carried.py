"""Carries a version's counts over to the next by the rows that changed, so that a history parses only those.

Such counts have the groups' sizes and nothing else of a pass: no faults, ids or copies. That is all a bump needs.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

from govbot.formats.batches import RowRef, rebatch
from govbot.formats.json_skim import skim
from govbot.formats.row_lists import default_id
from govbot.row_engine.count import Counted
from govbot.row_engine.diff.cancel import Leftovers
from govbot.row_engine.harms.copies import CopyFinder
from govbot.row_engine.media import media_fields
from govbot.row_engine.observers import Observers, observe_all
from govbot.row_engine.profile import Masks
from govbot.row_engine.source import Source


class Earlier(NamedTuple):
    """The head of the comparison before, which may be this one's base."""

    source: Source
    counted: Counted

    def reads_like(self, source: Source) -> bool:
        """Whether `source` puts a row in the same groups, and has no media, for which every row must be seen."""
        has_media = any(media_fields(source.manifest.media, name) for name in source.layout.rows)
        return source.manifest == self.source.manifest and source.id == self.source.id and not has_media

    def carried_to(self, head: Source, leftovers: Leftovers) -> Counted | None:
        """The head's counts. None where they, or the id, may depend on rows that did not change."""
        census = self.counted.census
        old, new, shared = (list(chain(*refs.values())) for refs in (leftovers.base, leftovers.head, leftovers.shared))
        for batch in rebatch(new):
            census.fields.setdefault(batch.file.name, set()).update(skim(batch).table.fields)
        keeps_id = not head.id or any(any(batch.ids(head.id)) for batch in rebatch(shared[:1]))
        if not keeps_id or (head.manifest.id is None and default_id(census.all_fields) != head.id):
            return None
        sizes = Counter(dict(enumerate(self.counted.profile.sizes)))
        sizes.subtract(census.combinations_of(old))
        sizes.update(census.combinations_of(new))
        profile = census.profile_with_sizes(sizes, Masks())
        # An undeclared axis is named by its spellings in all rows, and a masked group by where its first row is.
        axes = [*self.counted.profile.axes.values(), *profile.axes.values()]
        is_masked = any(group.startswith("(") for axis in axes for group in axis.counts)
        return None if is_masked or (axes and head.manifest.axes is None) else Counted(census, profile)


class LateCopyFinder(CopyFinder):
    """Makes a pass of its own, and only if it is asked about some rows."""

    def copies(
        self, head: Source, added: Sequence[RowRef], removed: Sequence[RowRef], ignored: Collection[str] = ()
    ) -> list[RowRef]:
        if added and not self._hashes:
            observe_all(Observers(self._census, self), head.batches())
        return super().copies(head, added, removed, ignored)
