"""Writes several files, all or none."""

import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from govbot.base.errors import CannotRun
from govbot_rules.core.text import code


def write_all(contents: Mapping[Path, bytes], then: Callable[[], object] = lambda: None) -> None:
    """Writes each file under a temporary name, renames them all, and calls `then`. If anything fails, all is undone."""
    with ExitStack() as undo:
        try:
            staged = {path: _stage(path, content, undo) for path, content in contents.items()}
            for path, file in staged.items():
                before = path.read_bytes() if path.exists() else None
                file.replace(path)
                undo.callback(_restore, path, before)
        except OSError as error:
            where = Path(error.filename or "").parent
            raise CannotRun(f"Cannot write in {code(where)}: {error.strerror}. No file was changed.") from None
        then()
        undo.pop_all()


def write_output(path: Path, content: bytes) -> None:
    """Writes to a path that the user named, which may be a link, a pipe or a device."""
    if path.exists() and not path.is_file():
        path.write_bytes(content)
    else:
        write_all({path.resolve(): content})


def _stage(path: Path, content: bytes, undo: ExitStack) -> Path:
    """Writes the content to a temporary file beside `path`, and returns that file."""
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir()
            undo.callback(folder.rmdir)
    file = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    with file.open("xb") as stream:
        undo.callback(file.unlink, missing_ok=True)
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
    with suppress(FileNotFoundError):
        shutil.copymode(path, file)
    return file


def _restore(path: Path, before: bytes | None) -> None:
    if before is None:
        path.unlink()
    else:
        path.write_bytes(before)
