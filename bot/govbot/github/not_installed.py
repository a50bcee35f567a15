"""Turns a passing status into an error if the Action cannot install govbot: an approval may have been dismissed.

action.yml runs this file by its path, so it may import only the standard library.
"""

import json
import os
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen


def _api(path: str, body: dict[str, str] | None = None) -> Any:
    url = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/{path}"
    request = Request(url, json.dumps(body).encode() if body else None, {"Content-Type": "application/json"})
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['GITHUB_TOKEN']}")
    with urlopen(request, timeout=30) as response:
        return json.load(response)


def main() -> None:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    head = event.get("pull_request", {}).get("head", {}).get("sha") or event.get("workflow_run", {}).get("head_sha")
    for status in _api(f"commits/{head}/status?per_page=100")["statuses"] if head else ():
        if status["state"] == "success" and status["context"].partition(" (")[0] == "govbot":
            cause = "Could not run. govbot could not be installed. Re-run the job."
            _api(f"statuses/{head}", {"state": "error", "context": status["context"], "description": cause})


if __name__ == "__main__":
    main()
