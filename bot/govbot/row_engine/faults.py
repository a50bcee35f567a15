"""Counts the rows that have each fault, such as a repeated id, and keeps the first few as examples."""

from collections.abc import Sequence

from govbot.formats.batches import Batch
from govbot_rules.core.places import Place
from govbot_rules.facts.faults import Fault, FaultKey

EXAMPLES = 5  # rows that a message names


class Faults(dict[FaultKey, Fault]):
    """The faults found so far, each under its kind and subject."""

    def add(self, key: FaultKey, rows: int, place: Place, ids: Sequence[str] = ()) -> None:
        known = self.get(key) or Fault(0, place)
        self[key] = Fault(known.rows + rows, known.first, tuple(dict.fromkeys((*known.ids, *ids)))[:EXAMPLES])

    def add_rows(self, key: FaultKey, batch: Batch, indices: Sequence[int], ids: Sequence[str]) -> None:
        """Adds the batch's rows at `indices`. `ids` has the id of every row in the batch."""
        if indices:
            shown = [batch.shown(index, ids) for index in indices[:EXAMPLES]]
            self.add(key, len(indices), batch.place(indices[0]), shown)
