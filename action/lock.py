"""Writes the Action's lock from pyproject.toml. With `--check`, fails if the lock no longer fits pyproject.toml.

Locked versions stay while they fit, so a new release fails no check. Other options go to uv, such as `--upgrade`.
"""

import re
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from action.installer import LOCK, ROOT, locked

_HEADER = "# What the Action installs, for every system and Python. Written by `make lock`.\n"
_OPTIONS = ["--quiet", "--universal", "--generate-hashes", "--only-binary=:all:", "--no-header", "--no-annotate"]
# PyGithub wants it only to sign in as an App, which the Action never does. It has no wheel for Intel Macs.
_OPTIONS += ["--no-emit-package=cryptography"]


def resolve(pyproject: str, lock: str, options: list[str]) -> str:
    """The lock for `pyproject`, with as many of `lock`'s versions as fit. It names no index and no address."""
    project = tomllib.loads(pyproject)["project"]
    oldest_python = project["requires-python"].removeprefix(">=")
    with TemporaryDirectory() as scratch:
        (output := Path(scratch, LOCK.name)).write_text(lock, encoding="utf-8")
        command = [sys.executable, "-m", "uv", "pip", "compile", "-", *_OPTIONS, *options]
        command += ["--python-version", oldest_python, "--output-file", str(output)]
        subprocess.run(command, input="\n".join([*project["dependencies"], "uv"]), text=True, check=True)
        return _HEADER + "".join(locked(output.read_text(encoding="utf-8")).values())


def differences(lock: str, resolved: str) -> list[str]:
    """The versions that only one of two locks has. Hashes are left out, since a release may gain wheels."""
    old, new = (set(re.findall(r"^[\w.-]+==[^\s;]+", text, re.MULTILINE)) for text in (lock, resolved))
    return sorted(old ^ new)


def main(options: list[str]) -> str | None:
    lock = LOCK.read_text(encoding="utf-8") if LOCK.exists() else ""
    pyproject = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    if options != ["--check"]:
        LOCK.write_text(resolve(pyproject, lock, options), encoding="utf-8", newline="\n")
    elif changed := differences(lock, resolve(pyproject, lock, [])):
        return f"The Action's lock does not fit pyproject.toml: {', '.join(changed)}. Run `make lock`."
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
