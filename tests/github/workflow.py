"""The environment in which a runner starts a step, and what the step leaves behind."""

import json
from pathlib import Path

from tests.github.fake import shapes


class Step:
    def __init__(self, folder, pull, event="pull_request", payload=None, token=None, checkout=False):
        hub, self.pull = pull.repo.hub, pull
        self.workspace, self.temp = folder / "workspace", folder / "temp"
        self.temp.mkdir(parents=True)
        self.workspace.mkdir()
        if checkout:
            pull.check_out(self.workspace)
        self.payload = payload or shapes.payload(event, pull)
        (self.temp / "event.json").write_text(json.dumps(self.payload))
        self.env = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": hub.api_url,
            "GITHUB_SERVER_URL": hub.url,
            "GITHUB_REPOSITORY": pull.repo.name,
            "GITHUB_TOKEN": hub.token() if token is None else token,
            "GOVBOT_TEAMS_TOKEN": "",
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_WORKSPACE": str(self.workspace),
            "GITHUB_OUTPUT": str(self.temp / "output"),
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary"),
            "GITHUB_RUN_ID": "77",
            "RUNNER_TEMP": str(self.temp),
            "RUNNER_OS": "Linux",
        }
        self.exit = self.log = None

    @property
    def outputs(self):
        return dict(line.split("=", 1) for line in (self.temp / "output").read_text().splitlines())

    @property
    def summary(self):
        return (self.temp / "summary").read_text()

    @property
    def report(self):
        return json.loads(Path(self.outputs["report"]).read_bytes())

    @property
    def blockers(self):
        return {finding["rule"] for finding in self.report["findings"] if finding["level"] in ("error", "pending")}

    @property
    def state(self):
        status = self.pull.status()
        return status and status["state"]

    @property
    def comment(self):
        [only] = [comment["body"] for comment in self.pull.comments if comment["login"] == "github-actions[bot]"]
        return only
