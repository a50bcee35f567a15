"""The docs say what the code does."""

import re
from pathlib import Path

import pytest

from govbot.cards.card import parse_card
from govbot.dataset.config_files import parse_settings
from govbot_rules.config.manifest import Manifest
from govbot_rules.config.policy import Policy
from govbot_rules.core.bump_table import KINDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def test_the_policys_defaults():
    _, defaults, waivers = blocks("docs/configuration.md", "yaml")
    (manifest,) = blocks("docs/manifest.md", "yaml")
    assert parse_settings(Policy, defaults.encode(), "").meaning() == Policy.parse({}).meaning()
    assert parse_settings(Policy, waivers.encode(), "").waivers
    assert parse_settings(Manifest, manifest.encode(), "").axes


@pytest.mark.parametrize("text", blocks("docs/layouts.md", "yaml"))
def test_each_layouts_manifest_is_valid(text):
    assert parse_settings(Manifest, text.encode(), "").model_fields_set


def test_the_bump_table():
    table = re.findall(
        r"^\| `([\w-]+)` \|.*\| (\w+) \|$", (ROOT / "docs/bumps.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    assert dict(table) == KINDS


def test_the_sample_card():
    card = parse_card(blocks("docs/cards.md", "markdown")[0], "card.md")
    assert (card.version, len(card.fields), len(card.table), len(card.entries)) == ("0.4.0", 6, 2, 1)


def test_the_readme_shows_the_demos_real_output(project, monkeypatch):
    monkeypatch.setenv("COLUMNS", "110")
    (shown,) = blocks("README.md", "text")
    assert project.run("demo", "sample").stdout.startswith(shown)


def anchors(page):
    """The anchor that GitHub gives each of the page's headings."""
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.+)", prose)}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
