"""Creates or updates govbot's one comment on a pull request, and replies to commands."""

from itertools import count

from github.IssueComment import IssueComment

from govbot.base.errors import CannotRun
from govbot.fetch.retries import Refused
from govbot.github.client import Client
from govbot.github.pulls import Pull, load_pull
from govbot.render.comment.page import MARKER

ACTIONS_LOGIN = "github-actions[bot]"


def publish_comment(client: Client, pull: Pull, body: str, create: bool = True) -> str | None:
    """Writes the comment and returns its URL, if there is one. Without `create`, it only edits an earlier one."""
    issue = client.repo.get_issue(pull.number)

    # A write that failed may have gone through, so a repeat starts again from the list.
    def publish() -> str | None:
        ours = [comment for comment in issue.get_comments() if _is_ours(client, comment)]
        comment = ours[0] if ours else None
        must_write = _normalised(comment.body) != _normalised(body) if comment else create
        if must_write and _is_still_current(client, pull):
            if comment:
                comment.edit(body)
            else:
                comment = issue.create_comment(body)
        for duplicate in ours[1:]:
            duplicate.delete()
        return comment._rawData.get("html_url") if comment else None

    try:
        return client.call("write the comment", publish)
    except Refused as error:
        if error.status != 404:
            raise
    # Someone deleted it in the meantime.
    return client.call("write the comment", publish)


def publish_reply(client: Client, pull: Pull, body: str) -> None:
    """Answers a command in a new comment."""
    issue, attempts = client.repo.get_issue(pull.number), count()

    def publish() -> None:
        # A write that failed may have gone through.
        latest = list(issue.get_comments())[-1:] if next(attempts) else []
        if not any(_normalised(comment.body) == _normalised(body) for comment in latest):
            issue.create_comment(body)

    client.call("write the reply", publish)


def _normalised(body: str) -> str:
    return body.replace("\r\n", "\n").strip()


def _is_still_current(client: Client, pull: Pull) -> bool:
    """Whether the head and the base are unchanged. A slow check must not overwrite a newer check's comment."""
    now = load_pull(client, pull.number)
    return (now.head, now.branch, now.trunk) == (pull.head, pull.branch, pull.trunk)


def _is_ours(client: Client, comment: IssueComment) -> bool:
    """Whether govbot wrote the comment. Anyone can copy the marker, so the author must match too."""
    author = _marked_author(comment)
    if client.login is None and author not in (None, ACTIONS_LOGIN):
        client.login = _token_login(client)
    return author is not None and author.lower() == (client.login or ACTIONS_LOGIN).lower()


def _marked_author(comment: IssueComment) -> str | None:
    """The comment's author, if it starts with govbot's marker."""
    return comment.user.login if comment.user and (comment.body or "").startswith(MARKER) else None


def _token_login(client: Client) -> str:
    try:
        return client.call("name the token's user", lambda: client.api.get_user().login)
    except Refused:  # an App's token, which only GraphQL names
        pass
    try:
        _, answer = client.call("name the token", lambda: client.api.requester.graphql_query("{viewer{login}}", {}))
    except CannotRun:
        return ACTIONS_LOGIN
    return str(answer["data"]["viewer"]["login"]).removesuffix("[bot]") + "[bot]"


def app_login(client: Client, app_id: str, pull: int | None) -> str:
    """The App's login, taken from its earlier comment. This is for servers that do not answer `GET /app`."""
    login = f"app-{app_id}[bot]"  # matches no comment
    if pull is not None:
        issue = client.repo.get_issue(pull)
        for comment in client.call("list the comments", lambda: list(issue.get_comments())):
            author, app = _marked_author(comment) or "", comment._rawData.get("performed_via_github_app")
            ours = app_id in (str(app.get("id")), app.get("client_id")) if app else author != ACTIONS_LOGIN
            if ours and author.endswith("[bot]"):
                login = author
    return login
