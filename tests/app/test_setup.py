"""Settings, the start, and the files that docs/app.md hands out."""

import re
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner
from cryptography.hazmat.primitives.asymmetric import ed25519
from ruamel.yaml import YAML

from govbot.app import settings
from govbot.base.errors import DEBUG_VARIABLE, CannotRun
from govbot.cli import govbot, serve
from govbot.github.events import EVENTS
from tests.app.rig import GOVBOT, MANIFEST, environment, pem
from tests.github import sample

DOCS = Path(__file__).parents[2] / "docs"
API = "http://127.0.0.1/api/v3"  # never asked


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GOVBOT_APP_ID", ""),
        ("GOVBOT_APP_ID", "my-app"),
        ("GOVBOT_PRIVATE_KEY", " "),
        ("GOVBOT_PRIVATE_KEY", "/run/secrets/key.pem"),
        pytest.param("GOVBOT_PRIVATE_KEY", pem(ed25519.Ed25519PrivateKey.from_private_bytes(bytes(32))), id="not-rsa"),
        ("GOVBOT_WEBHOOK_SECRET", ""),
        ("GOVBOT_DATABASE_URL", "mysql://me:hunter2@db/govbot"),
        ("GOVBOT_DATABASE_URL", "postgresql://me:hunter2@db"),
        ("GOVBOT_DATABASE_URL", "postgresql://me:hunter2@db:port/govbot"),
        ("GOVBOT_DATABASE_URL", "sqlite:///:memory:"),
        ("GOVBOT_DATABASE_URL", "queue.db"),
        ("GITHUB_API_URL", "git.example.com/api/v3"),
        ("GITHUB_SERVER_URL", "https://me:hunter2@git.example.com"),
        ("GOVBOT_CONCURRENCY", "-4"),
        ("GOVBOT_CHECK_SECONDS", "7200"),
        ("GOVBOT_CHECK_MIB", "2G"),
        ("GOVBOT_CACHE_MIB", "1.5"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(name, value):
    with pytest.raises(CannotRun) as raised:
        settings.read_settings(environment(API, **{name: value}))
    assert re.findall(r"`([A-Z_]+)`", str(raised.value)) == [name]
    assert not value.strip() or value not in str(raised.value)


def test_settings_are_read_as_people_write_them():
    given = {"GOVBOT_PRIVATE_KEY": pem().replace("\n", "\\n"), "GOVBOT_DATABASE_URL": "postgres://me@db/govbot"}
    read = settings.read_settings(environment(API + "/", GOVBOT_APP_ID="Iv23liAbCd\n", **given))
    assert (read.app_id, read.api_url, read.database.get_backend_name()) == ("Iv23liAbCd", API, "postgresql")
    assert pem(read.private_key) == pem()


def test_every_missing_setting_is_named_at_once():
    done = CliRunner().invoke(govbot, ["serve"])
    assert done.exit_code == 2
    assert re.findall(r"`(\w+)` is not set", done.output) == [
        f"GOVBOT_{name}" for name in ("APP_ID", "PRIVATE_KEY", "WEBHOOK_SECRET")
    ]


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(serve, "find_spec", lambda name: None)
    done = CliRunner().invoke(govbot, ["serve"])
    assert done.exit_code == 2 and "'.[app]'" in done.output


@pytest.mark.parametrize("named", ["GOVBOT_DATABASE_URL", "GOVBOT_CACHE_DIR", "--port"])
def test_a_start_that_cannot_work_names_the_setting(tmp_path, named):
    (tmp_path / "file").touch()
    wrong = {"GOVBOT_DATABASE_URL": f"postgresql://me:hunter2@/govbot?host={tmp_path}", "GOVBOT_CACHE_DIR": "file/x"}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1] if named == "--port" else 0
        env = environment(API, **{name: value for name, value in wrong.items() if name == named})
        command = [GOVBOT, "serve", "--port", str(port)]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=90)
    assert done.returncode == 2 and named in done.stderr
    assert "hunter2" not in done.stderr and "Traceback" not in done.stderr


def test_it_opens_one_port_on_loopback_and_a_check_inherits_no_secret(hub, repo, serve):
    app = serve()
    queue = {"waiting": 0, "running": 0, "retrying": 0, "oldest_waiting_seconds": 0}
    assert app.request("GET", "/healthz") == (200, {"status": "ok", "workers": 1, "queue": queue})
    with hub.stalled("/info/refs") as arrived:
        app.tell(repo.open_pull(sample.PATCH))
        arrived()
        processes = [psutil.Process(app.process.pid), *app.descendants()]
        sockets = [socket for process in processes for socket in process.net_connections("inet")]
        assert [tuple(socket.laddr) for socket in sockets if not socket.raddr] == [("127.0.0.1", app.port)]
        others = {socket.raddr for socket in sockets if socket.raddr and socket.laddr.port != app.port}
        assert {f"http://{ip}:{port}" for ip, port in others} == {hub.url}
        for process in processes[1:]:
            assert not {"GOVBOT_PRIVATE_KEY", "GOVBOT_WEBHOOK_SECRET"} & process.environ().keys()


def test_a_long_temporary_path_does_not_stop_it(repo, serve, tmp_path):
    (deep := tmp_path / ("long" * 30)).mkdir()
    app = serve(TMPDIR=deep)
    app.tell(repo.open_pull(sample.PATCH)).settle()
    app.process.terminate()
    assert (app.process.wait(30), len(repo.statuses)) == (0, 1)


def test_the_fork_server_has_its_modules_and_no_thread():
    """It passes over a module that cannot be imported, and a fork would copy another thread's locks."""
    script = "import govbot.app.preload, psutil; print(psutil.Process().num_threads())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"


def test_the_manifest_has_every_event_and_writes_only_comments_and_statuses():
    assert set(MANIFEST["default_events"]) == {*EVENTS, "issue_comment", "member", "push", "repository", "team"}
    writes = [name for name, level in MANIFEST["default_permissions"].items() if level != "read"]
    assert writes == ["pull_requests", "statuses"]


def test_the_compose_file_and_the_docs_name_the_real_settings():
    real = set(re.findall(r'"((?:GOVBOT|GITHUB)_\w+)"', Path(settings.__file__).read_text())) | {DEBUG_VARIABLE}
    assert set(re.findall(r"^\| `((?:GOVBOT|GITHUB)_\w+)`", (DOCS / "app.md").read_text(), re.MULTILINE)) == real
    service = YAML(typ="safe").load(DOCS / "app/compose.yml")["services"]["govbot"]
    assert service["environment"].keys() <= real
    assert (DOCS / "app" / service["build"] / "Dockerfile").exists()
    assert serve.command.make_context("serve", service["command"][1:]).params == {"host": "0.0.0.0", "port": 8080}


def test_the_fork_server_loads_what_a_check_would_import_on_first_use():
    script = "import sys, govbot.app.preload; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"numpy", "rapidfuzz"} <= set(loaded)
