"""`govbot tag`: gives each version on the default branch an annotated tag, and never moves one."""

from collections.abc import Collection, Iterator, Mapping
from typing import Protocol

from git import Git
from msgspec import Struct

from govbot.base.errors import CannotRun
from govbot.dataset.releases import Releases, is_fingerprint, tag_prefixes
from govbot.repo.git import fatal_reason
from govbot.repo.repository import Repository
from govbot.scope.change import Scope, scope_of_audit
from govbot_rules.core.text import code


class Tagging(Struct, frozen=True):
    """What `tag` did, and what a person should know or repair."""

    created: dict[str, str] = {}  # each new tag, and its commit
    sound: list[str] = []  # every tag that is at its version's rows, new or not
    pushed: list[str] = []
    notices: list[str] = []
    errors: list[str] = []


class TagRemote(Protocol):
    """The place where tags are published."""

    def fetch_tags(self) -> Mapping[str, str]:
        """Fetches its tags, and returns the commit of each."""

    def push_tags(self, names: Collection[str]) -> Mapping[str, str]:
        """Pushes these tags, never by force. Returns the reason for each one that was refused."""


def tag(
    repository: Repository,
    dataset: str | None = None,
    *,
    remote: TagRemote | None = None,
    branch: str | None = None,
    root_name: str | None = None,
    env: Mapping[str, str] | None = None,
) -> Tagging:
    """Tags the versions on `branch`, by default the default branch. With a `remote`, it pushes the tags it lacks."""
    if repository.is_shallow:
        raise CannotRun("This clone is shallow, so it lacks earlier versions. Run `git fetch --unshallow origin`.")
    scope = scope_of_audit(repository, branch or _default_branch(repository, published=bool(remote)), None, root_name)
    paths = list(scope.datasets) if dataset is None else scope.folders_named(dataset)
    published = remote.fetch_tags() if remote else {}
    repository.close()
    git = Git(repository.root)
    git.update_environment(**env or {})
    local, done = tags_under(repository, "refs/tags/"), Tagging()
    prefixes = tag_prefixes(scope.datasets, scope.root_name)
    for path in paths:
        for name, commit, message in _missing_tags(scope, path, prefixes[path], [local, published], done):
            _run_git(git, "tag", "--annotate", f"--message={message}", "--", name, commit)
            done.created[name] = commit
    if remote and (unpublished := [name for name in done.sound if name not in published]):
        refused = remote.push_tags(unpublished)
        done.pushed.extend(name for name in unpublished if name not in refused)
        done.errors.extend(
            f"The remote refused {code(name)}: {code(reason)}. Run `govbot tag --push` as someone who may create it."
            for name, reason in refused.items()
        )
    return done


def _default_branch(repository: Repository, *, published: bool) -> str:
    """With `published`, origin's copy if there is one: pushing a tag would also push commits that never landed."""
    try:
        branch = repository.default_branch()
    except CannotRun:  # its remedy is `--base`, which `tag` does not take
        fix = "Fetch it, and run `git remote set-head origin --auto`."
        raise CannotRun(f"The default branch is unknown, and there is no `main` or `master`. {fix}") from None
    on_origin = branch.replace("refs/heads/", "refs/remotes/origin/", 1)
    return on_origin if published and repository.find_commit(on_origin) else branch


def _missing_tags(
    scope: Scope, path: str, prefix: str, existing: list[Mapping[str, str]], done: Tagging
) -> Iterator[tuple[str, str, str]]:
    """The name, commit and message of each tag that the dataset lacks. What else it finds goes into `done`."""
    releases = Releases(scope.datasets[path], scope.governing.globs)
    if not releases.versions:
        done.notices.append(f"{code(scope.name_of(path))} has no card with a version, so it gets no tag.")
    for release in map(releases.release, releases.versions):
        name, at = prefix + release.version, code(release.commit[:8])
        if release.folder.path != path and release.folder.path in scope.datasets:
            continue  # a version of the dataset that this one was copied from
        tagged = {tags[name] for tags in existing if name in tags}
        if tagged == {release.commit}:
            done.sound.append(name)
        elif not (rows := releases.identity(release.folder)):
            done.notices.append(f"{code(name)} is skipped: its rows at {at} cannot be read.")
        elif wrong := [commit for commit in tagged if releases.fingerprint_at(commit) != rows]:
            done.errors.append(
                f"{code(name)} is at {code(wrong[0][:8])}, which has other rows than version {release.version} has at "
                f"{at}. It was not moved. If nobody relies on it, delete it here and on the remote, and tag again."
            )
        else:
            done.sound.append(name)
            if not tagged:
                if release.row_sets > 1:
                    sets = f"{release.row_sets} sets of rows"
                    done.notices.append(f"{code(name)} stood for {sets}. The last, at {at}, is tagged.")
                message = f"{scope.name_of(path)} {release.version}\n\nFolder: {release.folder.path or '.'}"
                yield name, release.commit, message + f"\nFingerprint: {rows}" * is_fingerprint(rows)


def tags_under(repository: Repository, namespace: str) -> dict[str, str]:
    """The refs in a namespace such as `refs/tags/`, by short name, each with the commit that it stands for."""
    listing = repository.run("for-each-ref", "--format=%(refname) %(objectname) %(*objectname)", namespace)
    return {ref.removeprefix(namespace): oids[-1] for ref, *oids in map(str.split, listing.splitlines())}


def refusals(porcelain: str) -> dict[str, str]:
    """The tags that `git push --porcelain` reports as refused, each with git's reason."""
    lines = (line.split("\t") for line in porcelain.splitlines() if line.startswith("!\t"))
    return {refspec.rpartition(":refs/tags/")[2]: reason for _, refspec, reason in lines}


def _run_git(git: Git, *arguments: str) -> str:
    """The output of a git command that writes. A push whose refs were refused is no failure: see `refusals`."""
    failed, output, stderr = git.execute(["git", *arguments], with_exceptions=False, with_extended_output=True)
    if failed and not refusals(str(output)):
        reason = fatal_reason(str(stderr))
        raise CannotRun(f"{code(f'git {arguments[0]}')} failed: {code(reason)}. Mend that, and run govbot again.")
    return str(output)


class Origin:
    """The remote `origin`, reached with the user's own git settings and credentials."""

    def __init__(self, repository: Repository) -> None:
        self._repository, self._git = repository, Git(repository.root)

    def fetch_tags(self) -> Mapping[str, str]:
        listing = map(str.split, _run_git(self._git, "ls-remote", "--tags", "origin").splitlines())
        # An annotated tag is listed twice, with its commit last.
        tags = {ref.removeprefix("refs/tags/").removesuffix("^{}"): oid for oid, ref in listing}
        local = tags_under(self._repository, "refs/tags/")
        # A tag that differs here is fetched without its name, so that neither is moved.
        wanted = [
            f"refs/tags/{name}" + ("" if name in local else f":refs/tags/{name}")
            for name, commit in tags.items()
            if local.get(name) != commit
        ]
        if wanted:
            _run_git(self._git, "fetch", "--quiet", "--no-tags", "origin", *wanted)
        return tags

    def push_tags(self, names: Collection[str]) -> Mapping[str, str]:
        refs = (f"refs/tags/{name}" for name in names)
        return refusals(_run_git(self._git, "push", "--porcelain", "--no-follow-tags", "origin", *refs))
