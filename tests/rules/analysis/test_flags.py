"""Flags exactly on their thresholds, and the ranking of the worst slices."""

import pytest

from builders import SOUND

ROWS = SOUND.rows


def teams(project, metrics, version="1.0.1", policy=None, **scores):
    """Checks results in which each team's rows have these records."""
    rows = [{"id": f"{team}{i}", "team": team} for team, records in scores.items() for i in range(len(records))]
    results = [{"id": f"{team}{i}", **record} for team, records in scores.items() for i, record in enumerate(records)]
    base = SOUND.but(rows=rows, manifest={"axes": {"team": {}}})
    return project.change(base, base.next(version), {"metrics": metrics, **(policy or {})}).check(results=results)


def ones(n, of, name="m", **more):
    return [{name: int(i < n), **more} for i in range(of)]


def test_a_slice_of_exactly_min_n_is_scored_tested_and_needs_every_score(project):
    metrics = {"m": {"fail_gap": 10}, "plain": {}}
    report = teams(project, metrics, a=ones(0, 5, plain=1), b=ones(4, 4, plain=1), c=ones(91, 91, plain=1))
    scored = report.dataset["slice_report"]
    assert report.subjects("disparate-impact") == {"team=a:m": "error"}
    assert (scored["family"]["tests"], scored["skipped_metrics"]) == (2, [])
    assert [found["insufficient_sample"] for found in scored["slices"]] == [[], ["m", "plain"], []]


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
    assert [found["value"] for found in worst] == ["de", "rare", "usual"]


def test_a_metric_without_a_failing_gap_is_ranked_as_if_it_were_10(project):
    metrics = {"plain": {}, "gated": {"fail_gap": 10.5}}
    a, b = ([{"plain": value, "gated": value}] * 10 for value in (0.7, 0.8))
    assert teams(project, metrics, a=a, b=b).dataset["worst_slices"][0]["metric"] == "plain"
