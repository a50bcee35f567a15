"""The one comment."""

from govbot.fetch.retries import Refused
from govbot.github.client import Client
from govbot.github.identity import is_ours
from govbot.github.pulls import Pull, load_pull


def publish_comment(client: Client, pull: Pull, body: str, create: bool = True) -> str | None:
    """Returns the comment's address, if there is one. Without `create`, only an earlier comment is edited."""
    issue = client.repo.get_issue(pull.number)

    # A write that failed may have gone through, so a repeat starts again from the list.
    def publish() -> str | None:
        ours = [comment for comment in issue.get_comments() if is_ours(client, comment)]
        comment = ours[0] if ours else None
        differs = _bare(comment.body) != _bare(body) if comment else create
        if differs and _still_current(client, pull):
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


def _bare(body: str) -> str:
    return body.replace("\r\n", "\n").strip()


def _still_current(client: Client, pull: Pull) -> bool:
    """A slow check of an older commit must not overwrite the newer one's comment."""
    now = load_pull(client, pull.number)
    return (now.head, now.branch, now.trunk) == (pull.head, pull.branch, pull.trunk)
