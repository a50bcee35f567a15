import io
import json
import math

import pytest

from builders import FOLDER, files, jsonl
from govbot.formats import archives
from govbot.results.harnesses import inspect_archive

zipfile = archives.zipfile
IDS = ["a", "b", "c"]


def promptfoo(carried, score, **more):
    named = {"namedScores": {"right": score}, "score": 0.5, "success": False}
    return {"id": "a", "testCase": {}, "promptIdx": 0, "vars": carried, **named, **more}


def sample(carried, score, **more):
    return {"id": 99, "metadata": carried, "scores": {"right": {"value": score}}, **more}


def lm_eval(carried, score, **more):
    return {
        "doc_id": 0,
        "doc": carried,
        "filtered_resps": [],
        "filter": "x",
        "metrics": ["right"],
        "right": score,
    } | more


def deepeval(carried, score, **more):
    metrics = [{"name": "right", "score": score}]
    return {"name": "test_case_0", "metadata": carried, "metricsData": metrics, "success": True, **more}


def log(samples):
    return json.dumps({"eval": {}, "plan": {}, "samples": samples}, indent=1)


def zipped(members, method=zipfile.ZIP_ZSTANDARD):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, member in members:
            archive.writestr(name, member)
    return content.getvalue()


def archive(samples, method=zipfile.ZIP_ZSTANDARD):
    members = [(f"samples/{i}.json", json.dumps(sample)) for i, sample in enumerate(samples)]
    return zipped([("header.json", "{}"), *members], method)


TOOLS = {
    "promptfoo JSON": (promptfoo, lambda records: json.dumps({"results": {"results": records}})),
    "promptfoo JSON Lines": (promptfoo, jsonl),
    "Inspect JSON": (sample, log),
    "Inspect archive": (sample, archive),
    "Inspect deflated": (sample, lambda records: archive(records, zipfile.ZIP_DEFLATED)),
    "lm-eval": (lm_eval, jsonl),
    "DeepEval": (deepeval, lambda records: json.dumps({"testRunData": {"testCases": records}})),
}
each_tool = pytest.mark.parametrize(("record", "write"), TOOLS.values(), ids=TOOLS)


def check(project, output, content=None, metric=None, name="output.json", **manifest):
    """Each row is a slice of its own."""
    content = content or {"rows.jsonl": jsonl({"id": id_, "case": id_} for id_ in IDS)}
    policy = {"metrics": {"m": {"column": "right", "warn_gap": 100} | (metric or {})}, "slices": {"min_n": 1}}
    project.change(None, files(content, axes={"case": {}}, **manifest), policy)
    if output is None:
        return project.check()
    path = project.path.with_name(name)
    path.write_bytes(output.encode() if isinstance(output, str) else output)
    return project.check("--results", path)


def scores(report):
    assert "error" not in report.levels("results"), report.says("results")
    return [entry["metrics"].get("m") for entry in report.dataset["slice_report"]["slices"]]


def refusal(report):
    assert (report.levels("results"), report.dataset["slice_report"]) == ({"error"}, None)
    return report.says("results")


@each_tool
def test_repeats_scale_and_unknown_ids(project, record, write):
    output = write([record({"ID": id_}, score) for id_, score in [("b", 5), ("a", 1), ("b", 3), ("z", 5)]])
    report = check(project, output, metric={"scale": [1, 5]}, name="named.jsonl")
    assert scores(report) == [0, 0.75, None]
    assert "(`c`)" in report.says("results") and "(`z`)" in report.says("results")


@each_tool
def test_composite_ids_and_parts(project, record, write):
    content = {f"{part}.csv": f"task,n,case\nt,1,{part}\n" for part in ("test", "train")}
    output = write([record({"task": "t", "n": 1, "part": part}, n) for part, n in [("train", 1), ("test", 0)]])
    assert scores(check(project, output, content, id=["task", "n"])) == [0, 1]


@each_tool
def test_records_without_the_id_say_where_it_belongs(project, record, write):
    content = {"rows.csv": "key,case\n0,a\n"}
    assert ".key`" in refusal(check(project, write([record({}, 1) | {"id": None}]), content, id="key"))


@each_tool
def test_records_of_the_wrong_shape_are_refused(project, record, write):
    sound = record({"id": "a"}, 1)
    assert refusal(check(project, write([dict.fromkeys(sound, junk) for junk in (None, 3, "x", [[]], {"a": []})])))


@pytest.mark.parametrize(
    ("column", "expected"), [("right", [0, None, None]), ("other", [None, 1, None]), ("score", [0.5, None, None])]
)
def test_promptfoo_errors_are_blanks(project, column, expected):
    judge = {"componentResults": [{"assertion": {"metric": "right"}, "metadata": {"graderError": True}}]}
    records = [
        promptfoo({}, 0, failureReason=1, error="Expected yes", testCase={"metadata": {"id": "a"}}),
        promptfoo({"id": "b"}, 0, gradingResult=judge, namedScores={"right": 0, "other": 1}),
        promptfoo({"id": "c"}, 0, failureReason=2),
    ]
    assert scores(check(project, jsonl(records), metric={"column": column})) == expected


def test_a_named_score_of_promptfoo_takes_its_name_in_every_record(project):
    records = [promptfoo({"id": "a"}, 1), promptfoo({"id": "b"}, 1, namedScores={"score": 1})]
    assert scores(check(project, jsonl(records), metric={"column": "score"})) == [None, 1, None]


def inspect_archive_of(model):
    members = {"header.json": {"eval": {"model": model}}, "samples/1.json": sample({"id": "a"}, 1)}
    return zipped((name, json.dumps(member)) for name, member in members.items())


RUNS = {
    "promptfoo": lambda model: jsonl([promptfoo({"id": "a"}, 1, provider={"id": model})]),
    "promptfoo prompts": lambda prompt: jsonl([promptfoo({"id": "a"}, 1, promptId=prompt)]),
    "Inspect JSON": lambda model: {"eval": {"model": model}, "plan": {}, "samples": [sample({"id": "a"}, 1)]},
    "Inspect archive": inspect_archive_of,
    "DeepEval": lambda model: {"hyperparameters": {"Model": model}, "testCases": [deepeval({"id": "a"}, 1)]},
}


@pytest.mark.parametrize("run_of", RUNS.values(), ids=RUNS)
def test_the_runs_of_two_models_are_not_averaged(project, run_of):
    check(project, None)
    project.write({"a.json": run_of("small"), "b.json": run_of("small"), "c.json": run_of("large")})
    assert scores(project.check("--results", "a.json", "--results", "b.json")) == [1, None, None]
    assert "differ in" in refusal(project.check("--results", "a.json", "--results", "c.json"))


def test_two_prompts_are_not_averaged(project):
    assert "Evaluate one" in refusal(check(project, jsonl(promptfoo({"id": "a"}, 1, promptIdx=i) for i in (0, 1))))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["C", "P", "N"], [1, 0.5, 0]),
        (["YES", "False", "0.25"], [1, 0, 0.25]),
        ([math.nan, None, "I"], [None, None, 0]),
    ],
)
def test_the_values_of_inspect(project, values, expected):
    samples = [sample({}, {"key": value}, id=id_) for id_, value in zip(IDS, values, strict=True)]
    assert scores(check(project, archive(samples), metric={"column": "right.key"})) == expected


@pytest.mark.parametrize("value", ["c", [1], math.inf])
def test_any_other_value_of_inspect_is_no_number(project, value):
    assert "not a finite number" in refusal(check(project, log([sample({"id": "a"}, value)])))


def test_a_committed_archive(project):
    content = {"rows.csv": "id,case\na,a\n", "results.eval": archive([sample({"id": "a"}, "P")])}
    report = check(project, None, content)
    assert (scores(report), report.dataset["slice_report"]["stale"]) == ([0.5], False)
    project.git("branch", "scored")
    report = project.write({f"{FOLDER}/rows.csv": "id,case\na,b\n"}).check("--base", "scored")
    assert report.dataset["slice_report"]["stale"]


@pytest.mark.parametrize(
    ("output", "words"),
    [
        pytest.param(lambda: zipped([("results.jsonl", "{}")]), "not an Inspect log", id="another zip"),
        pytest.param(lambda: archive([sample({}, 1)])[:-30], "damaged", id="cut short"),
        pytest.param(lambda: zipped([("header.json", ""), ("samples/a.json", "{")]), "damaged", id="not JSON"),
        pytest.param(lambda: archive([sample({}, 1)], zipfile.ZIP_BZIP2), "damaged", id="bzip2"),
        pytest.param(lambda: archive([]), "no examples", id="no samples"),
        pytest.param(lambda: archive([" " * 2**20] * 70), "400 times its size", id="inflates too far"),
        pytest.param(lambda: json.dumps({"results": {}, "n-shot": {}}), "--log_samples", id="a summary"),
    ],
)
def test_output_that_cannot_be_used(project, output, words):
    assert words in refusal(check(project, output()))


@pytest.mark.parametrize(("module", "limit"), [(inspect_archive, "ARCHIVE"), (archives, "MEMBERS")])
def test_an_archive_past_a_limit(project, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    assert "over the limit" in refusal(check(project, archive([sample({"id": id_}, 1) for id_ in IDS])))


@pytest.mark.parametrize(("column", "expected"), [("right", 0), ("right,x", 0), ("right,vote", 1)])
def test_the_filters_of_lm_eval_are_not_repeats(project, column, expected):
    records = [lm_eval({"id": "a"}, 0), lm_eval({"id": "a"}, 1, filter="vote")]
    assert scores(check(project, jsonl(records), metric={"column": column}))[0] == expected


@pytest.mark.parametrize("column", ["right", "success"])
def test_deepeval_names_conversations_and_errors(project, column):
    failed = [{"name": "right", "score": 0, "error": "The judge is down."}]
    run = {
        "testCases": [deepeval(None, 1, name="a"), deepeval(None, 0, name="c", metricsData=failed, success=False)],
        "conversationalTestCases": [deepeval(None, 1, additionalMetadata={"id": "b"})],
    }
    assert scores(check(project, json.dumps(run), metric={"column": column})) == [1, 1, None]


def test_plain_results_with_a_harnesss_words_stay_plain(project):
    assert scores(check(project, jsonl([{"id": "a", "eval": "x", "plan": "y", "right": 1}]))) == [1, None, None]


def asserted(score, **assertion):
    return {"score": score, "assertion": {"metric": "right"} | assertion}


MEMBERS = [asserted(1), asserted(0)]
A_SET = {"score": 0.5, "namedScores": {"right": 1}, "componentResults": MEMBERS}


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (MEMBERS, 0.5),
        ([asserted(1, weight=3), asserted(0)], 0.75),
        ([asserted(0.25, weight=0)], 0.25),
        ([asserted(1, metric="{{ name }}"), asserted(0, metric="{{name}}")], 0.5),
        ([A_SET, *MEMBERS, asserted(0), asserted(0)], 0.25),
        ([asserted(1, metric="other") | {"namedScores": {"right": 0.5}}] * 2, 0.5),
        ([asserted(0, metric="other")], 1),
    ],
    ids=["summed", "weighted", "weight 0", "template", "set", "returned by a script", "named by no assertion"],
)
def test_a_promptfoo_metric_comes_from_its_assertions(project, parts, expected):
    record = promptfoo({"id": "a", "name": "right"}, 1, gradingResult={"componentResults": parts})
    assert scores(check(project, jsonl([record])))[0] == expected


def test_an_id_that_promptfoo_redacted_is_named(project):
    said = refusal(check(project, jsonl([promptfoo({"id": "a"}, 1), promptfoo({"id": "[REDACTED]"}, 1)])))
    assert "replaced the id `id` with `[REDACTED]`" in said


def test_a_redacted_id_survives_in_the_metadata(project):
    assert scores(check(project, jsonl([promptfoo({"id": "[REDACTED]"}, 1, metadata={"id": "b"})]))) == [None, 1, None]


def test_inspects_score_on_error_counts(project):
    error = {"error": {"message": "Timed out."}}
    samples = [sample({"id": "a"}, "I", **error), sample({"id": "b"}, None, scores={}, **error)]
    assert scores(check(project, log(samples))) == [0, None, None]


def test_a_list_of_lm_eval_is_its_mean(project):
    records = [lm_eval({"id": "a"}, [True, False]), lm_eval({"id": "b"}, [0.25]), lm_eval({"id": "c"}, [])]
    assert scores(check(project, jsonl(records))) == [0.5, 0.25, None]


def test_deepevals_link_names_the_file_with_the_run(project):
    assert ".latest_run_full.json" in refusal(check(project, '{"testRunLink": "https://example.com/run/1"}'))


@each_tool
def test_the_bases_results_may_be_a_harnesss_output(project, tmp_path, record, write):
    for name, values in ("old", [0, 0, 1]), ("new", [1, 0, 1]):
        output = write([record({"id": id_}, score) for id_, score in zip(IDS, values, strict=True)])
        (tmp_path / name).write_bytes(output.encode() if isinstance(output, str) else output)
    project.start(files({"rows.jsonl": jsonl({"id": id_} for id_ in IDS)}, id="id"), {"metrics": {"right": {}}})
    report = project.check("--results", tmp_path / "new", "--base-results", tmp_path / "old")
    assert report.dataset["comparison"]["metrics"]["right"]["model"] == pytest.approx(100 / 3)


def test_the_right_and_the_chosen_class_are_not_averaged_as_a_score(project):
    records = [lm_eval({"id": id_}, 1, metrics=["f1"], f1=[0, 0]) for id_ in IDS]
    assert "number" in refusal(check(project, jsonl(records), metric={"column": "f1"}))
