"""The REST API. A handler takes the call and the path's parts, and returns a status and JSON, or raises `Refusal`."""

import re

from tests.github.fake import shapes

ROUTES = {}
REPO = "/repos/{owner}/{repo}"


class Refusal(Exception):
    def __init__(self, status, message, headers=None):
        self.status, self.message, self.headers = status, message, headers or {}


def route(operation, needs=None):
    """`operation` is one of openapi.json's, and `needs` a permission such as "statuses:write"."""

    def register(handler):
        ROUTES[operation] = handler, needs
        return handler

    return register


def found(value):
    if value is None:
        raise Refusal(404, "Not Found")
    return value


def pull_of(call, number):
    return found(call.repo.pulls.get(int(number)))


def graphql(call):
    """The data for the three queries that govbot makes. An address at users.test is its user's."""
    query, given = call.json["query"], call.json["variables"]
    if "viewer" in query:
        return {"viewer": {"login": call.token.login}}
    repo = call.hub.repos[f"{given['owner']}/{given['name']}"]
    if "timelineItems" in query:
        return {"repository": {"pullRequest": {"timelineItems": {"nodes": repo.pulls[given["number"]].force_pushes}}}}
    addresses = re.findall(r"<((.+)@(.+))>", repo.git("log", "-1", "--format=<%ae>%n%B", given["commit"]))
    nodes = [
        {"email": email, "user": {"login": name} if host == "users.test" else None} for email, name, host in addresses
    ]
    return {"repository": {"object": {"authors": {"nodes": nodes}}}}


@route("GET /user")
def own_user(call):
    if call.token.login.endswith("[bot]"):
        raise Refusal(403, "Resource not accessible by integration")
    return 200, shapes.user(call.token.login)


@route("GET /orgs/{org}/teams/{team_slug}/members")
def members(call, org, team_slug):
    team = call.hub.teams.get(f"{org}/{team_slug}".lower()) if call.token.may("members:read") else None
    return 200, call.page([shapes.user(login) for login in found(team)])


@route(f"GET {REPO}")
def repository(call):
    return 200, shapes.repository(call.repo)


@route(f"GET {REPO}/branches/{{branch}}", "contents:read")
def branch(call, branch):
    return 200, {"name": branch, "protected": branch in call.repo.protected}


@route(f"GET {REPO}/pulls", "pull-requests:read")
def pulls(call):
    state, base = call.query.get("state", "open"), call.query.get("base")
    listed = [pull for pull in call.repo.pulls.values() if state in (pull.state, "all") and base in (pull.base, None)]
    return 200, call.page([shapes.pull_request(pull) for pull in reversed(listed)])


@route(f"GET {REPO}/pulls/{{pull_number}}", "pull-requests:read")
def pull(call, pull_number):
    return 200, shapes.pull_request(pull_of(call, pull_number))


@route(f"GET {REPO}/pulls/{{pull_number}}/reviews", "pull-requests:read")
def reviews(call, pull_number):
    return 200, call.page([shapes.review(review) for review in pull_of(call, pull_number).reviews])


@route(f"GET {REPO}/pulls/{{pull_number}}/commits", "pull-requests:read")
def commits(call, pull_number):
    pull = pull_of(call, pull_number)
    return 200, call.page(shapes.commits(call.repo, call.repo.tip(pull.base), pull.head)[:250])


@route(f"GET {REPO}/compare/{{basehead}}", "contents:read")
def compare(call, basehead):
    listed = shapes.commits(call.repo, *basehead.split("..."))
    return 200, {"total_commits": len(listed), "commits": call.page(listed)}


@route(f"GET {REPO}/collaborators/{{username}}/permission")
def permission(call, username):
    found(None if username == "Copilot" else username)
    known = {login.lower(): level for login, level in call.repo.permissions.items()}
    return 200, {"permission": known.get(username.lower(), "read")}


@route(f"GET {REPO}/issues/{{issue_number}}/events", "pull-requests:read")
def events(call, issue_number):
    listed = pull_of(call, issue_number).events
    return 200, call.page([{"id": event["id"], "event": event["event"], "created_at": event["at"]} for event in listed])


@route(f"GET {REPO}/issues/{{issue_number}}/comments", "pull-requests:read")
def comments(call, issue_number):
    pull = pull_of(call, issue_number)
    return 200, call.page([shapes.comment(pull, comment) for comment in pull.comments])


def body_of(call):
    if len(call.json["body"].encode()) > 65536:
        raise Refusal(422, "Body is too long (maximum is 65536 characters)")
    return call.json["body"].strip()


def comment_of(call, comment_id):
    everywhere = ((pull, comment) for pull in call.repo.pulls.values() for comment in pull.comments)
    return found(next((pair for pair in everywhere if pair[1]["id"] == int(comment_id)), None))


@route(f"POST {REPO}/issues/{{issue_number}}/comments", "pull-requests:write")
def create_comment(call, issue_number):
    pull = pull_of(call, issue_number)
    return 201, shapes.comment(pull, pull.comment(call.token.login, body_of(call)))


@route(f"PATCH {REPO}/issues/comments/{{comment_id}}", "pull-requests:write")
def edit_comment(call, comment_id):
    pull, comment = comment_of(call, comment_id)
    comment["body"] = body_of(call)
    return 200, shapes.comment(pull, comment)


@route(f"DELETE {REPO}/issues/comments/{{comment_id}}", "pull-requests:write")
def delete_comment(call, comment_id):
    pull, comment = comment_of(call, comment_id)
    pull.comments.remove(comment)
    return 204, None


@route(f"GET {REPO}/commits/{{ref}}/status", "statuses:read")
def combined_status(call, ref):
    latest = {status["context"].lower(): status for status in call.repo.statuses if status["sha"] == ref}
    return 200, {"sha": ref, "total_count": len(latest), "statuses": call.page([*map(shapes.status, latest.values())])}


@route(f"POST {REPO}/statuses/{{sha}}", "statuses:write")
def create_status(call, sha):
    status = {"sha": sha, "description": "", "target_url": None, **call.json, **call.hub.stamp()}
    if len(status["description"]) > 140 or max(status["description"], default="") > "\uffff":
        raise Refusal(422, "Validation Failed")
    call.repo.statuses.append(status)
    return 201, shapes.status(status)


@route(f"GET {REPO}/actions/artifacts", "actions:read")
def artifacts(call):
    listed = [
        artifact for artifact in reversed(call.repo.artifacts) if call.query.get("name") in (artifact["name"], None)
    ]
    return 200, {
        "total_count": len(listed),
        "artifacts": [shapes.artifact(call.repo, artifact) for artifact in call.page(listed)],
    }


@route(f"GET {REPO}/actions/artifacts/{{artifact_id}}/{{archive_format}}", "actions:read")
def archive(call, artifact_id, archive_format):
    artifact = found(next((artifact for artifact in call.repo.artifacts if artifact["id"] == int(artifact_id)), None))
    if artifact["expired"]:
        raise Refusal(410, "Artifact has expired")
    call.reply_headers["Location"] = call.hub.stored(artifact["zip"])
    return 302, None


@route(f"GET {REPO}/actions/runs", "actions:read")
def runs(call):
    listed = [run for run in reversed(call.repo.runs) if call.query.get("head_sha") in (run["sha"], None)]
    shown = [{"id": run["id"], "head_sha": run["sha"], "created_at": run["at"]} for run in call.page(listed)]
    return 200, {"total_count": len(listed), "workflow_runs": shown}
