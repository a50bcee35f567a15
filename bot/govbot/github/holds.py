"""Checks a change, and holds its status back if a pass would also let a failing change be merged.

That happens when two pull requests share a commit, when a merge queue merges several entries at once, and when a
comment or a push starts a check that lacks the results or the data which another workflow brings.
"""

import re
from itertools import pairwise

from msgspec import Struct

from govbot.fetch.mirror import TIP, Mirror
from govbot.github.client import Client
from govbot.github.events import QUEUE_REF, QueueJob
from govbot.github.pulls import Pull, load_pull, open_pulls
from govbot.github.reports import Entry, Setup, open_mirror, report_on_entry, report_on_pull
from govbot.github.status import Status
from govbot.github.workflow_files import workflows_with_inputs
from govbot.pipeline.check import Request
from govbot.render.comment.page import render_status
from govbot.repo.trees import Tree
from govbot_rules.core.findings import Verdict
from govbot_rules.core.text import code
from govbot_rules.report import Report


class Hold(Struct, frozen=True):
    """Why the status cannot pass although the change itself does."""

    verdict: Verdict
    reason: str  # written like a finding's message


class Checked(Struct, frozen=True):
    """A change's report, and the hold on its status if there is one."""

    report: Report
    hold: Hold | None = None


def check_pull(client: Client, pull: Pull, status: Status, setup: Setup, request: Request) -> Checked:
    """Checks a pull request, and the others with the same head. A status belongs to a commit, so all must pass."""
    report = report_on_pull(client, pull, setup, request)
    if report.verdict != "pass":
        return Checked(report)
    if (setup.by_comment or setup.by_push) and (hold := _hold_for_inputs(client, pull, setup, report)):
        return Checked(report, hold)
    # If the commit had no status, the other pull request has yet to be checked, and that check will find this one.
    return Checked(report, _hold_for_twins(client, pull, setup, request) if status.was_set else None)


def _hold_for_inputs(client: Client, pull: Pull, setup: Setup, report: Report) -> Hold | None:
    """A hold if another workflow judges results or DVC's rows that this run lacks. The base must have been fetched."""
    lacks_rows = any(finding.rule == "unread-data" for finding in report.findings)
    with open_mirror(client, pull.clone_url, setup) as mirror:
        base = Tree(mirror.repository, mirror.repository.commit(TIP))
        workflows = workflows_with_inputs(base, results=not setup.results, dvc=lacks_rows)
    if not workflows:
        return None
    reason = f"Only {code(workflows[0])} has the results or the data to judge."
    return Hold("pending", f"{reason} Approve or re-run that workflow.")


def _hold_for_twins(client: Client, pull: Pull, setup: Setup, request: Request) -> Hold | None:
    """A hold if another pull request with the same head and status does not pass."""
    for twin in open_pulls(client):
        if twin.number != pull.number and (twin.head, twin.context) == (pull.head, pull.context):
            report = report_on_pull(client, twin, setup, request)
            if report.verdict != "pass":
                reason = f"Pull request {twin.number} has the same commit, and so shares this status."
                fix = "Get it to pass, or close it and run govbot again."
                return Hold(report.verdict, f"{reason} {fix} {render_status(report)}")
    return None


def check_queued(client: Client, job: QueueJob, context: str, setup: Setup, request: Request) -> Checked:
    """Checks a merge queue entry and those ahead. GitHub may merge a whole group on its last entry's status."""
    clone_url = job.clone_url or (load_pull(client, job.number).clone_url if job.number else None)
    with open_mirror(client, clone_url, setup) as mirror:
        mirror.fetch_queued(job.base, job.head, job.branch)
        report = report_on_entry(client, mirror, Entry(job.base, job.head, job.number), request)
        for entry in _entries_ahead(mirror, job) if report.verdict == "pass" else ():
            if hold := _hold_for_entry(client, mirror, entry, context, request):
                name = f"Pull request {entry.number}" if entry.number else f"Commit {code(entry.head[:12])}"
                reason = f"{name} is ahead in the queue, and does not pass. Remove it, and queue this one again."
                return Checked(report, Hold(hold.verdict, f"{reason} {hold.reason}"))
    return Checked(report)


def _hold_for_entry(client: Client, mirror: Mirror, entry: Entry, context: str, request: Request) -> Hold | None:
    """The hold that an entry ahead causes, or None if it passes.

    A passing status is not enough, since anyone with write access can set one, so the entry is checked again.
    """
    state, description = Status(client, entry.head, context).read() or (None, "")
    if state == "failure":
        return Hold("fail", code(description or state))
    if state == "success" and request.results:  # `--results` apply to the last entry only, so trust this one's run
        return None
    report = report_on_entry(client, mirror, entry, request)
    return None if report.verdict == "pass" else Hold(report.verdict, render_status(report))


def _entries_ahead(mirror: Mirror, job: QueueJob) -> list[Entry]:
    """The merge queue entries that would be merged along with the job's, oldest first.

    In a queue that rebases, an entry has several commits, so the queue's branches mark where each one ends.
    """
    parents = mirror.unmerged_commits(job.base)
    if not parents:
        return []
    branches = {commit: found for commit, ref in mirror.queue_branches() if (found := re.search(QUEUE_REF, ref))}
    bases = {job.base, *(found["base"] for found in branches.values())}
    heads = [commit for commit in parents if commit in branches or commit in bases or len(parents[commit]) > 1]
    start = next(iter(parents.values()))[0]
    return [
        Entry(base, head, int(branches[head]["number"]) if head in branches else None, *parents[head][1:2])
        for base, head in pairwise([start, *heads])
    ]
