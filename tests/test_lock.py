"""What can be told of the Action's lock without the package index. tests/github/slow_installs.py has the rest."""

import re
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from action.installer import LOCK, ON_DEMAND, ROOT, locked

TEXT = LOCK.read_text(encoding="utf-8")


def test_the_lock_has_a_version_of_every_requirement():
    entries = locked(TEXT)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for requirement in map(Requirement, project["dependencies"]):
        versions = re.findall(r"^[\w.-]+==(\S+)", entries.get(canonicalize_name(requirement.name), ""), re.MULTILINE)
        assert versions and all(map(requirement.specifier.contains, versions)), f"Run `make lock` for {requirement}"
    assert {"uv", *ON_DEMAND.values()} <= entries.keys()


def test_the_lock_holds_only_versions_and_hashes():
    entry = r"[\w.-]+==[\w.]+( ; [^/\\\n]+)?( \\\n    --hash=sha256:[0-9a-f]{64})+\n"
    assert re.sub(entry, "", TEXT.partition("\n")[2]) == ""
