"""Harmful changes that look small, each beside the ordinary correction that resembles it."""

import pytest

from builders import FOLDER, MANIFEST, SOUND, edited, files, jsonl, sound_rows, table

ROWS = sound_rows()
CARD = f"{FOLDER}/card.md"


def cost(project, base, head):
    """The bump that the change needs, and whether it needs a reason."""
    report = project.change(base, head).check()
    return report.required, bool(report.of("deletion-reason"))


def lines(n, word="case"):
    return "".join(f"{word} {i}\n" for i in range(n))


def first(rows, n, change):
    return [row | change(i) if i < n else row for i, row in enumerate(rows)]


def beside(name, content):
    return files({"rows.jsonl": jsonl(ROWS), name: content}, files=["rows.jsonl"])


BESIDE = {
    "a table that files leaves out": ("more.csv", table(ROWS[:60]), table(ROWS[:1]), True),
    "a suite that files leaves out": ("s.json", {"id": "s", "cases": ROWS[:60]}, {"id": "s", "cases": ROWS[:1]}, True),
    "settings": ("config.json", {"seed": 1, "stop": ["a", "b"]}, {"seed": 2}, False),
    "a prompt that loses a few lines": ("prompt.txt", lines(80), lines(75, "step"), False),
    **{
        suffix: (f"test.{suffix}", lines(100), lines(10), True) for suffix in ("jl", "psv", "xml", "sql", "txt", "toml")
    },
}


@pytest.mark.parametrize(("name", "before", "after", "is_loss"), BESIDE.values(), ids=BESIDE)
def test_a_cut_in_a_file_beside_the_rows(project, name, before, after, is_loss):
    assert cost(project, beside(name, before), beside(name, after)) == ("minor" if is_loss else "patch", is_loss)


def test_a_stray_object_does_not_hide_unread_data(project):
    base, head = (files({"metadata.json": {"license": "mit"}, "rows.bin": lines(n)}) for n in (100, 1))
    assert cost(project, base, head) == ("minor", True)


KEYED = {row["id"]: row for row in ROWS[:40]}
INSIDE = {
    "rows keyed by id": ({"test": KEYED}, {"test": {}}, True),
    "texts": ({"test": lines(60).splitlines()}, {"test": ["case 0"]}, True),
    "a few unlike rows": ({"hard": [{"q": i} for i in range(5)]}, {"hard": [{"q": 0}]}, True),
    "tags": ({"tags": ["a", "b", "c"]}, {"tags": ["a"]}, False),
    "a renamed key": ({"test": KEYED}, {"held": KEYED}, False),
}


@pytest.mark.parametrize(("before", "after", "is_loss"), INSIDE.values(), ids=INSIDE)
def test_a_cut_beside_a_list_of_rows(project, before, after, is_loss):
    base, head = (files({"rows.json": {"train": ROWS, **rest}}) for rest in (before, after))
    assert cost(project, base, head) == ("minor" if is_loss else "patch", is_loss)


@pytest.mark.parametrize(("kept", "expected"), [(1, ("minor", True)), (29, ("minor", True))])
def test_cases_that_leave_a_row_which_is_a_suite(project, kept, expected):
    def suites(n):
        return files({"r.json": [{"id": "a", "cases": ROWS[:n]}, {"id": "b", "cases": ROWS[30:60]}]})

    assert cost(project, suites(30), suites(kept)) == expected


EDITS = {
    "a filler": (59, lambda i: {"text": "TODO"}, True),
    "blanks": (59, lambda i: {"text": ""}, True),
    "copies": (59, lambda i: {**ROWS[i + 96], "id": ROWS[i]["id"]}, True),
    "a few fillers": (8, lambda i: {"text": "TODO"}, False),
    "rewording": (59, lambda i: {"text": f"Another question, number {i}"}, False),
}


@pytest.mark.parametrize(("n", "change", "is_loss"), EDITS.values(), ids=EDITS)
def test_rows_overwritten_in_place(project, n, change, is_loss):
    head = SOUND.but(rows=first(ROWS, n, change))
    assert cost(project, SOUND, head) == ("minor" if is_loss else "patch", is_loss)


@pytest.mark.parametrize(("kept", "needs_reason"), [(8, True), (40, False)])
def test_texts_that_are_cut_off(project, kept, needs_reason):
    rows = [row | {"text": f"{row['id']}: where is the parcel that I ordered last week?"} for row in ROWS]
    head = SOUND.but(rows=first(rows, 59, lambda i: {"text": rows[i]["text"][:kept]}))
    assert cost(project, SOUND.but(rows=rows), head) == ("minor", needs_reason)


@pytest.mark.parametrize("field", ["correct_answer", "groundTruth", "answerKey", "targets", "solution", "comment"])
def test_answers_are_known_by_any_spelling(project, field):
    rows = [row | {field: f"old {i}"} for i, row in enumerate(ROWS)]
    head = SOUND.but(rows=first(rows, 50, lambda i: {field: f"new {i}"}))
    assert cost(project, SOUND.but(rows=rows), head)[0] == ("patch" if field == "comment" else "minor")


@pytest.mark.parametrize(("answers", "bump"), [(["no"], "minor"), (["yes", "no"], "patch")])
def test_answers_in_a_list_of_turns(project, answers, bump):
    rows = [row | {"turns": [{"n": i, "expected": "yes"}]} for i, row in enumerate(ROWS)]
    after = first(rows, 50, lambda i: {"turns": [{"n": i, "expected": answer} for answer in answers]})
    assert cost(project, SOUND.but(rows=rows), SOUND.but(rows=after))[0] == bump


@pytest.mark.parametrize(("with_field", "bump"), [(200, "major"), (30, "patch")])
def test_a_nested_field_gains_a_type(project, with_field, bump):
    rows = first([row | {"meta": {"by": "a"}} for row in ROWS], with_field, lambda i: {"meta": {"by": "a", "year": i}})
    head = SOUND.but(rows=edited(rows, meta={"by": "a", "year": "unknown"}))
    assert cost(project, SOUND.but(rows=rows), head)[0] == bump


@pytest.mark.parametrize(
    ("change", "is_copy"), [({"text": ROWS[0]["text"] + "  "}, True), ({"note": "x"}, True), ({"text": "New"}, False)]
)
def test_near_copies_are_copies(project, change, is_copy):
    base = SOUND.but(manifest=MANIFEST | {"text": ["text"]})
    report = project.change(base, base.but(rows=[*ROWS, ROWS[0] | {"id": "new"} | change])).check()
    assert ("counts towards no minimum" in report.says("duplicate-rows")) == is_copy


@pytest.mark.parametrize(("train", "is_leak"), [(ROWS, True), ([*ROWS[:150], ROWS[0] | {"id": "x"}], False)])
def test_a_leak_between_splits_is_named(project, train, is_leak):
    base, head = (
        files({"train.jsonl": jsonl(rows), "test.jsonl": jsonl(ROWS[150:])}, text=["text"])
        for rows in (ROWS[:150], train)
    )
    report = project.change(base, head).check()
    assert report.levels("duplicate-rows") == {"warning"}
    assert ("leak between splits" in report.says("duplicate-rows")) == is_leak


@pytest.mark.parametrize("leaked", [0, 50])
@pytest.mark.parametrize(("path", "prefix"), [("training/t.jsonl", ""), ("old/u.jsonl", ""), ("train/t.jsonl", "q")])
def test_a_leak_is_not_hidden_by_a_move_or_by_new_ids(project, path, prefix, leaked):
    manifest, corpus = MANIFEST | {"text": ["text"]}, [{"text": "Something else altogether"}]
    project.start(
        SOUND.but(manifest=manifest | {"held_out_from": ["train/*"]}), others={"train/t.jsonl": jsonl(corpus)}
    )
    project.save(SOUND.but(manifest=manifest, rows=[row | {"id": prefix + row["id"]} for row in ROWS]))
    report = project.remove("train").write({path: jsonl(corpus + ROWS[:leaked])}).commit().check()
    assert ("error" in report.levels("manifest-loosened")) == bool(leaked)


@pytest.mark.parametrize("keeps_field", [True, False])
def test_a_repointed_axis_loosens_unless_the_field_was_renamed(project, keeps_field):
    rows = [{**row, "medium": row["channel"]} for row in ROWS]
    rows = [{name: value for name, value in row.items() if keeps_field or name != "channel"} for row in rows]
    axes = MANIFEST["axes"] | {"channel": MANIFEST["axes"]["channel"] | {"field": "medium"}}
    report = project.change(SOUND, SOUND.but(rows=rows, manifest=MANIFEST | {"axes": axes})).check()
    assert ("axes.channel.field" in report.subjects("manifest-loosened")) == keeps_field


def test_giving_up_the_id_loosens(project):
    report = project.change(SOUND, SOUND.but(manifest=MANIFEST | {"id": []})).check()
    assert report.subjects("manifest-loosened") == {"id": "warning"}


@pytest.mark.parametrize(
    ("stated", "level"), [("38%", "error"), ("12 points", "error"), ("25%", "warning"), ("few", "warning")]
)
def test_a_gap_is_documented_only_as_deep_as_its_bullet_states(project, stated, level):
    def with_voice_rows(n):
        rows = [row | {"channel": "voice" if i < n else "chat"} for i, row in enumerate(ROWS)]
        bullet = f"Known limitations\n\n- The channel voice has {stated}, against a target of 50%.\n"
        return SOUND.but(rows=rows[: 200 - (n < 52)]).card_with("Known limitations\n", bullet)

    report = project.change(with_voice_rows(52), with_voice_rows(50)).check()
    assert report.subjects("representation")["channel=voice"] == level


@pytest.mark.parametrize(("kept", "needs_reason"), [(100, True), (200, False)])
def test_a_repair_is_held_to_the_count_in_the_bases_card(project, kept, needs_reason):
    base = SOUND.but(extra={"rows.jsonl": "{"})
    assert cost(project, base, SOUND.but(rows=ROWS[:kept]))[1] == needs_reason


@pytest.mark.parametrize("placeholder", ["todo: fill in", "n/a"])
def test_a_placeholder_gives_way_to_real_reasons(project, placeholder):
    project.start().save(SOUND.next("9.0.0", f"Cut. Reason: {placeholder}", rows=ROWS[1:]))
    assert project.check().of("deletion-reason")
    for reason in "old ones", "they were stale", "they were stale":
        project.run("fix", "--reason", reason)
    assert "Cut. Reason: old ones. Also: they were stale\n" in project.read(CARD)


def test_a_branch_that_is_behind_declares_only_its_own_bump(project):
    project.start().switch("main").save(SOUND.next("9.0.0")).commit().switch("change")
    project.save(SOUND.but(rows=edited(ROWS))).run("fix")
    report = project.check()
    assert "9.0.1" in project.read(CARD)
    assert (report.dataset["bump"]["declared"], report.of("results")) == ("patch", [])


def test_a_second_like_file_adds_rows_to_an_adopted_suite(project):
    project.write({f"{FOLDER}/a.json": {"name": "a", "cases": ROWS[:120]}}).commit().run(
        "init", FOLDER, "--owner", "@me"
    )
    project.commit().switch("-c", "change").write({f"{FOLDER}/b.json": {"name": "b", "cases": ROWS[120:132]}})
    assert project.check().diff == (12, 0, 0)


BY_COLUMN = {name: {i: row[name] for i, row in KEYED.items()} for name in ROWS[0]}


def test_init_says_that_a_table_by_column_is_not_read(project):
    run = project.write({f"{FOLDER}/r.json": BY_COLUMN}).commit().run("init", FOLDER, "--owner", "@me")
    assert (run.exit_code, "stored by column" in run.output) == (2, True)


def test_the_remedy_for_an_emptied_cell_works_in_a_change_of_its_own(project):
    rows = [row for row in ROWS if (row["language"], row["channel"]) != ("de", "voice")]
    assert "in a change of its own" in project.change(SOUND, SOUND.but(rows=rows)).check().says("pairwise-minimum")
    axes = MANIFEST["axes"] | {"channel": MANIFEST["axes"]["channel"] | {"pairwise": False}}
    loose = SOUND.but(manifest=MANIFEST | {"axes": axes})
    project.switch("main").save(loose).commit().switch("-c", "second").save(loose.but(rows=rows))
    report = project.check()
    assert report.of("pairwise-minimum") == report.of("manifest-loosened") == []


@pytest.mark.parametrize(("version", "level"), [("9.0.0", "error"), ("1.0.1", "warning")])
def test_a_warning_flag_says_why_it_blocks_a_major_change(project, version, level):
    project.start().save(SOUND.next(version, rows=edited(ROWS)))
    wrong = [row["id"] for row in ROWS if row["language"] == "de"][:5]
    report = project.check(results=[{"id": row["id"], "label_accuracy": row["id"] not in wrong} for row in ROWS])
    assert report.levels("disparate-impact") == {level}
    assert ("In a major change" in report.says("disparate-impact")) == (level == "error")


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (lines(200), {"cases.feature": lines(20)}, ("minor", True)),
        (lines(200), {"cases.feature": lines(170)}, ("patch", False)),
        (lines(200), {"cases.feature": lines(200).replace("\n", " ")}, ("patch", False)),
        (lines(200), {"moved.feature": lines(200)}, ("patch", False)),
        (lines(15), {"cases.feature": lines(2)}, ("patch", False)),
        (lines(200, "\0"), {"cases.feature": lines(50, "\0")}, ("patch", False)),
    ],
    ids=["cut", "trimmed", "rewrapped", "moved", "short", "binary"],
)
def test_cutting_most_of_a_long_text_with_any_suffix(project, before, after, expected):
    assert cost(project, SOUND.but(extra={"cases.feature": before}), SOUND.but(extra=after)) == expected


def sorted_cases(first, second, in_first=4):
    return files({f"{first if n < in_first else second}/{n}.json": {"id": n, "text": f"Mail {n}"} for n in range(8)})


def test_a_case_that_moves_to_another_folder_is_named_and_a_renamed_folder_is_no_relabelling(project):
    notes = project.change(sorted_cases("ham", "spam"), sorted_cases("ham", "spam", 3)).check().notes
    assert "`3.json` from `ham` to `spam`" in notes and "`label=ham/`" in notes
    assert "label=" not in project.save(sorted_cases("good", "spam")).check().notes


def test_init_suggests_folders_that_give_a_label_and_then_a_move_is_an_edit(project):
    project.save(sorted_cases("ham", "spam")).commit()
    assert "label=ham/" in project.run("init", FOLDER, "--owner", "@ada").output
    project.change(sorted_cases("label=ham", "label=spam"), sorted_cases("label=ham", "label=spam", 3))
    report = project.check()
    assert (report.diff, "moves" in report.notes) == ((0, 0, 1), False)


@pytest.mark.parametrize(("tags", "is_copy"), [(["b:y", "a:x"], True), (["b:y", "a:z"], False)])
def test_reordered_tags_hide_no_copy(project, tags, is_copy):
    rows = [{"id": n, "text": f"Question {n}", "slice_tags": ["a:x", "b:y"]} for n in range(9)]
    base, head = (files({"rows.jsonl": jsonl(rows + more)}) for more in ([], [rows[0] | {"id": 9, "slice_tags": tags}]))
    assert bool(project.change(base, head).check().of("duplicate-rows")) == is_copy


@pytest.mark.parametrize("column", ["llm", "engine", "checkpoint"])
def test_two_models_are_not_averaged_and_two_runs_of_one_are(project, column):
    project.change(SOUND, SOUND.next("1.0.1", rows=edited(ROWS)), {"metrics": {"hit": {}}})
    for models in "ab", "aa":
        report = project.check(results=[{"id": row["id"], "hit": 1, column: name} for row in ROWS for name in models])
        assert (f"differ in `{column}`" in report.says("results")) == (models == "ab")


def counterfactual(twins):
    """A base in which `de` has no voice rows, and whose first `twins` texts stand in both channels."""
    base = [row for row in ROWS if (row["language"], row["channel"]) != ("de", "voice")]
    return [row | {"text": base[i - i % 2]["text"]} if i < 2 * twins else row for i, row in enumerate(base)]


@pytest.mark.parametrize(
    ("twins", "change", "fills"),
    [(0, {}, False), (0, {"label": "new"}, False), (0, {"text": "Frage"}, True), (40, {}, True)],
    ids=["regrouped", "relabelled too", "new texts", "a counterfactual set"],
)
def test_regrouped_copies_fill_no_cell(project, twins, change, fills):
    base = counterfactual(twins)
    more = [row | {"id": f"x{row['id']}", "channel": "voice"} | change for row in base if row["language"] == "de"]
    more = [row | {"text": f"Frage {row['id']}"} if "text" in change else row for row in more]
    report = project.change(SOUND.but(rows=base), SOUND.but(rows=base + more)).check()
    assert (report.of("pairwise-minimum") == []) == fills
    assert ("do not count (25 here)" in report.says("pairwise-minimum")) != fills


def splits(train, test):
    return files({"train.jsonl": jsonl(train), "test.jsonl": jsonl(test)}, text=["text"])


TRAIN, TEST = ROWS[:150], ROWS[150:]
MENDED = [row | {"text": f"{row['text']} now"} for row in ROWS[150:170]]
LEAKS = {
    "test is appended to train": (TRAIN, splits(ROWS, TEST), 50),
    "under new ids, in capitals": (
        TRAIN,
        splits([*TRAIN, {**TEST[0], "id": "x", "text": TEST[0]["text"].upper()}], TEST),
        1,
    ),
    "train is copied to test": (TRAIN, splits(TRAIN, ROWS[130:]), 20),
    "written over other rows": (TRAIN, splits(first(TRAIN, 20, lambda i: {"text": TEST[i]["text"]}), TEST), 20),
    "a correction makes two texts equal": (TRAIN, splits(edited(TRAIN, text=TEST[0]["text"]), TEST), 0),
    "a typo is corrected in old leaks": (ROWS[:170], splits([*TRAIN, *MENDED], [*MENDED, *ROWS[170:]]), 0),
    "rows move": (TRAIN, splits(ROWS[:170], ROWS[170:]), 0),
    "the base has the leak": (ROWS[:160], splits([*ROWS[:160], TEST[0] | {"id": "x"}], TEST), 0),
    "a leaked row gets a new id": (ROWS[:160], splits(edited(ROWS[:160], 155, id="x"), TEST), 0),
}


@pytest.mark.parametrize(("train", "head", "leaked"), LEAKS.values(), ids=LEAKS)
def test_a_new_leak_between_splits_blocks(project, train, head, leaked):
    report = project.change(splits(train, TEST), head).check()
    assert report.levels("contamination") == ({"error"} if leaked else set())
    assert report.says("contamination").startswith(f"{leaked} row" if leaked else "")


def test_a_waiver_lifts_a_new_leak_between_splits(project):
    waiver = {"rule": "contamination", "reason": "The published splits overlap.", "expires": "2099-01-01"}
    report = project.change(splits(TRAIN, TEST), splits(ROWS, TEST), {"waivers": [waiver]}).check()
    assert report.of("contamination") and "error" not in report.levels("contamination")


def test_dropping_text_hides_no_new_leak_between_splits(project):
    report = project.change(splits(TRAIN, TEST), splits(ROWS, TEST).but(manifest={"id": "id"})).check()
    assert report.levels("contamination") == {"error"}


def test_a_waiver_starts_a_counterfactual_set(project):
    base = counterfactual(0)
    more = [row | {"id": f"x{row['id']}", "channel": "voice"} for row in base if row["language"] == "de"]
    waivers = [
        {"rule": rule, "reason": "Each text is now in both channels.", "expires": "2099-01-01"}
        for rule in ("pairwise-minimum", "representation")
    ]
    report = project.change(SOUND.but(rows=base), SOUND.but(rows=base + more), {"waivers": waivers}).check()
    assert report.levels("pairwise-minimum") | report.levels("representation") == {"notice"}
