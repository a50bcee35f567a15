"""Which comments are govbot's own. Anyone can write its marker, so the author decides."""

from github.IssueComment import IssueComment

from govbot.base.errors import CannotRun
from govbot.fetch.retries import Refused
from govbot.github.client import Client
from govbot.render.comment.page import MARKER

_WORKFLOWS = "github-actions[bot]"


def is_ours(client: Client, comment: IssueComment) -> bool:
    author = _marked_by(comment)
    if client.login is None and author not in (None, _WORKFLOWS):
        client.login = _own_login(client)
    return author is not None and author.lower() == (client.login or _WORKFLOWS).lower()


def _marked_by(comment: IssueComment) -> str | None:
    return comment.user.login if comment.user and (comment.body or "").startswith(MARKER) else None


def _own_login(client: Client) -> str:
    try:
        return client.call("name the token's user", lambda: client.api.get_user().login)
    except Refused:  # an App's token, which only GraphQL names
        pass
    try:
        _, answer = client.call("name the token", lambda: client.api.requester.graphql_query("{viewer{login}}", {}))
    except CannotRun:
        return _WORKFLOWS
    return str(answer["data"]["viewer"]["login"]).removesuffix("[bot]") + "[bot]"


def app_login(client: Client, app_id: str, pull: int | None) -> str:
    """Where `GET /app` is not answered, an earlier comment tells who we are. It names the App that wrote it."""
    login = f"app-{app_id}[bot]"  # nobody yet
    if pull is not None:
        issue = client.repo.get_issue(pull)
        for comment in client.call("list the comments", lambda: list(issue.get_comments())):
            author, app = _marked_by(comment) or "", comment._rawData.get("performed_via_github_app")
            ours = app_id in (str(app.get("id")), app.get("client_id")) if app else author != _WORKFLOWS
            if ours and author.endswith("[bot]"):
                login = author
    return login
