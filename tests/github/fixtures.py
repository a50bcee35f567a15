"""Fixtures for any test that runs govbot against the fake GitHub. tests/conftest.py loads them as a plugin."""

import itertools
import time
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from govbot.cli import govbot
from govbot.fetch import fetcher, retries
from tests.github import sample
from tests.github.fake.hub import Hub
from tests.github.workflow import Step


@pytest.fixture
def hub(tmp_path):
    with Hub(tmp_path / "hub") as hub:
        yield hub


@pytest.fixture
def repo(hub):
    return sample.hosted(hub)


@pytest.fixture
def slept(monkeypatch):
    """The seconds that govbot would have waited."""
    waits = []
    for module in retries, fetcher:
        monkeypatch.setattr(module, "time", SimpleNamespace(sleep=waits.append, time=time.time))
    return waits


@pytest.fixture
def step(tmp_path):
    numbers = itertools.count()
    return lambda pull, *args, **options: Step(tmp_path / f"run{next(numbers)}", pull, *args, **options)


@pytest.fixture
def act(step, slept, monkeypatch):
    """Runs `govbot action` for a pull request, or in a step that was made beforehand."""

    def run(subject, event="pull_request", args=(), env=None, **options):
        job = subject if isinstance(subject, Step) else step(subject, event, **options)
        monkeypatch.chdir(job.workspace)
        done = CliRunner().invoke(govbot, ["action", *args], env=job.env | (env or {}), catch_exceptions=False)
        job.exit, job.log = done.exit_code, done.output
        assert "Internal error" not in job.log
        assert "ghs_secret" not in job.log
        return job

    return run
