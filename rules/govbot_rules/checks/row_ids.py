from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, some


def check(case: Case) -> Iterator[Finding]:
    names = some(map(code, case.profile.id)) if case.profile else ""
    other_id = "or set `id` in `dataset.yml` to the fields that tell rows apart (`id: []` if none do)."
    words = {
        "missing-id": (f"no value in the id, {names}", f"Give each row an id, {other_id}"),
        "repeated-id": ("the id of an earlier row", f"Give each row its own {names}, {other_id}"),
        "orphan-record": ("an id that only a joined file has", "Add the row, or remove the joined record."),
        "join-conflict": ("two values", "Keep the field in one file, or make the values equal."),
        "lost-record": ("a joined record that is now gone", "Restore the record, or remove its row too."),
        "ambiguous-record": ("an id that another part has too", "Give the joined records a `part` column."),
    }
    for (kind, field, _), fault, existing in case.faults(*words):
        what, fix = words[kind]
        if kind == "join-conflict":
            what += f" for {code(field) if field else 'one field'}"
        # Such a record is joined to each row with its id, so no edit of it goes unseen.
        is_shared = kind == "ambiguous-record" and bool(case.facts.head and case.facts.head.manifest.guessed)
        yield RULE.fault_finding("warning" if is_shared else "error", fault, what, case.remedy(fix), existing=existing)


RULE = Rule(
    id="row-ids",
    checks={Case: check},
    order=20,
    summary="Every row has an id of its own, and every joined record has its row.",
    finds=(
        ("a missing id, or one that repeats within a part", "error"),
        ("a joined record with no row, a field that both give differently, or a row that lost its record", "error"),
    ),
    example="A row was copied as a template, and still has the id of the original.",
    remedy='Give each row its own id. If ids are unique only within a file, set `parts: "$path"` or '
    '`id: ["$path", id]`; `id: []` says that there is none.',
    spares_existing_gaps=True,
)
