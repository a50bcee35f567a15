import click

from govbot.base.errors import CannotRun
from govbot.render import rule_pages
from govbot_rules.checks import registry
from govbot_rules.config.settings import nearest
from govbot_rules.core.text import code


@click.command("rules")
@click.argument(
    "rule",
    metavar="[ID]",
    required=False,
    shell_complete=lambda _context, _argument, typed: [name for name in registry() if name.startswith(typed)],
)
@click.option("--format", "output_format", type=click.Choice(["text", "markdown"]), default="text", show_default=True)
def command(rule: str | None, output_format: str) -> None:
    """List the rules, or explain one."""
    rules = registry()
    if rule is None:
        lines = (rule_pages.listing if output_format == "text" else rule_pages.page)(list(rules.values()))
    elif rule in rules:
        lines = (rule_pages.explanation if output_format == "text" else rule_pages.section)(rules[rule])
    else:
        raise CannotRun(f"There is no rule {code(rule)}. The nearest is {code(nearest(rule, list(rules)))}.")
    click.echo("\n".join(lines))
