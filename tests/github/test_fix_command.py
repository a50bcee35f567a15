"""`/govbot fix`, with real pushes to the fake."""

import json
import os
import re
import subprocess
import sys
import threading
from collections import Counter
from importlib.resources import files
from pathlib import Path

import pytest

from builders import hub_features
from tests.github.fake import shapes
from tests.github.fake.hub import WORKFLOW
from tests.github.fake.repo import GIT_ENV, git
from tests.github.sample import FOLDER, ROWS, ROWS_FILE, SECRET, UNFAIR, dataset, jsonl, relabelled, results

CARD = f"{FOLDER}/card.md"
EDIT = {ROWS_FILE: jsonl(relabelled())}
MAY_PUSH = (*WORKFLOW, "contents:write")
SET_UP = {".github/workflows/govbot-fix.yml": (files("govbot.github") / "workflows/govbot-fix.yml").read_text()}
GOVBOT = Path(sys.executable).with_name("govbot")
PUSH = "POST .*/git-receive-pack"


@pytest.fixture
def say(hub, act):
    def comment(pull, body="/govbot fix", login="author", permissions=MAY_PUSH, action="created"):
        payload = shapes.command(pull, login, body, action)
        return act(pull, "issue_comment", payload=payload, token=hub.token(permissions))

    return comment


def opened(repo, change=EDIT, **options):
    pull = repo.open_pull(change, **options)
    pull.as_branch()
    return pull


def shown(pull, path):
    return pull.repo.git("show", f"{pull.head}:{path}")


def rows_at(repo, commit):
    return [json.loads(line) for line in repo.git("show", f"{commit}:{ROWS_FILE}").splitlines()]


def replies(pull):
    bodies = [comment["body"] for comment in pull.comments if comment["login"].endswith("[bot]")]
    return [body for body in bodies if not body.startswith("<!-- govbot -->")]


def parents(pull):
    return pull.repo.git("log", "-1", "--format=%P", pull.head).split()


def test_it_commits_the_card_and_judges_the_new_head(repo, say):
    pull = opened(repo).approve("ada")
    before = pull.head
    repo.commit({"README.md": "News."})
    run = say(pull)
    assert (run.state, run.exit, parents(pull), replies(pull)) == ("success", 0, [before], [])
    assert repo.git("diff", "--name-only", before, pull.head) == CARD
    assert re.search(r"v1\.0\.1 .*1 edited.*\(#1\)", shown(pull, CARD))
    fixed = pull.head
    assert (say(pull).state, pull.head) == ("success", fixed)


def test_whoever_asks_can_still_approve(repo, act, say):
    say(pull := opened(repo), login="ada")
    assert "ada" not in repo.git("log", "-1", "--format=fuller", pull.head)
    assert act(pull.approve("ada")).state == "success"


@pytest.mark.parametrize(
    "comment",
    [
        {"login": "stranger"},
        {"login": "helper[bot]"},
        {"action": "edited"},
        {"body": "Try /govbot fix"},
        {"body": "> /govbot fix"},
    ],
    ids=str,
)
def test_only_a_writers_new_comment_is_a_command(hub, repo, say, comment):
    repo.permissions["helper[bot]"] = "write"
    run = say(pull := opened(repo), **comment)
    assert (run.exit, run.state, len(pull.comments), hub.requests(PUSH)) == (0, None, 1, [])


def test_a_closed_pull_request_is_left_alone(hub, repo, say):
    pull = opened(repo)
    pull.state = "closed"
    assert (say(pull).exit, len(pull.comments), hub.requests(PUSH)) == (0, 1, [])


@pytest.mark.parametrize("body", ["/govbot", "/govbot fixes", "/govbot\nfix"])
def test_any_other_command_only_checks(hub, repo, say, body):
    assert (say(opened(repo), body).state, hub.requests(PUSH)) == ("failure", [])


def test_the_reason_is_text(repo, say):
    pull = opened(repo, {ROWS_FILE: jsonl(ROWS[1:])})
    run = say(pull, "/govbot fix --base=x $(touch sprung) <!-- *copied*\r\n## Ethics\r\n- v9.0.0 (2026-01-01): x")
    assert run.blockers == {"approvals", "codeowners-approval"}
    assert r"Reason: --base=x $(touch sprung) \<!-- \*copied\* (#1)" in shown(pull, CARD)
    assert "9.0.0" not in shown(pull, CARD)
    assert not list(run.workspace.parent.rglob("sprung"))


@pytest.mark.parametrize(("reason", "cause"), [("REASON", "placeholder"), ("long " * 300, "over the limit")])
def test_a_reason_that_is_none_is_refused(hub, repo, say, reason, cause):
    say(pull := opened(repo, {ROWS_FILE: jsonl(ROWS[1:])}), f"/govbot fix {reason}")
    assert cause in replies(pull)[0]
    assert not hub.requests(PUSH)


@pytest.mark.parametrize("cause", ["fork", "protected", "default branch", "contents: write"])
def test_where_it_cannot_push_it_replies_with_a_patch_that_works(hub, repo, act, say, tmp_path, cause):
    repo.branch("release")
    pull = repo.open_pull(EDIT, fork=cause == "fork", base="release")
    pull.named = "main" if cause == "default branch" else None
    repo.protected = {pull.as_branch()} if cause == "protected" else set()
    say(pull, permissions=WORKFLOW if cause == "contents: write" else MAY_PUSH)
    [reply] = replies(pull)
    assert (cause in reply, SECRET in reply, hub.requests(PUSH)) == (True, False, [])
    assert pull.status("govbot (release)")["state"] == "failure"
    clone = pull.check_out(tmp_path / "clone")
    git(clone, "apply", stdin=re.search(r"```diff\n(.*\n)```", reply, re.DOTALL)[1].encode())
    pull.push({CARD: (clone / CARD).read_text()})
    assert act(pull.approve("ada")).report["verdict"] == "pass"


def test_a_push_that_the_server_declines_is_answered(repo, say):
    (repo.path / "hooks").mkdir()
    (hook := repo.path / "hooks/pre-receive").write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    say(pull := opened(repo))
    assert "declined" in replies(pull)[0]


@pytest.mark.parametrize("when", ["GET .*/branches/", PUSH])
@pytest.mark.parametrize("how", ["on", "back"])
def test_a_head_that_moves_meanwhile_is_not_overwritten(hub, repo, say, how, when):
    pull = repo.open_pull(EDIT)
    first, moved = pull.head, []
    pull.push({"oops.txt": "x"})
    pull.as_branch()

    def move():
        pull.head = first if how == "back" else pull.push({"notes.txt": "x"})
        pull.as_branch()
        moved.append(pull.head)

    hub.on(when, move)
    run = say(pull)
    assert [repo.git("rev-parse", pull.branch)] == moved
    assert ("moved" in replies(pull)[0], run.state) == (True, "failure")


def test_two_commands_at_once_make_one_commit(hub, repo, step):
    pull, both_ready = opened(repo).approve("ada"), threading.Barrier(2)
    before = pull.head
    hub.on("GET .*/branches/", lambda: both_ready.wait(120), times=2)
    payloads = [shapes.command(pull, login, "/govbot fix") for login in ("author", "bo")]
    steps = [step(pull, "issue_comment", payload, hub.token(MAY_PUSH)) for payload in payloads]
    runs = [subprocess.Popen([GOVBOT, "action"], cwd=job.workspace, env=os.environ | job.env) for job in steps]
    assert [run.wait() for run in runs] == [0, 0]
    assert (parents(pull), pull.status()["state"]) == ([before], "success")


def test_it_merges_a_base_that_took_its_version_and_changes_nothing_else(repo, say):
    pull = opened(repo, EDIT | {"run.sh": "exit 1", ".gitattributes": "* filter=x merge=x text eol=crlf\n"})
    say(pull.approve("ada"))
    before, tip = pull.head, repo.commit(dataset("1.0.1", relabelled(1)) | {"README.md": "News."})
    run = say(pull)
    assert (run.state, parents(pull)) == ("success", [before, tip])
    assert repo.git("diff", "--name-only", tip, pull.head).split() == [".gitattributes", CARD, ROWS_FILE, "run.sh"]
    assert [row["label"] for row in rows_at(repo, pull.head)[:3]] == ["escalate", "escalate", "resolve"]
    assert run.report["datasets"][0]["version"] == {"base": "1.0.1", "head": "1.0.2"}


@pytest.mark.parametrize(
    ("theirs", "named"),
    [(dataset("1.0.1", [ROWS[0] | {"label": "hold"}, *ROWS[1:]]), "r000"), ({"README.md": "Theirs."}, "README.md")],
)
def test_a_clash_is_named_and_nothing_is_pushed(hub, repo, say, theirs, named):
    pull = opened(repo, EDIT | {"README.md": "Ours."})
    repo.commit(theirs)
    say(pull)
    [reply] = replies(pull)
    assert (named in reply, "govbot fix --base" in reply, SECRET in reply) == (True, True, False)
    assert not hub.requests(PUSH)


def test_merged_rows_stay_in_git_lfs(repo, say):
    repo.commit({ROWS_FILE: repo.in_lfs(jsonl(ROWS)), ".gitattributes": "*.jsonl filter=lfs -text\n"})
    pull = opened(repo, {ROWS_FILE: repo.in_lfs(jsonl(relabelled()))}).approve("ada")
    repo.commit(dataset("1.0.1") | {ROWS_FILE: repo.in_lfs(jsonl(relabelled(1)))})
    assert say(pull).state == "success"
    merged = repo.lfs[re.search("sha256:(.*)", shown(pull, ROWS_FILE))[1]]
    assert merged.decode() == jsonl([relabelled()[0], *relabelled(1)[1:]])


def test_the_remedies_offer_it_first_only_where_it_is_set_up(repo, act):
    assert "/govbot fix" not in act(repo.open_pull(EDIT | SET_UP)).comment
    repo.commit(SET_UP)
    assert "**Fix:** Comment `/govbot fix`" in act(repo.open_pull(EDIT)).comment
    assert "**Fix:** Comment `/govbot fix REASON`" in act(repo.open_pull({ROWS_FILE: jsonl(ROWS[1:])})).comment
    assert "/govbot fix" not in act(repo.open_pull(EDIT, fork=True)).comment


def test_five_pull_requests_on_one_dataset_land_with_one_comment_each_and_no_second_review(repo, say):
    def reworded(rows, index):
        return [row | {"text": f"{row['text']}, still"} if row["id"] == f"r{index:03}" else row for row in rows]

    changes = [
        lambda rows: reworded(rows, 0),
        lambda rows: reworded(rows, 1),
        lambda rows: [*rows, ROWS[0] | {"id": "new-a", "text": "the lift is broken"}],
        lambda rows: [*rows, ROWS[1] | {"id": "new-b", "text": "my parcel went to a neighbour"}],
        lambda rows: [row for row in rows if row["id"] != "r002"],
    ]
    pulls, expected = [], ROWS
    for number, change in enumerate(changes, 1):
        proposed = dataset("1.1.0", change(ROWS))
        entry = f"Change number {number}. Reason: it was number {number}."
        proposed[CARD] = proposed[CARD].replace("Revised rows (#1). Reason: mislabelled.", entry)
        pulls.append(opened(repo, proposed).approve("ada", "bo"))
    for pull, change in zip(pulls, changes, strict=True):
        assert say(pull).state == "success"
        pull.merge()
        expected = change(expected)
        assert ([comment["login"] for comment in pull.comments].count("author"), len(pull.reviews)) == (1, 2)
    assert rows_at(repo, "main") == expected
    entries = re.findall(r"^- v(\S+) .*Change number (\d)\..*\(#(\d)\)", repo.git("show", f"main:{CARD}"), re.MULTILINE)
    assert [entry[1:] for entry in entries] == [(n, n) for n in "54321"]
    assert len({entry[0] for entry in entries}) == 5


def test_the_commands_in_a_reply_work(repo, act, say, tmp_path):
    pull = opened(repo, fork=True).approve("ada")
    tip = repo.commit(dataset("1.0.1", relabelled(1)))
    say(pull)
    git(tmp_path, "clone", "-q", "--branch", pull.branch, str(repo.path), clone := tmp_path / "clone")
    commands = re.search(r"```sh\n(.*?)```", replies(pull)[0], re.DOTALL)[1]
    env = os.environ | GIT_ENV | {"PATH": f"{GOVBOT.parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-c", commands], cwd=clone, env=env, check=True)
    pull.push({path: (clone / path).read_text() for path in (CARD, ROWS_FILE)}, merging=tip)
    assert act(pull).state == "success"


PLAIN_CARD = dataset()[CARD]
CARDS = {
    "a changelog file": {
        CARD: PLAIN_CARD.partition("## Changelog")[0],
        f"{FOLDER}/CHANGELOG.md": "# Changelog\n\n## [Unreleased]\n\n## [1.0.0] - 2026-01-01\n\n- First release.\n",
    },
    "no changelog, table or count": {CARD: re.sub(r"(?m)^(\||\* \*\*Ex).*\n", "", PLAIN_CARD.partition("## Chan")[0])},
    "a total": {CARD: PLAIN_CARD.replace("\n\n## Slice", "\n| Total | | | 300 | | |\n\n## Slice")},
    "CRLF and front matter": {CARD: f"---\nversion: 1.0.0\n---\n{PLAIN_CARD}".replace("\n", "\r\n")},
    "a README": {CARD: None, f"{FOLDER}/README.md": PLAIN_CARD},
    "Hugging Face": {
        CARD: None,
        f"{FOLDER}/README.md": "---\nconfigs:\n- config_name: default\n  data_files:\n  - split: test\n"
        "    path: rows.jsonl\ndataset_info:\n  splits:\n  - name: test\n    num_bytes: 9\n    num_examples: 300\n"
        f"  download_size: 9\n  dataset_size: 9\n---\n{PLAIN_CARD}",
    },
}


@pytest.mark.parametrize("card", CARDS.values(), ids=CARDS)
def test_nothing_that_it_writes_voids_an_approval(repo, say, card):
    repo.commit(card)
    added = [ROWS[n] | {"id": f"new{n}", "text": text} for n, text in enumerate(["a broken lift", "no parcel came"])]
    pulls = [opened(repo, {ROWS_FILE: jsonl([*ROWS, row])}).approve("ada", "bo") for row in added]
    for pull in pulls:
        assert (say(pull).report["datasets"][0]["approvals"]["approved_by"], replies(pull)) == (["ada", "bo"], [])
    pulls[0].merge()
    assert (say(pulls[1]).report["datasets"][0]["approvals"]["approved_by"], replies(pulls[1])) == (["ada", "bo"], [])
    assert rows_at(repo, pulls[1].head) == [*ROWS, *added]


HUB = f"""\
---
configs:
- config_name: default
  data_files:
  - split: test
    path: rows.jsonl
dataset_info:
{hub_features("escalate", "resolve")}
  - name: slice_tags
    dtype: json
  splits:
  - name: test
    num_bytes: 9
    num_examples: 300
    shard_lengths:
    - 300
---
"""
README = f"{FOLDER}/README.md"
DERIVING = {
    "a new class": [ROWS[0] | {"label": "hold"}, *ROWS[1:]],
    "a new text field": [row | {"source": "web"} for row in ROWS],
    "a field of unknown type": [row | {"weight": 1} for row in ROWS],
}


@pytest.mark.parametrize("rows", DERIVING.values(), ids=DERIVING)
@pytest.mark.parametrize("card", [{CARD: None, README: HUB + PLAIN_CARD}, {README: HUB}], ids=["the card", "beside it"])
def test_what_it_derives_of_dataset_info_keeps_an_approval_and_no_other_edit_does(repo, act, say, card, rows):
    def approvers(run):
        return run.report["datasets"][0]["approvals"]["approved_by"]

    repo.commit(card)
    pull = opened(repo, {ROWS_FILE: jsonl(rows)}).approve("ada")
    assert approvers(say(pull)) == ["ada"]
    fixed = shown(pull, README) + "\n"
    assert "shard_lengths" not in fixed
    for by_hand in "dataset_info:\n  description: Checked.\n", "license: mit\ndataset_info:\n":
        pull.push({README: fixed.replace("dataset_info:\n", by_hand)})
        assert approvers(act(pull)) == []


@pytest.mark.parametrize("rest", ["", "\n# Support\n"], ids=["only front matter", "with a text"])
def test_a_size_that_is_measured_again_keeps_an_approval(repo, act, rest):
    repo.commit({README: HUB + rest})
    pull = opened(repo, {ROWS_FILE: jsonl(relabelled())}).approve("ada")
    pull.push({README: HUB.replace("num_bytes: 9", "num_bytes: 10") + rest})
    assert act(pull).report["datasets"][0]["approvals"]["approved_by"] == ["ada"]


def test_a_manifest_that_it_edits_needs_a_new_review(repo, say):
    manifest = f"{FOLDER}/dataset.yml"
    repo.commit({manifest: json.dumps(json.loads(dataset()[manifest]) | {"files": ["rows.jsonl"]})})
    pull = opened(repo, {ROWS_FILE: None, f"{FOLDER}/cases.jsonl": jsonl(relabelled())}).approve("ada")
    assert "approvals" in say(pull).blockers
    assert "cases.jsonl" in shown(pull, manifest)


def test_two_edits_to_one_line_of_the_card_keep_an_approval(repo, say):
    pull = opened(repo, EDIT | {CARD: PLAIN_CARD.replace("Checks the", "Tests the")}).approve("ada")
    repo.commit({CARD: PLAIN_CARD.replace("each release", "each launch")})
    assert say(pull).state == "success"
    assert "Tests the support assistant before each launch" in shown(pull, CARD)


def test_a_new_dataset_keeps_its_approvals(repo, say):
    change = dataset(folder="eval/datasets/new", rows=ROWS)
    change["eval/datasets/new/rows.jsonl"] = jsonl(ROWS[1:])
    pull = opened(repo, change).approve("ada", "bo")
    before = pull.head
    assert (say(pull).state, parents(pull)) == ("success", [before])


@pytest.mark.parametrize("checkout", [False, True])
def test_it_pushes_from_a_shallow_copy_while_the_base_moves_on(hub, repo, act, checkout):
    repo.commit({"old.txt": "x"}, times=30)
    pull = opened(repo).approve("ada")
    payload = shapes.command(pull, "author", "/govbot fix")
    run = {"payload": payload, "token": hub.token(MAY_PUSH), "checkout": checkout}

    def move_base():
        repo.commit(dataset("1.0.1", relabelled(1)) | {"new.txt": "unread by govbot"}, times=30)

    hub.on("GET .*/permission", move_base)
    hub.on("GET .*/branches/", lambda: repo.commit({"newer.txt": "x"}))
    assert act(pull, "issue_comment", **run).state == "success"
    assert (len(parents(pull)), shown(pull, "new.txt")) == (2, "unread by govbot")
    repo.git("fsck", "--connectivity-only", "--no-dangling")


def test_it_follows_a_file_that_the_base_renamed(repo, say):
    pull = opened(repo).approve("ada")
    repo.commit(dataset("1.0.1") | {ROWS_FILE: None, f"{FOLDER}/cases.jsonl": jsonl(relabelled(1))})
    assert (say(pull).state, replies(pull)) == ("success", [])
    assert shown(pull, f"{FOLDER}/cases.jsonl") == jsonl([relabelled()[0], *relabelled(1)[1:]]).strip()


def test_one_new_id_for_two_rows_is_a_clash_although_git_merges_them(hub, repo, say):
    pull = opened(repo, {ROWS_FILE: jsonl([ROWS[0] | {"id": "new", "text": "ours"}, *ROWS])})
    repo.commit(dataset("1.0.1", [*ROWS, ROWS[0] | {"id": "new", "text": "theirs"}]))
    say(pull)
    assert ("`new`" in replies(pull)[0], hub.requests(PUSH)) == (True, [])


@pytest.mark.parametrize("news", [{}, dataset("1.0.1", relabelled(11))], ids=["a card", "a merge"])
def test_its_push_does_not_hide_the_evaluation(repo, act, say, news):
    pull = opened(repo).approve("ada")
    repo.upload(pull.head, {"results.jsonl": UNFAIR})
    repo.commit(news | {"README.md": "News."})
    assert say(pull).blockers == act(pull).blockers == {"disparate-impact"}
    repo.upload(pull.head, {"results.jsonl": results()})
    assert act(pull).state == "success"


def test_a_major_change_keeps_its_results_until_a_person_pushes(repo, act, say):
    pull = opened(repo, {ROWS_FILE: jsonl(row | {"source": "synthetic"} for row in ROWS)}).approve("ada", "bo")
    repo.upload(pull.head, {"results.jsonl": results()})
    assert say(pull).state == "success"
    pull.push({"app/prompt.txt": "Be brief.\n"})
    assert act(pull).state == "pending"


@pytest.mark.parametrize("body", ["/govbot", "/govbot fix"])
@pytest.mark.parametrize("inputs, state", [("results: out.jsonl", "pending"), ("teams-token: x", "success")])
def test_a_comment_passes_nothing_whose_results_only_another_workflow_has(repo, say, body, inputs, state):
    steps = f"    steps:\n      - uses: acme/govbot@main\n        with: {{{inputs}}}\n"
    repo.commit({".github/workflows/govbot.yml": f"on: pull_request\njobs:\n  judge:\n{steps}"})
    run = say(opened(repo, dataset("1.0.1", relabelled())).approve("ada"), body)
    assert (run.state, "govbot.yml" in run.comment) == (state, state == "pending")


def test_a_finished_report_outlasts_the_version_that_it_sets(repo, say):
    pull = opened(repo).approve("ada")
    groups = Counter(group for row in ROWS for group in row["slice_tags"].items())
    slices = [
        {
            "axis": axis,
            "value": value,
            "n": n,
            "metrics": {"label_accuracy": {"voice": 0.6, "chat": 0.9}.get(value, 0.8)},
        }
        for (axis, value), n in groups.items()
    ]
    report = {"dataset_version": "1.0.0", "aggregate": {"label_accuracy": 0.8}, "slices": slices}
    repo.upload(pull.head, {"slice-report.json": json.dumps(report)})
    run = say(pull)
    assert run.blockers == {"disparate-impact"}, run.comment


def test_the_results_from_before_it_also_serve_a_queue_that_squashes(repo, act, say):
    pull = opened(repo, {ROWS_FILE: jsonl(row | {"source": "synthetic"} for row in ROWS)})
    repo.upload(pull.head, {"results.jsonl": results()})
    say(pull)
    group = (entry := shapes.payload("merge_group", pull))["merge_group"]
    group["head_sha"] = repo.git("commit-tree", "-p", group["base_sha"], "-m", "Squash", f"{pull.head}^{{tree}}")
    repo.git("update-ref", group["head_ref"], group["head_sha"])
    act(pull, "merge_group", payload=entry)
    assert repo.status(group["head_sha"])["state"] == "success"


def test_a_comment_passes_no_rows_that_only_another_workflow_pulls_from_dvc(repo, say):
    steps = "    steps:\n      - run: dvc pull\n      - uses: acme/govbot@main\n"
    repo.commit({".github/workflows/govbot.yml": f"on: pull_request\njobs:\n  judge:\n{steps}"})
    pointer = {f"{FOLDER}/more.jsonl.dvc": f"outs:\n- {{md5: {'a' * 32}, size: 9, hash: md5, path: more.jsonl}}\n"}
    run = say(opened(repo, dataset("1.1.0") | pointer).approve("ada", "bo"), "/govbot")
    assert (run.state, "govbot.yml" in run.comment) == ("pending", True)
    assert say(opened(repo, dataset("1.0.1", relabelled())).approve("ada"), "/govbot").state == "success"
