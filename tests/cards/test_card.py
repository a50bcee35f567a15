"""Cards as people write them."""

import re
from datetime import date

import pytest

from builders import SOUND, edited, jsonl
from govbot.cards.card import parse_card
from govbot_rules.analysis.figures import shows, whole_number
from govbot_rules.core.dates import day_in
from govbot_rules.core.versions import version_in

MINOR = SOUND.next("1.1.0", "Dropped one. Reason: a copy.", rows=edited(SOUND.rows)[:-1])
CARD = MINOR.card()
ENTRY = "- v1.1.0 (2026-04-01): Dropped one. Reason: a copy."

WORDS = {
    "Version": "SÜRÜM",
    "Date:": "Tarih:",
    "Owners": "Sahibi",
    "Purpose": "Amaç",
    "Examples": "Örnek sayısı",
    "Source": "Kaynak",
    "Intended use": "1. KULLANIM AMACI",
    "Example structure": "II. Örnek yapısı",
    "Representation": "Temsil tablosu",
    "Slice axes": "Slice eksenleri",
    "Known limitations": "Bilinmeyen sınırlar",
    "Ethics": "Etik ve KVKK",
    "Changelog": "Değişiklik logu",
    "Reason": "GEREKÇE",
}
TURKISH = re.sub("|".join(WORDS), lambda found: WORDS[found[0]], CARD)

SPELLINGS = {
    "Turkish": TURKISH,
    "Windows": CARD.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": CARD.encode("utf-16"),
    "front matter": "---\nlicense: mit\nversion: '1.1.0' # ours\n---\n" + CARD,
    "plain fields": CARD.replace("* **", "").replace(":**", ":"),
    "colon outside the bold": CARD.replace(":**", "**:").replace("* **", "- **"),
    "owners as a list": CARD.replace(" The support team", "\n  - The support team"),
    "underlined headings": CARD.replace("## Ethics", "Ethics\n------"),
    "all at one depth": CARD.replace("## ", "# "),
    "a sample as the structure": CARD.replace("A text and its label.", '```json\n{"text": "<text>"}\n```'),
    "HTML and a generic": CARD.replace(
        "Comparing routers.",
        "<details><summary>Use</summary>Routers<br>`List<Row>`</details>\n\n`<id>` <https://example.com>",
    ).replace("`List<Row>`", ""),
    "a model's version": CARD.replace("Comparing routers.", "- Version: 4.0.1 of the router"),
    "totals and a blank axis": CARD.replace("| language | tr", "| | tr").replace(
        "| channel | chat", "| Total | | 100 | 199 | 100 | |\n| channel | chat"
    ),
    "bold entry": CARD.replace(ENTRY, "* **v1.1.0** (01.04.2026) — Dropped one.\n  * **Reason:** a copy."),
    "reasons below": CARD.replace("Reason: a copy.", "Reason:\n  - a copy"),
    "a model in the title": CARD.replace("support v1.1.0", "support v1.1.0 (for Router 4.1.0)"),
    "a sum of examples": CARD.replace("** 199", "** 150 train + 49 test = 199"),
    "named entry": CARD.replace(ENTRY, "- support-v1.1.0 (1 April 2026): Dropped one.\nReason: a copy."),
    "Keep a Changelog": CARD.replace(ENTRY + "\n", "")
    + "\n## [1.1.0] - 2026-04-01\n### Removed\n- One. Reason: a copy.\n",
}


@pytest.mark.parametrize("card", SPELLINGS.values(), ids=SPELLINGS)
def test_a_card_in_another_style_passes(project, card):
    report = project.change(SOUND, MINOR.but(extra={"card.md": card})).check()
    assert (report.findings, report.dataset["version"]["head"]) == (set(), "1.1.0")


def test_readme_is_the_card_only_where_there_is_no_other(project):
    assert project.change(SOUND, MINOR.but(extra={"card.md": None, "README.md": CARD})).check().findings == set()
    assert project.save(MINOR.but(extra={"README.md": "# Old v0.0.1"})).check().findings == set()


def test_a_changelog_beside_the_card(project):
    log = "# Changelog\n\n## Unreleased\n\n## 1.1.0 (2026-04-01)\n\nDropped one. Reason: a copy.\n"
    assert (
        project.change(SOUND, MINOR.but(changelog=SOUND.changelog, extra={"CHANGELOG.md": log})).check().findings
        == set()
    )


def test_a_card_in_another_encoding_is_named_with_its_line(project):
    (finding,) = project.change(SOUND, MINOR.but(extra={"card.md": b"# A\n\xfe\n"})).check().of("dataset-readable")
    assert (finding["path"].endswith("card.md"), finding["line"]) == (True, 2)


def test_an_entry_holds_its_links():
    (entry,) = parse_card("## Changelog\n- v1.0.0 (2026-01-01): See [it](https://x.example/pull/7).\n", "c").entries
    assert entry.summary == "See it. <https://x.example/pull/7>"


@pytest.mark.parametrize(
    "text, day",
    [
        *((text, date(2026, 2, 13)) for text in ["2026-02-13", "2026/2/13", "13.02.2026", "13/02/2026", "02/13/2026"]),
        *(
            (text, date(2026, 2, 13))
            for text in ["13 ŞUBAT 2026", "Feb 13th, 2026", "13-Feb-2026", "2026-02-13T10:00Z"]
        ),
        ("01.02.2026", date(2026, 2, 1)),
        ("02/02/2026", date(2026, 2, 2)),
        ("12/11/2026", None),
        ("2026-13-01", None),
        ("13 Smarch 2026", None),
    ],
)
def test_days(text, day):
    assert day_in(text) == day


@pytest.mark.parametrize(
    "text, n",
    [
        ("1,200", 1200),
        ("1.200 satır", 1200),
        ("1 200 300", 1200300),
        ("300 (200 + 100)", 300),
        ("none", None),
        ("2 splits, 60 rows", 60),
        ("v2 export, 60 (30 rows each)", 60),
        ("(60, or 30 rows each)", 60),
        ("40 train + 20 test", None),
        ("60; 40 train + 20 test", 60),
    ],
)
def test_whole_numbers(text, n):
    assert whole_number(text) == n


@pytest.mark.parametrize(
    "cell, value, right",
    [
        ("%33,3", 33.33, True),
        ("33", 33.5, True),
        ("33", 33.51, False),
        ("−1.67 pp", -1.666, True),
        ("1.67", -1.666, False),
        ("33.30", 33.33, False),
        ("", 0.0, False),
    ],
)
def test_figures_are_compared_to_the_precision_shown(cell, value, right):
    assert shows(cell, value) == right


@pytest.mark.parametrize(
    "text, version",
    [
        ("golden-v0-v0.3.0.", "0.3.0"),
        ("1.0.0-rc.1", "1.0.0-rc.1"),
        ("1.2", None),
        ("1.2.3.4", None),
        ("01.02.2026", None),
    ],
)
def test_versions(text, version):
    assert version_in(text) == version


def test_fix_leaves_a_models_version_and_the_terms_of_a_sum(project):
    base = SOUND.card_with("support v1.0.0", "support v1.0.0 (Router 4.1.0)").card_with("** 200", "** 150 + 50 = 200")
    project.start(base, {"bump": {"kinds": {"rows-removed": "none"}}}).save(base.but(rows=SOUND.rows[1:]))
    project.run("fix", "--reason", "a copy")
    card = project.read(f"{SOUND.folder}/card.md")
    assert ("v1.0.0 (Router 4.1.0)" in card, "150 + 50 = 199" in card, project.check().verdict) == (True, True, "pass")


OTHER_TABLE = (
    "| Source | Licence | Year | Rows | Share | Note |\n|-|-|-|-|-|-|\n| Forum | CC-BY | 2020 | 40 | 66 | keep |\n"
)


@pytest.mark.parametrize("alone", [False, True])
def test_another_table_in_the_section_is_not_the_representation_table(project, alone):
    card = re.sub(r"(\|.*\n)+", lambda found: ("" if alone else found[0] + "\n") + OTHER_TABLE, SOUND.card())
    base = SOUND.but(extra={"card.md": card.replace("** 2026-03-01", "** made 2024-01-01, updated 2026-03-01")})
    project.start(base).save(base.but(rows=SOUND.rows[1:])).run("fix", "--reason", "a copy")
    fixed = project.read(f"{SOUND.folder}/card.md")
    assert (OTHER_TABLE + "\n" in fixed, "made 2024-01-01, updated" in fixed, project.check().findings) == (
        True,
        True,
        set(),
    )


def test_a_conflict_in_the_card_is_neither_passed_nor_fixed(project):
    project.change(
        SOUND, MINOR.card_with(ENTRY, f"<<<<<<< HEAD\n{ENTRY}\n=======\n- v1.0.1 (2026-04-01): x\n>>>>>>> main")
    )
    assert "conflict" in project.check().says("dataset-readable")
    assert (project.run("fix").exit_code, project.git("status", "--short")) == (2, "")


def test_a_table_without_outer_pipes_may_follow_a_line_of_text(project):
    bare = re.sub(r"(?m)^\| ?| ?\|$", "", CARD).replace("\nAxis |", "As of today:\nAxis |")
    assert project.change(SOUND, MINOR.but(extra={"card.md": bare})).check().findings == set()


def test_lists_may_be_nested_to_any_depth():
    assert parse_card("## Known limitations\n" + "- " * 50_000 + "deep\n", "card.md").limitations[-1].strip() == "deep"


def test_fields_on_one_line_are_read_and_fixed_in_place(project):
    line = "**Version:** [v1.0.0](https://example.com/tag/v1.0.0) · **Examples:** 200 · **Owners:** Ada · Bo"
    card = re.sub(r"\* \*\*(Examples|Owners).*\n", "", SOUND.card()).replace("**Version:** v1.0.0", line)
    project.start(SOUND.but(extra={"card.md": card})).write({f"{SOUND.folder}/rows.jsonl": jsonl(SOUND.rows[1:])})
    assert "gives 200 examples" in project.check().says("card-figures")
    project.run("fix", "--reason", "a copy")
    fixed = project.read(f"{SOUND.folder}/card.md")
    assert (line.replace("1.0.0", "1.1.0").replace("200", "199") in fixed, fixed.count("Examples")) == (True, 1)
    assert (parse_card(fixed, "card.md").fields["owners"].text, project.check().findings) == ("Ada · Bo", set())
