"""The address of govbot in the workflows that `init` writes, and the actions that they use."""

import json
import re

import pytest

from builders import jsonl, sound_rows

COMMIT = "c0ffee" * 6 + "abcd"
FROM_GIT = {"vcs_info": {"vcs": "git", "commit_id": COMMIT}}


@pytest.fixture
def init(project, monkeypatch, tmp_path):
    """Runs `init` as installed with this record of its source. Returns the output and the actions that are used."""

    def run(record, *options):
        (info := tmp_path / "site/govbot-1.dist-info").mkdir(parents=True, exist_ok=True)
        (info / "METADATA").write_text("Name: govbot\nVersion: 1\n")
        (info / "direct_url.json").write_text(json.dumps(record))
        monkeypatch.syspath_prepend(info.parent)
        done = project.run("init", "datasets/new", "--solo", "--tags", *options)
        texts = (file.read_text() for file in project.path.glob(".github/workflows/*"))
        return done, {name for text in texts for name in re.findall(r" uses: (\S+)", text) if "checkout" not in name}

    project.start().write({"datasets/new/rows.jsonl": jsonl(sound_rows(20))})
    return run


@pytest.mark.parametrize(
    ("record", "options", "address"),
    [
        ({}, ["--action", "acme/evalbot"], "acme/evalbot@main"),
        (FROM_GIT | {"url": "https://github.com/a/govbot"}, ["--action", "acme/govbot@v1.2"], "acme/govbot@v1.2"),
        (FROM_GIT | {"url": "https://me:secret@github.com/acme/govbot.git"}, [], f"acme/govbot@{COMMIT}"),
        (FROM_GIT | {"url": "ssh://git@hub.test/acme/govbot"}, [], f"acme/govbot@{COMMIT}"),
        ({"url": "https://github.com/acme/govbot/archive/refs/tags/v1.zip", "archive_info": {}}, [], "acme/govbot@v1"),
    ],
)
def test_the_workflows_name_govbot_and_nothing_that_enterprise_server_lacks(project, init, record, options, address):
    project.git("remote", "add", "origin", "https://hub.test/acme/evals")
    done, used = init(record, *options)
    assert (used, "OWNER/" in done.stdout, "Add the Action" in done.stdout) == ({address}, False, False)


def test_an_install_from_a_clone_gives_its_last_pushed_commit(tmp_path, project, init):
    project.git("clone", "--quiet", project.path, clone := tmp_path / "govbot")
    project.git("-C", clone, "remote", "set-url", "origin", "git@github.com:acme/govbot.git")
    project.git("-C", clone, "-c", "user.name=A", "-c", "user.email=a@a.test", "commit", "--allow-empty", "-m", "Mine")
    assert init({"url": clone.as_uri(), "dir_info": {}})[1] == {f"acme/govbot@{project.git('rev-parse', '@').strip()}"}


@pytest.mark.parametrize("record", [{}, FROM_GIT | {"url": "https://elsewhere.test/acme/govbot"}])
def test_without_an_address_the_first_line_says_what_to_replace(init, record):
    done, used = init(record)
    assert (used, "replace `OWNER/govbot@main`" in done.stdout.splitlines()[0]) == ({"OWNER/govbot@main"}, True)


def test_on_github_com_the_audits_page_is_uploaded(project, init):
    project.git("remote", "add", "origin", "git@github.com:acme/evals.git")
    assert any(name.startswith("actions/upload-artifact@") for name in init({})[1])


def test_a_malformed_address_writes_nothing(init):
    done, used = init({}, "--action", "acme/govbot\n  run: x")
    assert (done.exit_code, used) == (2, set())


@pytest.mark.parametrize("job", ["recheck", "waivers"])
def test_running_init_again_adds_only_the_missing_recheck(project, init, job):
    init({})
    written = sorted(project.path.glob(".github/workflows/*"))
    (project.path / f".github/workflows/govbot-{job}.yml").unlink()
    init({})
    assert sorted(project.path.glob(".github/workflows/*")) == written
