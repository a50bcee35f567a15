"""git's smart HTTP protocol, through the real `git http-backend`, and the batch API of Git LFS."""

import os
import subprocess

from tests.github.fake.repo import GIT_ENV
from tests.github.fake.rest import Refusal


def serve(call, repo, rest):
    if not (call.token and call.token.may("contents:read")):
        raise Refusal(401, "Authentication failed", {"WWW-Authenticate": 'Basic realm="GitHub"'})
    is_lfs = rest == "/info/lfs/objects/batch"
    pushes = (
        call.json["operation"] == "upload" if is_lfs else "git-receive-pack" in (rest[1:], call.query.get("service"))
    )
    if pushes and not call.token.may("contents:write"):
        raise Refusal(403, "Write access to repository not granted.")
    if is_lfs:
        return 200, lfs_batch(call, repo)
    cgi = {
        "GIT_PROJECT_ROOT": str(repo.path),
        "GIT_HTTP_EXPORT_ALL": "1",
        "REMOTE_USER": call.token.login,  # which lets it push
        "PATH_INFO": rest,
        "REQUEST_METHOD": call.method,
        "QUERY_STRING": "&".join(f"{name}={value}" for name, value in call.query.items()),
        "CONTENT_TYPE": call.headers.get("Content-Type", ""),
        "HTTP_CONTENT_ENCODING": call.headers.get("Content-Encoding", ""),
        "GIT_PROTOCOL": call.headers.get("Git-Protocol", ""),
    }
    env = {"PATH": os.environ["PATH"], **GIT_ENV, **cgi}
    output = subprocess.run(["git", "http-backend"], input=call.body, capture_output=True, env=env).stdout
    if pushes:
        repo.follow_branches()
    headers, _, body = output.partition(b"\r\n\r\n")
    call.reply_headers |= dict(line.split(": ", 1) for line in headers.decode().splitlines())
    return int(call.reply_headers.pop("Status", "200")[:3]), body


def lfs_batch(call, repo):
    def offer(oid):
        if call.json["operation"] == "upload":
            address = call.hub.stored(lambda content: repo.lfs.update({oid: content}))
            return {} if oid in repo.lfs else {"actions": {"upload": {"href": address}}}
        if oid not in repo.lfs:
            return {"error": {"code": 404, "message": "Object does not exist on the server"}}
        return {"actions": {"download": {"href": call.hub.stored(repo.lfs[oid])}}}

    return {"objects": [asked | offer(asked["oid"]) for asked in call.json["objects"]]}
