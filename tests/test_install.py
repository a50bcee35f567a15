"""The distribution works outside the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_everything_that_the_demo_and_init_need(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    script = "import sys; sys.path.insert(0, sys.argv.pop(1)); import govbot.main as c; print(c.__file__); c.main()"
    for folder, command in (
        (".", "demo sample"),
        ("sample", "init datasets/new --owner @ada"),
        ("sample", "audit --html a.html"),
    ):
        run = subprocess.run(
            [sys.executable, "-c", script, tmp_path / "site", *command.split()],
            cwd=tmp_path / folder,
            capture_output=True,
            text=True,
        )
        assert (run.returncode in (0, 1), run.stderr, run.stdout.startswith(str(tmp_path))) == (True, "", True)
