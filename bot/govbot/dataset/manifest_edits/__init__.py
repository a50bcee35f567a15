"""Finds the edits that a manifest needs once fields, lists or files are renamed, or a header or a file is new."""

from contextlib import suppress

from govbot.base.errors import Unreadable
from govbot.dataset.folder import Folder
from govbot.dataset.manifest_edits import fields, files, headers
from govbot.dataset.versions import DatasetRows
from govbot_rules.facts.dataset import ManifestEdit


def manifest_edits(base: Folder | None, head: Folder | None, reading: DatasetRows) -> tuple[ManifestEdit, ...]:
    """The next edits to make. Those that decide which rows are read come alone, and may bring others to light."""
    if not (base and head and base.valid_manifest and head.has_manifest and head.valid_manifest):
        return ()
    is_guessed = base.manifest.guessed and head.manifest.guessed
    searches = [
        files.renamed_files(base, head) if reading.problems else (),
        files.converted_files(base, head),
        files.moved_out_of_glob(base, head, is_guessed=is_guessed) if reading.problems or is_guessed else (),
        files.unused_keys(base, head, reading, is_guessed=is_guessed) if reading.problems else (),
        () if reading.head else files.renamed_list(base, head),
        files.new_sibling(base, head),
        headers.new_header(base, head),
        headers.other_columns(base, head),
        headers.wider_table(base, head) if reading.problems else (),
        headers.dropped_header(base, head, reading.head),
        files.new_side_files(base, head),
        files.second_answers(head, reading) if is_guessed else (),
    ]
    if reading.base and reading.head and reading.comparison:
        finders = [
            files.wrapped_lists,
            files.mixed_formats,
            fields.renamed_metadata,
            fields.renamed_fields,
            files.new_parts,
            fields.partial_ids,
        ]
        if is_guessed:
            finders += [
                fields.fields_moved_into_lists,
                fields.dropped_fields,
                fields.listed_groups,
                fields.listed_cases,
            ]
        searches += (find(reading.base, reading.head, reading.comparison) for find in finders)
    for search in searches:
        with suppress(Unreadable):
            if edits := tuple(search):
                return edits
    return ()
