from collections.abc import Iterable, Iterator

from govbot_rules.config.policy import Policy
from govbot_rules.core.findings import Finding, Rule
from govbot_rules.core.text import code, some
from govbot_rules.review.codeowners import CodeOwners, folder_pattern

RULE = Rule(
    id="codeowners-coverage",
    summary="Every file of a dataset has a code owner.",
    finds=(("a dataset's file without an owner, or without one of `codeowners.required`, after the merge", "error"),),
    example="`/datasets/* @acme/data` owns only the files directly in `datasets/`, and none of any dataset.",
    remedy="Add a line such as `/datasets/golden/ @acme/data` at the end of CODEOWNERS: the last matching line wins.",
)


def uncovered(folder: str, paths: Iterable[str], owners: CodeOwners, file: str, policy: Policy) -> Iterator[Finding]:
    required = policy.codeowners.required
    fix = f"Add {code(' '.join([folder_pattern(folder), *(required or ['@OWNER'])]))} at the end of {code(file)}."
    if owners.skipped_lines:
        fix += f" GitHub skips its line {some(map(str, owners.skipped_lines))}, as invalid."
    for path in paths:
        listed = {owner.lower() for owner in owners.owners(path)}
        missing = [owner for owner in required if owner.lower() not in listed]
        if not listed:
            yield RULE.finding("error", f"{code(path)} has no code owner.", fix, subject=path, path=path)
        elif missing:
            message = f"The owners of {code(path)}, from line {owners.line_of(path)}, lack {some(map(code, missing))}."
            yield RULE.finding("error", message, fix, subject=path, path=path)
