"""Who wrote a pull request's commits. A coding agent names whoever asked for a commit as its co-author."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from govbot.github.client import Client

_CO_AUTHOR = re.compile(r"^[ \t]*co-authored-by:([^<\n]*)<([^<>\n]*)>", re.IGNORECASE | re.MULTILINE)
_PRIVATE_ADDRESS = re.compile(r"(?:\d+\+)?([^@]+)@users\.noreply\..+")
_AGENT_ADDRESSES = {"noreply@anthropic.com", "cursoragent@cursor.com"}  # agents whose accounts are not of type Bot
_AUTHORS = """query($owner: String!, $name: String!, $commit: GitObjectID!) { repository(owner: $owner, name: $name) {
  object(oid: $commit) { ... on Commit { authors(first: 100) { nodes { email user { login } } } } } } }"""


def is_bot(login: str, kind: str | None) -> bool:
    return kind == "Bot" or login.endswith("[bot]")


def author_logins(client: Client, commits: Sequence[Mapping[str, Any]], opened_by_bot: bool) -> frozenset[str]:
    """The logins, in lower case, of the commits' authors and of the co-authors of those that a bot wrote.

    The co-author of a person's commit is left out: GitHub names a reviewer so when their suggestion is accepted.
    """
    logins: set[str] = set()
    by_address: dict[str, str] = {}
    for commit in commits:
        # For an unknown address GitHub gives null, or an empty object.
        account, details = commit.get("author") or {}, commit.get("commit") or {}
        signature, login = details.get("author") or {}, account.get("login")
        if login:
            logins.add(login)
        if (
            is_bot(login or signature.get("name") or "", account.get("type"))
            or signature.get("email") in _AGENT_ADDRESSES
            or (opened_by_bot and not login)
        ):
            logins.update(_co_authors(client, commit["sha"], details.get("message") or "", by_address))
    return frozenset(map(str.lower, logins))


def _co_authors(client: Client, commit: str, message: str, by_address: dict[str, str]) -> Iterator[str]:
    """The login in each `Co-authored-by` line, or else its name. `by_address` caches the look-ups."""
    for name, raw_address in _CO_AUTHOR.findall(message):
        address = raw_address.strip().lower()
        if private := _PRIVATE_ADDRESS.fullmatch(address):
            yield private[1]
            continue
        if address not in by_address:  # only GraphQL maps an address to a login
            for author in client.query("name a commit's co-authors", _AUTHORS, ("object", "authors"), commit=commit):
                if author.get("user"):
                    by_address[(author.get("email") or "").lower()] = author["user"]["login"]
        yield by_address.setdefault(address, name.strip())
