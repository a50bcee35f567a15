"""Cases exactly on a boundary, and the level of each finding. One wrong operator in a rule fails one of these."""

import pytest
from pytest import approx

from builders import MANIFEST, SOUND, edited, files, jsonl
from govbot.pipeline.check import Request, check
from govbot.repo.repository import Repository
from govbot_rules.analysis.cells import thin_cells
from govbot_rules.config.manifest import Label, Manifest, Pairing
from govbot_rules.config.policy import Policy
from govbot_rules.config.settings import InvalidKey
from govbot_rules.core.dates import day_in
from govbot_rules.core.findings import Finding, verdict_of
from govbot_rules.core.globs import matches, selects
from govbot_rules.core.text import is_private
from govbot_rules.core.versions import step, version_in_title
from govbot_rules.facts.dataset import AxisFacts, Profile

ROWS = SOUND.rows
PATCH = SOUND.next("1.0.1", rows=edited(ROWS))


def teams(project, metrics, version="1.0.1", policy=None, **scores):
    """Checks results in which each team's rows have these records."""
    rows = [{"id": f"{team}{i}", "team": team} for team, own in scores.items() for i in range(len(own))]
    results = [{"id": f"{team}{i}", **record} for team, own in scores.items() for i, record in enumerate(own)]
    base = SOUND.but(rows=rows, manifest={"axes": {"team": {}}})
    return project.change(base, base.next(version), {"metrics": metrics, **(policy or {})}).check(results=results)


def ones(n, of, name="m", **more):
    return [{name: int(i < n), **more} for i in range(of)]


@pytest.mark.parametrize(
    "levels, verdict",
    [
        ([], "pass"),
        (["warning", "notice"], "pass"),
        (["pending", "warning"], "pending"),
        (["pending", "error"], "fail"),
    ],
)
def test_the_verdict(levels, verdict):
    assert verdict_of(Finding(rule="results", level=level, message="", fix="") for level in levels) == verdict


@pytest.mark.parametrize(
    "patterns, path, selected",
    [
        (["a/**"], "a", False),
        (["a/**"], "a/b/c", True),
        (["**/b"], "a/b", True),
        (["**/b/*"], "b", False),
        (["*", "!ab"], "ab", False),
        (["!x"], "a", False),
        (["ş/*"], "s\u0327/a", True),
        (["\u212a"], "K", True),
    ],
)
def test_globs(patterns, path, selected):
    assert selects(patterns, path) == selected
    assert not matches("*/*", "a")


@pytest.mark.parametrize(
    "given",
    [
        {"metrics": {"m": {"scale": [1, 1]}}},
        {"metrics": {"m": {"scale": [1, 5], "equals": "a"}}},
        {"reviews": {"roles": {"ml": ["@ada", "bo"]}}},
        {"datasets": ["a", "../b"]},
    ],
)
def test_an_incoherent_policy(given):
    with pytest.raises(InvalidKey):
        Policy.parse(given)


def test_what_a_manifest_means():
    def meaning(pairwise):
        return Manifest.parse({"axes": {"a": {"pairwise": pairwise}, "b": {}}}).meaning()["axes"]["a"]["pairwise"]

    assert [meaning(own) for own in (True, False, {"except": "b"})] == [True, False, {"except": ["b"]}]
    assert [Label.parse({"source": own, "raters": "a"}).human_raters for own in ("human", "model")] == [("a",), ()]


def test_versions():
    assert step("1.0.0", "1.0.0") == "none"
    titles = ["Dataset Card: a 1.2.3", "a 1.2.3", "Scores for Router 1.2.3", "Dataset Card 1.2.3 era"]
    assert [bool(version_in_title(own)) for own in titles] == [True, True, False, False]


@pytest.mark.parametrize(("owned", "needed"), [("support", 3), ("other", 2)])
def test_new_owners_need_only_their_own_datasets_quorum(project, owned, needed):
    project.save(SOUND.but(folder="datasets/other"))
    project.start(SOUND, {"overrides": {"support": {"reviews": {"major": {"count": 3}}}}})
    project.write({".github/CODEOWNERS": f"* @acme/data\n/datasets/{owned}/ @ada\n"})
    assert project.check().json["policy_approvals"]["needed"] == needed


@pytest.mark.parametrize(
    "base, head, tip, wanted",
    [
        (SOUND, PATCH, None, None),
        (SOUND, SOUND.next("2.0.0"), "1.5.0", None),
        (SOUND, PATCH.but(version="1.0.0"), None, "1.0.1"),
        (SOUND, PATCH.but(version="1.0.0"), "0.9.0", "1.0.1"),
        (SOUND, SOUND.but(version="0.5.0"), None, "1.0.0"),
        (None, SOUND, "1.2.0", "1.3.0"),
    ],
)
def test_the_next_version(project, base, head, tip, wanted):
    project.change(base, head)
    if tip:
        project.switch("main").save(SOUND.but(version=tip)).commit().switch("change")
    assert project.check().dataset["bump"]["next_version"] == wanted


@pytest.mark.parametrize(
    "base, head, kinds",
    [
        ({"id": "id"}, {"id": ["id", "text"]}, {"id-changed"}),
        ({"id": "id"}, {"id": "text", "pair_similar": 70}, {"id-changed", "manifest-changed"}),
        ({"pair_similar": 70}, {"pair_similar": 70, "id": "id"}, {"manifest-changed"}),
        (
            {"axes": {"channel": {}}},
            {"axes": {"channel": {"optional": True}, "label": {}}},
            {"axis-added", "manifest-changed"},
        ),
        (
            {"axes": {"channel": {}, "label": {}}},
            {"axes": {"channel": {}}, "pair_similar": 70},
            {"axis-removed", "manifest-changed"},
        ),
        (
            {"axes": {"channel": {}}},
            {"axes": {"channel": {"title": "Medium"}, "label": {}}},
            {"axis-added", "manifest-changed"},
        ),
    ],
)
def test_a_manifests_change_has_each_kind_that_applies(project, base, head, kinds):
    assert project.change(SOUND.but(manifest=base), SOUND.but(manifest=head)).check().kinds == kinds


@pytest.mark.parametrize("old, new, changed", [({}, {}, False), ({"id": "id"}, {"id": "text"}, True)])
def test_the_first_rows_change_the_id_only_if_it_is_declared_anew(project, old, new, changed):
    report = project.change(files({"a.jsonl": ""}, **old), files({"a.jsonl": jsonl(ROWS)}, **new)).check()
    assert ("id-changed" in report.kinds) == changed


def test_a_third_of_the_rows_is_not_many(project):
    rows = [row | {"text": "new"} for row in ROWS[:66]] + ROWS[66:]
    assert project.change(SOUND, SOUND.but(rows=rows)).check().kinds == {"rows-modified"}


def test_an_empty_group_has_cells_unless_its_target_is_0(project):
    rows = [row | {"tone": "calm" if i > 1 else "rare"} for i, row in enumerate(ROWS)]
    axes = {"channel": {}, "tone": {"targets": {"calm": 99, "empty": 1, "none": 0, "rare": 0}}}
    report = project.change(None, SOUND.but(rows=rows, manifest={"axes": axes})).check()
    assert {cell["groups"]["tone"] for cell in report.dataset["pairwise"]} == {"empty", "rare"}
    assert report.of("representation") == []


def test_the_counts_of_a_dataset(project):
    head = SOUND.but(rows=edited(ROWS, channel=None), manifest={"axes": {"channel": {"optional": True}, "label": {}}})
    dataset = project.change(None, head).check().dataset
    assert dataset["rows"] == {"base": 0, "head": 200, "added": 200, "removed": 0, "modified": 0}
    assert (dataset["without_value"], dataset["compared_with"]) == ({"channel": 1}, None)


@pytest.mark.parametrize("summary, findings", [("Done (#7).", []), ("Done (#71).", [("changelog-entry", "warning")])])
def test_the_entry_links_its_pull_request(project, summary, findings):
    project.change(SOUND, SOUND.next("1.0.1", summary))
    report = check(Repository(project.path), Request(pull_request=7))
    assert [(own.rule, own.level) for own in report.findings] == findings


def test_an_entry_that_the_base_has_for_a_coming_version_may_be_reworded(project):
    base = SOUND.but(changelog=f"- v1.0.1 (2026-04-01): Planned.\n{SOUND.changelog}")
    assert project.change(base, PATCH).check().findings == set()
    assert project.save(base.card_with("First release", "Launch")).check().levels("changelog-history") == {"warning"}


def test_a_table_line_for_an_axis_that_is_gone(project):
    head = PATCH.card_with("| channel | chat", "| tone | calm | | 9 | | |\n| channel | chat")
    head = head.but(manifest={**MANIFEST, "axes": MANIFEST["axes"] | {"label": {}}})
    assert "line" in project.change(None, head).check().says("card-figures")


WARNED = ["label-agreement", "label-balance", "degenerate-rater", "label-provenance", "contamination", "duplicate-rows"]
WARNED += ["personal-data", "row-schema", "minimums"]


@pytest.mark.parametrize("chosen", [None, "error"])
def test_the_policy_can_raise_each_warning(project, chosen):
    story = "one two three four five six seven eight nine ten"
    rows = [{"id": i, "text": "same", "ada": "y" if i % 20 else "n", "judge": "y", "note": "x"} for i in range(40)]
    labels = {"ada": {"source": "model", "raters": ["ada", "judge"], "humans": "ada"}, "judge": {"source": "rule"}}
    base = files({"a.jsonl": jsonl(rows)}, labels=labels, text="text", held_out_from="train.txt")
    rows = edited(edited(rows, text=story, note=None), 1, text="Write to ada@example.com")
    head = base.but(extra={"rows.jsonl": None, "a.jsonl": jsonl(rows)})
    policy = {"rules": dict.fromkeys(WARNED, chosen)} if chosen else None
    report = project.change(base, head, policy, {"train.txt": story.replace("ten", "zero")}).check()
    assert {rule: report.levels(rule) for rule in WARNED} == {rule: {chosen or "warning"} for rule in WARNED}
    (pair,) = report.dataset["agreement"][0]["pairs"]
    assert (pair["prevalence_index"], pair["bias_index"]) == approx((0.95, 0.05))


def test_the_policy_cannot_raise_a_notice_about_old_results(project):
    old = {"slice-report.json": {"dataset_version": "1.0.0", "aggregate": {}, "slices": []}}
    report = project.change(SOUND.but(extra=old), PATCH.but(extra=old), {"rules": {"results": "error"}}).check()
    assert report.findings == {("results", "notice")}


def test_a_slice_of_exactly_min_n_is_scored_tested_and_needs_every_score(project):
    metrics = {"m": {"fail_gap": 10}, "plain": {}}
    report = teams(project, metrics, a=ones(0, 5, plain=1), b=ones(4, 4, plain=1), c=ones(91, 91, plain=1))
    scored = report.dataset["slice_report"]
    assert report.subjects("disparate-impact") == {"team=a:m": "error"}
    assert (scored["family"]["tests"], scored["skipped_metrics"]) == (2, [])
    assert [own["insufficient_sample"] for own in scored["slices"]] == [[], ["m", "plain"], []]


def test_a_slice_of_exactly_min_n_that_lacks_a_score(project):
    short = [{"m": None, "plain": 1}, *ones(4, 4)]
    report = teams(project, {"m": {"fail_gap": 10}, "plain": {}}, a=short, b=ones(40, 50))
    assert report.levels("results") == {"warning"}


@pytest.mark.parametrize("a, b, flags", [(0, 1, {"team=b:m": "warning"}), (0, 0, {})])
def test_any_value_above_the_rests_zero(project, a, b, flags):
    metrics = {"m": {"better": "lower", "fail_ratio": 5}}
    assert teams(project, metrics, a=ones(a, 50), b=ones(b, 50)).subjects("disparate-impact") == flags


def test_under_half_of_the_examples_are_not_compared_with_the_rest(project):
    report = teams(project, {"m": {"fail_gap": 10}}, a=ones(35, 40), b=ones(30, 30), c=ones(30, 30))
    assert report.of("disparate-impact") == []


def test_a_gap_just_under_the_threshold(project):
    report = teams(project, {"m": {"fail_gap": 50.2}}, a=ones(0, 5), b=ones(3, 5), c=ones(4, 4))
    assert (report.of("disparate-impact"), report.dataset["worst_slices"][0]["gap"]) == ([], 50)


def test_a_p_value_exactly_on_alpha_is_confirmed(project):
    """One way in 20 to get no one of three among six, and two tests."""
    policy = {"slices": {"min_n": 3, "alpha": 0.1, "gate": "significant"}}
    report = teams(project, {"m": {"fail_gap": 10}}, policy=policy, a=ones(0, 3), b=ones(3, 3))
    assert report.subjects("disparate-impact") == {"team=a:m": "error"}


@pytest.mark.parametrize("fail_gap, first", [(19.9, "gap"), (20.1, "ratio"), (None, "gap")])
def test_scores_put_gaps_and_ratios_on_one_scale(project, fail_gap, first):
    """Team a is 10 points behind on one metric, and at twice the aggregate, half the way to failing, on the other."""
    metrics = {"gap": {"fail_gap": fail_gap}, "ratio": {"better": "lower", "fail_ratio": 3}}
    a, b = ([{"gap": gap, "ratio": ratio}] * 10 for gap, ratio in ((0.7, 0.2), (0.85, 0.05)))
    report = teams(project, metrics, a=a, b=b, c=b)
    assert (report.dataset["worst_slices"][0]["value"], report.dataset["worst_slices"][0]["metric"]) == ("a", first)


def test_groups_below_target_come_first_then_those_without_one_then_the_rest(project):
    rows = [row | {"tone": "rare" if i < 1 else "usual"} for i, row in enumerate(ROWS)]
    axes = {"language": {"targets": {"en": 49.5, "tr": 25, "de": 25.5}}, "tone": {"groups": ["rare", "usual"]}}
    worst = project.change(None, SOUND.but(rows=rows, manifest={"axes": axes})).check().dataset["worst_slices"]
    assert [own["value"] for own in worst] == ["de", "rare", "usual"]


def test_a_metric_without_a_failing_gap_is_ranked_as_if_it_were_10(project):
    metrics = {"plain": {}, "gated": {"fail_gap": 10.5}}
    a, b = ([{"plain": value, "gated": value}] * 10 for value in (0.7, 0.8))
    assert teams(project, metrics, a=a, b=b).dataset["worst_slices"][0]["metric"] == "plain"


def test_a_missing_required_owner_is_an_error(project):
    report = project.change(SOUND, PATCH, {"codeowners": {"required": ["@ada"]}}).check()
    assert report.findings == {("codeowners-coverage", "error")}


@pytest.mark.parametrize("minority, levels", [(20, set()), (19, {"warning"})])
def test_a_minority_class_exactly_on_its_minimum(project, minority, levels):
    rows = [{"ada": "n" if i < minority else "y"} for i in range(200 - (20 - minority) * 9)]
    head = files({"a.jsonl": jsonl(rows)}, labels={"ada": {"raters": "ada"}})
    assert project.change(None, head).check().levels("label-balance") == levels


def test_what_is_private_and_which_day_counts():
    assert [is_private(own) for own in ("x" * 64, "x" * 65, "a@b.co", "@ada")] == [False, True, True, False]
    assert str(day_in("made 2024-01-01, updated 2026-03-01")) == "2026-03-01"


def test_a_small_surplus_that_the_base_had_is_an_existing_gap(project):
    rows = edited(ROWS, 1, channel="chat")
    policy = {"existing_gaps": "warn", "representation": {"warn": 0.1, "document": 0.2}}
    report = project.change(SOUND.but(rows=rows), SOUND.next("1.1.0", rows=edited(rows)), policy).check()
    assert report.subjects("representation") == {"channel=chat": "warning", "channel=voice": "warning"}


def test_a_new_group_starts_from_no_share(project):
    base = SOUND.but(manifest={"axes": {"label": {}}})
    rows = [row | {"label": "new"} for row in ROWS[:3]] + ROWS[3:]
    assert "shares-shifted" in project.change(base, base.but(rows=rows)).check().kinds


def test_a_line_for_an_unknown_axis_counts_even_with_only_a_target(project):
    head = PATCH.card_with("| channel | chat", "| region | north | 10 | | | |\n| channel | chat")
    assert project.change(SOUND, head).check().levels("card-figures") == {"warning"}


@pytest.mark.parametrize(
    ("groups", "most_thin", "listed"),
    [(200, None, True), (201, None, False), (1000, 10**7, True), (1001, 10**7, False)],
)
def test_exactly_the_most_cells_are_checked(monkeypatch, groups, most_thin, listed):
    if most_thin:
        monkeypatch.setattr("govbot_rules.analysis.cells.MOST_THIN_CELLS", most_thin)

    def axis(name, n):
        shape = {"title": None, "targets": {}, "valued": 0, "closed": True, "multi": False, "stray": False}
        return AxisFacts(name=name, counts=dict.fromkeys(map(str, range(n)), 0), pairing=Pairing(), column=[], **shape)

    profile = Profile(rows=0, id=(), axes={"a": axis("a", 1000), "b": axis("b", groups)}, sizes=[], faults={})
    assert (thin_cells(profile, Policy.parse({}).pairwise) is not None) == listed


def test_one_of_the_new_entries_may_link_the_pull_request(project):
    head = PATCH.but(changelog=f"- v1.0.1 (2026-04-01): Relabelled a row (#7).\n{PATCH.changelog}")
    repository = Repository(project.change(SOUND, head).path)
    found = [[own.rule for own in check(repository, Request(pull_request=n)).findings] for n in (7, 8)]
    assert found == [[], ["changelog-entry"]]
