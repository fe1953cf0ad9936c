"""Values from data. They are Python's own types with an address, and a mapping makes its members on demand."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from socratic_gate.evidence.data.addresses import Address, Steps, Unplaced, dotted
from socratic_gate.evidence.facts import WORDS_FOR_NO, Datum, Excerpt, ValueKind
from socratic_gate.evidence.unknown import Unknown, UnknownKind
from socratic_gate.structs import lazy
from socratic_gate.syntax.data.bare import (
    REPEATED,
    UNEVALUATED,
    Marked,
    children,
    may_be_same,
    ordinary,
    structure,
    unmarked,
)

if TYPE_CHECKING:
    from _collections_abc import dict_items, dict_keys, dict_values

_SHOWN_MEMBERS = 20
_SHOWN_LEVELS = 3
_SHOWN_CHARACTERS = 200


class DataValue(Datum):
    # The same value with no places, as `syntax.data.bare` has it.
    bare: object
    address: Address

    @property
    def tag(self) -> str:
        return self.bare.tag if isinstance(self.bare, Marked) else ""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.bare.labels if isinstance(self.bare, Marked) else ()

    @property
    def identity(self) -> Hashable:
        return self.address.identity

    @property
    def structure(self) -> Hashable:
        if self.address.origin.parsed.is_hcl:
            self.refuse_unknowns()
        return structure(self.bare)

    def equals(self, other: Datum) -> bool:
        assert isinstance(other, DataValue)
        may_repeat = self.address.origin.parsed.may_repeat or other.address.origin.parsed.may_repeat
        if may_repeat and may_be_same(self.bare, other.bare):
            self.refuse_unknowns()
            other.refuse_unknowns()
        return self.structure == other.structure

    @property
    def name(self) -> str:
        return dotted(self.address.steps[1:]) or self.address.origin.label

    @property
    def route(self) -> tuple[Excerpt, Steps]:
        return self.address.origin.text, self.address.steps[1:]

    def address_of(self, key: str | int) -> Address:
        return self.address.below(key)

    def place(self, key: str | int | None = None) -> Excerpt | None:
        return self.address.place() if key is None else None

    def unknown(self, kind: UnknownKind, says: str, remedy: str = "") -> Unknown:
        return self.address.unknown(kind, says, remedy)

    def member(self, key: str | int) -> object:
        raise self.unknown("invalid", f"is {self.kind}, which has no field {key}", "ask kind() before the field")

    def to_json(self, whole: bool) -> object:
        return _shown(self.bare, None if whole else _SHOWN_LEVELS)

    def ordinary(self) -> object:
        """As Python's own types, exactly."""
        self.refuse_unknowns()
        return ordinary(self.bare)

    def refuse_unknowns(self) -> None:
        if self.address.origin.parsed.may_repeat:
            for _ in self.walk():
                pass

    def walk(self) -> Iterator[tuple[Steps, object]]:
        """All that it holds at any depth, as bare values with the steps to each, in the order of the file."""
        waiting: list[tuple[Steps, Iterator[tuple[str | int, object]]]] = [((), iter(children(unmarked(self.bare))))]
        while waiting:
            above, members = waiting[-1]
            for key, bare in members:
                steps = (*above, key)
                if bare is REPEATED:
                    raise self.address_at(steps).repeated()
                if unmarked(bare) is UNEVALUATED:
                    raise _unevaluated(self.address_at(steps))
                yield steps, bare
                if type(bare) is not str and (inner := children(unmarked(bare))):
                    waiting.append((steps, iter(inner)))
                    break
            else:
                waiting.pop()

    def address_at(self, steps: Sequence[str | int]) -> Address:
        return self.address_of(steps[0]).below(*steps[1:]) if steps else self.address


class Text(Unplaced, DataValue):
    kind = ValueKind.TEXT

    @lazy
    def _found(self) -> Excerpt:
        return self.address.origin.scalar(self.address.node())

    @property
    def identity(self) -> Hashable:
        return self.address.identity

    @property
    def written(self) -> str:
        return self

    @property
    def says_no(self) -> bool:
        return self.lower() in WORDS_FOR_NO and not self.address.is_key


class _Spelt(DataValue):
    @property
    def written(self) -> str:
        bare = self.bare
        return Unplaced.standing_for((isinstance(bare, Marked) and bare.written) or repr(self), self.address)


class Integer(int, _Spelt):
    kind = ValueKind.NUMBER


class Real(float, _Spelt):
    kind = ValueKind.NUMBER


class HclExpression(_Spelt):
    """It is of no type that the language works with, so whatever is asked of it ends in `unknown`."""

    kind = ValueKind.EXPRESSION

    def unknown(self, kind: UnknownKind, says: str, remedy: str = "") -> Unknown:
        return _unevaluated(self.address)

    def refuse_unknowns(self) -> None:
        raise _unevaluated(self.address)


def _unevaluated(address: Address) -> Unknown:
    remedy = 'write a literal value, or have the rule ask whether its kind() is "expression"'
    unknown = address.unknown("invalid", "is an expression, which the gate does not evaluate", remedy)
    unknown.unread = address.node().text
    return unknown


class Container(DataValue):
    # For one that is put together from values that stand apart: the address of each member.
    addresses: dict[str | int, Address] | None = None

    @property
    def identity(self) -> Hashable:
        if self.addresses is None:
            return self.address.identity
        return tuple(address.identity for address in self.addresses.values())

    def address_of(self, key: str | int) -> Address:
        return self.address.below(key) if self.addresses is None else self.addresses[key]

    def nested(self, key: str) -> List:
        """What is under a key at any depth. It is kept, since many rules ask for the same."""
        if key not in self._nested:
            self.refuse_unknowns()
            found: list[tuple[object, Address]] = []
            null = None
            for steps, bare in _under(key, unmarked(self.bare), (), []):
                address, inner = self.address_at(steps), unmarked(bare)
                if isinstance(inner, list):
                    found += [(item, address.below(index)) for index, item in enumerate(inner)]
                elif inner is not None:
                    found.append((bare, address))
                else:
                    null = null or address
            self._nested[key] = made = gathered(found, self.address)
            if null and not found:
                made.address, made.is_empty_key = null, True
        return self._nested[key]

    @lazy
    def _nested(self) -> dict[str, List]:
        return {}

    def spelling_of(self, key: str | int) -> str | None:
        members = unmarked(self.bare)
        assert isinstance(members, dict | list)
        bare = members[key] if isinstance(members, dict) else members[int(key)]
        return bare.written if isinstance(bare, Marked) and bare.written else None

    def _present(self, key: str | int, value: object) -> object:
        if value is None:
            raise self.address_of(key).unknown("absent", "is null")
        return value


class List(list[object], Container):
    kind = ValueKind.LIST
    is_empty_key = False

    def place(self, key: str | int | None = None) -> Excerpt | None:
        if key is None:
            return (self.addresses[0] if self.addresses else self.address).place()
        is_there = isinstance(key, int) and -len(self) <= key < len(self)
        return self.address_of(int(key) % len(self)).place() if is_there else None

    def member(self, key: str | int) -> object:
        if isinstance(key, str):
            return super().member(key)
        if not -len(self) <= key < len(self):
            raise self.unknown("absent", f"has no item {key}")
        return self._present(key % len(self), self[key])


class DataMapping(dict[str, object], Container):
    """What it stores as a dict is bare, and every way of reading gives values. A repeated key raises Unknown."""

    kind = ValueKind.MAPPING
    _members: dict[str, object]
    _made: dict[str, object]

    def __getitem__(self, key: str) -> object:
        if key not in self._made:
            self._made[key] = wrap(self._members[key], self.address_of(str(key)))
        return self._made[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, dict) and len(other) == len(self) and ordinary(self.bare) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def get(self, key: str, default: object = None, /) -> object:
        return self[key] if key in self._members else default

    def keys(self) -> dict_keys[str, object]:
        return dict.fromkeys(self._keys, object()).keys()

    def values(self) -> dict_values[str, object]:
        return self.copy().values()

    def items(self) -> dict_items[str, object]:
        return self.copy().items()

    def copy(self) -> dict[str, object]:
        return {key: self[key] for key in self._keys}

    @lazy
    def _keys(self) -> list[str]:
        if self.addresses:
            return list(self._members)
        return [_text(key, self.address_of(key).of_key()) for key in self._members]

    def place(self, key: str | int | None = None) -> Excerpt | None:
        if key is None:
            return self.address.place()
        return self.address_of(key).place() if key in self._members else None

    def member(self, key: str | int) -> object:
        if not isinstance(key, str) or key not in self._members:
            dynamic = children(self._members.get("dynamic"))
            if any(isinstance(block, Marked) and block.labels == (key,) for _, block in dynamic):
                raise self.unknown("invalid", f"has {key} as a dynamic block", "have the rule list it with blocks()")
            raise self.unknown("absent", f"has no {key}")
        return self._present(key, self[key])

    @property
    def is_empty_key(self) -> bool:
        return not self and isinstance(self.address.steps[-1], str)

    def has_empty_key(self, key: str) -> bool:
        return self.addresses is None and key in self._members and unmarked(self._members[key]) in (None, {})

    def pairs(self) -> list[object]:
        """A mapping of `key` and `value` for each member."""
        pairs: list[object] = []
        for key, bare in self._members.items():
            address = self.address_of(key)
            pair = {"key": key, "value": bare}
            pairs.append(_mapping(pair, address.of_key(), {"key": address.of_key(), "value": address}))
        return pairs


def wrap(bare: object, address: Address) -> object:
    """The value for a bare one. A boolean and null stay as they are."""
    value = unmarked(bare)
    made: DataValue
    if isinstance(value, str):
        made = _text(value, address)
    elif isinstance(value, dict):
        made = _mapping(value, address)
    elif isinstance(value, list):
        made = List([wrap(item, address.below(index)) for index, item in enumerate(value)])
    elif value is REPEATED:
        raise address.repeated()
    elif value is UNEVALUATED:
        made = HclExpression()
    elif isinstance(value, bool) or not isinstance(value, int | float):
        return value
    else:
        made = Integer(value) if isinstance(value, int) else Real(value)
    made.bare, made.address = bare, address
    return made


def gathered(found: list[tuple[object, Address]], within: Address) -> List:
    """A list of bare values from several places."""
    made = List([wrap(bare, address) for bare, address in found])
    made.bare, made.address = [bare for bare, _ in found], within
    made.addresses = {index: address for index, (_, address) in enumerate(found)}
    return made


def _under(key: str, holder: object, above: Steps, found: list[tuple[Steps, object]]) -> list[tuple[Steps, object]]:
    for name, bare in children(holder):
        if name == key:
            found.append(((*above, name), bare))
        if type(bare) is not str and isinstance(inner := unmarked(bare), dict | list):
            _under(key, inner, (*above, name), found)
    return found


def _text(text: str, address: Address) -> Text:
    made, source = Text(text), address.origin.text
    made.bare, made.address = text, address
    made.path, made.is_old, made.message = source.path, source.is_old, source.message
    return made


def _mapping(
    members: dict[str, object], address: Address, addresses: dict[str | int, Address] | None = None
) -> DataMapping:
    made = DataMapping(members)
    made.bare, made.address, made.addresses = members, address, addresses
    made._members, made._made = members, {}
    return made


def _shown(bare: object, levels: int | None) -> object:
    """As JSON can hold it. With `levels`, it is cut short."""
    value = bare.written if isinstance(bare, Marked) and bare.value is UNEVALUATED else unmarked(bare)
    if isinstance(value, str):
        is_cut = levels is not None and len(value) > _SHOWN_CHARACTERS
        return value[: _SHOWN_CHARACTERS - 3] + "..." if is_cut else value
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value)
    if not isinstance(value, dict | list):
        return "(given twice)" if value is REPEATED else value
    most = None if levels is None else _SHOWN_MEMBERS if levels else 0
    shown = {key: _shown(each, levels and levels - 1) for key, each in islice(children(value), most)}
    if more := len(value) - len(shown):
        shown["..."] = f"{more:,} more" if isinstance(value, dict) else f"... and {more:,} more"
    return shown if isinstance(value, dict) else list(shown.values())
