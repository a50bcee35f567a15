"""The rows that lack a required field, an id or a group, where a manifest is `guessed`.

There a whole benchmark or split may lack one, as a blind test set lacks its answers. Single rows may not.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence, Set

from govbot.formats.batches import Batch, RowFile
from govbot.formats.csv_header import UNNAMED
from govbot.formats.row_lists import default_id
from govbot.row_engine.faults import Faults
from govbot.row_engine.names import Sense, sense_of
from govbot_rules.core.text import field_key
from govbot_rules.facts.faults import FaultKey

_FEWEST_ROWS = 3  # fewer are single rows, whatever file they are in

FileSet = tuple[str, Sense]  # the files of a part whose names differ only as those of shards do
Spared = Collection[tuple[FileSet, FaultKey]]


def set_of(file: RowFile) -> FileSet:
    return file.part, sense_of(file.name)


class Absences:
    """What the rows of each set of files lack."""

    def __init__(self) -> None:
        self._rows = Counter[tuple[str, str]]()  # by part and file
        self._lacking = defaultdict[FileSet, Faults](Faults)

    def add(self, batch: Batch, ids: Sequence[str], lacking: Mapping[FaultKey, Sequence[int]]) -> None:
        """`lacking` has, for each fault, the indices of the batch's rows that have it, in order."""
        faults = [(key, indices) for key, indices in lacking.items() if indices]
        for file, start, end in batch.spans():
            self._rows[file.part, file.name] += end - start
            for key, indices in faults:
                if found := indices[bisect_left(indices, start) : bisect_left(indices, end)]:
                    self._lacking[set_of(file)].add_rows(key, batch, found, ids)

    def spared(self, fields: Mapping[str, Set[str]]) -> Spared:
        """Each set of files with what none of its rows has, provided that some other row has it.

        Without parts, a second file beside a lone table is more likely a batch with a misnamed column than a benchmark,
        unless its `fields` are nothing like the table's.
        """
        sizes = Counter[FileSet]()
        for (part, name), rows in self._rows.items() if self._lacking else ():
            sizes[part, sense_of(name)] += rows
        everywhere = {key for key, fault in self.faults(()).items() if fault.rows == sizes.total()}
        return [
            (files, key)
            for files, faults in self._lacking.items()
            if files[0] or len(sizes) > 2 or _is_other_table(files[1], fields)
            for key, fault in faults.items()
            if fault.rows == sizes[files] >= _FEWEST_ROWS and key not in everywhere
        ]

    def faults(self, spared: Spared) -> Faults:
        """The faults of all rows but the `spared` ones."""
        found, spared = Faults(), set(spared)
        for files, faults in self._lacking.items():
            for key, fault in faults.items():
                if (files, key) not in spared:
                    found.add(key, fault.rows, fault.first, fault.ids)
        return found


def _is_other_table(sense: Sense, fields: Mapping[str, Set[str]]) -> bool:
    """Whether these files share no field but an id with the others, and are not those under other names either."""
    ours, theirs = set[str](), set[str]()
    for file, names in fields.items():
        named = (field_key(name) for name in names if not (default_id([name]) or name.startswith(UNNAMED)))
        (ours if sense_of(file) == sense else theirs).update(named)
    return ours.isdisjoint(theirs) and len(ours) != len(theirs)
