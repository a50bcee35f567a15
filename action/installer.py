"""Installs and starts govbot on a runner. Each step of action.yml calls one of `STEPS`.

Only wheels are installed, and each must match a hash in the lock, whether it comes from the index or from the cache.
That is why the cache holds wheels, and not an environment.

This file runs before anything is installed, so it imports only the standard library.
"""

import ast
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import venv
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LOCK = ROOT / "action" / "requirements.txt"

# The libraries that are installed when they are first imported, by module. The rest of the lock is installed at once.
ON_DEMAND = {
    "highspy": "highspy",
    "jsonschema_rs": "jsonschema-rs",
    "markdown_it": "markdown-it-py",
    "mdurl": "mdurl",
    "numpy": "numpy",
    "phonenumbers": "phonenumberslite",
    "pyarrow": "pyarrow",
    "pygments": "pygments",
    "python_calamine": "python-calamine",
    "rich": "rich",
    "stdnum": "python-stdnum",
}
_LOCKED_WHEELS = ("--quiet", "--require-hashes", "--no-deps", "--only-binary=:all:")
_PYTHON = os.environ.get("BASE_PYTHON", sys.executable)  # the one that has pip
_PIP = (_PYTHON, "-I", "-m", "pip", "--disable-pip-version-check", "--no-input", "--no-cache-dir")
# uv does not read pip's settings, where a runner without internet names its mirror.
_PIP_SETTINGS = {"index-url": "UV_INDEX_URL", "cert": "SSL_CERT_FILE", "proxy": "HTTPS_PROXY"}


class InstallFailed(Exception):
    """An installer ended with an error, which it has written to the log."""


def locked(text: str) -> dict[str, str]:
    """The entries of a lock, by distribution. One may have a version for each Python."""
    entries: dict[str, str] = {}
    for entry in re.finditer(r"^([\w.-]+)==.*\n(?:[ ]+--hash.*\n)*", text, re.MULTILINE):
        entries[entry[1]] = entries.get(entry[1], "") + entry[0]
    return entries


class Installation:
    """govbot's files on the runner. They are outside the workspace, whose settings no installer may read."""

    def __init__(self) -> None:
        self.home = Path(os.environ["RUNNER_TEMP"], "govbot-install")
        self.wheels = Path(os.environ["RUNNER_TEMP"], "govbot-wheels")
        self.entries = locked(LOCK.read_text(encoding="utf-8"))
        self.at_start = sorted(self.entries.keys() - {"uv", *ON_DEMAND.values()})
        self.env = {name: value for name, value in os.environ.items() if "TOKEN" not in name.upper()}

    def venv_path(self, name: str) -> Path:
        folder = str(self.home / "venv")
        return Path(sysconfig.get_path(name, "venv", {"base": folder, "platbase": folder}))

    @property
    def python(self) -> Path:
        return self.venv_path("scripts") / ("python.exe" if os.name == "nt" else "python")

    def run(self, command: Sequence[str | Path], names: Iterable[str], offline: bool = False) -> bool:
        """Runs an installer on these entries of the lock, and returns whether it succeeded."""
        with tempfile.TemporaryDirectory(dir=self.home) as scratch:
            wanted = Path(scratch, "requirements.txt")
            wanted.write_text("".join(self.entries[name] for name in names), encoding="utf-8")
            command = [*command, *_LOCKED_WHEELS, "--requirement", wanted]
            if offline:
                command += ["--no-index", "--find-links", self.wheels]
            env = self.env if offline or command[0] == _PYTHON else self._index_env
            return not subprocess.run(command, cwd=self.home, env=env, capture_output=offline).returncode

    def add(self, command: Sequence[str | Path], names: Sequence[str], cached: bool = True) -> None:
        """Installs from the cached wheels. If one is missing or does not match the lock, installs from the index."""
        if cached and self.wheels.is_dir() and self.run(command, names, offline=True):
            return
        if not self.run(command, names):
            raise InstallFailed(f"{', '.join(names)} could not be installed. The job's log says why. Re-run the job.")

    def uv(self) -> list[str | Path]:
        """The command that installs with uv."""
        program = next(self.home.glob(f"uv/*/{'uv.exe' if os.name == 'nt' else 'uv'}"))
        return [program, "pip", "install", "--no-cache", "--python", self.python]

    @cached_property
    def _index_env(self) -> dict[str, str]:
        """The environment in which uv reaches the index that pip would, and trusts the system's authorities."""
        command = [*_PIP, "config", "list"]
        listing = subprocess.run(command, cwd=self.home, env=self.env, capture_output=True, text=True).stdout
        settings = {
            variable: ast.literal_eval(found[1])
            for section in ("global", "install", ":env:")
            for key, variable in _PIP_SETTINGS.items()
            if (found := re.search(rf"^{section}\.{key}=(.*)", listing, re.MULTILINE))
        }
        return {"UV_SYSTEM_CERTS": "1"} | settings | self.env

    def find_spec(self, module: str, path: object = None, target: object = None) -> ModuleSpec | None:
        """As the last finder in `sys.meta_path`, installs a library of `ON_DEMAND` that no other finder has."""
        if module not in ON_DEMAND:
            return None
        folder = self.home / "on-demand" / module
        if not folder.exists():
            from govbot.base.errors import CannotRun
            from govbot.github import not_installed

            folder.parent.mkdir(exist_ok=True)
            # A forked process may want the same library, and must not find half of it.
            partial = tempfile.mkdtemp(dir=folder.parent)
            try:
                self.add([*self.uv(), "--target", partial], [ON_DEMAND[module]], cached=False)
            except InstallFailed as error:  # not an ImportError, which would pass for a missing optional library
                with suppress(OSError):  # govbot may not yet have withdrawn an earlier pass
                    not_installed.main()
                raise CannotRun(f"The library {error}") from None
            with suppress(OSError):  # the other process was first
                os.rename(partial, folder)
        sys.path.append(str(folder))
        return PathFinder.find_spec(module, [str(folder)])


def _output(name: str, value: object) -> None:
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as outputs:
        outputs.write(f"{name}={value}\n")


def name_cache(installation: Installation) -> None:
    """Outputs the cache's folder and key. Wheels differ with the lock, the Python and the system's C library."""
    # Other workflows can write the cache, and its archive can unpack anywhere. A job that may push does without it.
    if os.environ.get("GITHUB_EVENT_NAME") in ("issue_comment", "push"):
        return
    system = f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}-{''.join(platform.libc_ver())}"
    _output("key", f"govbot-{system}-{hashlib.sha256(LOCK.read_bytes()).hexdigest()[:32]}")
    _output("path", installation.wheels)


def install(installation: Installation) -> None:
    """Installs uv, and with it the libraries that every check needs. govbot runs from the Action's own files."""
    installation.env["PIP_ROOT_USER_ACTION"] = "ignore"  # a container's user is root
    shutil.rmtree(installation.home, ignore_errors=True)
    venv.create(installation.home / "venv", symlinks=os.name != "nt")
    installation.add([*_PIP, "install", "--no-compile", "--target", installation.home / "uv"], ["uv"])
    installation.add(installation.uv(), installation.at_start)
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    metadata = installation.venv_path("purelib") / f"govbot-{version}.dist-info" / "METADATA"
    metadata.parent.mkdir()
    metadata.write_text(f"Metadata-Version: 2.1\nName: govbot\nVersion: {version}\n", encoding="utf-8")
    _output("python", installation.python)


def run_govbot(installation: Installation) -> None:
    sys.path += [str(ROOT / "bot"), str(ROOT / "rules")]
    sys.meta_path.append(installation)
    sys.argv[0] = "govbot"
    from govbot.main import main

    main()


def fill_cache(installation: Installation) -> None:
    """Downloads the wheels for the next run. uv keeps none, so pip does it, after the verdict is published."""
    if installation.run([*_PIP, "download", "--dest", installation.wheels], ["uv", *installation.at_start]):
        _output("filled", "true")


STEPS: dict[str, Callable[[Installation], None]] = {
    "name-cache": name_cache,
    "install": install,
    "run": run_govbot,
    "fill-cache": fill_cache,
}

if __name__ == "__main__":
    try:
        STEPS[sys.argv.pop(1)](Installation())
    except InstallFailed as failure:
        sys.exit(f"govbot: {failure}")
