"""Reads the policy and the manifest, and reports an invalid key with its line."""

from typing import Any, TypeVar

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats.streams import text_of
from govbot.formats.yaml_values import load_documents
from govbot.repo.trees import Tree
from govbot_rules.checks import registry
from govbot_rules.config.policy import Policy
from govbot_rules.config.settings import InvalidKey, KeyPath, Settings

S = TypeVar("S", bound=Settings)


def parse_settings(model: type[S], content: bytes, path: str) -> S:
    """The YAML `content` as a `model`. Raises `Unreadable` if it is invalid."""
    documents = load_documents(text_of(content, path), path)
    if len(documents) > 1:
        raise Unreadable("The file has a second YAML document.", "Remove the `---`.", path, documents.lines[1])
    document = documents[0] if documents else {}
    try:
        settings = model.parse(document)
        if isinstance(settings, Policy):
            settings.check_rule_ids(registry())
        return settings
    except InvalidKey as error:
        fix = f"Correct it; `govbot schema {model.__name__.lower()}` lists every key."
        raise Unreadable(f"{error}.", fix, path, _line_of(document, error.key)) from None


def read_settings(model: type[S], tree: Tree, path: str) -> S | None:
    return parse_settings(model, tree.read(path, limits.SETTINGS_FILE), path) if path in tree else None


def _line_of(value: Any, key: KeyPath) -> int:
    """The line of the key or, if it is absent, of the nearest key around it."""
    line = 1
    for step in key:
        try:
            line, value = value.lines[step], value[step]
        except (AttributeError, LookupError, TypeError):
            break
    return line
