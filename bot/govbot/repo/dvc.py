"""DVC as a content store: `x.dvc` stands for `x`, which is read from DVC's cache or the workspace, never a remote."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from configparser import ConfigParser
from configparser import Error as ConfigError
from contextlib import suppress
from pathlib import Path
from posixpath import basename, normpath

import msgspec
from msgspec import Struct

SUFFIX = ".dvc"
_QUICK_TO_HASH = 32 << 20  # bytes
_HASH = re.compile(r"[0-9a-f]{32}(\.dir)?")


class Output(Struct, frozen=True):
    """What a `.dvc` file says about its data."""

    md5: str  # that of a folder's listing ends in `.dir`
    size: int
    is_legacy: bool  # DVC 2 hashed text with its CRLFs as LFs


class TrackedFile(Struct, frozen=True):
    """A file that DVC tracks, and where its verified content is."""

    md5: str
    file: Path

    @property
    def size(self) -> int:
        return self.file.stat().st_size

    def describes(self, file: Path) -> bool:
        return self.md5 in _hashes(file, is_legacy=False)


class _Listed(Struct):
    """One file in a folder's listing."""

    md5: str
    relpath: str


def parse_output(content: bytes, path: str) -> Output | None:
    """The output that the pointer at `path` is named after. None if it has no such output, or no MD5 for it."""
    import yaml

    with suppress(yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError, RecursionError):
        (output,) = yaml.load(content, yaml.BaseLoader)["outs"]  # every value stays text
        if normpath(output["path"]) + SUFFIX == basename(path) and _HASH.fullmatch(output["md5"]):
            return Output(output["md5"], int(output.get("size", 0)), is_legacy="hash" not in output)
    return None


class DvcStore:
    """The DVC caches and the workspace of the checkout at `root`. Without a checkout, it has nothing."""

    def __init__(self, root: Path | None) -> None:
        self._root = root
        self._verified: dict[str, Path] = {}  # by hash

    def files(self, output: Output, path: str) -> dict[str, TrackedFile] | None:
        """The file at `path`, or each file of the folder there. None unless all of the content is here and intact."""
        if self._root is None:
            return None
        place, caches = self._root / path, list(_caches(self._root, path))
        is_folder = output.md5.endswith(".dir")
        hashes = self._listing(output, place, caches) if is_folder else {"": output.md5}
        if hashes is None:
            return None
        files = {}
        for name, md5 in hashes.items():
            if not (file := self._find(md5, [*_in_caches(caches, md5), place / name], output.is_legacy)):
                return None
            files[f"{path}/{name}" if is_folder else path] = TrackedFile(md5, file)
        return files

    def is_edited(self, output: Output, path: str) -> bool:
        """Whether the workspace has other content at `path` than `output`. Large data is judged by its size alone."""
        if self._root is None or not (place := self._root / path).exists():
            return False
        if output.size > _QUICK_TO_HASH:
            return place.is_file() and place.stat().st_size != output.size
        if output.md5.endswith(".dir"):
            return _workspace_listing(output, place) is None
        return output.md5 not in _hashes(place, output.is_legacy)

    def _find(self, md5: str, candidates: list[Path], is_legacy: bool) -> Path | None:
        if md5 not in self._verified:
            found = next((file for file in candidates if md5 in _hashes(file, is_legacy)), None)
            if found is None:
                return None
            self._verified[md5] = found
        return self._verified[md5]

    def _listing(self, output: Output, place: Path, caches: list[Path]) -> dict[str, str] | None:
        """The hash of each file in a folder: from the cached listing, or from a workspace that would give that one."""
        md5 = output.md5.removesuffix(".dir")
        if cached := self._find(md5, list(_in_caches(caches, output.md5)), is_legacy=False):
            try:
                listed = msgspec.json.decode(cached.read_bytes(), type=list[_Listed])
            except msgspec.DecodeError:
                return None
            is_sound = all(
                _HASH.fullmatch(entry.md5) and {"", ".."}.isdisjoint(entry.relpath.split("/")) for entry in listed
            )
            return {entry.relpath: entry.md5 for entry in listed} if is_sound else None
        return _workspace_listing(output, place)


def _workspace_listing(output: Output, place: Path) -> dict[str, str] | None:
    """The hash of each file in the folder at `place`, if together they are `output`."""
    import json

    files = {file.relative_to(place).as_posix(): file for file in place.rglob("*")}
    hashes = {name: found[-1] for name in sorted(files) if (found := list(_hashes(files[name], output.is_legacy)))}
    listing = json.dumps([{"md5": digest, "relpath": name} for name, digest in hashes.items()])
    return hashes if f"{md5_of([listing.encode()])}.dir" == output.md5 else None


def _caches(root: Path, path: str) -> Iterator[Path]:
    """The cache of each DVC project that holds the path: `.dvc/cache`, or wherever `dvc cache dir` has put it."""
    for folder in Path(path).parents:
        if (project := root / folder / ".dvc").is_dir():
            config = ConfigParser(interpolation=None, strict=False)
            with suppress(ConfigError, UnicodeError):
                config.read([file for name in ("config", "config.local") if (file := project / name).is_file()])
            yield project / config.get("cache", "dir", fallback="cache").strip("'\"")


def _in_caches(caches: list[Path], md5: str) -> Iterator[Path]:
    """Where DVC 3 and DVC 2 keep an object."""
    return (cache / layout / md5[:2] / md5[2:] for cache in caches for layout in ("files/md5", ""))


def md5_of(chunks: Iterable[bytes]) -> str:
    digest = hashlib.md5(usedforsecurity=False)
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def _hashes(file: Path, is_legacy: bool) -> Iterator[str]:
    """The file's MD5, then for text the one that DVC 2 would give. Nothing if it cannot be read."""
    with suppress(OSError, ValueError):
        if not file.is_file():
            return
        with file.open("rb") as stream:
            yield md5_of(iter(lambda: stream.read(1 << 20), b""))
            stream.seek(0)
            if is_legacy and b"\0" not in stream.peek(512)[:512]:
                yield md5_of(chunk.replace(b"\r\n", b"\n") for chunk in iter(lambda: stream.read(1 << 20), b""))
