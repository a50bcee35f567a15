"""Chooses a dataset's results among the files of an artifact's zip archive."""

import re
from collections.abc import Collection, Sequence
from posixpath import basename
from typing import IO

from govbot.base.errors import Unreadable
from govbot.base.limits import MIB
from govbot.formats import Input
from govbot.formats.registry import FORMAT_NAMES, first_ranked, format_of, without_compression
from govbot.row_engine.layout import SLICE_REPORT

MAX_ARCHIVE = 512 * MIB
MAX_UNPACKED = 4096 * MIB


def too_large(what: str, limit: int) -> Unreadable:
    return Unreadable(f"{what} is over the limit of {limit // MIB:,} MiB.", "Upload only the results.")


def results_in(archive: IO[bytes], dataset: str, others: Collection[str]) -> list[Input]:
    """The dataset's results files. Empty if every file in the archive is named for one of the `others`."""
    from govbot.formats.archives import zip_members

    damaged = Unreadable("The artifact is not a readable zip archive.", "Upload it with `actions/upload-artifact`.")
    readable = [file for file in zip_members(archive, damaged) if format_of(file.path) or file.path.endswith(".eval")]
    if not readable:
        raise Unreadable("The artifact holds no results.", f"Upload a file whose name ends with {FORMAT_NAMES}.")
    visible = [file for file in readable if not basename(file.path).startswith(".")]
    chosen = _choose(visible or readable, dataset, others)
    copies = {file.path for file in chosen if format_of(file.path)} - {*first_ranked(file.path for file in chosen)}
    chosen = [file for file in chosen if file.path not in copies]  # such as `results.xlsx` beside `results.json`
    if sum(file.size() for file in chosen) > MAX_UNPACKED:
        raise too_large("What the artifact holds", MAX_UNPACKED)
    return chosen


def _choose(files: Sequence[Input], dataset: str, others: Collection[str]) -> list[Input]:
    """The files named as results, if any; of them, those named for the dataset, if any. Never another dataset's."""
    names = "|".join(map(re.escape, sorted({dataset, *others}, key=len, reverse=True)))
    mention = re.compile(rf"(?<![^\W_])(?:{names})(?![^\W_])")

    def datasets_named(file: Input) -> list[str]:
        return mention.findall(re.sub(r"(^|/)(results|slice-report)\.[^/]*$", "", file.path))

    def stem(file: Input) -> str:
        return without_compression(basename(file.path)).rpartition(".")[0]

    found = [file for file in files if dataset in datasets_named(file) or not datasets_named(file)]
    found = (
        [file for file in found if stem(file) == "results"]
        or [file for file in found if basename(file.path) == SLICE_REPORT]
        # lm-evaluation-harness writes these beside a summary that has no examples.
        or [file for file in found if stem(file).startswith("samples_")]
        or found
    )
    return [file for file in found if datasets_named(file)] or found
