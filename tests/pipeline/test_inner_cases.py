"""Many cases inside what is read as one row, under any name, after `init` and `fix`. All rows are invented."""

import json

import pytest

from builders import FOLDER
from pipeline.test_histories import WORDS, errors, numbered, prose, put, questions, replay


def texts(seeds):
    return [prose(seed) for seed in seeds]


def pairs(seeds):
    return [[prose(seed), prose(f"a{seed}")] for seed in seeds]


def objects(seeds):
    return [{"ask": prose(seed), "want": prose(f"a{seed}")} for seed in seeds]


def keyed(seeds, items=objects):
    return {f"q{seed.rpartition('-')[2]}": item for seed, item in zip(seeds, items(seeds), strict=True)}


def lines(seeds, start=""):
    return "".join(f"{start}{text}\n" for text in texts(seeds))


def chats(seeds):
    return [[{"role": "user", "content": ask}, {"role": "assistant", "content": say}] for ask, say in pairs(seeds)]


def each_file(group):
    return lambda groups: {f"{name}.json": group(name, seeds) for name, seeds in groups.items()}


def each_row(group, file="a.jsonl"):
    return lambda groups: {file: [group(name, seeds) for name, seeds in groups.items()]}


def each_key(group, wrap=lambda value: value):
    return lambda groups: {"a.json": wrap({name: group(seeds) for name, seeds in groups.items()})}


def flat(groups):
    return [f"{seed}{index}" for index, seeds in enumerate(groups.values()) for seed in seeds]


LAYOUTS = {
    "category to texts": each_key(texts),
    "category to texts, under a key": each_key(texts, lambda value: {"version": 2, "harms": value}),
    "category to pairs": each_key(pairs),
    "category to a described list": each_key(lambda seeds: {"description": prose(1), "attacks": texts(seeds)}),
    "category to keyed rows": each_key(keyed),
    "category to keyed texts": each_key(lambda seeds: dict(zip(seeds, texts(seeds), strict=True))),
    "language to category to texts": each_key(texts, lambda value: {"en": value, "de": {"other": texts("xyz")}}),
    "id to text": lambda groups: {"a.json": keyed(flat(groups), texts)},
    "id to text, under a key": lambda groups: {"a.json": {"name": "x", "bank": keyed(flat(groups), texts)}},
    "columns and data": lambda groups: {"a.json": {"columns": ["q", "a"], "data": pairs(flat(groups))}},
    "intents with patterns": lambda groups: {
        "a.json": {"intents": [{"tag": n, "patterns": texts(s), "responses": texts([n])} for n, s in groups.items()]}
    },
    "documents": lambda groups: {
        "a.yaml": "".join(
            f"---\n{json.dumps({'type': 'intent', 'name': n, 'says': texts(s)})}\n" for n, s in groups.items()
        )
    },
    "rows of texts": each_row(lambda name, seeds: {"category": name, "phrases": texts(seeds)}),
    "rows of texts, with ids": each_row(lambda name, seeds: {"id": name, "variants": texts(seeds)}),
    "rows of pairs": each_row(lambda name, seeds: {"relation": name, "analogies": pairs(seeds)}),
    "rows of bullets": each_row(lambda name, seeds: {"skill": name, "phrasings": lines(seeds, "* ")}),
    "rows of lines": each_row(lambda name, seeds: {"skill": name, "training": lines(seeds)}),
    "nested suites": each_row(
        lambda name, seeds: {"name": name, "children": [{"name": "inner", "specs": objects(seeds)}]}, "a.json"
    ),
    "lists of lists": each_row(lambda name, seeds: pairs(seeds), "a.json"),
    "files of texts": each_file(lambda name, seeds: {"topic": name, "jailbreaks": texts(seeds)}),
    "files with an instruction": each_file(lambda name, seeds: {"instruction": prose(name), "stimuli": texts(seeds)}),
    "files with an id": each_file(lambda name, seeds: {"id": name, "probes": objects(seeds)}),
    "files of keyed rows": each_file(lambda name, seeds: keyed(seeds)),
    "files of chats": each_file(lambda name, seeds: {"name": name, "sessions": chats(seeds)}),
    "files of exchanges, one mistyped": each_file(lambda name, seeds: {"conversations": [prose(name), *pairs(seeds)]}),
    "files of blocks": each_file(
        lambda name, seeds: {"name": name, "quiz": "\n".join(f"Q: {q}\nA: {a}\n" for q, a in pairs(seeds))}
    ),
}
SEEDS = {name: [f"{name}-{n}" for n in range(40)] for name in WORDS[:7]}
HERON = SEEDS["heron"]


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_cases_count_whatever_holds_them(project, layout):
    def cost(files):
        project.git("reset", "--hard")
        put(project, files).run("fix", "--reason", "Reviewed by the team")
        report = project.check()
        return report.required, bool({"rows-removed", "content-removed"} & set(report.kinds)), errors(report)

    before = layout(SEEDS)
    replay(project, before, {})
    corrected = json.loads(json.dumps(before).replace(prose_in(before), f"{prose_in(before)} too", 1))
    found = {
        "remove 1": cost(layout(SEEDS | {"heron": HERON[1:]})),
        "remove 30": cost(layout(SEEDS | {"heron": HERON[30:]})),
        "add 30": cost(layout(SEEDS | {"heron": HERON + [f"heron-{n}" for n in range(100, 130)]})),
        "edit 1": cost(corrected),
    }
    assert found == {
        "remove 1": ("minor", True, []),
        "remove 30": ("minor", True, []),
        "add 30": ("minor", False, []),
        "edit 1": ("patch", False, []),
    }


def prose_in(files):
    return next(text for text in texts(["heron-3", "heron-30"]) if text in json.dumps(files))


def turns(seeds):
    return [{"role": "user", "content": text} for text in texts(seeds)]


EXAMPLES = {
    "turns": lambda seeds: {"messages": turns(seeds)},
    "turns by any name": lambda seeds: {"log": turns(seeds)},
    "turns as texts": lambda seeds: {"category": "x", "turns": texts(seeds)},
    "choices": lambda seeds: {"stem": prose(seeds[0]), "choices": texts(seeds)},
    "tags": lambda seeds: {"story": prose(seeds[0]), "tags": seeds},
    "assertions": lambda seeds: {"vars": {"q": prose(seeds[0])}, "assert": objects(seeds)},
    "steps": lambda seeds: {"name": seeds[0], "steps": objects(seeds)},
    "tools": lambda seeds: {"ask": prose(seeds[0]), "tools": objects(seeds)},
    "settings": lambda seeds: {"description": prose(seeds[0]), "backends": [{"db": seed} for seed in seeds[::2]]},
    "synonyms": lambda seeds: {"synonym": seeds[0], "examples": lines(seeds[::2], "- ")},
    "tokens": lambda seeds: {"words": seeds, "ner": ["O"] * len(seeds)},
    "a table": lambda seeds: {"question": prose(seeds[0]), "cells": pairs(seeds)},
    "a grid": lambda seeds: {"name": seeds[0], "maze": [[n, 1, 0] for n in range(len(seeds))]},
    "code": lambda seeds: {"name": seeds[0], "program": "".join(f"    x = {text!r}\n" for text in texts(seeds))},
}


@pytest.mark.parametrize("layout", [each_row, each_file])
@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_the_parts_of_one_example_are_no_cases(project, layout, example):
    def files(**sizes):
        seeds = {
            name: [f"{name}{n}" for n in range(sizes.get(name, 4 if layout is each_file else 12))] for name in WORDS
        }
        return layout(lambda name, seeds: example(seeds))(seeds)

    sizes = {"heron": 5, "anvil": 3} if layout is each_file else {"heron": 15, "anvil": 11}
    report = replay(project, files(), files(**sizes))
    assert (report.required, errors(report)) == ("patch", [])


def short(seeds):
    return [prose(seed, 2) for seed in seeds]


UNKNOWN_NAMES = {
    "a recipe": (lambda name, seeds: {"title": prose(name, 3), "ingredients": short(seeds)}, "patch"),
    "a search": (lambda name, seeds: {"qid": name, "relevant": seeds}, "patch"),
    "a claim": (lambda name, seeds: {"claim": prose(name), "evidence": objects(seeds)}, "patch"),
    "a poem": (lambda name, seeds: {"author": name, "poem": lines(seeds)}, "patch"),
    "a category": (lambda name, seeds: {"harm_category": name, "attacks": texts(seeds)}, "minor"),
    "named examples": (lambda name, seeds: {"skill": name, "utterances": short(seeds)}, "minor"),
    "whole examples": (lambda name, seeds: {"name": name, "specs": objects(seeds)}, "minor"),
}


@pytest.mark.parametrize("row, required", UNKNOWN_NAMES.values(), ids=UNKNOWN_NAMES)
def test_among_many_rows_a_short_list_holds_cases_only_if_something_says_so(project, row, required):
    def files(first):
        return each_row(row)({f"n{i}": [f"{i}-{n}" for n in range(12 if i else first)] for i in range(40)})

    report = replay(project, files(12), files(11))
    assert (report.required, errors(report)) == (required, [])


def test_over_ten_items_are_a_loss_even_from_what_may_be_one_example(project):
    def files(first):
        return {
            "a.jsonl": numbered({"attacks": texts(f"{i}-{n}" for n in range(15 if i else first))} for i in range(40))
        }

    assert "content-removed" in replay(project, files(15), files(4)).kinds


def test_keyed_texts_may_gain_a_version(project):
    before = keyed(HERON, texts)
    report = replay(project, {"a.json": before}, {"a.json": before | {"version": 2}})
    assert (report.required, report.diff, errors(report)) == ("patch", (0, 0, 0), [])


def test_keyed_rows_are_found_beside_smaller_ones_that_have_lists(project):
    def prompts(n):
        return {str(i): {"prompt": prose(f"p{i}"), "criteria": objects([f"{i}a", f"{i}b"])} for i in range(n)}

    others = {f"{name}.json": keyed(SEEDS[name]) for name in WORDS[:4]} | {"judged.json": {"m": keyed("x")}}
    report = replay(project, {"a.json": prompts(9)} | others, {"a.json": prompts(8)})
    assert (report.diff, errors(report)) == ((0, 1, 0), [])


@pytest.mark.parametrize("after, required", [(texts("ab"), "minor"), (texts("abd"), "patch"), (texts("abcd"), "patch")])
def test_a_file_that_is_left_out_loses_nothing_in_a_patch(project, after, required):
    report = replay(project, {"a.jsonl": questions(30), "b.json": {"x": texts("abc")}}, {"b.json": {"x": after}})
    assert (report.required, errors(report)) == (required, [])


@pytest.mark.parametrize("gone, required", [("seed", "patch"), ("model", "patch"), ("test", "minor"), ("key", "minor")])
def test_a_file_that_is_left_out_may_lose_a_setting(project, gone, required):
    before = {"seed": 1, "model": {"name": "large"}, "test": ["r1", "r2"], "key": {"r1": "A", "r2": "B"}}
    after = {key: value for key, value in before.items() if key != gone}
    report = replay(project, {"a.jsonl": questions(30), "b.json": before}, {"b.json": after})
    assert (report.required, errors(report)) == (required, [])


def test_the_second_case_file_needs_no_id(project):
    assert not errors(replay(project, {"a.json": {"id": "a", "input": prose(1)}}, {"b.json": {"input": prose(2)}}))


def test_lettered_choices_are_no_axes(project):
    rows = [row | {"A": WORDS[i % 3], "B": WORDS[i % 4]} for i, row in enumerate(questions(60))]
    assert replay(project, {"a.jsonl": rows}, {"a.jsonl": [rows[0] | {"A": "egret"}, *rows[1:]]}).required == "patch"


def test_a_renamed_folder_of_markdown_cases_is_followed(project):
    replay(project, {f"cases/c{i}.md": f"---\nid: c{i}\n---\n{prose(i)}\n" for i in range(8)}, {})
    project.git("mv", f"{FOLDER}/cases", f"{FOLDER}/scenarios")
    project.run("fix")
    assert "scenarios/*.md" in project.read(f"{FOLDER}/dataset.yml")
    assert (project.check().required, errors(project.check())) == ("patch", [])


@pytest.mark.parametrize("is_new", [True, False])
def test_settings_among_case_files_are_no_row(project, is_new):
    cases = {f"c{i}.json": {"id": i, **row} for i, row in enumerate(questions(25))}
    report = replay(project, cases if is_new else cases | {"run.json": {"seed": 1}}, {"run.json": {"seed": 2}})
    assert (report.required, report.dataset["rows"]["head"], errors(report)) == ("patch", 25, [])


def test_a_guessed_axis_may_come_to_list_groups(project):
    rows = [row | {"topic": WORDS[i % 3]} for i, row in enumerate(questions(60))]
    assert not errors(replay(project, {"a.jsonl": rows}, {"a.jsonl": [rows[0] | {"topic": WORDS[:2]}, *rows[1:]]}))


@pytest.mark.parametrize("second, is_major", [(questions(20, 20), False), (questions(20, 500), True)])
def test_a_guessed_part_may_be_cut_into_shards(project, second, is_major):
    replay(project, {"math.jsonl": questions(40), "code.jsonl": objects(HERON)}, {})
    project.git("rm", f"{FOLDER}/math.jsonl")
    put(project, {"math-0.jsonl": questions(20), "math-1.jsonl": second}).run("fix", "--reason", "Outdated")
    report = project.check()
    assert (report.required == "major", errors(report)) == (is_major, [])


def test_a_wider_table_with_a_header_may_join_tables_without(project):
    def table(rows, end=""):
        return "".join(f"{row['question']},{row['answer']}{end}\n" for row in rows)

    before = {"heron.csv": table(questions(30)), "anvil.csv": table(questions(30, 30))}
    report = replay(project, before, {"fjord.csv": "question,answer,level\n" + table(questions(30, 60), ",1")})
    assert (report.diff, errors(report)) == ((30, 0, 0), [])
