"""git's smart HTTP protocol, through the real `git http-backend`, and the batch API of Git LFS."""

import os
import subprocess

from tests.github.fake.repo import GIT_ENV
from tests.github.fake.rest import Refusal


def serve(call, repo, rest):
    if not (call.token and call.token.may("contents:read")):
        raise Refusal(401, "Authentication failed", {"WWW-Authenticate": 'Basic realm="GitHub"'})
    if rest == "/info/lfs/objects/batch":
        return 200, lfs_batch(call, repo)
    cgi = {
        "GIT_PROJECT_ROOT": str(repo.path),
        "GIT_HTTP_EXPORT_ALL": "1",
        "PATH_INFO": rest,
        "REQUEST_METHOD": call.method,
        "QUERY_STRING": "&".join(f"{name}={value}" for name, value in call.query.items()),
        "CONTENT_TYPE": call.headers.get("Content-Type", ""),
        "HTTP_CONTENT_ENCODING": call.headers.get("Content-Encoding", ""),
        "GIT_PROTOCOL": call.headers.get("Git-Protocol", ""),
    }
    env = {"PATH": os.environ["PATH"], **GIT_ENV, **cgi}
    output = subprocess.run(["git", "http-backend"], input=call.body, capture_output=True, env=env).stdout
    headers, _, body = output.partition(b"\r\n\r\n")
    call.reply_headers |= dict(line.split(": ", 1) for line in headers.decode().splitlines())
    return int(call.reply_headers.pop("Status", "200")[:3]), body


def lfs_batch(call, repo):
    def offer(oid):
        if oid not in repo.lfs:
            return {"error": {"code": 404, "message": "Object does not exist on the server"}}
        return {"actions": {"download": {"href": call.hub.stored(repo.lfs[oid])}}}

    return {"objects": [asked | offer(asked["oid"]) for asked in call.json["objects"]]}
