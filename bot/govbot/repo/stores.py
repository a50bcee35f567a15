"""Content stores, such as Git LFS: git holds a small pointer, and the store holds the file's content.

To add a store, implement `ContentStore` and list it in `Repository.stores`.
"""

from pathlib import Path
from typing import Protocol, TypeVar

LONGEST_POINTER = 1024  # bytes


class ContentPointer(Protocol):
    """What a pointer says about the content that it stands for."""

    @property
    def size(self) -> int: ...

    def describes(self, file: Path) -> bool:
        """Whether the file has exactly this content."""


P = TypeVar("P", bound=ContentPointer)


class ContentStore(Protocol[P]):
    """Turns a pointer into content. `path` is the pointer's path in the repository."""

    def parse_pointer(self, start: bytes, path: str) -> P | None:
        """The pointer in a file's first `LONGEST_POINTER` bytes, or None if it is not one of this store's."""

    def content_file(self, pointer: P, path: str, commit: str | None) -> Path:
        """A local file with the verified content. Raises `CannotRun`, with the command to get it, if there is none."""
