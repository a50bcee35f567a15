"""Fetching is tested through the Action, against the fake GitHub."""

from tests.github.conftest import *  # noqa: F403
