"""The fake GitHub with an App installed, and `govbot serve` as a process on loopback."""

import hmac
import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path
from uuid import uuid4

import jwt
import psutil
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.github import sample
from tests.github.fake import shapes
from tests.github.fake.hub import Hub
from tests.github.fake.rest import Refusal

GOVBOT = str(Path(sys.executable).with_name("govbot"))
FORK_SERVER_CUT_OFF = re.compile(r"^Traceback .*\n(?: .*\n)*?.* in recvfds\n(?: .*\n)*EOFError\n", re.MULTILINE)
MANIFEST = json.loads((Path(__file__).parents[2] / "docs/app/manifest.json").read_text())
APP_ID, SECRET, BOT = "4242", "It's a Secret to Everybody", "acme-govbot[bot]"


@cache
def private_key():
    return rsa.generate_private_key(65537, 2048)


def pem(key=None):
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return (key or private_key()).private_bytes(*form).decode()


def until(condition, seconds=150):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.05)
    return value


class AppHub(Hub):
    """Its tokens have the manifest's permissions and no more. One that is used outside its repository is a breach."""

    def __init__(self, folder, strict=False):
        super().__init__(folder, strict)
        self.routes["GET /app"] = self._app, None
        self.routes["POST /app/installations/{installation_id}/access_tokens"] = self._issue, None
        self.installed, self._numbers = True, count(1)

    def hosted(self):
        return sample.hosted(self, f"acme/evals{next(self._numbers)}")

    def _app(self, call):
        scheme, _, token = call.headers.get("Authorization", "").partition(" ")
        claims = jwt.decode(token, private_key().public_key(), ["RS256"], issuer=APP_ID)
        assert scheme == "Bearer" and claims["exp"] < time.time() + 600
        return 200, {"id": int(APP_ID), "slug": BOT.removesuffix("[bot]")}

    def _issue(self, call, installation_id):
        self._app(call)
        if not self.installed:
            raise Refusal(404, "Not Found")
        [only] = call.json["repository_ids"]
        granted = [f"{name.replace('_', '-')}:{level}" for name, level in MANIFEST["default_permissions"].items()]
        secret = self.token(granted, BOT)
        self.tokens[secret].only = next(name for name, repo in self.repos.items() if repo.id == only)
        return 201, {
            "token": secret,
            "expires_at": "2099-01-01T00:00:00Z",
            "permissions": MANIFEST["default_permissions"],
        }

    def __exit__(self, *details):
        for call in self.calls:
            named = re.search(r"/(acme/evals\d+)", call.path)
            if call.token and named and named[1] != call.token.only:
                self.breaches.append(f"a token for {call.token.only} was used for {call}")
        super().__exit__(*details)

    @contextmanager
    def stalled(self, pattern, times=1):
        """The next matching request hangs until the block ends. Yields a function that waits for it to arrive."""
        arrived, released = threading.Event(), threading.Event()
        self.on(pattern, lambda: (arrived.set(), released.wait(120)), times)
        try:
            yield lambda: until(arrived.is_set)
        finally:
            released.set()


def about(repo, **keys):
    return {"repository": shapes.repository(repo), "installation": {"id": 1}, **keys}


def signed(body, secret=SECRET):
    return "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()


def environment(api_url, **settings):
    given = {"GOVBOT_APP_ID": APP_ID, "GOVBOT_PRIVATE_KEY": pem(), "GOVBOT_WEBHOOK_SECRET": SECRET}
    return os.environ | given | {"GITHUB_API_URL": api_url} | {key: str(value) for key, value in settings.items()}


class App:
    def __init__(self, hub, folder, **settings):
        self._temporary = tempfile.TemporaryDirectory()  # a killed server leaves its fork server's socket there
        self.folder, self.env = folder, environment(hub.api_url, **{"TMPDIR": self._temporary.name} | settings)
        self.process = self.port = None
        folder.mkdir(parents=True, exist_ok=True)
        self._log = folder / f"{uuid4().hex}.log"

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        self._temporary.cleanup()
        text = self._log.read_text()
        if "PYTEST_CURRENT_TEST" in os.environ:
            print(text[-2500:])  # shown if the test fails
        for private in "ghs_", sample.SECRET, SECRET, "PRIVATE KEY", "Internal error":
            assert private not in text

    def start(self):
        with self._log.open("a") as log:
            earlier = len(self.logged("listening"))
            command = [GOVBOT, "serve", "--port", "0"]
            self.process = subprocess.Popen(command, cwd=self.folder, env=self.env, stdout=log, stderr=log)
        try:
            until(lambda: self.process.poll() is not None or len(self.logged("listening")) > earlier)
            assert self.process.poll() is None, self._log.read_text()
        except BaseException:
            self.kill()
            raise
        self.port = self.logged("listening")[-1]["port"]
        return self

    def kill(self):
        """`kill -9` of the server alone. Everything that it started must then end by itself."""
        if self.process.poll() is None:
            started = self.descendants()
            self.process.kill()
            self.process.wait()
            until(lambda: not alive(started), 20)

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def checks(self):
        """The processes of running checks, which are in process groups of their own."""
        found = []
        for process in alive(self.descendants()):
            with suppress(ProcessLookupError):
                found += [process] if os.getpgid(process.pid) != os.getpgid(0) else []
        return found

    def logged(self, event):
        """Fails on any line that is not JSON, but for what Python's fork server prints when a kill cuts it off."""
        text = FORK_SERVER_CUT_OFF.sub("", self._log.read_text())
        lines = map(json.loads, text.split("\n")[:-1])
        return [line for line in lines if line["event"] == event]

    def request(self, method, path, body=None, headers=()):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, body, dict(headers))
            response = connection.getresponse()
            return response.status, json.loads(response.read())

    def post(self, event, payload, signature=..., delivery=None):
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        headers = {"X-GitHub-Event": event, "X-GitHub-Delivery": delivery or str(uuid4())}
        if signature is not None:
            headers["X-Hub-Signature-256"] = signed(body) if signature is ... else signature
        return self.request("POST", "/webhook", body, headers)[0]

    def tell(self, pull, event="pull_request"):
        assert self.post(event, shapes.payload(event, pull)) == 202
        return self

    @property
    def queue(self):
        return self.request("GET", "/healthz")[1].get("queue")

    def settle(self):
        until(lambda: (queue := self.queue) and not any(queue.values()))


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] if process.is_running() and process.status() != psutil.STATUS_ZOMBIE else []
    return found


def state(pull):
    return (pull.status() or {}).get("state")


def comments(pull):
    return [comment["body"] for comment in pull.comments if comment["login"] == BOT]
