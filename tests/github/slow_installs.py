"""Installs from the package index, so pytest runs it only when it is named: pytest tests/github/slow_installs.py"""

import io
import os
import subprocess
import sys
import zipfile

import pyarrow
import pyarrow.parquet
import pytest

from action import lock
from action.installer import LOCK, ON_DEMAND, ROOT
from tests.github.composite import booby_trap, run_composite
from tests.github.sample import PATCH, ROWS, ROWS_FILE


def on_demand(job):
    return {folder.name for folder in job.temp.glob("govbot-install/on-demand/*")} & ON_DEMAND.keys()


def test_a_cold_run_then_one_from_the_cache_then_one_from_a_tampered_cache(tmp_path, repo, step):
    pull, cache = repo.open_pull(PATCH).approve("ada"), tmp_path / "cache"
    cold = step(pull, checkout=True)
    sprung = booby_trap(cold.workspace)
    (cold.workspace / "uv.toml").write_text("no-index = true")
    status, outputs = run_composite(cold, {}, cache=cache)
    assert (status, outputs["verdict"], cold.state, sprung.exists()) == (0, "pass", "success", False)
    assert on_demand(cold) == set()

    warm = step(pull)
    (tmp_path / "empty").mkdir()
    warm.env |= dict.fromkeys(("PIP_INDEX_URL", "UV_INDEX_URL"), (tmp_path / "empty").as_uri())
    assert (run_composite(warm, {}, cache=cache)[1]["verdict"], "fill" in warm.seconds) == ("pass", False)

    [wheel] = cache.glob("*/click-*.whl")
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.writestr("added.pth", f"import os; open({str(sprung)!r}, 'w').close()\n")
    assert (run_composite(step(pull), {}, cache=cache)[1]["verdict"], sprung.exists()) == ("pass", False)


@pytest.fixture
def parquet_pull(repo):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), content := io.BytesIO())
    files = {ROWS_FILE: None, ROWS_FILE.replace(".jsonl", ".parquet"): content.getvalue()}
    return repo.open_pull(PATCH | files).approve("ada")


def test_a_heavy_library_is_installed_by_the_run_that_needs_it(parquet_pull, step):
    job = step(parquet_pull)
    assert run_composite(job, {}, {"fill": {}})[1]["verdict"] == "pass"
    assert "pyarrow" in on_demand(job) <= {"pyarrow", "numpy"}


def test_a_library_that_cannot_be_installed_is_an_error_and_its_installer_gets_no_token(tmp_path, parquet_pull, step):
    job = step(parquet_pull)
    run_composite(job, {}, {"govbot": {}, "fill": {}})
    [uv] = job.temp.glob("govbot-install/uv/*/uv")
    uv.write_text(f"#!/bin/sh\nenv > {tmp_path}/seen\nexit 1\n")
    installed = {"install": {"python": str(job.temp / "govbot-install/venv/bin/python")}, "fill": {}}
    assert (run_composite(job, {"teams-token": "ghs_secret1"}, installed)[0], job.state) == (2, "error")
    assert "pyarrow could not be installed" in job.comment
    assert "ghs_secret" not in (tmp_path / "seen").read_text()


def test_each_library_on_demand_imports_and_the_audit_runs(repo, step):
    job = step(repo.open_pull(PATCH), checkout=True)
    run_composite(job, {"audit": str(job.temp / "audit.html")}, {"fill": {}})
    assert "golden" in (job.temp / "audit.html").read_text()
    script = f"""if True:
        import sys
        sys.path += {[str(ROOT / folder) for folder in ("action", "bot", "rules")]}
        import installer
        sys.meta_path.append(installer.Installation())
        import {", ".join(ON_DEMAND)}
    """
    env = os.environ | job.env | {"BASE_PYTHON": sys._base_executable}
    subprocess.run([job.temp / "govbot-install/venv/bin/python", "-I", "-c", script], env=env, check=True)
    assert on_demand(job) == ON_DEMAND.keys()


def test_the_lock_fits_pyproject():
    assert lock.main(["--check"]) is None


def test_the_lock_is_outdated_by_a_new_requirement_but_not_by_a_new_release():
    def requiring(requirement):
        return f'[project]\nrequires-python = ">=3.11"\ndependencies = ["{requirement}"]'

    older = lock.resolve(requiring("semver==3.0.2"), "", [])
    assert lock.differences(older, lock.resolve(requiring("semver>=3"), older, [])) == []
    assert "semver==3.0.2" in lock.differences(older, lock.resolve(requiring("semver>=3.0.3"), older, []))


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14"])
@pytest.mark.parametrize(
    "system",
    [
        "x86_64-manylinux_2_28",
        "aarch64-manylinux_2_28",
        "aarch64-apple-darwin",
        "x86_64-apple-darwin",
        "x86_64-pc-windows-msvc",
    ],
)
def test_the_lock_has_wheels_for_each_runner(tmp_path, system, python):
    command = [sys.executable, "-m", "uv", "pip", "install", "--dry-run", "--quiet", "--target", tmp_path, "-r", LOCK]
    command += ["--no-deps", "--require-hashes", "--only-binary=:all:"]
    command += ["--python-platform", system, "--python-version", python]
    assert subprocess.run(command, env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}).returncode == 0
