"""Tables as people type and export them: without a header, with slips in their quotes, or with row numbers."""

import csv
import io

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import FOLDER, files, sound_rows
from govbot.base.errors import Unreadable
from govbot.formats import Input, ReadOptions, open_rows
from govbot.formats.batches import rows_of
from govbot.formats.csv_records import records_in


def read(name, text, **options):
    content = text.encode()
    with open_rows(Input(name, lambda: io.BytesIO(content), content.__len__, name), ReadOptions(**options)) as reading:
        return list(rows_of(reading.batches)), reading.structure


SLIPS = {
    "empty cells past the header": ("a.csv", "id,text\n1,a,\n2,b, ,\n", ["a", "b"]),
    "empty cells past every row": ("a.csv", "id;text\n1;a, b;\n2;c;\n", ["a, b", "c"]),
    "a space before a quote": ("a.csv", 'id,text\n1,a\n2, "b, c"\n3,  "d\ne"\n4, f\n', ["a", "b, c", "d\ne", " f"]),
    "a space before the header's quote": ("a.csv", '"id", "text"\n"1","a"\n', ["a"]),
    "a quotation after a space": (
        "a.csv",
        'id,text\n1,a\n2, "b" he said\n3,"c, ""d"", e"\n',
        ["a", ' "b" he said', 'c, "d", e'],
    ),
    "stray quotes after a space": ("a.csv", 'id,text\n0,z\n1, "a\n2,b\n3,24"\n', ["z", ' "a', "b", '24"']),
    "two stray quotes": ("a.tsv", 'id\ttext\tn\n1\t"a\tx\n2\tb\tx\n3\t24"\tx\n', ['"a', "b", '24"']),
    "two in the last column": ("a.tsv", 'id\ttext\n1\t"a\n2\tb\n3\t24"\n', ['"a', "b", '24"']),
    "one that never closes": ("a.tsv", 'id\ttext\n1\t"a\n2\tb\n', ['"a', "b"]),
    "two that open": ("a.tsv", 'id\ttext\n1\t"a\n2\t"b\n3\tc\n', ['"a', '"b', "c"]),
    "two in one line": ("a.tsv", 'id\ttext\tn\n1\t"a\t24"\n', ['"a']),
    "a quotation that opens a cell": ("a.tsv", 'id\ttext\n1\t"No" he said\n', ['"No" he said']),
    "real quoting": (
        "a.tsv",
        'id\ttext\n1\t"def f():\n\treturn ""a"""\n2\t"b\tc"\n',
        ['def f():\n\treturn "a"', "b\tc"],
    ),
}


@pytest.mark.parametrize(("name", "text", "texts"), SLIPS.values(), ids=SLIPS)
def test_a_slip_loses_no_row_and_no_text(name, text, texts):
    assert [row["text"] for row in read(name, text)[0]] == texts


LABELLED = "text,label\n" + "Fine,good\nPoor,bad\n" * 3
FREE = "question,answer\n" + "".join(f"Where is shop {n}?,On street {n}\n" for n in range(6))
SORTED = "topic,n,text\n" + "".join(f"{'ab'[n % 2]},{n * 7},Some text {n}\n" for n in range(6))
LONG = FREE + '"Read this.\nThen answer.",I have done so\n' * 6


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('id,text,label\n1,"Never again,bad\n2,Fine,good\n3,Only 24",bad\n4,Neat,good\n', 2),
        ('id,text\nq1,a\nq7,"Well, no\n\nq3,24"\n', 3),
        ('id;text;note\n1;"a;x\n2;b;24"\n', 2),
        (LABELLED + '"Never again,bad\nSturdy,good\nOnly 24",bad\n', 8),
        (FREE + '"Well, why not?,It is shut\nWho is it?,My aunt\nIs it 24",Yes it is\n', 8),
        (FREE + 'Why not?,"It is shut\nWho is it?,My aunt\n\nHow wide?,About 24"\n', 8),
        (SORTED + 'a,3,"Never again\nb,90,Only 24"\n', 8),
        (LONG + 'Why not?,"It is shut\nWho is it?,My aunt\nHow wide?,About 24"\n', 20),
    ],
)
def test_two_stray_quotes_in_a_csv_swallow_no_rows(text, line):
    with pytest.raises(Unreadable, match="swallow") as error:
        read("a.csv", text)
    assert error.value.problem.line == line


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('id,text,label\n1,"Hello, Ada\nBye, now",bad\n', 1),
        ('id,text\n1,"Add these:\n2,3\n4,5"\n', 1),
        (LABELLED + '"name,age\nAda,7\nIs she old?",bad\n', 7),
        (LABELLED + '"Poor,bad\nFine,good\nNeat",good\n' * 5, 11),  # prompts with examples
        (LABELLED + '"""Never again",bad\nSturdy,good\n"Only 24""",bad\n', 9),  # the two remedies
        (LABELLED + '"Never again,bad \n Sturdy,good\nOnly 24",bad\n', 7),
        ('id,text\n1,"a \n 2,b"\n', 1),
        (FREE + 'Why not?,"It is shut \n Who is it?,My aunt\nHow wide?,About 24"\n', 7),
        (FREE + 'Who wrote it?,"Dear Ada, hello\nWell, Bo did\nYours, Cy"\n', 7),
        (FREE + 'What is it?,"The code\nCall f(a,B c)\nCall g(a,B c)"\n', 7),
        (FREE + 'How much?,"The bill\nRent is 1,200 euros\nTax is 3,400 euros"\n', 7),
        (FREE + 'Which is older?,"See here\nname,age\nAda,7"\n', 7),
        (FREE + '"Is it Oslo,Or Bergen\nTell me",It is Oslo\n', 7),
        (SORTED + 'a,3,"The sums are\n1,2,3\n4,5,6"\n', 7),
    ],
)
def test_a_cell_of_several_lines_may_have_commas(text, rows):
    assert len(read("a.csv", text)[0]) == rows


def test_a_cell_that_is_shifted_into_the_unnamed_last_columns_is_an_error():
    assert len(read("a.csv", "id,text,,\n1,a,,\n2,b,,,\n3,c,note,\n")[0]) == 3
    with pytest.raises(Unreadable, match="5 cells"):
        read("a.csv", "id,text,,\n1,a,,\n2,b, c,,\n")


def test_a_filled_cell_past_the_header_is_an_error():
    with pytest.raises(Unreadable, match="4 cells"):
        read("a.csv", "id,text\n1,a\n2,b,,c\n")


@given(st.lists(st.text('a", \n', max_size=8), min_size=1, max_size=5), st.sampled_from(",\t"))
def test_what_the_csv_module_writes_is_read_back(texts, separator):
    csv.writer(out := io.StringIO(), delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    rows, _ = read("a.csv" if separator == "," else "a.tsv", out.getvalue())
    assert [row.get("text", "") for row in rows] == [text if text.strip() else "" for text in texts]


@given(st.text('a,\t" \n', max_size=24), st.sampled_from([b",", b"\t"]))
def test_where_a_chunk_ends_changes_no_record(text, separator):
    def cut(chunks):
        try:
            return [record for records, _ in records_in(chunks, separator, "a", width=2) for record in records]
        except Unreadable:
            return None

    content = f"{text}\n".encode()
    assert cut([content]) == cut(content.splitlines(keepends=True))


@given(st.text('a,\t" \n', max_size=24), st.sampled_from(["a.csv", "a.tsv"]))
def test_any_text_is_read_or_refused_with_its_line(text, name):
    try:
        assert all(read(name, f"id{',' if name == 'a.csv' else chr(9)}text\n{text}")[0])
    except Unreadable as error:
        assert error.problem.line


FIRST_ROWS = {
    "0.5,1.2\n0.7,1.1\n0.2,1.9\n": True,
    "Where is my parcel now?,ship\nI want my money back,pay\nIt has not come yet,ship\n": True,
    "Where is my parcel now?\nI want my money back\n": True,
    "q1,cat\nq2,dog\nq3,bird\n": True,
    "2026-01-15,Ada\n2026-01-16,Bo\n": True,
    "question,answer\nWhat is a question?,answer\nWhy is it so?,none\n": False,
    "country,2020,2021\nPeru,1,2\nChad,3,4\n": False,
    "0,1\na,5\nb,7\n": False,
    "Timestamp,What did you like about it?\n2026-01-15 10:00,The colour of the box\n": False,
    "utterance\nWhere is my parcel now?\nI want my money back\n": False,
    "city,river\nParis,Seine\ncity,river\nRome,Tiber\n": None,
    "Where is my parcel?,odd\n" + "Why is it late?,usual\n" * 6: True,
}


@pytest.mark.parametrize(("text", "is_data"), FIRST_ROWS.items())
def test_a_first_row_of_data_is_told_from_a_header(text, is_data):
    assert [header.is_data for header in read("a.csv", text)[1].headers] == [is_data]


HEADLESS = "".join(f"{row['id']};{row['text']};{row['label']}\n" for row in sound_rows(30))


def test_a_check_says_that_a_first_row_is_not_counted_and_header_counts_it(project):
    assert "header: [NAMES]" in project.change(None, files({"rows.csv": HEADLESS})).check().notes
    report = project.save(files({"rows.csv": HEADLESS}, header=["id", "text", "label"])).check()
    assert (report.dataset["rows"]["head"], "header" in report.notes) == (30, False)


def test_a_first_row_in_doubt_is_mentioned_by_init_and_not_ever_after(project):
    project.write({f"{FOLDER}/rows.csv": "cat,kedi\ndog,köpek\nbird,kuş\n"}).commit()
    assert "header: [NAMES]" in " ".join(project.run("init", FOLDER, "--owner", "@ada").output.split())
    project.commit().switch("-c", "change").write({f"{FOLDER}/rows.csv": "cat,kedi\ndog,köpek\n"})
    assert "header" not in project.check().notes


def test_a_header_line_with_the_manifests_names_is_no_row(project):
    base, head = (
        files({"rows.csv": top + HEADLESS}, header=["id", "text", "label"]) for top in ("", "id;text;label\n")
    )
    assert project.change(base, head).check().required == "none"


def test_swapping_two_names_in_header_changes_every_row(project):
    base, head = (files({"rows.csv": HEADLESS}, header=["id", *names]) for names in (["a", "b"], ["b", "a"]))
    assert project.change(base, head).check().diff == (0, 0, 30)


@pytest.mark.parametrize(
    ("others", "names"),
    [({}, "column_1, column_2, column_3"), ({"more.csv": "key;text;label\nx1;Why?;other\n"}, "key, text, label")],
)
def test_init_proposes_the_header_and_the_first_row_is_governed(project, others, names):
    project.write({f"{FOLDER}/{name}": text for name, text in ({"rows.csv": HEADLESS} | others).items()}).commit()
    assert project.run("init", FOLDER, "--owner", "@ada").exit_code == 0
    assert f"header: [{names}]" in project.read(f"{FOLDER}/dataset.yml")
    project.commit().switch("-c", "change").write({f"{FOLDER}/rows.csv": HEADLESS.partition("\n")[2]})
    assert project.check().diff == (0, 1, 0)


def test_the_row_numbers_that_pandas_writes_are_no_field_unless_they_are_the_id(project):
    frame = pandas.DataFrame(sound_rows(20))
    after = frame[1:].reset_index(drop=True).to_csv()
    report = project.change(files({"rows.csv": frame.to_csv(index=False)}), files({"rows.csv": after})).check()
    assert (report.diff, report.kinds) == ((0, 1, 0), {"rows-removed"})
    assert read("a.csv", after, id=("(unnamed)",))[0][0]["(unnamed)"] == "0"


@pytest.mark.parametrize(
    "saved",
    [
        'id,text\n1,"a, b" \n2,"c ""d"" , e"  \n',
        '"id" , "text"\n"1" , "a, b"\n"2" , "c ""d"" , e"\n',
        '"id",\t"text"\n"1",\t"a, b"\n"2",\t"c ""d"" , e"\n',
        'text,id\n "a, b" ,1\n"c ""d"" , e",2\n',
        ',Unnamed: 0.1,Unnamed: 0,id,text\n0,3,7,1,"a, b"\n1,4,9,2,"c ""d"" , e"\n',
    ],
    ids=["space at the end", "aligned", "aligned by tabs", "one padded cell", "saved three times by pandas"],
)
def test_padding_and_row_numbers_are_no_change(project, saved):
    clean = 'id,text\n1,"a, b"\n2,"c ""d"" , e"\n'
    report = project.change(files({"rows.csv": clean}), files({"rows.csv": saved})).check()
    assert (report.diff, report.kinds) == ((0, 0, 0), set())
