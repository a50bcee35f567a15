from collections.abc import Iterator

from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, some
from govbot_rules.review.cases import Ownership
from govbot_rules.review.codeowners import folder_pattern


def check(ownership: Ownership) -> Iterator[Finding]:
    owners, required = ownership.owners, ownership.required
    line = " ".join([folder_pattern(ownership.folder), *(required or ["@OWNER"])])
    fix = f"Add {code(line)} at the end of {code(ownership.owners_path)}."
    if owners.skipped_lines:
        fix += f" GitHub skips its line {some(map(str, owners.skipped_lines))}, as invalid."
    for path in ownership.paths:
        listed = {owner.lower() for owner in owners.owners(path)}
        missing = [owner for owner in required if owner.lower() not in listed]
        if not listed:
            yield RULE.finding("error", f"{code(path)} has no code owner.", fix, subject=path, path=path)
        elif missing:
            message = f"The owners of {code(path)}, from line {owners.line_of(path)}, lack {some(map(code, missing))}."
            yield RULE.finding("error", message, fix, subject=path, path=path)


RULE = Rule(
    id="codeowners-coverage",
    checks={Ownership: check},
    order=200,
    summary="Every file of a dataset has a code owner.",
    finds=(("a dataset's file without an owner, or without one of `codeowners.required`, after the merge", "error"),),
    example="`/datasets/* @acme/data` owns only the files directly in `datasets/`, and none of any dataset.",
    remedy="Add a line such as `/datasets/golden/ @acme/data` at the end of CODEOWNERS: the last matching line wins.",
    headline="{n} files lack an owner.",
    waivable=False,
)
