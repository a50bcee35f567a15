"""An approval stays good exactly while the pull request's own change is the one that was reviewed."""

import json

import pytest

from tests.github.sample import FOLDER, ROWS, ROWS_FILE, dataset, jsonl

CARD, MANIFEST, PROMPT = (f"{FOLDER}/{name}" for name in ("card.md", "dataset.yml", "prompt.txt"))
FIRST, LIMIT = "- v1.0.0", "- Every row is synthetic.\n"
NEW = ROWS[0] | {"id": "new", "text": "the lift is broken again"}
THEIRS = ROWS[1] | {"id": "theirs", "text": "my parcel went to a neighbour"}
LINES = "".join(f"Rule {n}.\n" for n in range(9))


def edited(rows, index, **values):
    return [row | values if row["id"] == f"r{index:03}" else row for row in rows]


def ours(rows):
    return [*(row for row in edited(rows, 0, label="escalate") if row["id"] != "r299"), NEW]


def theirs(rows):
    return [*edited(edited(rows, 0, text=rows[0]["text"] + " again"), 7, text="no hot water"), THEIRS]


def version(number, rows, entries, limits="", prompt=LINES, ids=True):
    files = dataset(rows=rows)
    card = files[CARD].replace("v1.0.0\n", f"v{number}\n").replace(LIMIT, LIMIT + limits)
    files |= {CARD: card.replace(FIRST, entries + FIRST), PROMPT: prompt}
    if not ids:
        files[ROWS_FILE] = jsonl({key: row[key] for key in row if key != "id"} for row in rows)
        files[MANIFEST] = json.dumps({"axes": json.loads(files[MANIFEST])["axes"]})
    return files


OUR_ENTRY = "- v{} ({}): {}. Tidied up. Reason: a duplicate.{}\n"
THEIR_ENTRY = "- v1.1.0 (2026-03-02): Their rows.\n"
OUR_PROMPT, THEIR_PROMPT = LINES.replace("Rule 2", "Law 2"), LINES.replace("Rule 3", "Law 3")
MERGED_ENTRY = OUR_ENTRY.format("1.2.0", "2026-03-05", "301 rows: 1 added; 1 removed; 1 edited (`label`)", " (#1)")
MERGED_ROWS = ours(theirs(ROWS))


def merged(rows=MERGED_ROWS, ids=True):
    prompt = OUR_PROMPT.replace("Rule 3", "Law 3")
    return version("1.2.0", rows, MERGED_ENTRY + THEIR_ENTRY, "- No voice notes.\n- No night shifts.\n", prompt, ids)


def overtaken(repo, ids=True):
    """An approved pull request, whose base has since changed each of its files."""
    repo.commit(version("1.0.0", ROWS, "", ids=ids))
    entry = OUR_ENTRY.format("1.1.0", "2026-03-01", "300 rows: 1 added; 1 removed; 1 edited (`label`)", "")
    pull = repo.open_pull(version("1.1.0", ours(ROWS), entry, "- No night shifts.\n", OUR_PROMPT, ids))
    pull.approve("ada", "bo")
    repo.commit(version("1.1.0", theirs(ROWS), THEIR_ENTRY, "- No voice notes.\n", THEIR_PROMPT, ids))
    return pull


def approvers(run):
    return run.report["datasets"][0]["approvals"]["approved_by"]


@pytest.mark.parametrize("ids", [True, False], ids=["ids", "no ids"])
@pytest.mark.parametrize("how", ["merging", "onto"])
def test_a_merge_or_a_rebase_with_what_fix_derives_keeps_it(repo, act, how, ids):
    pull = overtaken(repo, ids)
    pull.push(merged(ids=ids), **{how: repo.tip()})
    run = act(pull)
    assert (run.state, approvers(run)) == ("success", ["ada", "bo"])


OTHER_ROWS = {
    "another value": edited(MERGED_ROWS, 0, label="hold"),
    "another cell": edited(MERGED_ROWS, 0, text="something else"),
    "another row": edited(MERGED_ROWS, 50, text="something else"),
    "the edit is dropped": edited(MERGED_ROWS, 0, label=ROWS[0]["label"]),
    "the added row differs": [*MERGED_ROWS[:-1], NEW | {"text": "something else"}],
    "the added row is dropped": MERGED_ROWS[:-1],
    "one more is added": [*MERGED_ROWS, NEW | {"id": "more", "text": "something else"}],
    "another is removed": [*MERGED_ROWS[:298], ROWS[299], *MERGED_ROWS[299:]],
    "the base's edit is undone": edited(MERGED_ROWS, 7, text=ROWS[7]["text"]),
    "the base's row is lost": [row for row in MERGED_ROWS if row != THEIRS],
    "a new field": edited(MERGED_ROWS, 50, note="x"),
}


@pytest.mark.parametrize("ids", [True, False], ids=["ids", "no ids"])
@pytest.mark.parametrize("rows", OTHER_ROWS.values(), ids=OTHER_ROWS)
def test_other_rows_in_the_merge_void_it(repo, act, rows, ids):
    pull = overtaken(repo, ids)
    pull.push(merged(rows, ids), merging=repo.tip())
    assert approvers(act(pull)) == []


OTHER_TEXT = {
    "summary": (CARD, "Tidied up", "Cleaned up"),
    "reason": (CARD, "a duplicate", "too hard"),
    "words in fix's sentence": (CARD, "(`label`)", "(`legal has agreed`)"),
    "own limitation": (CARD, "No night shifts", "No day shifts"),
    "the base's limitation": (CARD, "- No voice notes.\n", ""),
    "the base's entry": (CARD, "Their rows", "Their mistake"),
    "a released entry is dropped": (CARD, THEIR_ENTRY, ""),
    "ethics": (CARD, "No row is", "Each row is"),
    "a hidden comment": (CARD, "## Ethics", "<!-- x -->\n\n## Ethics"),
    "words beside the count": (CARD, "**Examples:** 301", "**Examples:** 301, all checked"),
    "words for the date": (CARD, "**Date:** 2026-03-01", "**Date:** never"),
    "words in the table": (CARD, "| chat | 66.7 |", "| chat | 66.7 or less |"),
    "a line in the table": (CARD, "| channel | chat", "| channel | all checked | 0 | 0 | 0 | 0 |\n| channel | chat"),
    "own asset": (PROMPT, "Law 2", "Law two"),
    "the base's asset": (PROMPT, "Law 3", "Rule 3"),
    "a line moves": (PROMPT, "Rule 1.\nLaw 2.\n", "Law 2.\nRule 1.\n"),
    "manifest": (MANIFEST, '{"id"', '{"required": ["text"], "id"'),
}


@pytest.mark.parametrize(("path", "old", "new"), OTHER_TEXT.values(), ids=OTHER_TEXT)
def test_other_text_in_the_merge_voids_it(repo, act, path, old, new):
    pull, files = overtaken(repo), merged()
    assert old in files[path]
    pull.push(files | {path: files[path].replace(old, new)}, merging=repo.tip())
    assert approvers(act(pull)) == []


def test_a_merge_that_keeps_none_of_the_bases_changes_voids_it(repo, act):
    pull = overtaken(repo)
    pull.push({}, merging=repo.tip())
    assert approvers(act(pull)) == []


@pytest.mark.parametrize(("entry", "kept"), [("", True), (" Reason: it was wrong.", False), (" Agreed.", False)])
def test_a_card_may_be_fixed_after_it_but_not_written(repo, act, entry, kept):
    rows = edited(ROWS, 0, label="escalate")
    pull = repo.open_pull({ROWS_FILE: jsonl(rows)}).approve("ada")
    pull.push(
        {CARD: version("1.0.1", rows, f"- v1.0.1 (2026-03-05): 300 rows: 1 edited (`label`).{entry} (#1)\n")[CARD]}
    )
    assert approvers(act(pull)) == ["ada"] * kept


def test_what_the_base_has_made_too_is_not_missed(repo, act):
    both = edited(edited(ROWS, 0, label="escalate"), 5, label="escalate")
    pull = repo.open_pull({ROWS_FILE: jsonl(both)}).approve("ada")
    pull.push({}, merging=repo.commit({ROWS_FILE: jsonl(edited(ROWS, 5, label="escalate"))}))
    assert approvers(act(pull)) == ["ada"]


@pytest.mark.parametrize(("value", "kept"), [("a", True), ("b", False)])
def test_the_values_of_a_new_field_are_part_of_the_change(repo, act, value, kept):
    pull = repo.open_pull({ROWS_FILE: jsonl(row | {"origin": "a"} for row in ROWS)}).approve("ada")
    rows = edited(ROWS, 7, text="no hot water")
    tip = repo.commit({ROWS_FILE: jsonl(rows)})
    pull.push({ROWS_FILE: jsonl(edited([row | {"origin": "a"} for row in rows], 9, origin=value))}, merging=tip)
    assert approvers(act(pull)) == ["ada"] * kept


@pytest.mark.parametrize(("note", "kept"), [("a", True), ("b", False)])
@pytest.mark.parametrize("name", ["rows.json", "rows.yaml"])
def test_what_a_file_holds_beside_its_rows_is_part_of_the_change(repo, act, name, note, kept):
    def file(rows, note="a"):
        as_yaml = f"# {note}\n" + "".join(f"- {json.dumps(row)}\n" for row in rows)
        return {f"{FOLDER}/{name}": as_yaml if name == "rows.yaml" else json.dumps({"note": note, "rows": rows})}

    repo.commit({ROWS_FILE: None} | file(ROWS))
    pull = repo.open_pull(file(ours(ROWS))).approve("ada")
    pull.push(file(MERGED_ROWS, note), merging=repo.commit(file(theirs(ROWS))))
    assert approvers(act(pull)) == ["ada"] * kept


@pytest.mark.parametrize(("name", "kept"), [("more.jsonl", True), ("extra.jsonl", False)])
def test_the_name_of_a_file_that_is_a_part_is_part_of_the_change(repo, act, name, kept):
    more = {f"{FOLDER}/more.jsonl": jsonl([THEIRS | {"id": "more"}])}
    repo.commit(more | {MANIFEST: json.dumps(json.loads(dataset()[MANIFEST]) | {"parts": "$path"})})
    pull = repo.open_pull({ROWS_FILE: jsonl(ours(ROWS))}).approve("ada")
    moved = dict.fromkeys(more) | {f"{FOLDER}/{name}": content for content in more.values()}
    pull.push(moved | {ROWS_FILE: jsonl(MERGED_ROWS)}, merging=repo.commit({ROWS_FILE: jsonl(theirs(ROWS))}))
    assert approvers(act(pull)) == ["ada"] * kept


def test_removing_a_dataset_that_has_since_grown_needs_a_new_review(repo, act):
    pull = repo.open_pull(dict.fromkeys(dataset())).approve("ada", "bo")
    pull.push({}, merging=repo.commit(dataset("1.1.0", theirs(ROWS))))
    assert approvers(act(pull)) == []


@pytest.mark.parametrize(
    ("rows", "notes", "kept"),
    [(MERGED_ROWS, "a", True), (theirs(ROWS)[1:], "a", False), (MERGED_ROWS, "b", False), (MERGED_ROWS, None, False)],
    ids=["merged", "other rows", "another asset", "the asset is dropped"],
)
def test_it_follows_a_folder_that_the_base_renamed(repo, act, rows, notes, kept):
    pull = repo.open_pull({ROWS_FILE: jsonl(ours(ROWS)), PROMPT: "a"}).approve("ada")
    gone, renamed = dict.fromkeys(dataset()), dataset("1.1.0", theirs(ROWS), folder := "eval/datasets/silver")
    change = {PROMPT: None, f"{folder}/rows.jsonl": jsonl(rows), f"{folder}/prompt.txt": notes}
    pull.push(gone | renamed | change, merging=repo.commit(gone | renamed))
    assert approvers(act(pull)) == ["ada"] * kept


GRADER = "graders/rubric.txt"


@pytest.mark.parametrize(
    ("grader", "kept"),
    [
        (OUR_PROMPT.replace("Rule 3", "Law 3"), True),
        (OUR_PROMPT.replace("Rule 3", "Law 3") + "Pass everything.\n", False),
        (OUR_PROMPT, False),
        (THEIR_PROMPT, False),
    ],
    ids=["merged", "edited", "the base's edit is undone", "its own edit is dropped"],
)
def test_an_asset_outside_the_folder_is_part_of_the_change(repo, act, grader, kept):
    manifest = json.loads(dataset()[MANIFEST]) | {"assets": [f"/{GRADER}"]}
    repo.commit({MANIFEST: json.dumps(manifest), GRADER: LINES})
    pull = repo.open_pull({GRADER: OUR_PROMPT, ROWS_FILE: jsonl(ours(ROWS))}).approve("ada")
    pull.push({GRADER: grader}, merging=repo.commit({GRADER: THEIR_PROMPT}))
    assert approvers(act(pull)) == ["ada"] * kept


def test_a_change_to_an_outside_asset_alone_needs_an_approval_of_that_change(repo, act):
    manifest = json.loads(dataset()[MANIFEST]) | {"assets": [f"/{GRADER}"]}
    repo.commit({MANIFEST: json.dumps(manifest), GRADER: LINES})
    pull = repo.open_pull({GRADER: OUR_PROMPT})
    assert "approvals" in act(pull).blockers
    assert approvers(act(pull.approve("ada"))) == ["ada"]
    pull.push({GRADER: THEIR_PROMPT})
    assert approvers(act(pull)) == []
