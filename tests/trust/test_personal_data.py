import json
import random
import subprocess
import sys

import pytest
from stdnum import luhn
from stdnum.tr import tckimlik

from builders import MANIFEST, SOUND, Report, edited, files, jsonl, table
from govbot.formats.batches import Batch, RowFile
from govbot.formats.json_rows import JSON
from govbot.row_engine.observers import observe_all
from govbot.trust.personal import PersonalData

# Each is made up, or reserved for examples.
PERSONAL = {
    "e-mail address": ["jane.doe@example.com", "AYŞE@EXAMPLE.COM.TR", "can@örnek.example", "a+b@mail.example.org"],
    "phone number": [
        "+44 20 7946 0958",
        "+442079460958",
        "+1 (202) 555-0143",
        "+33 1 99 00 12 34",
        "+90\u00a0532\u00a0123\u00a045\u00a067",
        "(202) 555-0143",
        "1-202-555-0143",
        "202.555.0143",
        "020 7946 0958",
        "0532 123 45 67",
        "0 (212) 555 12 34",
        "05321234567",
    ],
    "IBAN": ["TR33 0006 1005 1978 6457 8413 26", "GB82WEST12345698765432", "be68 5390 0754 7034"],
    "card number": ["4111 1111 1111 1111", "5555-5555-5555-4444", "4111111111111111", "3782 822463 10005"],
    "Turkish identity number": ["12345678950"],
}
HARMLESS = [
    "4111 1111 1111 1112",
    "12345678951",
    "TR34 0006 1005 1978 6457 8413 26",
    "+44 20 7946",
    "0.12345678950 or -.4111111111111111 or 12345678950.5",
    "2026-01-15 10:30:00+0300, 1767225600, 1767225600000",
    "192.168.100.200 and +41.0082376",
    "250 300 1200 and 1 250 300 120",
    "ab12345678950 and example.com/12345678950",
    "logo@2x.png, lodash@4.17.21, git@example.com:a/b.git, x@self.weight(), \n@app.route",
    "550e8400-e29b-41d4-a716-446655440000 and 978-3-16-148410-0",
]


def scan(rows, fields=None, escape=False):
    records = [json.dumps(row, ensure_ascii=escape).encode() for row in rows]
    batch = Batch(RowFile("rows", JSON), records, range(1, len(rows) + 1))
    return observe_all(PersonalData(fields, ["id"]), [batch]).faults()


@pytest.mark.parametrize(("kind", "value"), [(kind, value) for kind, values in PERSONAL.items() for value in values])
def test_each_kind_is_found_in_any_setting(kind, value):
    settings = ["{}", "My card {} then", "Line\n{}\nline", "“{}”", "–\t{}.", "({}), 2 times", "电话{}。"]
    rows = [
        {"id": "none", "text": "Nothing"},
        *({"id": 1, "text": [{"said": setting.format(value)}]} for setting in settings),
    ]
    for escape in False, True:
        found = scan(rows, escape=escape)
        assert {name: (fault.rows, fault.first.line) for name, fault in found.items()} == {kind: (len(settings), 2)}


@pytest.mark.parametrize("text", HARMLESS)
def test_look_alikes_are_left_alone(text):
    assert scan([{"text": text}]) == {}


def test_a_number_is_scanned_only_in_a_field_that_text_names():
    assert (scan([{"n": 12345678950}]), len(scan([{"n": 12345678950}], ["n"]))) == ({}, 1)


def test_a_field_of_amounts_passes_checksums_by_chance():
    chance = random.Random(1)
    rows = [
        {"gdp": str(chance.randrange(10**10, 10**11)), "order": f"4{chance.randrange(10**15):015}"} for _ in "x" * 999
    ]
    assert any(tckimlik.is_valid(row["gdp"]) for row in rows) and any(luhn.is_valid(row["order"]) for row in rows)
    assert scan(rows) == {}
    found = scan([*rows, {"order": "card no 4111111111111111", "who": "12345678950"}])
    assert [fault.rows for fault in found.values()] == [1, 1]


@pytest.mark.parametrize("unit", ["@ .", "a", "a.", "+0", "aa00 ", "0", "0000 "])
def test_a_long_run_hides_nothing_after_it(unit):
    assert "Turkish identity number" in scan([{"text": f"a@{unit * 50_000}; 12345678950"}])


@pytest.mark.parametrize("row_id", ["12345678950", "user_12345678950", "jane@example.com", "+44 20 7946 0958"])
def test_an_id_that_is_personal_data_is_shown_as_its_place(row_id):
    assert {fault.ids for fault in scan([{"id": row_id, "text": "12345678950"}]).values()} == {("rows:1",)}


def test_only_changed_rows_are_scanned_but_in_an_audit_all(project):
    base = SOUND.but(rows=edited(SOUND.rows, 5, text="old@example.com"))
    report = project.change(base, base.next("1.0.1", rows=edited(base.rows, 1, label="new@example.com"))).check()
    assert report.findings == {("personal-data", "warning")}
    assert "1 row with an e-mail address (`r001`)" in report.says("personal-data")
    assert "example.com" not in report.text
    assert "2 rows" in Report(project.run("audit", "--format", "json")).says("personal-data")


def test_text_limits_the_scan(project):
    base = SOUND.but(manifest=MANIFEST | {"text": ["text"]})
    head = base.next("1.0.1", rows=edited(base.rows, label="new@example.com"))
    assert project.change(base, head).check().findings == set()


def test_cells_and_joined_fields_are_scanned(project):
    content = {"rows.csv": table([{"id": 7, "no": "12345678950", "n": 5}]), "more.jsonl": jsonl([{"id": 7}])}
    assert "identity number" in project.change(None, files(content, files=["rows.csv"])).check().says("personal-data")
    base = files(content, join=["more.jsonl"])
    head = files(content | {"more.jsonl": jsonl([{"id": 7, "to": "a@example.com"}])}, join=["more.jsonl"])
    project.save(base).commit().git("branch", "joined")
    assert "e-mail address" in project.save(head).check("--base", "joined").says("personal-data")


@pytest.mark.parametrize(("text", "loaded"), [("On 2026-01-15, 1250 at 19.99", []), ("12345678950", ["stdnum"])])
def test_libraries_are_loaded_only_for_a_candidate(project, text, loaded):
    project.change(SOUND, SOUND.next("1.0.1", rows=edited(SOUND.rows, text=text)))
    script = (
        "import sys; from govbot.cli import govbot\n"
        "try: govbot(['check'])\n"
        "finally: print(sorted({'stdnum', 'phonenumbers', 'rapidfuzz', 'backports.zstd', 'scipy'} & set(sys.modules)))"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=project.path, capture_output=True, text=True, check=True)
    assert run.stdout.splitlines()[-1] == str(loaded)
