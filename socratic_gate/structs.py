"""Typed records that cost nothing to import, the codec that caches them, and values that are worked out once.

Importing `dataclasses` would add a tenth to a commit's wait.
"""

from __future__ import annotations

import json
from collections import namedtuple
from collections.abc import Callable, Hashable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, dataclass_transform

T = TypeVar("T")

_PACKAGE = "socratic_gate."
_TAG = "@"


class lazy(Generic[T]):
    """`functools.cached_property` without its lock, which costs more than most facts do. It can be set."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute
        self.name = compute.__name__
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        value = instance.__dict__[self.name] = self.compute(instance)
        return value


class Memo(dict[Hashable, Any]):
    """Values that are worked out once. A key stands for one kind of value, and holds all that the value depends on."""

    __slots__ = ()

    def once(self, key: Hashable, work_out: Callable[[], T]) -> T:
        value: T | None = self.recall(key)
        if value is None:
            self.remember(key, value := work_out())
        return value

    def recall(self, key: Hashable) -> Any:
        return self.get(key)

    def remember(self, key: Hashable, value: object) -> None:
        self[key] = value


class RecentMemo(Memo):
    """Keeps the last `limit` values that were used, and at most as many again."""

    __slots__ = ("_limit", "_older")

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._older: dict[Hashable, object] = {}

    def recall(self, key: Hashable) -> Any:
        if key in self._older:
            self.remember(key, self._older.pop(key))
        return self.get(key)

    def remember(self, key: Hashable, value: object) -> None:
        if len(self) >= self._limit:
            self._older = dict(self)
            self.clear()
        self[key] = value


@dataclass_transform(eq_default=False, frozen_default=True)
class Struct:
    """Declared like a frozen dataclass. It is mypy that checks the arguments, and that nothing is assigned later."""

    field_names: ClassVar[tuple[str, ...]] = ()
    _positional: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, kw_only: bool = False) -> None:
        declared = [name for name, kind in cls.__annotations__.items() if "ClassVar" not in str(kind)]
        added = tuple(name for name in declared if name not in cls.field_names)
        cls.field_names += added
        if not kw_only:
            cls._positional += added
        type.__setattr__(cls, "__match_args__", cls._positional)

    def __init__(self, *values: object, **named: object) -> None:
        self.__dict__.update(zip(self._positional, values, strict=False), **named)

    def given(self) -> dict[str, object]:
        """The fields that were not left to their defaults."""
        return {name: self.__dict__[name] for name in self.field_names if name in self.__dict__}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.given().items())})"


S = TypeVar("S", bound=Struct)


def replace(struct: S, **changes: object) -> S:
    """A copy with other values for some fields."""
    assert all(name in struct.field_names for name in changes), f"{type(struct).__name__} lacks one of {changes}"
    return type(struct)(**{**struct.given(), **changes})


class _TupleMaker(type):
    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> Any:
        if not bases:
            return super().__new__(cls, name, bases, body)
        fields = body["__annotations__"]
        made = namedtuple(name, fields, defaults=[body[each] for each in fields if each in body])  # type: ignore[misc]
        for key in body.keys() - fields.keys():
            setattr(made, key, body[key])
        return made


if TYPE_CHECKING:
    from typing import NamedTuple as NamedTuple
else:
    # `typing`'s own compiles the text of each field's type, which in all would add a tenth to a commit's wait.
    NamedTuple = _TupleMaker("NamedTuple", (), {})


class Span(Struct):
    """Where something starts, and where it ends. Lines and columns count from 1."""

    line: int
    column: int
    end_line: int
    end_column: int


NOWHERE = Span(1, 1, 1, 1)


class Packed(Generic[T]):
    """A part that stays encoded until it is used. Most rules of a large policy never apply to a change."""

    encoded = ""

    def __init__(self, value: T) -> None:
        self.__dict__["value"] = value

    @lazy
    def value(self) -> T:
        value: T = decode(self.encoded)
        return value


def encode(value: object) -> str:
    """Structs, tuples, sets of names and JSON's own values, nested in any way."""
    return json.dumps(_plain(value), separators=(",", ":"), check_circular=False)


def decode(text: str | bytes) -> Any:
    return json.loads(text, object_hook=_restored)


def _plain(value: object) -> object:
    if isinstance(value, Struct):
        return {_TAG: _name_of(value), **{name: _plain(item) for name, item in value.given().items()}}
    if isinstance(value, tuple):
        kind = None if type(value) is tuple else _name_of(value)
        return {_TAG: "tuple", "kind": kind, "of": [_plain(item) for item in value]}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        # As pairs, so that a user's own key is never taken for a tag.
        return {_TAG: "mapping", "of": [[key, _plain(item)] for key, item in value.items()]}
    if isinstance(value, frozenset):
        return {_TAG: "set", "of": sorted(value)}
    if isinstance(value, Packed):
        return {_TAG: "packed", "of": encode(value.value)}
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"a {type(value).__name__} would not come back from the cache as it went in")


def _restored(fields: dict[str, Any]) -> object:
    tag = fields.pop(_TAG)
    if tag == "mapping":
        return dict(fields["of"])
    if tag == "set":
        return frozenset(fields["of"])
    if tag == "tuple":
        return tuple.__new__(_class_named(fields["kind"], tuple) if fields["kind"] else tuple, fields["of"])
    if tag == "packed":
        packed: Packed[object] = object.__new__(Packed)
        packed.encoded = fields["of"]
        return packed
    struct = object.__new__(_class_named(tag, Struct))
    struct.__dict__ = fields
    return struct


def _name_of(value: object) -> str:
    return f"{type(value).__module__.removeprefix(_PACKAGE)}.{type(value).__name__}"


@cache
def _class_named(tag: str, base: type) -> type[Any]:
    module, _, name = tag.rpartition(".")
    found = getattr(import_module(_PACKAGE + module), name)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise ValueError(f"{tag} is not a {base.__name__.lower()}")
    return found
