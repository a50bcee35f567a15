"""How a text file is stored, so that the merged file is stored the same way."""

import codecs
import re
from io import BytesIO
from pkgutil import resolve_name
from typing import NamedTuple

from govbot.commands.editing.document import bom_and_encoding
from govbot.commands.fix.merge.text import Clashing, Sides
from govbot.formats.registry import compression_of
from govbot.formats.streams import byte_chunks
from govbot_rules.core.text import code

LINE_BREAK = re.compile(rb"\r\n|\r|\n")


class Spelling(NamedTuple):
    """A file's encoding and line endings."""

    bom: bytes
    encoding: str
    newline: bytes
    ends_in_newline: bool

    def stored(self, text: bytes, path: str) -> bytes:
        """The file's bytes for this UTF-8 text."""
        if not self.ends_in_newline:
            text = text.removesuffix(self.newline)
        try:
            content = self.bom + (text if self.encoding == "utf-8" else text.decode().encode(self.encoding))
        except UnicodeError:
            raise Clashing(f"the merged text cannot be written as {code(self.encoding)}") from None
        if compression := compression_of(path):
            with resolve_name(compression.opener)(packed := BytesIO(), "wb") as stream:
                stream.write(content)
            return packed.getvalue()
        return content


def as_utf8(content: bytes, path: str, encoding: str) -> tuple[bytes, Spelling]:
    """The file's text, with its own line endings and one at its end, and how it was stored."""
    if compression_of(path) and content:
        content = b"".join(byte_chunks(BytesIO(content), path))
    bom, encoding = bom_and_encoding(content, encoding)
    encoding, text = codecs.lookup(encoding).name, content.removeprefix(bom)
    try:
        text = text if encoding == "utf-8" else text.decode(encoding).encode()
    except UnicodeError:
        raise Clashing(f"one version is not {code(encoding)}") from None
    newline = found[0] if (found := LINE_BREAK.search(text)) else b"\n"
    is_ended = not text or text.endswith((b"\n", b"\r"))
    return text if is_ended else text + newline, Spelling(bom, encoding, newline, is_ended)


def spelled_alike(versions: Sides[tuple[bytes, Spelling]]) -> tuple[Sides[bytes], Spelling]:
    """The three texts with the line endings of the merged file, and that file's spelling."""
    spellings = [spelling for _, spelling in versions]
    merged = Spelling(*(Sides(*values).pick() for values in zip(*spellings, strict=True)))
    _, base, branch = spellings
    if base.encoding != branch.encoding:  # a byte-order mark goes with its encoding
        merged = merged._replace(bom=base.bom if merged.encoding == base.encoding else branch.bom)
    texts = (text if was.newline == merged.newline else LINE_BREAK.sub(merged.newline, text) for text, was in versions)
    return Sides(*texts), merged
