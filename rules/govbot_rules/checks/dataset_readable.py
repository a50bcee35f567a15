from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.core.findings import Finding, Rule
from govbot_rules.core.places import Problem

RULE = Rule(
    id="dataset-readable",
    summary="The head's rows, card and manifest can be read.",
    finds=(
        ("a file that does not parse, is past a limit, or is a symbolic link", "error"),
        ("a manifest that is invalid, or has a key that matches nothing", "error"),
    ),
    example="A CSV cell holds a comma and has no quotes, so its record has more cells than the header.",
    remedy="Correct the file at the line that is named. A file that holds no rows belongs under `assets`. "
    "No waiver applies; a change that repairs an unreadable base can always merge.",
)


def check(case: Case) -> Iterator[Finding]:
    return map(unreadable, case.facts.head.problems if case.facts.head else ())


def unreadable(problem: Problem) -> Finding:
    path = problem.path
    return RULE.finding("error", problem.message, problem.fix, subject=path, path=path, line=problem.line)
