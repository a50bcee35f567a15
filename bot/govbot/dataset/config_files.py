"""Reads the policy and the manifest, and reports an invalid key with its line."""

from functools import lru_cache
from posixpath import normpath
from typing import Any, TypeVar

from govbot.base import limits
from govbot.base.errors import Unreadable
from govbot.formats.json_rows import load_document
from govbot.formats.streams import text_of
from govbot.formats.values import canonical
from govbot.formats.yaml_values import load_documents
from govbot.repo.trees import Tree
from govbot.row_engine.row_schema import validator_for
from govbot_rules.checks import registry
from govbot_rules.config.manifest import Manifest
from govbot_rules.config.policy import Policy
from govbot_rules.config.settings import InvalidKey, KeyPath, Settings
from govbot_rules.core.places import MANIFEST_FILE, in_folder
from govbot_rules.core.text import code

S = TypeVar("S", bound=Settings)


@lru_cache(maxsize=8)  # most changes leave the policy and the manifest alone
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


def read_manifest(tree: Tree, folder: str) -> Manifest:
    """A folder's manifest, with its row schema, or the defaults. Raises `Unreadable` if either file is invalid."""
    manifest_path = in_folder(folder, MANIFEST_FILE)
    manifest = read_settings(Manifest, tree, manifest_path) or Manifest.parse({})
    if manifest.schema_file is None:
        return manifest
    path = normpath(in_folder(folder, manifest.schema_file))
    if path not in tree:
        fix = "Name a JSON Schema file in the dataset's folder, or from the repository's root with a leading `/`."
        raise Unreadable(f"`schema` names {code(manifest.schema_file)}, which is no file here.", fix, manifest_path)
    content = tree.read(path, limits.SETTINGS_FILE)
    documents = (
        [load_document(content, path)] if path.endswith(".json") else load_documents(text_of(content, path), path)
    )
    if len(documents) != 1 or not isinstance(documents[0], dict | bool):
        raise Unreadable(
            "The row schema is not one object.", 'Write a JSON Schema, such as `{"required": ["id"]}`.', path
        )
    schema = canonical(documents[0]).decode()
    try:
        validator_for(schema)
    except Unreadable as error:
        raise Unreadable(error.problem.message, error.problem.fix, path) from None
    return manifest.with_row_schema(schema)


def _line_of(value: Any, key: KeyPath) -> int:
    """The line of the key or, if it is absent, of the nearest key around it."""
    line = 1
    for step in key:
        try:
            line, value = value.lines[step], value[step]
        except (AttributeError, LookupError, TypeError):
            break
    return line
