"""Which texts, answers and identifiers count as the same, in any script."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builders import files, jsonl
from govbot.trust.classes import ClassNames
from govbot.trust.identifiers import candidates, is_valid
from govbot.trust.near import is_near_duplicate
from govbot.trust.texts import normalise, normalise_all
from govbot_rules.core.places import Place
from govbot_rules.core.text import words


def wide(text):
    return "".join(chr(ord(char) + 0xFEE0) for char in text)


def test_each_letter_of_a_script_without_spaces_is_a_word():
    assert words("我的iPhone坏了。ｶﾞｽ12個") == ["我", "的", "iphone", "坏", "了", "ガ", "ス", "12", "個"]
    assert words("ที่นี่ 안녕 हिन्दी") == ["ที่", "นี่", "안녕", "हिन्दी"]


pieces = st.characters() | st.sampled_from(
    [
        *"aX1 \n,-+*/()!%=#_\0\1\2éÉßİı’–×≠√\xa0\u0301\u0307\u1100\u1161\ud83d๑我がー。，＋Ａ\u212a\ufb01🙂",
        "  ",
        " - ",
        "word",
    ]
)


@given(
    st.lists(st.lists(pieces, max_size=8).map("".join) | st.sampled_from([None, 1.5, ["É", {"a": "b"}]]), max_size=4)
)
@settings(max_examples=1000)
def test_a_column_is_normalised_as_its_values_are(column):
    for values in column, [*column, "Mostly ASCII. " * 30], [*column, "中文" * 50]:
        assert normalise_all(values) == list(map(normalise, values))


def test_operators_tell_texts_apart():
    sums = ["12 + 7", "12 - 7", "12 * 7", "12 / 7", "12 ** 7", "12 ^ 7", "12 % 7", "12 < 7", "12 <= 7", "12 > 7"]
    sums += ["12 = 7", "12 != 7", "12.7", "-12 + 7", "12 + -7", "(2 + 3) * 4", "2 + 3 * 4", "x - y", "x / y", "x*y"]
    sums += ["cost * count", "cost / count", "up && down", "up || down", "C", "C++", "C#", "A ∩ B", "A ⊂ B", "√9", "9"]
    sums += [f"{a} {sign} {b}" for a, b in [("$3", "$4"), ("3%", ".5"), (r"\frac{1}{2}", r"\pi")] for sign in "+-*/"]
    sums += ["x & y", "x | y", "$5", "€5", "£5"]
    for template in ("What is {}?", "请计算{}的值"):
        assert len({normalise(template.format(text)) for text in sums}) == len(sums)


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("12+7", "12 + 7"),
        ("12  *  7", "12*7"),
        ("12 * 7 - 1", "12\u00d77 \u2212 1"),
        ("12 + 7", "12\n+ 7"),
        ("计算" + wide("12+7"), "计算 12 + 7。"),
        ("Where is my card?", "> - **Where** is *my* card"),
        ("My top-up failed - why?", "my top up failed, why"),
        ("an e-mail and/or COVID-19", "an e mail and or covid 19"),
    ],
)
def test_spacing_and_punctuation_do_not(text, other):
    assert normalise(text) == normalise(other)


@pytest.mark.parametrize(
    ("text", "other", "near"),
    [
        ("昨日注文した青い本棚がまだ届いていません", "先日注文した青い本棚がまだ届いていません", True),
        ("ฉันสั่งชั้นวางหนังสือสีฟ้าเมื่อวานแต่ยังไม่ได้รับ", "ฉันสั่งชั้นวางหนังสือสีแดงเมื่อวานแต่ยังไม่ได้รับ", True),
        ("怎样修改我的收货地址", "怎样删除我的收货地址", False),
    ],
)
def test_near_copies_without_spaces(text, other, near):
    assert is_near_duplicate(normalise(text), normalise(other)) == near


LONG = "A baker fills nine trays with fourteen rolls each and sells a third of them before noon, so how many are left?"
CHINESE = "我昨天在网上订购的蓝色书架到现在还没有送到家里请帮我查一下物流信息"


@pytest.mark.parametrize("name", ["book.txt", "book.md"])
@pytest.mark.parametrize(
    ("text", "held_out", "found"),
    [
        (LONG, f"Chapter one\n\n{textwrap.fill(LONG, 30)}\n\nThe end\n", (1, 0)),
        (LONG, "Some line.\n" * 197 + textwrap.fill(LONG, 30) + "\nAnd more.\n" * 300, (0, 1)),
        (LONG, "Chapter one\n\n" + textwrap.fill(LONG, 30).replace("\n", "\r\n\r\n") + "\n" + "More.\n" * 9, (0, 1)),
        (LONG, LONG.replace("fourteen", "four-\nteen").replace("before", "be-\n  fore") + "\n", (1, 0)),
        (f"Well-fed: {LONG}", f"Well-\nfed: {LONG}\n", (1, 0)),
        (CHINESE, textwrap.fill(CHINESE, 10), (1, 0)),
        (LONG, "\n".join(textwrap.wrap(LONG, 30)[::-1]), (0, 0)),
    ],
    ids=["paragraph", "in running text", "double spaced", "broken words", "own hyphen", "Chinese", "other order"],
)
def test_a_wrapped_row_is_found(project, name, text, held_out, found):
    dataset = files({"rows.jsonl": jsonl([{"id": 1, "q": text}])}, text=["q"], held_out_from=[f"training/{name}"])
    project.change(None, dataset)
    project.write({f"training/{name}": held_out})
    overlap = project.check().dataset["overlap"]
    assert (overlap["contaminated"], overlap["near"]) == found


@pytest.mark.parametrize(
    ("answers", "classes"),
    [
        (['["a","b"]', '["B","a"]', "['b', 'a']", "b; a", "a|b"], 1),
        (["a;b;", "{'b', 'a'}", "('a', 'b')", "['b'\n 'a']", "b\u3001a", "a\uff0cb"], 1),
        (['["a"]', "a", "('a',)"], 1),
        (['{"a":"x","b":"y"}', '{"a":"y","b":"x"}'], 2),
        (['["a","b"]', '["a"]', "[]"], 3),
        (["[0,1]", "[1,0]", '["O","B","O"]', '["B","O","O"]', "1,200", "200,1"], 6),
    ],
)
def test_a_set_of_labels_has_no_order(answers, classes):
    assert len(set(ClassNames().of(answers, lambda _: Place("rows.csv")))) == classes


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("out = x@self.weight + self.bias", None),
        ("logits = hidden@embedding.weight", None),
        ("h = x@model.fc + b", None),
        ("\u30fc".join(["4111", "1111", "1111", "1111"]), "card number"),
        ("Why is q@k.transpose slow?", None),
        ("npm i widgets@2.1.0-beta.next", None),
        ("https://cdn.example.com/npm/widgets@latest.min/index", None),
        ("postgres://app:secret@db.example.com/main", None),
        ("ssh -p 22 deploy@build.example.com", None),
        ("https://example.com/stop?to=jane@example.com", "e-mail address"),
        ("https://example.com/users/jane@example.com", "e-mail address"),
        ("rsync -a . deploy@web.example.com:/srv as root@box.local:~", None),
        ("hero@2x.PNG, getty@tty1.service and attn@value.data", None),
        ("Jane.Doe@Example.De: hello", "e-mail address"),
        ("email = jane@example.org", "e-mail address"),
        ("Write to jane@studio.photography or wang@163.com", "e-mail address"),
        ("連絡先は" + wide("jane@example.com(") + "担当", "e-mail address"),
        ("番号は" + wide("4111-1111-1111-1111") + "です", "card number"),
        ("".join(chr(0x660 + int(digit)) for digit in "4111111111111111"), "card number"),
        (wide("4111111111111112"), None),
        ("4111111111111111x12", None),
        ("415-555-0171x12", "phone number"),
        ("(415) 555-0171ext. 4", "phone number"),
        ("+442079460958X301", "phone number"),
        ("415-555-0171ab12", None),
    ],
)
def test_personal_data_as_people_type_it(text, kind):
    assert {found.kind for found in candidates([text.encode()]) if is_valid(found)} == {kind} - {None}
