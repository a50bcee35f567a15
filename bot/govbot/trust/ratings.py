"""Reads one label's ratings, from the rows and from its ratings file."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, compress, groupby

from msgspec.structs import replace

from govbot.base.errors import Unreadable
from govbot.formats import Input, ReadOptions, read_batches
from govbot.formats.values import as_texts
from govbot.row_engine.count import Census, Counted
from govbot.row_engine.lookup import RowLookup, keys_of
from govbot.row_engine.observers import FieldColumns
from govbot.row_engine.source import Source
from govbot.trust.classes import ClassNames
from govbot.trust.verdicts import AnswerLengths, read_verdicts
from govbot_rules.analysis.agreement import agreement_of
from govbot_rules.analysis.judges import bias_of, preferences_of
from govbot_rules.core.globs import matches
from govbot_rules.core.places import MANIFEST_FILE
from govbot_rules.core.text import code, count, some
from govbot_rules.facts.trust import STUCK_RUN, Preference, Run, Trust

Columns = dict[str, list[str]]  # by rater, each row's class


class RaterColumns(FieldColumns):
    """The observer that keeps the raters' answers that are in the rows themselves."""


def with_ratings(trust: Trust, name: str, source: Source, counted: Counted, notes: list[str]) -> Trust:
    """`trust` with the agreement of the label `name`, its human ratings, and its machines' stuck runs and bias."""
    label, classes, ids = source.manifest.labels[name], ClassNames(), counted.census.ids
    found = _columns(name, source, counted, classes, notes)
    if classes.are_rankings:
        found = _columns(name, source, counted, classes := ClassNames(ordered=True), [])
    columns = {rater: found[rater] for rater in label.raters}
    agreement = agreement_of(name, label.raters, Counter(zip(*columns.values(), strict=True)))
    humans, machines = label.human_raters, [rater for rater in label.raters if rater not in label.human_raters]
    preferences: list[Preference] = []
    if label.compares:
        verdicts = read_verdicts(name, source, found, counted.observers[AnswerLengths], classes, notes)
        agreement = replace(agreement, bias=tuple(bias_of(rater, verdicts) for rater in label.raters))
        preferences += (found for rater in machines for found in preferences_of(name, rater, humans, verdicts))
    if not agreement.items:
        notes.append(
            f"No row has two ratings of {code(name)}, so its agreement is unknown. "
            "To compare a rater with the label itself, list the label's own field under `raters` too."
        )
    elif label.source != "human" and set(label.raters) == set(humans) and name not in label.raters:
        notes.append(
            f"The raters were compared with each other, not with {code(name)}. To check it, list it under `raters` too."
        )
    human_ratings = Counter(filter(None, chain(*(columns[rater] for rater in humans))))
    runs = [
        Run(label=name, rater=rater, answer=columns[rater][run[0]], rows=len(run), start=ids.place(run[0]))
        for rater in machines
        if (run := max(_stuck_runs(rater, columns), key=len, default=None))
    ]
    return replace(
        trust,
        agreement=(*trust.agreement, agreement),
        human_ratings={**trust.human_ratings, name: dict(human_ratings)},
        runs=(*trust.runs, *runs),
        preferences=(*trust.preferences, *preferences),
    )


def _columns(name: str, source: Source, counted: Counted, classes: ClassNames, notes: list[str]) -> Columns:
    """Each of the label's `rating_fields`, from its `file` or else from the rows."""
    label, in_rows = source.manifest.labels[name], counted.observers[RaterColumns]
    found = _from_file(name, source, counted.census, classes, notes) if label.file else {}
    for key, fields in label.rating_fields.items():
        for field in fields:
            # Without rows, no field can be called missing.
            if field not in found and (field in in_rows.present or not counted.profile.rows):
                found[field] = classes.of(in_rows.columns[field], counted.census.ids.place)
        if missing := [field for field in fields if field not in found]:
            where = f"neither the rows nor {code(label.file)} have" if label.file else "no row has"
            message = f"{code(f'labels.{name}.{key}')} names {some(map(code, missing))}, which {where}."
            fix = "Correct the name, or set the label's `file` to the file that holds the ratings."
            raise Unreadable(message, fix, source.path(MANIFEST_FILE))
    return found


def _from_file(name: str, source: Source, census: Census, classes: ClassNames, notes: list[str]) -> Columns:
    """The ratings in the label's `file`, put in the order of the rows."""
    label, key = source.manifest.labels[name], code(f"labels.{name}.file")
    paths = [source.path(file) for file in source.layout.ratings if matches(label.file or "", file)]
    if not paths:
        fix = "Correct the path, which starts at the dataset's folder."
        raise Unreadable(f"{key} is {code(label.file)}, which matches no data file.", fix, source.path(MANIFEST_FILE))
    if not census.id:
        raise Unreadable(f"{key} joins the rows by id, and they have none.", "Set `id`.", source.path(MANIFEST_FILE))
    columns: Columns = {}
    lookup, records, unknown = RowLookup(census, "ratings"), 0, 0
    for path in paths:
        options = ReadOptions(encoding=source.manifest.encoding, only_file=True)
        for batch in read_batches(Input.in_tree(source.tree, path), options):
            positions = lookup.of(keys_of(batch, census.id))
            records, unknown = records + len(batch), unknown + positions.count(None)
            for rater in chain(*label.rating_fields.values()):
                if values := batch.column(rater):
                    answers = classes.of(as_texts(values), batch.place)
                    column = columns[rater] = columns.get(rater) or [""] * census.rows.total()
                    if (index := _fill(column, positions, answers)) is not None:
                        message = f"{code(rater)} has already rated this row, and differently."
                        raise Unreadable(message, "Keep one rating for each row.", path, batch.place(index).line)
    if records and unknown == records:
        fix = f"Give each record the {some(map(code, census.id))} of its row."
        raise Unreadable("No record of the ratings has the id of a row of the dataset.", fix, paths[0])
    if unknown:
        notes.append(f"In {code(label.file)}, {count(unknown, 'record is', 'records are')} for no row, and left out.")
    return columns


def _fill(column: list[str], positions: Sequence[int | None], answers: Sequence[str]) -> int | None:
    """Writes the answers into the column. Returns the index of the first that contradicts an earlier one, if any."""
    for index, (position, answer) in enumerate(zip(positions, answers, strict=True)):
        if answer and position is not None:
            if column[position] not in ("", answer):
                return index
            column[position] = answer
    return None


def _stuck_runs(rater: str, columns: Mapping[str, list[str]]) -> Iterator[list[int]]:
    """The rows of each long run of one answer during which another rater varies. A blank does not end a run."""
    answers = columns[rater]
    for _, rows in groupby(compress(range(len(answers)), answers), key=answers.__getitem__):
        run = list(rows)
        if len(run) >= STUCK_RUN and any(len({other[row] for row in run} - {""}) > 1 for other in columns.values()):
            yield run
