"""The rules. Every module in this package is one rule: it is named like the rule's id, and defines `RULE`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, Literal

from msgspec import Struct

from govbot_rules.core.findings import BLOCKING, NO_DATA, Finding, FindingData, Level, RuleId
from govbot_rules.core.text import code, count, some
from govbot_rules.facts.faults import Fault

EXISTING = "The base has this gap too."


class Rule(Struct, frozen=True, kw_only=True):
    """All that govbot knows about one rule."""

    id: RuleId
    # The rule's scope: for each type of facts that it judges, the function that does so. Most judge only a `Case`.
    checks: Mapping[type, Callable[[Any], Iterable[Finding]]]
    order: int = 1000  # its place in reports and in `govbot rules`

    # Its documentation, in Markdown.
    summary: str
    finds: tuple[tuple[str, str], ...]  # each condition, with its level in words
    example: str
    remedy: str

    headline: str | None = None  # stands for many findings; `{n}` is their number and `{limit}` their `data.limit`
    fixes_differ: bool = False  # its findings are grouped even though each has a fix of its own
    waivable: bool = True
    needs_readable_rows: bool = False  # skipped for a dataset that is all unread data
    judges_results: bool = False  # blocks even where the dataset is unchanged and only results were supplied
    spares_existing_gaps: bool = False  # `existing_gaps: warn` lowers what the base has too
    # What it judges, if a manifest can switch it off. `manifest-loosened` reruns it under the base's manifest.
    rerun_on: Literal["rows", "counts", "ratings and texts"] | None = None

    def finding(
        self,
        level: Level,
        message: str,
        fix: str,
        *,
        subject: str | None = None,
        path: str | None = None,
        line: int | None = None,
        lowered: bool = False,
        data: FindingData = NO_DATA,
    ) -> Finding:
        """A finding of this rule, with the data's caveats after its message. `lowered` makes a blocker a warning."""
        return Finding(
            rule=self.id,
            level="warning" if lowered and level in BLOCKING else level,
            subject=subject,
            message=" ".join((message, *data.caveats)),
            fix=fix,
            path=path,
            line=line,
            lowered=lowered,
            data=data,
        )

    def fault_finding(
        self, level: Level, fault: Fault, defect: str, fix: str, *, existing: bool = False, subject: str | None = None
    ) -> Finding:
        """A finding that reads "3 rows with DEFECT (IDS)", placed at the first of those rows."""
        message = f"{count(fault.rows, 'row')} with {defect}{examples(fault.ids, fault.rows)}."
        if fault.first.sheet:
            message += f" {'The first' if fault.rows > 1 else 'It'} is on the sheet {code(fault.first.sheet)}."
        data = FindingData(caveats=(EXISTING,) if existing else ())
        path, line = fault.first.path, fault.first.line
        return self.finding(level, message, fix, subject=subject, path=path, line=line, lowered=existing, data=data)


def examples(ids: Sequence[str], total: int) -> str:
    """The first few of `total` ids in parentheses, to follow a count. Empty if there are none to show."""
    return f" ({some(map(code, ids), 3, total)})" if ids else ""


@cache
def registry() -> Mapping[RuleId, Rule]:
    """Every rule by its id, in report order. The modules are discovered, so that none can be left out."""
    rules: list[Rule] = [import_module(f"{__name__}.{module.name}").RULE for module in iter_modules(__path__)]
    return {rule.id: rule for rule in sorted(rules, key=lambda rule: (rule.order, rule.id))}
