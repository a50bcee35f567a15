"""`fix` in a merge, a rebase or a cherry-pick, in real repositories."""

import gzip
import json
import os
import subprocess

import pytest

from builders import FOLDER, MANIFEST, SOUND, edited, jsonl, sound_rows, table
from govbot.commands.fix.conflicts import Conflicts

ROWS, (*_, OURS, THEIRS) = SOUND.rows, sound_rows(202)
DATA, CARD = f"{FOLDER}/rows.jsonl", f"{FOLDER}/card.md"
ADDS_OURS = SOUND.next("1.0.1", "Added ours. (#7)", rows=[*ROWS, OURS])
ADDS_THEIRS = SOUND.next("1.0.1", "Added theirs.", rows=[*ROWS, THEIRS])


def attempt(project, *args):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *args]
    return subprocess.run(command, cwd=project.path, capture_output=True, env=os.environ | {"GIT_EDITOR": "true"})


def race(project, ours=ADDS_OURS, theirs=ADDS_THEIRS, base=SOUND, how="merge", others=None):
    """`theirs` lands on main first, and `ours` is left in the conflict."""
    project.change(base, ours, others=others).switch("main").save(theirs).commit()
    if how in ("cherry-pick", "merge into main"):
        attempt(project, how.split()[0], "change") if " " in how else attempt(
            project.switch("-c", "new"), how, "change"
        )
    else:
        attempt(project.switch("change"), how, "main")
    return project


def unmerged(project):
    return project.git("diff", "--name-only", "--diff-filter=U").split()


def finish(project, how="merge"):
    run = project.run("fix")
    assert (run.exit_code, unmerged(project), project.git("diff", "--name-only")) == (0, [], ""), run.output
    assert project.run("fix").exit_code == 0 and not project.git("diff", "--name-only")
    attempt(project, how, "--continue")
    return project


def entries(project, path=CARD):
    return [line.split()[1] + line.partition("):")[2] for line in project.read(path).splitlines() if line[:3] == "- v"]


@pytest.mark.parametrize("how", ["merge", "rebase", "cherry-pick", "merge into main"])
def test_the_branch_follows_the_base(project, how):
    finish(race(project, how=how), how.split()[0])
    assert project.read(DATA) == jsonl([*ROWS, THEIRS, OURS])
    assert entries(project) == ["v1.0.2 Added ours. (#7)", "v1.0.1 Added theirs.", "v1.0.0 First release."]
    assert project.check("--base", "HEAD^" if " " in how else "main").verdict == "pass"


def test_both_sides_keep_their_words(project):
    ours = ADDS_OURS.but(limitations="- It is tiny.\n- Ours.").card_with("Routing questions.", "Routing it all.")
    theirs = ADDS_THEIRS.but(limitations="- It is small.\n- Theirs.").card_with("The support team", "Ada")
    card = finish(race(project, ours, theirs)).read(CARD)
    assert all(words in card for words in ("- It is tiny.\n", "- Ours.\n", "- Theirs.\n", "Routing it all.", "Ada"))
    assert "small" not in card and project.check().verdict == "pass"


@pytest.mark.parametrize("key", ["dataset_size", "size_in_bytes"])
def test_a_size_in_the_front_matter_is_no_clash(project, key):
    base, ours, theirs = (
        dataset.card_with("# Dataset", f"---\ndataset_info:\n  {key}: {size}\n---\n# Dataset")
        for size, dataset in enumerate([SOUND, ADDS_OURS, ADDS_THEIRS], 100)
    )
    assert finish(race(project, ours, theirs, base)).check().verdict == "pass"


def test_versions_like_dates_are_renumbered_in_a_changelog_file(project):
    def release(version, rows, *entries):
        log = "".join(f"\n## {entry}\n" for entry in (*entries, "2026-03-01\n\n- First release."))
        return SOUND.but(
            version=version, rows=rows, changelog="See the file.", extra={"CHANGELOG.md": f"# Changelog\n{log}"}
        )

    ours = release("2026-04-01", [*ROWS, OURS], "2026-04-01\n\n- Added ours.")
    theirs = release("2026-04-02", [*ROWS, THEIRS], "2026-04-02\n\n- Added theirs.")
    log = finish(race(project, ours, theirs, release("2026-03-01", ROWS))).read(f"{FOLDER}/CHANGELOG.md")
    assert (log.count("\n## "), project.check().verdict) == (3, "pass"), log
    assert log.index("Added ours.") < log.index("Added theirs."), log


def test_a_passage_that_both_reword_is_a_clash(project):
    race(project, ADDS_OURS.but(limitations="- It is tiny."), ADDS_THEIRS.but(limitations="- It is huge."))
    assert (project.run("fix").exit_code, unmerged(project)) == (1, [CARD])
    assert "tiny" in project.read(CARD) and "huge" in project.read(CARD)


def test_two_entries_that_read_alike_stay_two(project):
    ours, theirs = (SOUND.next("2.0.0", "Reason: a copy.", rows=ROWS[:n] + ROWS[n + 1 :]) for n in (8, 17))
    finish(race(project, ours, theirs))
    assert entries(project)[:2] == ["v3.0.0 199 → 198 rows: 1 removed. Reason: a copy.", "v2.0.0 Reason: a copy."]


def test_a_changelog_file(project):
    def logged(dataset, *sections):
        log = "# Changelog\n\n" + "\n".join([*sections, "## [1.0.0] - 2026-03-01\n\n- First.\n"])
        return dataset.but(changelog="See CHANGELOG.md.", extra={"CHANGELOG.md": log})

    ours, theirs = (f"## [1.0.1] - 2026-04-01\n\n### Added\n\n- {who}.\n" for who in ("Ours", "Theirs"))
    finish(race(project, logged(ADDS_OURS, ours), logged(ADDS_THEIRS, theirs), logged(SOUND)))
    expected = logged(SOUND, ours.replace("1.0.1", "1.0.2"), theirs).extra["CHANGELOG.md"]
    assert (project.read(f"{FOLDER}/CHANGELOG.md"), project.check().verdict) == (expected, "pass")


@pytest.mark.parametrize("first", [ADDS_OURS.card(), SOUND.card()], ids=["with the card", "without"])
def test_a_rebase_of_several_commits_leaves_one_entry(project, first):
    project.change(SOUND, ADDS_OURS.but(extra={"card.md": first}))
    project.save(SOUND.next("1.0.1", "Added ours, at last.", rows=[*ROWS, OURS])).commit()
    attempt(project.switch("main").save(ADDS_THEIRS).commit().switch("change"), "rebase", "main")
    while unmerged(project):
        finish(project, "rebase")
    assert entries(project) == ["v1.0.2 Added ours, at last.", "v1.0.1 Added theirs.", "v1.0.0 First release."]
    assert project.check().verdict == "pass"


@pytest.mark.parametrize("name", ["rows.jsonl", "more.jsonl"])
def test_one_new_id_for_two_rows_is_a_clash_though_git_merged_them(project, name):
    ours = [THEIRS | {"text": "Ours"}]
    race(project, ADDS_OURS.but(rows=ROWS, extra={name: jsonl(ours + ROWS * (name == "rows.jsonl"))}))
    path = f"{FOLDER}/{name}"
    assert unmerged(project) == [CARD]
    for _ in range(2):
        run = project.run("fix")
        assert (run.exit_code, unmerged(project)) == (1, [path]) and THEIRS["id"] in run.output
    assert "Ours" in project.read(path) and THEIRS["text"] in project.read(DATA)
    project.write({DATA: jsonl([*ROWS, THEIRS]), path: jsonl([*ROWS, THEIRS] * (path == DATA) + [OURS])})
    project.git("add", path)
    assert finish(project).check().diff == (1, 0, 0)


def test_what_a_person_has_begun_to_resolve_is_kept(project):
    begun = race(project).read(DATA).replace(OURS["text"], "Typed by hand")
    assert project.write({DATA: begun}).run("fix").exit_code == 1
    assert project.read(DATA) == begun


def test_the_manifest_takes_both_sides(project):
    def manifest(required, more=""):
        return f"# Ours to keep\nid: id\nrequired: [{required}]\n{more}axes: {json.dumps(MANIFEST['axes'])}\n"

    ours, theirs = manifest("text, label", "pair_similar: 50\n"), manifest("text, channel", "encoding: utf-8\n")
    finish(race(project, *(SOUND.but(manifest=text) for text in (ours, theirs, manifest("text")))))
    assert project.read(f"{FOLDER}/dataset.yml") == manifest(
        "text, channel, label", "encoding: utf-8\npair_similar: 50\n"
    )


STORED = {
    "rows.csv": (lambda rows: table(rows, ";", "\r\n").rstrip().encode("cp1254"), "cp1254"),
    "rows.tsv": (lambda rows: table(rows, "\t", "\r\n").encode("utf-16"), "utf-8"),
    "rows.json": (lambda rows: json.dumps(rows, indent=1).encode("utf-8-sig"), "utf-8"),
    "rows.jsonl.gz": (lambda rows: gzip.compress(jsonl(rows).encode(), mtime=0), "utf-8"),
}


@pytest.mark.parametrize("name", STORED)
def test_a_file_keeps_its_encoding_and_line_endings(project, name):
    write, encoding = STORED[name]

    def stored(dataset):
        extra = {"rows.jsonl": None, name: write(edited(dataset.rows, text="Şöyle"))}
        return dataset.but(manifest=MANIFEST | {"encoding": encoding}, extra=extra)

    finish(race(project, *map(stored, (ADDS_OURS, ADDS_THEIRS, SOUND))))
    unpack = gzip.decompress if name.endswith(".gz") else bytes
    expected = stored(SOUND.but(rows=[*ROWS, THEIRS, OURS])).extra[name]
    assert unpack((project.path / FOLDER / name).read_bytes()) == unpack(expected)


def resharded(name, write):
    """The base's version, in which the last rows have moved to another file."""
    return SOUND.next("1.0.1", "Moved.", extra={"rows.jsonl": jsonl(ROWS[:150]), name: write(ROWS[150:])})


def with_row(row):
    return [*ROWS[:170], *([ROWS[170] | row] if row else []), *ROWS[171:]]


@pytest.mark.parametrize("row", [None, {"label": "other", "text": "Reworded."}], ids=["removed", "edited"])
@pytest.mark.parametrize("name, write", [("more.jsonl", jsonl), ("more.csv", table), ("more.json", json.dumps)])
@pytest.mark.parametrize("mover", ["base", "branch"])
def test_a_change_follows_a_row_that_moved_to_another_file(project, mover, name, write, row):
    sides = SOUND.next("2.0.0", "Changed. Reason: it was wrong.", rows=with_row(row)), resharded(name, write)
    finish(race(project, *(sides if mover == "base" else sides[::-1])))
    assert (project.read(DATA), project.read(f"{FOLDER}/{name}")) == (jsonl(ROWS[:150]), write(with_row(row)[150:]))
    assert "it was wrong" in project.read(CARD)


@pytest.mark.parametrize("row", [None, {"text": "Ours."}], ids=["removed", "edited"])
def test_a_moved_row_clashes_where_it_now_is(project, row):
    theirs = resharded("more.jsonl", lambda _: jsonl(with_row({"text": "Theirs."})[150:]))
    race(project, SOUND.next("2.0.0", "Reason: it was wrong.", rows=with_row(row)), theirs)
    assert (project.run("fix").exit_code, unmerged(project)) == (1, [more := f"{FOLDER}/more.jsonl"])
    assert ("Theirs." in project.read(more), "Ours." in project.read(more)) == (True, bool(row))


def test_an_edit_that_cannot_follow_its_row_stays_marked_where_it_was(project):
    race(project, SOUND.next("1.0.1", rows=with_row({"note": "Ours."})), resharded("more.csv", table))
    assert (project.run("fix").exit_code, DATA in unmerged(project)) == (1, True)
    assert "Ours." in project.read(DATA)


def test_a_removal_follows_a_file_that_was_split(project):
    shards = {"rows.jsonl": None, "a.jsonl": jsonl(ROWS[:150]), "b.jsonl": jsonl(ROWS[150:])}
    ours = SOUND.next("2.0.0", "Reason: it was wrong.", rows=edited(with_row(None)))
    finish(race(project, ours, SOUND.next("1.0.1", "Split.", extra=shards)))
    assert project.read(f"{FOLDER}/a.jsonl") + project.read(f"{FOLDER}/b.jsonl") == jsonl(ours.rows)


@pytest.mark.parametrize("name", ["more.jsonl", "other.jsonl"])
def test_rows_that_both_sides_move_are_kept_once(project, name):
    ours = SOUND.next("1.0.1", "Moved too.", extra={"rows.jsonl": jsonl(ROWS[:160]), name: jsonl(ROWS[160:])})
    finish(race(project, ours, resharded("more.jsonl", jsonl)))
    assert project.check().diff == (0, 0, 0)


def test_an_edit_is_not_given_to_another_row_of_the_same_template(project):
    def version(dataset, topics, relabelled=None):
        ask = "Please say in one short sentence what a customer should know about"
        rows = [
            {"text": f"{ask} {topic}", "label": "other" if topic == relabelled else "refund", "language": "en"}
            for topic in topics
        ]
        return dataset.but(manifest={"axes": {}}, extra={"rows.jsonl": jsonl(rows)})

    topics = [f"topic{n}" for n in range(30)]
    theirs = version(ADDS_THEIRS, [*topics[:9], "parking", *topics[10:]])
    race(project, version(ADDS_OURS, topics, "topic9"), theirs, version(SOUND, topics))
    assert "is edited on one side and removed on the other" in project.run("fix").output
    assert 'parking", "label": "other"' not in project.read(DATA)


def test_joined_files(project):
    def joined(dataset):
        answers = table([{"id": row["id"], "answer": row["text"][::-1]} for row in dataset.rows])
        return dataset.but(manifest=MANIFEST | {"join": ["answers.csv"]}, extra={"answers.csv": answers})

    report = finish(race(project, *map(joined, (ADDS_OURS, ADDS_THEIRS, SOUND)))).check()
    assert (report.verdict, report.diff) == ("pass", (1, 0, 0))


@pytest.mark.parametrize("driver", ["lfs", "binary"])
def test_rows_in_git_lfs_stay_there(project, driver):
    project.git("lfs", "install", "--local")
    finish(race(project, others={".gitattributes": f"*.jsonl filter=lfs diff=lfs merge={driver} -text\n"}))
    assert project.git("show", f"HEAD:{DATA}").startswith("version https://git-lfs")
    assert project.read(DATA) == jsonl([*ROWS, THEIRS, OURS])


def test_rows_that_git_takes_for_binary_and_converts_lose_no_side(project):
    (project.path / ".git/info").mkdir(exist_ok=True)
    project.change(SOUND, ADDS_OURS).switch("main").save(ADDS_THEIRS).commit()
    project.write({".git/info/attributes": "*.jsonl -merge working-tree-encoding=UTF-16\n", DATA: None})
    project.git("checkout", DATA)
    attempt(project.switch("change"), "merge", "main")
    assert finish(project).git("show", f"HEAD:{DATA}") == jsonl([*ROWS, THEIRS, OURS]).strip()


def test_a_working_tree_that_git_converts_keeps_its_line_endings(project):
    project.git("config", "core.autocrlf", "true")
    finish(race(project))
    assert project.read(DATA) == jsonl([*ROWS, THEIRS, OURS]).replace("\n", "\r\n")
    assert project.git("ls-files", "--eol", DATA).startswith("i/lf")


def test_a_file_that_cannot_be_merged_stays_as_git_left_it(project):
    sides = (side.but(extra={"prompt.txt": side.changelog[:30]}) for side in (ADDS_OURS, ADDS_THEIRS, SOUND))
    path = f"{FOLDER}/prompt.txt"
    before, run = race(project, *sides).read(path), project.run("fix")
    assert (run.exit_code, unmerged(project), project.read(path)) == (1, [path], before) and "prompt.txt" in run.output


def test_the_merge_can_still_be_aborted(project):
    assert race(project).run("fix").exit_code == 0
    project.git("merge", "--abort")
    assert project.read(DATA) == jsonl(ADDS_OURS.rows)


def test_an_interrupted_fix_leaves_the_conflict_as_it_was(project, monkeypatch):
    def state():
        return project.git("ls-files", "--stage"), project.git("status", "--short"), *map(project.read, (DATA, CARD))

    def interrupted(self, command, *arguments, run=Conflicts._git, **options):
        if command == "update-index":
            raise KeyboardInterrupt
        return run(self, command, *arguments, **options)

    race(project)
    before = state()
    with monkeypatch.context() as patch:
        patch.setattr(Conflicts, "_git", interrupted)
        assert project.run("fix").exit_code != 0
    assert state() == before
    assert finish(project).check().verdict == "pass"
