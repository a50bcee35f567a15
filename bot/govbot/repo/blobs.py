"""The content of a repository's files, by object id."""

import hashlib
import select
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from io import BufferedReader, BytesIO, RawIOBase
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from govbot.repo.git import LARGE_BLOB, GitFailed, GitRunner, as_stdin
from govbot.repo.lfs import Pointer
from govbot.repo.stores import LONGEST_POINTER
from govbot_rules.core.text import code

SMALL_BLOB = 4096  # bytes; keeping such a file in memory costs little more than listing it
_SMALLEST_BATCH = 32  # blobs; fewer are quicker to read one by one
_CACHE_SIZE = 32 << 20  # bytes
_SLOW_TO_REBUILD = 8 << 20  # bytes


def blob_id(algorithm: str, size: int, chunks: Iterable[bytes]) -> str:
    """The id that git would give to this content, of `size` bytes in all."""
    digest = hashlib.new(algorithm, b"blob %d\0" % size)
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def is_blob(oid: str, content: bytes) -> bool:
    return blob_id("sha1" if len(oid) == 40 else "sha256", len(content), [content]) == oid


class Supplier(Protocol):
    """Fetches what a partial clone lacks. It is called before every read, so it must remember what it has fetched."""

    def blobs(self, oids: Collection[str]) -> None: ...

    def lfs(self, pointer: Pointer) -> Path:
        """Downloads an LFS object, and returns its file."""


class Blobs:
    """Reads blobs. A `path` is used only to name the file in an error."""

    def __init__(self, runner: GitRunner, supplier: Supplier | None) -> None:
        self._runner, self._supplier = runner, supplier
        self._sizes: dict[str, int] = {}
        self._cache: dict[str, bytes] = {}
        # For each blob that is requested and not yet opened: its git process, and what gives that one's output.
        self._requested: dict[str, tuple[Any, Callable[[], BinaryIO]]] = {}

    def preload(self, oids: Collection[str]) -> None:
        """Fetches the blobs that are missing and, if there are many, reads them in one batch."""
        if self._supplier:
            self._supplier.blobs(oids)
        unseen = [oid for oid in oids if oid and oid not in self._sizes]
        if len(unseen) >= _SMALLEST_BATCH:
            # A blob that is not cached here is requested again, or reported missing, when it is read.
            with suppress(GitFailed, OSError):
                self._cache_smallest(unseen)

    def _cache_smallest(self, oids: Collection[str]) -> None:
        """Records the blobs' sizes, and caches the small ones and as many others as fit, smallest first."""
        headers = map(str.split, self._cat_file("--batch-check", oids).decode().splitlines())
        sizes = {header[0]: int(header[2]) for header in headers if len(header) == 3}
        free = _CACHE_SIZE - sum(map(len, self._cache.values()))
        fitting = []
        for oid in sorted(sizes, key=sizes.__getitem__):
            free -= sizes[oid]
            if free >= 0 or sizes[oid] <= SMALL_BLOB:
                fitting.append(oid)
        output = self._cat_file("--batch=", fitting)
        # Each blob stands between two newlines. git does not report one that is too short, so check the total.
        if len(output) == sum(sizes[oid] + 2 for oid in fitting):
            contents = BytesIO(output)
            self._cache |= {oid: contents.read(sizes[oid] + 2)[1:-1] for oid in fitting}
        self._sizes.update(sizes)

    def _cat_file(self, option: str, oids: Collection[str]) -> bytes:
        with as_stdin("".join(f"{oid}\n" for oid in oids).encode()) as stdin:
            return self._runner.output("cat-file", option, "--buffer", istream=stdin, strip_newline_in_stdout=False)

    def size(self, oid: str, path: str) -> int:
        if oid not in self._sizes:
            self.preload([oid])
            try:
                self._sizes[oid] = self._runner.git.get_object_header(oid)[2]
            except (ValueError, BrokenPipeError):
                self._runner.close()
                raise self._runner.missing_object_error(code(path)) from None
        return self._sizes[oid]

    def open(self, oid: str, path: str) -> AbstractContextManager[BinaryIO]:
        if oid in self._cache:
            return BytesIO(self._cache[oid])
        if self.size(oid, path) >= LARGE_BLOB:
            return self._stream(oid, path)
        return BytesIO(self.read(oid, path))

    def read(self, oid: str, path: str) -> bytes:
        """The whole blob, whatever its size. Unlike a stream, this starts no process."""
        if oid in self._cache:
            return self._cache[oid]
        size = self.size(oid, path)
        content = self._runner.git.get_object_data(oid)[3]
        if len(content) != size:
            self._runner.close()
            raise self._runner.missing_object_error(code(path))
        if len(content) <= LONGEST_POINTER:  # such a file is also read to see whether it is a pointer
            self._cache[oid] = content
        return content

    @contextmanager
    def requested(self, oid: str, path: str, *, whole: bool) -> Iterator[Callable[[], bool]]:
        """Has git start on a large blob that will be opened. Yields a test of whether opening it would still wait.

        git rebuilds a blob that is packed as a delta whole, before it gives the first byte. If the reader will need
        the `whole` blob in memory, a thread takes it from git meanwhile.
        """
        if sys.platform == "win32" or oid in self._requested or self.size(oid, path) < _SLOW_TO_REBUILD:
            yield lambda: False
            return
        process = self._start_git(oid)
        try:
            if whole:
                from concurrent.futures import ThreadPoolExecutor

                thread = ThreadPoolExecutor(1)
                content = [thread.submit(process.stdout.read)]
                thread.shutdown(wait=False)
                self._requested[oid] = process, lambda: BytesIO(content.pop().result())
                yield lambda: oid in self._requested and not content[0].done()
            else:
                output = select.poll()
                output.register(process.stdout, select.POLLIN)
                self._requested[oid] = process, lambda: process.stdout
                yield lambda: oid in self._requested and not output.poll(0)
        finally:
            if self._requested.pop(oid, None):
                _end(process)

    def _start_git(self, oid: str) -> Any:
        # By default git holds a packed blob of up to 512 MiB in memory. The setting is for this command alone, since
        # it also makes git compress a file on disk that it only needs to hash.
        process = self._runner.git(c=f"core.bigFileThreshold={LARGE_BLOB}").cat_file("blob", oid, as_process=True)
        if sys.platform == "linux":
            import fcntl

            # A larger pipe lets git decompress the next chunk while this one is parsed.
            with suppress(OSError):
                fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, LARGE_BLOB)
        return process

    @contextmanager
    def _stream(self, oid: str, path: str) -> Iterator[BinaryIO]:
        process, output = self._requested.pop(oid, None) or (self._start_git(oid), None)

        def verify(bytes_read: int) -> None:
            # A blob that ends early must not pass for a file with fewer rows.
            if process.proc.wait() or bytes_read != self._sizes[oid]:
                raise self._runner.missing_object_error(code(path))

        try:
            yield BufferedReader(_VerifiedStream(output() if output else process.stdout, verify))
        finally:
            _end(process)


def _end(process: Any) -> None:
    process.proc.kill()
    process.proc.wait()


class _VerifiedStream(RawIOBase):
    """A stream that, at its end, calls `verify` with the number of bytes that were read."""

    def __init__(self, stream: Any, verify: Callable[[int], None]) -> None:
        self._stream, self._verify, self._bytes_read = stream, verify, 0

    def readable(self) -> bool:
        return True

    def readall(self) -> bytes:
        content: bytes = self._stream.read()
        self._bytes_read += len(content)
        self._verify(self._bytes_read)
        return content

    def readinto(self, buffer: Any) -> int:
        count: int = self._stream.readinto(buffer)
        self._bytes_read += count
        if count < len(buffer):
            self._verify(self._bytes_read)
        return count
