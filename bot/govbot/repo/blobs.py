"""The content of a repository's files, by object id."""

import sys
from bisect import bisect
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, Protocol

from govbot.repo.git import LARGE_BLOB, Commands, Failed
from govbot.repo.lfs import LONGEST_POINTER, Pointer
from govbot_rules.core.text import code

_MANY = 32  # blobs
_PRELOADED = 32 << 20  # bytes


class Supplier(Protocol):
    """Fetches what a partial clone lacks. It is asked before every read, so it remembers what it has brought."""

    def blobs(self, oids: Collection[str]) -> None: ...

    def lfs(self, pointer: Pointer) -> Path:
        """Downloads an LFS object, and says where it is."""


class Blobs:
    def __init__(self, commands: Commands, objects: Path, supplier: Supplier | None) -> None:
        self._commands, self._objects, self._supplier = commands, objects, supplier
        self._sizes: dict[str, int] = {}
        self._loaded: dict[str, bytes] = {}

    def preload(self, oids: Collection[str]) -> None:
        if self._supplier:
            self._supplier.blobs(oids)
        wanted = [oid for oid in oids if oid and oid not in self._sizes]
        if len(wanted) >= _MANY:
            self.load(wanted, _PRELOADED - sum(map(len, self._loaded.values())))

    def load(self, oids: Collection[str], room: int) -> None:
        """Reads the smallest blobs, up to `room` bytes, in two requests, where one by one each would take two."""
        # What is not loaded here is asked for, or reported missing, when it is read.
        with suppress(Failed, OSError):
            headers = map(str.split, self._batch("--batch-check", oids).decode().splitlines())
            sizes = {own[0]: int(own[2]) for own in headers if len(own) == 3}
            small = sorted(sizes, key=sizes.__getitem__)
            small = small[: bisect(list(accumulate(map(sizes.__getitem__, small))), room)]
            contents = BytesIO(answer := self._batch("--batch=", small))
            # Each is between two newlines. git passes a damaged one on at whatever length it has.
            if len(answer) == sum(sizes[oid] + 2 for oid in small):
                self._loaded |= {oid: contents.read(sizes[oid] + 2)[1:-1] for oid in small}
            self._sizes.update(sizes)

    def _batch(self, option: str, oids: Collection[str]) -> bytes:
        with TemporaryFile() as listed:
            listed.write("".join(f"{oid}\n" for oid in oids).encode())
            listed.seek(0)
            return self._commands.output("cat-file", option, "--buffer", istream=listed, strip_newline_in_stdout=False)

    def size(self, oid: str, path: str) -> int:
        if oid not in self._sizes:
            self.preload([oid])
            try:
                self._sizes[oid] = self._commands.git.get_object_header(oid)[2]
            except (ValueError, BrokenPipeError):
                self._commands.close()
                raise self._commands.incomplete(code(path)) from None
        return self._sizes[oid]

    def open(self, oid: str, path: str) -> AbstractContextManager[BinaryIO]:
        if oid in self._loaded:
            return BytesIO(self._loaded[oid])
        if self.size(oid, path) >= LARGE_BLOB:
            try:
                return self._inflate((self._objects / oid[:2] / oid[2:]).open("rb"), oid, path)
            except OSError:
                return self._stream(oid, path)
        content = self._commands.git.get_object_data(oid)[3]
        if len(content) <= LONGEST_POINTER:  # it is read once more, to see whether it is one
            self._loaded[oid] = content
        return BytesIO(content)

    @contextmanager
    def _inflate(self, file: BinaryIO, oid: str, path: str) -> Iterator[BinaryIO]:
        from govbot.repo import loose

        try:
            with loose.inflated(file, self._sizes[oid]) as stream:
                yield stream
        except loose.Damaged:
            raise self._commands.incomplete(code(path)) from None

    @contextmanager
    def _stream(self, oid: str, path: str) -> Iterator[BinaryIO]:
        process = self._commands.git.cat_file("blob", oid, as_process=True)
        if sys.platform == "linux":
            import fcntl

            # With room to write ahead, git inflates while the last chunk is parsed.
            with suppress(OSError):
                fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, LARGE_BLOB)
        try:
            yield process.stdout
            # A blob that ended early must not pass for a file with fewer rows.
            if not process.stdout.peek(1) and process.proc.wait():
                raise self._commands.incomplete(code(path))
        finally:
            process.proc.kill()
            process.proc.wait()
