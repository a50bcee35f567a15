import json
from pathlib import Path

import pytest

from govbot_rules.review.codeowners import CodeOwners

MATCHES = [
    ("*", "a/b/.c", True),
    ("**", "a/b", True),
    ("/", "a", False),
    ("*.jsonl", "evals/tr/rows.jsonl", True),
    ("*.jsonl", "evals/rows.jsonl.gz", False),
    ("*.jsonl", "evals/rows.JSONL", False),
    ("evals/", "old/evals/tr/rows.jsonl", True),
    ("evals/", "old/evals", False),
    ("/evals/", "old/evals/rows.jsonl", False),
    ("/evals", "evals/tr/rows.jsonl", True),
    ("/evals", "evals2/rows.jsonl", False),
    ("evals/tr", "old/evals/tr/rows.jsonl", False),
    ("evals/*", "evals/my rows.jsonl", True),
    ("evals/*", "evals/tr/rows.jsonl", False),
    ("evals/*/", "evals/tr/deep/rows.jsonl", True),
    ("evals/*/", "evals/rows.jsonl", False),
    ("evals/**", "evals/tr/deep/rows.jsonl", True),
    ("evals/**", "evals", False),
    ("evals/**/", "evals/rows.jsonl", False),
    ("evals/**/**/card.md", "evals/card.md", True),
    ("**/tr/**/card.md", "a/tr/b/tr/c/card.md", True),
    ("v?", "v1/rows.jsonl", True),
    ("v?", "v12/rows.jsonl", False),
    (r"my\ set/", "my set/rows.jsonl", True),
    (r"a\*b*", "a*bc", True),
    (r"a\*b*", "axbc", False),
    (r"\[id\]*", "[id].csv", True),
    ("a+(b)*", "a+(b)\n.csv", True),
    ("değerlendirme/", "değerlendirme/satır.csv", True),
]
CASES = [(f"{pattern} @ada", path, ["@ada"] if owned else []) for pattern, path, owned in MATCHES] + [
    ("/evals/ @ada\n* @bo", "evals/a", ["@bo"]),
    ("* @bo\n/evals/ @ada @acme/ml x@example.org # not @cy", "evals/a", ["@ada", "@acme/ml", "x@example.org"]),
    ("* @bo\n/evals/ # ask @ada", "evals/a", []),
    ("/evals @ada\n/evals/ @bo", "evals", ["@ada"]),
    ("\ufeff/evals/\t@Ada_corp \r\n", "evals/a", ["@Ada_corp"]),
]
for vectors in Path(__file__).parents[4].glob("shared/codeowners-vectors.json"):
    CASES += [(case["codeowners"], case["path"], case["owners"]) for case in json.loads(vectors.read_bytes())]


@pytest.mark.parametrize(("text", "path", "owners"), CASES)
def test_owners(text, path, owners):
    assert list(CodeOwners.parse(text).owners(path)) == owners


@pytest.mark.parametrize("line", ["!a @x", "[ab] @x", r"\#a @x", "*** @x", "a x", "a @x y@", "a @x,@y", "a\\"])
def test_a_line_with_bad_syntax_is_skipped_and_listed(line):
    owners = CodeOwners.parse(f"# who owns what\n\n* @all\n{line}\n")
    assert (owners.owners("a"), owners.line_of("a"), owners.skipped_lines) == (("@all",), 3, (4,))


def test_the_deciding_line_may_name_nobody():
    owners = CodeOwners.parse("/a/ @ada\n/a/scratch/\n")
    assert [owners.line_of(path) for path in ("a/x", "a/scratch/x", "b")] == [1, 2, None]


def test_patterns_that_would_backtrack_for_years_are_answered():
    owners = CodeOwners.parse("*a" * 40 + "b @x\n" + "**/a/" * 40 + "b @y\n")
    assert owners.owners("a" * 200) == owners.owners("a/" * 200 + "c") == ()
    assert owners.owners("a/" * 200 + "b") == ("@y",)
