"""Changed rows as one page that loads nothing, with filters by kind, field and group."""

from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files

from markupsafe import Markup, escape
from msgspec import UNSET

from govbot.commands.diff import CellChange, DatasetChanges, RowChange
from govbot.formats.values import Row, canonical
from govbot.render.diff.edits import VERBS, entries, headline, name_of, shortened, word_runs
from govbot.render.templating import environment
from govbot_rules.core.text import spelled_out

_CONTEXT = 40  # unchanged characters beside a change, in the title of identical edits


def render(datasets: Sequence[DatasetChanges], limit: int | None) -> str:
    rows = [(kind, row) for dataset in datasets for kind in VERBS for row in getattr(dataset, kind)]
    kinds = Counter(kind for change, row in rows for kind in _kinds(change, row))
    fields = Counter(field for _, row in rows for field in _fields(row))
    groups = Counter(group for _, row in rows for group in row.groups)
    # A row refers to a filter's option by its number, so no name needs quoting.
    options = {"kind": kinds.most_common(), "field": fields.most_common(), "group": sorted(groups.items())}
    numbers = {name: {value: n for n, (value, _) in enumerate(listed)} for name, listed in options.items()}

    def facets(kind: str, row: RowChange) -> dict[str, str]:
        values = {"kind": _kinds(kind, row), "field": _fields(row), "group": row.groups}
        return {f"data-{name}": " ".join(str(numbers[name][value]) for value in values[name]) for name in values}

    script = (files("govbot.render") / "templates" / "diff.js").read_text(encoding="utf-8")
    page = environment().get_template("diff.html")
    return page.render(
        datasets=[(dataset, _sections(dataset, limit)) for dataset in datasets],
        options=options,
        script=Markup(script),
        script_hash=Markup(b64encode(sha256(script.encode()).digest()).decode()),
        besides_title=_besides_title,
        facets=facets,
        headline=headline,
        marked=_marked,
        name_of=name_of,
        shown=_shown,
    )


def _sections(dataset: DatasetChanges, limit: int | None) -> list[tuple[str, str, list[list[RowChange]], str]]:
    """Each section's title, kind of change, entries, and sentence on what is left out."""
    edits, more = entries(dataset, "modified", limit)
    relabelled, others = ([rows for rows in edits if rows[0].relabelled == wanted] for wanted in (True, False))
    repeated = sorted((rows for rows in others if len(rows) > 1), key=len, reverse=True)
    single = [rows for rows in others if len(rows) == 1]
    return [
        ("Rows with a changed label", "modified", relabelled, ""),
        ("Rows with identical edits", "modified", repeated, ""),
        ("Other edited rows" if relabelled or repeated else "Edited rows", "modified", single, more),
        ("Removed rows", "removed", *entries(dataset, "removed", limit)),
        ("Added rows", "added", *entries(dataset, "added", limit)),
    ]


def _kinds(kind: str, row: RowChange) -> list[str]:
    return [VERBS[kind], *(["label changed"] if row.relabelled else [])]


def _fields(row: RowChange) -> list[str]:
    """The edited fields, without positions in lists. An added or removed row has none."""
    return list(dict.fromkeys(cell.path.partition("[")[0] for cell in row.cells))


def _besides_title(row: RowChange, fields: Row | None) -> Row:
    """The fields, without those that only repeat the id or a group in the row's title."""
    titled = {f"id={row.id}", *row.groups}
    return {
        name: value
        for name, value in (fields or {}).items()
        if not (type(value) is str and f"{name}={value}" in titled)
    }


def _visible(text: str) -> Markup:
    """The text with its line breaks, and with other invisible characters spelled out."""
    return escape(spelled_out(text, keep="\n\t"))


def _shown(value: object, *, quoted: bool = False) -> Markup:
    if value is UNSET or value == "":
        return Markup("<i>{}</i>").format("absent" if value is UNSET else "empty")
    return _visible(value if isinstance(value, str) and not quoted else canonical(value).decode())


def _marked(cell: CellChange, *, short: bool = False) -> Markup:
    """The change, with the removed and the added words marked. `short` leaves out most unchanged text."""
    old, new = cell.old, cell.new
    if cell.file_changed:
        return Markup("{} <ins>the file changed</ins>").format(_shown(new))
    runs = word_runs(old, new) if isinstance(old, str) and isinstance(new, str) else []
    if not any(before == after for before, after in runs):
        quoted = not runs  # so that `1` and `"1"` look different
        return Markup("<del>{}</del> → <ins>{}</ins>").format(_shown(old, quoted=quoted), _shown(new, quoted=quoted))
    return Markup().join(
        _visible(before) if before == after else _tagged("del", before) + _tagged("ins", after)
        for before, after in (shortened(runs, _CONTEXT) if short else runs)
    )


def _tagged(tag: str, text: str) -> Markup:
    # A change of white space alone would not show.
    shown = text.replace("\n", "↵\n").replace(" ", "·").replace("\t", "⇥") if text.isspace() else text
    return Markup("<{0}>{1}</{0}>").format(tag, _visible(shown)) if text else Markup()
