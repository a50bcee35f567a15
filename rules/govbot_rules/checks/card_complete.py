from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code, count, some
from govbot_rules.facts.cards import FIELDS, SECTIONS


def check(case: Case) -> Iterator[Finding]:
    card, path = case.card, case.card_path
    if card is None:
        problems = case.facts.head.problems if case.facts.head else ()
        # A card that cannot be read is `dataset-readable`'s to report.
        if not any((problem.path or "").lower().endswith(".md") for problem in problems):
            fix = f"Run {code('govbot init ' + (case.facts.folder or '.'))}, which writes one."
            yield RULE.finding("error", "The dataset has no `card.md` or `README.md`.", fix, subject=path, path=path)
        return
    in_turkish = case.policy.language == "tr"
    filled = {key for key, stated in card.fields.items() if stated.text} | ({"version"} if card.version else set())
    written = {key for key, section in card.sections.items() if not section.empty}
    written |= {"changelog"} if card.entries else set()
    fields = [names[in_turkish] for key, names in FIELDS.items() if key not in filled]
    sections = [names[in_turkish] for key, names in SECTIONS.items() if key not in written]
    for noun, names in ("field", fields), ("section", sections):
        if names:
            message = f"The card has {count(len(names), f'missing or empty {noun}')}: {', '.join(names)}."
            yield RULE.finding("warning", message, "Fill in the card.", subject=path, path=path)
    if card.placeholders:
        left = some((f"line {placeholder.line}" for placeholder in card.placeholders), 10)
        message = f"The card still has {count(len(card.placeholders), 'placeholder')} in angle brackets: {left}."
        yield RULE.finding(
            "warning", message, "Fill in the card.", subject=path, path=path, line=card.placeholders[0].line
        )


RULE = Rule(
    id="card-complete",
    checks={Case: check},
    order=100,
    summary="The dataset has a card, with every field and section filled in.",
    finds=(("no card", "error"), ("a missing or empty field or section, or a leftover `<placeholder>`", "warning")),
    example="The Ethics section has a heading and nothing under it.",
    remedy="`govbot init FOLDER` writes a card, or the parts that one lacks. What they say is for a person to write.",
)
