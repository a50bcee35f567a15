"""A hash of a version's rows that does not depend on their order, their files or how they are spelled there."""

from hashlib import sha256

from govbot.formats.batches import Batch
from govbot.formats.values import canonicals
from govbot.row_engine.observers import observe_all
from govbot.row_engine.source import Source


class Fingerprint:
    """The observer that hashes every row. Tags and slice reports store the result, so never change how it is made."""

    def __init__(self) -> None:
        self._digests: list[bytes] = []

    def observe(self, batch: Batch) -> None:
        self._digests += [sha256(row).digest() for row in canonicals(batch.table.rows)]

    def __str__(self) -> str:
        return f"sha256:{sha256(b''.join(sorted(self._digests))).hexdigest()}"


def fingerprint_of(source: Source) -> str:
    """The fingerprint, from a pass of its own."""
    return str(observe_all(Fingerprint(), source.batches()))
