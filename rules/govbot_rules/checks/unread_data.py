from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.places import in_folder
from govbot_rules.core.text import code, some

_DVC_REMEDY = "Or, before govbot runs, get both versions with `dvc pull`: on the base, and on this branch."
_INNER_REMEDY = (
    "To have them compared, name their list with `rows_at` in `dataset.yml`, or save them as a file of rows."
)


def check(case: Case) -> Iterator[Finding]:
    facts = case.facts
    names = [change.name for change in facts.asset_changes.unread if not change.was_read]
    if facts.head and (facts.base is None or facts.audited_on or facts.head.is_unread):
        names = list(dict.fromkeys([*names, *facts.head.unread]))
    if names:
        path = in_folder(facts.folder, names[0])
        message = f"govbot cannot read {some(map(code, names), 3)}, so any rows there were not compared or counted."
        remedy = _DVC_REMEDY if all(name.endswith(".dvc") for name in names) else RULE.remedy
        remedy = _INNER_REMEDY if all("#" in name for name in names) else remedy
        yield RULE.finding("warning", message, f"Review that data by hand. {remedy}", subject=path, path=path)


RULE = Rule(
    id="unread-data",
    checks={Case: check},
    order=50,
    summary="Data whose rows govbot cannot compare is named.",
    finds=(
        ("unread data is added, edited or removed", "warning"),
        ("a dataset has unread data, and is new, is audited or has no other rows", "warning"),
    ),
    example="The rows are in `cases.db`, so govbot cannot tell a corrected label from the loss of half of them.",
    remedy="If govbot reads its format, name it with the other files of rows under `files` in `dataset.yml`; if not, "
    "export it as JSON Lines, CSV or Parquet. If it holds no rows, or is the source of rows that are read, list it "
    "and every other asset under `assets`.",
)
