"""A small, stateful GitHub on loopback: the REST API, git, Git LFS, and a second site that serves downloads.

with Hub(folder) as hub:
    repo = hub.create("acme/evals")
    repo.commit({"README.md": "..."})
    pull = repo.open_pull({"datasets/a/rows.jsonl": "..."}).approve("ada")
    hub.fail("POST .*/comments", 502, after=True)
"""

import base64
import itertools
import re
import threading
import traceback
from dataclasses import dataclass
from datetime import UTC, datetime

from tests.github.fake import contract, transfer
from tests.github.fake.repo import Repo
from tests.github.fake.rest import ROUTES, Refusal, found, graphql
from tests.github.fake.server import serve

WORKFLOW = ("contents:read", "actions:read", "pull-requests:write", "statuses:write")
READ_ONLY = ("contents:read", "actions:read", "pull-requests:read", "statuses:read")


@dataclass
class Token:
    login: str
    permissions: tuple

    def may(self, needed):
        return needed in self.permissions or needed.replace(":read", ":write") in self.permissions


class Hub:
    """With `strict`, traffic that departs from the OpenAPI description fails the `with` block."""

    def __init__(self, folder, strict=True):
        self.folder, self.strict = folder, strict
        self.repos, self.teams, self.tokens = {}, {}, {}
        self.routes = dict(ROUTES)
        self.calls, self.breaches = [], []
        self.page_size = 100  # the most that a page holds
        self.terse = False  # leaves out every key that govbot has no use for
        self.lock = threading.RLock()  # held while the API answers
        self._hooks, self._stored, self._ids = [], {}, itertools.count(1_790_000_000)
        self._servers = serve(self._answer), serve(self._download)
        self.url, self.storage_url = (f"http://127.0.0.1:{server.server_port}" for server in self._servers)
        self.api_url = f"{self.url}/api/v3"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in self._servers:
            server.shutdown()
            server.server_close()
        assert not self.breaches, "\n".join(self.breaches)

    def stamp(self):
        """A new id, and a time one second after the last."""
        number = next(self._ids)
        return {"id": number, "at": datetime.fromtimestamp(number, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}

    def create(self, name):
        self.repos[name] = Repo(self, name, self.folder / f"{name}.git")
        return self.repos[name]

    def token(self, permissions=WORKFLOW, login="github-actions[bot]"):
        self.tokens[secret := f"ghs_secret{self.stamp()['id']}"] = Token(login, tuple(permissions))
        return secret

    def stored(self, content):
        """The address that serves these bytes, or that gives what is uploaded to this function."""
        self._stored[path := f"/signed/{self.stamp()['id']}"] = content
        return self.storage_url + path

    def on(self, pattern, act, times=1, after=False):
        """Calls `act` when "METHOD path" matches: before the request takes effect, or after."""
        self._hooks.append({"pattern": pattern, "act": act, "times": times, "after": after})

    def fail(self, pattern, status, message="Server Error", headers=None, times=1, after=False):
        def refuse():
            raise Refusal(status, message, headers)

        self.on(pattern, refuse, times, after)

    def requests(self, pattern=" /api/"):
        return [str(call) for call in self.calls if re.search(pattern, str(call))]

    def _run_hooks(self, call, after):
        for hook in self._hooks:
            if hook["times"] and hook["after"] == after and re.search(hook["pattern"], str(call)):
                hook["times"] -= 1
                hook["act"]()

    def _download(self, call):
        self.calls.append(call)
        if "Authorization" in call.headers:
            self.breaches.append(f"a token was sent to another site: {call}")
        self._run_hooks(call, after=False)
        if call.method == "PUT":
            return 200, self._stored[call.path](call.body)
        return 200, found(self._stored.get(call.path))

    def _answer(self, call):
        self.calls.append(call)
        scheme, _, secret = call.headers.get("Authorization", "").partition(" ")
        secret = base64.b64decode(secret).decode().partition(":")[2] if scheme == "Basic" else secret
        call.hub, call.token = self, self.tokens.get(secret)
        try:
            self._run_hooks(call, after=False)
            if hosted := re.fullmatch(r"/([^/]+/[^/]+)\.git(/.*)", call.path):
                return transfer.serve(call, found(self.repos.get(hosted[1])), hosted[2])
            with self.lock:
                reply = self._rest(call)
            self._run_hooks(call, after=True)
        except Refusal:
            raise
        except Exception:
            self.breaches.append(f"{call}: {traceback.format_exc()}")
            raise Refusal(500, "The fake failed") from None
        return reply

    def _rest(self, call):
        # An App's own endpoints take a JWT, which their handlers check.
        if not call.token and not call.path.startswith("/api/v3/app"):
            raise Refusal(401, "Bad credentials")
        if call.path == "/api/graphql":
            return 200, {"data": graphql(call)}
        operation, parts = self._route(call)
        handler, needs = self.routes[operation]
        if "owner" in parts:
            call.repo = found(self.repos.get(f"{parts.pop('owner')}/{parts.pop('repo')}"))
        if needs and not call.token.may(needs):
            raise Refusal(403, "Resource not accessible by integration")
        status, reply = handler(call, **parts)
        schema = contract.reply_schema(operation, status)
        whole = contract.completed(schema, reply) if schema else None
        if self.strict:
            faults = contract.request_breaches(operation, call.query, call.json)
            self.breaches += [f"{call}: {fault}" for fault in faults + contract.breaches(schema or {}, whole)]
        return status, reply if self.terse else whole

    def _route(self, call):
        for operation in self.routes:
            pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", operation.replace(" ", " /api/v3"))
            if matched := re.fullmatch(pattern, str(call)):
                return operation, matched.groupdict()
        raise LookupError("the fake has no such operation")
