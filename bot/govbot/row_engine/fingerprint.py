"""A hash of a version's rows that does not depend on their order, their files or how they are spelled there."""

from hashlib import sha256
from itertools import compress, count
from operator import not_
from typing import Any

from govbot.base import limits
from govbot.formats.batches import Batch, Codec, Record
from govbot.formats.values import canonicals
from govbot.row_engine.observers import observe_all
from govbot.row_engine.source import Source

_KNOWN_BYTES = 128 * limits.MIB


class Fingerprint:
    """The observer that hashes every row. Tags and slice reports store the result, so never change how it is made."""

    def __init__(self) -> None:
        self._digests: list[bytes] = []

    def observe(self, batch: Batch) -> None:
        self._digests += _digests_of(batch)

    def __str__(self) -> str:
        return f"sha256:{sha256(b''.join(sorted(self._digests))).hexdigest()}"


class RunningFingerprint(Fingerprint):
    """The fingerprint of one version in a history. It parses only the records that the `earlier` version lacked."""

    def __init__(self, earlier: "RunningFingerprint | None" = None) -> None:
        super().__init__()
        self._earlier = earlier._known if earlier else {}
        self._known: dict[Codec, dict[Record, bytes]] = {}
        self._room = _KNOWN_BYTES

    def observe(self, batch: Batch) -> None:
        codec, records = batch.file.codec, batch.records
        digests: list[Any] = list(map(self._earlier.get(codec, {}).get, records))
        if unknown := list(compress(count(), map(not_, digests))):
            for index, digest in zip(unknown, _digests_of(batch.only(unknown)), strict=True):
                digests[index] = digest
        self._digests += digests
        self._room -= sum(map(len, records))
        if self._room > 0:
            self._known.setdefault(codec, {}).update(zip(records, digests, strict=True))


def _digests_of(batch: Batch) -> list[bytes]:
    return [sha256(row).digest() for row in canonicals(batch.table.rows)]


def fingerprint_of(source: Source) -> str:
    """The fingerprint, from a pass of its own."""
    return str(observe_all(Fingerprint(), source.batches()))
