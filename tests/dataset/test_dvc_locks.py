"""Data that a DVC pipeline writes into a dataset's folder."""

import pytest

from builders import FOLDER, SOUND


def lock(path, digit, size):
    output = f"{{path: {path}, hash: md5, md5: {digit * 32}, size: {size}}}"
    return {"dvc.lock": f"schema: '2.0'\nstages:\n  build:\n    cmd: make\n    outs:\n    - {output}\n"}


@pytest.fixture
def rebuilt(project):
    def check(path, size=500, base=SOUND):
        project.start(base, others=lock(path, "a", 1000))
        return project.write(lock(path, "b", size)).check()

    return check


@pytest.mark.parametrize("name", ["more.jsonl", "cases"])
@pytest.mark.parametrize("size, reason", [(500, {"error"}), (1200, set())])
def test_an_output_that_changes_is_unread_data(project, rebuilt, name, size, reason):
    report = rebuilt(f"{FOLDER}/{name}", size)
    assert (report.required, report.levels("deletion-reason")) == ("minor", reason)
    assert f"`{name}`" in report.says("unread-data")
    project.run("fix", "--reason", "The source withdrew them")
    assert project.check().verdict == "pass"


@pytest.mark.parametrize(
    "path", ["models/a.pkl", f"{FOLDER}/results.jsonl", f"{FOLDER}/plot.png", f"{FOLDER}/rows.jsonl"]
)
def test_other_outputs_change_no_dataset(rebuilt, path):
    assert rebuilt(path).json["datasets"] == []


def test_an_output_may_be_listed_as_an_asset(rebuilt):
    base = SOUND.but(manifest=SOUND.manifest | {"assets": ["stats.json"]})
    assert rebuilt(f"{FOLDER}/stats.json", base=base).json["datasets"] == []


@pytest.mark.parametrize(
    "stage, name, required",
    [
        (f"{{cmd: make, wdir: {FOLDER}}}", "build", ["minor"]),
        (f"{{foreach: [en], do: {{cmd: make, wdir: '{FOLDER}/${{item}}'}}}}", "build@en", ["minor"]),
        ("{cmd: make, wdir: elsewhere}", "build", []),
    ],
)
def test_an_output_is_found_from_the_working_folder_of_its_stage(project, stage, name, required):
    def locked(digit, size):
        return {"dvc.lock": lock("more.jsonl", digit, size)["dvc.lock"].replace("build", name)}

    project.start(SOUND, others=locked("a", 1000) | {"dvc.yaml": f"stages:\n  build: {stage}\n"})
    report = project.write(locked("b", 500)).check()
    assert [report.required for _ in report.json["datasets"]] == required
