"""Finds a version of a dataset in history, for `govbot export` and wherever a version stands for a commit."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from govbot.base.errors import CannotRun, Unreadable
from govbot.commands.dataset_choice import choose_dataset
from govbot.dataset.folder import Folder
from govbot.dataset.releases import Release, Releases, tag_prefixes
from govbot.dataset.unread import require_all_rows
from govbot.formats.batches import rows_of
from govbot.formats.values import Row
from govbot.repo.repository import Repository
from govbot.row_engine.count import count_rows
from govbot.scope.change import Scope, scope_of_audit
from govbot_rules.core.text import code, some
from govbot_rules.core.versions import VERSION

_VERSION_NAME = re.compile(rf"(?:v|(?P<prefix>.+-v))?(?P<version>{VERSION.pattern})")


def commit_for(repository: Repository, ref: str, dataset: str | None = None) -> str:
    """The commit of a version, written `1.2.0`, `v1.2.0` or `NAME-v1.2.0`. Any other `ref` is returned as it is."""
    if not _VERSION_NAME.fullmatch(ref) or repository.find_commit(ref) or repository.find_commit(f"origin/{ref}"):
        return ref
    return _find_release(repository, ref, dataset).commit


def rows_at(repository: Repository, dataset: str | None, version: str | None) -> Iterator[Row]:
    """The rows of a version or a commit; by default, those of the working tree. Faults raise before the first row."""
    if version is not None and _VERSION_NAME.fullmatch(version):
        folder = _folder_of_version(repository, version, dataset)
    else:
        head = version or ("HEAD" if repository.is_bare else None)
        folder = choose_dataset(dataset, scope_of_audit(repository, head, None, None))
    source = folder.source()
    require_all_rows(source, count_rows(source).profile)
    return rows_of(source.batches())


def _folder_of_version(repository: Repository, name: str, dataset: str | None) -> Folder:
    """The dataset at the version `name` or, if history shows no such version, at the git tag with that name."""
    try:
        return _find_release(repository, name, dataset, one_dataset=True).folder
    except CannotRun:
        if not (commit := repository.find_commit(f"refs/tags/{name}")):
            raise
    scope = scope_of_audit(repository, commit, None, None)
    tagged = [path for path, prefix in tag_prefixes(scope.datasets, scope.root_name).items() if name.startswith(prefix)]
    return scope.datasets[tagged[0]] if dataset is None and len(tagged) == 1 else choose_dataset(dataset, scope)


def _scopes(repository: Repository) -> Iterator[Scope]:
    """Where versions are looked for: on the default branch, then on the current one, then before each deletion."""
    refs = ["HEAD"]
    with suppress(CannotRun):
        refs.insert(0, repository.default_base())
    for commit in dict.fromkeys(filter(None, map(repository.find_commit, refs))):
        yield scope_of_audit(repository, commit, None, None)
    cards = "card.md", "readme.md"
    options = "--first-parent", "--diff-merges=first-parent", "--diff-filter=D", "--no-renames", "--name-only", "-z"
    listing = repository.attempt("log", *options, "--no-show-signature", "--format=%x01%P", refs[0], "--") or ""
    for parents, *deleted in (entry.split("\0") for entry in listing.split("\x01")[1:]):
        if any(path.lower().endswith(cards) for path in deleted):
            with suppress(Unreadable):  # the policy there is invalid
                yield scope_of_audit(repository, parents.split()[0], None, None)


def _find_release(repository: Repository, name: str, dataset: str | None, *, one_dataset: bool = False) -> Release:
    """The release that `name` stands for. Without `one_dataset`, any datasets that agree on its commit will do."""
    parsed = _VERSION_NAME.fullmatch(name)
    assert parsed
    version, known, unknown_dataset = parsed["version"], list[str](), None
    for scope in _scopes(repository):
        prefixes = tag_prefixes(scope.datasets, scope.root_name)
        try:
            paths = list(prefixes) if dataset is None else scope.folders_named(dataset)
        except CannotRun as error:  # it may be new on the current branch
            unknown_dataset = unknown_dataset or error
            continue
        paths = [path for path in paths if parsed["prefix"] in (None, prefixes[path])]
        around_cwd = [path for path in paths if path and Path.cwd().is_relative_to(repository.root / path)]
        found = {}
        for path in around_cwd[-1:] or paths:
            releases = Releases(scope.datasets[path], scope.governing.globs)
            known += releases.versions
            if version in releases.versions:
                found[prefixes[path] + version] = releases.release(version)
        if len({(release.commit, one_dataset and release.folder.path) for release in found.values()}) > 1:
            raise CannotRun(f"Several datasets have a version {version}. Write one of {some(map(code, found), 10)}.")
        if found:
            return next(iter(found.values()))
    if unknown_dataset and not known:
        raise unknown_dataset
    remedy = f"The latest are {some(dict.fromkeys(reversed(known)), 10)}." if known else "Check the name, or fetch it."
    if repository.is_shallow:
        remedy = "This clone is shallow. Run `git fetch --unshallow origin`."
    raise CannotRun(f"{code(name)} is not a commit here, nor a version in this history. {remedy}")
