"""A released entry's reason does not pass to the next change with a new number."""

import pytest

from builders import FOLDER, SOUND, jsonl

CARD = f"{FOLDER}/card.md"
WHY = "Removed a row. Reason: consent was withdrawn."
BASE = SOUND.next("1.1.0", WHY, rows=SOUND.rows[1:])
FIRST = "## [1.0.0] - 2026-03-01\n\n- First.\n"
LOGGED = BASE.but(changelog="See the log.", extra={"CHANGELOG.md": f"## [1.1.0] - 2026-04-01\n\n- {WHY}\n\n{FIRST}"})


@pytest.mark.parametrize(("base", "log"), [(BASE, CARD), (LOGGED, f"{FOLDER}/CHANGELOG.md")], ids=["card", "log"])
def test_a_renumbered_entry_gives_no_reason_and_fix_puts_it_back(project, base, log):
    project.start(base).write({f"{FOLDER}/rows.jsonl": jsonl(SOUND.rows[4:])})
    project.write({name: project.read(name).replace("1.1.0", "1.2.0") for name in {CARD, log}})
    assert "a released one with a new number" in project.check().says("deletion-reason")
    project.run("fix")
    assert project.check().findings == {("deletion-reason", "error")}
    project.run("fix", "--reason", "they were unclear")
    assert project.check().findings == set()
    text = project.read(log)
    assert text.count(WHY) == 1 and text.index("they were unclear") < text.index("1.1.0") < text.index(WHY)


def test_a_reason_may_be_copied_into_a_new_entry(project):
    project.change(BASE, BASE.next("1.2.0", WHY, rows=SOUND.rows[2:])).run("fix")
    assert project.check().findings == set() and project.read(CARD).count("consent was withdrawn") == 2


def test_a_card_with_conflict_markers_gets_only_that_error(project):
    head = BASE.card_with("Nobody here is real.", "<<<<<<< HEAD\nOurs\n=======\nTheirs\n>>>>>>> main")
    assert project.change(SOUND, head).check().findings == {("dataset-readable", "error")}
