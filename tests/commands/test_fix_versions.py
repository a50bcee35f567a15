"""`fix` and `check` on versions and changelogs as other projects and their release tools write them."""

from datetime import UTC, date, datetime

import pytest
import semver

from builders import FOLDER, SOUND, edited, jsonl
from govbot.cards.versions import version_in_title
from govbot_rules.core.versions import brought_to, bumped, is_above, precedence, step, version_in

CARD, LOG, ROWS = (f"{FOLDER}/{name}" for name in ("card.md", "CHANGELOG.md", "rows.jsonl"))
POLICY = {"slices": {"required_for": []}}
SITE = "https://example.com/acme/data"
TODAY = datetime.now(UTC).date()


def at(version):
    return SOUND.but(version=version, changelog=f"- v{version} (2026-03-01): First release.")


def logged(text):
    return SOUND.but(changelog="See CHANGELOG.md.", extra={"CHANGELOG.md": text})


def fix(project, rows=None, *args):
    """Changes the rows and runs `fix`. The check must then be clean, and a second run must change nothing."""
    project.write({ROWS: jsonl(rows or edited(SOUND.rows))})
    run = project.run("fix", *args)
    assert run.exit_code == 0, run.output
    assert project.check().findings == set()
    project.commit().run("fix", *args)
    assert project.git("status", "--short") == ""
    return project


def test_order():
    ordered = "1.0.0.dev2 1.0.0a1 1.0.0-alpha.2 1.0.0b1 1.0.0-rc2 1.0.0rc10.dev1 1.0.0-rc.10 1.0.0 1.0.0.post1 1.0.1"
    ordered = [*ordered.split(), "24.04.2", "24.10.0", "2026.01", "2026.01.15", "2026.01.15.1", "2026.2.0"]
    assert all(map(is_above, ordered[1:], ordered))
    assert [version_in(f"golden v{version}.") for version in ordered] == ordered
    assert precedence("1.0.0rc1") == precedence("1.0.0-RC.1+build.5")
    assert version_in("15.01.2026") is None


@pytest.mark.parametrize(
    ("version", "bump", "following"),
    [
        ("2.0.0-rc.1", "major", "2.0.0-rc.2"),
        ("0.7.0b2", "minor", "0.7.0b3"),
        ("0.7.0b2", "major", "1.0.0"),
        ("0.7.1-beta", "patch", "0.7.1"),
        ("0.7.1-beta", "minor", "0.8.0"),
        ("1.0.0.post1", "patch", "1.0.1"),
        ("2026.01.4", "major", "2026.01.5"),
        ("2026.01.31", "minor", "2026.01.31.1"),
    ],
)
def test_the_next_version_is_enough(version, bump, following):
    assert (bumped(version, bump), step(version, following, bump)) == (following, bump)


def test_semantic_versions_sort_as_the_semver_library_sorts_them():
    labels = ["-1", "-alpha", "-alpha.1", "-alpha.beta", "-beta", "-beta.2", "-beta.11", "-rc.1", ""]
    versions = [release + label for label in labels for release in ("1.10.0", "1.9.0", "0.0.1")]
    assert sorted(versions, key=precedence) == sorted(versions, key=semver.Version.parse)


def test_a_prerelease_covers_only_the_bump_that_it_announced():
    assert [step(f"{release}-rc.1", release, "major") for release in ("1.2.1", "1.2.0")] == ["patch", "minor"]


def test_a_calendar_version_moves_to_the_day():
    versions = ["2026.01.5", "26.04.3", "2026.1.5", "2026.01.31.1", "2027.03.2", "1.2.3"]
    moved = ["2027.03.0", "27.03.0", "2027.3.0", "2027.03.09", "2027.03.2", "1.2.3"]
    assert [brought_to(date(2027, 3, 9), version) for version in versions] == moved


@pytest.mark.parametrize(
    ("version", "following"),
    [("1.1.0rc1", "1.1.0rc2"), ("2025.01.4", f"{TODAY:%Y.%m}.0"), ("2025.01.15", f"{TODAY:%Y.%m.%d}")],
)
def test_fix_tag_and_export_follow_the_scheme(project, version, following):
    fix(project.start(at(version), POLICY), SOUND.rows[1:], "--reason", "it repeats another")
    assert f"support v{following}\n\n* **Version:** v{following}\n" in project.read(CARD)
    project.switch("main").git("merge", "change")
    project.git("config", "user.name", "Test"), project.git("config", "user.email", "test@example.com")
    project.run("tag")
    assert project.git("tag").split() == [f"support-v{version}", f"support-v{following}"]
    assert [len(project.run("export", "--version", v).stdout.splitlines()) for v in (version, following)] == [200, 199]


@pytest.mark.parametrize(
    ("title", "version"),
    [
        ("support v1.0.0 for Parlo v4.2.1", "1.0.0"),
        ("support v0.9.0 (Parlo v1.0.0)", "0.9.0"),
        ("Parlo v4.2.1 support v1.0.0", "1.0.0"),
        ("Dataset Card for support v3.0.0", "3.0.0"),
        ("Dataset Card — questions v1.1.0", "1.1.0"),
        ("support for Parlo v1.0.0", None),
        ("Parlo v4.2.1 regression set", None),
        ("Dataset Card — support 2026.01.15", None),
    ],
)
def test_the_datasets_version_in_a_title(title, version):
    assert version_in_title(title, "support", "1.0.0") == version


@pytest.mark.parametrize(
    "copy",
    [
        "[![v{0}](https://img.shields.io/badge/version-v{0}-blue.svg)](https://example.com/tag/v{0})",
        '<img alt="Version" src="https://img.shields.io/static/v1?label=version&message={0}&color=blue">',
        "![](https://img.shields.io/badge/support-v{0}-red) ![](https://img.shields.io/badge/parlo-v1.0.0-red)",
        "![](https://badgen.net/badge/dataset/{0}/blue) ![](https://img.shields.io/badge/python-1.0.0-blue)",
        "---\ndataset_info:\n- version: '{0}'\n- config_name: b\n  version:\n    version_str: {0}\n---",
    ],
)
def test_copies_of_the_version_follow_it(project, copy):
    fix(project.start(SOUND.card_with("# Dataset", copy.format("1.0.0") + "\n\n# Dataset"), POLICY))
    card = project.read(CARD)
    assert card.startswith(copy.format("1.0.1"))
    project.write({CARD: card.replace(copy.format("1.0.1"), copy.format("1.0.0"))})
    assert project.check().findings == {("version-bump", "warning")}


@pytest.mark.parametrize(
    "style",
    [
        f"## [{{v}}]({SITE}/compare/v{{p}}...v{{v}}) ({{d}})\n\n",
        f"### [{{v}}]({SITE}/compare/{{p}}..{{v}}) ({{d}})\n\n",
        "## <small>{v} ({d})</small>\n\n",
        "# Support Set {v} ({d})\n\n",
        "## @acme/support@{v} / {d}\n\n",
        "## {d}, Version {v}\n\n",
        "## 🚀 v{v} — released {d}\n\n",
        "{v} ({d})\n------------------\n\n",
        "## {v}\n\n### Patch Changes\n\n",
    ],
)
def test_a_new_entry_is_headed_like_the_last(project, style):
    old = style.format(v="1.0.0", p="0.9.0", d="2026-03-01") + "### Features\n\n- First release.\n"
    fix(project.start(logged(f"# Changelog\n\n{old}"), POLICY))
    assert project.read(LOG).startswith("# Changelog\n\n" + style.format(v="1.0.1", p="1.0.0", d=TODAY) + "- ")
    assert project.read(LOG).endswith(old)


@pytest.mark.parametrize(
    ("entry", "levels"),
    [
        ("### 1.0.1 (2026-04-01)\n\n### Bug Fixes\n\n* One label.", set()),
        ("## 1.0.1\n\n_Released on 2026-04-01_\n\n* One label.", set()),
        ('## 1.0.1 "Otter" (2026-04-01)\n\n* One label.', set()),
        ("## 1.0.1\n\n_Released on 2026-04-01_", {"error"}),
        ("## 1.0.1\n\n### Fixed\n\n* One label.", {"error"}),
        ("## 1.0.1 / 2026-04-01\n\n## Unreleased\n\n* One label.", {"error"}),
    ],
)
def test_an_entry_needs_its_own_date_and_notes(project, entry, levels):
    old = "## 1.0.0 - 2026-03-01\n\n- First release.\n"
    head = logged(f"{entry}\n\n{old}").but(version="1.0.1", rows=edited(SOUND.rows))
    assert project.change(logged(old), head, POLICY).check().levels("changelog-entry") == levels


FIRST = "## [1.0.0] - 2026-03-01\n\n- First release.\n\n"


def links(*versions):
    spans = zip(["Unreleased", *versions], versions, ["HEAD", *(f"v{v}" for v in versions)], strict=False)
    return "".join(f"[{name}]: {SITE}/compare/v{old}...{new}\n" for name, old, new in spans)


def test_waiting_notes_are_released_and_links_follow_a_new_number(project):
    project.start(logged(f"## [Unreleased]\n\n### Fixed\n\n- A typo.\n\n{FIRST}{links('1.0.0', '0.9.0')}"), POLICY)
    assert fix(project).read(LOG).endswith(FIRST + links("1.0.1", "1.0.0", "0.9.0"))
    text = fix(project, SOUND.rows[1:], "--reason", "it repeats another").read(LOG)
    assert text.startswith(f"## [Unreleased]\n\n## [1.1.0] - {TODAY}\n\n- ")
    assert text.endswith(f"repeats another\n\n### Fixed\n\n- A typo.\n\n{FIRST}{links('1.1.0', '1.0.0', '0.9.0')}")


def test_a_waiting_notes_reason_does_not_explain_a_deletion(project):
    project.start(logged(f"## Unreleased\n\n- Reworded the card. Reason: it was unclear.\n\n{FIRST}"), POLICY)
    project.write({ROWS: jsonl(SOUND.rows[1:])}).run("fix")
    assert project.check().findings == {("deletion-reason", "error")}
    assert "1 removed. Reason: it repeats\n" in fix(project, SOUND.rows[1:], "--reason", "it repeats").read(LOG)


def test_a_full_changelog_link_ends_at_the_release(project):
    waiting = f"## Unreleased\n\n[Full Changelog]({SITE}/compare/v1.0.0...HEAD)\n\n- A typo.\n\n"
    assert "/compare/v1.0.0...v1.0.1)" in fix(project.start(logged(waiting + FIRST), POLICY)).read(LOG)


def test_a_short_prerelease_gets_its_third_number(project):
    assert "**Version:** v1.0.0rc2\n" in fix(project.start(at("1.0rc1"), POLICY)).read(CARD)


@pytest.mark.parametrize("version", ["2025.01.4", "2.0.0rc1"])
def test_init_goes_on_from_the_changelogs_version(project, version):
    log = f"## {version} - 2025-01-20\n\n- First.\n"
    project.write({ROWS: jsonl(SOUND.rows), LOG: log}).commit().switch("-c", "adopt")
    assert project.run("init", FOLDER, "--owner", "@ada").exit_code == 0
    assert not is_above(version, version_in(project.read(CARD)))


def test_a_merge_renumbers_a_prerelease_and_its_links(project):
    first = FIRST.replace("1.0.0", "1.0.0rc1")
    base = logged(f"## [Unreleased]\n\n{first}{links('1.0.0rc1', '0.9.0')}").but(version="1.0.0rc1")
    fix(project.start(base, POLICY)).switch("main").switch("-c", "other")
    fix(project, edited(edited(SOUND.rows, 50), 60)).switch("main").git("merge", "other")
    with pytest.raises(AssertionError):
        project.switch("change").git("merge", "main")
    run = project.run("fix")
    assert run.exit_code == 0, run.output
    assert project.read(LOG).endswith(first + links("1.0.0rc3", "1.0.0rc2", "1.0.0rc1", "0.9.0"))


def test_datasets_of_one_name_are_labelled_by_path(project):
    twins = [SOUND.but(folder=f"{team}/datasets/support") for team in ("a", "b")]
    project.save(twins[0]).start(twins[1], POLICY)
    for twin in twins:
        project.save(twin.but(rows=edited(SOUND.rows)))
    for command in "diff", "fix":
        output = project.run(command).stdout
        assert all(f"{twin.folder}: " in output for twin in twins)


def test_many_files_without_an_owner_are_one_finding(project):
    head = SOUND.but(extra={f"img/{n}.png": "x" for n in range(30)})
    report = project.change(None, head, POLICY, {".github/CODEOWNERS": "/docs/ @ada\n"}).check()
    assert report.subjects("codeowners-coverage") == {FOLDER: "error"}
    assert "33 files" in report.says("codeowners-coverage")


def dated(version, day):
    return SOUND.but(version=version, changelog=f"- v{version} ({day}): First release.")


@pytest.mark.parametrize(
    ("version", "day", "following"),
    [
        ("25.10.1", "2025-10-03", f"{TODAY:%y.%m}.0"),
        ("25.3.0", "2025-03-20", f"{TODAY:%y}.{TODAY.month}.0"),
        ("25.10.1", "2026-03-01", "25.11.0"),
        ("24.04", "2024-04-20", f"{TODAY:%y.%m}"),
        ("2025-01-15", "2025-01-15", f"{TODAY}"),
        ("20250115", "2025-01-15", f"{TODAY:%Y%m%d}"),
        (f"{TODAY}", TODAY, f"{TODAY}.1"),
    ],
)
def test_fix_keeps_a_calendar_scheme(project, version, day, following):
    fix(project.start(dated(version, day), POLICY), SOUND.rows[1:], "--reason", "it repeats another")
    assert f"support v{following}\n\n* **Version:** v{following}\n" in project.read(CARD)


def test_a_date_needs_no_v_in_the_version_field_or_the_changelog(project):
    base = logged("## 2025-01-15\n\n- First release.\n").but(version="2025-01-15")
    fix(project.start(base.card_with("** v2025", "** 2025"), POLICY))
    assert f"**Version:** {TODAY}\n" in project.read(CARD)
    assert project.read(LOG).startswith(f"## {TODAY}\n\n- 200 rows")


@pytest.mark.parametrize(
    ("base", "head", "levels"),
    [
        ("24.04", "0.1.0", {"error"}),
        ("2026-01-15", "2025-12-01", {"error"}),
        ("1.4", "0.1.0", {"error"}),
        ("1.4", "1.4.0", {"error"}),
        ("1.4", "1.4.1", set()),
        ("24.10", "24.10.1", set()),
    ],
)
def test_a_version_of_another_form_must_rise_too(project, base, head, levels):
    report = project.change(at(base), at(base).next(head, rows=edited(SOUND.rows)), POLICY).check()
    assert report.levels("version-bump") == levels


@pytest.mark.parametrize(
    "waiting",
    [
        "- Unreleased: A typo. Reason: unclear\n",
        "- **[Unreleased]**\n  - A typo. Reason: unclear\n",
        "### Unreleased\n\n- A typo. Reason: unclear\n\n",
    ],
)
def test_waiting_notes_join_a_new_bullet_and_explain_no_deletion(project, waiting):
    project.start(SOUND.but(changelog=waiting + SOUND.changelog), POLICY)
    project.write({ROWS: jsonl(SOUND.rows[1:])}).run("fix")
    assert project.check().findings == {("deletion-reason", "error")}
    card = fix(project, SOUND.rows[1:], "--reason", "it repeats").read(CARD)
    assert card.endswith(f"1 removed. Reason: it repeats\n  - A typo. Reason: unclear\n{SOUND.changelog}\n")
    assert card.count("A typo") == 1


def test_a_plan_elsewhere_in_the_card_is_no_waiting_note(project):
    plan = "## Known limitations\n\n- Next release: French.\n"
    assert plan in fix(project.start(SOUND.card_with("## Known limitations\n\n", plan), POLICY)).read(CARD)


def test_a_numbered_unreleased_heading_becomes_the_release(project):
    project.start(logged(f"## 1.0.1 (unreleased)\n\n- A typo. Reason: unclear\n\n{FIRST}"), POLICY)
    project.write({ROWS: jsonl(SOUND.rows[1:])}).run("fix")
    assert project.check().findings == {("deletion-reason", "error")}
    text = fix(project, SOUND.rows[1:], "--reason", "it repeats").read(LOG)
    assert text.startswith(f"## 1.1.0 ({TODAY})\n\n- 200 → 199 rows")
    assert text.count("## ") == 2


def test_another_products_badge_that_says_only_version_is_kept(project):
    badges = "![](https://img.shields.io/badge/version-4.2.1-blue) ![](https://img.shields.io/badge/version-{}-blue)"
    fix(project.start(SOUND.card_with("# Dataset", badges.format("1.0.0") + "\n\n# Dataset"), POLICY))
    assert project.read(CARD).startswith(badges.format("1.0.1"))


def test_another_product_at_the_same_version_is_kept_in_the_title(project):
    fix(project.start(SOUND.card_with("# Dataset Card", "# Parlo v1.0.0 Dataset Card"), POLICY))
    title = project.read(CARD).partition("\n")[0]
    assert title.startswith("# Parlo v1.0.0 ") and title.endswith("v1.0.1")


def test_a_quarter_is_replaced_with_its_year(project):
    project.start(at("2026.Q4"), POLICY).write({ROWS: jsonl(edited(SOUND.rows))}).run("fix")
    assert f"**Version:** v{TODAY.year}.{TODAY.month}.0\n" in project.read(CARD)
