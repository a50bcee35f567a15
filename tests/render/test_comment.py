from collections import Counter
from html.parser import HTMLParser

import pytest
from cmarkgfm import Options, github_flavored_markdown_to_html
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from govbot.render.comment.page import MARKER, render, render_error, render_status
from govbot_rules import report as shapes
from govbot_rules.config.settings import KeyChange
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code
from govbot_rules.facts.trust import Agreement, Overlap, RaterPair


class Page(HTMLParser):
    """A comment as GitHub's own Markdown library renders it."""

    def __init__(self, body):
        super().__init__()
        self.opened, self.closed = Counter(), Counter()
        self.text = self.outside_code = self.unfolded = ""
        self.feed(github_flavored_markdown_to_html(body, options=Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attrs):
        self.opened[tag] += 1

    def handle_endtag(self, tag):
        self.closed[tag] += 1

    def handle_data(self, data):
        self.text += data
        self.outside_code += data * (self.opened["code"] == self.closed["code"])
        self.unfolded += data * (self.opened["details"] == self.closed["details"])


def dataset(name="golden", groups=4, text="x"):
    values = [f"{text}{n}" for n in range(groups)]
    evidence = {text: shapes.Evidence(interval=(0.45, 0.94), p=0.02, p_adjusted=0.4)}
    scored = {"n": 9, "metrics": {text: 0.78}, "delta_vs_aggregate": {}, "scored": {}, "insufficient_sample": ()}
    worst = {"n": 9, "metric": text, "score": 0.78, "gap": 9.0, "interval": (0.45, 0.94)}
    pair = RaterPair(raters=(text, "b"), n=100, raw=0.63, kappa=0.27, prevalence_index=0.01, bias_index=None)
    reason = shapes.Reason("rows-removed", "minor", f"1 row removed ({code(text)})")
    return shapes.DatasetReport(
        name=name,
        path=f"datasets/{name}",
        compared_with=text,
        version=shapes.Versions(text, "0.3.1"),
        bump=shapes.Bumps(required="minor", declared="patch", level="minor", reasons=(reason,), next_version=None),
        rows=shapes.RowCounts(base=240, head=239, added=0, removed=1, modified=0),
        fields=shapes.FieldChanges(added=(text,), modified={text: 2}),
        manifest_changes=(KeyChange("pair_similar", 60, text),),
        representation=tuple(shapes.Group(axis=text, value=v, n=9, share=4, target=5, deviation=-1) for v in values),
        without_value={text: 3},
        pairwise=tuple(shapes.Cell({text: value, "z": value}, 1) for value in values),
        worst_slices=tuple(
            shapes.WorstSlice(axis=text, value=value, beyond_chance=beyond, **worst)
            for value, beyond in zip(values, (True, False, None), strict=False)
        ),
        results_from=f"the file {code(text)}",
        slice_report=shapes.SliceReport(
            dataset_version=None,
            run_id=text,
            aggregate={text: 0.87},
            family=shapes.Family(tests=22, alpha=0.05, correction="holm"),
            skipped_metrics=(text,),
            stale=True,
            slices=tuple(shapes.Slice(axis=text, value=value, evidence=evidence, **scored) for value in values),
            disparate_impact_flags=(),
        ),
        agreement=(
            Agreement(label=text, items=100, raw=0.63, fleiss=None, alpha=0.26, classes={text: 99}, pairs=(pair,)),
        ),
        overlap=Overlap(contaminated=25, near=40, duplicates=2, conflicting=1),
        approvals=shapes.Approvals(needed=2, seats={}, approved_by=(), empty_seats=(), ignored={text: "a bot"}),
    )


def finding(level="error", rule="version-bump", name="golden", text="x", n=0):
    place = {"dataset": name, "folder": name and f"datasets/{name}", "path": text}
    return Finding(rule=rule, level=level, message=f"Saw {code(text)}.", fix=f"Remedy {n}.", **place)


def report(datasets, findings, text="x"):
    return shapes.Report(
        verdict="fail",
        not_checked=(),
        notes=(f"Hint {code(text)}",),
        findings=tuple(findings),
        datasets=tuple(datasets),
        policy_changes=(KeyChange("pairwise.min", 4, text),),
    )


def test_the_first_screen_has_what_decides_the_merge_and_the_rest_is_folded():
    findings = [finding(), finding("pending", "approvals", n=1), finding("warning", "minimums", n=2)]
    body = render(report([dataset()], findings))
    page = Page(body)
    assert body.startswith(MARKER)
    first = [
        "Failed",
        "minor bump",
        "1 row removed",
        "Remedy 0",
        "pair_similar from 60",
        "pairwise.min from 4",
        "87.0%",
    ]
    first += ["x=x2", "78.0% (45–94%)", "9 points worse", "stale", "Who still has to approve", "Remedy 1", "a bot"]
    assert [words for words in first if words not in page.unfolded] == []
    folded = ["Remedy 2", "x=x3", "p = 0.4", "22 tests", "x × z", "raw agreement 63.0%", "0.27", "25 rows in", "Hint"]
    assert [words for words in folded if words in page.unfolded or words not in page.text] == []


def test_a_gap_that_is_not_confirmed_is_not_called_fair():
    text = Page(render(report([dataset()], []))).unfolded
    assert all(
        words in text for words in ("beyond chance", "may be chance, or real", "not tested", "does not mean fair")
    )


def test_without_results_the_slices_are_ranked_by_representation():
    worst = (shapes.WorstSlice(axis="x", value="x1", n=9, metric=None),)
    page = Page(render(report([replace(dataset(), slice_report=None, worst_slices=worst)], [])))
    assert "no evaluation results" in page.unfolded
    assert "4.0% of the rows, target 5%" in page.unfolded


def test_the_dataset_that_fails_comes_first():
    body = render(report([dataset("a"), dataset("b")], [finding(name="b")]))
    assert body.index("**Dataset `b`") < body.index("**Dataset `a`")


def test_every_blocker_is_listed_somewhere():
    page = Page(render(report([dataset()], [finding(n=n) for n in range(40)])))
    assert "listed below: 35 errors" in page.unfolded
    assert "Remedy 39." in page.text


PIECES = [
    "`",
    "|",
    "\\",
    "\n",
    " ",
    "@ada",
    "#1",
    "<!--",
    "</details>",
    "<img src=x>",
    "[a](b)",
    "www.a.test",
    "*",
    ":+1:",
]


def hostile(text):
    names = [text, f"{text}2"]
    findings = [finding(level, name=name, text=text) for level in ("error", "warning") for name in [*names, None]]
    return Page(render(report([dataset(name, text=text) for name in names], findings, text)))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join))
@example("\\|")
@example("a\\")
def test_text_from_a_repository_changes_nothing_but_code_spans(text):
    page, plain = hostile(text), hostile("x")
    assert (page.opened, page.outside_code) == (plain.opened, plain.outside_code)


def test_even_text_that_was_not_marked_is_inert():
    page = Page(render_error("See @ada, https://a.test, WWW.a.test, a@b.test, <b>x</b>, [a](b), *c* and `d``e`."))
    assert page.opened.keys() == {"h3", "p", "code"}
    assert "@" not in page.outside_code


@pytest.mark.parametrize(
    ("datasets", "groups", "text"),
    [(1, 5000, "x"), (300, 30, "x"), (30, 30, "🙂|" * 400)],
    ids=["groups", "datasets", "names"],
)
def test_a_huge_report_is_cut_to_fit_with_nothing_left_open(datasets, groups, text):
    names = [f"{text}{n}" for n in range(datasets)]
    findings = [
        finding(level, name=name, text=text, n=n) for level in ("error", "warning") for name in names for n in range(30)
    ]
    body = render(report([dataset(name, groups, text) for name in names], findings, text))
    page = Page(body)
    assert len(body.encode()) < 65_000
    assert page.opened["details"] == page.closed["details"]
    assert all(words in page.unfolded for words in ("Failed", "Remedy 0", "Worst slices", "explains a rule"))


def test_a_pending_headline_says_what_is_awaited():
    pending = [finding("pending", rule) for rule in ("results", "approvals", "codeowners-approval")]
    assert "the merge waits for approvals and results (3 findings)" in render(report([dataset()], pending))
    assert "the merge waits for results (1 finding)" in render(report([dataset()], pending[:1]))
    assert "the merge waits for approvals (2 findings)" in render(report([dataset()], pending[1:]))


def test_a_fold_and_the_status_count_findings_and_not_their_groups():
    grouped = [finding("warning", "minimums", text=f"x{n}") for n in range(7)]
    assert "7 warnings</summary>" in render(report([dataset()], grouped))
    errors = [replace(warning, level="error") for warning in grouped]
    assert render_status(report([dataset()], errors)).startswith("7 errors block the merge: ")
