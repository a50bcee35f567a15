"""One hosted repository: real git objects, and what GitHub keeps beside them."""

import hashlib
import io
import os
import subprocess
import zipfile
from dataclasses import dataclass, field

GIT_ENV = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "GitHub" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "github@users.test" for who in ("AUTHOR", "COMMITTER")},
}


def git(folder, *args, stdin=None):
    done = subprocess.run(["git", *args], cwd=folder, input=stdin, capture_output=True, env=os.environ | GIT_ENV)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip()


@dataclass
class Pull:
    repo: "Repo"
    number: int
    author: str
    base: str
    base_sha: str  # as on GitHub, it does not follow the branch
    head: str
    fork: bool = False
    state: str = "open"
    reviews: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    events: list = field(default_factory=list)
    force_pushes: list = field(default_factory=list)
    stack_base: str | None = None
    named: str | None = None  # its head's branch, if that is not topic-N

    @property
    def branch(self):
        return self.named or f"topic-{self.number}"

    @property
    def ref(self):
        return f"refs/pull/{self.number}/head"

    def push(self, files, author=None, onto=None, merging=None, message=""):
        """With `onto`, a force-push of one commit on top of that one."""
        parents = [onto or self.head, *([merging] if merging else [])]
        self.head = self.repo.commit(files, self.ref, author or self.author, parents, message=message)
        return self.head

    def rewrite(self, files, onto):
        """A force-push after which GitHub moves the reviews to the new commit."""
        before, after, stamp = self.head, self.push(files, onto=onto), self.repo.hub.stamp()
        self.events.append({"event": "head_ref_force_pushed", **stamp})
        self.force_pushes.append(
            {"createdAt": stamp["at"], "beforeCommit": {"oid": before}, "afterCommit": {"oid": after}}
        )
        for review in self.reviews:
            review["commit"] = after

    def as_branch(self):
        """Makes or moves its head's branch, and returns the name."""
        self.repo.git("update-ref", ref := f"refs/heads/{self.branch}", self.head)
        self.repo._tips[ref] = self.head
        return self.branch

    def merge(self):
        """GitHub's merge button, which fails on a conflict."""
        ref = f"refs/heads/{self.base}"
        self.repo._tips[ref], self.state = self.test_merge(ref=ref), "closed"

    def stack(self, files):
        """Opens the next layer of a native stack."""
        layer = self.repo.open_pull(files, base=self.as_branch())
        layer.stack_base = self.stack_base = self.stack_base or self.base
        return layer

    def review(self, login, state="APPROVED", commit=...):
        commit = self.head if commit is ... else commit
        self.reviews.append({"login": login, "state": state, "commit": commit, **self.repo.hub.stamp()})
        return self.reviews[-1]

    def approve(self, *logins):
        for login in logins:
            self.review(login)
        return self

    def comment(self, login, body):
        self.comments.append({"login": login, "body": body, **self.repo.hub.stamp()})
        return self.comments[-1]

    def retarget(self, base, event="base_ref_changed"):
        self.base, self.base_sha = base, self.repo.tip(base)
        self.events.append({"event": event, **self.repo.hub.stamp()})

    def status(self, context="govbot"):
        return self.repo.status(self.head, context)

    def test_merge(self, onto=None, ref=None):
        base = onto or self.repo.tip(self.base)
        tree = self.repo.git("merge-tree", "--write-tree", base, self.head)
        merge = self.repo.git("commit-tree", tree, "-p", base, "-p", self.head, "-m", "Merge")
        self.repo.git("update-ref", ref or f"refs/pull/{self.number}/merge", merge)
        return merge

    def check_out(self, folder):
        """As actions/checkout does by default: the test merge, one commit deep."""
        self.test_merge()
        folder.mkdir(parents=True, exist_ok=True)
        git(folder, "init", "-q")
        git(folder, "remote", "add", "origin", self.repo.clone_url)
        git(folder, "fetch", "-q", "--depth=1", self.repo.path.as_uri(), f"refs/pull/{self.number}/merge")
        git(folder, "checkout", "-q", "FETCH_HEAD")
        return folder


class Repo:
    def __init__(self, hub, name, path):
        self.hub, self.name, self.path = hub, name, path
        self.id, self.default_branch = hub.stamp()["id"], "main"
        self.clone_url = f"{hub.url}/{name}.git"
        self.permissions = {}  # anyone else can read
        self.protected = set()  # branches
        self.pulls, self.statuses, self.artifacts, self.runs, self.lfs = {}, [], [], [], {}
        path.mkdir(parents=True)
        self.git("init", "-q", "--bare", "--template=", "--initial-branch=main")
        with (path / "config").open("a") as config:
            config.write("[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n")
            config.write("[receive]\ndenyNonFastForwards = true\nfsckObjects = true\n")
        self._tips = {}

    def git(self, *args, stdin=None):
        return git(self.path, *args, stdin=stdin)

    def follow_branches(self):
        """After a push, moves each pull request's head to its branch."""
        for line in self.git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads").splitlines():
            ref, commit = line.split()
            for pull in self.pulls.values() if self._tips.get(ref) != commit else ():
                if ref == f"refs/heads/{pull.branch}" and not pull.fork:
                    self.git("update-ref", pull.ref, commit)
                    pull.head = self._tips[pull.ref] = commit
            self._tips[ref] = commit

    def tip(self, branch="main"):
        return self._tips[f"refs/heads/{branch}"]

    def commit(self, files, ref="refs/heads/main", author="maintainer", parents=None, times=1, message=""):
        """`files` maps paths to text, bytes, or None to delete. `times` adds empty commits after it."""
        if parents is None:
            parents = [self._tips[ref]] if ref in self._tips else []

        def header():
            who = f"{author} <{author}@users.test> {self.hub.stamp()['id']} +0000"
            return f"commit {ref}\nmark :1\ncommitter {who}\ndata {len(message)}\n{message}\n"

        script = header().encode()
        script += "".join(
            f"{word} {parent}\n" for word, parent in zip(("from", "merge"), parents, strict=False)
        ).encode()
        for path, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            entry = b"D %b\n" if data is None else b"M 644 inline %b\n"
            script += entry % path.encode() + (b"" if data is None else b"data %d\n%b\n" % (len(data), data))
        script += "".join(header() for _ in range(times - 1)).encode()
        self._tips[ref] = self.git("fast-import", "--quiet", "--force", stdin=script + b"\nget-mark :1\n")
        return self._tips[ref]

    def branch(self, name, files=None):
        return self.commit(files or {}, f"refs/heads/{name}", parents=[self.tip()])

    def open_pull(self, files, author="author", base="main", fork=False):
        number, tip = len(self.pulls) + 1, self.tip(base)
        pull = self.pulls[number] = Pull(self, number, author, base, tip, tip, fork)
        pull.push(files)
        return pull

    def status(self, sha, context="govbot"):
        ours = [
            status for status in self.statuses if (status["sha"], status["context"].lower()) == (sha, context.lower())
        ]
        return ours[-1] if ours else None

    def in_lfs(self, content):
        """Stores the content, and returns the pointer to commit."""
        data = content.encode() if isinstance(content, str) else content
        self.lfs[oid := hashlib.sha256(data).hexdigest()] = data
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(data)}\n"

    def upload(self, sha, files, name="slice-report", expired=False):
        """A workflow run on `sha` that uploads an artifact: these files, or these bytes as the archive."""
        if isinstance(files, dict):
            with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
                for path, content in files.items():
                    archive.writestr(path, content)
            files = buffer.getvalue()
        self.runs.append(run := {"sha": sha, **self.hub.stamp()})
        self.artifacts.append({"name": name, "zip": files, "expired": expired, "run": run, **self.hub.stamp()})
        return self.artifacts[-1]
