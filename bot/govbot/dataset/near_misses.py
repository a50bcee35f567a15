"""Tells the data files that `held_out_from` does not match, although it plainly means to."""

import re
from collections.abc import Sequence
from posixpath import basename, dirname, join, split

from govbot.formats.filenames import is_unread_format, is_versioned
from govbot.formats.registry import format_of
from govbot.row_engine.names import is_retirement, purpose_of, side_of
from govbot_rules.core.globs import matches, selects

# What a training run reads and writes beside its data, and the lists of leaks that were kept out of it.
_NO_EXAMPLES = re.compile(
    r"(?i)(?<![a-z])(result|prediction|pred|output|score|metric|checkpoint|config|setting|param|schema|tokenizer"
    r"|vocab|package|readme|overlap|contaminated)s?(?![a-z])|(?<![^/])(log|run|note)s?[./]|\.ya?ml$"
)


def is_narrowly_missed(patterns: Sequence[str], path: str, dataset: str) -> bool:
    """Whether a pattern would match this data file but for its suffix, a subfolder, or more at the end of its name.

    `dataset` is the folder whose manifest has the patterns.
    """
    if not (is_versioned(basename(path)) and (format_of(path, prose=True) or is_unread_format(path))):
        return False
    exclusions = [glob for glob in patterns if glob.startswith("!")]
    reached = any(_reaches(glob, path, dataset) for glob in patterns if glob not in exclusions)
    return reached and not selects(patterns, path) and selects(["**", *exclusions], path)


def _reaches(pattern: str, path: str, dataset: str) -> bool:
    folder, name = split(pattern)
    start = name.partition(".")[0]
    stem = start if start.endswith("*") else f"{start}[!a-z]*"
    widened = [join(folder, stem), join(folder, start, "**"), join(folder, "**", stem)]
    if not folder or (start == "*" and matches(f"{folder}/**", dataset)):  # its subfolders hold other things too
        del widened[1:]
    if name.endswith((".md", ".py")) or not selects(widened, path):
        return False
    # Only what the pattern does not spell out can say that the file is for something else.
    spelt_out = [glob for glob in folder.split("/") if glob.strip("*")]
    rest = "/".join(part for part in path.split("/") if not selects(spelt_out, part))
    is_for_training = any(side_of(part) == "training" for part in spelt_out)  # then so is any file right in it
    has_other_use = purpose_of(dirname(rest) if is_for_training else rest) - purpose_of(pattern) - {"train"}
    return not (_NO_EXAMPLES.search(rest) or has_other_use or is_retirement(pattern, path))
