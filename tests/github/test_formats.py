"""The Action reads a format that has its own library, and files that are rows only by the manifest."""

import io

import pandas

from tests.github.sample import FOLDER, ROWS, ROWS_FILE


def as_workbook_and_cases():
    """The sample's rows less two: most in a workbook, and ten as Markdown."""
    rows = [{"id": row["id"], "text": row["text"], "label": row["label"]} for row in ROWS[2:]]
    pandas.DataFrame(rows[10:]).to_excel(workbook := io.BytesIO(), index=False)
    cases = {
        f"{FOLDER}/cases/{row['id']}.md": "---\nid: {id}\nlabel: {label}\n---\n{text}".format(**row)
        for row in rows[:10]
    }
    manifest = 'files: ["*.xlsx", "cases/*.md"]\n'
    return {ROWS_FILE: None, f"{FOLDER}/rows.xlsx": workbook.getvalue(), f"{FOLDER}/dataset.yml": manifest, **cases}


def test_a_workbook_and_cases_are_fetched_and_compared(repo, act):
    rows = act(repo.open_pull(as_workbook_and_cases())).report["datasets"][0]["rows"]
    assert (rows["head"], rows["added"], rows["removed"]) == (298, 0, 2)
