"""The files that a dataset is held out from, as a stream of records."""

from collections.abc import Iterator, Sequence
from posixpath import basename

from govbot.dataset.batches import Batch, RowFile
from govbot.dataset.formats import Input, chunks_of, read_batches
from govbot.dataset.formats.documents import Nesting
from govbot.dataset.formats.json_rows import JSON
from govbot.dataset.source import Source
from govbot.dataset.streams import decoded, line_chunks
from govbot.dataset.values import canonical
from govbot.errors import Unreadable
from govbot_rules.filenames import FORMAT_NAMES, MANIFEST_FILE, format_of, is_versioned
from govbot_rules.globs import matches, selects
from govbot_rules.text import code


def corpus_of(source: Source) -> list[str]:
    """The paths. The dataset's own rows are among them only if other rows are not, as with a train and a test part."""
    patterns, layout = source.manifest.held_out_from, source.layout
    selected = [path for path in source.tree.below("") if selects(patterns, path)]
    rows = set(map(source.path, layout.rows))
    own = set(map(source.path, (*layout.joined, *layout.ratings, *layout.results)))
    own |= rows if rows.issubset(selected) else set()
    paths = [path for path in selected if path not in own and _may_hold_text(basename(path))]
    source.tree.prefetch(paths)
    return paths


def refuse_unmatched(source: Source, paths: Sequence[str]) -> None:
    patterns = source.manifest.held_out_from
    for pattern in [own for own in patterns if not own.startswith("!")] or patterns:
        if not any(matches(pattern, path) for path in paths):
            message = f"{code(pattern)} in `held_out_from` matches no data file, the dataset's own aside."
            fix = "Correct or remove the pattern. It starts at the repository's root; `FOLDER/**` takes a whole folder."
            fix += " If the base branch has moved the files, merge it."
            raise Unreadable(message, fix, source.path(MANIFEST_FILE))


def _may_hold_text(name: str) -> bool:
    return is_versioned(name) and name != MANIFEST_FILE


def records_in(source: Source, path: str, encoding: str) -> Iterator[Batch]:
    source.tree.refuse_link(path)
    file = Input.in_tree(source.tree, path)
    if path.lower().endswith((".txt", ".txt.gz")):
        return _lines(file, source.manifest.text or (), encoding)
    if format_of(path) is None:
        fix = f"Store it as `.txt`, {FORMAT_NAMES}."
        raise Unreadable("This held-out file is in no format that can be read.", fix, path)
    return read_batches(file, encoding, Nesting(source.manifest.rows_at))


def _lines(file: Input, fields: Sequence[str], encoding: str) -> Iterator[Batch]:
    """Each line is a record, with the line in the first of the fields."""
    start = 1
    with file.open() as stream:
        for chunk in line_chunks(chunks_of(stream, file), encoding, file.path):
            lines = decoded(chunk, file.path).split("\n")[:-1]
            records = [canonical({fields[0]: line}) for line in lines]
            yield Batch(RowFile(file.path, JSON), records, range(start, start + len(lines)))
            start += len(lines)
