"""Keeps the `dataset_info` of a Hugging Face card true, because `load_dataset` verifies the rows against it."""

from collections.abc import Iterator, Sequence
from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import SingleQuotedScalarString
from ruamel.yaml.util import load_yaml_guess_indent

from govbot.commands.editing.document import Document
from govbot.dataset.hugging_face import config_name, mappings_in
from govbot.formats.registry import format_of
from govbot.pipeline.check import Examined
from govbot.row_engine.source import Source
from govbot_rules.facts.dataset import SplitSize

_TOTALS = "download_size", "dataset_size", "size_in_bytes", "download_checksums"


def set_dataset_info(card: Document, dataset: Examined, sizes: Sequence[SplitSize]) -> Iterator[str]:
    """Corrects each config's splits and features, and removes what cannot be known. Yields what it did, in words."""
    if not (lines := _lines_of_dataset_info(card)):
        return
    text, yaml = "".join(f"{card[line]}\n" for line in lines), YAML()
    yaml.preserve_quotes, yaml.width = True, 1 << 20
    try:
        content, offset = yaml.load(text), load_yaml_guess_indent(text)[2] or 0
    except YAMLError:  # such as an alias of an anchor under another key; `card-figures` then names the line
        return
    done = [
        edit
        for info in mappings_in(content["dataset_info"])
        for edit in _correct(info, [size for size in sizes if size.config == config_name(info)], dataset)
    ]
    if done:
        yaml.indent(mapping=2, sequence=offset + 2, offset=offset)
        yaml.dump(content, output := StringIO())
        card.remove(lines)
        card.insert(lines.start - 1, output.getvalue().removesuffix("\n").split("\n"))
        yield f"`dataset_info` ({', '.join(dict.fromkeys(done))})"


def _lines_of_dataset_info(card: Document) -> range:
    starts = (number for number, line in enumerate(card.lines, 1) if line.lstrip("'\"").startswith("dataset_info"))
    first = last = next(starts, 0)
    for number in range(first + 1, len(card) + 1):
        if card[number].startswith((" ", "- ")):
            last = number
        elif card[number].strip() and not card[number].startswith("#"):
            break
    return range(first, last + 1) if first else range(0)


def _correct(info: Any, sizes: Sequence[SplitSize], dataset: Examined) -> Iterator[str]:
    """Corrects one config, whose splits have these `sizes`."""
    assert dataset.head
    facts, changed = dataset.case.facts, set(dataset.changed if dataset.base else ())
    edited = [size for size in sizes if size.is_stale or changed.intersection(map(dataset.head.at, size.files))]
    if any(size.rows is None for size in sizes):
        removed = facts.asset_changes.removed or facts.rows_removed
        if edited or removed or facts.asset_changes.unread:
            yield from _remove(info, "splits", *_TOTALS)
        return
    listed = {str(entry.get("name")): entry for entry in mappings_in(info.get("splits"))}
    for size in sizes if listed else ():
        entry = listed.get(size.split)
        if (entry is not None) != bool(size.files):  # a split that is new, or gone
            if entry is None:
                info["splits"].append({"name": size.split, "num_examples": size.rows})
            else:
                info["splits"].remove(entry)
            edited.append(size)
            yield "splits"
        elif entry is not None and size in edited:
            if entry.get("num_examples") != size.rows:
                entry["num_examples"] = size.rows
                yield "num_examples"
            yield from _remove(entry, "num_bytes", "shard_lengths")
    if edited:
        yield from _remove(info, *_TOTALS)
        if mappings_in(info.get("features")):
            parts = facts.diff.parts if facts.diff else ()
            required = (name for part in parts for name in (*part.required_added, *part.required_removed))
            if any(part.retyped for part in parts) or any("." in name for name in required):
                yield from _remove(info, "features")
            else:
                yield from _correct_features(info, dataset.head.source(), [n for size in sizes for n in size.files])


def _remove(mapping: Any, *keys: str) -> Iterator[str]:
    for key in keys:
        if key in mapping:
            del mapping[key]
            yield f"without {key}"


def _correct_features(info: Any, source: Source, files: Sequence[str]) -> Iterator[str]:
    """Follows dropped fields, new text fields and new class names. Any other new field has an unknown type."""
    features = {feature.get("name"): feature for feature in mappings_in(info["features"])}
    classes = {name: names for name, feature in features.items() if (names := _class_names(feature))}
    fields, only_text, labels = set[str](), dict[str, bool](), dict[tuple[str, str], None]()
    for batch in source.batches([name for name in source.layout.rows if name in files]):
        file_format = format_of(batch.file.path)
        fields |= batch.table.fields
        for name in sorted(batch.table.fields):
            if name not in features:
                is_text = set(map(type, batch.table.exactly(name))) <= {str, type(None)}
                only_text[name] = only_text.get(name, True) and is_text and not (file_format and file_format.tabular)
            elif name in classes:
                values = batch.table.exactly(name)
                labels |= {(name, v): None for v in values if isinstance(v, str) and v.strip("-0123456789")}
    if any(name.endswith("file_name") for name in only_text):  # Hugging Face turns it into a feature of media
        return
    if not all(only_text.values()):
        yield from _remove(info, "features")
        return
    for name in features.keys() - fields:
        info["features"].remove(features[name])
        yield "features"
    for name in only_text:
        info["features"].append({"name": name, "dtype": "string"})
        yield "features"
    for name, label in labels:
        names = classes[name]
        if label not in map(str, names.values() if isinstance(names, dict) else names):
            if isinstance(names, dict):
                names[SingleQuotedScalarString(str(len(names)))] = label
            else:
                names.append(label)
            yield "class names"


def _class_names(feature: Any) -> Any:
    """The names of a `class_label` feature: a list, or a mapping from their numbers. None for any other feature."""
    for dtype in mappings_in(feature.get("dtype")):
        for label in mappings_in(dtype.get("class_label")):
            return label.get("names")
    return None
