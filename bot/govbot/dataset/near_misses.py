"""Tells the data files that `held_out_from` does not match, although it plainly means to."""

import re
from collections.abc import Sequence
from posixpath import basename, split

from govbot.formats.filenames import is_unread_format, is_versioned
from govbot.formats.registry import format_of
from govbot.row_engine.names import is_retirement, purpose_of, side_of
from govbot_rules.core.globs import matches, selects

# What a training run reads and writes beside its data.
_NO_EXAMPLES = re.compile(
    r"(?i)(?<![a-z])(result|prediction|pred|output|score|metric|checkpoint|config|setting|param|schema|tokenizer"
    r"|vocab|package|readme)s?(?![a-z])|(?<![^/])(log|run|note)s?[./]|\.ya?ml$"
)


def is_narrowly_missed(patterns: Sequence[str], path: str) -> bool:
    """Whether a pattern would match this data file but for its suffix, a subfolder, or more at the end of its name."""
    if not (is_versioned(basename(path)) and (format_of(path, prose=True) or is_unread_format(path))):
        return False
    exclusions = [glob for glob in patterns if glob.startswith("!")]
    reached = any(_reaches(glob, path) for glob in patterns if glob not in exclusions)
    return reached and not selects(patterns, path) and selects(["**", *exclusions], path)


def _reaches(pattern: str, path: str) -> bool:
    folder, name = split(pattern)
    start = name.partition(".")[0]
    stem = start if start.endswith("*") else f"{start}[!a-z]*"
    if name.endswith((".md", ".py")) or not folder:  # all below a folder of prompts, or the root, is too much
        widened = [] if folder else [stem]
    else:
        widened = [f"{folder}/**/{stem}", f"{folder}/{start}/**"]
    if not selects(widened, path):
        return False
    # Only what the pattern does not spell out can say that the file is for something else.
    rest = "/".join(
        part
        for part in path.split("/")
        if not any(matches(glob, part) for glob in folder.split("/") if glob.strip("*"))
    )
    is_for_training = any(side_of(part) == "training" for part in folder.split("/"))
    has_other_use = not is_for_training and purpose_of(rest) - purpose_of(pattern) - {"train"}
    return not (_NO_EXAMPLES.search(rest) or has_other_use or is_retirement(pattern, path))
