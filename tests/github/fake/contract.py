"""Holds the fake's replies and govbot's requests to GitHub's OpenAPI description."""

import json
from pathlib import Path

from jsonschema import Draft202012Validator

DESCRIPTION = json.loads(Path(__file__).with_name("openapi.json").read_bytes())
# Native stacks are newer than the description. This is their field as github/gh-stack documents it.
_STACK_BASE = {"properties": {"ref": {"type": "string"}, "sha": {"type": "string"}}}
for _name in "pull-request", "pull-request-simple":
    DESCRIPTION["schemas"][_name]["properties"]["stack"] = {"properties": {"base": _STACK_BASE}}
BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


def breaches(schema, value):
    validator = Draft202012Validator({**schema, "schemas": DESCRIPTION["schemas"]})
    return [f"{error.json_path}: {error.message[:200]}" for error in validator.iter_errors(value)]


def request_breaches(operation, query, body):
    described = DESCRIPTION["operations"][operation]
    found = [f"unknown parameter {name}" for name in query.keys() - described["query"].keys()]
    for name in query.keys() & described["query"].keys():
        schema = described["query"][name]
        found += breaches(schema, int(query[name]) if schema.get("type") == "integer" else query[name])
    if described["body"]:
        found += breaches(described["body"] | {"unevaluatedProperties": False}, body)
    return found


def reply_schema(operation, status):
    return DESCRIPTION["operations"][operation]["replies"][str(status)]


def completed(schema, given=...):
    """`given`, with a blank for each required key that it lacks. A key that GitHub does not have is a KeyError."""
    if "$ref" in schema:
        return completed(DESCRIPTION["schemas"][schema["$ref"].rpartition("/")[2]], given)
    if given is None:
        return None
    if "anyOf" in schema:
        if given is ... and schema["anyOf"][-1] == {"type": "null"}:
            return None
        return completed(schema["anyOf"][0], given)
    if "allOf" in schema:
        return completed(schema["allOf"][0], given)
    if schema.get("type", "object") == "object":
        known, given = schema.get("properties", {}), {} if given is ... else given
        return {key: completed(known[key], given.get(key, ...)) for key in [*schema.get("required", []), *given]}
    if given is ...:
        return schema["enum"][0] if "enum" in schema else BLANKS[schema["type"]]
    return [completed(schema["items"], item) for item in given] if schema["type"] == "array" else given
