"""`dataset.yml`: what a dataset says about itself."""

import codecs
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, field_validator, model_validator

from govbot_rules.config.policy import Gap, Percent
from govbot_rules.config.settings import Settings, Text, Texts, invalid
from govbot_rules.core.globs import is_rooted, leaves_folder
from govbot_rules.core.text import code, figure, fold
from govbot_rules.core.thresholds import exceeds

PATH, PART = "$path", "$part"
DEFAULT_MEDIA = ("file_name",)  # in files named `metadata.*`, as on Hugging Face


class Pairing(Settings):
    """An axis's `pairwise`: which other axes it forms cells with. `true` stands for all, and `false` for none."""

    enabled: bool = True
    without: Texts = Field((), alias="except")


def _as_pairing(given: object) -> object:
    return {"enabled": given} if isinstance(given, bool) else given


class Axis(Settings):
    """One of `axes`: a way to divide the rows into groups, such as by gender."""

    title: Text | None = None
    field: Text | None = None
    targets: dict[str, Percent] | None = None
    groups: Texts | None = None
    optional: bool = False
    multi: bool = False
    pairwise: Annotated[Pairing, BeforeValidator(_as_pairing, json_schema_input_type=bool | Pairing)] = Field(
        default={}, validate_default=True
    )

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.targets is not None and not self.multi:
            total = sum(self.targets.values())
            if exceeds(abs(total - 100), 0.5):
                raise invalid(f"must sum to 100, within 0.5, but sum to {figure(total)}", "targets")
        for key, names in ("targets", self.targets), ("groups", self.groups):
            if names is not None and (not names or len(set(map(fold, names)) - {""}) < len(names)):
                raise invalid("must list groups, each once whatever its letter case", key)
        return self

    @property
    def declared(self) -> tuple[str, ...] | None:
        """The groups that `groups` and `targets` allow, or None if the axis allows any."""
        spellings = {fold(name): name for name in (*(self.groups or ()), *(self.targets or ()))}
        return tuple(spellings.values()) or None


class Label(Settings):
    """One of `labels`: where its values come from, and who rated it."""

    source: Literal["human", "model", "rule"] = "human"
    raters: Texts = ()
    humans: Texts | None = None
    file: Text | None = None
    compares: dict[Text, Text] = Field(default_factory=dict)
    swapped: dict[Text, Text] = Field(default_factory=dict)
    written_by: dict[Text, Text] = Field(default_factory=dict)
    models: dict[Text, Text] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _humans_are_raters(self) -> Self:
        for name in self.humans or ():
            if name not in self.raters:
                raise invalid(f"{code(name)} is not one of `raters`", "humans")
        if len(set(map(fold, self.raters))) < len(self.raters):
            raise invalid("names a rater twice", "raters")
        return self

    @model_validator(mode="after")
    def _verdicts_pick_one_of_two(self) -> Self:
        for key, by_rater in {"swapped": self.swapped, "models": self.models}.items():
            if unknown := [name for name in by_rater if name not in self.raters]:
                raise invalid(f"{code(unknown[0])} is not one of `raters`", key)
        if self.models and not self.written_by:
            raise invalid("needs `written_by`, which names the fields with the answers' authors", "models")
        if not self.compares:
            if self.swapped or self.written_by:
                key = "swapped" if self.swapped else "written_by"
                raise invalid("needs `compares`, which names the fields with the two answers", key)
        elif {len(self.compares), len(set(map(fold, self.compares))), len(set(self.compares.values()))} != {2}:
            raise invalid("should map two verdicts to two fields, as in `{A: answer_a, B: answer_b}`", "compares")
        elif not self.raters:
            raise invalid("needs `raters`, which names the fields with the verdicts", "compares")
        elif self.written_by and self.written_by.keys() != self.compares.keys():
            raise invalid("should have the same verdicts as `compares`", "written_by")
        return self

    @property
    def rating_fields(self) -> dict[str, tuple[str, ...]]:
        """The fields to read from the rows or from `file`, by the key that names them."""
        return {"raters": self.raters, "swapped": (*self.swapped.values(),), "written_by": (*self.written_by.values(),)}

    @property
    def human_raters(self) -> tuple[str, ...]:
        if self.humans is not None:
            return self.humans
        return self.raters if self.source == "human" else ()


def _as_parts(given: object) -> object:
    if isinstance(given, str) and given != PATH:
        raise invalid('should be `"$path"`, or a mapping from each part to its files')
    return {PATH: ["**"]} if given == PATH else given


Parts = Annotated[
    dict[str, Texts], BeforeValidator(_as_parts, json_schema_input_type=Literal["$path"] | dict[str, Texts])
]


class Manifest(Settings):
    """The whole of `dataset.yml`."""

    files: Texts | None = None
    id: Texts | None = None
    required: Texts = ()
    guessed: bool = False
    encoding: str = "utf-8"
    header: Texts | None = None
    pair_similar: Gap = 60
    assets: Texts | None = None
    results: Texts | None = None
    axes: dict[str, Axis] | None = None
    tags_field: Text | None = None
    labels: dict[str, Label] = Field(default_factory=dict)
    text: Texts | None = None
    held_out_from: Texts = ()
    parts: Parts | None = None
    rows_at: Text | None = None
    join: Texts = ()
    media: Texts | None = None
    schema_file: Text | None = Field(None, alias="schema")
    _row_schema: str | None = PrivateAttr(None)

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            b"\0\0\0\0".decode(name)
        except (LookupError, ValueError):
            raise invalid("is not a known encoding; `utf-8`, `utf-16` and `cp1254` are") from None
        return codecs.lookup(name).name

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        places = {key: getattr(self, key) or () for key in ("files", "results", "join")}
        places["assets"] = [pattern for pattern in self.assets or () if not is_rooted(pattern)]
        places["parts"] = [pattern for patterns in (self.parts or {}).values() for pattern in patterns]
        places["labels"] = [label.file for label in self.labels.values() if label.file]
        for key, patterns in places.items():
            if any(map(leaves_folder, patterns)):
                hint = ", or start with `/`, at the repository's root" if key == "assets" else ""
                raise invalid(f"must stay inside the dataset's folder{hint}", key)
        for key in "held_out_from", "assets":
            if any(leaves_folder(pattern.lstrip("!/")) for pattern in getattr(self, key) or ()):
                raise invalid("must stay inside the repository", key)
        if self.schema_file and leaves_folder(self.schema_file.lstrip("/")):
            raise invalid("must stay inside the dataset's folder, or start with `/`, at the root", "schema")
        if self.held_out_from and not self.text:
            raise invalid("needs `text`, which names the fields to compare", "held_out_from")
        if self.header is not None and (not self.header or len(set(map(fold, self.header)) - {""}) < len(self.header)):
            raise invalid("must name each column, and none twice", "header")
        axes = self.axes or {}
        if len(set(map(fold, axes))) < len(axes):
            raise invalid("names an axis twice", "axes")
        for name, axis in axes.items():
            for other in axis.pairwise.without:
                if other not in axes:
                    raise invalid(f"{code(other)} is not an axis", "axes", name, "pairwise", "except")
        return self

    @property
    def row_schema(self) -> str | None:
        """The content of the `schema` file, as JSON. It is part of the manifest's checks, so it counts for equality."""
        return self._row_schema

    def with_row_schema(self, schema: str | None) -> Self:
        manifest = self.model_copy()
        manifest._row_schema = schema
        return manifest

    @property
    def rooted_assets(self) -> tuple[str, ...]:
        """The patterns of `assets` that start at the repository's root. One that names a folder covers its files."""
        return tuple(
            pattern + below
            for pattern in filter(is_rooted, [*(self.assets or ()), self.schema_file or ""])
            for below in ("", "/**")
        )

    @property
    def guessed_axes(self) -> list[str]:
        """The axes that `guessed` covers. One with `targets` or `groups` was chosen by a person."""
        return [name for name, axis in (self.axes or {}).items() if self.guessed and not axis.declared]

    def uses(self, pseudo_field: str) -> bool:
        """Whether the id or an axis reads `$path` or `$part`."""
        return pseudo_field in (*(self.id or ()), *(axis.field for axis in (self.axes or {}).values()))

    def meaning(self) -> dict[str, Any]:
        """As `Settings.meaning`, but the order of lists and the letter case of field names do not count."""
        keys = super().meaning()
        fields = {key: list(map(fold, keys[key])) for key in ("id", "required", "text") if keys[key]}
        return {key: value if key == "header" else _unordered(value) for key, value in (keys | fields).items()}


def _unordered(value: Any) -> Any:
    """The value with its lists sorted, and each `pairwise` in its shortest form."""
    if isinstance(value, dict):
        if value.keys() == {"enabled", "except"}:
            return {"except": sorted(value["except"])} if value["enabled"] and value["except"] else value["enabled"]
        return {key: _unordered(item) for key, item in value.items()}
    return sorted(set(value)) if isinstance(value, list) else value
