"""Messages as GitHub's Markdown, in which nothing from a repository is live."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from govbot_rules.core.text import inert

# GitHub would link such a word even behind a backslash, so one that is outside a span gets its own.
_SPAN_OR_LIVE = re.compile(r"(`[^`]*`?)|(?<![^\s`])[^\s`]*(?:@|://|www\.)[^\s`]*", re.IGNORECASE)
_SPECIAL = re.compile(r"[\\*\[\]<~$&]|(?<![^\W_])_|_(?![^\W_])")


class Room(Struct, frozen=True):
    """How much of each kind of thing is shown, and the writing of it."""

    datasets: int
    items: int
    rows: int
    characters: int

    def text(self, message: str) -> str:
        """`message` is plain text with `text.code` spans. GitHub finds no mention or link inside a span."""
        if len(message) > self.characters:
            message = message[: self.characters] + "…"
        parts = _SPAN_OR_LIVE.sub(lambda found: found[1] or f"`{found[0]}`", inert(message)).split("`")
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
        """A heading that ends with a colon is aligned to the right."""

        def line(cells: Iterable[str]) -> str:
            return "| " + " | ".join(self.text(cell).replace("|", "\\|") for cell in cells) + " |"

        rule = "|" + "|".join("--:" if name.endswith(":") else ":--" for name in header) + "|"
        lines = [line(name.removesuffix(":") for name in header), rule, *map(line, rows[: self.rows])]
        return "\n\n".join(["\n".join(lines), *more(len(rows) - self.rows)])


def more(left: int) -> list[str]:
    return [f"… and {left:,} more"] if left > 0 else []


def folded(summary: str, blocks: Iterable[str]) -> list[str]:
    """Nothing, if there is nothing in it. `summary` is HTML, so it never holds text from a repository."""
    content = "\n\n".join(filter(None, blocks))
    return [f"<details>\n<summary>{summary}</summary>\n\n{content}\n\n</details>"] if content else []
