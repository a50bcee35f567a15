"""Results that are committed in a dataset's folder: which files to read, and whether they are older than the rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress

from govbot.base.errors import CannotRun, Unreadable
from govbot.dataset.folder import Folder
from govbot.dataset.versions import read_rows
from govbot.formats import Input, read_batches
from govbot.formats.values import as_texts
from govbot.repo.trees import Tree
from govbot.row_engine.layout import SLICE_REPORT, results_among
from govbot.row_engine.source import Source
from govbot_rules.core.places import MANIFEST_FILE
from govbot_rules.facts.scores import Outdated

# A pass or a failure, as JSON, Python, pandas and spreadsheets write it.
_SCORE_SPELLINGS = dict.fromkeys(("true", "True", "TRUE", "1.0"), "1") | dict.fromkeys(
    ("false", "False", "FALSE", "0.0"), "0"
)


def committed_result_files(folder: Folder) -> list[str]:
    """The names of a folder's results files, even if its rows are unreadable."""
    manifest = folder.manifest_or_defaults
    return [name for name in results_among(folder.names, manifest) if name not in (manifest.files or ())]


def choose_committed(head: Source, base: Folder | None) -> tuple[list[str], bool]:
    """The names of the files to read, and whether they are stale. Fresh files win over stale ones."""
    names = head.layout.results
    if head.manifest.results is None:
        choices = [[name] for name in names]
    else:  # the files that the manifest names are read together, and the slice report is the fallback
        examples = [name for name in names if name != SLICE_REPORT]
        choices = list(filter(None, [examples, [name for name in names if name == SLICE_REPORT]]))
    base_names = sorted({*committed_result_files(base), *results_among(base.names, head.manifest)}) if base else []
    for choice in choices:
        if fresh := _fresh_files(choice, head, base_names, base) if base and base_names else choice:
            return fresh, False
    return choices[0], True


def _fresh_files(names: list[str], head: Source, base_names: list[str], base: Folder) -> list[str]:
    """Those of `names` that hold new results. Renaming, reordering, converting or splitting a file makes none."""

    def is_copy(name: str, base_name: str) -> bool:
        return head.tree.same_as(head.path(name), base.tree, base.at(base_name))

    copied_from = {name: name for name in set(names).intersection(base_names) if is_copy(name, name)}
    copied_from |= {name: old for name in names if name not in copied_from for old in base_names if is_copy(name, old)}
    edited = [name for name in names if name not in copied_from]
    old = {name: Input.in_tree(base.tree, base.at(name)) for name in base_names}
    new = {name: Input.in_tree(head.tree, head.path(name)) for name in edited}
    if not edited or (len(edited) == 1 and _starts_with_new_record(new[edited[0]], old.values())):
        return edited
    before, after = ({name: _hash_records(file) for name, file in files.items()} for files in (old, new))
    replaced = before.keys() - {*copied_from.values(), SLICE_REPORT}
    # Equal sums mean the same records, spread over other files. An unreadable file never counts as equal.
    if sum(hashed or 1 for hashed in after.values()) == sum(before[name] or 0 for name in replaced):
        return []
    return [name for name, hashed in after.items() if hashed is None or hashed not in before.values()]


def _starts_with_new_record(file: Input, others: Iterable[Input]) -> bool:
    """Whether one of the file's first records is in none of the `others`, which proves it new without reading on."""
    with suppress(Unreadable):
        unmatched = set(next(_record_hashes(file), ()))
        for records in chain.from_iterable(map(_record_hashes, others)):
            unmatched.difference_update(records)
            if not unmatched:
                break
        return bool(unmatched)
    return False


def _record_hashes(file: Input) -> Iterator[list[int]]:
    """A hash of each record's values as text, a batch at a time. It is the same in every format."""
    for batch in read_batches(file, default_suffix=".json"):
        names = sorted(batch.table.fields)
        columns = [as_texts(batch.table.exactly(name)) for name in names]
        records = zip(*(map(_SCORE_SPELLINGS.get, texts, texts) for texts in columns), strict=True)
        yield [hash(tuple(compress(zip(names, values, strict=True), values))) for values in records]


def _hash_records(file: Input) -> int | None:
    """The sum of the records' hashes, which ignores their order and repeats; None if the file is unreadable."""
    try:
        return sum(set(chain.from_iterable(_record_hashes(file))))
    except Unreadable:
        return None


def rows_edited_since(results: Sequence[str], head: Folder, bases: Sequence[Tree]) -> Outdated | None:
    """How many rows the branch changed after it last committed the files `results`; None if it changed none.

    The branch's commits are those that none of `bases` has.
    """
    repository = head.tree.repository
    newest = [head.tree.commit] if head.tree.commit else repository.working_tree_parents()

    def last_change(paths: Sequence[str], *options: str) -> str | None:
        excluded = (f"^{tree.commit}" for tree in bases if tree.commit)
        return repository.attempt("rev-list", "-1", "--topo-order", *options, *newest, *excluded, "--", *paths)

    def differs(paths: Sequence[str], tree: Tree) -> bool:
        return not all(head.tree.same_as(path, tree) for path in paths)

    commit = last_change(results)
    if not commit or differs(results, evaluated := Tree(repository, commit)):
        return None
    with suppress(Unreadable, CannotRun):  # that commit's rows cannot be read or fetched, so nothing is known
        before = head.within(evaluated)
        paths = sorted({*_row_paths(before), *_row_paths(head)})
        if not differs(paths, evaluated):
            return None
        uncommitted = newest == ["HEAD"] and differs(paths, Tree(repository, repository.commit("HEAD")))
        # Rows that only a merge changed are the base's edits, which a separate hint reports.
        if uncommitted or last_change(paths, "--no-merges", f"^{commit}"):
            since = read_rows(before, head).comparison
            if since and (rows := since.diff.added + since.diff.removed + since.diff.modified):
                return Outdated(commit, rows, since.diff.added + (0 if since.head.profile.id else since.diff.modified))
    return None


def same_rows_as(folder: Folder) -> Callable[[Tree], bool]:
    """A test of whether another commit has this folder's rows, in any order or spelling."""
    known: dict[tuple[str, ...], bool] = {}  # by the content of the files, which many commits share

    def content(version: Folder) -> tuple[str, ...]:
        paths = [version.at(MANIFEST_FILE), *_row_paths(version)]
        return tuple(f"{path} {version.tree.oid(path)}" for path in paths if path in version.tree)

    def has_same_rows(tree: Tree) -> bool:
        other = folder.within(tree)
        try:
            if (files := content(other)) not in known:
                known[files] = files == content(folder) or changed_rows(other, folder) == 0
        except Unreadable:
            return False
        return known[files]

    return has_same_rows


def changed_rows(before: Folder, after: Folder) -> int | None:
    """How many rows were added, removed or edited; None if either version is unreadable."""
    comparison = read_rows(before, after).comparison
    return comparison.diff.added + comparison.diff.removed + comparison.diff.modified if comparison else None


def _row_paths(folder: Folder) -> list[str]:
    layout = folder.source().layout
    return [folder.at(name) for name in (*layout.rows, *layout.joined)]
