"""Each rule's description, for `govbot rules` and for docs/rules.md."""

from collections.abc import Iterator, Sequence

from govbot.render.terminal import paint, wrapped
from govbot_rules.checks import Rule

_STRICT = '"Strict" means an error in a minor or major change, and a warning in a patch.'
_INTRODUCTION = f"""\
# Rules

<!-- Written by `govbot rules --format markdown > docs/rules.md`. Each text is in rules/govbot_rules/checks/. -->

An `error` fails the check, `pending` makes it wait, and a `warning` or a `notice` blocks nothing.
{_STRICT}
In `.govbot.yml`, `rules` sets a rule to `error`, `warning` or `off`, and `waivers` lifts a finding until a given day.
`govbot rules ID` prints one rule.
"""


def _waiver(rule: Rule) -> str:
    return "" if rule.waivable else "No waiver applies."


def listing(rules: Sequence[Rule]) -> Iterator[str]:
    """What `govbot rules` prints."""
    width = max(len(rule.id) for rule in rules) + 2
    for rule in rules:
        yield from wrapped(rule.summary, paint(rule.id.ljust(width), bold=True))
    yield from ("", "`govbot rules ID` explains one.")


def explanation(rule: Rule) -> Iterator[str]:
    """What `govbot rules ID` prints."""
    yield from wrapped(rule.summary, f"{paint(rule.id, bold=True)}: ", "  ")
    yield from ("", paint("Finds", bold=True))
    for condition, level in rule.finds:
        yield from wrapped(f"{condition} ({level})", "  - ")
    if any("strict" in level for _, level in rule.finds):
        yield from wrapped(_STRICT, "  ")
    for title, text in ("Example", rule.example), ("Remedy", f"{rule.remedy} {_waiver(rule)}"):
        yield from ("", paint(title, bold=True), *wrapped(text, "  "))


def page(rules: Sequence[Rule]) -> Iterator[str]:
    """The Markdown of docs/rules.md."""
    yield from (_INTRODUCTION, "| Rule | Checks that |", "|---|---|")
    yield from (f"| [`{rule.id}`](#{rule.id}) | {_cell(rule.summary)} |" for rule in rules)
    for rule in rules:
        yield from ("", *section(rule))


def section(rule: Rule) -> Iterator[str]:
    yield from (f"## {rule.id}", "", rule.summary, "", "| Finds | Level |", "|---|---|")
    yield from (f"| {_cell(condition)} | {level} |" for condition, level in rule.finds)
    yield from ("", f"**Example.** {rule.example}", "", f"**Remedy.** {rule.remedy} {_waiver(rule)}".rstrip())


def _cell(text: str) -> str:
    return text.replace("|", "\\|")
