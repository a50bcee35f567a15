"""Offers `/govbot fix` first in the remedies of the findings that it clears."""

from collections.abc import Callable

from msgspec.structs import replace

from govbot.pipeline.check import Examination
from govbot_rules.core.findings import Finding
from govbot_rules.report import Report

_PLAIN = "Comment `/govbot fix` on this pull request."
_OFFERS = {
    "version-bump": _PLAIN,
    "changelog-entry": _PLAIN,
    "card-figures": _PLAIN,
    "deletion-reason": "Comment `/govbot fix REASON` on this pull request, with your own words for REASON.",
}


def with_fix_offer(report: Report, examination: Examination, is_set_up: Callable[[], bool]) -> Report:
    """The report with those remedies, if the command `is_set_up`. That is asked only where one would change."""
    with_card = {dataset.path for dataset in examination.datasets if dataset.changed and dataset.case.card}

    def is_cleared(finding: Finding) -> bool:
        skips_a_version = finding.rule == "version-bump" and finding.level != "error"  # `fix` never lowers one
        return finding.rule in _OFFERS and finding.folder in with_card and not skips_a_version

    if not (any(map(is_cleared, report.findings)) and is_set_up()):
        return report
    findings = (
        replace(finding, fix=f"{_OFFERS[finding.rule]} In a clone: {finding.fix}") if is_cleared(finding) else finding
        for finding in report.findings
    )
    return replace(report, findings=tuple(findings))
