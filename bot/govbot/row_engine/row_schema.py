"""The manifest's `schema`: a JSON Schema that each row must fit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NoReturn

from govbot.base.errors import Unreadable
from govbot.formats.batches import Batch
from govbot.row_engine.faults import Faults
from govbot_rules.core.text import code, is_private
from govbot_rules.facts.faults import FaultKey

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError, Validator

_MOST_FINDINGS = 30  # fields and keywords that are told apart; the rest count as one
_ANY_OTHER: FaultKey = ("schema", "", "")


@lru_cache(maxsize=16)
def validator_for(schema: str) -> "Validator":
    """The validator for a schema's JSON text. Raises `Unreadable`, without a path, if the schema cannot be used."""
    import json

    import jsonschema_rs

    def refuse(address: str) -> NoReturn:
        raise ValueError("govbot follows no reference to another file or a server")

    try:
        return jsonschema_rs.validator_for(json.loads(schema), retriever=refuse)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        steps = ".".join(map(str, getattr(error, "instance_path", ())))
        cause = code(str(error).partition("\n")[0])
        message = f"The row schema is not valid{f' at {code(steps)}' if steps else ''}: {cause}."
        fix = "Correct it. It can have no remote reference: put what `$ref` needs under `$defs`, in the same file."
        raise Unreadable(message, fix) from None


def add_schema_faults(faults: Faults, schema: str, batch: Batch, ids: Sequence[str]) -> None:
    """Adds the batch's rows that do not fit the schema, by field and keyword. No value is kept."""
    validator, rows = validator_for(schema), batch.table.rows
    failing: dict[FaultKey, list[int]] = defaultdict(list)
    is_valid = validator.is_valid
    for index, row in enumerate(rows):
        try:
            if not is_valid(row):
                for key in {key: None for error in validator.iter_errors(row) for key in _keys(error)}:
                    failing[key].append(index)
        except ValueError:  # past the validator's limit on nesting, or a key with half of a surrogate pair
            failing["beyond-schema", "", ""].append(index)
    others = set[int]()
    for key, indices in failing.items():
        if key in faults or len(faults) < _MOST_FINDINGS:
            faults.add_rows(key, batch, indices, ids)
        else:
            others.update(indices)
    faults.add_rows(_ANY_OTHER, batch, sorted(others), ids)


def _keys(error: "ValidationError") -> Iterator[FaultKey]:
    """The error's fields, as dotted paths without list positions, each with the keyword."""
    keyword = "false" if error.kind.name == "falseSchema" else str(error.schema_path[-1])
    details = error.kind.as_dict()
    named = details.get("unexpected") if keyword.endswith("Properties") else None
    for last in named if isinstance(named, list) else [details.get("property")]:
        steps = (step for step in (*error.instance_path, last) if isinstance(step, str))
        yield "schema", ".".join("(not shown)" if is_private(step) else step for step in steps), keyword
