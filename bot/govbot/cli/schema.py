import json

import click

from govbot.commands.schema import json_schema


@click.command("schema")
@click.argument("name", type=click.Choice(["policy", "manifest", "report"]))
def command(name: str) -> None:
    """Print a JSON Schema.

    `policy` is for .govbot.yml, `manifest` for dataset.yml, and `report` for the output of `--format json`.
    """
    click.echo(json.dumps(json_schema(name), indent=2, ensure_ascii=False))
