"""Parses a row's tags, such as `language:en`, `{"language": "en"}` or a bare `en`, into axes and values."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from govbot.formats.batches import BadRecord
from govbot.formats.json_rows import load_json
from govbot.formats.values import as_text
from govbot_rules.config.manifest import Axis
from govbot_rules.core.text import fold, fold_name

TAGS_FIELD = "slice_tags"

Tag = tuple[str, str]  # an axis, and a value as the row spells it

_AXIS_AND_VALUE = re.compile(r"([^:=]+)[:=](.*)", re.DOTALL)
_SEPARATOR = re.compile(r"[;|]")
_PYTHON_LIST = re.compile(r"""\[\s*(?:(?:'[^']*'|"[^"]*")[\s,]*)*\]""")
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")


class TagReader:
    """Reads tags for the declared `axes`. If none are declared, every tag that names an axis counts."""

    def __init__(self, axes: Mapping[str, Axis] | None) -> None:
        self._axes = axes
        self._names = {fold(name): name for name in axes or ()}
        self._cache: dict[str, tuple[Tag, ...]] = {}
        self._axes_by_group: dict[str, list[str]] = {}
        for name, axis in (axes or {}).items():
            for group in axis.declared or ():
                self._axes_by_group.setdefault(fold(group), []).append(name)

    def tags(self, value: object) -> list[Tag]:
        """The tags of a `slice_tags` value."""
        if isinstance(value, str):
            value = _parse_cell(value)
        if isinstance(value, dict):
            return self._from_mapping(value)
        items: list[Any] = value if isinstance(value, list) else [value]
        try:
            return list(chain.from_iterable(map(self._cache.__getitem__, items)))
        except (KeyError, TypeError):
            found: list[Tag] = []
        for item in items:
            if isinstance(item, dict):
                found += self._from_mapping(item)
                continue
            text = item if type(item) is str else as_text(item)
            if text not in self._cache:
                self._cache[text] = self._from_text(text)
            found += self._cache[text]
        return found

    def _from_mapping(self, mapping: dict[str, object]) -> list[Tag]:
        """The tags of `{AXIS: VALUE, ...}` or of `{"axis": AXIS, "value": VALUE}`."""
        folded = {fold_name(key): value for key, value in mapping.items()}
        if "axis" in folded and "value" in folded:
            mapping = {as_text(folded["axis"]): folded["value"]}
        return [tag for name, value in mapping.items() for tag in self.of_axis(name, value)]

    def _from_text(self, text: str) -> tuple[Tag, ...]:
        """The tag of `AXIS:VALUE` or `AXIS=VALUE`, or of a bare group that exactly one axis declares."""
        named = _AXIS_AND_VALUE.match(text)
        if named and (self._axes is None or fold(named[1]) in self._names):
            return tuple(self.of_axis(named[1], named[2]))
        declaring = self._axes_by_group.get(fold(text), ())
        return ((declaring[0], text.strip()),) if len(declaring) == 1 else ()

    def of_axis(self, name: str, value: object) -> list[Tag]:
        """The tags that one value, or a list of them, gives an axis."""
        axis = name.strip() if self._axes is None else self._names.get(fold_name(name))
        if not axis:
            return []
        if isinstance(value, str) and self._axes and self._axes[axis].multi and fold(value) not in self._axes_by_group:
            value = _parse_cell(value)
        values: Sequence[object] = value if isinstance(value, list) else [value]
        return [(axis, text) for text in map(as_text, values) if text]


def _parse_cell(cell: str) -> object:
    """A list or mapping that was written into one cell: as JSON, as Python prints it, or split by `;` or `|`."""
    cell = cell.strip()
    if cell.startswith(("[", "{")):
        try:
            return load_json(cell.encode(errors="replace"))
        except BadRecord:
            if _PYTHON_LIST.fullmatch(cell):
                return [single or double for single, double in _QUOTED.findall(cell)]
    return _SEPARATOR.split(cell)
