"""The App's settings, from the environment. No message quotes one, since most are secret."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from msgspec import Struct
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from govbot.app.limits import Limits
from govbot.base.errors import CannotRun
from govbot.base.limits import MIB
from govbot.github.client import PUBLIC_API

_MAX_CHECK_SECONDS = 2700  # seconds; an installation token has to outlast it


class Settings(Struct, frozen=True, kw_only=True):
    """The App's configuration, validated."""

    app_id: str
    private_key: RSAPrivateKey
    webhook_secret: bytes
    database: URL
    api_url: str
    server_url: str | None
    cache: Path
    concurrency: int
    limits: Limits


def read_settings(env: Mapping[str, str]) -> Settings:
    """The settings in `env`. Raises one `CannotRun` that lists every missing or malformed variable."""
    problems = []

    def read(name: str, parse: Callable[[str], Any], must_be: str, default: str | None = None) -> Any:
        text = env.get(name, "").strip() or default
        try:
            if text is not None:
                return parse(text)
            problems.append(f"`{name}` is not set. It must be {must_be}.")
        except (ValueError, TypeError, ArgumentError, UnsupportedAlgorithm):
            problems.append(f"`{name}` is malformed. It must be {must_be}.")
        return 0

    def number(name: str, default: int, least: int, most: int) -> int:
        allowed = range(least, most + 1)
        must_be = f"a whole number from {least} to {most}"
        return int(read(name, lambda text: allowed[allowed.index(int(text))], must_be, str(default)))

    settings = Settings(
        app_id=read("GOVBOT_APP_ID", _app_id, "the App ID or the client ID on the App's settings page"),
        private_key=read("GOVBOT_PRIVATE_KEY", _private_key, "the whole text of the App's `.pem` file, not its path"),
        webhook_secret=read("GOVBOT_WEBHOOK_SECRET", str.encode, "the secret of the App's webhook"),
        database=read(
            "GOVBOT_DATABASE_URL",
            _database,
            "`postgresql://USER:PASSWORD@HOST/DATABASE` or `sqlite:///FILE`",
            "sqlite:///govbot.sqlite",
        ),
        api_url=read("GITHUB_API_URL", _web_address, "an address such as `https://HOST/api/v3`", PUBLIC_API),
        server_url=read(
            "GITHUB_SERVER_URL", lambda text: text and _web_address(text), "an address such as `https://HOST`", ""
        ),
        cache=Path(env.get("GOVBOT_CACHE_DIR") or "govbot-cache").expanduser().absolute(),
        concurrency=number("GOVBOT_CONCURRENCY", 4, 1, 256),
        limits=Limits(
            seconds=number("GOVBOT_CHECK_SECONDS", 600, 1, _MAX_CHECK_SECONDS),
            memory=number("GOVBOT_CHECK_MIB", 2048, 100, 10_000_000) * MIB,
            disk=number("GOVBOT_CACHE_MIB", 10240, 1, 1_000_000_000) * MIB,
        ),
    )
    if problems:
        raise CannotRun("\n".join(problems))
    return settings


def _app_id(text: str) -> str:
    if not re.fullmatch(r"\d+|Iv[\w.]+", text, re.ASCII):
        raise ValueError
    return text


def _private_key(text: str) -> RSAPrivateKey:
    # Where a value has to fit on one line, people write its line breaks as \n.
    key = load_pem_private_key(text.replace("\\n", "\n").encode(), password=None)
    if not isinstance(key, RSAPrivateKey):
        raise ValueError
    return key


def _database(text: str) -> URL:
    url = make_url(text)
    if not url.database or url.database == ":memory:":
        raise ValueError
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername != "sqlite" or url.query or url.host:
        raise ValueError
    return url


def _web_address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.port == 0:
        raise ValueError
    return text.rstrip("/")
