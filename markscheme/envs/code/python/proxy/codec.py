"""Values as JSON between two processes, of which neither trusts the other.

Standard values are copied. Containers are copied and numbered, and later changes follow them. Any
other object stays with its owner, who lends it: the other side gets a stand-in.

    3, "a", None      3, "a", null
    (1, 2)            ["tuple", 1, 2]
    Fraction(1, 2)    ["value", "fractions.Fraction", 1, 2]
    [1, 2]            ["shared", 7], with its contents sent beside it whenever they have changed
    Node()            ["object", 4, ["class", 5]], and ["yours", 4] when it is sent back
"""

import itertools
import json
import sys
import types
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from markscheme.envs.code.python.proxy import stand_ins, values

if TYPE_CHECKING:
    from markscheme.envs.code.python.proxy.endpoint import Endpoint

_SCALARS = frozenset({type(None), bool, float, str})
_SMALL = 1 << 64
_CONSTANTS = {"NotImplemented": NotImplemented, "Ellipsis": Ellipsis, "NoneType": type(None)}
_CONSTANT_NAMES = {id(value): name for name, value in _CONSTANTS.items()}
# Looking for changes takes time at every call, so only so much is followed between calls.
_FOLLOWED_ITEMS = 2500
_ITEMS_PER_CONTAINER = 20  # what a container itself counts as
_FOLLOWED_WITHIN_CALL = 8
_LARGEST_WITHIN_CALL = 250
_dumps = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


class _News(NamedTuple):
    """What the other side must learn before it can read a message."""

    classes: list[Any]
    containers: list[Any]
    """Those that are new, each with its number and still empty."""
    contents: list[Any]
    """What is now in those that are new or have changed."""


@dataclass
class _Shared:
    """A container of which both sides have a copy."""

    container: Any
    kind: values.Mutable
    agreed: list[Any] | None = None
    """The encoded contents that both sides last had."""

    @property
    def size(self) -> int:
        return len(self.agreed or ())


class _Table:
    """Objects by number, and numbers by identity."""

    def __init__(self) -> None:
        self.objects: dict[int, Any] = {}
        self.numbers: dict[int, int] = {}

    def add(self, number: int, value: Any) -> None:
        self.objects[number] = value
        self.numbers[id(value)] = number


class Codec:
    """One side's record of what has crossed. The side that `leads` decides what is forgotten."""

    def __init__(self, endpoint: "Endpoint", leads: bool) -> None:
        self._endpoint = endpoint
        self._leads = leads
        self._lent = _Table()
        self._borrowed = _Table()
        self._shared: dict[int, _Shared] = {}  # the most recently used last
        self._shared_numbers: dict[int, int] = {}
        self._unused_numbers = itertools.count(int(leads), 2)  # odd on one side, even on the other
        self._news = _News([], [], [])
        self._met: list[int] = []  # containers seen while encoding, and still to be looked into
        self._loading = 0

    def is_borrowed(self, value: object) -> bool:
        """Whether it is a stand-in for something of the other side's."""
        return id(value) in self._borrowed.numbers

    def is_lent(self, value: object) -> bool:
        """Whether the other side has a stand-in for it."""
        return id(value) in self._lent.numbers

    def dump(self, items: Iterable[Any], outermost: bool) -> bytes:
        """An outermost message carries every change, and a nested one only the latest few."""
        self._met = []
        outermost = outermost and not self._loading
        stale = self._stale() if outermost and self._leads else set()
        body = self._encode_all(items)

        # First the containers that this message passes, then those that earlier ones did.
        done: set[int] = set()
        while self._met:
            self._report_changes(self._met.pop(), done)
        passed = set(done)
        watched = list(self._shared) if outermost else self._latest()
        while watched:
            self._report_changes(watched.pop(), done)
            watched += [number for number in self._met if self._shared[number].agreed is None]
            self._met = []

        stale = self._with_holders(stale - passed, passed)
        self._forget(stale)
        news = self._news
        self._news = _News([], [], [])
        return _dumps([*news, body, list(stale)]).encode(errors="surrogatepass")

    def load(self, message: bytes) -> list[Any]:
        """The items of a message, once the changes that it carries have been made here."""
        text = message.decode(errors="surrogatepass")
        classes, containers, contents, body, stale = json.loads(text)
        # Hashing a key may send a message, which must not report a half-filled container.
        self._loading += 1
        try:
            for number, module, name, bases, methods in classes:
                parents = self._decode_all(bases)
                kind = stand_ins.stand_in_class(self._endpoint, module, name, parents, methods)
                self._borrowed.add(number, kind)
            for number, empty in containers:
                self._follow(number, self._decode(empty))
            for number, items in contents:
                shared = self._shared[number]
                shared.kind.write(shared.container, self._decode_all(items))
                shared.agreed = items
            items = self._decode_all(body)
        finally:
            self._loading -= 1
        if not self._leads:
            self._forget(stale)
        return items

    def _encode_all(self, items: Iterable[Any]) -> list[Any]:
        items = list(items)
        kinds = set(map(type, items))
        # Most long lists are already JSON, which is quick to see.
        if kinds <= _SCALARS or (kinds == {int} and min(items) > -_SMALL and max(items) < _SMALL):
            return items
        return [self._encode(item) for item in items]

    def _encode(self, value: Any) -> Any:
        kind = type(value)
        if kind in _SCALARS or (kind is int and -_SMALL < value < _SMALL):
            return value
        if kind is tuple:
            return ["tuple", *self._encode_all(value)]
        if id(value) in _CONSTANT_NAMES:
            return ["constant", _CONSTANT_NAMES[id(value)]]
        if isinstance(value, type):
            return self._encode_class(value)
        base = values.base_of(kind)
        if base in values.MUTABLE:
            return self._encode_container(value, base)
        if not self.is_borrowed(value):
            plain = values.as_number(value)
            if plain is not value:
                return self._encode(plain)
        parts = values.IMMUTABLE[base](value) if base else ()
        return self._encode_object(value, base, parts)

    def _encode_container(self, container: Any, base: str) -> list[Any]:
        if id(container) not in self._shared_numbers:
            empty = self._encode_object(container, base, values.MUTABLE[base].empty(container))
            number = next(self._unused_numbers)
            self._follow(number, container)
            self._news.containers.append([number, empty])
        number = self._shared_numbers[id(container)]
        self._met.append(number)
        return ["shared", number]

    def _encode_object(self, value: Any, base: str | None, parts: Iterable[Any]) -> list[Any]:
        if self.is_borrowed(value):
            return ["yours", self._borrowed.numbers[id(value)]]
        if base and (base == values.name_of(type(value)) or not values.can_be_extended(base)):
            return ["value", base, *self._encode_all(parts)]
        if isinstance(value, types.TracebackType):
            return ["constant", None]
        if isinstance(value, BaseException):
            parts = value.args
        number = self._lend(value)
        return ["object", number, self._encode_class(type(value)), *self._encode_all(parts)]

    def _encode_class(self, kind: type) -> list[Any]:
        if self.is_borrowed(kind):
            return ["yours", self._borrowed.numbers[id(kind)]]
        if values.is_standard(values.name_of(kind)):
            return ["standard", values.name_of(kind)]
        if not self.is_lent(kind):
            bases = self._encode_all(base for base in kind.__bases__ if base is not object)
            description = [str(kind.__module__), kind.__name__, bases, stand_ins.methods_of(kind)]
            self._news.classes.append([self._lend(kind), *description])
        return ["class", self._lend(kind)]

    def _lend(self, value: Any) -> int:
        if not self.is_lent(value):
            self._endpoint.check_loan(value)
            self._lent.add(len(self._lent.objects), value)
        return self._lent.numbers[id(value)]

    def _decode_all(self, nodes: list[Any]) -> list[Any]:
        if not {list, dict} & set(map(type, nodes)):
            return nodes
        return [self._decode(node) if isinstance(node, list | dict) else node for node in nodes]

    def _decode(self, node: Any) -> Any:
        match node:
            case ["tuple", *items]:
                return tuple(self._decode_all(items))
            case ["shared", number]:
                self._shared[number] = self._shared.pop(number)  # now the most recently used
                return self._shared[number].container
            case ["yours", number]:
                return self._lent.objects[number]
            case ["value", base, *parts]:
                return values.build(base, self._decode_all(parts))
            case ["object", number, kind, *parts]:
                if number not in self._borrowed.objects:
                    kind = self._decode(kind)
                    stand_in = stand_ins.stand_in(self._endpoint, kind, self._decode_all(parts))
                    self._borrowed.add(number, stand_in)
                return self._borrowed.objects[number]
            case ["class", number]:
                return self._borrowed.objects[number]
            case ["standard", name]:
                return values.standard_class(name)
            case ["constant", name]:
                return _CONSTANTS.get(name)
        raise ValueError("not an encoded value")

    def _follow(self, number: int, container: Any) -> None:
        if number in self._shared:
            raise ValueError("a container's number was used twice")
        base = values.base_of(type(container))
        self._shared[number] = _Shared(container, values.MUTABLE[base or ""])
        self._shared_numbers[id(container)] = number

    def _report_changes(self, number: int, done: set[int]) -> None:
        if number in done:
            return
        done.add(number)
        shared = self._shared[number]
        items = self._encode_all(shared.kind.read(shared.container))
        # The types count too, since 1 == 1.0.
        if items != shared.agreed or list(map(type, items)) != list(map(type, shared.agreed)):
            shared.agreed = items
            self._news.contents.append([number, items])

    def _latest(self) -> list[int]:
        """The few small containers that are followed within a call."""
        if self._loading:
            return []
        latest = itertools.islice(reversed(self._shared.items()), _FOLLOWED_WITHIN_CALL)
        return [number for number, shared in latest if shared.size < _LARGEST_WITHIN_CALL]

    def _stale(self) -> set[int]:
        """What to stop following: what the tests have let go of, and any past the allowance."""
        stale = set()
        allowance = _FOLLOWED_ITEMS
        for number, shared in reversed(self._shared.items()):
            cost = _ITEMS_PER_CONTAINER + shared.size
            is_held = sys.getrefcount(shared.container) > 2  # beside ours, and the argument's
            if cost > allowance or not is_held:
                stale.add(number)
            else:
                allowance -= cost
        return stale

    def _with_holders(self, stale: set[int], passed: set[int]) -> set[int]:
        """A container goes with its members, which would otherwise be sent again as copies."""
        while stale:
            holders = {
                number
                for number in self._shared.keys() - stale - passed
                if not stale.isdisjoint(_members(self._shared[number].agreed or ()))
            }
            if not holders:
                break
            stale |= holders
        return stale

    def _forget(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            shared = self._shared.pop(number)
            self._shared_numbers.pop(id(shared.container), None)


def _members(nodes: Iterable[Any]) -> Iterator[int]:
    """The numbers of the containers among these encoded values, and inside their tuples."""
    for node in nodes:
        if type(node) is not list:
            continue
        if node[0] == "shared":
            yield from node[1:]
        else:
            yield from _members(node)
