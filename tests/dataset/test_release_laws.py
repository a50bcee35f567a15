"""The short cuts through a long history give what reading each commit whole does."""

from hypothesis import given, settings
from hypothesis import strategies as st

from builders import SOUND, jsonl
from govbot.base.errors import Unreadable
from govbot.cards.card import parse_card
from govbot.dataset.folder import Folder
from govbot.dataset.releases import version_at_top
from govbot.row_engine.fingerprint import RunningFingerprint, fingerprint_of
from govbot.row_engine.observers import observe_all
from row_engine.test_laws import Files

CARD_LINES = [
    *("# Dataset Card — golden v3.0.0", "# Golden", "# Changelog", "# 4.0.0", "## Changelog", "## 5.0.0", "## Notes"),
    *(
        "Version: 1.0.0",
        "* **Version:** v2.0.0",
        "Version: [6.0.0]",
        "[6.0.0]: x",
        "Version:",
        "  - 7.0.0",
        "Version: 1.2",
    ),
    *("version: 8.0.0", "---", "```", "<!--", "-->", "", "- v1.1.0 (2026-04-01): One.", "<<<<<<< a\n>>>>>>> b"),
]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(CARD_LINES), max_size=8))
def test_the_version_at_the_top_is_the_version_of_the_card(lines):
    text = "\n".join(lines) + "\n"
    try:
        whole = parse_card(text, "d/card.md").version
    except Unreadable:
        whole = None
    assert version_at_top(text, "") in (None, whole)


def test_a_usual_card_has_its_version_at_the_top():
    assert version_at_top(SOUND.card(), "") == "1.0.0"


rows = st.lists(st.fixed_dictionaries({"a": st.sampled_from([1, 1.0, "1", "ş"])}), max_size=5)
tables = st.builds("{}\n1\n{}\n".format, st.sampled_from("ab"), st.integers(1, 2))
versions = st.fixed_dictionaries({"x.jsonl": rows.map(jsonl)}, optional={"y.csv": tables, "k=v/y.csv": tables})


@given(st.lists(versions, max_size=4))
def test_a_running_fingerprint_is_the_fingerprint(history):
    running = None
    for files in history:
        source = Folder(Files(files), "d").source()
        running = observe_all(RunningFingerprint(running), source.batches())
        assert str(running) == fingerprint_of(source)
