"""The JSON of API replies and event payloads. `contract.completed` adds the keys that govbot has no use for."""

import zlib


def user(login):
    if login is None:
        return None
    bot = login.endswith("[bot]") or login == "Copilot"
    return {"login": login, "id": zlib.crc32(login.encode()), "type": "Bot" if bot else "User"}


def repository(repo):
    return {
        "id": repo.id,
        "name": repo.name.partition("/")[2],
        "full_name": repo.name,
        "url": f"{repo.hub.api_url}/repos/{repo.name}",
        "clone_url": repo.clone_url,
        "default_branch": repo.default_branch,
    }


def pull_request(pull):
    repo = repository(pull.repo)
    fork = {**repo, "id": -repo["id"], "full_name": f"{pull.author}/{repo['name']}", "clone_url": ""}
    return {
        "number": pull.number,
        "url": f"{repo['url']}/pulls/{pull.number}",
        "state": pull.state,
        "user": user(pull.author),
        "head": {"sha": pull.head, "ref": pull.branch, "repo": fork if pull.fork else repo},
        "base": {"sha": pull.base_sha, "ref": pull.base, "repo": repo},
        **(
            {"stack": {"base": {"ref": pull.stack_base, "sha": pull.repo.tip(pull.stack_base)}}}
            if pull.stack_base
            else {}
        ),
    }


def review(record):
    submitted = {} if record["state"] == "PENDING" else {"submitted_at": record["at"]}
    return {
        "id": record["id"],
        "user": user(record["login"]),
        "state": record["state"],
        "commit_id": record["commit"],
        **submitted,
    }


def comment(pull, record):
    return {
        "id": record["id"],
        "url": f"{pull.repo.hub.api_url}/repos/{pull.repo.name}/issues/comments/{record['id']}",
        "html_url": f"{pull.repo.hub.url}/{pull.repo.name}/pull/{pull.number}#issuecomment-{record['id']}",
        "user": user(record["login"]),
        "body": record["body"],
    }


def status(record):
    return {key: record[key] for key in ("id", "state", "context", "description", "target_url")}


def commits(repo, base, head):
    """Oldest first. An author has an account if their address is at users.test and their name is not "nobody"."""
    log = repo.git("log", "-z", "--reverse", "--format=%H %an %P%n%B", f"{base}..{head}")
    records = [record.partition("\n") for record in log.split("\0") if record]
    return [
        {
            "sha": sha,
            "author": None if name == "nobody" else user(name),
            "parents": [{"sha": parent} for parent in parents],
            "commit": {"author": {"name": name, "email": f"{name}@users.test"}, "message": message},
        }
        for header, _, message in records
        for sha, name, *parents in [header.split()]
    ]


def artifact(repo, record):
    url = f"{repo.hub.api_url}/repos/{repo.name}/actions/artifacts/{record['id']}"
    return {
        "id": record["id"],
        "name": record["name"],
        "size_in_bytes": record.get("size", len(record["zip"])),
        "url": url,
        "archive_download_url": f"{url}/zip",
        "expired": record["expired"],
        "created_at": record["at"],
        "workflow_run": {
            "id": record["run"]["id"],
            "head_sha": record["run"]["sha"],
            "repository_id": 1,
            "head_repository_id": 2 if record["run"].get("from_fork") else 1,
        },
    }


def command(pull, login, body, action="created"):
    """The `issue_comment` payload of a new comment."""
    issue = {"number": pull.number, "pull_request": {}}
    about = {"repository": repository(pull.repo), "sender": user(login), "installation": {"id": 1}}
    return {"action": action, "issue": issue, "comment": comment(pull, pull.comment(login, body)), **about}


def payload(event, pull, onto=None):
    """For `merge_group` it also makes the queue's commit, on `onto` or the base's tip."""
    common = {"repository": repository(pull.repo), "sender": user(pull.author), "installation": {"id": 1}}
    if event == "workflow_run":
        listed = [] if pull.fork else [pull_request(pull)]
        run = {"head_sha": pull.head, "event": "pull_request", "pull_requests": listed}
        return {"action": "completed", "workflow_run": run, **common}
    if event == "merge_group":
        base = onto or pull.repo.tip(pull.base)
        ref = f"refs/heads/gh-readonly-queue/{pull.base}/pr-{pull.number}-{base}"
        group = {"head_ref": ref, "base_ref": f"refs/heads/{pull.base}", "base_sha": base}
        return {"action": "checks_requested", "merge_group": group | {"head_sha": pull.test_merge(base, ref)}, **common}
    action = "submitted" if event == "pull_request_review" else "synchronize"
    return {"action": action, "pull_request": pull_request(pull), **common}
