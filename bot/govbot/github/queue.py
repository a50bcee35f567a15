"""The entries of a merge queue that are ahead of one, and would be merged along with it."""

import re
from itertools import pairwise

from msgspec import Struct

from govbot.fetch.mirror import Mirror
from govbot.github.events import QUEUE_REF, QueueJob


class Entry(Struct, frozen=True):
    base: str
    head: str
    number: int | None  # the pull request's, unless GitHub has deleted the entry's branch
    merged: str | None = None  # the pull request's head, if the entry is a merge commit


def entries_ahead(mirror: Mirror, job: QueueJob) -> list[Entry]:
    """Oldest first. An entry is one commit, or several where the queue rebases, so the queue's branches divide them."""
    parents = mirror.unmerged_commits(job.base)
    if not parents:
        return []
    named = {commit: found for commit, ref in mirror.queue_branches() if (found := re.search(QUEUE_REF, ref))}
    bases = {job.base, *(found["base"] for found in named.values())}
    heads = [commit for commit in parents if commit in named or commit in bases or len(parents[commit]) > 1]
    start = next(iter(parents.values()))[0]
    return [
        Entry(base, head, int(named[head]["number"]) if head in named else None, *parents[head][1:2])
        for base, head in pairwise([start, *heads])
    ]
