"""Refuses results that would join the rows and yet describe something else."""

from collections.abc import Iterable, Sequence

from govbot.base.errors import Unreadable
from govbot.results.parse import Page
from govbot_rules.core.text import code


class Subjects:
    """What was evaluated on each row. Repeats are averaged, so they must be of the same thing."""

    def __init__(self, rows: int) -> None:
        self._rows = rows
        self._first: dict[str, list[str]] = {}  # by column, for each row

    def add(self, page: Page, positions: Sequence[int | None]) -> None:
        for column, names in page.subjects.items():
            if column not in self._first:
                self._first[column] = [""] * self._rows
            first = self._first[column]
            if isinstance(positions, range) and not any(first[positions.start : positions.stop]):
                first[positions.start : positions.stop] = names
                continue
            for index, (position, name) in enumerate(zip(positions, names, strict=True)):
                if position is None or not name:
                    continue
                if first[position] not in ("", name):
                    place = page.keys.ids.where.place(index)
                    message = f"Results for one row differ in {code(column)}, and their mean describes none of them."
                    raise Unreadable(message, f"Supply the results of one {code(column)} only.", place.path, place.line)
                first[position] = name


def refuse_numbering(pages: Iterable[Page], rows: int) -> None:
    """For results with ids that the dataset lacks. If all ids just count the rows, those that match do so by luck."""
    ids = {id_ for page in pages for id_ in page.keys.ids.unpacked()}
    start = 0 if "0" in ids else 1
    if len(ids) == rows > 1 and all(str(number) in ids for number in range(start, start + rows)):
        message = f"The results' ids count from {start} to {start + rows - 1:,}, and the dataset's ids do not."
        raise Unreadable(message, "Give each result its row's id, not its position, and evaluate these rows again.")
