"""The command line. Each module here whose name has no leading underscore holds one `command`."""

import importlib
import os
from typing import Any

import click

from govbot.base.errors import DEBUG_VARIABLE, describe

CANNOT_RUN, INTERRUPTED = 2, 130


def _enable_debug_mode(context: click.Context, _option: click.Parameter, enabled: bool) -> None:
    """Sets the environment variable until the command ends. That way the App's child processes see it too."""
    if enabled:
        before = os.environ.get(DEBUG_VARIABLE, "")
        os.environ[DEBUG_VARIABLE] = "1"
        context.find_root().call_on_close(lambda: os.environ.update({DEBUG_VARIABLE: before}))


_DEBUG_OPTION = click.Option(
    ["--debug"],
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_enable_debug_mode,
    help="Show the traceback of an internal error.",
)


class Commands(click.Group):
    """Imports only the command that is asked for, since start-up is most of a small check's time."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        import pkgutil

        return [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = f"{__name__}.{cmd_name}"
        if not cmd_name.isalpha():
            return None
        try:
            command: click.Command = importlib.import_module(module).command
        except ModuleNotFoundError as error:
            if error.name != module:
                raise
            return None
        if _DEBUG_OPTION not in command.params:
            command.params.append(_DEBUG_OPTION)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except Exception as error:
            click.echo(f"govbot: {describe(error)}", err=True)
            ctx.exit(CANNOT_RUN)


@click.group(
    cls=Commands,
    params=[_DEBUG_OPTION],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="govbot")
def govbot() -> None:
    """A required check for evaluation datasets kept in git."""
