import json

import click
import msgspec

from govbot_rules.config.manifest import Manifest
from govbot_rules.config.policy import Policy
from govbot_rules.report import Report


@click.command("schema")
@click.argument("name", type=click.Choice(["policy", "manifest", "report"]))
def command(name: str) -> None:
    """Print the JSON Schema of .govbot.yml, dataset.yml or the JSON report."""
    model = Policy if name == "policy" else Manifest
    schema = msgspec.json.schema(Report) if name == "report" else model.model_json_schema(by_alias=True)
    # Some editors ignore whatever stands beside a `$ref`, so the top object is spelt out.
    top = schema["$defs"][schema.pop("$ref").rpartition("/")[2]] if "$ref" in schema else {}
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    click.echo(json.dumps({**dialect, **top, **schema}, indent=2, ensure_ascii=False))
