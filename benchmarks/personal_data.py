"""Alarms and cost of the scan for personal data: `python -m benchmarks.personal_data FILE_OR_FOLDER...`.

Each argument is one dataset, with every field scanned. The cost is given beside that of parsing the same rows.
"""

import time
from collections import Counter
from pathlib import Path

import click

from benchmarks.public import batches_in
from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch
from govbot.formats.registry import format_of
from govbot.row_engine.observers import observe_all
from govbot.trust.personal import PersonalData


@click.command()
@click.argument("datasets", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(datasets: tuple[Path, ...]) -> None:
    for dataset in datasets:
        totals: Counter[str] = Counter()
        scanning = parsing = 0.0
        for path in sorted(own for own in (dataset, *dataset.rglob("*")) if own.is_file() and format_of(own.name)):
            try:
                batches = list(batches_in(path))
                started = time.process_time()
                rows = sum(len(Batch(own.file, own.records, own.lines).table) for own in batches)
            except Unreadable:
                totals["unreadable"] += 1
                continue
            parsed = time.process_time()
            found = observe_all(PersonalData(None, ()), batches).faults()
            parsing, scanning = parsing + parsed - started, scanning + time.process_time() - parsed
            totals.update(files=1, rows=rows, bytes=path.stat().st_size, alarms=sum(own.rows for own in found.values()))
            for kind, own in found.items():
                print(f"  {own.rows} x {kind}: {', '.join(own.ids)}")
        rows = totals["rows"]
        print(
            f"{dataset.name}: {totals['alarms']} alarms in {rows:,} rows of {totals['bytes'] // rows} bytes "
            f"({1000 * totals['alarms'] / rows:.3f}‰; {totals['files']} files, {totals['unreadable']} skipped). "
            f"{1e6 * scanning / rows:.1f} µs a row, {scanning / parsing:.1f} times parsing."
        )


if __name__ == "__main__":
    main()
