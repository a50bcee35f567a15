"""A bare, shallow repository without blobs, into which only what a check needs is fetched."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

from govbot.base.errors import CannotRun
from govbot.fetch import lfs
from govbot.fetch.fetcher import Fetcher, NetworkFailure
from govbot.fetch.lfs import LfsServer
from govbot.fetch.remotes import Credentials, Remote, site
from govbot.fetch.retries import Retrier
from govbot.repo.git import git_in
from govbot.repo.lfs import LfsStore, Pointer
from govbot.repo.repository import Repository
from govbot.repo.stores import LONGEST_POINTER
from govbot.repo.trees import Tree

ALL_HISTORY = 2**31 - 1  # the depth that git takes for "all"
_DEPTHS = (8, 64, 1024, ALL_HISTORY)
_MOST_ANCESTORS = 256
TIP, HEAD = "refs/govbot/base", "refs/govbot/head"
_TRUNK, _QUEUE = "refs/govbot/trunk", "refs/govbot/queue"


class Mirror:
    """A local copy of a remote repository that fetches commits, blobs and LFS objects on demand.

    `folder` may be kept between checks, but serves one at a time. Objects that `checkout` has are read from there, and
    it is never written to. `lfs_elsewhere` lets `.lfsconfig` name a host other than GitHub's.
    """

    def __init__(
        self,
        folder: Path,
        remotes: Sequence[Remote],
        credentials: Credentials,
        retrier: Retrier,
        checkout: Repository | None = None,
        lfs_elsewhere: bool = True,
    ) -> None:
        self._credentials, self._retrier = credentials, retrier
        self._checkout, self._lfs_elsewhere = checkout, lfs_elsewhere
        self._folder = folder = folder.absolute()
        self.fetcher = Fetcher(folder, remotes, credentials)
        self._present: set[str] = set()
        self._pointers: dict[str, Pointer | None] = {}  # by blob, for those that were looked at
        self.tip = ""  # the base's commit, once it is fetched
        self.trunk = ""  # the tip of the branch that a stack or a queue is merged into; otherwise the same
        env = {"GIT_DIR": str(folder)}
        # History is read without the checkout, which may be a shallow clone of any depth.
        self._history, self._objects = git_in(folder), git_in(folder)
        self._history.update_environment(**env)
        if not (folder / "HEAD").exists():
            folder.mkdir(parents=True, exist_ok=True)
            self._history.init("--bare", "--template=", "--object-format=sha1")  # until the remote says otherwise
        if checkout:
            env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = _quoted(checkout.git_dir / "objects")
        self._objects.update_environment(**env)
        self.repository = Repository(folder, supplier=self, env=env)
        if checkout:
            self.repository.dvc = checkout.dvc  # what a step before govbot's has pulled

    def close(self) -> None:
        self.repository.close()
        self._objects.clear_cache()

    def fetch_queued(self, base: str, head: str, branch: str) -> None:
        """Fetches an entry of a branch's merge queue, with the branch and the queue's other entries."""
        queue = f"+refs/heads/gh-readonly-queue/{branch}/pr-*:{_QUEUE}/pr-*"
        self.fetcher.commits([f"+{base}:{TIP}", f"+{head}:{HEAD}", f"+refs/heads/{branch}:{_TRUNK}", queue], _DEPTHS[0])
        self.tip, self.trunk = base, self.repository.commit(_TRUNK)

    def queue_branches(self) -> list[list[str]]:
        """The commit and the ref of each fetched merge queue branch."""
        listing: str = self._history.for_each_ref("--format=%(objectname) %(refname)", _QUEUE)
        return [line.split() for line in listing.splitlines()]

    def unmerged_commits(self, commit: str) -> dict[str, list[str]]:
        """The first-parent commits from the trunk to `commit`, oldest first, each with its parents."""
        fork = self.merge_base(self.trunk, commit)
        listing: str = self._history.rev_list("--first-parent", "--parents", "--reverse", commit, f"^{fork}")
        return {child: parents for child, *parents in map(str.split, listing.splitlines())}

    def fetch_pull(self, base: str, head: str, full_history: bool = False, trunk: str | None = None) -> None:
        """Fetches the recent history of `base` and `head`. `base` and `trunk` are full refs or commits."""
        wanted = [f"+{base}:{TIP}", f"+{head}:{HEAD}", *([f"+{trunk}:{_TRUNK}"] if trunk else [])]
        self.fetcher.commits(wanted, _DEPTHS[-1 if full_history else 0])
        self.tip = self.repository.commit(TIP)
        self.trunk = self.repository.commit(_TRUNK) if trunk else self.tip

    def merge_base(self, tip: str, head: str) -> str:
        """The merge base of two commits. It fetches deeper history until the answer is certain."""
        for depth in (*_DEPTHS[1:], None):
            found: str = self._history.merge_base(tip, head, with_exceptions=False)
            # History that is missing between the two commits and the one found may hide a later common commit.
            if found and (found == tip or not self._is_truncated(tip, head, f"^{found}")):
                return found
            if depth:
                self.fetcher.commits([tip, head], depth)
        raise CannotRun("The pull request has no commit in common with its base. Rebase it onto the base.")

    def ancestors(self, commit: str) -> Iterator[str]:
        """A commit and its latest ancestors, each before its parents. History is fetched only as it is asked for."""
        seen: set[str] = set()
        for deepened in False, True:
            if deepened and 0 < len(seen) < _MOST_ANCESTORS and self._is_truncated(commit):
                self.fetcher.commits([commit], _MOST_ANCESTORS)
            # It fails for a commit that only the checkout has, which no workflow has run on.
            listing: str = self._history.rev_list("--date-order", f"-{_MOST_ANCESTORS}", commit, with_exceptions=False)
            yield from (found for found in listing.split() if found not in seen)
            seen.update(listing.split())

    def commit_text(self, commit: str) -> str:
        """A commit's headers and message, as git stores them. It is fetched if need be."""
        if not self.repository.find_commit(commit):
            self.fetcher.commits([commit], _DEPTHS[0])
        return self.repository.run("cat-file", "commit", commit)

    def fork_point(self, commit: str) -> str | None:
        """The merge base of `commit` and the base's tip; None if the commit is gone or shares no history with it."""
        try:
            return self.merge_base(self.tip, commit)
        except NetworkFailure:
            raise
        except CannotRun:
            return None

    def _is_truncated(self, *commits: str) -> bool:
        shallow = self._folder / "shallow"
        boundary = set(shallow.read_text().split()) if shallow.exists() else set()
        return bool(boundary) and not boundary.isdisjoint(self._history.rev_list(*commits).split())

    def blobs(self, oids: Collection[str]) -> None:
        missing = [oid for oid in oids if oid not in self._present and not self._has(oid)]
        if missing:
            self.fetcher.blobs(missing)
        self._present.update(oids)

    def _has(self, oid: str) -> bool:
        try:
            self._objects.get_object_header(oid)
        except ValueError:
            return False
        return True

    def lfs(self, pointer: Pointer) -> Path:
        remote = self.fetcher.remote
        for objects in (self._checkout and self._checkout.lfs_objects, lfs.local_objects(remote.url)):
            if objects and pointer.describes(pointer.stored_in(objects)):
                return pointer.stored_in(objects)
        return self._lfs_server.download(pointer, self.repository.lfs_objects, self._fetched_pointers())

    def _fetched_pointers(self) -> Iterator[Pointer]:
        """The LFS pointers among the fetched blobs, whose objects are likely to be read next."""
        store = LfsStore(lambda: self.repository.lfs_objects, None)
        for oid in self._present - self._pointers.keys():
            self._pointers[oid] = None
            with suppress(ValueError, CannotRun):  # a missing or damaged one is reported if it is read
                if self._objects.get_object_header(oid)[2] <= LONGEST_POINTER:
                    self._pointers[oid] = store.parse_pointer(self._objects.get_object_data(oid)[3], oid)
        yield from filter(None, self._pointers.values())

    def store_in_lfs(self, content: bytes) -> bytes:
        """Uploads a file to the remote's Git LFS server, and returns the pointer to commit in its place."""
        pointer = Pointer(sha256(content).hexdigest(), len(content))
        remote_objects = lfs.local_objects(self.fetcher.remote.url)
        if self._lfs_address or not remote_objects:
            self._lfs_server.upload(pointer, content)
            remote_objects = None
        for objects in filter(None, (remote_objects, self.repository.lfs_objects)):
            pointer.stored_in(objects).parent.mkdir(parents=True, exist_ok=True)
            pointer.stored_in(objects).write_bytes(content)
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{pointer.oid}\nsize {pointer.size}\n".encode()

    @cached_property
    def _lfs_server(self) -> LfsServer:
        remote = self.fetcher.remote
        trusted = [self._credentials.api_url, *([remote.url] if remote.takes_token else [])]
        endpoint = self._lfs_address or lfs.endpoint_of(remote.url)
        allowed = self._lfs_elsewhere or site(endpoint) in map(site, trusted)
        if not allowed or urlsplit(endpoint).scheme not in ("http", "https"):
            raise CannotRun(
                "A file is kept on a Git LFS server that govbot cannot download from. "
                "Use the Action, with `lfs: true` on its checkout step."
            )
        return LfsServer(endpoint, self._credentials, trusted, self._retrier)

    @cached_property
    def _lfs_address(self) -> str | None:
        """The URL in `.lfsconfig`, read from the base so that a pull request cannot choose where govbot connects."""
        tip = Tree(self.repository, self.trunk)
        if ".lfsconfig" not in tip:
            return None
        self.blobs([oid := tip.oid(".lfsconfig")])
        keys = "lfs.url", "remote.origin.lfsurl"
        found = (self.repository.attempt("config", "--no-includes", "--blob", oid, key) for key in keys)
        return next(filter(None, found), None)


def _quoted(path: Path) -> str:
    """The path quoted as one entry of git's list of object folders, so that it may hold a colon."""
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'
