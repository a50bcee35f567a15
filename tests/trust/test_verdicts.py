import pytest
from pytest import approx
from scipy.stats import binomtest

from builders import files, jsonl, table
from govbot_rules.analysis.judges import Verdicts, preferences_of

LABEL = {"source": "model", "raters": ["bot", "ada"], "humans": ["ada"], "compares": {"A": "one", "B": "two"}}
ALONE = {"raters": ["bot"], "humans": [], "swapped": {"bot": "again"}}
OWN = {"written_by": {"B": "by_two", "A": "by_one"}, "models": {"bot": "Large"}}


def rows_of(**columns):
    """The first answer is the longer in two of each four rows, and the judge's own in four of each eight."""
    return [
        {"id": n, "one": "x" * (9 if n % 4 < 2 else 1), "two": "xxxx"}
        | dict(zip(("by_one", "by_two"), ("large", "small")[:: 1 if n % 8 < 4 else -1], strict=True))
        | dict(zip(columns, verdicts, strict=True))
        for n, verdicts in enumerate(zip(*columns.values(), strict=True))
    ]


def judge(project, label=None, more=None, **columns):
    content = {"rows.jsonl": jsonl(rows_of(**columns))} | (more or {})
    return project.change(None, files(content, labels={"bot": LABEL | (label or {})})).check()


def warned(report):
    assert not report.says("dataset-readable")
    return set(report.subjects("judge-bias"))


def bias(report):
    return report.dataset["agreement"][0]["bias"][0]


@pytest.mark.parametrize(
    ("bot", "ada", "found"),
    [
        ("AB" * 40, "AB" * 40, set()),
        ("AA" * 40, "AB" * 40, {"bot:position"}),
        ("BB" * 40, "AB" * 40, {"bot:position"}),
        ("AABB" * 20, "AB" * 40, {"bot:length"}),
        ("AAAABBBB" * 10, "AB" * 40, {"bot:self"}),
        ("AAAABBBB" * 10, "AAAABBBB" * 10, set()),  # its own model's answers are the better ones
        ("AA" * 4, "AB" * 4, set()),  # too few to tell
        ("A" * 20 + "AB" * 40, "AB" * 50, {"bot:position"}),  # 10 points
        ("A" * 18 + "AB" * 41, "AB" * 50, set()),
        ("AB" * 20 + "A" * 60, "AB" * 20 + " " * 60, set()),  # only the rows that people rated
    ],
)
def test_a_machine_is_held_to_the_humans(project, bot, ada, found):
    assert warned(judge(project, OWN, bot=bot, ada=ada)) == found


def test_ties_and_blanks(project):
    report = judge(project, OWN | ALONE, bot=["a", "A", "B", "tie", "tie", ""], again=["B", "A", "", "tie", "A", "A"])
    assert bias(report) == approx({"rater": "bot", "first": 2 / 3, "longer": 1, "own": 2 / 3, "consistent": 0.5})


@pytest.mark.parametrize(("again", "found"), [("B" * 40, set()), ("AB" * 20, {"bot:position"})])
def test_without_humans_both_orders_are_held_to_a_half(project, again, found):
    assert warned(judge(project, ALONE, bot="A" * 40, again=again)) == found


def test_numbered_verdicts_in_a_ratings_file(project):
    ratings = table([{"id": n, "bot": "1.0", "again": 1} for n in range(20)])
    label = ALONE | {"compares": {1: "one", 2: "two"}, "file": "ratings.csv"}
    report = judge(project, label, {"ratings.csv": ratings}, topic="t" * 20)
    assert (warned(report), bias(report)["consistent"]) == ({"bot:position"}, 0)


@pytest.mark.parametrize(
    ("label", "said"),
    [
        ({"compares": {"A": "one"}}, "two verdicts"),
        ({"compares": {"A": "one", "B": "three"}}, "`three`"),
        ({"compares": {"left": "one", "right": "two"}}, "which no rater gives"),
        ({"swapped": {"bot": "missing"}}, "`labels.bot.swapped` names `missing`"),
        ({"swapped": {"other": "ada"}}, "`other` is not one of `raters`"),
        ({"models": {"bot": "large"}}, "needs `written_by`"),
        ({"written_by": {"A": "by_one"}}, "same verdicts"),
        ({"compares": {}, "swapped": {"bot": "ada"}}, "needs `compares`"),
    ],
)
def test_a_mistake_in_the_manifest_is_named(project, label, said):
    assert said in judge(project, label, bot="AB", ada="AB").says("dataset-readable")


@pytest.mark.parametrize(("more", "fewer"), [(15, 4), (4, 15), (6, 0), (5, 5)])
def test_the_p_value_is_mcnemars(more, fewer):
    bot, ada = [1] * more + [-1] * fewer + [1] * 9, [-1] * more + [1] * fewer + [1] * 9
    (found,) = preferences_of("winner", "bot", ["ada"], Verdicts({"bot": bot, "ada": ada}, {}, [0] * len(bot), {}))
    assert found.p == approx(binomtest(more, more + fewer).pvalue)


def test_rankings_keep_their_order(project):
    report = judge(project, {"compares": {}}, bot=[["x", "y"], ["y", "x"]] * 4, ada=[["x", "y"]] * 8)
    assert report.dataset["agreement"][0]["raw"] == 0.5


def test_every_output_shows_the_shares(project):
    judge(project, bot="AAAB" * 4, ada="AB" * 8)
    page = project.path.with_name("audit.html")
    project.run("audit", "--html", page)
    outputs = [project.run("check", "--format", name).stdout for name in ("text", "markdown")]
    assert all("75.0% for the first answer" in output for output in [*outputs, page.read_text()])


def test_dropping_compares_loosens_the_manifest(project):
    content = {"rows.jsonl": jsonl(rows_of(bot="AB", ada="AB"))}
    base, head = (files(content, labels={"bot": LABEL | label}) for label in ({}, {"compares": {}}))
    assert "`compares`" in project.change(base, head).check().says("manifest-loosened")


@pytest.mark.parametrize("model", ["larg", "Large"])
def test_a_model_that_wrote_no_answer_is_pointed_out_with_the_authors(project, model):
    report = judge(project, OWN | {"models": {"bot": model}}, bot="AB" * 8, ada="AB" * 8)
    assert ("`labels.bot.models.bot`" in report.notes and "`large`" in report.notes) == (model == "larg")
    assert (bias(report)["own"] is None) == (model == "larg")
