from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, fold, some


def check(case: Case) -> Iterator[Finding]:
    if not case.profile:
        return
    reported = set(map(fold, case.profile.id))
    for (kind, name, group), fault, existing in case.faults(
        "missing-field", "missing-axis", "two-values", "undeclared-group"
    ):
        reported.add(fold(name))
        subject = None
        if kind == "missing-field":
            what, fix = f"no value in the required field {code(name)}", "Fill it in, or take it out of `required`."
        elif kind == "missing-axis":
            what = f"no group on the axis {code(name)}"
            fix = "Give each row a group, or in `dataset.yml` give the axis its `field` or `optional: true`."
        elif kind == "two-values":
            what = f"several groups on the axis {code(name)}"
            fix = "Keep one, or if a row can be in several, give the axis `multi: true` in `dataset.yml`."
        else:
            subject = f"{name}={group}"
            what = f"the undeclared group {code(subject)}"
            fix = f"Use one of {some(map(code, case.profile.axes[name].counts), 8)}, or declare it in `dataset.yml`."
        yield RULE.fault_finding("error", fault, what, case.remedy(fix), existing=existing, subject=subject)
    for (_, name, keyword), fault, existing in case.faults("schema"):
        reported.add(fold(name))
        what = f"a fault in {code(name)}" if name else "a fault"
        what += f" by the schema's {code(keyword)}" if keyword else " by other keywords of the schema"
        fix = f"Correct the rows, from {code(fault.first)} on."
        if keyword == "type" and ".json" not in fault.first.path:
            fix += " The cells of a table, such as CSV, are text: check them with `pattern` or `enum`."
        yield RULE.fault_finding("error", fault, what, fix, existing=existing, subject=name or None)
    for _, fault, existing in case.faults("beyond-schema"):
        what = "a value that the schema cannot be applied to"
        fix = "Flatten what is nested hundreds deep, or repair the broken character."
        yield RULE.fault_finding("error", fault, what, fix, existing=existing)
    for (_, name, _), fault, existing in case.faults("missing-media"):
        fix = (
            "Commit the file, correct its name, or remove the row. If the files are not kept in this repository, "
            "leave the field out of `media` in `dataset.yml`; `media: []` checks none."
        )
        what = f"a missing file in {code(name)}"
        yield RULE.fault_finding("error", fault, what, fix, existing=existing, subject=name)
    for (_, name, _), fault, _ in case.faults("lost-field"):
        reported.add(fold(name))
        fix = "Restore the values. Or loosen `dataset.yml` in a change of its own, and merge that first."
        yield RULE.fault_finding("error", fault, f"a value in {code(name)} that is now gone", fix)
    for (_, name, _), fault, _ in case.faults("spared-field"):
        reported.add(fold(name))
        fix = "Fill it in, unless these rows are a benchmark or a split that has no such field."
        yield RULE.fault_finding("warning", fault, f"no value in {code(name)}, which other files have", fix)
    for (_, name, _), fault, _ in case.faults("lacks-field"):
        if fold(name) not in reported:
            what = f"no value in {code(name)}, which had one in every row of the base"
            yield RULE.fault_finding("warning", fault, what, "Fill it in, unless it is meant to be optional.")


RULE = Rule(
    id="row-schema",
    checks={Case: check},
    order=30,
    summary="Rows have their required fields, and one declared group on each axis.",
    finds=(
        ("a `required` field or an axis without a value, two values on one axis, an undeclared group", "error"),
        ("a row does not fit the manifest's `schema`, or a file that its `media` fields name is missing", "error"),
        ("a new or edited row lacks a field that had a value in every base row", "warning"),
        ("under `guessed`, rows are added to a benchmark or a split that wholly lacks a field or an axis", "warning"),
    ),
    example="A new row is tagged `gender:F`, while the manifest declares `K`, `E` and `Belirtilmemiş`.",
    remedy="Correct the rows, or the manifest: declare the group, or give the axis `optional: true` or `multi: true`.",
    fixes_differ=True,
    spares_existing_gaps=True,
    rerun_on="rows",
)
