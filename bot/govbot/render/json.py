"""JSON that is safe to print in a terminal or a workflow's log: the report, other commands' results, and rows."""

import json
import re
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

if TYPE_CHECKING:
    from govbot_rules.report import Report

# JSON leaves these characters unescaped, but a terminal or a workflow runner would act on them.
_UNSAFE = r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069]|#(?=#\[)"
_TEXT_OR_NON_FINITE = rb'("(?:[^"\\]++|\\.)*+")|NaN|-?Infinity'
_encode_row = msgspec.json.Encoder(decimal_format="number").encode
_INDENTED_UP_TO = 16 << 20  # bytes; only programs read more


def render(report: "Report") -> bytes:
    """The report as JSON. The rows that the policy shows in the comment stay out of it, since it goes into logs."""
    datasets = tuple(replace(dataset, shown_rows=msgspec.UNSET) for dataset in report.datasets)
    return to_json(replace(report, datasets=datasets))


def to_json(value: object) -> bytes:
    try:
        content = msgspec.json.encode(value)
        content = msgspec.json.format(content, indent=2) if len(content) < _INDENTED_UP_TO else content
    except UnicodeEncodeError:  # a file name that is not UTF-8, or half of a surrogate pair
        content = json.dumps(msgspec.to_builtins(value), indent=2).encode()
    return _safe_to_print(content)


def json_line(row: object) -> bytes:
    """A row as one line of JSON Lines, with its fields in their order. NaN and infinity, not being JSON, are null."""
    try:
        content = _encode_row(row)
    except ValueError:  # NaN, or half of a surrogate pair
        content = json.dumps(row, default=float).encode()
    if b"NaN" in content or b"Infinity" in content:
        content = re.sub(_TEXT_OR_NON_FINITE, lambda found: found[1] or b"null", content)
    return _safe_to_print(content) + b"\n"


def _safe_to_print(content: bytes) -> bytes:
    if content.isascii() and b"\x7f" not in content and (b"#" not in content or b"##[" not in content):
        return content
    return re.sub(_UNSAFE, lambda found: f"\\u{ord(found[0]):04x}", content.decode()).encode()
