"""Every statistic, against SciPy, statsmodels, scikit-learn and fairlearn."""

import random
from collections import Counter
from itertools import combinations, permutations

import numpy
import pytest
from fairlearn.metrics import MetricFrame
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats as scipy_stats
from sklearn.metrics import accuracy_score, cohen_kappa_score, confusion_matrix
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from benchmarks.gates import SHAPES, fair_model_blocked, simulate
from builders import SOUND, edited
from govbot_rules.analysis import stats
from govbot_rules.analysis.agreement import agreement_of
from govbot_rules.analysis.permutation import PermutationTest
from govbot_rules.facts.scores import Sums

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")


def sums(values):
    return Sums(len(values), float(numpy.sum(values)), float(numpy.dot(values, values)))


def tallies(most):
    return st.integers(1, most).flatmap(lambda n: st.integers(0, n).map(lambda ones: Sums(n, ones, ones)))


TALLIES = tallies(12) | tallies(500) | tallies(1_000_000)
GRADES = st.lists(st.sampled_from([0, 0.25, 0.5, 1]) | st.integers(0, 1000).map(lambda n: n / 1000), min_size=2)


@given(TALLIES)
def test_wilson(counts):
    assert stats.wilson(counts) == approx(proportion_confint(counts.total, counts.n, method="wilson"), abs=1e-9)


@given(TALLIES, TALLIES, st.booleans())
@example(Sums(200_000, 173_800, 173_800), Sums(800_000, 696_200, 696_200), True)
@example(Sums(200_000, 173_800, 173_800), Sums(800_000, 696_200, 696_200), False)
@example(Sums(5, 0, 0), Sums(95, 0, 0), True)
@example(Sums(5, 5, 5), Sums(95, 95, 95), True)
def test_fisher(inside, rest, lower):
    table = [[inside.total, inside.n - inside.total], [rest.total, rest.n - rest.total]]
    expected = scipy_stats.fisher_exact(table, alternative="less" if lower else "greater").pvalue
    assert stats.fisher(inside, rest, lower=lower) == approx(expected, rel=1e-6, abs=1e-250)


def p_value(inside, rest, lower=True):
    return PermutationTest([*inside, *rest], lower=lower).p_value(sums(inside))


def permuted(inside, rest, lower=True):
    def total(inside, _, axis):
        return inside.sum(axis)

    side = "less" if lower else "greater"
    return scipy_stats.permutation_test((inside, rest), total, alternative=side, n_resamples=20_000, rng=1).pvalue


@settings(max_examples=40)
@given(GRADES, GRADES, st.booleans())
@example([0.1] * 7, [0.1] * 7, True)
@example([0.1] * 7, [0.3] * 7, True)
def test_the_permutation_test_against_every_draw(inside, rest, lower):
    inside, rest, sign = inside[:7], rest[:7], 1 if lower else -1
    as_bad = [sign * (sum(drawn) - sum(inside)) < 1e-9 for drawn in combinations(inside + rest, len(inside))]
    assert p_value(inside, rest, lower) == approx(numpy.mean(as_bad), abs=0.02)
    assert p_value(inside, rest, lower) == approx(p_value(inside[::-1], rest[::-1], lower), rel=1e-6)


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize(("n", "rows"), [(5, 100), (40, 5000), (900, 1_000_000), (3000, 9000), (600_000, 1_000_000)])
@pytest.mark.parametrize("share", [0.00002, 0.02, 0.65])
def test_scores_of_two_values_get_the_hypergeometric_tail(n, rows, share, lower):
    bad = max(2, round(share * rows))
    worse, better = (0.2, 0.7) if lower else (0.7, 0.2)
    test, drawn = (
        PermutationTest([worse] * bad + [better] * (rows - bad), lower=lower),
        scipy_stats.hypergeom(rows, bad, n),
    )
    for k in {min(n, bad, round(drawn.mean() + deviations * drawn.std())) for deviations in (0, 1, 3, 6, 12)}:
        exact, p = drawn.sf(k - 1), test.p_value(Sums(n, k * worse + (n - k) * better, 0))
        assert p == approx(exact, abs=0.03) and exact / 2 < p <= 3 * exact, k


@pytest.mark.parametrize("n", [30, 1200])
def test_skewed_scores_get_scipys_p_value_or_a_little_more(n):
    values = numpy.random.default_rng(2).beta(0.3, 1.5, 2500)
    inside, rest = values[:n] * 0.95, values[n:]
    assert -0.02 < p_value(inside, rest) - permuted(inside, rest) < 0.04


@pytest.mark.parametrize("n", [5, 50, 1500, 2990])
def test_the_worst_and_the_best_rows_of_all(n):
    values = numpy.sort(numpy.random.default_rng(3).random(3000))
    assert p_value(values[:n], values[n:]) < 1e-4
    assert p_value(values[:n], values[n:], lower=False) == approx(1)


@pytest.mark.parametrize("rare", [[0.5], [0, 0.5], [0, 0, 0.5, 0.5, 0.9]])
@pytest.mark.parametrize("n", [1500, 3000, 4500])
def test_a_few_poor_scores_in_a_large_slice_are_not_beyond_chance(rare, n):
    values = rare + [1] * (6000 - len(rare))
    for start in range(len(rare) + 1):
        inside, rest = values[start : start + n], values[:start] + values[start + n :]
        # At least the chance that the slice holds all of them.
        assert p_value(inside, rest) >= 0.9 * (n / 6000) ** len(rare)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [5, 20, 200])
def test_the_interval_covers_the_true_mean(shape, n):
    chance = random.Random(1)
    values = numpy.array([SHAPES[shape](chance) for _ in range(500 * n)], float)
    intervals = [stats.wilson(sums(sample)) for sample in values.reshape(500, n)]
    assert numpy.mean([0 <= low <= values.mean() <= high <= 1 for low, high in intervals]) > 0.92


def test_the_interval_of_equal_scores_has_width_and_that_of_many_scores_is_students():
    low, high = stats.wilson(sums([0.5] * 5))
    assert low < 0.3 < 0.7 < high
    values = numpy.random.default_rng(1).beta(8, 2, 100_000)
    expected = scipy_stats.t.interval(0.95, len(values) - 1, values.mean(), scipy_stats.sem(values))
    assert stats.wilson(sums(values)) == approx(expected, abs=3e-5)


@pytest.mark.parametrize("shape", ["bunched", "skewed"])
def test_the_significance_gate_spares_a_fair_model_with_graded_scores(shape):
    assert fair_model_blocked(shape, 100, runs=100) <= 8  # 5%, and the error of so few runs


@given(st.lists(st.sampled_from([0, 0.01, 1]) | st.floats(0, 1), min_size=1), st.sampled_from(["bonferroni", "holm"]))
def test_corrections(p_values, correction):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gc.collect", lambda: 0)  # statsmodels collects on every call, which takes most of the time
        expected = multipletests(p_values, method=correction)[1]
    assert stats.adjusted(p_values, correction) == approx(list(expected))


def ratings(answers):
    return st.integers(2, 5).flatmap(lambda raters: st.lists(st.tuples(*[st.sampled_from(answers)] * raters)))


def agreement(rows, raters=None):
    return agreement_of("label", [str(rater) for rater in range(raters or len(rows[0]))], Counter(rows))


def defined(value):
    return None if numpy.isnan(value) else approx(value, abs=1e-9)


def assert_pairs(rows):
    for pair in agreement(rows).pairs:
        both = [ratings for row in rows if all(ratings := [row[int(rater)] for rater in pair.raters])]
        assert pair.n == len(both)
        if not both:
            assert pair.raw is pair.kappa is None
            continue
        first, second = numpy.array(both).T
        assert (pair.raw, pair.kappa) == (
            approx(accuracy_score(first, second)),
            defined(cohen_kappa_score(first, second)),
        )
        table = confusion_matrix(first, second) / len(both)
        indices = [abs(table[0, 0] - table[1, 1]), abs(table[0, 1] - table[1, 0])] if len(table) == 2 else [None] * 2
        assert [pair.prevalence_index, pair.bias_index] == approx(indices)


def assert_fleiss_and_alpha(rows):
    found, expected = agreement(rows), fleiss_kappa(aggregate_raters(numpy.array(rows))[0])
    assert found.fleiss == defined(expected)
    # With no rating missing, the two differ only in whether chance draws with replacement.
    values = len(rows) * len(rows[0])
    assert found.alpha == defined(1 - (1 - expected) * (values - 1) / values)


@given(st.one_of(map(ratings, (["a", ""], ["a", "b", ""], ["a", "b", "c", ""]))).filter(bool))
def test_cohen_with_missing_ratings(rows):
    assert_pairs([row[:3] for row in rows])


@given(st.one_of(map(ratings, ("a", "ab", "aaab", "abcd"))).filter(bool))
def test_fleiss_and_alpha(rows):
    assert_fleiss_and_alpha(rows)


@given(ratings(["a", "b", "c", "", ""]))
def test_alpha_with_missing_ratings_follows_its_definition(rows):
    units = [rated for row in rows if len(rated := list(filter(None, row))) > 1]
    values = [answer for unit in units for answer in unit]
    differing = [sum(a != b for a, b in permutations(unit, 2)) for unit in units]
    within = sum(n / (len(unit) - 1) for n, unit in zip(differing, units, strict=True))
    anywhere = sum(a != b for a, b in permutations(values, 2))
    found = agreement(rows, len(rows[0]) if rows else 2)
    assert (found.items, found.classes) == (len(units), Counter(values))
    assert found.alpha == (approx(1 - (len(values) - 1) * within / anywhere) if anywhere else None)
    shares = [1 - n / (len(unit) * (len(unit) - 1)) for n, unit in zip(differing, units, strict=True)]
    assert found.raw == (approx(numpy.mean(shares)) if units else None)


def test_agreement_on_a_million_rows():
    chance = numpy.random.default_rng(1)
    first = chance.integers(1, 4, 1_000_000)
    second = numpy.where(chance.random(len(first)) < 0.7, first, chance.integers(1, 4, len(first)))
    found = agreement(list(zip(map(str, first.tolist()), map(str, second.tolist()), strict=True)))
    fleiss = fleiss_kappa((numpy.eye(3)[first - 1] + numpy.eye(3)[second - 1]).astype(int))
    assert (found.pairs[0].kappa, found.fleiss) == approx((cohen_kappa_score(first, second), fleiss))
    assert found.alpha == approx(1 - (1 - fleiss) * (1 - 1 / 2_000_000), abs=1e-12)


@pytest.mark.parametrize("grades", [(0, 1, 1, 1), (0.2, 0.5, 0.9, 1)], ids=["0 or 1", "graded"])
def test_a_check_reports_what_the_oracles_do(project, grades):
    chance, rows = random.Random(1), SOUND.rows
    scores = numpy.array([chance.choice(grades) for _ in rows], float)
    project.change(SOUND, SOUND.next("1.0.1", rows=edited(rows)), {"slices": {"correction": "holm"}})
    results = [{"id": row["id"], "label_accuracy": score} for row, score in zip(rows, scores, strict=True)]
    slices, p_values = project.check(results=results).dataset["slice_report"]["slices"], []
    for found in slices:
        groups = numpy.array([row[found["axis"]] for row in rows])
        frame = MetricFrame(
            metrics=lambda _, values: values.mean(), y_true=scores, y_pred=scores, sensitive_features=groups
        )
        assert found["metrics"]["label_accuracy"] == approx(frame.by_group[found["value"]])
        inside, rest = scores[groups == found["value"]], scores[groups != found["value"]]
        if 0 in grades:
            table = [[side.sum(), len(side) - side.sum()] for side in (inside, rest)]
            p_values.append(scipy_stats.fisher_exact(table, alternative="less").pvalue)
        else:
            p_values.append(permuted(inside, rest))
    evidence = [found["evidence"]["label_accuracy"] for found in slices]
    assert [entry["p"] for entry in evidence] == approx(p_values, abs=1e-9 if 0 in grades else 0.02)
    p_values = [entry["p"] for entry in evidence]
    assert [entry["p_adjusted"] for entry in evidence] == approx(list(multipletests(p_values, method="holm")[1]))


def test_the_significance_gate_spares_a_fair_model_and_still_catches_a_gap():
    small, large = simulate(100, runs=400), simulate(500, runs=100)
    assert small["significant", "blocked at major"] <= 5 < 70 < small["threshold", "blocked"]
    assert large["significant", "caught"] > 80


@pytest.mark.parametrize(("wrong", "levels"), [(4, {"notice"}), (5, set())])
def test_saturation(project, wrong, levels):
    results = [{"id": row["id"], "label_accuracy": i >= wrong, "hallucination": 1} for i, row in enumerate(SOUND.rows)]
    report = project.change(SOUND, SOUND.next("1.0.1", rows=edited(SOUND.rows))).check(results=results)
    assert (report.levels("saturation"), "hallucination" in report.says("saturation")) == (levels, False)
