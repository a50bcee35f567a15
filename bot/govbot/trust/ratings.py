"""Reads one label's ratings, from the rows and from its ratings file."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, groupby

from msgspec.structs import replace

from govbot.base.errors import Unreadable
from govbot.formats import Input, ReadOptions, read_batches
from govbot.rows.count import Census
from govbot.rows.lookup import Positions, keys_of
from govbot.rows.source import Source
from govbot.trust.classes import Classes
from govbot_rules.analysis.agreement import agreement_of
from govbot_rules.core.filenames import MANIFEST_FILE
from govbot_rules.core.globs import matches
from govbot_rules.core.places import Place
from govbot_rules.core.text import code, count, some
from govbot_rules.facts.trust import STUCK_RUN, Run, Trust

Columns = dict[str, list[str]]  # by rater, each row's class


def with_ratings(trust: Trust, name: str, source: Source, census: Census, notes: list[str]) -> Trust:
    label, classes = source.manifest.labels[name], Classes()
    found = _from_file(name, source, census, classes, notes) if label.file else {}
    found |= _from_rows([rater for rater in label.raters if rater not in found], source, classes)
    if missing := [rater for rater in label.raters if rater not in found]:
        where = f"neither the rows nor {code(label.file)} have" if label.file else "no row has"
        message = f"{code(f'labels.{name}.raters')} names {some(map(code, missing))}, which {where}."
        fix = "Correct the name, or set the label's `file` to the file that holds the ratings."
        raise Unreadable(message, fix, source.path(MANIFEST_FILE))
    columns = {rater: found[rater] for rater in label.raters}
    agreement = agreement_of(name, label.raters, Counter(zip(*columns.values(), strict=True)))
    if not agreement.items:
        notes.append(
            f"No row has two ratings of {code(name)}, so its agreement is unknown. "
            "To compare a rater with the label itself, list the label's own field under `raters` too."
        )
    elif label.source != "human" and set(label.raters) == set(label.human_raters) and name not in label.raters:
        notes.append(
            f"The raters were compared with each other, not with {code(name)}. To check it, list it under `raters` too."
        )
    human: Counter[str] = Counter()
    for rater in label.human_raters:
        human.update(filter(None, columns[rater]))
    runs = [
        Run(label=name, rater=rater, answer=columns[rater][run[0]], rows=len(run), start=_place(source, run[0]))
        for rater in label.raters
        if rater not in label.human_raters and (run := max(_stuck(rater, columns), key=len, default=None))
    ]
    return replace(
        trust,
        agreement=(*trust.agreement, agreement),
        human_ratings={**trust.human_ratings, name: dict(human)},
        runs=(*trust.runs, *runs),
    )


def _from_rows(raters: Sequence[str], source: Source, classes: Classes) -> Columns:
    columns: Columns = {rater: [] for rater in raters}
    present = set()
    for batch in source.batches() if raters else ():
        for rater, column in columns.items():
            if answers := classes.of(batch, rater):
                present.add(rater)
            column += answers or [""] * len(batch)
    # Without rows, no field can be called missing.
    return {rater: column for rater, column in columns.items() if rater in present or not column}


def _from_file(name: str, source: Source, census: Census, classes: Classes, notes: list[str]) -> Columns:
    label, key = source.manifest.labels[name], code(f"labels.{name}.file")
    paths = [source.path(own) for own in source.layout.ratings if matches(label.file or "", own)]
    if not paths:
        fix = "Correct the path, which starts at the dataset's folder."
        raise Unreadable(f"{key} is {code(label.file)}, which matches no data file.", fix, source.path(MANIFEST_FILE))
    if not census.id:
        raise Unreadable(f"{key} joins the rows by id, and they have none.", "Set `id`.", source.path(MANIFEST_FILE))
    columns: Columns = {}
    finder, records, unknown = Positions(census, "ratings"), 0, 0
    for path in paths:
        options = ReadOptions(encoding=source.manifest.encoding, only_file=True)
        for batch in read_batches(Input.in_tree(source.tree, path), options):
            positions = finder.of(keys_of(batch, census.id))
            records, unknown = records + len(batch), unknown + positions.count(None)
            for rater in label.raters:
                if answers := classes.of(batch, rater):
                    column = columns[rater] = columns.get(rater) or [""] * census.rows.total()
                    if (index := _put(column, positions, answers)) is not None:
                        message = f"{code(rater)} has already rated this row, and differently."
                        raise Unreadable(message, "Keep one rating for each row.", path, batch.place(index).line)
    if records and unknown == records:
        fix = f"Give each record the {some(map(code, census.id))} of its row."
        raise Unreadable("No record of the ratings has the id of a row of the dataset.", fix, paths[0])
    if unknown:
        notes.append(f"In {code(label.file)}, {count(unknown, 'record is', 'records are')} for no row, and left out.")
    return columns


def _put(column: list[str], positions: Sequence[int | None], answers: Sequence[str]) -> int | None:
    """Returns the first answer that contradicts an earlier one."""
    for index, (position, answer) in enumerate(zip(positions, answers, strict=True)):
        if answer and position is not None:
            if column[position] not in ("", answer):
                return index
            column[position] = answer
    return None


def _stuck(rater: str, columns: Mapping[str, list[str]]) -> Iterator[list[int]]:
    """The rows of each long run of one answer during which another rater varies. A blank does not end a run."""
    own = columns[rater]
    for _, rows in groupby(compress(range(len(own)), own), key=own.__getitem__):
        if len(run := list(rows)) >= STUCK_RUN and any(
            len(set(map(other.__getitem__, run)) - {""}) > 1 for other in columns.values()
        ):
            yield run


def _place(source: Source, position: int) -> Place:
    for batch in source.batches():
        if position < len(batch):
            return batch.place(position)
        position -= len(batch)
    raise IndexError(position)
