"""`govbot log`: a dataset's history, replayed with the code that checks a change."""

from msgspec import Struct

from govbot.base.errors import CannotRun
from govbot.commands.dataset_choice import choose_dataset
from govbot.commands.log.replay import LogEntry, replay
from govbot.dataset.history import commits_of
from govbot.repo.repository import Repository
from govbot.scope.change import scope_of_audit
from govbot_rules.core.text import code

_SHALLOW = "This clone is shallow, so earlier history is missing. Run `git fetch --unshallow origin`."


class History(Struct, frozen=True, kw_only=True):
    """The commits that changed a dataset, newest first. This is the JSON that `log` prints."""

    dataset: str
    path: str
    notes: list[str]
    commits: list[LogEntry]


def log(
    repository: Repository,
    dataset: str | None = None,
    *,
    head: str = "HEAD",
    row_id: str | None = None,
    limit: int | None = None,
) -> History:
    """Replays the latest `limit` commits. With `row_id`, it keeps only those that changed that row."""
    scope = scope_of_audit(repository, None if head == "HEAD" and not repository.is_bare else head, None, None)
    folder = choose_dataset(dataset, scope).path
    start, globs = repository.commit(head), scope.governing.globs
    commits = list(commits_of(repository, start, folder, globs, outside_assets=True))[:limit]
    entries = replay(scope, commits[::-1], row_id)[::-1]
    if row_id is not None:
        entries = [entry for entry in entries if entry.row]
        if not entries and not limit:
            raise CannotRun(
                f"No commit has a row with the id {code(row_id)}. `id` in `dataset.yml` says which fields make an id."
            )
    notes = [_SHALLOW] if repository.is_shallow else []
    return History(dataset=scope.name_of(folder), path=folder or ".", notes=notes, commits=entries)
