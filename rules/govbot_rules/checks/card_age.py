from collections.abc import Iterator

from govbot_rules.case import Case
from govbot_rules.checks import Rule
from govbot_rules.core.dates import day_in
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import count


def check(case: Case) -> Iterator[Finding]:
    today, card, limit = case.facts.audited_on, case.card, case.policy.review_every_days
    if not (today and card):
        return
    stated = card.fields.get("date")
    day = day_in(stated.text) if stated else None
    if day is None:
        message = "The card has no Date that can be read, such as YYYY-MM-DD, so its age is unknown."
    elif (today - day).days > limit:
        age = count((today - day).days, "day")
        message = f"The card is dated {day}, {age} ago; a review is due every {count(limit, 'day')}."
    elif (day - today).days > 1:  # a day's grace for time zones
        message = f"The card is dated {day}, which is in the future."
    else:
        return
    fix = "Review the card against the data, then set its Date to today."
    yield RULE.finding("error", message, fix, subject=card.path, path=card.path, line=stated.line if stated else None)


RULE = Rule(
    id="card-age",
    checks={Case: check},
    order=240,
    summary="Each card has been reviewed lately. Only `govbot audit` checks this.",
    finds=(("the card's Date is over `review_every_days` old, in the future, or missing", "error"),),
    example="The card is dated 120 days ago, and `review_every_days` is 90.",
    remedy="Review the card against the data, then set its Date to today. That needs no new version.",
)
