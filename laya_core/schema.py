"""A schema names a model's types, decision paths and fields, and the rules around them. See docs/schemas.md."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, dataclass, field, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import yaml

from laya_core.errors import SetupError
from laya_core.hooks import Hooks
from laya_core.values import FINDERS, Finder, custom

DEFAULT_SCHEMA = Path(__file__).parent / "schemas" / "contract_parser.yaml"
MAX_PATHS = 12
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")  # of a schema; it goes into a URL and a file name

Raw = dict[str, Any]


@dataclass(frozen=True)
class FieldSpec:
    kinds: tuple[str, ...] = ()
    tagged: bool = False
    exact: bool = False
    once: bool = False
    nests: bool = False
    label: str | None = None
    never_after: str | None = None
    over: tuple[str, ...] = ()
    tail: str | None = None
    holds: str = ""
    pattern: str | None = None
    pattern_confidence: float = 0.5


@dataclass(frozen=True)
class MarkerSpec:
    pattern: str
    label: str = ""
    validator: str | None = None
    noun: str | None = None


@dataclass(frozen=True)
class CheckSpec:
    field: str
    message: str
    required: bool = False
    at_least: float | None = None
    at_most: float | None = None
    matches: str | None = None
    severity: str = "error"
    basis: str | None = None


@dataclass(frozen=True)
class DocumentSpec:
    type: str
    marks: list[str]
    min_types: int
    unlike: list[str]


@dataclass(frozen=True)
class SummarySpec:
    field: str
    pick: str = "first"
    prefer: str | None = None
    sides: tuple[str, ...] = ()
    side: int = 0


@dataclass(frozen=True)
class KindSpec:
    title: str
    body: str


_SECTIONS = {
    "fields": FieldSpec,
    "markers": MarkerSpec,
    "checks": CheckSpec,
    "summary": SummarySpec,
    "contract_kinds": KindSpec,
}
_PATTERN_KEYS = ("label", "never_after", "tail", "holds", "pattern", "matches", "title", "body", "words")


def read_raw(path: Path) -> Raw:
    try:
        raw = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise SetupError(f"{path} is not a schema: {error}") from error
    if not isinstance(raw, dict):
        raise SetupError(f"{path} is not a schema: it has no keys")
    return raw


def extended(base: Raw, extra: Raw) -> Raw:
    """`extra` adds entries to the sections of `base`, and replaces its other keys."""
    both = (key for key in (*_SECTIONS, "tables") if key in base and isinstance(extra.get(key), dict))
    return base | extra | {key: base[key] | extra[key] for key in both}


def _made(kind: Any, given: Any, place: str) -> Any:
    if not isinstance(given, dict):
        raise ValueError(f"{place} must hold keys and values")
    if unknown := given.keys() - {part.name for part in fields(kind)}:
        raise ValueError(f"{place} has the unknown key {', '.join(sorted(map(str, unknown)))}")
    needed = [part.name for part in fields(kind) if part.default is part.default_factory is MISSING]
    if lacking := [name for name in needed if name not in given]:
        raise ValueError(f"{place} lacks {', '.join(lacking)}")
    return kind(**given)


@dataclass(frozen=True)
class Schema:
    name: str
    paths: dict[str, list[str]] = field(default_factory=lambda: {"text": ["text"]})
    split: bool = True  # into clauses; or else a whole text is one
    off_topic: list[str] = field(default_factory=list)
    fields: dict[str, FieldSpec] = field(default_factory=dict)
    always_fields: list[str] = field(default_factory=list)
    markers: dict[str, MarkerSpec] = field(default_factory=dict)
    checks: dict[str, CheckSpec] = field(default_factory=dict)
    tables: dict[str, list[Raw]] = field(default_factory=dict)
    document: DocumentSpec | None = None
    summary: dict[str, SummarySpec] = field(default_factory=dict)
    review_below: float = 0.7
    contract_kinds: dict[str, KindSpec] = field(default_factory=dict)  # without any, texts are not read as contracts
    hooks: Hooks = field(default_factory=Hooks)

    @classmethod
    def read(cls, path: Path = DEFAULT_SCHEMA) -> "Schema":
        return cls.made(read_raw(path), path)

    @classmethod
    def made(cls, raw: Raw, source: object, hooks: Hooks | None = None) -> "Schema":
        """`source` names the file in errors."""
        try:
            parts = {
                section: {name: _made(kind, spec, f"{section}.{name}") for name, spec in raw[section].items()}
                for section, kind in _SECTIONS.items()
                if section in raw
            }
            parts |= {"document": _made(DocumentSpec, raw["document"], "document")} if "document" in raw else {}
            schema: Schema = _made(cls, raw | parts | {"hooks": hooks or Hooks()}, "it")
            schema.fields.update({name: schema.fields.get(name, FieldSpec()) for name in schema.slots})
            if fault := next(schema._faults(), None):
                raise ValueError(fault)
        except (ValueError, TypeError, AttributeError) as error:
            raise SetupError(f"{source} is not a schema: {error}") from error
        return schema

    def _faults(self) -> Iterator[str]:
        if not NAME.fullmatch(self.name):
            yield "its name may hold only ASCII letters, digits, - and _"
        if not 0 < len(self.paths) <= MAX_PATHS or len(set(self.types)) < len(self.types):
            yield f"use at most {MAX_PATHS} paths, with each type in one of them"
        if not all(isinstance(names, list) and names for names in self.paths.values()):
            yield "each path is a list of types"
        if not all(isinstance(name, str) for name in (*self.types, *self.fields)):
            yield "put quotes around a type or field that YAML reads as a number, or as yes or no"
        if not isinstance(self.review_below, int | float):
            yield "review_below is a number"
        if unknown := {kind for spec in self.fields.values() for kind in spec.kinds} - {*FINDERS, *self.markers}:
            yield f"unknown kinds of literal: {', '.join(sorted(unknown))}"
        for name, marker in self.markers.items():
            if name in FINDERS:
                yield f"markers.{name} has the name of a built-in kind"
            if marker.validator and not self.hooks.validator(marker.validator):
                yield f"markers.{name} names the validator {marker.validator}, which is neither built in nor in --hooks"
        for name, check in self.checks.items():
            if check.severity not in ("error", "warning"):
                yield f"checks.{name}.severity is error or warning"
            if not all(isinstance(limit, int | float | None) for limit in (check.at_least, check.at_most)):
                yield f"checks.{name} has a limit that is not a number"
        entries: dict[str, Mapping[str, Any]] = {
            f"{section}.{name}": vars(spec) for section in _SECTIONS for name, spec in getattr(self, section).items()
        }
        for at, (name, rows) in enumerate(self.tables.items()):
            for number, row in enumerate(rows, 1):
                entries[place := f"row {number} of tables.{name}"] = {"words": row.get("words")}
                if "value" not in row or row.keys() - {"type", "words", "value", *list(self.tables)[:at]}:
                    yield f"{place} needs a value, and may test only type, words and the tables above it"
                if row.get("type", self.types[0]) not in self.types:
                    yield f"{place} names the unknown type {row['type']}"
        for place, entry in entries.items():
            if "field" in entry and entry["field"] not in self.fields:
                yield f"{place} names the unknown field {entry['field']}"
            for key in filter(entry.get, _PATTERN_KEYS):
                try:
                    if not re.compile(entry[key]).groups and key == "pattern" and place.startswith("fields."):
                        yield f"the pattern of {place} needs a group around the field"
                except (re.error, TypeError) as error:
                    yield f"the {key} of {place} is not a regular expression: {error}"

    @cached_property
    def types(self) -> list[str]:
        return [name for names in self.paths.values() for name in names]

    @cached_property
    def path_of_type(self) -> list[int]:
        return [path for path, names in enumerate(self.paths.values()) for _ in names]

    @cached_property
    def roles(self) -> list[str | None]:
        """What a literal can be. The first is no field at all."""
        return [None, *(name for name, spec in self.fields.items() if spec.kinds)]

    @cached_property
    def tagged(self) -> list[str]:
        """Tag 0 is outside any field; tag 2i+1 begins field i, and 2i+2 continues it."""
        return [name for name, spec in self.fields.items() if spec.tagged]

    @property
    def labels(self) -> list[object]:
        """The meaning of each of the model's outputs."""
        return [self.paths, self.roles, self.tagged]

    @cached_property
    def slots(self) -> list[str]:
        """The markers whose role the model does not choose. Each fills the field of its own name."""
        return [name for name in self.markers if not any(name in spec.kinds for spec in self.fields.values())]

    @cached_property
    def finders(self) -> dict[str, Finder]:
        """The kinds of literal that become markers: the schema's own, then the built-in ones that some field uses."""
        own = {
            name: partial(custom.find, name, spec.pattern, spec.label, self.hooks.validator(spec.validator))
            for name, spec in self.markers.items()
        }
        used = {kind for spec in self.fields.values() for kind in spec.kinds}
        return {**own, **{kind: find for kind, find in FINDERS.items() if kind in used}}

    @cached_property
    def roles_of_kind(self) -> dict[str, list[int]]:
        def allows(role: str | None, kind: str) -> bool:
            return kind in self.fields[role].kinds if role else kind not in self.always_fields

        return {kind: [at for at, role in enumerate(self.roles) if allows(role, kind)] or [0] for kind in self.finders}
