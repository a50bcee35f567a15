"""Workbooks, as openpyxl and LibreOffice save them."""

import csv
import datetime
import io
import shutil
import subprocess
import zipfile

import openpyxl
import pytest

from builders import FOLDER, SOUND, files, sound_rows, table
from govbot.base.errors import Unreadable
from govbot.formats import Input, read_batches
from govbot.formats.batches import rows_of

HEADER = ["id", "text", "day", "at", "clock", "count", "share", "large", "ok", "code"]
DAY = datetime.date(2026, 1, 15)
VALUES = [
    [
        1,
        'Two\nlines,  "quoted"',
        DAY,
        datetime.datetime(2026, 1, 15, 9, 30, 5),
        datetime.time(9, 30),
        7,
        0.1,
        10**14,
        True,
        "007",
    ],
    [2, " Şu padded ", DAY, None, None, -3.0, 1.25, None, False, "NA"],
]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(content := io.BytesIO())
    return content.getvalue()


def cells(rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def batches(name, content):
    return list(read_batches(Input(name, lambda: io.BytesIO(content), content.__len__)))


@pytest.fixture(scope="module")
def libreoffice(tmp_path_factory):
    """Saves an `.xlsx` again, in the format of a suffix."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    folder = tmp_path_factory.mktemp("libreoffice")

    def convert(content, target):
        (folder / "book.xlsx").write_bytes(content)
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", target, "--outdir", "out", "book.xlsx"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return (folder / "out" / f"book.{target.partition(':')[0]}").read_bytes()

    return convert


@pytest.fixture(scope="module")
def typed():
    """Every type of cell and formulas, below a merged title, with a second and an empty sheet."""
    formulas = ["=F4*2", "=0.1+0.2", '=B5&"!"', "=1/0", '=""', "=F4>1"]
    rows = [
        ["Golden set"],
        [],
        HEADER,
        *VALUES,
        [3, formulas[2], None, None, None, *formulas[:2], formulas[3], formulas[5], formulas[4]],
    ]
    book = workbook(Cases=rows, Empty=[], Hard=[["id", "text"], [1, "Why?"]])
    book["Cases"].merge_cells("A1:J1")
    for row in 4, 5:
        book["Cases"].cell(row, 4).number_format = "yyyy-mm-dd hh:mm:ss"
        book["Cases"].cell(row, 5).number_format = "hh:mm:ss"
    return saved(book)


@pytest.fixture(scope="module")
def exported(libreoffice, typed):
    text = libreoffice(typed, "csv:Text - txt - csv (StarCalc):44,34,76").decode()
    header, *rows = list(csv.reader(io.StringIO(text)))[2:]
    return [{name: cell for name, cell in zip(header, row, strict=True) if cell} for row in rows]


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_cells_are_the_text_of_libreoffices_own_export(libreoffice, typed, exported, suffix):
    cases, hard = batches(f"a.{suffix}", libreoffice(typed, suffix))
    assert cases.table.rows == exported
    assert (exported[2]["count"], exported[2]["share"], exported[0]["code"]) == ("14", "0.3", "007")
    assert [(batch.file.part, list(batch.lines)) for batch in (cases, hard)] == [("Cases", [4, 5, 6]), ("Hard", [2])]


def test_openpyxl_gives_the_same_cells(exported):
    assert list(rows_of(batches("a.xlsx", saved(workbook(Cases=[HEADER, *VALUES]))))) == exported[:2]


def test_a_percentage_keeps_its_sign_and_no_style_hides_a_digit(libreoffice):
    book = workbook(A=[["a", "b", "c", "d", "e"], [0.125, 0.07, 1234.567, 5, "n/a"]])
    for cell, style in zip(book["A"][2], ["0%", "0.000%", "#,##0", '0"%"', "0%"], strict=True):
        cell.number_format = style
    content = saved(book)
    for name, again in ("a.xlsx", content), *((f"a.{to}", libreoffice(content, to)) for to in ("xlsx", "ods")):
        assert list(batches(name, again)[0].table.rows[0].values()) == ["12.5%", "7%", "1234.567", "5", "n/a"]


def test_a_sheet_of_notes_is_versioned_but_holds_no_rows(project):
    base, head = (
        files({"rows.xlsx": saved(workbook(About=[["Read me"], [note]], A=cells(sound_rows(8))))}, id="id")
        for note in ("Be fair.", "Be brief.")
    )
    report = project.change(base, head).check()
    assert (report.dataset["rows"]["head"], report.kinds, report.of("row-ids")) == (8, {"other-file-changed"}, [])


def test_a_formula_without_a_result_is_refused_with_its_cell(typed):
    with pytest.raises(Unreadable) as raised:
        batches("a.xlsx", typed)
    assert (raised.value.problem.line, "`B6`" in raised.value.problem.message) == (6, True)


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_saving_it_again_is_no_change(project, libreoffice, suffix):
    content = saved(workbook(Cases=[HEADER, *VALUES], More=cells(sound_rows(8))))
    report = project.change(
        files({"rows.xlsx": content}), files({f"rows.{suffix}": libreoffice(content, suffix)})
    ).check()
    assert (report.diff, report.required) == ((0, 0, 0), "none")


def test_a_row_that_moves_to_another_sheet_is_removed_and_added(project):
    rows = sound_rows(20)
    base, head = (files({"rows.xlsx": saved(workbook(A=cells(rows[:n]), B=cells(rows[n:])))}) for n in (10, 9))
    assert project.change(base, head).check().diff == (1, 1, 0)


def test_hidden_rows_and_sheets_are_still_rows(project, libreoffice):
    book = workbook(A=cells(sound_rows(30)), B=cells(sound_rows(8)))
    before = saved(book)
    book["A"].row_dimensions.group(2, 25, hidden=True)
    book["B"].sheet_state = "hidden"
    assert libreoffice(saved(book), "csv") == libreoffice(before, "csv")
    assert project.change(files({"rows.xlsx": before}), files({"rows.xlsx": saved(book)})).check().required == "none"


def test_the_only_sheet_may_be_renamed(project):
    base, head = (files({"rows.xlsx": saved(workbook(**{name: cells(sound_rows(8))}))}) for name in ("Sheet1", "Rows"))
    assert project.change(base, head).check().required == "none"


def test_a_workbook_beside_its_export_is_unread_unless_files_names_it(project):
    both = {"rows.csv": table(sound_rows(8)), "rows.xlsx": saved(workbook(A=cells(sound_rows(5))))}
    project.start(None)
    for manifest, rows in ({}, 8), ({"files": ["rows.*"]}, 8), ({"files": ["*.xlsx"]}, 5):
        assert project.save(files(both, **manifest)).check().dataset["rows"]["head"] == rows


def test_a_fault_names_the_row_of_the_sheet(project):
    rows = [[], [], *([None, *row] for row in cells([*sound_rows(3), sound_rows(1)[0]]))]
    (finding,) = project.change(None, files({"rows.xlsx": saved(workbook(A=rows))})).check().of("row-ids")
    assert (finding["path"], finding["line"]) == (f"{FOLDER}/rows.xlsx", 7)


def rewritten(content, member, change):
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return out.getvalue()


def test_a_small_file_that_stands_for_a_huge_one_is_refused(libreoffice):
    small = saved(workbook(A=[["id"], ["x"]]))
    far = workbook(A=[["id"]])
    far["A"]["XFD1048576"] = "stray"
    padded = rewritten(small, "xl/worksheets/sheet1.xml", lambda xml: xml + b" " * (70 << 20))
    one_text = libreoffice(saved(workbook(A=[["id"], *[["long"]] * 1000])), "xlsx")
    shared = rewritten(one_text, "xl/sharedStrings.xml", lambda xml: xml.replace(b"long", b"x" * (1 << 20)))
    repeats = b'<table:table-row table:number-rows-repeated="99999999" '
    repeated = rewritten(
        libreoffice(small, "ods"), "content.xml", lambda xml: xml.replace(b"<table:table-row ", repeats)
    )
    for name, content in ("a.xlsx", saved(far)), ("a.xlsx", padded), ("a.xlsx", shared), ("a.ods", repeated):
        with pytest.raises(Unreadable, match="the limit"):
            batches(name, content)


def test_a_style_far_from_the_table_is_harmless():
    book = workbook(A=[["id"], ["x"]])
    book["A"]["XFD50000"].number_format = "0.00"
    assert list(rows_of(batches("a.xlsx", saved(book)))) == [{"id": "x"}]


@pytest.mark.parametrize("content", [b"", b"id,text\n1,SECRET\n", b"PK\5\6" + bytes(18)])
def test_what_is_no_workbook_is_named(project, content):
    report = project.change(SOUND, files({"rows.xlsx": content})).check()
    assert "not a workbook" in report.says("dataset-readable") and "SECRET" not in report.text


def book_of(**sheets):
    return files({"rows.xlsx": saved(workbook(**sheets))}, id="id")


@pytest.mark.parametrize(
    ("name", "content", "rows"),
    [
        ("Summary", [["channel", "count"], ["chat", 20], ["voice", 20]], 40),
        ("Dropdown lists", [["label"], *([name] for name in "abcdefgh")], 40),
        ("Sheet2", [["column", "meaning"], ["id", "the row"], ["text", "the question"]], 40),
        ("Summary", [["prompt", "summary"], ["A long story", "Short"]], 41),
        ("Summary", [["article", "gist"], ["A long story. " * 10, "Short"]], 41),
        ("Word list", [["word", "meaning"], ["ev", "house"]], 41),
        ("Lists", [["text", "label"], ["Name three fruits", "other"]], 41),
        ("Idioms", [["english", "turkish"], ["Break a leg", "Bol şans"]], 41),
    ],
)
def test_a_helper_sheet_holds_no_rows_but_a_small_benchmark_does(project, name, content, rows):
    cases = {"Cases": cells(sound_rows(40))}
    report = project.change(book_of(**cases), book_of(**cases, **{name: content})).check()
    assert report.dataset["rows"]["head"] == rows
    assert (report.kinds == {"other-file-changed"}) == (rows == 40)


@pytest.mark.parametrize(
    ("names", "removed"),
    [(("Cases", "Sheet1"), 10), (("Cases", "to check"), 10), (("Good", "Bad"), 10), (("train", "test"), 0)],
)
def test_rows_that_leave_a_lone_sheet_are_removed_unless_it_is_cut_into_splits(project, names, removed):
    rows = sound_rows(40)
    head = book_of(**{names[0]: cells(rows[10:]), names[1]: cells(rows[:10])})
    report = project.change(book_of(Cases=cells(rows)), head).check()
    assert (report.diff[1], bool(report.of("deletion-reason"))) == (removed, bool(removed))
    assert report.required != "major"


@pytest.mark.parametrize(
    ("old", "new", "start", "required"),
    [
        ("test", "Test set", 20, "none"),
        ("Billing", "Invoices", 20, "none"),
        ("Billing", "Invoices", 35, "major"),
        ("test", "archive", 20, "major"),
    ],
)
def test_a_sheet_may_be_renamed_if_it_keeps_its_rows_and_purpose(project, old, new, start, required):
    rows = sound_rows(40)
    base, head = (book_of(train=cells(rows[:20]), **{name: cells(rows[at:])}) for name, at in ((old, 20), (new, start)))
    assert project.change(base, head).check().required == required


def test_a_fault_names_its_sheet(project):
    rows = sound_rows(8)
    report = project.change(None, book_of(A=cells(rows), B=cells([*rows, rows[0]]))).check()
    assert "on the sheet `B`" in report.says("row-ids")
