"""The head's scores against the base's: the split of a move, `regression`, `score-inflation` and existing gaps."""

import random

import pytest
from pytest import approx
from scipy.stats import binomtest

import govbot
from builders import FOLDER, MANIFEST, SOUND, dropping, edited, jsonl, sentence, table
from govbot_rules.analysis.stats import sign_flip
from govbot_rules.facts.scores import Sums

ROWS = SOUND.rows
IDS = [row["id"] for row in ROWS]
TURKISH = [row["id"] for row in ROWS if row["language"] == "tr"]
EVEN = set(IDS[::11])
UNEVEN = set(TURKISH[:15]) | set(IDS[:40:8])  # `tr` has 70%, against 90%
FLAG = "language=tr:label_accuracy"
EFFECTS = "removed", "model", "edited", "added"
PARTS = "train", "test"
OPEN = MANIFEST | {"axes": {"language": {}, "channel": {}}}


def marks(failing, rows=ROWS):
    return [{"id": row["id"], "label_accuracy": int(row["id"] not in failing)} for row in rows]


def scored(dataset, results):
    return dataset.but(extra=dataset.extra | {"results.jsonl": jsonl(results)})


def without(ids):
    return [row for row in ROWS if row["id"] not in ids]


def release(rows, base=SOUND, **changes):
    return base.next("1.1.0", "Reason: they were unclear.", rows=rows, **changes)


def move(report, metric="label_accuracy"):
    return report.dataset["comparison"]["metrics"][metric]


def in_parts(dataset):
    """The same rows in two parts that share their ids."""
    parts = {
        name: [row | {"id": row["id"][2:]} for row in dataset.rows if (row["id"][1] == "0") == (name == "train")]
        for name in PARTS
    }
    return dataset.but(extra={"rows.jsonl": None} | {f"{name}.jsonl": jsonl(rows) for name, rows in parts.items()})


SHAPES = {
    "plain": lambda head: head,
    "reordered": lambda head: head.but(rows=head.rows[::-1]),
    "renamed": lambda head: head.but(folder="datasets/helpdesk"),
    "as csv": lambda head: head.but(extra={"rows.jsonl": None, "rows.csv": table(head.rows)}),
    "new field": lambda head: head.but(rows=[row | {"source": "web"} for row in head.rows[::-1]]),
    "new axis": lambda head: head.but(manifest=MANIFEST | {"axes": MANIFEST["axes"] | {"label": {}}}),
    "parts": in_parts,
    "in shards": lambda head: head.but(
        extra={"rows.jsonl": None} | {f"{n}.jsonl": jsonl(head.rows[n::3]) for n in range(3)}
    ),
    "renamed id": lambda head: head.but(
        rows=[{"key": row["id"]} | row for row in head.rows[::-1]], manifest=MANIFEST | {"id": "key"}
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(2))
def test_the_effects_are_the_steps_between_means(project, shape, seed):
    chance = random.Random(seed)
    removed, reworded = (set(chance.sample(IDS, 15)) for _ in range(2))
    rows = [row | {"text": "Other " + row["text"]} if row["id"] in reworded else row for row in without(removed)]
    rows.insert(50, ROWS[0] | {"id": "r1xx", "text": "New"})
    old, new = ({row["id"]: chance.randrange(5) / 4 for row in side} for side in (ROWS, rows))

    def results(scores):
        def key(id_):
            return {"id": id_[2:], "part": PARTS[int(id_[1])]} if shape == "parts" else {"id": id_, "key": id_}

        # Each row twice, around its score.
        return [
            key(id_) | {"label_accuracy": score**2 if n else 2 * score - score**2}
            for n in (0, 1)
            for id_, score in scores.items()
        ]

    base = in_parts(SOUND) if shape == "parts" else SOUND
    project.change(scored(base, results(old)), scored(SHAPES[shape](release(rows)), results(new)))
    kept = {id_: score for id_, score in old.items() if id_ not in removed}
    unchanged = kept.keys() - reworded
    steps = [old, kept, kept | {id_: new[id_] for id_ in unchanged}, {id_: new[id_] for id_ in kept}, new]
    means = [100 * sum(step.values()) / len(step) for step in steps]
    found = move(project.check())
    assert [found[effect] for effect in EFFECTS] == approx([means[n + 1] - means[n] for n in range(4)], abs=1e-6)
    assert found["gained"] == sum(new[id_] > old[id_] for id_ in unchanged)
    assert found["lost"] == sum(new[id_] < old[id_] for id_ in unchanged)


def test_scores_follow_moved_files_that_share_their_ids(project):
    def version(dataset, easy, hard, removed=0):
        rows = {easy: ROWS[:100], hard: ROWS[100:]}
        rows = {f"{name}.jsonl": [row | {"id": row["id"][2:]} for row in part] for name, part in rows.items()}
        del rows[f"{hard}.jsonl"][:removed]
        results = [
            {"id": row["id"], "part": name, "label_accuracy": int(name == f"{easy}.jsonl")}
            for name, part in rows.items()
            for row in part
        ]
        extra = {"rows.jsonl": None} | {name: jsonl(part) for name, part in rows.items()}
        return scored(dataset.but(manifest=MANIFEST | {"parts": "$path"}, extra=extra), results)

    report = project.change(version(SOUND, "a", "b"), version(release(ROWS), "z", "y", removed=5)).check()
    assert [move(report)[effect] for effect in EFFECTS] == approx([100 * (100 / 195 - 0.5), 0, 0, 0])
    assert move(report)["gained"] == 0


def test_calibration_is_split_too(project):
    def results(rows):
        return [result | {"confidence": 0.95} for result in marks(EVEN, rows)]

    project.change(scored(SOUND, results(ROWS)), scored(release(without(EVEN)), results(without(EVEN))))
    found = move(project.check(), "confidence_calibration")
    assert (found["base"], found["head"], found["removed"], found["model"]) == approx((0.045, 0.05, 0.5, 0))


def test_a_row_without_an_id_is_in_no_figure(project):
    base = SOUND.but(rows=[*dropping(ROWS[:3], "id"), *ROWS[3:]])
    project.change(scored(base, marks(EVEN, ROWS[3:])), release(base.rows[1:], base))
    found = move(project.check(results=marks(set(), ROWS[3:])))
    assert [found[effect] for effect in EFFECTS] == approx([0, 100 * 18 / 197, 0, 0])


def test_finished_reports_give_only_the_two_ends(project):
    project.start().run("slices", "--results", write(project, marks(EVEN)))
    project.commit().git("branch", "--force", "main")
    assert move(project.check(results=marks(set()))) == approx({"base": 0.905, "head": 1})


def write(project, results):
    (path := project.path.with_name("other.jsonl")).write_text(jsonl(results))
    return path


@pytest.mark.parametrize(
    "content, why", [(None, "does not exist"), ("{oops\n", "line 1"), ('{"id": "x"}\n', "No result")]
)
def test_base_results_that_cannot_be_used_never_block(project, tmp_path, content, why):
    if content:
        (tmp_path / "old.jsonl").write_text(content)
    project.change(SOUND, SOUND.next("1.0.1", rows=edited(ROWS)))
    report = project.check("--base-results", tmp_path / "old.jsonl", results=marks(EVEN))
    assert (report.verdict, report.dataset["comparison"], why in report.notes) == ("pass", None, True)


@pytest.mark.parametrize("name", ["support", "helpdesk"])
def test_the_api_takes_base_results_under_either_name_of_a_renamed_dataset(project, name):
    project.change(SOUND, scored(SOUND.but(folder="datasets/helpdesk"), marks(set())))
    (dataset,) = govbot.check(project.path, base_results={name: write(project, marks(EVEN))}).datasets
    assert dataset.comparison.metrics["label_accuracy"].gained == len(EVEN)


def test_the_first_screen_has_the_split_and_the_bases_slices(project):
    project.change(scored(SOUND, marks(UNEVEN)), scored(release(without(IDS[:1])), marks(UNEVEN - {IDS[8]}, ROWS[1:])))
    for output in "text", "markdown":
        shown = project.run("check", "--format", output).stdout.partition("<details>")[0]
        assert "90.0% → 91.0%: +0.5 from the model, +0.5 from the rows (removed +0.5)" in shown
        assert any("language=tr" in line and line.count("70.0%") == 2 for line in shown.splitlines())


def test_failures_cannot_go_with_the_results_that_show_them(project):
    report = project.change(scored(SOUND, marks(UNEVEN)), release(without(TURKISH[:15]))).check()
    assert report.subjects("score-inflation") == {FLAG: "error"}
    assert "15 of the 15 removed rows were failures" in report.says("score-inflation")


def test_harmless_edits_do_not_hide_removed_failures(project):
    rows = [row | {"text": row["text"] + "."} if row["id"] not in UNEVEN else row for row in without(TURKISH[:15])]
    assert project.change(scored(SOUND, marks(UNEVEN)), release(rows)).check().subjects("score-inflation") == {
        FLAG: "error"
    }


@pytest.mark.parametrize(
    "ids, change, found",
    [
        (TURKISH[:15], {"language": "en"}, {FLAG: "error"}),
        (TURKISH[:15], {"text": "Easier"}, {"label_accuracy": "warning"}),
        (TURKISH, {"language": "turkish"}, {}),
        (TURKISH[15:20], {"language": "en"}, {}),
    ],
    ids=["failures moved", "failures edited", "group renamed", "others moved"],
)
def test_edits_and_moves(project, ids, change, found):
    base = scored(SOUND.but(manifest=OPEN), marks(UNEVEN))
    rows = [row | change if row["id"] in ids else row for row in ROWS]
    assert project.change(base, release(rows, base)).check().subjects("score-inflation") == found


@pytest.mark.parametrize("ids", [IDS, [f"new-{id_}" for id_ in IDS]], ids=["numbered again", "all new"])
@pytest.mark.parametrize(
    "removed, found", [(TURKISH[:15], {FLAG: "error"}), (IDS[1:4], {})], ids=["failures", "others"]
)
def test_new_ids_do_not_hide_which_rows_were_removed(project, ids, removed, found):
    rows = [row | {"id": id_} for row, id_ in zip(without(removed), ids, strict=False)]
    assert project.change(scored(SOUND, marks(UNEVEN)), release(rows)).check().subjects("score-inflation") == found


def test_rows_that_only_their_ids_tell_apart_are_not_followed(project):
    base = scored(SOUND.but(rows=[row | {"text": "See the picture."} for row in ROWS]), marks(UNEVEN))
    rows = [row | {"id": f"new-{row['id']}"} if row["id"] in TURKISH[:15] else row for row in base.rows]
    assert "15 of the 15 removed rows" in project.change(base, release(rows, base)).check().says("score-inflation")


@pytest.mark.parametrize("axes", [{}, {"locale": {"field": "language"}}], ids=["dropped", "renamed"])
@pytest.mark.parametrize(
    "removed, found",
    [(TURKISH[:15], {FLAG: "error"}), (IDS[:40:8], {"label_accuracy": "warning"})],
    ids=["its", "others"],
)
def test_a_flag_is_cleared_by_removing_its_failures_although_its_axis_goes(project, axes, removed, found):
    base = scored(SOUND.but(manifest=OPEN), marks(UNEVEN))
    head = release(without(removed), base, manifest=OPEN | {"axes": {"channel": {}} | axes})
    assert project.change(base, head).check().subjects("score-inflation") == found


def test_editing_failures_out_of_where_is_as_good_as_removing_them(project):
    base = scored(SOUND, marks(UNEVEN))
    rows = [row | {"label": "skip"} if row["id"] in TURKISH[:15] else row for row in ROWS]
    policy = {"metrics": {"label_accuracy": {"fail_gap": 10, "where": {"label": ["refund", "other"]}}}}
    assert project.change(base, release(rows, base), policy).check().subjects("score-inflation") == {FLAG: "error"}


@pytest.mark.parametrize("level, verdict", [(None, "pass"), ("error", "fail")])
def test_a_lower_is_better_metric_regresses_upwards_on_an_unchanged_dataset(project, level, verdict):
    def results(failing):
        return [{"id": id_, "hallucination": int(id_ in failing)} for id_ in IDS]

    project.start(scored(SOUND, results(EVEN)), {"rules": {"regression": level} if level else {}})
    assert not project.check(results=results(set())).of("regression")
    report = project.check(results=results(EVEN | set(IDS[::3])))
    assert (report.subjects("regression")["hallucination"], report.verdict) == (level or "warning", verdict)


@pytest.mark.parametrize("fall, found", [(0.04, False), (0.06, True)])
def test_a_sure_fall_of_graded_scores_must_reach_the_threshold(project, fall, found):
    project.start(scored(SOUND, [{"id": id_, "label_accuracy": 0.8} for id_ in IDS]))
    results = [{"id": id_, "label_accuracy": 0.8 - fall + (n % 5 - 2) / 20} for n, id_ in enumerate(IDS)]
    assert ("label_accuracy" in project.check(results=results).subjects("regression")) == found


@pytest.mark.parametrize("gained, lost", [(0, 5), (3, 12), (40, 41), (4800, 5000)])
def test_the_paired_test_is_the_sign_test(gained, lost):
    p = sign_flip(Sums(10_000, gained - lost, gained + lost), gained, lost)
    assert p == approx(binomtest(gained, gained + lost, alternative="less").pvalue)


@pytest.mark.parametrize(
    "failing, gaps, level",
    [
        (set(TURKISH[:15]), "warn", "warning"),
        (set(TURKISH[:15]), "fail", "error"),
        (UNEVEN | {TURKISH[20]}, "warn", "error"),
    ],
    ids=["only the others improved", "by default", "deeper"],
)
def test_a_flag_as_an_existing_gap(project, failing, gaps, level):
    project.start(scored(SOUND, marks(UNEVEN)), {"existing_gaps": gaps})
    assert project.check(results=marks(failing)).subjects("disparate-impact")[FLAG] == level


def test_the_audit_page_charts_each_version_and_marks_changed_rows(project, tmp_path):
    project.start(scored(SOUND, marks(UNEVEN)))
    project.write({f"{FOLDER}/results.jsonl": jsonl(marks(EVEN))}).commit()
    project.write({f"{FOLDER}/notes.txt": "No score moved.\n"}).commit()
    project.save(scored(release(without(EVEN)), marks(EVEN, without(EVEN)))).commit()
    project.run("audit", "--html", tmp_path / "audit.html")
    page = (tmp_path / "audit.html").read_text()
    titles = [piece.partition("</title>")[0] for piece in page.split("<title>")[2:]]
    assert titles == ["1.0.0: 90.0%", "1.0.0: 90.5%", "1.1.0: 100.0%, rows changed"]


def test_rows_are_followed_through_a_change_of_id(project):
    head = SOUND.but(rows=ROWS[::-1], manifest=MANIFEST | {"id": ["id", "language"]})
    results = [row | result for row, result in zip(ROWS, marks(EVEN), strict=True)]
    found = move(project.change(scored(SOUND, marks(EVEN)), head).check(results=results))
    assert (found["gained"], found["lost"], found["removed"], found["added"]) == (0, 0, 0, 0)


def test_rows_without_an_id_are_followed_by_their_text(project):
    def version(dataset, rows, failing):
        results = [{"text": row["text"], "label_accuracy": int(row["id"] not in failing)} for row in rows]
        manifest = {"text": ["text"], "axes": MANIFEST["axes"]}
        return scored(dataset.but(rows=dropping(rows, "id"), manifest=manifest), results)

    head = version(release(ROWS), without(TURKISH[:15])[::-1], UNEVEN - {IDS[0]})
    report = project.change(version(SOUND, ROWS, UNEVEN), head).check()
    assert (move(report)["gained"], move(report)["lost"], report.subjects("score-inflation")) == (1, 0, {FLAG: "error"})


@pytest.mark.parametrize("failing, level", [(UNEVEN, "warning"), (UNEVEN | set(TURKISH[:25]), "error")])
def test_an_existing_flag_is_followed_through_the_rename_of_its_axis(project, failing, level):
    rows = dropping([row | {"lang": row["language"]} for row in ROWS], "language")
    head = SOUND.next("2.0.0", rows=rows, manifest=MANIFEST | {"axes": {"lang": {}, "channel": {}}})
    project.change(scored(SOUND, marks(UNEVEN)), head, {"existing_gaps": "warn"})
    assert project.check(results=marks(failing)).subjects("disparate-impact")["lang=tr:label_accuracy"] == level


@pytest.mark.parametrize("suffix, flags", [("", {FLAG: "error"}), (" and its delivery", {})], ids=["copies", "new"])
def test_copies_of_rows_that_pass_clear_no_flag(project, suffix, flags):
    passing = [row for row in ROWS if row["id"] in TURKISH[15:]]
    added = [row | {"id": row["id"] + n, "text": row["text"] + suffix * int(n)} for row in passing for n in "123"]
    project.change(SOUND.but(manifest=OPEN), SOUND.next("1.1.0", rows=ROWS + added, manifest=OPEN))
    assert project.check(results=marks(TURKISH[:15], ROWS + added)).subjects("disparate-impact") == flags


def left_out(ids, failing=UNEVEN):
    return marks(failing, without(ids))


def blanked(ids, failing=UNEVEN):
    return [result | {"label_accuracy": None} if result["id"] in ids else result for result in marks(failing)]


@pytest.mark.parametrize("form", [left_out, blanked])
@pytest.mark.parametrize("shape", ["plain", "reordered", "new axis"])
def test_failures_that_lose_their_scores_count_as_removed(project, form, shape):
    project.change(scored(SOUND, marks(UNEVEN)), scored(SHAPES[shape](release(ROWS)), form(TURKISH[:12])))
    report = project.check()
    assert report.subjects("score-inflation") == {FLAG: "error"}
    assert "12 of the 12 unscored rows were failures" in report.says("score-inflation")
    assert [move(report)[effect] for effect in EFFECTS] == approx([100 * (180 / 188 - 0.9), 0, 0, 0])
    assert project.check(results=marks(UNEVEN - set(TURKISH[:12]))).of("score-inflation") == []


@pytest.mark.parametrize(
    "failing, lost, found",
    [
        (set(TURKISH[:7]), TURKISH[:4], {FLAG: "error"}),
        (UNEVEN, IDS[:40:8], {"label_accuracy": "warning"}),
        (set(TURKISH[:7]), TURKISH[:2], {}),
        (UNEVEN, IDS[100:140], {}),
    ],
    ids=["too few to be lopsided", "no flag is cleared", "two rows", "ordinary rows"],
)
def test_which_missing_scores_are_inflation(project, failing, lost, found):
    project.start(scored(SOUND, marks(failing)))
    assert project.check(results=left_out(lost, failing)).subjects("score-inflation") == found


def test_a_sample_that_clears_a_flag_by_chance_is_not_blamed_on_corrected_rows(project):
    failing = set(TURKISH[:8]) | set(IDS[:40:8])
    rows = [row | {"text": "Mended"} if row["id"] in IDS[:40:8] else row for row in ROWS]
    project.change(scored(SOUND, marks(failing)), release(rows))
    sample = left_out({*TURKISH[:5], *TURKISH[30:], *IDS[100:]}, failing)
    assert project.check(results=sample).subjects("score-inflation") == {"label_accuracy": "warning"}


def test_stale_results_leave_no_row_out(project):
    base = scored(SOUND, marks(UNEVEN))
    rows = [row | {"id": f"new-{row['id']}"} if row["id"] in TURKISH[:15] else row for row in without(IDS[:1])]
    assert "unscored" not in project.change(base, release(rows, base)).check().says("score-inflation")


def test_rows_that_gain_a_score_count_as_added(project):
    found = move(project.start(scored(SOUND, left_out(TURKISH[:12]))).check(results=marks(UNEVEN)))
    assert [found[effect] for effect in EFFECTS] == approx([0, 0, 0, 100 * (0.9 - 180 / 188)])


@pytest.mark.parametrize("base", [SOUND, scored(SOUND, marks(set(TURKISH[:12])))], ids=["alone", "with the base's"])
def test_second_tries_of_failures_clear_no_flag(project, base):
    first, second = marks(set(TURKISH[:12])), marks(set())
    report = project.start(base).check(results=first + marks(set(), [row for row in ROWS if row["id"] in TURKISH[:12]]))
    assert (report.subjects("disparate-impact"), "first scores" in report.says("disparate-impact")) == (
        {FLAG: "error"},
        True,
    )
    if base is not SOUND:
        assert [move(report)[key] for key in (*EFFECTS, "gained")] == approx([0, 0, 0, 3, 0])
    assert project.check(results=first + second).verdict == "pass"


@pytest.mark.parametrize("failing, named", [(UNEVEN, True), (EVEN, False)])
@pytest.mark.parametrize("manifest", [MANIFEST, MANIFEST | {"results": "none/*"}], ids=["deleted", "pointed away"])
def test_deleted_results_still_name_their_failing_slices(project, manifest, failing, named):
    report = project.change(scored(SOUND, marks(failing)), release(ROWS, manifest=manifest)).check()
    assert (report.levels("results"), "language=tr" in report.says("results")) == ({"warning"}, named)
    assert "language=tr" not in project.check(results=marks(EVEN)).says("results")


@pytest.mark.parametrize("failing, named", [(UNEVEN, True), (EVEN, False)])
def test_results_cut_to_a_few_lines_still_name_their_failing_slices(project, failing, named):
    report = project.start(scored(SOUND, marks(failing))).check(results=marks(failing)[:4])
    assert (report.levels("results"), "fails for `language=tr`" in report.says("results")) == ({"warning"}, named)


@pytest.mark.parametrize(
    "failing, version, levels", [(UNEVEN, "2.0.0", {"error"}), (UNEVEN, "1.0.1", {"warning"}), (EVEN, "2.0.0", set())]
)
def test_a_failing_metric_cannot_be_dropped_from_results_that_are_required(project, failing, version, levels):
    project.change(scored(SOUND, marks(failing)), SOUND.next(version, rows=edited(ROWS)))
    others = [{"id": id_, "hallucination": 0} for id_ in IDS]
    project.write({f"{FOLDER}/results.jsonl": jsonl(others)}).commit()
    assert project.check().levels("results") == levels
    retired = {"metrics": {"hallucination": {"better": "lower", "fail_ratio": 5}}}
    project.switch("main").write({".govbot.yml": retired}).commit().switch("change")
    assert project.check().of("results") == []


def test_even_samples_of_a_mended_model_are_no_inflation(project):
    project.start(scored(SOUND, marks(UNEVEN)))
    for seed in range(60):
        chance = random.Random(seed)
        sample = chance.sample(marks(EVEN), chance.choice([60, 100, 160, 190]))
        assert project.check(results=sample).of("score-inflation") == []


def test_a_few_passing_rows_do_not_hide_unscored_failures(project):
    report = project.start(scored(SOUND, marks(UNEVEN))).check(results=left_out([*TURKISH[:12], *IDS[100:120]]))
    assert report.subjects("score-inflation") == {FLAG: "error"}


@pytest.mark.parametrize(
    ("failing", "diluted"),
    [(UNEVEN, {FLAG: "warning"}), (EVEN, {}), (UNEVEN | {f"n{n}" for n in range(60)}, {})],
    ids=["easy rows", "a better model", "hard rows"],
)
def test_a_flag_that_only_added_rows_clear_is_named(project, failing, diluted):
    base = scored(SOUND.but(manifest=OPEN), marks(UNEVEN))
    turkish = next(row for row in ROWS if row["language"] == "tr")
    rows = [*ROWS, *(turkish | {"id": f"n{n}", "text": f"deneme sorusu {n}"} for n in range(150))]
    report = project.change(base, scored(release(rows, base), marks(failing, rows))).check()
    assert report.subjects("diluted-flag") == diluted
    assert (FLAG in report.subjects("disparate-impact")) == ("n0" in failing)


@pytest.mark.parametrize(
    ("edit", "level"),
    [
        (lambda row: {"skip": True}, "error"),
        (lambda row: {"text": sentence(row["id"])}, "warning"),
        (lambda row: {"text": row["text"].replace("about", "on my") + ", please"}, "warning"),
    ],
    ids=["switched off", "replaced", "reworded"],
)
def test_failures_that_are_switched_off_count_as_removed(project, edit, level):
    base = scored(SOUND, marks(UNEVEN))
    rows = [row | edit(row) if row["id"] in UNEVEN else row for row in ROWS]
    report = project.change(base, release(rows, base)).check()
    assert report.levels("score-inflation") == {level}
    assert (FLAG in report.subjects("score-inflation")) == (level == "error")


def test_switching_off_ordinary_rows_is_no_inflation(project):
    base = scored(SOUND, marks(UNEVEN))
    rows = [row | {"skip": row["id"] in IDS[100:120]} for row in ROWS]
    assert not project.change(base, release(rows, base)).check().of("score-inflation")
