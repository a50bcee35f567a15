"""Proposes a manifest from the data, and writes it out with comments."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from govbot.commands.editing.yaml_edits import inline_yaml
from govbot.commands.init.axes import (
    axes_in_fields,
    axes_in_tags,
    is_tags_field,
    propose_media,
    required_fields,
    targets_in_card,
    text_fields,
    without_impossible_cells,
)
from govbot.commands.init.ids import IdCandidates, id_candidates, joins_other_rows, propose_id_and_parts
from govbot.commands.init.layout import left_out_notes, propose_files, propose_header
from govbot.commands.init.survey import Survey
from govbot.dataset.folder import Folder
from govbot.dataset.hints import doubted_headers, label_folder_hints
from govbot.formats.row_lists import default_id
from govbot.row_engine.count import count_rows
from govbot.row_engine.source import Source
from govbot_rules.config.manifest import Manifest
from govbot_rules.facts.dataset import AxisFacts, Profile

_COMMENTS = {
    "files": "The files of rows. The others are versioned as they are.",
    "assets": "Other files that are versioned with the rows.",
    "rows_at": "Where the list of rows is in each file.",
    "header": "The tables have no header line, so these name their columns. Choose better names now.",
    "parts": "Each file is compared by itself, and has its own ids.",
    "join": "These files hold more fields for the same rows.",
    "guessed": "A new benchmark or split may lack the fields below, and new groups need not fill every cell.\n"
    "# Remove this once the keys say what you require.",
    "id": "What tells rows apart. With none, or [], they are paired by their content.",
    "required": "Fields that every row must have.",
    "text": "Free text, which is checked for duplicates and personal data.",
    "media": "Fields that name files. A missing file is an error, and a changed one edits its row.",
    "axes": "Give an axis `targets`, in percent, to have its shares checked. `pairwise` leaves out cells.",
}
_EXAMPLES = {
    "id": "id: id",
    "required": "required: [prompt, label]",
    "text": "text: [prompt]",
    "axes": "axes:\n#   language: {targets: {en: 60, tr: 40}}",
}
_MAX_GROUPS_SHOWN = 12


class Proposal(NamedTuple):
    """The proposed manifest keys, and the rows' profile when read with them."""

    keys: dict[str, Any]
    profile: Profile | None = None
    notes: tuple[str, ...] = ()  # what the user should confirm


def propose_manifest(folder: Folder) -> Proposal:
    """Guesses the keys that the folder's manifest does not set yet. Raises if the rows cannot be read."""
    given = folder.manifest.model_dump(by_alias=True, exclude_unset=True)
    keys = propose_files(folder)
    # A Hugging Face card's `configs` stay the one place that lists the files and parts.
    has_configs = folder.source().manifest.parts != folder.manifest.parts
    if has_configs:
        keys.pop("files", None)

    def source(**more: Any) -> Source:
        return folder.source(Manifest.parse(keys | more | given))

    keys |= propose_header(source())
    rows = source()
    survey = Survey(rows.batches())
    if not survey.rows:
        return Proposal({key: value for key, value in keys.items() if key not in given})
    ids = IdCandidates(rows, id_candidates(survey.columns.values()))
    identity = propose_id_and_parts(ids, dict(rows.layout.parts))
    if "join" in identity and not has_configs and joins_other_rows(source(**identity)):
        identity = propose_id_and_parts(ids, dict(rows.layout.parts), may_join=False)
    keys |= {"id": []} if has_configs and identity.keys() & {"parts", "join"} else identity
    if "join" in keys:
        survey = Survey(source().batches())
    # `id: []` only turns off a default id that does not work. A part with no ids, like a sheet of totals, needs none.
    if not keys["id"] and not (default_id(survey.columns) and count_rows(source(id=None)).census.ids.faults):
        del keys["id"]
    taken = [keys["id"]] if keys.get("id") else []
    if "parts" in keys and "join" not in keys and default_id(taken) and not all(map(default_id, ids.fields.values())):
        del keys["id"]  # unless the manifest names it, a part that has no ids needs none
    tagged = any(map(is_tags_field, survey.columns))
    axes = (axes_in_tags(count_rows(source()).profile) if tagged else {}) or axes_in_fields(survey, taken)
    media = propose_media(rows, survey)
    text = list(text_fields(survey, [*taken, *media, *(axis.get("field", name) for name, axis in axes.items())]))
    required = required_fields(survey, text)
    profile = count_rows(source(axes=axes)).profile
    axes = {name: axis | targets_in_card(folder.readable_card, profile.axes[name]) for name, axis in axes.items()}
    found = {"required": required, "text": text, "media": media, "axes": without_impossible_cells(axes, profile)}
    keys |= {key: value for key, value in found.items() if value}
    # Tags and the keys that a person wrote are no guess, and partitions are one table.
    is_chosen = (tagged and not any("field" in axis for axis in axes.values())) or "required" in given
    has_guess = any(map(keys.get, ("id", "required", "axes", "parts", "files")))
    if not is_chosen and has_guess and not any("=" in name for name in ids.rows):
        keys["guessed"] = True
    notes = (*doubted_headers(rows), *left_out_notes(folder, source()), *label_folder_hints(source(), survey.rows))
    return Proposal({key: keys[key] for key in _COMMENTS if key in keys and key not in given}, profile, notes)


def manifest_lines(proposal: Proposal) -> Iterator[str]:
    """A new `dataset.yml`. Common keys that were not proposed appear as commented examples."""
    yield "# Proposed by `govbot init`. `govbot schema manifest` lists every key."
    for key, comment in _COMMENTS.items():
        if key == "axes" and key in proposal.keys and proposal.profile:
            yield from ("", f"# {comment}", "axes:")
            for name, keys in proposal.keys[key].items():
                yield f"  {inline_yaml(name)}:"
                yield from (f"    {option}: {inline_yaml(value)}" for option, value in keys.items())
                if "targets" not in keys:
                    yield from _shares_comment(proposal.profile.axes[name])
        elif key in proposal.keys:
            yield from ("", f"# {comment}", f"{key}: {inline_yaml(proposal.keys[key])}")
        elif key in _EXAMPLES:
            yield from ("", f"# {comment}", *f"# {_EXAMPLES[key]}".split("\n"))


def _shares_comment(axis: AxisFacts) -> Iterator[str]:
    """Today's shares as a commented `targets` line. What they should be is for a person to say."""
    if 0 < len(axis.counts) <= _MAX_GROUPS_SHOWN and not any(group.startswith("(") for group in axis.counts):
        shares = {group: round(axis.share(group), 1) for group in axis.counts}
        yield f"    # targets: {inline_yaml(shares)}  # today's shares"
