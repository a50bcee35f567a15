"""A bare, shallow repository without blobs, into which only what a check needs is fetched."""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from git import Git

from govbot.base.errors import CannotRun
from govbot.fetch import lfs
from govbot.fetch.downloads import site
from govbot.fetch.fetcher import Fetcher
from govbot.fetch.remotes import Remote
from govbot.github.client import Client
from govbot.repo.lfs import Pointer
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree

_DEPTHS = (8, 64, 1024, 2**31 - 1)  # the last is git's "all"
TIP, HEAD = "refs/govbot/base", "refs/govbot/head"
_TRUNK, _QUEUE = "refs/govbot/trunk", "refs/govbot/queue"


class Mirror:
    """`folder` may be kept between checks, but serves one at a time. `checkout` lends what it has, and is only read."""

    def __init__(
        self,
        client: Client,
        folder: Path,
        remotes: Sequence[Remote],
        checkout: Repository | None = None,
        lfs_elsewhere: bool = True,
    ) -> None:
        self._client, self._checkout, self._lfs_elsewhere = client, checkout, lfs_elsewhere
        self._folder = folder = folder.absolute()
        self._fetcher = Fetcher(folder, remotes, client.token)
        self._present: set[str] = set()
        self.tip = ""  # the base's commit, once it is fetched
        self.trunk = ""  # the tip of the branch that a stack or a queue is merged into; otherwise the same
        env = {"GIT_DIR": str(folder)}
        # History is read without the checkout, whose own may be cut anywhere.
        self._history, self._objects = Git(folder), Git(folder)
        self._history.update_environment(**env)
        if not (folder / "HEAD").exists():
            folder.mkdir(parents=True, exist_ok=True)
            self._history.init("--bare", "--template=")
        if checkout:
            env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = _quoted(checkout.git_dir / "objects")
        self._objects.update_environment(**env)
        self.repository = Repository(folder, supplier=self, env=env)

    def close(self) -> None:
        self.repository.close()
        self._objects.clear_cache()

    def fetch_queued(self, base: str, head: str, branch: str) -> None:
        """Fetches an entry of a branch's merge queue, with the branch and the queue's other entries."""
        queue = f"+refs/heads/gh-readonly-queue/{branch}/pr-*:{_QUEUE}/pr-*"
        self._fetcher.commits(
            [f"+{base}:{TIP}", f"+{head}:{HEAD}", f"+refs/heads/{branch}:{_TRUNK}", queue], _DEPTHS[0]
        )
        self.tip, self.trunk = base, self.repository.commit(_TRUNK)

    def queue_branches(self) -> list[list[str]]:
        """The commit and the ref of each."""
        listing: str = self._history.for_each_ref("--format=%(objectname) %(refname)", _QUEUE)
        return [line.split() for line in listing.splitlines()]

    def unmerged(self, commit: str) -> dict[str, list[str]]:
        """The line of first parents from the trunk to `commit`, oldest first, each with its parents."""
        fork = self.merge_base(self.trunk, commit)
        listing: str = self._history.rev_list("--first-parent", "--parents", "--reverse", commit, f"^{fork}")
        return {child: parents for child, *parents in map(str.split, listing.splitlines())}

    def fetch_pull(self, base: str, head: str, whole: bool = False, trunk: str | None = None) -> None:
        """Fetches the latest commits of both, or all of them. `base` is a full ref or a commit, as is `trunk`."""
        wanted = [f"+{base}:{TIP}", f"+{head}:{HEAD}", *([f"+{trunk}:{_TRUNK}"] if trunk else [])]
        self._fetcher.commits(wanted, _DEPTHS[-1 if whole else 0])
        self.tip = self.repository.commit(TIP)
        self.trunk = self.repository.commit(_TRUNK) if trunk else self.tip

    def merge_base(self, tip: str, head: str) -> str:
        """Fetches ever more history until it is certain."""
        for depth in (*_DEPTHS[1:], None):
            found: str = self._history.merge_base(tip, head, with_exceptions=False)
            # A cut between the two commits and the one found may hide a later common commit.
            if found and (found == tip or not self._is_cut(tip, head, f"^{found}")):
                return found
            if depth:
                self._fetcher.commits([tip, head], depth)
        raise CannotRun("The pull request has no commit in common with its base. Rebase it onto the base.")

    def _is_cut(self, *commits: str) -> bool:
        cuts = self._folder / "shallow"
        return cuts.exists() and not set(cuts.read_text().split()).isdisjoint(self._history.rev_list(*commits).split())

    def blobs(self, oids: Collection[str]) -> None:
        missing = [oid for oid in oids if oid not in self._present and not self._has(oid)]
        if missing:
            self._fetcher.blobs(missing)
        self._present.update(oids)

    def _has(self, oid: str) -> bool:
        try:
            self._objects.get_object_header(oid)
        except ValueError:
            return False
        return True

    def lfs(self, pointer: Pointer) -> Path:
        remote = self._fetcher.remote
        for objects in (self._checkout and self._checkout.lfs_objects, lfs.local_objects(remote.url)):
            if objects and pointer.describes(pointer.stored_in(objects)):
                return pointer.stored_in(objects)
        trusted = [self._client.api_url, *([remote.url] if remote.takes_token else [])]
        endpoint = self._lfs_address or lfs.endpoint_of(remote.url)
        if urlsplit(endpoint).scheme not in ("http", "https") or not (
            self._lfs_elsewhere or site(endpoint) in map(site, trusted)
        ):
            raise CannotRun(
                "A file is kept on a Git LFS server that govbot cannot download from. "
                "Use the Action, with `lfs: true` on its checkout step."
            )
        return lfs.fetch_object(self._client, pointer, endpoint, trusted, self.repository.lfs_objects)

    @cached_property
    def _lfs_address(self) -> str | None:
        """From the base, so that a pull request cannot choose where govbot connects."""
        tip = Tree(self.repository, self.trunk)
        if ".lfsconfig" not in tip:
            return None
        self.blobs([oid := tip.oid(".lfsconfig")])
        keys = "lfs.url", "remote.origin.lfsurl"
        found = (self.repository.attempt("config", "--no-includes", "--blob", oid, key) for key in keys)
        return next(filter(None, found), None)


def _quoted(path: Path) -> str:
    """As one entry of a list of paths, whatever it holds."""
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'
