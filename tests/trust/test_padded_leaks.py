"""A text leaks between splits even with more words around it."""

import pytest

from builders import files, jsonl, sentence

TRAIN = [sentence(n, 4 + n % 8) for n in range(300)]
TEST = [sentence(n, 4 + n % 8) for n in range(1000, 1100)]
NEW = [sentence(n) for n in range(2000, 2200)]


def rows(texts, split):
    return [{"id": f"{split}{n}", "text": text} for n, text in enumerate(texts)]


def splits(train=TRAIN, test=TEST):
    return files(
        {f"{name}.jsonl": jsonl(rows(texts, name)) for name, texts in (("train", train), ("test", test))}, text=["text"]
    )


def leaks(project, head, base=None, policy=None):
    return project.change(base or splits(), head, policy).check().says("contamination")


def padded(texts, form="Hi, {}"):
    return list(map(form.format, texts))


@pytest.mark.parametrize(
    "form", ["Hi, {}", "{} Thanks", "Hi, {} Thanks", "Route this ticket to a team.\n\n{}\n\nTeam:"]
)
def test_padded_texts_leak_both_ways(project, form):
    said = leaks(project, splits(TRAIN + padded(TEST[:20], form), TEST + padded(TRAIN[:5], form)))
    assert "20 rows with a text of `test`" in said and "5 rows with a text of `train`" in said


def test_a_leak_is_found_among_honest_rows_and_ends_when_it_is_left_out(project):
    assert "20 rows" in leaks(project, splits(TRAIN + NEW + padded(TEST[:20])))
    assert project.save(splits(TRAIN + NEW)).check().of("contamination") == []


def test_one_padding_shows_a_leak_where_other_matches_are_usual(project):
    usual = [f"{text} {sentence(text, 1)}" for text in TEST]
    head = splits([*TRAIN, *usual[:50], *NEW, *usual[50:70], *padded(TEST[80:])])
    assert leaks(project, head, splits(TRAIN + usual[:50])).startswith("20 rows")


def test_a_word_inside_the_text_hides_no_leak(project):
    longer = [text.replace(" ", " really ", 1) for text in TEST if text.count(" ") > 6]
    assert leaks(project, splits(TRAIN + longer)).startswith(f"{len(longer)} rows")


def test_a_text_leaks_without_its_splits_template(project):
    test = padded(TEST, "Route this ticket: {} Team:")
    assert leaks(project, splits(TRAIN + TEST[:20], test), splits(test=test)).startswith("20 rows")


def test_a_text_leaks_if_one_change_adds_it_to_both_splits(project):
    assert leaks(project, splits(TRAIN + padded(NEW[:20]), TEST + NEW[:20])).startswith("20 rows")


def test_a_waiver_lifts_it(project):
    waiver = {"rule": "contamination", "reason": "The overlap is meant.", "expires": "2099-01-01"}
    report = project.change(splits(), splits(TRAIN + padded(TEST)), {"waivers": [waiver]}).check()
    assert report.of("contamination") and "error" not in report.levels("contamination")


def test_rows_that_are_reworded_to_them_leak(project):
    assert leaks(project, splits(padded(TEST[:20]) + TRAIN[20:])).startswith("20 rows")


def test_so_do_rows_that_state_their_split(project):
    base, head = (
        files(
            {
                "rows.jsonl": jsonl(
                    row | {"split": row["id"].rstrip("0123456789")} for row in rows(train, "train") + rows(TEST, "test")
                )
            },
            text=["text"],
        )
        for train in (TRAIN, TRAIN + padded(TEST[:20]))
    )
    assert leaks(project, head, base).startswith("20 rows")


@pytest.mark.parametrize(("asked", "said"), [(TEST[:20], "20 rows"), (NEW, "")], ids=["leaked", "new"])
def test_a_chat_leaks_by_its_users_turns(project, asked, said):
    def chats(texts, *system):
        return [
            [*({"role": "system", "content": rule} for rule in system), {"role": "user", "content": text}]
            for text in texts
        ]

    test = chats(TEST, sentence("rules", 30))
    assert leaks(project, splits(chats(TRAIN + asked), test), splits(chats(TRAIN), test))[:7] == said


@pytest.mark.parametrize(("text", "levels"), [(TEST[0], {"warning"}), (NEW[0], set())], ids=["leaked", "new"])
def test_a_chats_user_turn_is_a_near_match_in_held_out_files(project, text, levels):
    chat = [{"role": "system", "content": sentence("rules", 30)}, {"role": "user", "content": TEST[0]}]
    dataset = files({"rows.jsonl": jsonl(rows([chat], "test"))}, text=["text"], held_out_from=["training/*"])
    project.change(None, dataset, others={"training/a.jsonl": jsonl(rows([text], "train"))})
    assert project.check().levels("contamination") == levels


def numbered(start, end):
    return [f"Please tell me where my order number {n} is by now" for n in range(start, end)]


def test_texts_that_differ_only_by_a_number_leak_too(project):
    train, test = numbered(0, 200), numbered(200, 300)
    assert leaks(project, splits(train + padded(test[:20]), test), splits(train, test)).startswith("20 rows")


def filled(form, count=40):
    return [form.format(n, n % 7, n % 3) for n in range(count)]


SUMS, LOTS = filled("What is {} plus {}?"), filled("Price lot {} of aisle number {}")
TYPOS, MENDED = padded(TEST[:20], "{} recieve"), padded(TEST[:20], "{} receive")
HONEST = {
    "a template": (
        splits(numbered(0, 200), numbered(200, 300)),
        splits(numbered(0, 200) + numbered(300, 500), numbered(200, 300)),
    ),
    "longer sums": (splits(test=SUMS), splits(TRAIN + filled("What is {} plus {} minus {}?"), SUMS)),
    "another template with the same numbers": (
        splits(test=LOTS),
        splits(TRAIN + filled("Find box {} of aisle number {}"), LOTS),
    ),
    "as often as in the base": (splits(TRAIN[:60] + padded(TEST[:40])), splits(TRAIN[:120] + padded(TEST[:80]))),
    "two rows": (splits(), splits(TRAIN + padded(TEST[:2]))),
    "rows move": (splits(), splits(TRAIN + padded(TEST[:20]), TEST[20:])),
    "old leaks get a template": (splits(TEST[:50]), splits(padded(TEST[:50]))),
    "both splits get a template": (
        splits(padded(TEST[:50])),
        splits(padded(TEST[:50], "Q: Hi {}"), padded(TEST, "Q: {}")),
    ),
    "a typo shows an old leak": (splits(padded(TYPOS), MENDED), splits(padded(MENDED), MENDED)),
}


@pytest.mark.parametrize(("base", "head"), HONEST.values(), ids=HONEST)
def test_honest_neighbours(project, base, head):
    assert leaks(project, head, base) == ""
