"""Writes openapi.json: the operations that govbot uses, cut from GitHub's description of its REST API.

npm pack @octokit/openapi && tar xzf octokit-openapi-*.tgz
python tests/github/fake/extract_openapi.py package
"""

import json
import sys
from pathlib import Path

REPO = "/repos/{owner}/{repo}"
OPERATIONS = [
    "GET /user",
    "GET /app",
    "POST /app/installations/{installation_id}/access_tokens",
    "GET /orgs/{org}/teams/{team_slug}/members",
    f"GET {REPO}",
    f"GET {REPO}/actions/artifacts",
    f"GET {REPO}/actions/artifacts/{{artifact_id}}/{{archive_format}}",
    f"GET {REPO}/actions/runs",
    f"GET {REPO}/branches/{{branch}}",
    f"GET {REPO}/collaborators/{{username}}/permission",
    f"GET {REPO}/commits/{{ref}}/status",
    f"GET {REPO}/compare/{{basehead}}",
    f"PATCH {REPO}/issues/comments/{{comment_id}}",
    f"DELETE {REPO}/issues/comments/{{comment_id}}",
    f"GET {REPO}/issues/{{issue_number}}/comments",
    f"POST {REPO}/issues/{{issue_number}}/comments",
    f"GET {REPO}/issues/{{issue_number}}/events",
    f"GET {REPO}/pulls",
    f"GET {REPO}/pulls/{{pull_number}}",
    f"GET {REPO}/pulls/{{pull_number}}/commits",
    f"GET {REPO}/pulls/{{pull_number}}/files",
    f"GET {REPO}/pulls/{{pull_number}}/reviews",
    f"POST {REPO}/statuses/{{sha}}",
]
KEPT = {"type", "enum", "required", "maxLength", "maxProperties"}


def extract(description):
    components, schemas = description["components"], {}

    def resolved(item, kind):
        return components[kind][item["$ref"].rpartition("/")[2]] if "$ref" in item else item

    def plain(schema):
        """As JSON Schema, without prose."""
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            if name not in schemas:
                schemas[name] = None
                schemas[name] = plain(components["schemas"][name])
            return {"$ref": f"#/schemas/{name}"}
        kept = {key: value for key, value in schema.items() if key in KEPT}
        if "properties" in schema:
            kept["properties"] = {name: plain(part) for name, part in schema["properties"].items()}
        if "items" in schema:
            kept["items"] = plain(schema["items"])
        for key, name in (("allOf", "allOf"), ("anyOf", "anyOf"), ("oneOf", "anyOf")):
            if key in schema:
                kept[name] = [plain(part) for part in schema[key]]
        return {"anyOf": [kept, {"type": "null"}]} if schema.get("nullable") else kept

    def content(item):
        schema = item.get("content", {}).get("application/json", {}).get("schema")
        return schema and plain(schema)

    operations = {}
    for name in OPERATIONS:
        method, path = name.split()
        operation = description["paths"][path][method.lower()]
        parameters = [resolved(parameter, "parameters") for parameter in operation.get("parameters", [])]
        operations[name] = {
            "query": {
                parameter["name"]: plain(parameter["schema"]) for parameter in parameters if parameter["in"] == "query"
            },
            "body": content(operation.get("requestBody", {})),
            "replies": {
                status: content(resolved(reply, "responses"))
                for status, reply in operation["responses"].items()
                if status < "400"
            },
        }
    return {"operations": operations, "schemas": schemas}


if __name__ == "__main__":
    package = Path(sys.argv[1])
    description = json.loads((package / "generated/api.github.com.json").read_bytes())
    credit = {
        "source": f"Cut from @octokit/openapi {description['info']['version']} by extract_openapi.py",
        "license": (package / "LICENSE").read_text(),
    }
    extracted = json.dumps(credit | extract(description), separators=(",", ":"))
    Path(__file__).with_name("openapi.json").write_text(extracted + "\n")
