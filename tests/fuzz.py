"""Coverage-guided fuzzing of the parsers that govbot has of its own. It needs `atheris`, and is not part of CI.

python tests/fuzz.py card|codeowners|tags|table -max_total_time=600
"""

import sys
import tempfile
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["govbot", "govbot_rules"]):
    from govbot.base.errors import Unreadable
    from govbot.cards.card import parse_card
    from govbot.formats import Input, csv_rows, read_batches  # noqa: F401
    from govbot.formats.batches import rows_of
    from govbot.formats.json_rows import load_document
    from govbot.formats.streams import text_of
    from govbot.row_engine.tags import TagReader
    from govbot_rules.analysis.figures import shows, whole_number
    from govbot_rules.config.manifest import Manifest
    from govbot_rules.core.dates import day_in
    from govbot_rules.core.versions import bumped, step
    from govbot_rules.review.codeowners import CodeOwners

from builders import SOUND

AXES = Manifest.parse({"axes": {"a": {"groups": ["x", "y"]}, "b": {"multi": True}}}).axes


def card(data):
    text = text_of(data, "card.md")
    parsed = parse_card(text, "card.md", (text, "CHANGELOG.md"))
    for stated in (*parsed.versions, *parsed.entries):
        assert not stated.version or step(stated.version, bumped(stated.version, "minor")) == "minor"
    for cell in (
        *(field.text for field in parsed.fields.values()),
        *(cell for row in parsed.table for cell in row.cells),
    ):
        day_in(cell), whole_number(cell), shows(cell, 1.5)
    assert all(1 <= item.line <= text.count("\n") for item in (*parsed.fields.values(), *parsed.table))


def codeowners(data):
    path, _, text = data.decode(errors="replace").partition("\n")
    owners = CodeOwners.parse(text)
    assert all("@" in owner for owner in owners.owners(path))
    assert owners.line_of(path) not in owners.skipped_lines


def tags(data):
    for reader in TagReader(None), TagReader(AXES):
        found = reader.tags(data.decode(errors="replace"))
        with suppress(Unreadable):
            value = load_document(data, "tags")
            found += reader.tags(value) + reader.of_axis("b", value)
        assert all(axis.strip() and value.strip() for axis, value in found)


def table(data):
    batches = list(read_batches(Input("a.csv", lambda: BytesIO(data), data.__len__)))
    lines = [line for batch in batches for line in batch.lines]
    assert len(list(rows_of(batches))) == len(lines) and lines == sorted(set(lines))


SEEDS = {
    card: ["---\nversion: 1.0.0\n---\n" + SOUND.card(), "## [1.0.0-rc.1] - 1 Ocak 2027\n- a <b> [c](d)\n  - `e`\n"],
    codeowners: ["a/b/c.csv\n* @a\n/a/**/*.csv @a/b c@d.org # e\na\\ b/ @c\n[x] @y\n"],
    tags: ['["a:x", "b=y", "x", {"axis": "a", "value": ["y"]}]', "a:x; b:y|y", "['a:x', \"y\"]", '{"a": 1}'],
    table: [
        'Title;;\n\nid;a;a\n1;"x\ny";"q" r\n',
        "sep=|\n# x\na|b\n1|2\n",
        'a, b\n1, "2, 3"\n',
        "\ufeffa\tb\r\n1\t2\r\n",
    ],
}

if __name__ == "__main__":
    target = next(target for target in SEEDS if target.__name__ == sys.argv[1])

    def run(data):
        with suppress(Unreadable):
            target(data)

    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS[target]):
            Path(corpus, str(number)).write_text(seed, encoding="utf-8")
        atheris.Setup([sys.argv[0], corpus, "-timeout=10", *sys.argv[2:]], run)
        atheris.Fuzz()
