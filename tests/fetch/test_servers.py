"""Remotes that are unlike github.com: another hash, a private authority, and a Git LFS server with limits."""

import os
import ssl
import subprocess
import sys

import pytest
import trustme
import truststore

from tests.github import sample
from tests.github.fake import server, transfer
from tests.github.fake.hub import Hub
from tests.github.fake.repo import GIT_ENV
from tests.github.fake.rest import Refusal
from tests.github.sample import PATCH, ROWS, ROWS_FILE, jsonl

BATCH = "POST .*/objects/batch"


@pytest.mark.parametrize("checkout", [False, True])
def test_a_sha256_remote(monkeypatch, hub, act, checkout):
    monkeypatch.setitem(GIT_ENV, "GIT_DEFAULT_HASH", "sha256")
    hub.strict = False  # GitHub's description still has 40 digits
    pull = sample.hosted(hub).open_pull(PATCH).approve("ada")
    run = act(pull, checkout=checkout)
    assert (len(pull.head), run.state, run.report["datasets"][0]["rows"]["modified"]) == (64, "success", 1)


def test_a_sha1_remote_where_git_defaults_to_sha256(repo, act):
    assert act(repo.open_pull(PATCH).approve("ada"), env={"GIT_DEFAULT_HASH": "sha256"}).state == "success"


@pytest.fixture
def shards(repo):
    """A pull request that cuts the rows into 150 files in Git LFS."""
    folder = ROWS_FILE.rpartition("/")[0]
    files = {f"{folder}/rows-{n:05}-of-00150.jsonl": repo.in_lfs(jsonl(ROWS[n::150])) for n in range(150)}
    return repo.open_pull(PATCH | {ROWS_FILE: None} | files).approve("ada")


def test_lfs_objects_are_asked_for_a_hundred_at_a_time(hub, shards, act):
    assert act(shards).report["datasets"][0]["rows"]["head"] == len(ROWS)
    assert (len(hub.requests(BATCH)), len(hub.requests("GET /signed"))) == (2, 150)


def test_an_lfs_server_that_takes_smaller_batches_and_whose_addresses_expire(monkeypatch, hub, shards, act):
    def small_batch(call, repo, answer=transfer.lfs_batch):
        if len(call.json["objects"]) > 60:
            raise Refusal(413, "Too many objects")
        return answer(call, repo)

    monkeypatch.setattr(transfer, "lfs_batch", small_batch)
    downloads = iter(range(1000))

    def expire_the_tenth():
        if next(downloads) == 10:
            raise Refusal(403, "Request has expired")

    hub.on("GET /signed", expire_the_tenth, times=20)
    assert act(shards).report["datasets"][0]["rows"]["head"] == len(ROWS)


@pytest.mark.parametrize("per_object", [False, True])
def test_an_lfs_refusal_is_shown_in_the_servers_words(monkeypatch, hub, shards, act, per_object):
    words = "This repository exceeded its LFS budget."
    if per_object:
        error = {"error": {"code": 403, "message": words}}
        monkeypatch.setattr(
            transfer, "lfs_batch", lambda call, _: {"objects": [o | error for o in call.json["objects"]]}
        )
    else:
        hub.fail(BATCH, 403, words)
    run = act(shards)
    assert (run.state, words in run.pull.status()["description"], "token" in run.comment) == ("error", True, False)


@pytest.fixture
def authority(monkeypatch):
    """A private authority, with whose certificate every fake server speaks TLS."""
    truststore.extract_from_ssl()  # an earlier test may have run govbot in this process
    issuer, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert("127.0.0.1").configure_cert(context)

    def get_request(self):
        connection, address = self.socket.accept()
        return context.wrap_socket(connection, server_side=True), address

    monkeypatch.setattr(server.Server, "get_request", get_request)
    return issuer


def test_a_private_authority_is_trusted_once_the_system_trusts_it(tmp_path, authority, step):
    with Hub(tmp_path / "hub") as hub:
        for name in "url", "storage_url", "api_url":
            setattr(hub, name, getattr(hub, name).replace("http:", "https:"))
        repo = sample.hosted(hub)
        pull = repo.open_pull(PATCH | {ROWS_FILE: repo.in_lfs(PATCH[ROWS_FILE])}).approve("ada")
        authority.cert_pem.write_to_path(store := str(tmp_path / "store.pem"))

        def run(**trust):
            job, command = step(pull), [sys.executable, "-c", "from govbot.main import main; main()", "action"]
            env = {"PATH": os.environ["PATH"], **job.env, **trust}
            return subprocess.run(command, env=env, cwd=job.workspace, capture_output=True, text=True)

        # These variables move OpenSSL's and git's system store. requests by itself reads neither.
        for untrusting in run(), run(SSL_CERT_FILE=store):
            assert (untrusting.returncode, "system's trust store" in untrusting.stdout) == (2, True)
        assert (run(SSL_CERT_FILE=store, GIT_SSL_CAINFO=store).returncode, pull.status()["state"]) == (0, "success")
