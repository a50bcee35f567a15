"""Installs from the package index, so pytest runs it only when it is named: pytest tests/github/slow_installs.py"""

from tests.github.composite import booby_trap, run_composite
from tests.github.sample import PATCH


def test_every_step_of_the_action_from_a_bare_python(repo, step):
    job = step(repo.open_pull(PATCH).approve("ada"), checkout=True)
    sprung = booby_trap(job.workspace)
    status, outputs = run_composite(job, {})
    assert (status, outputs["verdict"], job.state, sprung.exists()) == (0, "pass", "success", False)
    assert len(list(job.temp.glob("govbot-venv/lib/*/site-packages/govbot/github/workflows/govbot.yml"))) == 1
