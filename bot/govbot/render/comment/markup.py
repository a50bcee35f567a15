"""Writes GitHub's Markdown, so that text from a repository never becomes markup, a link or a mention."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from govbot_rules.core.text import inert

# A code span, or a word that GitHub would link. A backslash does not stop that, so the word is put in a span.
_SPAN_OR_LINK = re.compile(r"(`[^`]*`?)|(?<![^\s`])[^\s`]*(?:@|://|www\.)[^\s`]*", re.IGNORECASE)
_SPECIAL = re.compile(r"[\\*\[\]<~$&]|(?<![^\W_])_|_(?![^\W_])")


class SizeBudget(Struct, frozen=True):
    """Writes text, lists and tables within limits that keep the comment under GitHub's maximum size."""

    datasets: int
    items: int  # findings in a list
    rows: int  # of a table or a list of details
    characters: int  # of one message

    def text(self, message: str) -> str:
        """A message (plain text with `code` spans) as Markdown, with everything outside the spans escaped."""
        if len(message) > self.characters:
            message = message[: self.characters] + "…"
        parts = _SPAN_OR_LINK.sub(lambda found: found[1] or f"`{found[0]}`", inert(message)).split("`")
        # Two spans that touch would read as one pair of double backticks.
        return "".join(
            f"`{part or ' '}`" if n % 2 else _SPECIAL.sub(r"\\\g<0>", part) or " " * (0 < n < len(parts) - 1)
            for n, part in enumerate(parts)
        )

    def bullets(self, messages: Sequence[str], most: int | None = None, indent: str = "") -> str:
        shown = messages[: min(most or self.rows, self.rows)]
        lines = [*map(self.text, shown), *more(len(messages) - len(shown))]
        return "\n".join(f"{indent}- {line}" for line in lines)

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
        """A Markdown table. A column whose heading ends with a colon is aligned to the right."""

        def line(cells: Iterable[str]) -> str:
            return "| " + " | ".join(self.text(cell).replace("|", "\\|") for cell in cells) + " |"

        rule = "|" + "|".join("--:" if name.endswith(":") else ":--" for name in header) + "|"
        lines = [line(name.removesuffix(":") for name in header), rule, *map(line, rows[: self.rows])]
        return "\n\n".join(["\n".join(lines), *more(len(rows) - self.rows)])


def more(left: int) -> list[str]:
    return [f"… and {left:,} more"] if left > 0 else []


def folded(summary: str, blocks: Iterable[str]) -> list[str]:
    """A `<details>` fold, or nothing if it is empty. `summary` is unescaped, so pass no text from a repository."""
    content = "\n\n".join(filter(None, blocks))
    return [f"<details>\n<summary>{summary}</summary>\n\n{content}\n\n</details>"] if content else []


def fenced(text: str, language: str) -> str:
    """A code block that no line of the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
