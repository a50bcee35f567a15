from collections.abc import Iterator
from pathlib import Path

import click

from govbot.base import progress
from govbot.cli import _options
from govbot.commands.editing.draft import Draft
from govbot.commands.init.adopt import Adoption
from govbot.commands.init.manifest import describe
from govbot.commands.init.owners import handle
from govbot.commands.init.workflows import FOLDER, is_run
from govbot.render.terminal import columns, paint, plain, wrapped
from govbot.repo.repository import Repository
from govbot_rules.core.filenames import MANIFEST_FILE
from govbot_rules.core.findings import BLOCKING
from govbot_rules.core.places import in_folder
from govbot_rules.core.text import code, some
from govbot_rules.report import Report


@click.command("init")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.option(
    "--owner", "owners", metavar="HANDLE", multiple=True, help="A code owner, as @ada or @acme/ml. Repeat it for more."
)
@click.option("--solo", is_flag=True, help="Work alone: no change needs an approval.")
@click.option("--forks", is_flag=True, help="Write the workflows that also serve pull requests from forks.")
@click.option("--language", type=click.Choice(["en", "tr"]), help="The card's language. Default: the policy's.")
@_options.base
def command(
    folder: Path | None, owners: tuple[str, ...], solo: bool, forks: bool, language: str | None, base: str | None
) -> None:
    """Put a folder under govbot, or start a new dataset.

    Writes the manifest, the card, the policy, a CODEOWNERS line and the workflows, as one change that passes.
    """
    draft = Draft(Repository())
    existing = set(draft.entries)
    adoption = Adoption(draft, folder, base)
    with progress.shown():
        report = adoption.write(list(map(handle, owners)), solo=solo, forks=forks, language=language)
    draft.save()
    if not draft.written:
        click.echo(f"Nothing to write: {code(adoption.name)} is already set up.")
    lines = [f"{'Added to' if path in existing else 'Wrote'} {plain(path)}" for path in sorted(draft.written)]
    if adoption.proposed:
        lines += ["", paint("Proposed from the data:", bold=True)]
        lines += columns([[key, plain(value)] for key, value in describe(adoption.proposed)])
    if left := [*_left(adoption, report), *adoption.notes, *adoption.policy.notes]:
        lines += ["", paint("Left for you:", bold=True), *(line for own in left for line in wrapped(own, "  - "))]
    if draft.written:
        lines += ["", "Then run `govbot check`, commit, and open a pull request."]
    click.echo("\n".join(lines))


def _left(adoption: Adoption, report: Report) -> Iterator[str]:
    manifest = code(in_folder(adoption.folder, MANIFEST_FILE))
    own = adoption.findings_in(report)
    unread = [finding for finding in own if finding.rule == "unread-data"]
    yield from (f"{finding.message} {finding.fix}" for finding in unread)
    if adoption.proposed:
        yield f"Read {manifest}: its keys are guesses."
    elif not unread and any(dataset.name == adoption.name and not dataset.rows.head for dataset in report.datasets):
        yield f"Add the rows, name their id and axes in {manifest}, and run `govbot fix`."
    if any(finding.rule == "representation" and not finding.subject for finding in own):
        yield f"Give each axis that matters its `targets` in {manifest}, then run `govbot fix` for the card's table."
    for finding in own:
        if finding.rule == "card-complete":
            yield f"Fill in {code(finding.path)}. {finding.message}"
    warned = [
        each.rule
        for each in own
        if each.level == "warning" and each.rule not in ("card-complete", "representation", "unread-data")
    ]
    if warned:
        yield f"Look at what `govbot check` warns of: {some(map(code, dict.fromkeys(warned)))}."
    blocking = [finding for finding in report.findings if finding.level in BLOCKING]
    for finding in blocking[:3]:
        yield f"The rest of this branch does not pass yet: {finding.message} {finding.fix}"
    if any(path.startswith(FOLDER) for path in adoption.draft.written):
        yield f"In {code(FOLDER)}, replace `OWNER` with the account that holds govbot."
        yield "After the merge, make the status `govbot` a required check of the default branch."
    if not is_run("check", adoption.draft):
        yield "Add the Action to a workflow: none runs it, and the usual file's name is taken."
