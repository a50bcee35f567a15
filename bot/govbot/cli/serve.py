import os
from importlib.util import find_spec

import click

from govbot.base.errors import DEBUG_VARIABLE, CannotRun

_EXTRA = ("dbos", "psutil", "starlette", "uvicorn")


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    default=8080,
    show_default=True,
    type=click.IntRange(0, 65535),
    help="The port to listen on; 0 picks a free one.",
)
def command(host: str, port: int) -> None:
    """Run the GitHub App, which serves /webhook and /healthz.

    It needs GOVBOT_APP_ID, GOVBOT_PRIVATE_KEY and GOVBOT_WEBHOOK_SECRET. The queue is a SQLite file in the working
    directory, unless GOVBOT_DATABASE_URL names PostgreSQL. docs/app.md lists every setting.
    """
    if os.name != "posix":
        raise CannotRun("`govbot serve` does not run on Windows. Use the Docker image, or WSL.")
    if not all(map(find_spec, _EXTRA)):
        raise CannotRun("`govbot serve` needs the extra `app`. In a clone of govbot, run `pip install '.[app]'`.")
    from govbot.app.settings import read_settings

    settings = read_settings(os.environ)
    # Checks and git inherit the environment, and need no secret. `DBOS_*` could connect the queue to DBOS's cloud.
    for name in [name for name in os.environ if name.startswith(("GOVBOT_", "DBOS_")) and name != DEBUG_VARIABLE]:
        del os.environ[name]
    from govbot.app.server import serve

    serve(settings, host, port)
