from govbot_rules.config.policy import Waiver
from govbot_rules.core.filenames import POLICY_FILE
from govbot_rules.core.findings import Finding, Rule
from govbot_rules.core.text import code

RULE = Rule(
    id="waiver-expired",
    summary="No waiver is past its last day.",
    finds=(("a waiver for a dataset that is checked has expired, and so does nothing", "warning"),),
    example="A waiver of `pairwise-minimum` has `expires: 2026-06-30`, and it is July.",
    remedy="Remove the waiver, or give it a new day and reason.",
)


def expired(waiver: Waiver) -> Finding:
    about = "".join(f" for {code(own)}" for own in (waiver.subject, waiver.dataset) if own)
    message = f"The waiver of {code(waiver.rule)}{about} expired on {waiver.expires}."
    return RULE.finding("warning", message, "Remove it, or give it a new day and reason.", path=POLICY_FILE)
