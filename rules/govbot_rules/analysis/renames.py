"""Gives the base's counts the names that the head uses, so that a rename makes no old gap look new."""

from collections.abc import Mapping

from msgspec.structs import replace

from govbot_rules.core.text import field_key, fold_name, new_name
from govbot_rules.facts.dataset import Profile, Version

_OF_AN_AXIS = ("missing-axis", "two-values", "undeclared-group")


def as_named_in(head: Version, base: Version, fields: Mapping[str, str]) -> Profile | None:
    """The base's profile with its renamed axes, and its faults in the renamed `fields`, under their new names."""
    old = base.profile
    if not (old and head.profile):
        return old
    names = renamed_axes(head, base, fields)
    if not (names or fields):
        return old

    def without(others: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
        return {"without": tuple(names.get(other, other) for other in others)}

    axes = [
        replace(axis, name=names.get(name, name), pairing=axis.pairing.model_copy(update=without(axis.pairing.without)))
        for name, axis in old.axes.items()
    ]
    faults = {
        (kind, names.get(name, name) if kind in _OF_AN_AXIS else new_name(name, fields), group): fault
        for (kind, name, group), fault in old.faults.items()
    }
    return replace(old, axes={axis.name: axis for axis in axes}, faults=faults)


def renamed_axes(head: Version, base: Version, fields: Mapping[str, str]) -> dict[str, str]:
    """Each axis that is gone, with the new one that reads its field or, failing that, has just its groups."""
    assert base.profile and head.profile
    old, new = base.profile.axes, head.profile.axes
    arrived = [name for name in new if fold_name(name) not in map(fold_name, old)]
    names = {}
    for name in (name for name in old if fold_name(name) not in map(fold_name, new)):
        field, groups = field_key(new_name(_field_of(name, base), fields)), old[name].counts.keys()
        found = [other for other in arrived if field_key(_field_of(other, head)) == field]
        if found := found or [other for other in arrived if new[other].counts.keys() == groups]:
            names[name] = found[0]
            arrived.remove(found[0])
    return names


def _field_of(name: str, version: Version) -> str:
    axis = (version.manifest.axes or {}).get(name)
    return (axis and axis.field) or name
