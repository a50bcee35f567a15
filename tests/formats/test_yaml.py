"""YAML 1.2 is read, in rows and settings alike, and what is not YAML is refused with its line."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builders import files
from govbot.base.errors import Unreadable
from govbot.commands.editing.document import Document
from govbot.commands.editing.yaml_edits import add_to_yaml
from govbot.dataset.config_files import parse_settings
from govbot.formats.values import canonical
from govbot.formats.yaml_values import flat_mapping, load_documents
from govbot_rules.config.policy import Policy

VALID = {
    "a: [gender:K, age_band:18-24]": ["gender:K", "age_band:18-24"],
    "a: {url: http://example.org/?q=1}": {"url": "http://example.org/?q=1"},
    "a: [Where is it?, Here]": ["Where is it?", "Here"],
    "a: [?x, b]": ["?x", "b"],
    "a: |\n  \treturn 1": "\treturn 1\n",
    "a:\n- 1\n\t\n- 2": [1, 2],
    "a:\n-\tone\ttwo\t# remark": ["one\ttwo"],
    "a:\n \tone\n \ttwo": "one two",
    'a: {"b"\n  : 1, two\n  lines: 2}': {"b": 1, "two lines": 2},
    "a: [!!str, !!int '1']": ["", 1],
    "a: &b:c text": "text",
    "a: one\u2028two\x85three # a\u2029remark": "one\u2028two\x85three",
    "a: [\n  b:c,\n]": ["b:c"],
}


@pytest.mark.parametrize("after", ["", "...\n\t\n"], ids=["alone", "beside-a-tab"])
@pytest.mark.parametrize("text", VALID)
def test_valid_yaml_is_read(text, after):
    assert load_documents(f"{text}\n{after}", "a.yml") == [{"a": VALID[text]}]


@pytest.mark.parametrize(
    "text, line",
    [
        ("a:\n\tb: 1", 2),
        ("a:\n  \tb: 1", 2),
        ("a: 1\nb: |\n\ttext", 3),
        ("a: 1\nb: [c:d\ne: 1", 2),
        ('a: 1\nb: "open\nc: 1', 2),
        ("a: 1\nb: c: d", 2),
        ("é: 1\nb: \x07", 2),
        ("%YAML 3.0\n---\na: 1", 1),
    ],
)
def test_invalid_yaml_is_refused_with_its_line(text, line):
    with pytest.raises(Unreadable) as refusal:
        load_documents(f"{text}\n", "a.yml")
    assert (refusal.value.problem.path, refusal.value.problem.line) == ("a.yml", line)


def test_tags_in_brackets_are_groups(project):
    rows = "- {id: 1, slice_tags: [gender:K]}\n\t\n- {id: 2, slice_tags: [gender:E]}\n"
    assert project.change(None, files({"rows.yaml": rows})).check().counts("gender") == {"E": 1, "K": 1}


def test_a_policy_with_a_one_line_waiver_is_read_and_extended():
    waiver = "{rule: disparate-impact, subject: gender=K:label_accuracy, reason: Noise?, expires: 2099-01-01}"
    document = Document(f"waivers:\n\t\n  - {waiver}\t# for\u2028now\n".encode(), ".govbot.yml")
    assert add_to_yaml(
        document, ["waivers"], [{"rule": "minimums", "reason": "The set is new.", "expires": "2099-01-01"}]
    )
    policy = parse_settings(Policy, document.text.encode(), ".govbot.yml")
    assert [waiver.subject for waiver in policy.waivers] == ["gender=K:label_accuracy", None]


pieces = st.sampled_from(
    [*"a1ş_ -.,:#'\"\\[]{}&*!|>%@`?~\t\n\x85\xa0\u2028\u3000", "true", "null", "0x1f", "1e3", ", "]
)
scalars = st.lists(pieces | st.sampled_from("ab1") | st.characters(), max_size=4).map("".join)
values = st.builds(str.format, st.sampled_from(["{}", "a{}", "1{}", '"{}"', "'{}'", "[a{}]", "[1, {}]"]), scalars)
lines = st.builds("{}: {}\n".format, st.sampled_from(["a", "b-c", "1", "null", "ş"]), values)


@settings(max_examples=1000)
@given(st.lists(lines, min_size=1, max_size=2).map("".join))
def test_simple_lines_are_read_as_the_parser_reads_them(text):
    if (mapping := flat_mapping(text)) is not None:
        assert canonical([mapping]) == canonical(load_documents(text, "a.md"))


def test_usual_front_matter_needs_no_parser():
    text = "id: r-1\ntitle: 'Şu: ne?'\nturns: 3\ntags: [a, b]\n"
    assert flat_mapping(text) == {"id": "r-1", "title": "Şu: ne?", "turns": 3, "tags": ["a", "b"]}


@pytest.mark.parametrize("after", ["", "...\n\t\n"], ids=["alone", "beside-a-tab"])
@pytest.mark.parametrize(
    "text, line",
    [
        ('- id: 1\n  text: "Never again\n- id: 2\n  text: Only 24"\n', 2),
        ("rows:\n- id: 1\n  text: 'Tis so\n  label: the cats'\n", 3),
        ('rows:\n  - "Never again\n  - Only 24"\n', 2),
        ('- {id: 1, text: "Never again}\n- {id: 2, text: Only 24"}\n', 1),
    ],
)
def test_two_stray_quotes_swallow_no_rows_and_no_keys(text, line, after):
    with pytest.raises(Unreadable, match="swallow") as refusal:
        load_documents(text + after, "a.yml")
    assert refusal.value.problem.line == line


@pytest.mark.parametrize(
    "text, value",
    [
        ('- a: "one\n    - b: two\n    c: three"', "one - b: two c: three"),  # the remedy
        ('- a: "one\ntwo\n  three"', "one two three"),
        ('- a: "Question: why?\nAnswer: because"', "Question: why? Answer: because"),
    ],
)
def test_quoted_text_may_span_lines(text, value):
    assert load_documents(text, "a.yml") == [[{"a": value}]]
