"""`fix` takes no placeholder for a reason, and loses nothing that was released or that a person wrote."""

import pytest

from builders import FOLDER, MANIFEST, SOUND, edited, jsonl

CARD, LOG, ROWS = (f"{FOLDER}/{name}" for name in ("card.md", "CHANGELOG.md", "rows.jsonl"))
LAST_LINE = "| channel | voice | 50 | 100 | 50.0 | +0.0 |"


@pytest.mark.parametrize("stand_in", ["why", "Why.", "TODO", "<reason>", "why they had to go", "why (#12)"])
def test_a_placeholder_is_no_reason_and_fix_replaces_it(project, stand_in):
    project.change(SOUND, SOUND.next("1.1.0", f"Dropped one. Reason: {stand_in}", rows=SOUND.rows[1:]))
    assert project.check().levels("deletion-reason") == {"error"}
    assert project.run("fix", "--reason", stand_in).exit_code == 2
    project.run("fix", "--reason", "nobody knows why it was added")
    assert "Dropped one. Reason: nobody knows why it was added" in project.read(CARD)
    assert project.check().verdict == "pass"


@pytest.mark.parametrize(
    ("reason", "levels"), [("TODO", {"error"}), ("why", {"error"}), ("#12", set()), ("A pilot.", set())]
)
def test_a_new_waiver_needs_a_reason_and_a_stored_one_keeps_working(project, reason, levels):
    policy = {"waivers": [{"rule": "changelog-entry", "reason": reason, "expires": "2999-01-01"}]}
    assert project.start().write({".govbot.yml": policy}).check().levels("policy-change") == levels
    project.commit().switch("-C", "main").switch("-c", "next").save(SOUND.but(version="1.0.1"))
    assert project.check().findings == {("changelog-entry", "notice")}


def test_fix_puts_back_the_entries_that_a_revert_removed(project):
    released = SOUND.next("1.0.1", "Corrected\n  a *label*.").next("1.0.2", "And another.", rows=edited(SOUND.rows))
    run = project.change(released, SOUND).run("fix")
    assert ("1.0.1" in run.output, project.read(CARD).endswith(f"\n{released.changelog}\n")) == (True, True)
    assert "- v1.0.3 (" in project.read(CARD)
    assert (project.check().findings, "Wrote" in project.run("fix").output) == (set(), False)


@pytest.mark.parametrize("had_the_file", [True, False])
def test_fix_puts_back_a_section_of_the_changelog_file(project, had_the_file):
    old, new = "## [1.0.0] - 2026-03-01\n\n- First.\n", "## [1.0.1] - 2026-04-01\n\n### Fixed\n\n- A label.\n"
    plain = SOUND.but(changelog="See the file.")
    released = plain.but(version="1.0.1", rows=edited(SOUND.rows), extra={"CHANGELOG.md": f"# Log\n\n{new}\n{old}"})
    project.change(released, plain.but(extra={"CHANGELOG.md": f"# Log\n\n{old}" if had_the_file else None})).run("fix")
    assert (project.read(LOG).endswith(f"\n\n{new}\n{old}"), project.check().findings) == (True, set())


def test_fix_leaves_out_the_oldest_entries_that_a_person_trimmed(project):
    base = SOUND.next("1.0.1")
    project.change(base, base.but(changelog=base.changelog.split("\n")[0]))
    assert "Wrote" not in project.run("fix").output


@pytest.mark.parametrize("cells", ["planned for Q3 | | |", "5 | 0 | 0.0 | -5.0", "5 | 20 planned | |"])
def test_fix_keeps_a_table_line_that_a_person_wrote(project, cells):
    line = f"| channel | mail | {cells} |"
    project.start(SOUND.card_with(LAST_LINE, f"{LAST_LINE}\n{line}")).write({ROWS: jsonl(SOUND.rows[1:])})
    project.run("fix", "--reason", "a copy")
    assert (line in project.read(CARD), project.check().findings) == (True, set())


def test_a_lost_groups_line_keeps_a_persons_words_but_not_its_count(project):
    base = SOUND.card_with("| voice | 50 |", "| voice | 50 (agreed with legal) |")
    manifest = MANIFEST | {"axes": {"language": MANIFEST["axes"]["language"]}}
    run = project.start(base).write({f"{FOLDER}/dataset.yml": manifest}).run("fix")
    assert "| channel | voice | 50 (agreed with legal) | 0 | 0 |" in project.read(CARD)
    assert ("| chat |" in project.read(CARD), "`chat`" in run.output) == (False, True)
    assert project.check().of("card-figures") == []


def test_a_released_heading_with_escapes_stays_below_a_plain_one(project):
    base = SOUND.but(changelog="### v1\\.0\\.0 \\- 2026\\-03\\-01\n\n- First release.")
    assert project.change(base, base.but(rows=edited(base.rows))).run("fix").exit_code == 0
    card = project.read(f"{FOLDER}/card.md")
    assert card.index("\n### [1.0.1] - ") < card.index(base.changelog) and project.check().verdict == "pass"


@pytest.mark.parametrize("entry", ["- v1\\.0\\.1 (2026-04-01): A typo.", "<ul>\n<li>v1.0.1: A typo.</li>\n</ul>"])
def test_a_new_entry_that_cannot_be_edited_is_named_with_its_line(project, entry):
    head = SOUND.next("1.0.1", rows=edited(SOUND.rows), changelog=f"{entry}\n\n{SOUND.changelog}")
    run, line = project.change(SOUND, head).run("fix"), head.card().partition(entry)[0].count("\n") + 1
    assert run.exit_code == 2 and f"card.md:{line}" in run.output and "plain Markdown" in run.output
    plain = head.card().replace(entry, "- v1.0.1: A typo.")
    assert project.write({f"{FOLDER}/card.md": plain}).run("fix").exit_code == 0
    assert project.check().verdict == "pass"
