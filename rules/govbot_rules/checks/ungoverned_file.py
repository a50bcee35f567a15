from govbot_rules.findings import Finding, Rule

RULE = Rule(
    id="ungoverned-file",
    summary="No data sits beside the datasets, where nothing would check it.",
    finds=(("an added or edited data file, or a submodule, whose own path matches a `datasets` glob", "error"),),
    example="`datasets/extra.jsonl` is added. The glob `**/datasets/*` means folders, so the file is in no dataset.",
    remedy="Move it into a dataset's folder, or exclude it with a `!` pattern under `datasets`.",
)


def ungoverned(path: str) -> Finding:
    fix = "Move it into a dataset's folder (`govbot init FOLDER` starts one), or add a waiver if it is no dataset."
    return RULE.finding("error", "This data is in no dataset, so nothing checks it.", fix, subject=path, path=path)
