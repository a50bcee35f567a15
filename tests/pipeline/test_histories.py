"""Changes of the kinds that public histories have, after `init` with its defaults and `fix`. All rows are invented."""

import json
import random

import pytest

from builders import FOLDER, edited, jsonl

WORDS = ["heron", "basalt", "ledger", "quince", "anvil", "tundra", "mortar", "sequin", "fjord", "walnut"]


def prose(seed, length=8):
    pick = random.Random(seed)
    return " ".join(pick.choice(WORDS) + pick.choice("abcdefghijklmnop") for _ in range(length))


def questions(n, start=0):
    return [{"question": prose(f"q{i}"), "answer": prose(f"a{i}")} for i in range(start, start + n)]


def numbered(rows):
    return [{"id": f"r{i}", **row} for i, row in enumerate(rows)]


def put(project, contents):
    def text(name, content):
        return content if isinstance(content, str) else (jsonl if name.endswith(".jsonl") else json.dumps)(content)

    return project.write({f"{FOLDER}/{name}": text(name, content) for name, content in contents.items()})


def replay(project, before, after):
    put(project, before).commit()
    run = project.run("init", FOLDER, "--owner", "@acme/data")
    assert run.exit_code == 0, run.output
    project.commit().switch("-c", "change")
    put(project, after).run("fix", "--reason", "Reviewed by the team")
    return project.check()


def errors(report):
    return [finding["message"] for finding in report.json["findings"] if finding["level"] == "error"]


@pytest.mark.parametrize("suffix", ["json", "yaml"])
def test_a_list_of_one_row_is_governed_like_its_siblings(project, suffix):
    before = {f"many.{suffix}": questions(9), f"more.{suffix}": questions(9, 20), f"one.{suffix}": questions(1, 50)}
    report = replay(project, before, {f"one.{suffix}": questions(1, 60)})
    assert (report.dataset["rows"]["base"], report.diff) == (19, (1, 1, 0))


def groups(key="tests"):
    return [{"topic": prose(i), key: questions(4, 10 * i)} for i in range(8)]


@pytest.mark.parametrize("key", ["tests", "qas"])
@pytest.mark.parametrize(
    "change, required",
    [
        (lambda cases: cases[1:], "minor"),
        (lambda cases: cases + questions(3, 900), "minor"),
        (lambda cases: cases + questions(1, 900), "patch"),
        (lambda cases: edited(cases, 1, answer="another"), "patch"),
    ],
    ids=["one removed", "several added", "one added", "one corrected"],
)
def test_cases_count_inside_the_rows_that_group_them(project, key, change, required):
    rows = groups(key)
    report = replay(project, {"a.json": rows}, {"a.json": edited(rows, 2, **{key: change(rows[2][key])})})
    assert (report.required, errors(report)) == (required, [])


def test_a_case_removed_two_lists_deep_needs_a_reason(project):
    rows = [{"title": prose(f"t{i}"), "paragraphs": [group]} for i, group in enumerate(groups("qas"))]
    shorter = edited(rows[3]["paragraphs"], qas=rows[3]["paragraphs"][0]["qas"][1:])
    report = replay(project, {"a.json": rows}, {"a.json": edited(rows, 3, paragraphs=shorter)})
    assert "content-removed" in report.kinds
    assert "Reason: Reviewed" in project.read(f"{FOLDER}/card.md")


def test_a_case_that_moves_to_another_group_is_no_loss(project):
    rows = groups()
    after = edited(edited(rows, 0, tests=rows[0]["tests"][1:]), 1, tests=rows[1]["tests"] + rows[0]["tests"][:1])
    assert replay(project, {"a.json": rows}, {"a.json": after}).required == "patch"


@pytest.mark.parametrize(
    "group, required",
    [
        ({"suite_name": "dates", "examples": questions(4)}, "minor"),
        ({"intent": "greet", "examples": [prose(i) for i in range(4)]}, "minor"),
        ({"id": "dates", "title": "Dates", "prompts": numbered(questions(4))}, "minor"),
        ({"question": prose("asked"), "examples": questions(4)}, "patch"),
        ({"title": "A passage", "answer": "yes", "sentences": [prose(i) for i in range(4)]}, "patch"),
    ],
    ids=["objects", "texts", "with ids", "few-shot examples", "one passage"],
)
def test_a_list_beside_nothing_but_a_name_holds_cases(project, group, required):
    key = list(group)[-1]
    other = {**{name: f"other {name}" for name in group}, key: group[key][:1]}
    report = replay(project, {"a.json": [group, other]}, {"a.json": [{**group, key: group[key][:-1]}, other]})
    assert (report.required, errors(report)) == (required, [])


def test_a_group_with_an_id_that_repeats_the_key_of_the_rows_holds_cases(project):
    rows = numbered(groups())
    after = edited(rows, tests=rows[0]["tests"][1:])
    assert replay(project, {"a.json": {"tests": rows}}, {"a.json": {"tests": after}}).required == "minor"


def test_a_row_with_an_id_is_one_example_whatever_it_lists(project):
    rows = numbered(groups())
    assert replay(project, {"a.json": rows}, {"a.json": edited(rows, tests=rows[0]["tests"][1:])}).required == "patch"


@pytest.mark.parametrize("rows", [questions(30), numbered(questions(30))], ids=["no ids", "ids"])
@pytest.mark.parametrize("settings", [{}, {"settings.json": {"seed": 1}}], ids=["no files", "files"])
def test_fix_leaves_a_new_side_file_out_of_the_rows(project, rows, settings):
    report = replay(project, {"a.json": rows, **settings}, {"splits.json": {"train": ["r1", "r2"], "test": ["r3"]}})
    assert (report.diff, errors(report)) == ((0, 0, 0), [])


def test_a_new_file_of_one_faulty_row_is_no_side_file(project):
    report = replay(project, {"a.json": numbered(questions(30))}, {"b.json": {"question": prose("new")}})
    assert report.levels("row-ids") == {"error"}


def test_rows_can_be_added_to_the_one_benchmark_that_has_no_ids(project):
    chats = [{"chat": prose(i)} for i in range(6)]
    report = replay(project, {"a.jsonl": numbered(questions(90)), "chat.jsonl": chats[:5]}, {"chat.jsonl": chats})
    assert (report.diff, errors(report)) == ((1, 0, 0), [])


@pytest.mark.parametrize("n, required", [(3, "minor"), (30, "major")])
def test_a_field_that_a_small_part_gains_is_optional(project, n, required):
    rows = questions(n, 500)
    after = {"test.jsonl": [row | {"hint": prose(i)} for i, row in enumerate(rows)]}
    assert replay(project, {"train.jsonl": questions(60), "test.jsonl": rows}, after).required == required


def test_one_row_makes_no_field_required(project):
    report = replay(project, {"a.yaml": {"sorting": questions(1)[0]}}, {"b.yaml": {"parsing": questions(1, 1)[0]}})
    assert (report.diff, errors(report)) == ((1, 0, 0), [])


def test_side_tables_that_share_an_id_do_not_stop_adoption(project):
    before = {
        "prompt.jsonl": [{"prompt_id": i, "template": prose(i)} for i in range(3)],
        "reviewer.jsonl": [{"prompt_id": i, "model": prose(i, 1), "about": prose(-i)} for i in range(3)],
        "question.jsonl": [{"question_id": i, **row} for i, row in enumerate(questions(30))],
    }
    assert replay(project, before, {"question.jsonl": before["question.jsonl"][1:]}).diff == (0, 1, 0)


def test_a_new_header_with_an_unnamed_index_adds_no_row(project):
    text = "".join(f"{i},{row['question']},{row['answer']}\n" for i, row in enumerate(questions(30)))
    assert replay(project, {"a.csv": text}, {"a.csv": ",question,answer\n" + text}).diff[:2] == (0, 0)


@pytest.mark.parametrize(
    "values, diff",
    [({"notes": "none"}, (0, 0, 1)), (questions(1, 70)[0] | {"notes": "none"}, (1, 1, 0))],
    ids=["edited", "replaced"],
)
def test_a_row_that_has_a_twin_can_be_edited(project, values, diff):
    rows = [row | {"notes": prose(i, 60)} for i, row in enumerate(questions(20))]
    assert replay(project, {"a.jsonl": rows, "b.jsonl": rows}, {"a.jsonl": edited(rows, 7, **values)}).diff == diff


def test_a_search_and_replace_edits_even_the_rows_that_have_no_word_of_their_own(project):
    def rows(name):
        ordinary = [{"query": f"{prose(i, 12)} {name}"} for i in range(5)]
        shared = [{"query": " ".join([*WORDS[i % 5 : i % 5 + 4], name]), "split": i // 5} for i in range(20)]
        return ordinary + shared + [{"query": prose(-i)} for i in range(1, 60)]

    assert replay(project, {"a.jsonl": rows("var0")}, {"a.jsonl": rows("state0")}).diff == (0, 0, 25)


TEXTS = [prose(i) for i in range(30)]


@pytest.mark.parametrize(
    "shaped",
    [
        lambda texts: {"a.json": {"easy": TEXTS[:6], "hard": texts[22:]}},
        lambda texts: {"a.json": {"gpt-3.5": TEXTS[:6], "gpt-4.1": texts[22:]}},
        lambda texts: {"a.yaml": {"question": texts, "answer": [len(text) for text in texts]}},
        lambda texts: {"a.json": {"columns": ["q", "a"], "data": [[text, 1] for text in texts]}},
        lambda texts: {f"{name}.json": {"topic": name, "lines": texts if name == "a" else TEXTS} for name in "abcd"},
    ],
    ids=["texts-by-topic", "dot-in-the-key", "columns", "pandas-split", "file-by-topic"],
)
def test_a_cut_inside_a_file_that_is_read_as_one_row_is_no_patch(project, shaped):
    report = replay(project, shaped(TEXTS), shaped(TEXTS[:-1]))
    assert (report.required, errors(report), report.levels("unread-data")) == ("minor", [], {"warning"})
    put(project, shaped([*TEXTS[:-1], TEXTS[-1] + "?"]))
    assert project.check().required == "patch"


@pytest.mark.parametrize("key", ["cases", "cases-v1.2"])
def test_many_objects_that_leave_a_list_inside_a_row_are_removed_content(project, key):
    before, after = ({"a.jsonl": [{"id": i, key: questions(n, 40 * i)} for i in range(3)]} for n in (30, 10))
    assert "content-removed" in replay(project, before, after).kinds


def test_a_row_in_its_own_file_may_lose_a_token(project):
    before = {f"{i}.json": {"question": prose(i), "tokens": " ".join(TEXTS[i : i + 5]).split()} for i in range(6)}
    after = {"0.json": before["0.json"] | {"tokens": before["0.json"]["tokens"][1:]}}
    assert replay(project, before, after).required == "patch"


def test_json_lines_of_texts_can_be_adopted(project):
    assert replay(project, {"a.jsonl": TEXTS}, {"a.jsonl": TEXTS[1:]}).diff == (0, 1, 0)


def test_the_remedy_for_a_cut_list_of_texts_has_them_compared(project):
    before, after = ({"a.json": {"name": "quiz", "prompts": texts}} for texts in (TEXTS, TEXTS[1:]))
    put(project, {**before, "dataset.yml": "id: []\n"}).commit().switch("-c", "change")
    assert "`rows_at`" in put(project, after).check().says("unread-data")
    report = put(project, {"dataset.yml": "id: []\nrows_at: prompts\n"}).check()
    assert (report.dataset["rows"]["head"], report.of("unread-data")) == (29, [])


def test_another_question_on_the_same_passage_is_no_edit(project):
    passages = [{"passage": prose(i // 2, 9), "title": prose(500 + i // 2, 4)} for i in range(30)]
    rows = [passage | {"question": prose(f"q{i}", 12)} for i, passage in enumerate(passages)]
    report = replay(project, {"a.jsonl": rows}, {"a.jsonl": edited(rows, 7, question=prose("fresh", 12))})
    assert report.diff == (1, 1, 0)


def test_a_generated_copy_can_catch_up_with_its_source(project):
    rows = [row | {"data": prose(f"d{i}")} for i, row in enumerate(questions(20))]
    source = edited(rows, 4, answer=prose("new"), data=prose("newer"))
    assert replay(project, {"a.json": rows, "a.yaml": source}, {"a.json": source}).diff == (0, 0, 1)


def test_twins_that_are_edited_alike_have_not_become_copies(project):
    rows = numbered(questions(15) * 2 + questions(60, 100))
    after = [row | {"answer": row["answer"] + " indeed"} for row in rows[:30]] + rows[30:]
    assert "content-removed" not in replay(project, {"a.jsonl": rows}, {"a.jsonl": after}).kinds


def test_fix_follows_a_field_that_is_renamed_and_unwrapped(project):
    before = numbered({"turns": [{"content": prose(i)}]} for i in range(30))
    after = numbered({"prompt": prose(i)} for i in range(30))
    report = replay(project, {"a.jsonl": before}, {"a.jsonl": after})
    assert (report.required, errors(report)) == ("major", [])


def suite(category, start):
    return {"category": category, "tests": questions(8, start)}


def test_a_key_beside_the_rows_counts_when_it_takes_another_files_value(project):
    before = {"a.json": suite("light", 0), "b.json": suite("light", 10), "c.json": suite("todo", 20)}
    assert replay(project, before, {"b.json": suite("todo", 10)}).kinds == {"other-file-changed"}


def test_a_new_folder_like_the_others_holds_rows(project):
    before = {f"home{i}/cases.json": questions(8, 10 * i) for i in range(3)} | {"settings.json": {"seed": 1}}
    assert replay(project, before, {"loft/cases.json": questions(8, 90)}).diff == (8, 0, 0)


@pytest.mark.parametrize("beside, diff", [("Short title", (0, 1, 0)), (prose("passage", 30), (0, 0, 1))])
def test_files_that_only_list_prompts_have_a_row_for_each(project, beside, diff):
    before = {f"{i}.json": {"about": beside, "prompts": [prose(3 * i + n) for n in range(3)]} for i in range(4)}
    after = {"2.json": before["2.json"] | {"prompts": before["2.json"]["prompts"][1:]}}
    assert replay(project, before, after).diff == diff


def test_a_side_file_may_share_the_name_of_an_optional_text(project):
    rows = [*questions(29), {"question": prose("last")}]
    report = replay(project, {"a.json": rows}, {"ontology.json": {"answer": {"kind": "free"}}})
    assert (report.diff, errors(report)) == ((0, 0, 0), [])


@pytest.mark.parametrize("n, added", [(3, 0), (8, 8)])
def test_many_like_objects_beside_a_table_are_rows_and_no_side_files(project, n, added):
    cases = {f"case_{i}.json": {"drug": prose(i), "treats": prose(-i)} for i in range(n)}
    report = replay(project, {"a.jsonl": questions(30)}, cases | {"ontology.json": {"kinds": {"free": 1}}})
    assert report.diff == (added, 0, 0)


@pytest.mark.parametrize("name", ["a_more.jsonl", "z_more.jsonl", "test.jsonl"])
def test_a_new_file_with_ids_does_not_make_the_old_rows_lack_theirs(project, name):
    before = (
        {"train.jsonl": questions(30), "dev.jsonl": questions(9, 30)}
        if "test" in name
        else {"rows.jsonl": questions(30)}
    )
    report = replay(project, before, {name: numbered(questions(8, 50))})
    assert (report.required, report.diff, errors(report)) == ("minor", (8, 0, 0), [])


def test_ids_on_all_but_a_few_of_the_old_rows_stay_an_error(project):
    rows = questions(30)
    report = replay(project, {"rows.jsonl": rows}, {"rows.jsonl": numbered(rows[:27]) + rows[27:]})
    assert "error" in report.levels("row-ids")


PAIRS = [[prose(i), "ab"[i % 2]] for i in range(30)]


@pytest.mark.parametrize("suffix", ["json", "jsonl", "yaml"])
@pytest.mark.parametrize(
    "after, diff", [(PAIRS[1:], (0, 1, 0)), ([[PAIRS[0][0], "b"], *PAIRS[1:]], (0, 0, 1))], ids=["removed", "edited"]
)
def test_a_list_of_lists_has_a_row_for_each(project, suffix, after, diff):
    report = replay(project, {f"a.{suffix}": PAIRS}, {f"a.{suffix}": after})
    assert (report.diff, errors(report)) == (diff, [])


def test_a_case_that_leaves_an_inner_list_needs_a_reason(project):
    lists = [questions(4, 10 * i) for i in range(8)]
    assert "content-removed" in replay(project, {"a.json": lists}, {"a.json": [lists[0][1:], *lists[1:]]}).kinds


def test_an_object_among_lists_is_an_error(project):
    report = replay(project, {"a.json": PAIRS}, {"a.json": [*PAIRS, {"question": "Why?"}]})
    assert report.levels("dataset-readable") == {"error"}


@pytest.mark.parametrize("n, is_checked", [(12, False), (120, True)])
def test_guessed_axes_form_cells_only_where_the_rows_could_fill_them(project, n, is_checked):
    rows = [row | {"topic": "abc"[i % 3], "level": "xy"[i % 2]} for i, row in enumerate(questions(n))]
    report = replay(project, {"a.jsonl": rows}, {"a.jsonl": [*rows, rows[0] | questions(1, 900)[0] | {"topic": "d"}]})
    assert report.levels("pairwise-minimum") == ({"warning"} if is_checked else set())


def test_rows_may_leave_out_their_last_empty_cells_though_others_hold_commas(project):
    def table(end):
        lines = [f"{prose(i)};50.{i},3.{i},100;Town {i}{end}" for i in range(30)]
        return "\n".join(["query;place;town;street", f"{prose(99)};;Lille;Rue Haute", *lines, ""])

    report = replay(project, {"a.csv": table(";")}, {"a.csv": table("")})
    assert (report.required, errors(report)) == ("none", [])


@pytest.mark.parametrize(
    "name, rows, is_part",
    [
        ("a-v2.jsonl", slice(25), True),
        ("a_full.jsonl", slice(40), True),
        ("a-v2.jsonl", slice(30), False),
        ("a-00000.jsonl", slice(15), False),
    ],
    ids=["a cleaned edition", "a fuller one", "a copy", "a shard beside the whole"],
)
def test_an_edition_of_a_file_may_repeat_its_ids(project, name, rows, is_part):
    everything = numbered(questions(40))
    report = replay(project, {"a.jsonl": everything[:30]}, {name: everything[rows]})
    assert (report.levels("row-ids"), report.diff[1:]) == (set() if is_part else {"error"}, (0, 0))


def one_edit(project, rows, **values):
    return replay(project, {"a.jsonl": rows}, {"a.jsonl": edited(rows, 7, **values)}).diff


EDITED, SWAPPED = (0, 0, 1), (1, 1, 0)


@pytest.mark.parametrize("kept, diff", [(5, EDITED), (0, SWAPPED)])
def test_a_row_that_is_reworded_in_every_field_keeps_a_phrase_of_its_own(project, kept, diff):
    rows = questions(30)
    values = {name: " ".join([*text.split()[:kept], prose(name, 8 - kept)]) for name, text in rows[7].items()}
    assert one_edit(project, rows, **values) == diff


def test_a_templated_row_is_swapped_though_two_of_its_slots_stay(project):
    def row(name, town, job, amount):
        return {"prompt": f"{name} from {town} works as a {job} and asks for a loan of {amount} euros"}

    rows = [row(prose(i, 1), prose(-i, 1), prose(i + 50, 1), i) for i in range(1, 9)]
    assert one_edit(project, rows, **row(prose(8, 1), prose(-8, 1), "cook", 70)) == SWAPPED


@pytest.mark.parametrize("answer, diff", [("77 and 77", EDITED), ("78", SWAPPED)])
def test_several_fields_may_gain_words_at_once(project, answer, diff):
    rows = [{"question": f"{11 * i} 000", "answer": str(11 * i)} for i in range(30)]
    assert one_edit(project, rows, question="77 000 is the same as 77 000", answer=answer) == diff


def addresses():
    return [{"query": f"{i}bis Rue {prose(i, 1)}", "lon": f"2.88{i}50", "lat": f"50.6{i}70"} for i in range(30)]


@pytest.mark.parametrize(
    "place, diff",
    [({}, EDITED), ({"lon": "2.8875", "lat": "50.677"}, EDITED), ({"lon": "2.1", "lat": "50.1"}, SWAPPED)],
    ids=["as they were", "without their zeros", "others"],
)
def test_two_short_values_that_no_other_row_has_mark_an_edit(project, place, diff):
    assert one_edit(project, addresses(), query=f"7 B Rue {prose(7, 1)}", **place) == diff


@pytest.mark.parametrize("word, diff", [("word07", EDITED), ("word99", SWAPPED)])
def test_a_case_that_is_described_anew_keeps_its_input(project, word, diff):
    rows = [{"description": prose(i), "input": f"word{i:02}", "expected": i % 2} for i in range(30)]
    assert one_edit(project, rows, description=f"{prose(7, 1)} {prose(70)}", input=word) == diff


@pytest.mark.parametrize("name, diff", [("tool_07", EDITED), ("tool_99", SWAPPED)])
def test_a_rewritten_row_is_known_by_its_name(project, name, diff):
    rows = [{"name": f"tool_{max(i, 1):02}", "usage": prose(i, 12)} for i in range(30)]  # a repeat, so that it is no id
    assert one_edit(project, rows, name=name, usage=f"{prose(7, 3)} {prose(70, 9)}") == diff


@pytest.mark.parametrize("other, required", [(["a", "list"], "patch"), ("a text", "major")])
def test_a_type_is_not_new_to_a_field_if_another_part_mixes_it_in(project, other, required):
    train, test = ([row | {"issue": prose(str(row))} for row in numbered(questions(20, n))] for n in (0, 50))
    before = {"train.jsonl": edited(train, 3, issue=other), "test.jsonl": test}
    assert (
        replay(project, before, {"test.jsonl": edited(test, 3, issue=[test[3]["issue"], "more"])}).required == required
    )


def test_a_second_file_that_lists_rows_under_the_same_key_holds_rows(project):
    rows = numbered(questions(30))
    report = replay(project, {"a.json": {"prompts": rows[:20]}}, {"b.json": {"prompts": rows[20:]}})
    assert (report.required, report.diff, errors(report)) == ("minor", (10, 0, 0), [])


@pytest.mark.parametrize("name, follows", [("truth", True), ("source", False)])
def test_fix_follows_an_answer_that_is_renamed_as_the_rows_are_made_anew(project, name, follows):
    after = [{"question": row["question"], name: row["answer"]} for row in questions(30, 100)]
    report = replay(project, {"a.jsonl": questions(30)}, {"a.jsonl": after})
    assert (report.required, not errors(report)) == ("major", follows)


def test_a_path_is_no_id_where_a_few_files_have_several_rows(project):
    before = {f"{name}.yaml": json.dumps(row) for name, row in zip(WORDS, questions(10), strict=True)}
    before["heron.yaml"] = "\n---\n".join(map(json.dumps, questions(2, 20)))
    report = replay(project, before, {"anvil.yaml": f"{before['anvil.yaml']}\n---\n{json.dumps(questions(1, 30)[0])}"})
    assert (report.required, report.diff, errors(report)) == ("patch", (1, 0, 0), [])


@pytest.mark.parametrize("field, is_required", [("redirect", False), ("expected", True)])
def test_a_new_row_may_lack_an_address_that_is_not_its_answer(project, field, is_required):
    rows = [row | {field: f"https://example.com/a/b{i // 2}"} for i, row in enumerate(questions(30))]
    report = replay(project, {"a.jsonl": rows}, {"a.jsonl": rows + questions(1, 50)})
    assert bool(errors(report)) == is_required


@pytest.mark.parametrize("key, n, required", [("given", 1, "patch"), ("given", 9, "minor"), ("prompt", 9, "patch")])
def test_the_cases_of_a_new_group_count_as_added(project, key, n, required):
    rows = [{key: prose(i), "tests": questions(n, 10 * i)} for i in range(9)]
    assert replay(project, {"a.json": rows[:8]}, {"a.json": rows}).required == required


def trials():
    """Each input is tried in three ways, so that no value is one row's own."""
    return [
        {"comment": f"Try to {way}", "way": way, "doc": {"path": prose(i, 3)}, "expected": prose(i, 3)}
        for i in range(10)
        for way in ("parse", "build", "print")
    ]


@pytest.mark.parametrize(
    "change, diff",
    [
        ({"expected": prose("new")}, EDITED),
        ({"expected": prose("new"), "comment": "Must be refused"}, EDITED),
        ({"expected": prose("new"), "doc": {"path": prose("other", 3)}}, SWAPPED),
    ],
)
def test_a_case_is_known_by_its_inputs_together(project, change, diff):
    assert one_edit(project, trials(), **change) == diff


def test_labels_that_differ_by_chance_mark_no_edit(project):
    rows = [{"description": prose(i), "tags": [f"t{i % 6}", f"u{i % 5}"], "answer": prose(-i - 1)} for i in range(30)]
    assert one_edit(project, rows, description=prose("new"), answer=prose("other")) == SWAPPED


def test_a_column_of_wordy_categories_may_be_dropped(project):
    rows = [row | {"slice": f"Asked in the {WORDS[i % 3]} way"} for i, row in enumerate(questions(30))]
    report = replay(project, {"a.jsonl": rows}, {"a.jsonl": questions(30)})
    assert (report.required, errors(report)) == ("major", [])


@pytest.mark.parametrize("n, required", [(3, "minor"), (5, "patch"), (6, "minor")])
def test_cases_that_are_lists_count_too(project, n, required):
    def suite(size):
        return {"Basics": {"level": 1, "testcases": [[prose(i), prose(-i)] for i in range(size)]}}

    other = {"b.json": {"Errors": {"level": 2, "testcases": [["x", False]]}}}
    assert replay(project, {"a.json": suite(4)} | other, {"a.json": suite(n)}).required == required


@pytest.mark.parametrize(
    "change, diff",
    [
        ({"query": "Move the overdue tasks of Carlos to the backlog", "answer": "none"}, SWAPPED),
        ({"query": "Move the overdue tasks of Priya to the backlog", "answer": "none"}, EDITED),
        ({"answer": "none"}, EDITED),
    ],
    ids=["another name", "a typo", "another answer"],
)
def test_a_row_that_states_its_template_is_swapped_with_its_slots(project, change, diff):
    template = "Move the overdue tasks of {name} to the backlog"
    rows = [{"query": prose(i), "answer": prose(-i - 1), "template": f"{prose(i, 7)} {{x}}"} for i in range(30)]
    rows = edited(rows, 7, query=template.format(name="Pryia"), template=template)
    assert one_edit(project, rows, **change) == diff


def test_a_text_that_is_only_spaced_anew_marks_an_edit(project):
    rows = [{"source": f"{prose(i)}.", "pieces": prose(-i - 1, 20)} for i in range(30)]
    assert one_edit(project, rows, source=f"{prose(7)} .", pieces=prose("new", 20)) == EDITED


@pytest.mark.parametrize(
    "text, batch, blocks", [("Thank you", 200, False), ("Thank you", 5, True), (prose(1), 200, True)]
)
def test_a_short_text_may_recur_in_a_large_batch(project, text, batch, blocks):
    def texts(start, n):
        return [{"text": prose(i)} for i in range(start, start + n)]

    before = {"train.jsonl": texts(10, 30), "test.jsonl": [*texts(50, 30), {"text": text}]}
    report = replay(project, before, {"train.jsonl": [*texts(10, 30), *texts(100, batch), {"text": text}]})
    assert bool(errors(report)) == blocks


def test_bare_sentences_beside_a_table_without_a_header_are_its_first_column(project):
    sentences = [f"{', '.join(prose(f'{i} {n}', 4) for n in range(i % 4 + 1))}.\n" for i in range(30)]
    table = "".join(f"{prose(i)}.\t{prose(-i)}.\n" for i in range(1, 30))
    before = {"dev.tsv": table, "test.tsv": "".join(sentences[:-1])}
    report = replay(project, before, {"test.tsv": "".join(sentences)})
    assert (report.diff, errors(report)) == ((1, 0, 0), [])


def test_fix_names_the_further_columns_of_a_new_table(project):
    def lines(start, rest=""):
        return "".join(f"{prose(i)}.\t{prose(-i)}.{rest}\n" for i in range(start, start + 30))

    report = replay(project, {"a.tsv": lines(1)}, {"b.tsv": lines(50, "\t100")})
    assert (report.required, report.diff, errors(report)) == ("minor", (30, 0, 0), [])


def test_groups_without_an_id_count_their_cases_beside_a_part_that_has_ids(project):
    def suite(n):
        group = {"intent": "greet", "sentences": [prose(i) for i in range(n)], "response": "Hello"}
        return {"language": "en", "tests": [group]}

    fixtures = {"rooms": [{"id": f"r{i}", "name": WORDS[i]} for i in range(2)]}
    before = {f"{name}.json": suite(2) for name in WORDS} | {"fixtures.json": fixtures}
    assert replay(project, before, {"heron.json": suite(5)}).required == "minor"


def test_a_name_without_spaces_stays_required(project):
    rows = [row | {"name": prose(i // 2, 5).replace(" ", "-")} for i, row in enumerate(questions(60))]
    assert errors(replay(project, {"a.jsonl": rows}, {"a.jsonl": edited(rows, 3, name=None)}))


@pytest.mark.parametrize(
    "number, values, diff",
    [
        ("column", {"column": 5}, (0, 0, 1)),
        ("column", {"variable": "w"}, (1, 1, 0)),
        ("input", {"input": 5}, (1, 1, 0)),
    ],
)
def test_one_corrected_number_among_short_values_is_an_edit(project, number, values, diff):
    rows = [{"line": 10 + i % 11, number: i % 4, "variable": "abcdefg"[i % 7], "type": "xy"[i % 2]} for i in range(70)]
    assert replay(project, {"a.jsonl": rows}, {"a.jsonl": edited(rows, 6, **values)}).diff == diff


def kinds(report):
    return {reason["kind"] for reason in report.dataset["bump"]["reasons"]} - {"rows-modified", "rows-added"}


def rasa(intents):
    blocks = (
        f"- intent: ask_{name}\n  examples: |\n" + "".join(f"    {line}\n" for line in lines)
        for name, lines in intents.items()
    )
    return {"nlu.yml": 'version: "3.1"\nnlu:\n' + "".join(blocks)}


INTENTS = {name: [f"- {prose(f'{name}{i}')}" for i in range(15)] for name in WORDS}
HERON, ANVIL = INTENTS["heron"], INTENTS["anvil"]


@pytest.mark.parametrize(
    "changed, expected",
    [
        ({"heron": HERON[1:]}, {"content-removed"}),
        ({"heron": [f"# {HERON[0]}", *HERON[1:]]}, {"content-removed"}),
        ({"heron": [*HERON, "- hello", "- good day"]}, {"many-rows-added"}),
        ({"fresh": ["- hello", "- good day"]}, {"many-rows-added"}),
        ({"heron": HERON[6:] + ANVIL[:6], "anvil": ANVIL[6:] + HERON[:6]}, {"many-labels-changed"}),
        ({"heron": [*HERON, "- hello"]}, set()),
        ({"heron": [f"{line}!" for line in reversed(HERON)]}, set()),
        ({"heron": HERON[3:], "anvil": ANVIL + HERON[:3]}, set()),
    ],
    ids=["removed", "commented", "added", "new intent", "relabelled", "one added", "corrected", "few relabelled"],
)
def test_the_lines_of_an_intent_are_cases(project, changed, expected):
    report = replay(project, rasa(INTENTS), rasa(INTENTS | changed))
    assert (kinds(report), errors(report)) == (expected, [])


def test_a_text_that_only_has_a_list_in_it_is_no_group(project):
    rows = [{"name": name, "examples": "Answer like this:\n" + "\n".join(INTENTS[name])} for name in WORDS]
    after = [rows[0] | {"examples": rows[0]["examples"].rpartition("\n")[0]}, *rows[1:]]
    assert replay(project, {"a.json": rows}, {"a.json": after}).required == "patch"


def exchange(seed):
    return [prose(f"q{seed}"), prose(f"a{seed}")]


def chat(seed):
    return {"turns": exchange(seed)}


def turn(seed):
    return {"from": "human", "value": prose(seed)}


@pytest.mark.parametrize("key, case", [("conversations", exchange), ("examples", exchange), ("conversations", chat)])
@pytest.mark.parametrize("n, expected", [(3, {"content-removed"}), (5, set()), (6, {"many-rows-added"})])
def test_a_file_of_exchanges_groups_cases(project, key, case, n, expected):
    def topic(name, size):
        return {"categories": [name], key: [case(f"{name}{i}") for i in range(size)]}

    report = replay(project, {f"{name}.json": topic(name, 4) for name in WORDS}, {"heron.json": topic("heron", n)})
    assert (kinds(report), errors(report)) == (expected, [])


@pytest.mark.parametrize("item", [exchange, turn])
def test_the_turns_of_one_row_among_many_are_no_cases(project, item):
    rows = [{"conversations": [item(f"{i}-{n}") for n in range(4)]} for i in range(21)]
    assert replay(project, {"a.jsonl": rows[:20]}, {"a.jsonl": rows}).required == "patch"


@pytest.mark.parametrize("folder, expected", [("flaky", {"content-removed"}), ("billing", set())])
def test_a_case_that_moves_out_of_use_is_lost(project, folder, expected):
    before = {f"cards/{name}.json": {"test_cases": questions(2, 2 * i)} for i, name in enumerate(WORDS)}
    after = {"cards/heron.json": {"test_cases": questions(1)}, f"{folder}/heron.json": {"test_cases": questions(1, 1)}}
    report = replay(project, before, after)
    assert (kinds(report), errors(report)) == (expected, [])


def test_an_intent_that_is_the_id_still_groups_its_lines(project):
    manifest = {"dataset.yml": "rows_at: nlu\nid: intent\n"}
    report = replay(project, rasa(INTENTS) | manifest, rasa(INTENTS | {"heron": HERON[1:]}))
    assert kinds(report) == {"content-removed"}


def tsv(rows):
    return {"pairs.tsv": "".join("\t".join(row) + "\n" for row in rows)}


@pytest.mark.parametrize(
    ("first", "edit", "edited_rows", "expected"),
    [
        ("t{}".format, lambda i: {2: prose(f"new{i}")}, 30, {"many-labels-changed"}),
        ("t{}".format, lambda i: {2: prose(f"new{i}")}, 8, set()),
        ("t{}".format, lambda i: {2: prose(f"a{i}") + "."}, 30, set()),
        ("t{}".format, lambda i: {1: prose(f"q{i}") + " today"}, 30, set()),
        (lambda i: "01"[i % 2], lambda i: {2: prose(f"a{i}") + " today"}, 30, set()),
    ],
    ids=["many replaced", "few replaced", "punctuated", "questions reworded", "classes come first"],
)
def test_the_last_unnamed_column_is_the_answer(project, first, edit, edited_rows, expected):
    rows = [(first(i), prose(f"q{i}") + "?", prose(f"a{i}")) for i in range(200)]
    after = [
        [edit(i).get(at, cell) for at, cell in enumerate(row)] if i < edited_rows else row for i, row in enumerate(rows)
    ]
    manifest = {"dataset.yml": "header: [column_1, column_2, column_3]\n"}
    report = replay(project, tsv(rows) | manifest, tsv(after))
    assert (kinds(report), report.diff) == (expected, (0, 0, edited_rows))


@pytest.mark.parametrize("page", ["cp1252", "latin-1"])
def test_repairing_an_encoding_is_a_patch_without_ids(project, page):
    def trip(stop):
        return {"text": f"when is the next train to {stop}", "stop": stop, "answer": f"it leaves soon for {stop}"}

    stops = [f"{word}{end}" for word in WORDS for end in ("straße", "brücke", "höhe", "gärten")]
    garbled = [stop.encode().decode(page) for stop in stops[:15]] + stops[15:]
    report = replay(project, {"a.jsonl": list(map(trip, garbled))}, {"a.jsonl": list(map(trip, stops))})
    assert (report.required, report.diff) == ("patch", (0, 0, 15))


@pytest.mark.parametrize("key", ["story", "rule", "test_case"])
@pytest.mark.parametrize(("title", "expected"), [("Send heron form", (0, 0, 1)), ("Send zinc form", (1, 1, 0))])
def test_a_story_is_known_by_its_title(project, key, title, expected):
    def story(name, *actions):
        return {key: name, "steps": [{"action": action} for action in actions]}

    rows = [story(f"Send {word} form", f"{word} form", f"utter {word} finish", "survey start") for word in WORDS]
    rows += [story(f"Open {word}", f"{word} form", f"ask {word}") for word in WORDS]
    new = story(title, f"{title.split()[1]} form", "utter receipt", "survey start")
    assert replay(project, {"a.json": rows}, {"a.json": [new, *rows[1:]]}).diff == expected


@pytest.mark.parametrize(
    ("columns", "passes"),
    [(["prompt", "source", "licence"], True), (["q", "a"], False), (["question", "reply", "source"], False)],
)
def test_a_second_table_of_another_kind_needs_no_guessed_field(project, columns, passes):
    new = [{name: prose(f"{name}{i}") for name in columns} for i in range(9)]
    report = replay(project, {"pairs.jsonl": questions(30)}, {"prompts.jsonl": new})
    assert (report.required, not errors(report)) == ("minor", passes)


@pytest.mark.parametrize(("rows", "expected"), [([], "none"), (questions(1, 70), "major")])
def test_an_empty_file_is_no_part_to_lose(project, rows, expected):
    put(project, {"train.jsonl": questions(9), "dev.jsonl": questions(9, 20), "test.jsonl": rows}).commit()
    project.run("init", FOLDER, "--owner", "@acme/data")
    project.commit().switch("-c", "change").git("rm", f"{FOLDER}/test.jsonl")
    assert project.check().required == expected


@pytest.mark.parametrize(("start", "kind"), [(20, "part-renamed"), (50, "part-removed")])
def test_a_renamed_file_may_gain_a_field(project, start, kind):
    put(project, {"it.jsonl": questions(9), "qu.jsonl": questions(9, 20), "dataset.yml": 'parts: "$path"\n'}).commit()
    project.run("init", FOLDER, "--owner", "@acme/data")
    project.commit().switch("-c", "change").git("rm", f"{FOLDER}/qu.jsonl")
    rows = [row | ({"changed": True} if i % 3 else {}) for i, row in enumerate(questions(9, start))]
    assert kinds(put(project, {"quz.jsonl": rows}).check()) & {"part-renamed", "part-removed"} == {kind}


@pytest.mark.parametrize("day", ["2025-08-{}", "2025-08-{}T10:00:00Z", "{}/08/2025"])
def test_a_row_with_a_new_date_starts_no_group(project, day):
    rows = [row | {"created_at": day.format(11 + i // 10)} for i, row in enumerate(questions(31))]
    assert replay(project, {"a.jsonl": rows[:30]}, {"a.jsonl": rows}).required == "patch"


@pytest.mark.parametrize(("moved", "passes"), [(("question", "answer"), True), (("question",), False)])
def test_guessed_fields_are_followed_into_a_list_of_turns(project, moved, passes):
    rows = numbered(questions(24))
    after = [{"id": row["id"], "turns": [{name: row[name] for name in moved}]} for row in rows]
    report = replay(project, {"a.jsonl": rows}, {"a.jsonl": after})
    assert (report.required, "error" not in report.levels("row-schema")) == ("major", passes)
    assert "turns" in project.read(f"{FOLDER}/dataset.yml")


@pytest.mark.parametrize(("name", "expected"), [("task.json", "minor"), ("settings.json", "patch")])
def test_a_new_file_with_the_name_of_all_others_holds_rows(project, name, expected):
    before = {f"{word}/task.json": numbered(questions(9, 10 * i)) for i, word in enumerate(WORDS[:2])}
    manifest = {"dataset.yml": 'guessed: true\nparts: "$path"\n'}
    report = replay(project, before | manifest, {f"anvil/{name}": {"bundle": "anvil", "arms": ["cold", "warm"]}})
    assert (report.required, errors(report)) == (expected, [])
