"""What a Hugging Face card's front matter says: the files of each split (`configs`), and their sizes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from glob import escape
from posixpath import join
from typing import Any

from msgspec import Struct

from govbot.formats.filenames import is_unread_format, is_versioned, may_hold_rows
from govbot.formats.registry import first_ranked
from govbot.formats.row_lists import OTHER_PART
from govbot.formats.splits import splits_of
from govbot.formats.yaml_values import load_documents
from govbot_rules.config.manifest import Manifest
from govbot_rules.core.globs import selects
from govbot_rules.core.places import MANIFEST_FILE, Place
from govbot_rules.facts.dataset import SplitSize

DEFAULT_CONFIG, _DEFAULT_SPLIT = "default", "train"
_HUB_KEY = re.compile(
    r"^(configs|dataset_info|pretty_name|license|(task|size)_categories|(annotations|language)_creators):", re.MULTILINE
)
# The start of a line of `dataset_info` that states a size, which follows from the rows.
STATED_SIZE = re.compile(r" +(num_examples|num_bytes|download_size|dataset_size|size_in_bytes): *[\d.]+ *")

Split = tuple[str, str]  # a config's name, and that of one of its splits


def hub_front_matter(text: str) -> str:
    """A card's front matter, with its opening `---`, if it has keys of a Hugging Face dataset card. Otherwise ""."""
    front, closed, _ = text.partition("\n---")
    return front if closed and front.startswith("---") and _HUB_KEY.search(front) else ""


class HubCard(Struct, frozen=True):
    """The front matter of the card at `path`."""

    path: str
    keys: Mapping[str, Any]

    @classmethod
    def parse(cls, text: str, path: str) -> "HubCard | None":
        """None unless the text has front matter with `configs` or `dataset_info`. Raises if that is invalid."""
        front = hub_front_matter(text)
        if "configs" in front or "dataset_info" in front:
            return next((cls(path, keys) for keys in load_documents(front, path) if isinstance(keys, dict)), None)
        return None

    def split_files(self, names: Sequence[str]) -> dict[Split, list[str]]:
        """Those of `names` that `configs` put in each split, whether or not they hold rows."""
        names = [name for name in names if is_versioned(name) and name != MANIFEST_FILE]
        files: dict[Split, list[str]] = {}
        for config in mappings_in(self.keys.get("configs")):
            name, folder = config_name(config), str(config.get("data_dir") or "")
            if given := config.get("data_files"):
                for split, patterns in _patterns_by_split(given):
                    globs = [join(folder, str(pattern)) for pattern in patterns]
                    files[name, split] = [file for file in names if selects(globs, file)]
            elif folder:
                inside = [file for file in names if selects([join(folder, "**")], file)]
                files |= {(name, split): found for split, found in _by_split_name(inside).items()}
        return files

    def laying_out(self, manifest: Manifest, names: Sequence[str]) -> Manifest:
        """The manifest with the `files` and `parts` that `configs` give, unless it says where the rows are itself."""
        if manifest.files is not None or manifest.parts is not None or manifest.join:
            return manifest
        present, parts, taken = set(names), dict[str, tuple[str, ...]](), set[str]()
        # A file that several configs share, as with one named `all`, belongs to the smallest.
        for (config, split), files in sorted(self.split_files(names).items(), key=lambda pair: len(pair[1])):
            rows = first_ranked(name for name in files if may_hold_rows(name, present))
            if fresh := [name for name in rows if name not in taken]:
                parts[split if config == DEFAULT_CONFIG else f"{config}/{split}"] = tuple(map(escape, fresh))
                taken.update(fresh)
        keys = {"files": tuple(map(escape, sorted(taken))), "parts": parts}
        return manifest.model_copy(update=keys) if parts else manifest

    def sizes(
        self, names: Sequence[str], rows_by_file: Mapping[str, int], unread: Sequence[str]
    ) -> Iterator[SplitSize]:
        """Each split of the configs that `dataset_info` describes, with the size that it states and the true one."""
        configured, infos = self.split_files(names), mappings_in(self.keys.get("dataset_info"))
        for info in infos:
            config, listed = config_name(info), mappings_in(info.get("splits"))
            stated = {str(split.get("name")): split for split in listed}
            files = {split: found for (name, split), found in configured.items() if name == config}
            are_files_known = bool(files) and not any(name.endswith(".dvc") for name in unread)
            if not files and len(infos) == 1:  # without `configs`, Hugging Face goes by the files' names
                files = _by_split_name(list(rows_by_file))
                if len(files) == len(stated) == 1:
                    files = dict(zip(stated, files.values(), strict=True))
                are_files_known = files.keys() == stated.keys() and not any(map(_is_loaded_by_hub, unread))
            for split in dict.fromkeys([*stated, *files]):
                found, entry = files.get(split, []), stated.get(split, {})
                rows = [name for name in found if name in rows_by_file]
                # Hugging Face counts the blank lines of a text file, and reads some formats that govbot does not.
                is_counted = rows and not any(is_unread_format(name) or ".txt" in name for name in found)
                examples = entry.get("num_examples")
                yield SplitSize(
                    config=config,
                    split=split,
                    files=tuple(found),
                    stated=examples if isinstance(examples, int) else None,
                    rows=sum(rows_by_file[name] for name in rows)
                    if are_files_known and (is_counted or not found)
                    else None,
                    place=Place(self.path, getattr(entry, "lines", {}).get("num_examples")),
                )


def _is_loaded_by_hub(name: str) -> bool:
    return name.endswith((".dvc", ".zip", ".tar", ".arrow", ".h5", ".hdf5"))


def mappings_in(value: Any) -> list[Any]:
    """The mappings under a key that may hold one, or a list of them."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def config_name(config: Mapping[str, Any]) -> str:
    return str(config.get("config_name") or DEFAULT_CONFIG)


def _patterns_by_split(data_files: Any) -> Iterator[tuple[str, list[Any]]]:
    """`data_files` in each of its forms: patterns alone, a list of `split` and `path`, or a mapping."""
    if isinstance(data_files, dict):
        by_split = data_files
    else:
        by_split = {str(item.get("split")): item.get("path") for item in mappings_in(data_files)}
    for split, patterns in (by_split or {_DEFAULT_SPLIT: data_files}).items():
        yield str(split), patterns if isinstance(patterns, list) else [patterns]


def _by_split_name(names: Sequence[str]) -> dict[str, list[str]]:
    """The files by the split that their paths name. If none names one, all are `train`."""
    files: dict[str, list[str]] = {}
    for name, split in splits_of(names).items():
        files.setdefault(split, []).append(name)
    others = files.pop(OTHER_PART, [])
    return files or {_DEFAULT_SPLIT: others}
