"""A git repository: where it is, and its commits."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from govbot.base.errors import CannotRun
from govbot.repo.blobs import Blobs, Supplier
from govbot.repo.dvc import DvcStore
from govbot.repo.git import GitFailed, GitRunner
from govbot.repo.lfs import LfsStore
from govbot.repo.stores import ContentStore
from govbot_rules.core.text import code


class Repository(GitRunner):
    """The repository that contains the folder `path`. A `supplier` fetches the content that it lacks."""

    def __init__(
        self, path: Path | str = ".", supplier: Supplier | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(Path(path), env or {})
        if not (self.root.is_dir() and os.access(self.root, os.X_OK)):  # GitPython would use the current folder
            raise CannotRun(f"{code(path)} is not a readable folder. Name a folder of the repository.")
        self._env |= self._hook_work_tree()
        self.close()
        try:
            bare, shallow, self.hash_algorithm, common_dir, worktree_dir, *to_root = self.run(
                "rev-parse",
                "--is-bare-repository",
                "--is-shallow-repository",
                "--show-object-format",
                "--git-common-dir",
                "--git-dir",
                "--show-cdup",
            ).split("\n")
        except GitFailed as error:
            raise CannotRun(f"{error} Run govbot inside the repository that holds the datasets.") from None
        self.is_bare, self.is_shallow = bare == "true", shallow == "true"
        self.git_dir, self._worktree_git_dir = Path(path, common_dir).resolve(), Path(path, worktree_dir).resolve()
        self.root = self.git_dir if self.is_bare else Path(path, *to_root).resolve()
        if "GIT_DIR" in os.environ and not self.is_bare:  # it may be relative to the folder that govbot started in
            self._env |= {"GIT_DIR": str(self._worktree_git_dir), "GIT_WORK_TREE": str(self.root)}
        self.close()  # so that git next runs in the root
        self.blobs = Blobs(self, supplier)
        self.dvc = DvcStore(None if self.is_bare else self.root)
        self.stores: list[ContentStore[Any]] = [LfsStore(lambda: self.lfs_objects, supplier.lfs if supplier else None)]

    def _hook_work_tree(self) -> dict[str, str]:
        """Settings that name the work tree when only GIT_DIR is set, as it is for the hooks of a linked worktree.

        Without them, git takes the current folder for the root.
        """
        git_dir, start = os.environ.get("GIT_DIR"), self.root.resolve()
        if not git_dir or "GIT_WORK_TREE" in os.environ or "GIT_DIR" in self._env:
            return {}
        root = next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), None)
        found = root and self.attempt("rev-parse", "--resolve-git-dir", str(root / ".git"))
        if root and found and Path(found).resolve() in ((start / git_dir).resolve(), (root / git_dir).resolve()):
            return {"GIT_DIR": found, "GIT_WORK_TREE": str(root)}
        return {}

    def find_commit(self, ref: str) -> str | None:
        return self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    def commit(self, ref: str) -> str:
        """The commit that `ref` names. Raises `CannotRun`, with a remedy, if there is none."""
        found = self.find_commit(ref)
        if found:
            return found
        branch = ref.removeprefix("origin/")
        if branch == ref and self.find_commit(f"origin/{ref}"):
            raise CannotRun(f"There is no local branch {code(ref)}. Name the remote's: {code(f'origin/{ref}')}.")
        fetch = self._fetch_command(branch)
        raise CannotRun(f"{code(ref)} is not a commit here. Check the name, or fetch it: {fetch}.")

    def _fetch_command(self, branch: str) -> str:
        deepen = " --unshallow" if self.is_shallow else ""
        return code(f"git fetch{deepen} origin {branch}:refs/remotes/origin/{branch}")

    def default_base(self) -> str:
        """The branch that changes merge into: the default one or, in a fork that is behind, its copy at `upstream`."""
        base = self.default_branch()
        return self._newer_at_upstream(re.sub("^refs/(heads|remotes/origin)/", "", base), base) or base

    def default_branch(self) -> str:
        """The remote's default branch, else `main`, else `master`: the remote's, if the local one lacks its commits."""
        patterns = ["refs/remotes/*/HEAD", "refs/heads/ma*", "refs/remotes/*/ma*"]
        lines = self.run("for-each-ref", "--format=%(refname) %(symref)", *patterns).splitlines()
        refs = {name: target or name for name, _, target in (line.partition(" ") for line in lines)}
        for name in ("refs/remotes/origin/HEAD", *(name for name in refs if name.endswith("/HEAD"))):
            if name in refs:
                return refs[name]
        for branch in "main", "master":
            if (local := f"refs/heads/{branch}") in refs:
                return self._newer_tracked(branch) or local
            remotes = [name for name in refs if name.split("/")[1::2] == ["remotes", branch]]
            if remotes:
                return next((name for name in remotes if name.startswith("refs/remotes/origin/")), remotes[0])
        raise CannotRun(
            "There is no `main` or `master` branch to compare with. Name the base with `--base`, "
            f"or fetch it: {self._fetch_command('main')}."
        )

    def newer_remote_branch(self, branch: str) -> str | None:
        """The remote's copy of a local branch, if it had commits at the last fetch that the local one lacks."""
        if branch.startswith("refs/"):  # a full ref names no local branch by its short name
            return None
        tracked = self._newer_tracked(branch)
        return self._newer_at_upstream(branch, tracked or f"refs/heads/{branch}") or tracked

    def _newer_tracked(self, branch: str) -> str | None:
        local = f"refs/heads/{branch}"
        upstream = self.attempt("for-each-ref", "--format=%(upstream)", local) or ""
        remote = upstream if upstream.startswith("refs/remotes/") else f"refs/remotes/origin/{branch}"
        return remote if self._has_more(remote, local) else None

    def _newer_at_upstream(self, branch: str, known: str) -> str | None:
        """`upstream`'s copy, if it has commits that `known` lacks. A fork with commits of its own is no mere copy."""
        copy = f"refs/remotes/upstream/{branch}"
        return (
            copy if self._has_more(copy, known) and not self._has_more(f"refs/remotes/origin/{branch}", copy) else None
        )

    def _has_more(self, ref: str, other: str) -> bool:
        """Whether both refs exist, and `ref` has commits that `other` lacks."""
        return bool(self.attempt("rev-list", "--max-count=1", f"{other}..{ref}", "--"))

    def working_tree_parents(self) -> list[str]:
        """The parents that a commit of the working tree would have: two while a merge is under way."""
        return ["HEAD", "MERGE_HEAD"] if (self._worktree_git_dir / "MERGE_HEAD").exists() else ["HEAD"]

    def merge_base(self, base: str, *heads: str) -> str:
        found = self.attempt("merge-base", base, *heads)
        if found:
            return found
        if self.is_shallow:
            raise CannotRun("This shallow clone lacks the merge base. Run `git fetch --unshallow origin`.")
        raise CannotRun("The base and the head have no commit in common. Name the right base with `--base`.")

    @cached_property
    def lfs_objects(self) -> Path:
        return self.git_dir / (self.attempt("config", "--path", "lfs.storage") or "lfs") / "objects"
