import json

import pytest
from ruamel.yaml import YAML

from builders import FOLDER, SOUND, TARGETS, jsonl, sound_rows, table
from govbot.commands.editing.document import Document
from govbot.commands.editing.yaml_edits import add_to_yaml
from govbot.commands.init import adopt
from govbot_rules.review.codeowners import CodeOwners

ROWS = sound_rows(64)
# One repeated id, a blank group and an empty cell.
FLAWED = [*(row for row in ROWS if (row["language"], row["channel"]) != ("de", "chat")), ROWS[0] | {"channel": ""}]
POLICIES = {
    "none": None,
    "block": "# ours\nrules:\n  card-complete: error\nslices:\n  required_for: [minor]\n",
    "json": {
        "datasets": ["datasets/*"],
        "waivers": [{"rule": "minimums", "reason": "Small.", "expires": "2099-01-01"}],
    },
}


def snapshot(project):
    paths = (path for path in project.path.rglob("*") if ".git" not in path.parts)
    return {path.relative_to(project.path).as_posix(): path.is_file() and path.read_bytes() for path in paths}


def init(project, *args, cwd="."):
    """It must only add lines, pass, and do nothing the second time."""
    before = snapshot(project)
    run = project.run("init", *args, cwd=cwd)
    assert run.exit_code == 0, run.output
    after = snapshot(project)
    for name, content in before.items():
        if content and not name.endswith(".md"):
            remaining = iter(after[name].splitlines())
            assert all(line in remaining for line in content.splitlines()), name
    assert project.check().verdict == "pass"
    assert (project.run("init", *args, cwd=cwd).exit_code, snapshot(project)) == (0, after)
    return run


def loaded(project, name):
    return YAML(typ="safe").load(project.read(name))


def proposed(project, files):
    project.commit().switch("-c", "adopt").write({f"{FOLDER}/{name}": content for name, content in files.items()})
    init(project, FOLDER, "--owner", "ada")
    return loaded(project, f"{FOLDER}/dataset.yml")


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("folder", [FOLDER, f"{FOLDER}/inner", "eval/our [own] set", "."])
@pytest.mark.parametrize("committed", [True, False])
def test_its_change_passes(project, policy, folder, committed):
    data = {f"{folder}/set.csv": table(FLAWED)}
    project.write({".govbot.yml": POLICIES[policy], f"{folder}/README.md": "Ask Ada.\n", "package.json": {"name": "x"}})
    project.write(data if committed else {}).commit().switch("-c", "adopt").write(data)
    init(project, folder, "--owner", "@ada")
    assert project.read(f"{folder}/README.md") == "Ask Ada.\n"
    project.commit().switch("main").git("merge", "adopt")
    project.write({f"{folder}/set.csv": table(FLAWED).replace("order 7,", "order 8,")})
    assert project.check().diff == (0, 0, 1)


def test_a_first_policy_is_eased_only_as_far_as_needed(project):
    project.write({f"{FOLDER}/set.csv": table(FLAWED)}).commit().switch("-c", "adopt")
    init(project, "--owner", "@ada")
    assert loaded(project, ".govbot.yml") == {"existing_gaps": "warn"}


def test_new_data_gets_narrow_waivers_that_expire(project):
    manifest = "axes: {language: {optional: true}, channel: {optional: true}, label: {optional: true}}\n"
    proposed(project, {"set.csv": table(FLAWED), "dataset.yml": manifest})
    waivers = loaded(project, ".govbot.yml")["waivers"]
    assert [(waiver["rule"], waiver.get("subject")) for waiver in waivers] == [
        ("row-ids", None),
        ("pairwise-minimum", "channel=chat,language=de"),
        ("pairwise-minimum", "label=other,language=de"),
    ]
    assert all(waiver["expires"] and waiver["dataset"] == "support" for waiver in waivers)


def test_it_proposes_the_id_the_text_and_the_axes(project):
    rows = [
        {
            "case_id": row["id"],
            "prompt": row["text"],
            "score": i / 7,
            "mail": f"u{i % 2}@example.com",
            "meta": {"topic": "abc"[i % 3]},
            "family": "x" if i % 3 else "y",
            "intents": ["buy", "ask"][: 1 + i % 2],
            "tone": ["calm", "rude", "calm", None][i % 4],
        }
        for i, row in enumerate(ROWS)
    ]
    assert proposed(project, {"rows.jsonl": jsonl(rows)}) == {
        "guessed": True,
        "id": "case_id",
        "required": ["prompt"],
        "text": ["prompt"],
        "axes": {
            "family": {"field": "family"},
            "intents": {"field": "intents", "multi": True},
            "tone": {"field": "tone", "optional": True},
            "topic": {"field": "meta.topic", "pairwise": {"except": ["family"]}},
        },
    }
    assert "example.com" not in project.read(f"{FOLDER}/card.md") + project.read(f"{FOLDER}/dataset.yml")


QUESTIONS = [{"id": row["id"], "text": row["text"]} for row in ROWS]
ANSWERS = [{"id": row["id"], "label": row["label"]} for row in ROWS]


@pytest.mark.parametrize(
    "files, keys, rows",
    [
        (
            {"a.jsonl": jsonl(QUESTIONS), "answers/a.jsonl": jsonl(ANSWERS)},
            {"join": ["answers/*.jsonl"], "id": "id"},
            64,
        ),
        ({"a.jsonl": jsonl(ROWS), "b.jsonl": jsonl(ROWS)}, {"parts": "$path", "id": "id"}, 128),
        (
            {"train.csv": table(ROWS), "test.csv": table(ROWS), "classes.json": ["a", "b"]},
            {"files": ["*.csv"], "parts": None},
            128,
        ),
        ({"a.json": {"data": {"items": ROWS}, "authors": [{"name": "A"}]}}, {"rows_at": "*"}, 64),
        ({"a.json": {"train": ROWS, "test": ROWS[:9]}}, {"rows_at": None, "id": "id"}, 73),
        ({"a.json": {"cases": [{"cases": ROWS[:32]}, {"cases": ROWS[32:]}]}}, {"rows_at": None}, 64),
        ({"a.csv": table(ROWS), "easy.json": [1, 2], "hard.yaml": "- 3\n- 4\n"}, {"files": ["*.csv"]}, 64),
        ({"a.json": {"cases": ROWS[:3]}, "b.jsonl": jsonl(ROWS[3:])}, {"rows_at": None, "files": None}, 64),
        (
            {"a.json": {"easy": ROWS[:9], "hard": ROWS[9:32]}, "b.json": {"easy": ROWS[32:41], "hard": ROWS[41:]}},
            {"rows_at": "*", "id": "id"},
            64,
        ),
        ({"a.json": {"cases": ROWS[:32]}, "b.json": {"cases": ROWS[32:]}}, {"rows_at": "cases", "parts": None}, 64),
        ({f"{i}.json": {"text": f"Say {i}"} for i in range(9)}, {"id": "$path"}, 9),
        ({"a.csv": table([{"id": i % 2, "text": f"Say {i}"} for i in range(9)])}, {"id": []}, 9),
        (
            {"a.jsonl": jsonl([row | {"slice_tags": [f"size:{i % 2}"]} for i, row in enumerate(ROWS)])},
            {"axes": {"size": {"optional": False}}},
            64,
        ),
        (
            {"a.csv": table(ROWS).replace("order", "sipariş").encode("cp1254"), "dataset.yml": "encoding: cp1254\n"},
            {"id": "id"},
            64,
        ),
    ],
)
def test_it_proposes_the_layout(project, files, keys, rows):
    manifest = proposed(project, files)
    assert {key: manifest.get(key) for key in keys} == keys
    assert project.check().dataset["rows"]["head"] == rows


def test_a_readme_that_is_a_card_gains_what_it_lacks(project):
    readme = "# Support\n\n* **Sürüm:** v2.0.0\n\n## Etik\n\nYok.\n"
    project.write({f"{FOLDER}/README.md": readme, f"{FOLDER}/rows.jsonl": jsonl(ROWS)}).commit().switch("-c", "adopt")
    init(project, "--owner", "@ada", cwd=FOLDER)
    card = project.read(f"{FOLDER}/README.md")
    assert not (project.path / FOLDER / "card.md").exists()
    assert "v2.1.0\n* **Tarih" in card and card.index("## Bilinen sınırlar") < card.index("## Etik\n\nYok.\n")
    assert "missing" not in project.check().says("card-complete")


def test_files_keep_their_owners_and_a_dataset_without_any_gets_some(project):
    project.save(SOUND.but(folder="datasets/other")).write({f"{FOLDER}/{name}.jsonl": "" for name in "abc"})
    project.write({"CODEOWNERS": f"/{FOLDER}/ @team\n/{FOLDER}/c.jsonl @legal"}).commit().switch("-c", "adopt")
    assert "datasets/other" in init(project, FOLDER, "--owner", "@ada").output
    owners = CodeOwners.parse(project.read("CODEOWNERS")).owners
    assert (owners(f"{FOLDER}/a.jsonl"), owners(f"{FOLDER}/c.jsonl")) == (("@team", "@ada"), ("@legal", "@ada"))


def test_a_dataset_inside_the_adopted_one_keeps_its_owners(project):
    project.write({".govbot.yml": "datasets: [eval, eval/inner]\n", "CODEOWNERS": "/eval/inner/ @legal\n"})
    project.write({"eval/rows.csv": table(ROWS)}).save(SOUND.but(folder="eval/inner")).commit().switch("-c", "adopt")
    init(project, "eval", "--owner", "@ada")
    owners = CodeOwners.parse(project.read("CODEOWNERS")).owners
    assert (owners("eval/rows.csv"), owners("eval/inner/rows.jsonl")) == (("@ada",), ("@legal",))


def test_a_second_dataset_needs_no_owner_and_solo_needs_no_approval(project):
    project.start(SOUND, "reviews:\n  roles: {ml: ['@acme/ml']}\n")
    init(project, "datasets/second", "--solo", "--forks")
    assert (project.path / ".github/workflows/govbot-signal.yml").exists()
    project.commit().switch("main").git("merge", "change")
    assert project.save(SOUND.next("2.0.0")).check().dataset["approvals"]["needed"] == 0


def test_the_folder_that_holds_one_dataset_means_that_one_and_the_language_is_kept(project):
    project.write({f"{FOLDER}/set.csv": table(ROWS), "package.json": {"name": "x"}}).commit().switch("-c", "adopt")
    init(project, ".", "--owner", "@ada", "--language", "tr")
    assert "64 satır: ilk sürüm" in project.read(f"{FOLDER}/card.md")
    assert loaded(project, ".govbot.yml") == {"language": "tr"}


def test_targets_that_the_card_states_go_into_the_manifest(project):
    project.start(
        SOUND.but(extra={"dataset.yml": None})
        .card_with("| channel | chat", "| Kanal | chat")
        .card_with("| channel |", "| |")
    )
    init(project)
    axes = loaded(project, f"{FOLDER}/dataset.yml")["axes"]
    assert {name: axis["targets"] for name, axis in axes.items() if "targets" in axis} == TARGETS
    assert axes["channel"]["title"] == "Kanal"


def test_a_dataset_at_the_root_takes_no_file_from_its_owner(project):
    project.write({"set.csv": table(ROWS), "src/a.py": "", "CODEOWNERS": "/src/ @dev\n"}).commit().switch("-c", "adopt")
    init(project, "--owner", "@ada")
    assert project.read("CODEOWNERS") == "* @ada\n/src/ @dev\n"


def test_it_works_before_the_first_commit(project):
    assert project.write({f"{FOLDER}/set.csv": table(FLAWED)}).run("init", "--owner", "@ada").exit_code == 0
    assert project.commit().run("audit").exit_code == 0


def test_it_does_not_waive_a_deletion_that_the_branch_made(project):
    run = project.start().write({f"{FOLDER}/rows.jsonl": jsonl(SOUND.rows[1:])}).run("init", FOLDER)
    assert (run.exit_code, "--reason" in run.output) == (0, True)
    assert project.check().levels("deletion-reason") == {"error"}


@pytest.mark.parametrize(
    "files, args, said",
    [
        ({f"{FOLDER}/set.csv": "a,b\n1,2\n1,2,3\n"}, [FOLDER, "--owner", "@ada"], "set.csv:3"),
        ({f"{FOLDER}/set.json": '[{"a": 1},'}, [FOLDER, "--owner", "@ada"], "set.json"),
        ({f"{FOLDER}/set.csv": "a,b\nş,2\n".encode("cp1254")}, [FOLDER, "--owner", "@ada"], "`encoding`"),
        ({".govbot.yml": "langauge: tr\n"}, [FOLDER, "--owner", "@ada"], ".govbot.yml:1"),
        ({".govbot.yml": "datasets: ['!datasets/*']\n"}, [FOLDER, "--owner", "@ada"], "excludes"),
        ({".gitignore": "*.csv\n", f"{FOLDER}/set.csv": "a\n1\n"}, [FOLDER, "--owner", "@ada"], "git ignores"),
        ({".gitignore": "datasets/\n"}, [FOLDER, "--owner", "@ada"], "git ignores"),
        ({"set.csv": "a\n1\n"}, ["set.csv", "--owner", "@ada"], "is a folder"),
        ({".github": "a file\n"}, [FOLDER, "--owner", "@ada"], "No file was changed"),
        ({}, [FOLDER], "--owner"),
        ({}, [FOLDER, "--owner", "ada lovelace"], "not an owner"),
        ({}, ["../elsewhere", "--owner", "@ada"], "not in this repository"),
        ({}, ["--owner", "@ada"], "datasets/NAME"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(project, files, args, said):
    before = snapshot(project.write(files).commit())
    run = project.run("init", *args)
    assert (run.exit_code, snapshot(project)) == (2, before)
    assert said in run.stderr


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        "---\n",
        "{}",
        "a: 1\n...\n",
        "  a: 1\n",
        '{"a": 1}',
        '{\n  "k": {\n    "l": [\n      "x"\n    ]\n  }\n}',
        "k:\n# next\na: 1\n",
        "k: ~\n",
        "k:\n  l: x  # ours\n",
        "k: {l: [x,y]}\n",
        "k:\n  l: []\n",
        "k:\n    m: |\n      # text\n\n# next\na: 1",
        "k:\n  l:\n  - x\n  m: 2\n",
        "k:\r\n  l:\r\n    -   x\r\n    -\r\n      y\r\n",
        "k:\n  l:\n    -\n      p: 1\n",
    ],
)
def test_yaml_of_any_style_gains_a_value_and_keeps_the_rest(text):
    document, expected = Document(text.encode(), "file.yml"), YAML(typ="safe").load(text) or {}
    assert add_to_yaml(document, ["k", "l"], [{"new": "a: b"}])
    found = YAML(typ="safe").load(document.content.decode())
    found["k"]["l"].remove({"new": "a: b"})
    inner = expected.get("k") or {}
    assert found == expected | {"k": inner | {"l": ["x"] if inner.get("l") == "x" else inner.get("l", [])}}
    if text.startswith("{"):
        assert json.loads(document.content)["k"]["l"]


def test_whoever_owns_a_kind_of_file_keeps_later_ones(project):
    project.write({"datasets/a/rows.csv": table(sound_rows()), "CODEOWNERS": "* @all\n*.csv @data\n"}).commit()
    project.run("init", "datasets/a", "--owner", "@ada")
    owners = CodeOwners.parse(project.read("CODEOWNERS"))
    assert (owners.owners("datasets/a/new/b.csv"), owners.owners("datasets/a/card.md")) == (
        ("@data", "@ada"),
        ("@all", "@ada"),
    )


def test_it_waives_nothing_that_a_branch_did_to_a_governed_dataset(project):
    rows = [row for row in SOUND.rows if row["language"] != "de"]
    project.change(SOUND, SOUND.next("2.0.0", "Dropped German. Reason: too hard.", rows=rows))
    run = project.run("init", FOLDER)
    assert (run.exit_code, "does not pass yet" in run.output) == (0, True)
    assert "error" in project.check().levels("representation")


def test_the_waivers_of_a_dataset_at_the_root_hold_in_any_clone(project):
    project.write({".govbot.yml": "datasets: [.]\n"}).commit().switch("-c", "adopt").write({"set.csv": table(FLAWED)})
    init(project, ".", "--owner", "@ada")
    project.path = project.path.rename(project.path.with_name("elsewhere"))
    report = project.check()
    assert (report.verdict, "Waived until" in report.text) == ("pass", True)


def test_each_of_several_datasets_is_read_a_fixed_number_of_times(project, monkeypatch):
    project.write({f"datasets/set-{n}/rows.jsonl": jsonl(FLAWED) for n in range(5)}).commit()
    read, gather = [], adopt.gather
    monkeypatch.setattr(adopt, "gather", lambda subject: read.append(subject.name) or gather(subject))
    run = project.run("init", *(f"datasets/set-{n}" for n in range(5)), "--owner", "@acme/data")
    assert (run.exit_code, project.check().verdict) == (0, "pass")
    assert 0 < max(map(read.count, read)) <= 4


def test_measurements_are_no_axes_even_with_gaps_or_few_values(project):
    rows = [
        {"depth": 17.5 + i % 5, "flipper": 170 + i % 30, "mass_g": 3000 + 50 * (i % 6), "year": 2007 + i % 3}
        for i in range(120)
    ]
    axes = proposed(project, {"birds.csv": table([*rows, dict.fromkeys(rows[0], "NA")])})["axes"]
    assert list(axes) == ["year"]
