from collections.abc import Iterator

from govbot_rules.checks import Rule
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code
from govbot_rules.facts.repository import RepositoryFacts


def check(facts: RepositoryFacts) -> Iterator[Finding]:
    for path in facts.loose_files:
        fix = "Move it into a dataset's folder (`govbot init FOLDER` starts one), or add a waiver if it is no dataset."
        yield RULE.finding("error", "This data is in no dataset, so nothing checks it.", fix, subject=path, path=path)
    for folder, path in facts.unread_folders.items():
        message = f"This data changed unchecked: {code(folder)} has no card, manifest or rows, so it is no dataset."
        fix = f"Run {code(f'govbot init {folder}')}, or exclude the folder with a `!` pattern under `datasets`."
        yield RULE.finding("warning", message, fix, subject=path, path=path)
    for path in facts.deleted_loose_files:
        message = "This data is deleted. It was in no dataset, so no version or changelog records that."
        fix = "Restore it if an evaluation still uses it, and move it into a dataset's folder."
        yield RULE.finding("warning", message, fix, subject=path, path=path)


RULE = Rule(
    id="ungoverned-file",
    checks={RepositoryFacts: check},
    order=40,
    summary="No data sits beside the datasets, where nothing would check it.",
    finds=(
        ("an added or edited data file, DVC pointer or submodule whose own path matches a `datasets` glob", "error"),
        ("such a file is deleted, and not just moved", "warning"),
        ("unread data changes in a folder that matches a glob, but has no card, manifest or rows", "warning"),
    ),
    example="`datasets/extra.jsonl` is added. The glob `**/datasets/*` means folders, so the file is in no dataset.",
    remedy="Move it into a dataset's folder, or exclude it with a `!` pattern under `datasets`.",
    headline="{n} data files are in no dataset.",
)
