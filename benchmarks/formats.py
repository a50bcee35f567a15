"""Times `govbot check` in each format against the same rows as CSV, in processor time.

python -m benchmarks.formats [--rows N]... [FORMAT]...
"""

import bz2
import csv
import io
import json
import lzma
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from pkgutil import resolve_name

import click
import openpyxl
import pyarrow.feather

from benchmarks.data import git
from benchmarks.measure import GOVBOT, run
from govbot.formats.registry import COMPRESSIONS

ZSTANDARD = COMPRESSIONS[".zst"].opener.partition(":")[0]
WORDS = ["".join(random.Random(seed).choices("abcdefghijklmnop", k=6)) for seed in range(2000)]


def as_csv(rows, header=True):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), lineterminator="\n")
    if header:
        writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def as_xlsx(rows):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for cells in rows[0], *(row.values() for row in rows):
        sheet.append(list(cells))
    book.save(content := io.BytesIO())
    return content.getvalue()


def as_ods(rows):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rows.csv").write_bytes(as_csv(rows))
        profile = f"-env:UserInstallation={Path(folder, 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", "ods", "rows.csv"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return Path(folder, "rows.ods").read_bytes()


def as_feather(rows):
    pyarrow.feather.write_feather(pyarrow.Table.from_pylist(rows), content := io.BytesIO())
    return content.getvalue()


def as_cases(rows):
    return {
        f"cases/{row['id']}.md": "---\nid: {id}\nlabel: {label}\nlanguage: {language}\n---\n{text}\n".format(
            **row
        ).encode()
        for row in rows
    }


def as_partitions(rows):
    return {
        f"label={label}/0.csv": as_csv(
            [{key: row[key] for key in row if key != "label"} for row in rows if row["label"] == label]
        )
        for label in "abc"
    }


def inflate(module):
    return f"import {module}", f"{module}.decompress(path.read_bytes())"


CALAMINE = (
    "import python_calamine",
    "python_calamine.load_workbook(path).get_sheet_by_index(0, load_merged_cells=False).to_python()",
)
ARROW = "import pyarrow.ipc", "pyarrow.ipc.open_file(path.read_bytes()).read_all().to_pylist()"
YAML = "import yaml", "list(yaml.parse(path.read_text().split('---')[1], yaml.CBaseLoader))"
# Each format: its files, its manifest, and its library's import and reading of one `path`.
FORMATS = {
    "csv": (lambda rows: {"rows.csv": as_csv(rows)}, {}, None),
    "xlsx": (lambda rows: {"rows.xlsx": as_xlsx(rows)}, {}, CALAMINE),
    "ods": (lambda rows: {"rows.ods": as_ods(rows)}, {}, CALAMINE),
    "feather": (lambda rows: {"rows.feather": as_feather(rows)}, {}, ARROW),
    "zst": (lambda rows: {"rows.csv.zst": resolve_name(f"{ZSTANDARD}:compress")(as_csv(rows))}, {}, inflate(ZSTANDARD)),
    "bz2": (lambda rows: {"rows.csv.bz2": bz2.compress(as_csv(rows))}, {}, inflate("bz2")),
    "xz": (lambda rows: {"rows.csv.xz": lzma.compress(as_csv(rows), preset=1)}, {}, inflate("lzma")),
    "jsonlines": (lambda rows: {"rows.jsonlines": "\n".join(map(json.dumps, rows)).encode()}, {}, None),
    "no-header": (
        lambda rows: {"rows.csv": as_csv(rows, False)},
        {"header": ["id", "label", "language", "text"]},
        None,
    ),
    "partitions": (as_partitions, {}, None),
    "markdown": (as_cases, {"files": ["cases/*.md"]}, YAML),
    # These hold only the text, and are timed against a CSV of only the text.
    "text-csv": (lambda rows: {"rows.csv": as_csv([{"text": row["text"]} for row in rows])}, {}, None),
    "text-lines": (
        lambda rows: {"rows.txt": "\n".join(row["text"] for row in rows).encode()},
        {"files": ["*.txt"]},
        None,
    ),
    "text-list": (lambda rows: {"rows.json": json.dumps([row["text"] for row in rows], indent=1).encode()}, {}, None),
}


def fastest(command, root, repeats):
    return min((run(command, root) for _ in range(repeats)), key=lambda measured: measured.processor_seconds)


def measure(name, size, root, repeats):
    """The processor seconds of a check in which 1% of the rows go, and of the library's reading of both versions."""
    save, manifest, library = FORMATS[name]
    pick = random.Random(1)
    rows = [
        {
            "id": f"r{n}",
            "label": "abc"[n % 3],
            "language": pick.choice(["en", "tr"]),
            "text": " ".join(pick.choices(WORDS, k=20)),
        }
        for n in range(size)
    ]
    kept, folder = [row for n, row in enumerate(rows) if n % 100], root / "datasets/golden"
    axes = {} if name.startswith("text-") else {"label": {}, "language": {}}
    git(root, "init", "--quiet", "--initial-branch=main")
    before, after = save(rows), save(kept)
    for branch, contents in ("main", before), ("change", after):
        for path in before.keys() - contents.keys():
            (folder / path).unlink()
        for path, content in (contents | {"dataset.yml": json.dumps(manifest | {"axes": axes}).encode()}).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        git(root, "checkout", "--quiet", "-B", branch)
        git(root, "add", "--all")
        git(root, "commit", "--quiet", "--message", branch)
    git(root, "gc", "--quiet")  # as in any clone
    check = fastest([GOVBOT, "check", "--base", "main", "--head", "change", "--format", "json"], root, repeats)
    counts = json.loads(check.output)["datasets"][0]["rows"]
    assert (counts["head"], counts["removed"], counts["modified"]) == (len(kept), size - len(kept), 0), name
    if library is None:
        return check.processor_seconds, 0
    # A file that both versions share is read once.
    times = 1 if len(after) > 1 else 2
    paths = "import pathlib\npaths = [path for path in pathlib.Path().rglob('*.*') if path.name != 'dataset.yml']"
    bare, reading = (
        fastest([sys.executable, "-c", code], folder, repeats).processor_seconds
        for code in (paths, f"{paths}\n{library[0]}\nfor path in paths * {times}: {library[1]}")
    )
    return check.processor_seconds, reading - bare


@click.command()
@click.option("--rows", "sizes", type=int, multiple=True, default=[500, 50_000])
@click.option("--repeats", default=3)
@click.argument("names", nargs=-1, type=click.Choice(list(FORMATS)))
def main(sizes, repeats, names):
    print("| Format | Rows | Seconds | Its library | The rest, against CSV |\n|---|--:|--:|--:|--:|")
    for size in sizes:
        for name in FORMATS:
            if not names or name in names or name.endswith("csv"):
                with tempfile.TemporaryDirectory() as root:
                    seconds, library = measure(name, size, Path(root), repeats)
                if name.endswith("csv"):
                    as_table = seconds
                print(
                    f"| {name} | {size:,} | {seconds:.2f} | {library:.2f} | {(seconds - library) / as_table:.2f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
