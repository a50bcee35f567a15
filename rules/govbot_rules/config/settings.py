"""What the policy and the manifest share: strict models, errors that carry a key's path, and changed keys."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

from msgspec import Struct
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, WithJsonSchema, model_validator
from pydantic_core import PydanticCustomError

from govbot_rules.core.text import code, is_private

KeyPath = tuple[str | int, ...]


class InvalidKey(Exception):
    """A key of the policy or the manifest is unknown, or has a wrong value. `key` is the path to it."""

    def __init__(self, key: KeyPath, problem: str) -> None:
        where = ".".join(map(str, key))
        super().__init__(f"{code(where)}: {problem}" if key and not is_private(where) else problem)
        self.key = key


def _as_text(value: object) -> object:
    return json.dumps(value) if isinstance(value, bool | int | float) else value


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


# Written out, since deriving them from types would be a quarter of the time that the validators take to build.
_TEXT = {"type": ["string", "number", "boolean"]}
_TEXTS = {"anyOf": [_TEXT, {"type": "array", "items": _TEXT}]}

Text = Annotated[str, BeforeValidator(_as_text), WithJsonSchema(_TEXT)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list), WithJsonSchema(_TEXTS)]


def _as_number(value: object) -> object:
    """Converts numbers as people type them: "50", "12,5" and "50%". Anything else is left to the validator."""
    typed = re.fullmatch(r"%? ?(\d{1,9})(?:[.,](\d\d?))? ?%?", value.strip()) if isinstance(value, str) else None
    return value if typed is None else float(f"{typed[1]}.{typed[2]}") if typed[2] else int(typed[1])


LENIENT_NUMBER = BeforeValidator(_as_number)


def invalid(problem: str, *key: str | int) -> PydanticCustomError:
    """The error for a validator to raise. `key` is the path from the model to the wrong value."""
    return PydanticCustomError("refused", "{problem}", {"problem": problem, "key": key})


def nearest(name: str, valid: list[str]) -> str:
    """The valid name that is most like this one, to suggest for a typo."""
    from difflib import get_close_matches

    return get_close_matches(name.lower(), valid, n=1, cutoff=0)[0]


class Settings(BaseModel):
    """A frozen model that refuses unknown keys, and takes a key without a value as absent."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if given is None else given
        valid = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given:
            if key not in valid:
                raise invalid(f"unknown key; the nearest valid one is {code(nearest(key, valid))}", key)
        # A key with nothing after it is what remains when its lines are commented out.
        return {key: value for key, value in given.items() if value is not None}

    @classmethod
    def parse(cls, given: object) -> Self:
        """The model for what a YAML file holds. Raises `InvalidKey` for the first error."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            key = (*(step for step in first["loc"] if step != "[key]"), *first.get("ctx", {}).get("key", ()))
            problem = "should be a mapping of keys to values" if first["type"] == "model_type" else first["msg"]
            raise InvalidKey(key, problem.removeprefix("Input ").replace("valid tuple", "list")) from None

    def meaning(self) -> dict[str, Any]:
        """The settings as plain data, with defaults filled in, so that two spellings of one setting are equal."""
        return self.model_dump(mode="json", by_alias=True)


class KeyChange(Struct, frozen=True):
    """A dotted key whose value changed. None stands for an unset key."""

    key: str
    old: Any
    new: Any

    def describe(self) -> str:
        return f"{code(self.key)} from {_shown(self.old)} to {_shown(self.new)}"


def _shown(value: object) -> str:
    if value is None:
        return "unset"
    text = json.dumps(_compact(value), ensure_ascii=False)
    return code(text if len(text) <= 200 else text[:200] + "…")


def _compact(value: object) -> object:
    """The value without empty keys, and with whole floats as integers."""
    if isinstance(value, dict):
        return {key: _compact(item) for key, item in value.items() if item not in (None, [], {})}
    return int(value) if isinstance(value, float) and value.is_integer() else value


def changed_keys(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> Iterator[KeyChange]:
    """The innermost keys whose values differ."""
    for name in {**old, **new}:
        before, after = old.get(name), new.get(name)
        if isinstance(before, dict) and isinstance(after, dict):
            yield from changed_keys(before, after, f"{prefix}{name}.")
        elif before != after:
            yield KeyChange(prefix + name, before, after)
