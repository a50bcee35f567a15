"""`govbot schema`: JSON Schemas for editors and for programs that read the report."""

from typing import Any

import msgspec

from govbot_rules.checks import registry
from govbot_rules.config.manifest import Manifest
from govbot_rules.config.policy import Policy
from govbot_rules.report import Report


def json_schema(name: str) -> dict[str, Any]:
    """The schema of the `policy`, the `manifest` or the `report`."""
    model = Policy if name == "policy" else Manifest
    schema = msgspec.json.schema(Report) if name == "report" else model.model_json_schema(by_alias=True)
    _list_rule_ids(schema["$defs"])
    # Some editors ignore whatever stands beside a `$ref`, so the top object is spelt out.
    top = schema["$defs"][schema.pop("$ref").rpartition("/")[2]] if "$ref" in schema else {}
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {**dialect, **top, **schema}


def _list_rule_ids(definitions: dict[str, Any]) -> None:
    """Adds the registry's ids wherever a rule is named. The models are below the rules, so they cannot list them."""
    rule_ids = {"enum": list(registry())}
    if "Policy" in definitions:
        definitions["Policy"]["properties"]["rules"]["propertyNames"] = rule_ids
        definitions["Waiver"]["properties"]["rule"] = rule_ids
    if "Report" in definitions:
        definitions["Report"]["properties"]["not_checked"]["items"] = rule_ids
        definitions["Finding"]["properties"]["rule"] = rule_ids
