from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.places import Problem
from govbot_rules.core.text import code, field_key, some
from govbot_rules.facts.repository import RepositoryFacts


def check(case: Case) -> Iterator[Finding]:
    for problem in case.facts.head.problems if case.facts.head else ():
        yield _unreadable(Problem(problem.message, case.remedy(problem.fix), problem.path, problem.line))
    yield from _absent_text(case)
    if causes := dict.fromkeys(edit.cause for edit in case.facts.manifest_edits):
        message = f"`dataset.yml` is behind the data: {some(causes, 3, joiner='; ')}."
        yield RULE.finding("warning", message, "Run `govbot fix`, which updates it.", path=case.manifest_path)


def _absent_text(case: Case) -> Iterator[Finding]:
    """Fields of `text` that no row has: a warning where they have left the rows, and an error for a new misspelling."""
    base, head, trust = case.facts.base, case.facts.head, case.trust
    if not (head and (absent := trust.absent_text)):
        return
    known = map(field_key, base.manifest.text or ()) if base and base.has_manifest else ()
    is_new = not set(map(field_key, absent)) <= set(known)
    # The search of held-out files would pass without having looked at the text.
    is_unsearched = trust.overlap is None or any(edit.key == ("text",) for edit in case.facts.manifest_edits)
    yield RULE.finding(
        "error" if is_new or (head.manifest.held_out_from and is_unsearched) else "warning",
        f"`text` names {some(map(code, absent))}, which no row has.",
        case.remedy("Name the fields that hold the rows' text."),
        subject=case.manifest_path,
        path=case.manifest_path,
    )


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
        ("a manifest that is behind a rename, or whose `text` names a field that has left the rows", "warning"),
    ),
    example="A CSV cell holds a comma and has no quotes, so its record has more cells than the header.",
    remedy="Correct the file at the line that is named. A file that holds no rows belongs under `assets`. "
    "A change that repairs an unreadable base can always merge.",
    fixes_differ=True,
    waivable=False,
    judges_results=True,
)
