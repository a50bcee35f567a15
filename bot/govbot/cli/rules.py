import click

from govbot.base.errors import CannotRun
from govbot.render import rule_pages
from govbot_rules.checks import entry_of
from govbot_rules.config.policy import RULE_IDS
from govbot_rules.config.settings import nearest
from govbot_rules.core.text import code


@click.command("rules")
@click.argument(
    "rule",
    metavar="[ID]",
    required=False,
    shell_complete=lambda _context, _argument, typed: [own for own in RULE_IDS if own.startswith(typed)],
)
@click.option("--format", "output_format", type=click.Choice(["text", "markdown"]), default="text", show_default=True)
def command(rule: str | None, output_format: str) -> None:
    """List the rules, or explain one."""
    rules = [entry_of(own) for own in RULE_IDS if rule in (None, own)]
    if rule is None:
        lines = rule_pages.listing(rules) if output_format == "text" else rule_pages.page(rules)
    elif rules:
        lines = rule_pages.explanation(rules[0]) if output_format == "text" else rule_pages.section(rules[0])
    else:
        raise CannotRun(f"There is no rule {code(rule)}. The nearest is {code(nearest(rule, list(RULE_IDS)))}.")
    click.echo("\n".join(lines))
