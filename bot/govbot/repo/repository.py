"""A git repository, which is only ever read, and never over the network."""

import os
import sys
from bisect import bisect
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, BinaryIO, Protocol

from govbot.errors import CannotRun
from govbot.repo.lfs import LONGEST_POINTER, Pointer
from govbot_rules.text import code

if TYPE_CHECKING:
    from git import Git

# A larger blob is inflated on another core while it is being read.
_LARGE_BLOB = 1 << 20
_MANY = 32  # blobs
_PRELOADED = 32 << 20  # bytes

_READ_ONLY = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_LITERAL_PATHSPECS": "1",
}
# The LFS filter would write objects into the repository.
_CONFIG = ["core.fsmonitor=false", "filter.lfs.process=", "filter.lfs.clean=", "filter.lfs.required=false"]
# By default git holds a packed blob of up to 512 MiB in memory, and keeps all that it has read of the pack mapped.
_CONFIG += [f"core.bigFileThreshold={_LARGE_BLOB}", "core.packedGitWindowSize=16m", "core.packedGitLimit=64m"]


class _Failed(CannotRun):
    """git ran, and ended with an error."""


class Supplier(Protocol):
    """Fetches what a partial clone lacks. It is asked before every read, so it remembers what it has brought."""

    def blobs(self, oids: Collection[str]) -> None: ...

    def lfs(self, pointer: Pointer) -> Path:
        """Downloads an LFS object, and says where it is."""


class Repository:
    def __init__(
        self, path: Path | str = ".", supplier: Supplier | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        self.supplier = supplier
        self._sizes: dict[str, int] = {}
        self._loaded: dict[str, bytes] = {}
        self._env = {**(env or {}), **_READ_ONLY}
        self.root = Path(path)
        try:
            bare, shallow, common, own, *up = self.run(
                "rev-parse",
                "--is-bare-repository",
                "--is-shallow-repository",
                "--git-common-dir",
                "--git-dir",
                "--show-cdup",
            ).split("\n")
        except _Failed as error:
            raise CannotRun(f"{error} Run govbot inside the repository that holds the datasets.") from None
        self.is_bare, self.is_shallow = bare == "true", shallow == "true"
        self.git_dir, self._own_dir = Path(path, common).resolve(), Path(path, own).resolve()
        self.root = self.git_dir if self.is_bare else Path(path, *up).resolve()
        self.close()

    @cached_property
    def _git(self) -> "Git":
        # After a rehearsal, most checks ask git nothing, and need not load it.
        try:
            from git import Git
        except ImportError:
            raise CannotRun("git was not found. Install it, and put it on PATH.") from None
        git = Git(self.root)
        git.update_environment(**self._env)
        git.set_persistent_git_options(c=_CONFIG)
        return git

    def close(self) -> None:
        """Ends the processes that serve objects. The next read starts them again, and sees newly fetched ones."""
        if git := vars(self).pop("_git", None):
            git.clear_cache()

    def run(self, command: str, *args: str) -> str:
        return os.fsdecode(self._output(command, *args))

    def _output(self, command: str, *args: str, **options: object) -> bytes:
        options |= {"stdout_as_string": False, "with_extended_output": True, "with_exceptions": False}
        status, output, complaint = getattr(self._git, command)(*args, **options)
        if status:
            said = complaint.strip().partition("\n")[0]
            raise _Failed(f"{code(f'git {command}')} failed: {code(said)}.")
        return bytes(output)

    def attempt(self, command: str, *args: str) -> str | None:
        try:
            return self.run(command, *args)
        except _Failed:
            return None

    def find_commit(self, ref: str) -> str | None:
        return self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    def commit(self, ref: str) -> str:
        found = self.find_commit(ref)
        if found:
            return found
        branch = ref.removeprefix("origin/")
        if branch == ref and self.find_commit(f"origin/{ref}"):
            raise CannotRun(f"There is no local branch {code(ref)}. Name the remote's: {code(f'origin/{ref}')}.")
        raise CannotRun(f"{code(ref)} is not a commit here. Check the name, or fetch it: {self._fetch(branch)}.")

    def _fetch(self, branch: str) -> str:
        deepen = " --unshallow" if self.is_shallow else ""
        return code(f"git fetch{deepen} origin {branch}:refs/remotes/origin/{branch}")

    def default_base(self) -> str:
        """The remote's default branch, else `main`, else `master`."""
        patterns = ["refs/remotes/*/HEAD", "refs/heads/ma*", "refs/remotes/origin/ma*"]
        lines = self.run("for-each-ref", "--format=%(refname) %(symref)", *patterns).splitlines()
        refs = {name: target or name for name, _, target in (line.partition(" ") for line in lines)}
        heads = ["refs/remotes/origin/HEAD", *(name for name in refs if name.endswith("/HEAD"))]
        names = [f"refs/{place}/{name}" for name in ("main", "master") for place in ("heads", "remotes/origin")]
        for name in (*heads, *names):
            if name in refs:
                return refs[name]
        raise CannotRun(
            "There is no `main` or `master` branch to compare with. Name the base with `--base`, "
            f"or fetch it: {self._fetch('main')}."
        )

    def parents_to_be(self) -> list[str]:
        """The parents that a commit of the working tree would have: two while a merge is under way."""
        return ["HEAD", "MERGE_HEAD"] if (self._own_dir / "MERGE_HEAD").exists() else ["HEAD"]

    def merge_base(self, base: str, *heads: str) -> str:
        found = self.attempt("merge-base", base, *heads)
        if found:
            return found
        if self.is_shallow:
            raise CannotRun("This shallow clone lacks the merge base. Run `git fetch --unshallow origin`.")
        raise CannotRun("The base and the head have no commit in common. Name the right base with `--base`.")

    def incomplete(self, what: str) -> CannotRun:
        if self.attempt("config", "--get-regexp", r"remote\..*\.promisor|extensions\.partialclone"):
            return CannotRun(f"This partial clone lacks {what}. Run `git fetch --refetch --no-filter origin`.")
        return CannotRun(f"git cannot read {what}. Run `git fsck`, or clone the repository again.")

    def preload(self, oids: Collection[str]) -> None:
        if self.supplier:
            self.supplier.blobs(oids)
        wanted = [oid for oid in oids if oid and oid not in self._sizes]
        if len(wanted) >= _MANY:
            self.load(wanted, _PRELOADED - sum(map(len, self._loaded.values())))

    def load(self, oids: Collection[str], room: int) -> None:
        """Reads the smallest blobs, up to `room` bytes, in two requests, where one by one each would take two."""
        # A blob that is missing is reported when it is read.
        with suppress(_Failed):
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
            return self._output("cat-file", option, "--buffer", istream=listed, strip_newline_in_stdout=False)

    def blob_size(self, oid: str, path: str) -> int:
        if oid not in self._sizes:
            self.preload([oid])
            try:
                self._sizes[oid] = self._git.get_object_header(oid)[2]
            except (ValueError, BrokenPipeError):
                self.close()
                raise self.incomplete(code(path)) from None
        return self._sizes[oid]

    def open_blob(self, oid: str, path: str) -> AbstractContextManager[BinaryIO]:
        if oid in self._loaded:
            return BytesIO(self._loaded[oid])
        if self.blob_size(oid, path) >= _LARGE_BLOB:
            try:
                return self._inflate((self.git_dir / "objects" / oid[:2] / oid[2:]).open("rb"), oid, path)
            except OSError:
                return self._stream(oid, path)
        content = self._git.get_object_data(oid)[3]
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
            raise self.incomplete(code(path)) from None

    @contextmanager
    def _stream(self, oid: str, path: str) -> Iterator[BinaryIO]:
        process = self._git.cat_file("blob", oid, as_process=True)
        if sys.platform == "linux":
            import fcntl

            # With room to write ahead, git inflates while the last chunk is parsed.
            with suppress(OSError):
                fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, _LARGE_BLOB)
        try:
            yield process.stdout
            # A blob that ended early must not pass for a file with fewer rows.
            if not process.stdout.peek(1) and process.proc.wait():
                raise self.incomplete(code(path))
        finally:
            process.proc.kill()
            process.proc.wait()

    @cached_property
    def lfs_objects(self) -> Path:
        return self.git_dir / (self.attempt("config", "--path", "lfs.storage") or "lfs") / "objects"
