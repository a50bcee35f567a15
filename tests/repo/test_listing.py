"""Reading a tree one folder at a time gives what git's listing of every file gives."""

import random
import shutil
from itertools import product

import pytest

from builders import SOUND, Project
from govbot.repo.listing import Listing
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree, WorkingTree
from govbot_rules.core.places import ancestors

PATHS = ["/".join(names) for depth in (1, 2, 3) for names in product(["a", "a.b", "ç 0"], repeat=depth)]


def scramble(root, chance):
    """Replaces a few paths with files, links or nothing, whatever they were."""
    for name in chance.sample(PATHS, 8):
        for folder in reversed([*ancestors(name)][:-1]):
            if (root / folder).is_symlink() or (root / folder).is_file():
                (root / folder).unlink()
        path, kind = root / name, chance.choice(["file", "file", "file", "link", "none"])
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        if kind == "link":
            path.symlink_to("nowhere")
        elif kind == "file":
            path.write_text(chance.choice(["one", "three"]))


def listed(repository, commit):
    lines = repository.run("ls-tree", "-r", "-z", commit).split("\0")[:-1]
    return {path: entry for entry, path in (line.split("\t") for line in lines)}


@pytest.mark.parametrize("seed", range(8))
def test_a_listing_is_that_of_git(tmp_path, monkeypatch, seed):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256" if seed % 4 == 3 else "sha1")
    project, chance = Project(tmp_path), random.Random(seed)
    for _ in range(2):
        scramble(project.path, chance)
        project.commit()
    repository = Repository(project.path)
    commits = repository.commit("HEAD~"), repository.commit("HEAD")
    old, new = (listed(repository, commit) for commit in commits)
    edits = {path: chance.choice([None, "100644 blob 0"]) for path in chance.sample(PATHS, seed % 2 * 4)}
    new = {path: entry for path, entry in (new | edits).items() if entry}
    listing = Listing(repository, commits[1]).edited(edits)
    for path in (*PATHS, "/a", "a/", "a//a", "./a"):
        assert listing.get(path) == new.get(path)
        assert listing.below(path) == sorted(file for file in new if file.startswith(path + "/"))
    assert listing.folders() >= {folder for path in new for folder in ancestors(path)}
    differing = sorted(path for path in {*old, *new} if old.get(path) != new.get(path))
    assert listing.differences(Listing(repository, commits[0])) == differing
    assert dict(listing.items()) == new


@pytest.mark.parametrize("seed", range(12))
def test_the_working_tree_is_what_git_would_commit(project, seed):
    chance = random.Random(seed)
    for step in [project.commit] * bool(seed % 4) + [lambda: project.git("add", "--all", *["-N"] * (seed % 3 == 0))]:
        scramble(project.path, chance)
        step()
    scramble(project.path, chance)
    repository = Repository(project.path)
    working = WorkingTree(repository)
    paths = working.below("")
    committed = Tree(repository, project.commit().git("rev-parse", "HEAD"))
    assert paths == committed.below("")
    assert [path for path in working.changed_since(committed) if not committed.is_link(path)] == []


@pytest.mark.parametrize("head", [[], ["--head", "HEAD"]])
def test_a_check_does_not_list_every_file(project, monkeypatch, head):
    project.start(SOUND, others={"src/code.py": "1"}).write({"src/code.py": "2"}).commit()
    monkeypatch.setenv("GIT_TRACE", str(trace := project.path.with_name("trace")))
    assert project.check(*head).json["verdict"] == "pass"
    listings = [line for line in trace.read_text().splitlines() if " ls-tree " in line]
    assert listings and all(" -d " in line for line in listings)
