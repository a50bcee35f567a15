"""Edits of the keys that name fields, such as `id`, `required` and `axes`."""

from collections.abc import Iterable, Iterator, Mapping
from functools import reduce

from govbot.formats.batches import rows_of
from govbot.formats.row_lists import INPUTS, default_id
from govbot.formats.values import Row, has_value
from govbot.row_engine.compare import Comparison
from govbot.row_engine.diff.schema import EACH, values_at
from govbot.row_engine.media import media_fields, renames_metadata
from govbot.row_engine.names import is_answer_name
from govbot.row_engine.row_ids import is_optional_id
from govbot.row_engine.source import Source
from govbot.row_engine.tags import TAGS_FIELD
from govbot_rules.config.manifest import DEFAULT_MEDIA, PATH, Manifest
from govbot_rules.core.text import code, field_key, is_private, new_name, some
from govbot_rules.facts.dataset import Diff, ManifestEdit


def renamed_metadata(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
    """For rows that named media files by default, and that have left their `metadata.*`."""
    if renames_metadata(old, new):
        present = set(map(field_key, comparison.head.census.all_fields))
        if fields := [field for field in DEFAULT_MEDIA if field in present]:
            yield ManifestEdit("the rows that name media files have left `metadata.*`", ("media",), "add", fields)


def renamed_fields(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
    """For the fields that the manifest names or implies, once no row has a value under the old name."""
    renamed = {
        was: now
        for was, now in (dict(_new_answers(comparison.diff)) | dict(comparison.diff.fields_renamed)).items()
        if not _some_row_has(was, new)
    }
    if not renamed:
        return
    for key, field, is_key in _named_fields(new.manifest):
        if (name := new_name(field, renamed)) != field:
            yield ManifestEdit(_cause([field], renamed), key, "rename" if is_key else "replace", name, field)
    for key, fields in _implied_fields(old, new, renamed).items():
        if (names := [new_name(field, renamed) for field in fields]) != fields:
            yield ManifestEdit(_cause(fields, renamed), key, "add", names if names[1:] else names[0])


def fields_moved_into_lists(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
    """For a guessed `required` field that every row now has in a list, such as its turns. The list takes its place."""
    removed, required = _lost_fields(comparison.diff), list(new.manifest.required)
    for field in [field for field in required if field_key(field) in removed]:
        homes = (_lists_with(row, field.rpartition(".")[2]) for row in rows_of(new.batches()))
        if (shared := reduce(set.intersection, homes, next(homes, set()))) and not is_private(home := min(shared)):
            cause = f"{code(field)} is now inside {code(home)}"
            yield ManifestEdit(cause, ("required",), "remove" if home in required else "replace", home, field)
            required.append(home)


def _lists_with(row: Row, field: str) -> set[str]:
    """The names of a row's lists in which some object has a value in this field."""
    return {name for name in row if any(map(has_value, values_at(row, (name, EACH, field))))}


def dropped_fields(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
    """For a guessed id, `required` field or axis that left every row, which is major. Inputs and answers stay."""
    manifest, removed = new.manifest, _lost_fields(comparison.diff)

    def is_dropped(field: str) -> bool:
        leaf = field.rpartition(".")[2]
        if field_key(field) not in removed or is_answer_name(leaf) or field_key(leaf) in INPUTS:
            return False
        return not _some_row_has(field, new)

    if manifest.id and not manifest.join and all(map(is_dropped, manifest.id)):
        yield ManifestEdit(f"no row has {some(map(code, manifest.id))} any more", ("id",), "remove")
    dropped = list(filter(is_dropped, manifest.required))
    for field in dropped if len(dropped) < len(manifest.required) else ():
        yield ManifestEdit(f"no row has {code(field)} any more", ("required",), "remove", old=field)
    axes = dict(manifest.axes or {})
    for name in manifest.guessed_axes:
        if is_dropped(field := axes[name].field or name):
            cause = f"no row has {code(field)} any more"
            del axes[name]
            yield ManifestEdit(cause, ("axes", name), "remove")
            for other in (other for other, axis in axes.items() if name in axis.pairwise.without):
                yield ManifestEdit(cause, ("axes", other, "pairwise", "except"), "remove", old=name)


def listed_groups(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
    """For a guessed axis whose field now lists several groups."""
    for name in new.manifest.guessed_axes:
        if ("two-values", name, "") in comparison.head.profile.faults:
            yield ManifestEdit(f"rows now have several groups of {code(name)}", ("axes", name, "multi"), "add", True)


def listed_cases(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
    """For a guessed id that is the file's path, once a file lists several rows."""
    if old.id == new.id == (PATH,) and ("repeated-id", "", "") in comparison.head.profile.faults:
        yield ManifestEdit("a file now holds several rows", ("id",), "remove")


def _some_row_has(field: str, source: Source) -> bool:
    return any(any(map(has_value, batch.values(field))) for batch in source.batches())


def _lost_fields(diff: Diff) -> set[str]:
    """The keys of the fields that every row of some part had, and that none of its rows has now."""
    return {field_key(name) for part in diff.parts for name in part.required_removed}


def _implied_fields(old: Source, new: Source, renamed: Mapping[str, str]) -> dict[tuple[str, ...], list[str]]:
    """The fields that were found by default, under the key that could name them.

    An axis gets a `field` and keeps its own name, which waivers and the card know it by.
    """
    manifest = new.manifest
    implied: dict[tuple[str, ...], list[str]] = {
        ("axes", name, "field"): [name] for name, axis in (manifest.axes or {}).items() if not axis.field
    }
    tags = manifest.tags_field or TAGS_FIELD
    for key, (name,) in implied.items() if new_name(tags, renamed) == tags else ():
        if new_name(tag := f"{tags}.{name}", renamed) != tag and new_name(name, renamed) == name:
            implied[key] = [tag]
    if manifest.tags_field is None:
        implied["tags_field",] = [tags]
    if manifest.id is None and not new.id:
        implied["id",] = list(old.id)
    if manifest.media is None:
        implied["media",] = sorted({field for name in old.layout.rows for field in media_fields(None, name)})
    return implied


def _new_answers(diff: Diff) -> Iterator[tuple[str, str]]:
    """The only answer that left every row, with the only one that came. New rows have no values to show a rename."""
    for part in diff.parts:
        gone, new = (list(filter(is_answer_name, names)) for names in (part.required_removed, part.required_added))
        if len(gone) == len(new) == 1 and new[0] not in part.fields_renamed.values():
            yield gone[0], new[0]


def _cause(fields: Iterable[str], renamed: Mapping[str, str]) -> str:
    return some(f"{code(field)} is now {code(new_name(field, renamed))}" for field in fields)


def _named_fields(manifest: Manifest) -> Iterator[tuple[tuple[str, ...], str, bool]]:
    """Each field that the manifest names: the key that it is under, its name, and whether it is itself a key."""
    for key in "id", "required", "text", "media":
        yield from (((key,), field, False) for field in getattr(manifest, key) or ())
    if manifest.tags_field:
        yield ("tags_field",), manifest.tags_field, False
    for name, axis in (manifest.axes or {}).items():
        if axis.field:
            yield ("axes", name, "field"), axis.field, False
    for name, label in manifest.labels.items():
        for key in "raters", "humans":
            yield from ((("labels", name, key), field, False) for field in getattr(label, key) or ())
        for key in "compares", "swapped", "written_by":
            yield from ((("labels", name, key, at), field, False) for at, field in getattr(label, key).items())
        for key in "swapped", "models":
            yield from ((("labels", name, key), rater, True) for rater in getattr(label, key))
        yield ("labels",), name, True  # last, since the edits above find the label by its old name


def partial_ids(old: Source, new: Source, comparison: Comparison) -> Iterator[ManifestEdit]:
    """For an `id` that would become the default id, though only new files have it or, if guessed, many rows lack it."""
    if new.manifest.id is not None or old.id or not new.id:
        return
    kept = set(old.layout.rows).intersection(new.layout.rows)
    fields = comparison.head.census.fields
    others = set[str]().union(*(fields.get(name, ()) for name in kept))
    lacking = comparison.head.profile.faults.get(("missing-id", "", ""))
    if others and not default_id(others):
        yield ManifestEdit(f"only the new files have {code(new.id[0])}", ("id",), "add", [])
    elif old.manifest.guessed and lacking and is_optional_id(lacking.rows, comparison.head.profile.rows):
        yield ManifestEdit(f"only some rows have {code(new.id[0])}", ("id",), "add", [])
