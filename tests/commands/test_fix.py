import codecs
import re
import tempfile
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import govbot.commands.fix
import govbot.pipeline.check
from builders import FOLDER, MANIFEST, SOUND, Project, edited, jsonl, sound_rows
from govbot.pipeline.check import today
from govbot.repo.repository import Repository

CARD, ROWS, LOG = (f"{FOLDER}/{name}" for name in ("card.md", "rows.jsonl", "CHANGELOG.md"))
REPAIRED = {"version-bump", "changelog-entry", "changelog-history", "deletion-reason", "card-figures"}
OLD_ENTRY = "- v1.0.0 (2026-03-01): First release."


def fix(project, *args):
    run = project.run("fix", *args)
    assert run.exit_code == 0, run.output
    return run


def test_it_runs_without_click_on_a_repository_elsewhere(project, tmp_path_factory, monkeypatch):
    project.start().write({ROWS: jsonl(SOUND.rows[1:])})
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    result = govbot.commands.fix.fix(Repository(project.path), base="main")
    assert result.written == (CARD,)
    assert [finding.rule for finding in result.datasets[0].remaining] == ["deletion-reason"]
    assert "Examples:** 199" in project.read(CARD)


def unrepaired(project):
    return {rule for rule, _ in project.check().findings} & REPAIRED


def fixed(project, card, rows=SOUND.rows[1:], **others):
    """The card after a change of rows and `fix`, which must leave nothing to repair and be idempotent."""
    project.start(SOUND.but(extra={"card.md": card, **others})).write({ROWS: jsonl(rows)})
    fix(project, "--reason", "a copy")
    content = (project.path / CARD).read_bytes()
    assert unrepaired(project) == set()
    assert "Wrote" not in fix(project, "--reason", "a copy").output
    return content


def test_it_writes_exactly_what_the_change_needs(project):
    rows = edited(SOUND.rows[1:], label="secret")
    summary = "200 → 199 rows: 1 removed; 1 edited (`label`). Reason: a copy"
    expected = SOUND.but(
        rows=rows, version="1.1.0", day=today(), changelog=f"- v1.1.0 ({today()}): {summary}\n{OLD_ENTRY}"
    )
    assert fixed(project, SOUND.card(), rows).decode() == expected.card()


@pytest.mark.parametrize(
    "encoding, mark",
    [("utf-8", codecs.BOM_UTF8), ("utf-16-le", codecs.BOM_UTF16_LE), ("utf-16-be", codecs.BOM_UTF16_BE)],
)
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_the_encoding_and_line_endings_stay(project, tmp_path, encoding, mark, newline):
    def saved(text):
        return mark + text.replace("\n", newline).rstrip().encode(encoding)

    plain = fixed(Project(tmp_path / "plain"), SOUND.card()).decode()
    assert fixed(project, saved(SOUND.card())) == saved(plain)


def test_cells_keep_their_padding_precision_and_decimal_commas(project):
    card = re.sub(r"(\| (language|channel).*\n)+", "{table}", SOUND.card())
    table = """\
| language | en    | %50 |  100 | %50,00 | **0,00** | most |
|          | tr    | %25 |   50 | %25    | 0        |      |
|          | de    | %25 |   50 | %25,0  | 0,0      |      |
| channel  | chat  | %50 |  100 | %50,0  | 0,0      |      |
|          | voice | %50 |  100 | %50,0  | 0,0      |      |
| Total    |       |     |  200 |        |          |      |
"""
    assert """\
| language | en    | %50 |   99 | %49,75 | **-0,25** | most |
|          | tr    | %25 |   50 | %25    | 0        |      |
|          | de    | %25 |   50 | %25,1  | +0,1     |      |
| channel  | chat  | %50 |   99 | %49,7  | -0,3     |      |
|          | voice | %50 |  100 | %50,3  | +0,3     |      |
| Total    |       |     |  199 |        |          |      |
""" in fixed(project, card.replace("{table}", table)).decode()


def test_the_table_gains_and_loses_groups_with_the_manifest(project):
    rows = [row | {"language": row["language"].replace("en", "a|b_")} for row in SOUND.rows]
    manifest = MANIFEST | {
        "axes": {
            "language": {"targets": {"a|b_": 48.5, "tr": 26.5, "de": 25}},
            "label": {"targets": {"refund": 67, "other": 33}},
        }
    }
    card = SOUND.card().replace("| language | tr", "| | tr").replace("| language | de", "| | de")
    project.start(SOUND.but(extra={"card.md": card})).write({ROWS: jsonl(rows), f"{FOLDER}/dataset.yml": manifest})
    fix(project)
    assert unrepaired(project) == set()
    assert re.findall(r"^\|(.*?)\| (\S+) \| ([\d.]+) ", project.read(CARD), re.MULTILINE) == [
        (" language ", "tr", "26.5"),
        (" ", "de", "25"),
        (" ", r"a\|b\_", "48.5"),
        (" label ", "refund", "67"),
        (" label ", "other", "33"),
    ]


@pytest.mark.parametrize(
    "card, expected",
    [
        ("", "* **Version:** v0.1.0"),
        ("Some notes.", "## Changelog\n\n- v0.1.0"),
        ("---\nversion: '1.0.0' # ours\n---\n# Support\n", "---\nversion: '1.1.0' # ours\n---\n# Support\n\n* **Date"),
        ("Support\n=======\n\n- Version: support-v2.1\n", "- Version: support-v2.2.0\n- **Date:**"),
        ("# S\n\n| | |\n|-|-|\n| Version | `1.0.0` |\n| Examples | |\n", "| Version | `1.1.0` |\n| Examples | 199 |"),
        ("# S\n\n* **Version:**\n  v1.0.0\n* **Examples:** <!-- 7 --> about 1,200 rows\n", "<!-- 7 --> about 199 rows"),
        ("# S\n\n* **Version:** <x.y.z>\n* **Date:** 01.03.2026 (reviewed)\n", f"{today():%d.%m.%Y} (reviewed)"),
        ("# S v1.0.0\n\n## Changelog\n\n* 0.9.0 (2026-01-01): A.\n* 1.0.0 (2026-02-01): B.\n", "B.\n* v1.1.0 ("),
        ("# S v1.0.0\n\n### Bilinen sınırlar\n\nYok.\n", "### Değişiklik logu\n\n- v1.1.0"),
    ],
)
def test_cards_of_any_shape(project, card, expected):
    assert expected in fixed(project, card).decode()


KEEP = (
    "# Changelog\n\n## [Unreleased]\n\n## [1.0.0] - 2026-03-01\n\n### Added\n\n- All.\n\n[1.0.0]: https://example.com\n"
)
NO_ENTRIES = SOUND.but(changelog="See CHANGELOG.md.")


def test_a_changelog_beside_the_card_gets_a_section(project):
    assert b"removed" not in fixed(project, NO_ENTRIES.card(), **{"CHANGELOG.md": KEEP})
    section = f"## [1.1.0] - {today()}\n\n- 200 → 199 rows: 1 removed. Reason: a copy\n\n"
    assert project.read(LOG) == KEEP.replace("## [1.0.0]", section + "## [1.0.0]")


def test_notes_under_unreleased_become_the_entry(project):
    project.start(NO_ENTRIES.but(extra={"CHANGELOG.md": KEEP}))
    project.write({ROWS: jsonl(edited(SOUND.rows)), LOG: KEEP.replace("d]\n", "d]\n\n- Mended a typo.\n")})
    fix(project)
    assert f"## [Unreleased]\n\n## [1.0.1] - {today()}\n\n- Mended a typo.\n\n## [1.0.0]" in project.read(LOG)


def test_a_further_edit_updates_the_entry_that_fix_wrote(project):
    project.start().write({ROWS: jsonl(edited(SOUND.rows))})
    fix(project, "--pr", "7")
    project.write({CARD: project.read(CARD).replace("(#7)", "(#7) Thanks, Ada."), ROWS: jsonl(SOUND.rows[2:])}).commit()
    fix(project, "--reason", "copies", "--pr", "7")
    entry = f"- v1.1.0 ({today()}): 200 → 198 rows: 2 removed. (#7) Thanks, Ada. Reason: copies"
    assert project.read(CARD).endswith(f"## Changelog\n\n{entry}\n{OLD_ENTRY}\n")


@pytest.mark.parametrize(
    "version, written, expected",
    [
        ("1.0.1", "- v1.0.1 (2026-04-01): 1 row removed.", "- v1.1.0 (2026-04-01): 1 row removed. Reason: a copy"),
        ("1.0.0", "- v1.0.0 (2026-04-01): Tidied.", "- v1.1.0 (2026-04-01): Tidied. Reason: a copy"),
        ("1.0.0", "- v2.0.0: Tidied. Reason:", "- v2.0.0 ({}): Tidied. Reason: a copy"),
        (
            "3.0.0",
            "- **v3.0.0** (2026-04-01): Tidied\n  it. Reason: a *copy*.",
            "- **v3.0.0** (2026-04-01): Tidied\n  it. Reason: a *copy*.",
        ),
        ("1.1.0", "- v1.1.0 (YYYY-MM-DD): <what changed>", "- v1.1.0 ({}): 200 → 199 rows: 1 removed. Reason: a copy"),
    ],
)
def test_a_persons_summary_and_high_version_stay(project, version, written, expected):
    project.start().save(SOUND.but(rows=SOUND.rows[1:], version=version, changelog=f"{written}\n{OLD_ENTRY}"))
    fix(project, "--reason", "a copy")
    assert project.read(CARD).endswith(f"## Changelog\n\n{expected.format(today())}\n{OLD_ENTRY}\n")
    assert {rule for rule, level in project.check().findings if level == "error"} == set()


def test_a_new_dataset_keeps_the_past_that_it_brings(project):
    project.start(None).save(SOUND.but(version="2.0.0"))
    fix(project)
    project.write({CARD: project.read(CARD).replace("** v2.0.0", "** v3.0.0"), ROWS: jsonl(SOUND.rows[1:])})
    fix(project)
    assert project.read(CARD).endswith(f"\n\n- v3.0.0 ({today()}): 199 rows: first version.\n{OLD_ENTRY}\n")


def test_it_never_invents_a_reason_even_from_a_fields_name(project):
    project.start().write({ROWS: jsonl(edited(SOUND.rows[1:], **{"Reason: none": 1}))})
    assert "--reason" in fix(project).output
    assert unrepaired(project) == {"deletion-reason"}
    assert project.run("fix", "--reason", " ").exit_code == 2


def test_it_goes_above_a_version_that_the_base_took_meanwhile(project):
    project.start().write({ROWS: jsonl(edited(SOUND.rows))})
    fix(project)
    project.commit().switch("main").save(SOUND.next("1.0.1", rows=edited(SOUND.rows, 9))).commit().switch("change")
    fix(project)
    assert (project.check().dataset["version"]["head"], project.read(CARD).count("- v1.0.")) == ("1.0.2", 2)


def test_a_sound_change_is_left_alone_and_so_is_a_fixed_one_next_week(project, monkeypatch):
    project.change(SOUND, SOUND.next("1.0.1", rows=edited(SOUND.rows)))
    assert "Wrote" not in fix(project).output
    project.write({ROWS: jsonl(SOUND.rows[1:])})
    assert "Wrote" in fix(project).output
    later = today() + timedelta(7)
    monkeypatch.setattr(govbot.pipeline.check, "today", lambda: later)
    assert "Wrote" not in fix(project).output


@pytest.mark.parametrize("broken", [{"rows.jsonl": "{\n"}, {"card.md": "# S v1.0.0\n\n```\nnever closed\n"}])
def test_one_bad_dataset_leaves_every_file_as_it_was(project, broken):
    other = SOUND.but(folder="datasets/zebra")
    project.save(other).start().write({ROWS: jsonl(SOUND.rows[1:])}).save(other.but(rows=SOUND.rows[1:], extra=broken))
    run = project.commit().run("fix")
    assert (run.exit_code, project.git("status", "--porcelain")) == (2, "")
    assert f"datasets/zebra/{next(iter(broken))}" in run.stderr


def test_a_dataset_without_a_card_is_sent_to_init(project):
    run = project.start(None).save(SOUND.but(extra={"card.md": None})).run("fix")
    assert (run.exit_code, "govbot init" in run.output) == (1, True)


EDITS = {
    "edit": lambda rows: edited(rows, 3, text="A secret of the row"),
    "remove": lambda rows: rows[5:],
    "add": lambda rows: rows + [row | {"id": f"{row['id']}-{len(rows)}"} for row in sound_rows(3)],
    "new field": lambda rows: [row | {"source": "A secret"} for row in rows],
    "empty a group": lambda rows: [row for row in rows if row["language"] != "de"],
    "undo": lambda _: SOUND.rows,
}
STYLES = {
    "CRLF": lambda card: card.replace("\n", "\r\n"),
    "front matter": lambda card: f"---\nversion: 1.0.0\n---\n{card}",
    "commas": lambda card: re.sub(r"(\d)\.(\d) \|", r"\1,\g<2>0 % |", card),
    "no table": lambda card: re.sub(r"(?m)^\|.*\n", "", card),
    "no rows in the table": lambda card: re.sub(r"(?m)^\| (language|channel).*\n", "", card),
    "no outer pipes": lambda card: re.sub(r"(?m)^\| (.*) \|$", r"\1", card),
    "no fields": lambda card: re.sub(r"(?m)^\* .*\n", "", card),
    "no changelog": lambda card: card.partition("## Changelog")[0],
    "sections": lambda card: card.replace(OLD_ENTRY, "### v1.0.0 - 2026-03-01\n\nFirst release."),
    "Turkish": lambda card: (
        card.replace("Version", "Sürüm").replace("Date", "Tarih").replace("Changelog", "Değişiklik logu")
    ),
}


@settings(max_examples=20)
@given(
    st.lists(st.sampled_from(list(STYLES)), unique=True), st.lists(st.sampled_from(list(EDITS)), min_size=1, max_size=3)
)
def test_after_fix_check_finds_nothing_that_fix_repairs(styles, edits):
    card, rows = SOUND.card(), SOUND.rows
    for style in sorted(styles, key="CRLF".__eq__):
        card = STYLES[style](card)
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder).start(SOUND.but(extra={"card.md": card}))
        for edit in edits:
            project.write({ROWS: jsonl(rows := EDITS[edit](rows))})
            fix(project, "--reason", "asked for")
            assert unrepaired(project) == set()
        assert "Wrote" not in fix(project, "--reason", "asked for").output
        after = project.read(CARD)
    assert "secret" not in after and after.count("asked for") <= 1
    kept = iter(after.splitlines())
    assert all(line in kept for line in card.splitlines() if not re.search(r"\d", line))
