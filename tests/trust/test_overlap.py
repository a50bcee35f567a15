import gzip
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import MANIFEST, SOUND, Report, edited, files, jsonl, table
from govbot.trust.near import NearIndex, is_near_duplicate
from govbot.trust.texts import normalise
from govbot_rules.core.text import words

TEXT = "Işık came on at midnight, so I rang the night porter twice and then walked down all nine floors to find him."
OTHER = "Nothing here resembles any row."
HELD = {"text": ["text"], "held_out_from": ["training/**"]}
GUARDED = SOUND.but(rows=edited(SOUND.rows, text=TEXT), manifest=MANIFEST | HELD)
FORGIVING = {"existing_gaps": "warn"}


def against(project, corpus, rows=({"id": "a", "text": TEXT},), **manifest):
    others = {f"training/{name}": content for name, content in corpus.items()}
    return project.change(None, files({"rows.jsonl": jsonl(rows)}, **HELD | manifest), others=others).check()


def found(report):
    return report.dataset["overlap"]["contaminated"], report.dataset["overlap"]["near"]


def chat(*contents):
    return jsonl([{"messages": [{"role": "user", "content": content} for content in contents]}])


@given(st.text() | st.text(st.characters(max_codepoint=127)) | st.text("aIİış_ ’—.²\u0301\u0e34ก\ud83d"))
def test_a_normalised_text_is_the_folded_words(text):
    assert [word for word in normalise(text).decode().split() if words(word)] == words(text)


@pytest.mark.parametrize(
    ("corpus", "expected"),
    [
        pytest.param({"a.jsonl": jsonl([{"Text": TEXT.upper()}])}, (1, 0), id="letter case"),
        pytest.param({"a.csv.gz": gzip.compress(table([{"text": TEXT}]).encode())}, (1, 0), id="gzipped CSV"),
        pytest.param({"a.txt": f"{OTHER}\r\n{TEXT}", "README.md": "Notes"}, (1, 0), id="plain text"),
        pytest.param({"a.txt": OTHER, "shots.md": f"# Examples\n\n- {OTHER}\n- {TEXT}\n"}, (1, 0), id="Markdown"),
        pytest.param({"a.txt": OTHER, "a.md": TEXT.replace(" ", "\n", 9)}, (1, 0), id="wrapped Markdown"),
        pytest.param({"a.txt": OTHER, "shots.py": f'SHOTS = [\n    "{TEXT}\\n",\n]\n'}, (1, 0), id="code"),
        pytest.param({"a.txt": OTHER, "README.md": TEXT, "train.py": "import os\n"}, (0, 0), id="a README"),
        pytest.param({"a.json": {"data": [{"text": OTHER}, {"text": TEXT}]}}, (1, 0), id="under a key"),
        pytest.param({"a.jsonl": chat(OTHER, TEXT)}, (1, 0), id="a chat"),
        pytest.param({"a.jsonl": chat(OTHER, TEXT).replace("messages", "text")}, (1, 0), id="a chat in the field"),
        pytest.param({"a.jsonl": jsonl([{"text": OTHER}]) + chat(TEXT)}, (1, 0), id="mixed shapes"),
        pytest.param({"a.jsonl": chat(f"{OTHER * 9} {TEXT} {OTHER}")}, (0, 1), id="inside a prompt"),
        pytest.param({"a.jsonl": jsonl([{"text": TEXT.replace("nine", "ten")}])}, (0, 1), id="one other word"),
        pytest.param({"a.jsonl": jsonl([{"text": TEXT[:55]}])}, (0, 0), id="half of it"),
        pytest.param({"a.jsonl": jsonl([{"text": OTHER, "note": "x"}]), "b.jsonl": ""}, (0, 0), id="clean"),
    ],
)
def test_a_text_is_found_however_the_corpus_keeps_it(project, corpus, expected):
    report = against(project, corpus)
    assert found(report) == expected
    assert report.levels("contamination") == {(1, 0): {"error"}, (0, 1): {"warning"}, (0, 0): set()}[expected]
    assert "porter" not in report.text


def test_a_script_alone_is_no_corpus_unless_the_pattern_asks_for_it(project):
    assert "matches no data file" in against(project, {"shots.py": f'"{TEXT}"'}).says("dataset-readable")
    asking = files({"rows.jsonl": jsonl([{"text": TEXT}])}, **HELD | {"held_out_from": ["training/*.py"]})
    assert found(project.save(asking).check()) == (1, 0)


def test_a_change_that_only_pastes_a_row_into_a_prompt_is_checked(project):
    project.start(GUARDED, others={"training/a.txt": OTHER}).write({"training/prompt.md": f"Such as:\n\n{TEXT}\n"})
    assert "training/prompt.md:3" in project.check().says("contamination")


def test_a_corpus_without_the_fields_is_noted(project):
    assert "`training/a.jsonl`, so each value" in against(project, {"a.jsonl": chat(OTHER)}).notes


@pytest.mark.parametrize(
    ("corpus", "expected"),
    [
        (jsonl([{"q": "Who rang?", "a": "I did"}]), (1, 0)),
        (jsonl([{"q": "Who left?", "a": "I did"}]), (0, 0)),
        (chat("Be brief.", "Who rang?", "I did"), (1, 0)),
        (chat("Who rang?", "Nobody"), (0, 1)),
        (chat("Who left?", "I did"), (0, 0)),
    ],
)
def test_a_text_of_several_fields(project, corpus, expected):
    rows = [{"q": "Who rang?", "a": "I did"}, {"q": "?"}]
    assert found(against(project, {"a.jsonl": corpus}, rows, text=["q", "a"])) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "cp1254"])
def test_a_corpus_need_not_share_the_datasets_encoding(project, encoding):
    dataset = files({"rows.csv": table([{"text": TEXT}]).encode("cp1254")}, encoding="cp1254", **HELD)
    project.change(None, dataset, others={"training/a.csv": table([{"text": TEXT}]).encode(encoding)})
    assert found(project.check()) == (1, 0)


@pytest.mark.parametrize(
    ("corpus", "manifest", "words"),
    [
        ({}, {}, "`training/**` in `held_out_from` matches no data file"),
        ({"a.jsonl": chat(OTHER)}, {"held_out_from": ["training/*", "more/*"]}, "`more/*`"),
        ({"a.jsonl": chat(OTHER) + "{secret\n"}, {}, "not valid JSON"),
        ({"a.jsonl": chat(OTHER), "b.h5": "x"}, {}, "no format that can be read"),
        ({"a.jsonl": jsonl([{"tokens": [1, 2]}])}, {}, "no text to compare"),
        ({"a.jsonl": chat(OTHER)}, {"text": ["text", "prompt"]}, "`text` names `prompt`"),
        ({}, {"files": ["rows.jsonl"], "held_out_from": ["**/*.jsonl"]}, "the dataset's own aside"),
    ],
)
def test_what_cannot_be_compared_is_an_error_and_never_a_zero(project, corpus, manifest, words):
    report = against(project, corpus, **manifest)
    assert words in report.says("dataset-readable")
    assert (report.dataset["overlap"] or {}).get("contaminated") is None
    assert "secret" not in report.text


def test_rows_are_not_their_own_corpus(project):
    report = against(project, {"a.jsonl": chat(OTHER)}, files=["rows.jsonl"], held_out_from=["**/*.jsonl"])
    assert found(report) == (0, 0)


def test_a_test_part_is_held_out_from_the_train_part(project):
    content = {"train.csv": "id,text\n1,one\n2,two\n", "test.csv": "id,text\n3,two\n4,four\n"}
    dataset = files(content, files=["*.csv"], text=["text"], held_out_from=["datasets/support/train.csv"])
    report = project.change(None, dataset).check()
    assert (found(report), report.of("contamination")[0]["path"]) == ((1, 0), "datasets/support/test.csv")


def test_an_existing_leak_warns_beside_a_new_one(project):
    project.start(GUARDED, FORGIVING, {"training/a.jsonl": chat(TEXT), "training/b.jsonl": chat(OTHER)})
    report = project.write({"training/a.jsonl": None, "training/c.jsonl": chat(TEXT, SOUND.rows[1]["text"])}).check()
    assert [(finding["level"], finding["line"]) for finding in report.of("contamination")] == [
        ("error", 2),
        ("warning", 1),
    ]


def test_a_row_copied_from_the_old_corpus_is_a_new_leak(project):
    head = GUARDED.next("1.0.1", rows=edited(GUARDED.rows, 1, text=OTHER))
    report = project.change(GUARDED, head, FORGIVING, {"training/a.jsonl": chat(OTHER)}).check()
    assert report.levels("contamination") == {"error"}


def test_a_base_without_a_manifest_is_read_with_the_heads(project):
    project.change(GUARDED.but(manifest=None), GUARDED.next("2.0.0"), FORGIVING, {"training/a.jsonl": chat(TEXT)})
    assert project.check().levels("contamination") == {"warning"}


@pytest.mark.parametrize(("policy", "level"), [(None, "error"), (FORGIVING, "warning")])
def test_in_an_audit_every_leak_is_an_existing_one(project, policy, level):
    project.start(GUARDED, policy, {"training/a.jsonl": chat(TEXT)})
    assert Report(project.run("audit", "--format", "json")).levels("contamination") == {level}


def test_copies_and_conflicts(project):
    pairs = [("One!", "a"), ("one", ""), ("ONE", "A"), ("two", "a"), ("two", "b"), ("two", "c"), ("", "a"), ("?", "b")]
    rows = [{"id": i, "text": text, "intent": intent} for i, (text, intent) in enumerate(pairs)]
    report = project.change(None, files({"rows.jsonl": jsonl(rows)}, text=["text"], labels={"intent": {}})).check()
    assert report.dataset["overlap"] == {"contaminated": None, "near": None, "duplicates": 4, "conflicting": 1}
    assert "1 text has conflicting labels (`4`)" in report.says("duplicate-rows")


@pytest.mark.parametrize(
    ("text", "other", "near"),
    [
        ("a b c d e f g h i j", "a b c d e f g h x y", True),
        ("a b c d e f g h i j", "a b c d e f g x y z", False),
        ("how do i top up", "how do i sign up", False),
        ("how do i top up", "how do i top up please", True),
        ("a b c d e f g h", "x y z a b c d e f g h x y z", True),
        ("a b c d e f g", "x y z a b c d e f g x y z", False),
    ],
)
def test_what_is_near(text, other, near):
    assert (
        is_near_duplicate(text.encode(), other.encode())
        == bool([*NearIndex([text.encode()]).matches([other.encode()])])
        == near
    )


@pytest.mark.parametrize("vocabulary", [8, 30, 5000])
def test_edited_copies_are_found_among_many_texts(vocabulary):
    chance, known = random.Random(1), [b"w%d" % number for number in range(vocabulary)]
    texts = [chance.choices(known, k=40) for _ in range(1500)]
    index = NearIndex(list(map(b" ".join, texts)))
    for number, text in enumerate(texts[::10]):
        for at in chance.sample(range(40), 3):
            text[at] = b"other"
        assert list(index.matches([b" ".join(chance.choices(known, k=40)), b" ".join(text)])) == [(1, 10 * number)]


@pytest.mark.parametrize(
    "corpus",
    [
        {"a.csv": f'"{TEXT}",x\n{OTHER},y\n'},
        {"a.json": {TEXT: "x"}},
        {"a.jsonl": jsonl([{"text": " ", "prompt": TEXT}])},
        {"a.txt.gz": gzip.compress(TEXT.encode())},
    ],
    ids=["no header", "as a key", "blank field", "gzipped text"],
)
def test_a_leak_in_an_odd_place(project, corpus):
    assert found(against(project, corpus)) == (1, 0)


@pytest.mark.parametrize("turns", [[TEXT], [OTHER, TEXT]])
def test_a_chat_leaks_whatever_its_key_order_and_field(project, turns):
    rows = [{"text": [{"content": turn, "role": "human"} for turn in turns]}]
    assert found(against(project, {"a.jsonl": chat(*turns)}, rows)) == (1, 0)


def test_a_vowel_sign_tells_words_apart(project):
    assert found(against(project, {"a.txt": "यह दान है"}, [{"text": "यह दिन है"}])) == (0, 0)


def test_a_held_out_list_of_texts_is_searched(project):
    assert found(against(project, {"a.json": [OTHER, TEXT]})) == (1, 0)


@pytest.mark.parametrize("policy", [None, FORGIVING])
def test_held_out_files_that_the_base_has_gained_since_count(project, policy):
    base = GUARDED.but(rows=SOUND.rows)
    project.change(base, GUARDED.next("1.0.1"), policy, {"training/a.txt": OTHER})
    assert project.check().verdict == "pass"
    project.switch("main").write({"training/b.txt": TEXT}).commit().switch("change")
    assert project.check().levels("contamination") == {"error"}


@pytest.mark.parametrize("base", [None, SOUND, GUARDED.but(rows=SOUND.rows)])
@pytest.mark.parametrize("policy", [None, FORGIVING])
def test_a_row_that_the_base_has_gained_since_must_not_be_trained_on(project, base, policy):
    project.start(base, policy, {"training/a.txt": OTHER}).write({"training/b.txt": TEXT}).commit()
    assert project.check().verdict == "pass"
    project.switch("main").save(GUARDED.next("1.0.1")).commit().switch("change")
    assert project.check().findings == {("contamination", "error")}
    assert project.write({"training/b.txt": OTHER}).check().findings == set()


def test_a_held_out_record_that_is_no_object_gets_a_remedy_for_held_out_files(project):
    head = files({"a.jsonl": jsonl([{"id": 1, "text": "Where is my card?"}])}, text="text", held_out_from="train.jsonl")
    said = project.change(None, head, others={"train.jsonl": '{"text": "a"}\n7\n'}).check().says("dataset-readable")
    assert ("Make each text an object." in said, "`assets`" in said) == (True, False)


@pytest.mark.parametrize("on_main, level", [(OTHER, {"error"}), (TEXT, set())], ids=["new", "the base's own leak"])
def test_rows_that_the_base_branch_gains_are_sought_in_the_changes_training_files(project, on_main, level):
    base = GUARDED.but(rows=SOUND.rows)
    project.change(base, base.next("1.0.1", rows=edited(base.rows, 5)), others={"training/a.txt": OTHER})
    project.switch("main").write({"training/a.txt": OTHER, "training/c.txt": on_main})
    project.write({f"{base.folder}/rows.jsonl": jsonl(GUARDED.rows)}).commit().switch("change")
    report = project.write({"training/b.txt": TEXT}).check()
    assert (report.levels("contamination"), "midnight" in report.text) == (level, False)
    assert project.write({"training/b.txt": OTHER}).check().of("contamination") == []
