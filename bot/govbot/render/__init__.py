"""One report, several outputs."""

import json
import re

import msgspec

from govbot_rules.report import Report

# JSON leaves these as they are, but a terminal or a workflow runner would obey them.
_LIVE = r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069]|#(?=#\[)"
_READ_BY_PEOPLE = 16 << 20  # bytes


def render(report: Report, output_format: str) -> str | bytes:
    if output_format == "json":
        return to_json(report)
    if output_format == "markdown":
        from govbot.render.comment import page

        return page.render(report)
    from govbot.render import text

    return text.render(report)


def to_json(value: object) -> bytes:
    try:
        content = msgspec.json.encode(value)
        content = msgspec.json.format(content, indent=2) if len(content) < _READ_BY_PEOPLE else content
    except UnicodeEncodeError:  # a file name that is not UTF-8, or half of a surrogate pair
        content = json.dumps(msgspec.to_builtins(value), indent=2).encode()
    if content.isascii() and b"\x7f" not in content and (b"#" not in content or b"##[" not in content):
        return content
    return re.sub(_LIVE, lambda found: f"\\u{ord(found[0]):04x}", content.decode()).encode()
