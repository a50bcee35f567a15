from contextlib import ExitStack

import pytest

from tests.app import postgres as pg
from tests.app.rig import App, AppHub


@pytest.fixture
def hub(tmp_path):
    with AppHub(tmp_path / "hub") as hub:
        yield hub


@pytest.fixture
def repo(hub):
    return hub.hosted()


@pytest.fixture
def serve(hub, tmp_path):
    """Starts a server. Each `machine` has its own working directory."""
    with ExitStack() as started:
        yield lambda machine="one", **settings: started.enter_context(App(hub, tmp_path / machine, **settings))


@pytest.fixture
def postgres():
    if pg.BIN is None:
        pytest.skip(pg.MISSING)
    with pg.Postgres() as server:
        yield server


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One server for the tests of a module, which each take a new repository from `shared.hub.hosted()`."""
    folder = tmp_path_factory.mktemp("shared")
    with AppHub(folder / "hub", strict=True) as hub, App(hub, folder / "app") as app:
        app.hub = hub
        yield app
