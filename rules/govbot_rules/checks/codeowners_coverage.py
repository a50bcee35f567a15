from collections.abc import Iterator

from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, some
from govbot_rules.review.cases import Ownership
from govbot_rules.review.codeowners import folder_pattern

_PLACEHOLDER = "@OWNER"  # stands in the remedy, and is no owner if it is pasted
_LISTED = 10  # more files than this with one fault make one finding


def check(ownership: Ownership) -> Iterator[Finding]:
    owners, required = ownership.owners, ownership.required
    line = " ".join([folder_pattern(ownership.folder), *(required or [_PLACEHOLDER])])
    fix = f"Add {code(line)} at the end of {code(ownership.owners_path)}."
    if not required:
        fix += f" Put a person or a team in place of {code(_PLACEHOLDER)}."
    if owners.skipped_lines:
        fix += f" GitHub skips its line {some(map(str, owners.skipped_lines))}, as invalid."
    # The files that one line fails in the same way, by that line and the owners that it lacks.
    faults: dict[tuple[int | None, tuple[str, ...]], list[str]] = {}
    for path in ownership.paths:
        listed = {owner.lower() for owner in owners.owners(path) if owner != _PLACEHOLDER}
        missing = tuple(owner for owner in required if owner.lower() not in listed)
        if missing or not listed:
            faults.setdefault((owners.line_of(path), missing) if listed else (None, ()), []).append(path)
    for (number, missing), paths in faults.items():
        if len(paths) > _LISTED:
            folder = ownership.folder or "."
            named = [(f"{len(paths):,} files in {code(folder)} ({some(map(code, paths), 3)})", folder, paths[0])]
        else:
            named = [(code(path), path, path) for path in paths]
        for name, subject, path in named:
            message = f"There is no code owner for {name}." if len(paths) > _LISTED else f"{name} has no code owner."
            if missing:
                message = f"The owners of {name}, from line {number}, lack {some(map(code, missing))}."
            yield RULE.finding("error", message, fix, subject=subject, path=path)


RULE = Rule(
    id="codeowners-coverage",
    checks={Ownership: check},
    order=200,
    summary="Every file of a dataset has a code owner.",
    finds=(("a dataset's file without an owner, or without one of `codeowners.required`, after the merge", "error"),),
    example="`/datasets/* @acme/data` owns only the files directly in `datasets/`, and none of any dataset.",
    remedy="Add a line such as `/datasets/golden/ @acme/data` at the end of CODEOWNERS: the last matching line wins.",
    headline="{n} files or folders lack an owner.",
    waivable=False,
)
