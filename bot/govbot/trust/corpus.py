"""The corpus: the files that a dataset is held out from (`held_out_from`), read as a stream of records."""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.dataset.near_misses import is_narrowly_missed
from govbot.formats import Input, ReadOptions, read_batches
from govbot.formats.batches import Batch, RowFile
from govbot.formats.documents import in_batches
from govbot.formats.filenames import is_versioned, may_quote_rows
from govbot.formats.json_rows import JSON
from govbot.formats.registry import FORMAT_NAMES, format_of, without_compression
from govbot.formats.streams import decoded, text_chunks, whole
from govbot.formats.values import canonical
from govbot.row_engine.source import Source
from govbot_rules.core.globs import matches, selects
from govbot_rules.core.places import MANIFEST_FILE
from govbot_rules.core.text import code, words

_PARAGRAPH = re.compile(r"(?m)(?:^[^\S\n]*\S.*\n)+")
_BROKEN_WORD = re.compile(r"-\n(?<=[^\W\d]-\n)\s*")
_MIN_WORDS = 3  # a heading or a `return` is no example
_STRETCH, _OVERLAP = 200, 50  # lines that are searched as one text, and how many of them the next stretch repeats


def corpus_paths(source: Source) -> list[str]:
    """The held-out files. Some of the dataset's files of rows may be among them, such as `train`, but never all."""
    patterns, layout = source.manifest.held_out_from, source.layout
    selected = [path for path in source.tree.below("") if selects(patterns, path)]
    rows = set(map(source.path, layout.rows))
    excluded = set(map(source.path, (*layout.joined, *layout.ratings, *layout.results)))
    if rows.issubset(selected):
        excluded |= rows
    names = {path: basename(path) for path in selected if path not in excluded}
    paths = [path for path, name in names.items() if is_versioned(name) and name != MANIFEST_FILE]
    # Markdown and code count only outside the dataset's folder: a script beside the rows may be what made them.
    outside = [path for path in selected if not (source.folder and path.startswith(source.path("")))]
    paths += [path for path in outside if may_quote_rows(basename(path)) and not source.tree.is_link(path)]
    source.tree.prefetch(paths)
    return paths


def narrowly_missed_paths(source: Source, base: Source) -> list[str]:
    """The files outside the dataset that changed since `base`, and that `held_out_from` plainly means but misses."""
    patterns, layout, tree = source.manifest.held_out_from, source.layout, source.tree
    inside = set(map(source.path, (*layout.rows, *layout.joined, *layout.ratings, *layout.results)))
    inside.update(tree.below(source.folder) if source.folder else ())
    missed = (path for path in tree.below("") if is_narrowly_missed(patterns, path, source.folder))
    paths = [path for path in missed if path not in inside and not tree.same_as(path, base.tree)]
    tree.prefetch(paths)
    return paths


def refuse_unmatched_patterns(source: Source, paths: Sequence[str]) -> None:
    """Raises if a pattern matches none of the corpus's `paths`, since it would then check nothing."""
    patterns = source.manifest.held_out_from
    for pattern in [glob for glob in patterns if not glob.startswith("!")] or patterns:
        # A folder with only its training script has lost its data, so Markdown and code count only if asked for.
        wanted = (path for path in paths if may_quote_rows(basename(pattern)) or not may_quote_rows(basename(path)))
        if not any(matches(pattern, path) for path in wanted):
            message = f"{code(pattern)} in `held_out_from` matches no data file, the dataset's own aside."
            fix = "Correct or remove the pattern. It starts at the repository's root; `FOLDER/**` takes a whole folder."
            fix += " If the base branch has moved the files, merge it."
            raise Unreadable(message, fix, source.path(MANIFEST_FILE))


def held_out_records(source: Source, path: str, encoding: str) -> Iterator[Batch]:
    """One held-out file's records, whether it is a data file, plain text, Markdown or code."""
    source.tree.refuse_link(path)
    file = Input.in_tree(source.tree, path)
    if without_compression(path).lower().endswith(".txt"):
        return _lines(file, source.manifest.text or (), encoding)
    if may_quote_rows(basename(path)):
        return _passages(file, source.manifest.text or (), encoding)
    if format_of(path) is None:
        fix = f"Store it as `.txt`, {FORMAT_NAMES}."
        raise Unreadable("This held-out file is in no format that can be read.", fix, path)
    return read_batches(file, ReadOptions(encoding=encoding, rows_at=source.manifest.rows_at))


def _passages(file: Input, fields: Sequence[str], encoding: str) -> Iterator[Batch]:
    """Each line of Markdown or code is a record, and so is each passage of several lines."""
    with file.open() as stream:
        content = whole(text_chunks(stream, file.path, encoding), limits.JSON_DOCUMENT, file.path)
    text = content.decode(errors="replace").replace("\\n", " ")
    passages = [*enumerate(text.split("\n"), 1), *_unwrapped(text, 1)]
    kept = [(line, passage) for line, passage in passages if len(words(passage)) >= _MIN_WORDS]
    records = [canonical({fields[0]: passage}) for _, passage in kept]
    return in_batches(RowFile(file.path, JSON), records, [line for line, _ in kept])


def _unwrapped(text: str, first_line: int) -> Iterator[tuple[int, str]]:
    """The passages in which a wrapped row may be, each with its line.

    A hyphen at a line's end may break a word or belong to it, so such a passage is given both ways.
    """
    for line, passage in _paragraphs_and_stretches(text, first_line):
        yield line, passage
        if (joined := _BROKEN_WORD.sub("", passage)) != passage:
            yield line, joined


def _paragraphs_and_stretches(text: str, first_line: int) -> Iterator[tuple[int, str]]:
    line, seen = first_line, 0
    for paragraph in _PARAGRAPH.finditer(text):
        line, seen = line + text.count("\n", seen, paragraph.start()), paragraph.start()
        if 1 < paragraph[0].count("\n") <= _STRETCH:
            yield line, paragraph[0]
    lines = text.split("\n")
    for start in range(0, len(lines), _STRETCH - _OVERLAP):
        yield first_line + start, "\n".join(lines[start : start + _STRETCH])


def _lines(file: Input, fields: Sequence[str], encoding: str) -> Iterator[Batch]:
    """Each line is a record, with the line in the first of the fields, and so is each passage of several lines."""
    start, carried = 1, list[str]()  # the end of the chunk before, where a wrapped row may begin
    with file.open() as stream:
        for chunk in text_chunks(stream, file.path, encoding):
            lines = decoded(chunk, file.path).split("\n")[:-1]
            passages = [*enumerate(lines, start), *_unwrapped("\n".join([*carried, *lines, ""]), start - len(carried))]
            records = [canonical({fields[0]: passage}) for _, passage in passages]
            yield Batch(RowFile(file.path, JSON), records, [line for line, _ in passages])
            start, carried = start + len(lines), lines[-_OVERLAP:]
