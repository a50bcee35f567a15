from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.places import Problem
from govbot_rules.facts.repository import RepositoryFacts


def check(case: Case) -> Iterator[Finding]:
    return map(_unreadable, case.facts.head.problems if case.facts.head else ())


def check_links(facts: RepositoryFacts) -> Iterator[Finding]:
    return map(_unreadable, facts.refused_links)


def _unreadable(problem: Problem) -> Finding:
    path = problem.path
    return RULE.finding("error", problem.message, problem.fix, subject=path, path=path, line=problem.line)


RULE = Rule(
    id="dataset-readable",
    checks={Case: check, RepositoryFacts: check_links},
    order=10,
    summary="The head's rows, card and manifest can be read.",
    finds=(
        ("a file that does not parse, is past a limit, or is a symbolic link", "error"),
        ("a manifest that is invalid, or has a key that matches nothing", "error"),
    ),
    example="A CSV cell holds a comma and has no quotes, so its record has more cells than the header.",
    remedy="Correct the file at the line that is named. A file that holds no rows belongs under `assets`. "
    "A change that repairs an unreadable base can always merge.",
    fixes_differ=True,
    waivable=False,
    judges_results=True,
)
