"""What `schema` adds to a check, in processor time.

python -m benchmarks.row_schema
"""

import json
import tempfile
from pathlib import Path

import click

from benchmarks.data import AXES, FOLDER, Shape, build, git
from benchmarks.measure import GOVBOT, run


def schema_for(file_format: str) -> dict:
    """A schema that constrains every field of the generated rows."""
    fields = {
        "scenario_id": {"type": "string", "pattern": "^s[0-9]{8}$"},
        "transcript": {"type": "string", "minLength": 10},
        "expected_label": {"type": "string", "maxLength": 20},
    }
    if file_format == "csv":
        fields |= {axis: {"enum": list(groups)} for axis, groups in AXES.items()}
        fields |= {trait: {"pattern": "^[0-9]$"} for trait in ("openness", "diligence", "warmth")}
    else:
        fields["expected_traits"] = {"type": "object", "additionalProperties": {"type": "integer", "maximum": 9}}
        fields["slice_tags"] = {"type": "array", "minItems": 6, "items": {"type": "string"}}
    return {"required": list(fields), "properties": fields, "additionalProperties": False}


def measure(shape: Shape, cache: Path, repeats: int) -> tuple[float, float]:
    """The least processor seconds of a check without the schema, and with it, from runs that take turns."""
    root, _, _ = build(cache, shape)
    manifest = root / FOLDER / "dataset.yml"
    for branch in "main", "change":
        git(root, "checkout", "--quiet", "-B", "with-schema", "main" if branch == "main" else "with-schema")
        git(root, "checkout", "--quiet", branch, "--", ".")
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"schema": "row.schema.json"}))
        manifest.with_name("row.schema.json").write_text(json.dumps(schema_for(shape.format)))
        git(root, "add", "--all")
        git(root, "commit", "--quiet", "--message", branch)
    sides = ("main", "change"), ("with-schema~", "with-schema")
    commands = [[GOVBOT, "check", "--base", base, "--head", head, "--format", "json"] for base, head in sides]
    without, with_schema = zip(*([run(command, root) for command in commands] for _ in range(repeats)), strict=True)
    plain, checked = (json.loads(runs[0].output) for runs in (without, with_schema))
    assert checked["datasets"][0]["rows"] == plain["datasets"][0]["rows"]
    assert len(checked["findings"]) == len(plain["findings"]), checked["findings"]
    return min(done.processor_seconds for done in without), min(done.processor_seconds for done in with_schema)


@click.command()
@click.option("--rows", "sizes", type=int, multiple=True, default=[500, 50_000])
@click.option("--repeats", default=5)
def main(sizes, repeats):
    print("| Format | Rows | Seconds | With `schema` | Ratio |\n|---|--:|--:|--:|--:|")
    for size in sizes:
        for file_format in "jsonl", "csv":
            with tempfile.TemporaryDirectory() as cache:
                plain, checked = measure(Shape(size, file_format), Path(cache), repeats)
            print(f"| {file_format} | {size:,} | {plain:.2f} | {checked:.2f} | {checked / plain:.2f} |", flush=True)


if __name__ == "__main__":
    main()
