"""What `init`, `fix`, `log`, `plan`, `slices`, `tag` and `demo` print in a terminal."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING

from govbot.render import phrases
from govbot.render.terminal import columns, paint, plain, wrapped
from govbot_rules.config.manifest import PATH
from govbot_rules.core.findings import BLOCKING
from govbot_rules.core.places import MANIFEST_FILE, in_folder
from govbot_rules.core.text import code, count, some

if TYPE_CHECKING:  # so that running one command does not import the others
    from govbot.commands.fix import FixResult
    from govbot.commands.init import InitResult
    from govbot.commands.init.adopt import Adoption
    from govbot.commands.log import History
    from govbot.commands.log.replay import LogEntry, RowEvent
    from govbot.commands.plan import DatasetPlan
    from govbot.commands.slices import SliceScores
    from govbot.commands.tag import Tagging


def init_lines(result: InitResult) -> Iterator[str]:
    """The files that were written, the manifest keys that were guessed, and a to-do list."""
    if result.lacks_address:
        yield from wrapped(
            "First replace `OWNER/govbot@main` in `.github/workflows` with govbot's repository and a commit or tag. "
            "The workflows cannot start until then. Next time, `--action` writes it for you.",
            "",
        )
        yield ""
    if not result.written:
        verb = "are" if result.datasets[1:] else "is"
        yield f"Nothing to write: {some(code(dataset.name) for dataset in result.datasets)} {verb} already set up."
    for path, existed in result.written.items():
        yield f"{'Added to' if existed else 'Wrote'} {plain(path)}"
    for dataset in result.datasets:
        if dataset.proposed:
            where = f" of {plain(dataset.folder)}" if result.datasets[1:] else ""
            yield from ("", paint(f"Proposed from the data{where}:", bold=True))
            yield from columns([[key, plain(_proposed_value(key, value))] for key, value in dataset.proposed.items()])
    if tasks := [*_tasks_after_init(result), *result.notes]:
        yield from ("", paint("Left for you:", bold=True))
        for task in tasks:
            yield from wrapped(task, "  - ")
    if result.written:
        yield from ("", "Then run `govbot check`, commit, and open a pull request.")


def _proposed_value(key: str, value: bool | str | Sequence[str]) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if key == "parts" and value == PATH:
        return "each file"
    return (value if isinstance(value, str) else ", ".join(value)) or "none"


def _tasks_for(adopted: Adoption, result: InitResult) -> Iterator[str]:
    manifest, findings = code(in_folder(adopted.folder, MANIFEST_FILE)), adopted.findings_in(result.report)
    unread = [finding for finding in findings if finding.rule == "unread-data"]
    yield from (f"{finding.message} {finding.fix}" for finding in unread)
    is_empty = any(dataset.name == adopted.name and not dataset.rows.head for dataset in result.report.datasets)
    if adopted.proposed:
        yield f"Read {manifest}: its keys are guesses."
    elif is_empty and not unread:
        yield f"Add the rows, name their id and axes in {manifest}, and run `govbot fix`."
    if any(finding.rule == "representation" and not finding.subject for finding in findings):
        yield f"Give each axis that matters its `targets` in {manifest}, then run `govbot fix` for the card's table."
    for finding in findings:
        if finding.rule == "card-complete":
            yield f"Fill in {code(finding.path)}. {finding.message}"
    warning_rules = dict.fromkeys(finding.rule for finding in findings if finding.level == "warning")
    if others := [rule for rule in warning_rules if rule not in ("card-complete", "representation", "unread-data")]:
        yield f"Look at what `govbot check` warns of: {some(map(code, others))}."


def _tasks_after_init(result: InitResult) -> Iterator[str]:
    yield from dict.fromkeys(task for adopted in result.datasets for task in _tasks_for(adopted, result))
    blocking = [finding for finding in result.report.findings if finding.level in BLOCKING]
    for finding in blocking[:3]:
        yield f"The rest of this branch does not pass yet: {finding.message} {finding.fix}"
    if any(path.startswith(".github/workflows/") for path in result.written):
        yield "After the merge, make the status `govbot` a required check of the default branch."
    if not result.has_check_workflow:
        yield "Add the Action to a workflow: none runs it, and the file that `init` would write already exists."


def fix_lines(result: FixResult) -> Iterator[str]:
    """What was set in each card, what is left to do, and the files that were written."""
    conflicts = result.conflicts
    yield from (f"Merged and staged {plain(path)}" for path in conflicts.resolved)
    if not (result.datasets or conflicts.resolved or conflicts.clashes):
        yield "Nothing to fix: no dataset differs from the base."
    for dataset in result.datasets:
        if dataset.edits:
            outcome = f"set {', '.join(dataset.edits)}."
        else:
            outcome = (
                "no edit to make. Run `govbot check` for what `fix` does not mend."
                if dataset.has_card
                else "not fixed."
            )
        yield from wrapped(outcome, f"{paint(plain(dataset.name), bold=True)}: ", "  ")
        for finding in dataset.remaining:
            yield from wrapped(f"{finding.message} {finding.fix}", f"  {paint('left:', 'yellow')} ")
    yield from (f"Wrote {plain(path)}" for path in result.written if path not in conflicts.resolved)
    for clash in conflicts.clashes:
        yield from wrapped(f"{code(clash.path)}: {clash.what}.", f"{paint('clash:', 'red')} ")
    if conflicts.outside:
        yield f"Left alone, being in no dataset: {', '.join(map(code, conflicts.outside))}."
    if conflicts.clashes:
        yield "Keep the right side of each clash, `git add` the file, and run `govbot fix` again."
    elif conflicts.operation and conflicts.resolved and not conflicts.outside:
        yield f"Next: `git {conflicts.operation} --continue`."


def log_lines(history: History, *, one_row: bool) -> Iterator[str]:
    """A table of the commits, then why any bump was too low. `one_row` is for `--id`."""
    if not history.commits:
        yield "No commit to show."
        return
    header = ["commit", "date", "version", "declared", "required", "", "rows", "row" if one_row else "", "subject"]
    yield from columns([[paint(title, bold=True) for title in header], *map(_log_row, history.commits)], "")
    too_low = [entry for entry in history.commits if entry.too_low]
    if too_low and not one_row:
        yield from ("", f"{count(len(too_low), 'commit')} declared too low a bump:")
        for entry in too_low:
            why = "; ".join(reason.message for reason in entry.reasons if reason.bump == entry.required)
            yield from wrapped(why or "the version went down", f"  {entry.commit[:8]}  ")
    yield from history.notes


def _log_row(entry: LogEntry) -> list[str]:
    return [
        entry.commit[:8],
        entry.date,
        entry.version or "-",
        entry.declared or "-",
        entry.required or "unreadable",
        paint("too low", "red", bold=True) if entry.too_low else "",
        "-" if entry.rows is None else f"{entry.rows:,}",
        "; ".join(map(_row_event, entry.row or ())),
        shorten(plain(entry.subject), 50, placeholder="…"),
    ]


def _row_event(event: RowEvent) -> str:
    what = f"edited {some(map(code, event.fields))}" if event.change == "modified" else event.change
    return f"{what} in {code(event.part)}" if event.part else what


def plan_lines(result: DatasetPlan) -> Iterator[str]:
    """How many rows to add, then a table of their groups."""
    name, profile, plan = code(result.name), result.profile, result.plan
    if not plan.total:
        yield f"Nothing to add: {name} meets every minimum and target."
        return
    proof = "That is proven to be the fewest."
    if not plan.optimal:
        proof = f"That is not proven to be the fewest; no plan has under {plan.at_least:,}."
    yield from wrapped(f"Add {count(plan.total, 'row')} to {name}, for {profile.rows + plan.total:,} in all. {proof}")
    if axes := [axis for axis in profile.axes if any(addition.groups_on(axis) for addition in plan.rows)]:
        table = [[paint(plain(title), bold=True) for title in ("rows", *axes)]]
        for addition in plan.rows:
            groups = [plain(" + ".join(addition.groups_on(axis))) or "(blank)" for axis in axes]
            table.append([f"{addition.count:>4,}", *groups])
        yield from ("", *columns(table))


def slices_lines(scores: SliceScores, written: str | None) -> Iterator[str]:
    """The overall scores, each finding, and the file that was `written`, if any."""
    yield from wrapped(f"{count(len(scores.report.slices), 'slice')}; {phrases.aggregate(scores.summary)}")
    for finding in scores.findings:
        fails = finding.rule == "disparate-impact" and finding.level == "error"
        yield from wrapped(finding.message, f"  {paint('fails', 'red') if fails else paint('warns', 'yellow')}  ")
    if written:
        yield f"Wrote {plain(written)}"


def tag_lines(done: Tagging) -> Iterator[str]:
    """The tags that were made and pushed. Notices and errors are left to the caller."""
    yield from (f"Tagged {plain(name)} at {commit[:8]}" for name, commit in done.created.items())
    yield from (f"Pushed {plain(name)}" for name in done.pushed)
    if not (done.created or done.pushed or done.errors):
        yield f"Nothing to tag: {count(len(done.sound), 'version has its tag', 'versions have their tags')}."


def demo_next_steps(folder: Path, branch: str) -> str:
    """The commands to try in the sample repository."""
    return f"""
That was `govbot check` on the branch {branch} of a sample repository. Try there:

  cd {shlex.quote(str(folder))}
  govbot diff                       the rows that the branch deletes
  govbot plan                       the fewest rows that would close the gaps
  govbot fix --reason "noisy rows"  set the version, the figures and the changelog
  govbot check --format markdown    the pull request's comment"""
