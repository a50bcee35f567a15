"""Recognises the markers that git leaves in a file with an unresolved merge conflict."""

import re

OPENING, CLOSING = b"<<<<<<< ", b">>>>>>> "
UNRESOLVED = "This line is a merge conflict's marker.", "Resolve the conflict."  # an error's message and remedy


def conflict_line(content: bytes) -> int | None:
    """The line that opens the first conflict. A marker alone is none, since a text may quote one."""
    opening = re.search(b"(?m)^" + OPENING, content)
    if opening is None or content.find(b"\n" + CLOSING, opening.end()) < 0:
        return None
    return content.count(b"\n", 0, opening.start()) + 1
