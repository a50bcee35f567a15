"""The ways in which one manifest checks less than another."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import combinations

from govbot_rules.analysis.schemas import adapted, weakened
from govbot_rules.config.manifest import DEFAULT_MEDIA, Axis, Label, Manifest
from govbot_rules.core.text import code, field_key, figure, fold, some
from govbot_rules.facts.dataset import Loosening


def loosened_fields(old: Manifest, new: Manifest, is_dropped: Callable[[str], bool]) -> Iterator[Loosening]:
    """The checks of fields that `new` lacks. A field that `is_dropped` from the rows has nothing left to check."""

    def lost(before: Iterable[str], after: Iterable[str]) -> str:
        kept = set(map(field_key, after))
        return some(code(name) for name in before if field_key(name) not in kept and not is_dropped(name))

    if names := lost(old.required, new.required):
        yield Loosening("required", f"`required` no longer has {names}")
    if new.guessed and not old.guessed and (old.id or old.required or old.axes):
        yield Loosening("guessed", "`guessed` is now set, so new files may lack fields, and cells may be thin")
    if names := lost(old.text or (), new.text or ()):
        yield Loosening("text", f"`text` no longer has {names}")
    elif old.text and (names := lost(new.text or (), old.text)) and not any(map(is_dropped, old.text)):
        yield Loosening("text", f"`text` gained {names}, so a copy or a leak must now match in more fields")
    if names := lost(old.media or (), DEFAULT_MEDIA if new.media is None else new.media):
        yield Loosening("media", f"`media` no longer has {names}")
    if old.row_schema and not new.row_schema:
        yield Loosening("schema", f"`schema` is gone ({code(old.schema_file)})")
    elif (
        (strict := strict_schema(old, new, is_dropped))
        and new.row_schema
        and (keywords := some(map(code, weakened(json.loads(strict), json.loads(new.row_schema))), 3))
    ):
        yield Loosening("schema", f"the schema {code(new.schema_file)} drops or relaxes {keywords}")
    labels = {field_key(name): label for name, label in new.labels.items()}
    for name, before in old.labels.items():
        key, after = f"labels.{name}", labels.get(field_key(name))
        if after is None:
            if not is_dropped(name) and not any(
                before == new.labels[other] for other in new.labels.keys() - old.labels
            ):
                yield Loosening(key, f"`labels` no longer has {code(name)}")
        elif names := lost(before.raters, after.raters):
            yield Loosening(key, f"{code(name)} is no longer compared with the ratings of {names}")
        elif before.source != "human" and after.source == "human":
            yield Loosening(key, f"the source of {code(name)} went from {code(before.source)} to `human`")
        elif names := lost(after.human_raters, (*before.human_raters, *set(after.raters).difference(before.raters))):
            yield Loosening(key, f"{names} no longer rates {code(name)} as a machine")
        elif names := some(map(code, _lost_bias_keys(before, after, is_dropped))):
            yield Loosening(key, f"{code(name)} has lost entries of {names}, so less of its judges' bias is measured")


def _lost_bias_keys(before: Label, after: Label, is_dropped: Callable[[str], bool]) -> Iterator[str]:
    """The keys for a judge's bias that have fewer entries, though the rows still have the fields that they need."""
    for key, old, new, fields in (
        ("compares", before.compares, after.compares, before.compares.values()),
        ("swapped", before.swapped, after.swapped, before.swapped.values()),
        ("models", before.models, after.models, before.written_by.values()),
    ):
        if len(new) < len(old) and not any(map(is_dropped, fields)):
            yield key


def strict_schema(old: Manifest, new: Manifest, is_dropped: Callable[[str], bool]) -> str | None:
    """The schema of `old`, adapted to what the change renames or drops."""
    if old.row_schema in (None, new.row_schema):
        return old.row_schema
    return json.dumps(adapted(json.loads(old.row_schema or "{}"), json.loads(new.row_schema or "{}"), is_dropped))


def loosened_axes(
    old: Mapping[str, Axis], new: Mapping[str, Axis], has_field: Callable[[str], bool]
) -> Iterator[Loosening]:
    """The checks of axes that `new` lacks. An axis that gives way to a new one is taken to be renamed."""
    now = {fold(name): axis for name, axis in new.items()}
    kept = {name: now[fold(name)] for name in old if fold(name) in now}
    for name in old if len(new) < len(old) else ():
        if name not in kept:
            yield Loosening(f"axes.{name}", f"the axis {code(name)} is no longer checked")
    for name, after in kept.items():
        was, field = old[name].field or name, after.field or name
        if field_key(was) != field_key(field) and has_field(was):
            effect = f"the axis {code(name)} now reads {code(field)}, though the rows still have {code(was)}"
            yield Loosening(f"axes.{name}.field", effect)
        for key, effect in _loosened_axis(old[name], after):
            yield Loosening(f"axes.{name}.{key}", f"the axis {code(name)} {effect}")
    lost_pairs: dict[str, list[str]] = {}
    for pair in combinations(kept, 2):
        if not _excluded(old, *pair):
            for name, other in _excluded(kept, *pair)[:1]:
                lost_pairs.setdefault(name, []).append(other)
    for name, others in lost_pairs.items():
        yield Loosening(f"axes.{name}.pairwise", f"the axis {code(name)} has no cells with {some(map(code, others))}")


def _loosened_axis(old: Axis, new: Axis) -> Iterator[tuple[str, str]]:
    """Each key of an axis that checks less than before, with the effect in words."""
    if new.optional and not old.optional:
        yield "optional", "is now optional"
    if new.multi and not old.multi:
        yield "multi", "now allows several groups in a row"
    if old.declared and not new.declared:
        yield "groups", "now allows any group"
    if old.targets and not new.targets:
        yield "targets", "has no targets any more"
    elif old.targets and new.targets:
        now = {fold(group): target for group, target in new.targets.items()}
        moved = [
            f"{code(group)} from {figure(target)}% to {figure(now[fold(group)])}%"
            for group, target in old.targets.items()
            if now.get(fold(group), target) != target
        ]
        if moved or sorted(filter(None, old.targets.values())) != sorted(filter(None, now.values())):
            yield "targets", f"has other targets ({some(moved or map(code, new.targets), 3)})"


def _excluded(axes: Mapping[str, Axis], first: str, second: str) -> list[tuple[str, str]]:
    """Each of the two axes whose `pairwise` excludes the other, as (that axis, the other)."""
    return [
        (name, other)
        for name, other in ((first, second), (second, first))
        if not axes[name].pairwise.enabled or fold(other) in map(fold, axes[name].pairwise.without)
    ]
