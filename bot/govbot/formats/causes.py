"""The usual reasons why a line that a person typed or pasted does not parse, in words that do not quote it."""

import re

_ANY = {
    r"^\s*```": "The line is a Markdown code fence. Remove it.",
    r"^(<{7}|={7}|>{7})": "The line is a merge conflict's marker. Resolve the conflict.",
    r"[:,{\[]\s*[“”‘’]": "The line has curly quotes where straight ones belong. Replace them.",
    r"(^|[:,-])[ \t]*\u00a0": "The line has a no-break space where a plain one belongs. Replace it.",
}
_JSON = {
    r"^\s*(//|#|/\*)": "The line is a comment, which JSON does not have. Remove it.",
    r",\s*[}\]]|^\s*[}\]]\s*,?\s*$": "A comma before a closing bracket is the usual cause. Remove it.",
    r"^\s*\{\s*'|: (True|False|None)\b": "The line is written as Python prints it. Write it with `json.dumps`.",
    r"^\s*\{.*\},\s*$": "In JSON Lines no comma follows a row, and in an array one follows each but the last.",
}
_YAML = {r"^ *\t": "The line is indented with a tab. Use spaces."}


def json_remedy(line: str) -> str:
    return _first(_ANY | _JSON, line) or "Correct it."


def yaml_remedy(line: str) -> str:
    usual = "Line up its keys, close brackets and quotes, and quote text that has `: ` or starts with `@`, `%` or `*`."
    return _first(_ANY | _YAML, line) or usual


def _first(causes: dict[str, str], line: str) -> str | None:
    return next((remedy for sign, remedy in causes.items() if re.search(sign, line[:10_000])), None)
