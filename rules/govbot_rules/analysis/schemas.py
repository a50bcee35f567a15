"""Compares two row schemas, keyword by keyword. What is not plainly as strict as before counts as weaker."""

from collections.abc import Callable, Iterator
from typing import Any

_ANNOTATIONS = {"$schema", "$id", "$comment", "title", "description", "default", "examples", "deprecated"}
_BY_NAME = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
_SUBSCHEMAS = {"items", "additionalProperties", "unevaluatedProperties", "propertyNames", "contains", "then", "else"}
_LOWER_BOUNDS = {"minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties", "minContains"}
_UPPER_BOUNDS = {"maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties", "maxContains"}


def weakened(old: Any, new: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    """The dotted paths of the keywords of `old` that `new` drops or relaxes."""
    if old == new or new is False or old is True:
        return
    if not isinstance(old, dict) or isinstance(new, list):
        yield ".".join(path)
        return
    new = new if isinstance(new, dict) else {}
    for keyword, before in old.items():
        after, here = new.get(keyword), (*path, keyword)
        if keyword == "required" and not before:
            continue
        if keyword in _BY_NAME and isinstance(before, dict):
            for name in before:
                yield from weakened(before[name], (after or {}).get(name, True), (*here, name))
        elif keyword in _SUBSCHEMAS:
            yield from weakened(before, new.get(keyword, True), here)
        elif keyword not in _ANNOTATIONS and not (keyword in new and _is_as_strict(keyword, before, after)):
            yield ".".join(here)


def _is_as_strict(keyword: str, before: Any, after: Any) -> bool:
    def implies(stricter: Any, other: Any) -> bool:
        return next(weakened(other, stricter), None) is None

    if before == after:
        return True
    if keyword in _LOWER_BOUNDS | _UPPER_BOUNDS:
        return bool(after >= before if keyword in _LOWER_BOUNDS else after <= before)
    if keyword == "enum":
        return all(value in before for value in after)
    if keyword == "required":
        return set(before) <= set(after)
    if keyword == "type":
        was, now = ({kinds} if isinstance(kinds, str) else set(kinds) for kinds in (before, after))
        return now <= was | ({"integer"} if "number" in was else set())
    if keyword == "allOf":
        return all(any(implies(new, old) for new in after) for old in before)
    if keyword == "anyOf":
        return all(any(implies(new, old) for old in before) for new in after)
    return keyword == "uniqueItems" and not before


def adapted(strict: Any, head: Any, is_dropped: Callable[[str], bool], prefix: str = "") -> Any:
    """The strict schema, allowing for the fields that a change drops or declares, and the values that it renames."""
    if not isinstance(strict, dict):
        return strict
    head, schema = head if isinstance(head, dict) else {}, dict(strict)
    if "enum" in strict and any(value not in head.get("enum", [value]) for value in strict["enum"]):
        schema["enum"] = [*strict["enum"], *(value for value in head["enum"] if value not in strict["enum"])]
    if isinstance(strict.get("required"), list):
        schema["required"] = [name for name in strict["required"] if not is_dropped(prefix + name)]
    if "properties" in strict:
        declared = head.get("properties", {})
        schema["properties"] = dict.fromkeys(declared, True) | {
            name: adapted(inner, declared.get(name), is_dropped, f"{prefix}{name}.")
            for name, inner in strict["properties"].items()
            if not is_dropped(prefix + name)
        }
    return schema
