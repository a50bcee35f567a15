"""Remedies for the usual mistakes in a line of JSON or YAML. None quotes the line, which may be row content."""

import re

# Each table maps a pattern that shows the mistake to its remedy.
_IN_BOTH = {
    r"^\s*```": "The line is a Markdown code fence. Remove it.",
    r"^(<{7}|={7}|>{7})": "The line is a merge conflict's marker. Resolve the conflict.",
    r"[:,{\[]\s*[“”‘’]": "The line has curly quotes where straight ones belong. Replace them.",
    r"(^|[:,-])[ \t]*\u00a0": "The line has a no-break space where a plain one belongs. Replace it.",
}
_IN_JSON = {
    r"^\s*(//|#|/\*)": "The line is a comment, which JSON does not have. Remove it.",
    r",\s*[}\]]|^\s*[}\]]\s*,?\s*$": "A comma before a closing bracket is the usual cause. Remove it.",
    r"^\s*\{\s*'|: (True|False|None)\b": "The line is written as Python prints it. Write it with `json.dumps`.",
    r"^\s*\{.*\},\s*$": "In JSON Lines no comma follows a row, and in an array one follows each but the last.",
}
_IN_YAML = {r"^ *\t": "The line is indented with a tab. Use spaces."}


def json_remedy(line: str) -> str:
    return _first_remedy(_IN_BOTH | _IN_JSON, line) or "Correct it."


def yaml_remedy(line: str) -> str:
    usual = "Line up its keys, close brackets and quotes, and quote text that has `: ` or starts with `@`, `%` or `*`."
    return _first_remedy(_IN_BOTH | _IN_YAML, line) or usual


def _first_remedy(remedies: dict[str, str], line: str) -> str | None:
    return next((remedy for pattern, remedy in remedies.items() if re.search(pattern, line[:10_000])), None)
