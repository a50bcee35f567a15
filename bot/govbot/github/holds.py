"""A change's report, and what else keeps its status from passing: another change that the status would let in."""

from msgspec import Struct

from govbot.fetch.mirror import Mirror
from govbot.github.client import Client
from govbot.github.events import QueueJob
from govbot.github.pulls import Pull, load_pull, open_pulls
from govbot.github.queue import Entry, entries_ahead
from govbot.github.session import Setup, mirror_of, report_on_entry, report_on_pull
from govbot.github.status import Status
from govbot.pipeline.check import Request
from govbot.render.comment.page import one_line
from govbot_rules.core.findings import Verdict
from govbot_rules.core.text import code
from govbot_rules.report import Report


class Hold(Struct, frozen=True):
    verdict: Verdict
    reason: str  # written like a finding's message


class Checked(Struct, frozen=True):
    report: Report
    hold: Hold | None = None


def check_pull(client: Client, pull: Pull, status: Status, setup: Setup, request: Request) -> Checked:
    """A status belongs to a commit, so it passes only if every pull request that shows it does."""
    report = report_on_pull(client, pull, setup, request)
    # With no status yet, another's own check is still to come, and will find this one.
    for twin in open_pulls(client) if report.verdict == "pass" and status.was_set else ():
        if twin.number != pull.number and (twin.head, twin.context) == (pull.head, pull.context):
            other = report_on_pull(client, twin, setup, request)
            if other.verdict != "pass":
                reason = f"Pull request {twin.number} has the same commit, and so shares this status."
                fix = "Get it to pass, or close it and run govbot again."
                return Checked(report, Hold(other.verdict, f"{reason} {fix} {one_line(other)}"))
    return Checked(report)


def check_queued(client: Client, job: QueueJob, context: str, setup: Setup, request: Request) -> Checked:
    """GitHub may merge a whole group on its last entry's status, so that passes only if each entry ahead does."""
    clone_url = job.clone_url or (load_pull(client, job.number).clone_url if job.number else None)
    with mirror_of(client, clone_url, setup) as mirror:
        mirror.fetch_queued(job.base, job.head, job.branch)
        report = report_on_entry(client, mirror, Entry(job.base, job.head, job.number), request)
        for entry in entries_ahead(mirror, job) if report.verdict == "pass" else ():
            if fault := _fault_of(client, mirror, entry, context, request):
                name = f"Pull request {entry.number}" if entry.number else f"Commit {code(entry.head[:12])}"
                reason = f"{name} is ahead in the queue, and does not pass. Remove it, and queue this one again."
                return Checked(report, Hold(fault.verdict, f"{reason} {fault.reason}"))
    return Checked(report)


def _fault_of(client: Client, mirror: Mirror, entry: Entry, context: str, request: Request) -> Hold | None:
    """The entry is checked here, since its own run may not have ended and any writer can set a status."""
    state, description = Status(client, entry.head, context).read() or (None, "")
    if state == "failure":
        return Hold("fail", code(description or state))
    if state == "success" and request.results:  # only its own run had the results that were made for it
        return None
    report = report_on_entry(client, mirror, entry, request)
    return None if report.verdict == "pass" else Hold(report.verdict, one_line(report))
