"""`govbot check --pr N`: the Action's check, from a clone, with nothing published."""

import os
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from govbot.base.errors import CannotRun
from govbot.github.client import Client, client_from_env
from govbot.github.pulls import load_pull
from govbot.github.reports import Setup, report_on_pull
from govbot.pipeline.check import Request
from govbot.repo.remotes import hosted_at, url_of
from govbot.repo.repository import Repository
from govbot_rules.report import Report


def check_pull_request(number: int, repository: Repository, request: Request) -> Report:
    """The report of pull request `number`, in the GitHub repository that the clone's remotes name."""
    base, head = (repository.commit(ref) if isinstance(ref, str) else ref for ref in (request.base, request.head))
    with closing(_client_for(repository)) as client, TemporaryDirectory(prefix="govbot-") as scratch:
        setup = Setup(Path(scratch), repository, os.environ.get("GITHUB_SERVER_URL"))
        return report_on_pull(client, load_pull(client, number), setup, replace(request, base=base, head=head))


def _client_for(repository: Repository) -> Client:
    env = os.environ
    # In a fork's clone, pull requests belong to `upstream`.
    host, name = hosted_at(url_of(repository, "upstream") or url_of(repository, "origin") or "") or (None, None)
    if not (name := env.get("GITHUB_REPOSITORY") or name):
        raise CannotRun("No remote names a repository on GitHub. Set `GITHUB_REPOSITORY` to its `OWNER/NAME`.")
    # Another host may not be GitHub at all, and must not be sent the token on a guess.
    if not env.get("GITHUB_API_URL") and host not in (None, "github.com", "ssh.github.com"):
        raise CannotRun("The remote is not on github.com. Set `GITHUB_API_URL`, such as to `https://HOST/api/v3`.")
    if not (token := env.get("GITHUB_TOKEN") or env.get("GH_TOKEN")):
        raise CannotRun("`--pr` needs a token in `GITHUB_TOKEN`. `gh auth token` prints yours.")
    return client_from_env(env, name, token)
