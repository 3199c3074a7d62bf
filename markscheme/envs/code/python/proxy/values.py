"""The standard types that cross as data, and how each is taken apart and rebuilt.

Types go by name, so that none is imported before it is needed. The receiver builds only what is
listed here.
"""

import importlib
import re
import sys
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from markscheme.envs.code.python.syntax import MODULE

Parts = Callable[[Any], Iterable[Any]]
OWN_MODULES = ("__main__", MODULE)
"""Where the tests' and the program's own classes are."""


def _fields(*names: str) -> Parts:
    return lambda value: [getattr(value, name) for name in names]


def _pairs(items: Sequence[Any]) -> Iterable[tuple[Any, Any]]:
    return zip(items[::2], items[1::2], strict=True)


_DAY = ("year", "month", "day")
_TIME = ("hour", "minute", "second", "microsecond", "tzinfo")

IMMUTABLE: dict[str, Parts] = {
    # Decimal text is slow, and limited in length.
    "builtins.int": lambda value: (hex(int.__index__(value)), 16),
    "builtins.float": lambda value: (float.__float__(value),),
    "builtins.complex": _fields("real", "imag"),
    "builtins.str": lambda value: (str.__str__(value),),
    "builtins.bytes": lambda value: (bytes.decode(value, "latin-1"), "latin-1"),
    "builtins.tuple": tuple.__iter__,
    "builtins.frozenset": frozenset.__iter__,
    "builtins.range": _fields("start", "stop", "step"),
    "builtins.slice": _fields("start", "stop", "step"),
    "builtins.dict_keys": iter,
    "builtins.dict_values": iter,
    "builtins.dict_items": iter,
    "decimal.Decimal": lambda value: (str(value),),
    "fractions.Fraction": _fields("numerator", "denominator"),
    "datetime.date": _fields(*_DAY),
    "datetime.time": _fields(*_TIME),
    "datetime.datetime": _fields(*_DAY, *_TIME),
    "datetime.timedelta": _fields("days", "seconds", "microseconds"),
    "datetime.timezone": lambda value: value.__getinitargs__(),
    "zoneinfo.ZoneInfo": _fields("key"),
    "pathlib.PurePosixPath": lambda value: (str(value),),
    "pathlib.PosixPath": lambda value: (str(value),),
    "re.Pattern": _fields("pattern", "flags"),
    "uuid.UUID": _fields("hex"),
}
"""The arguments that build each type again."""

_BUILDERS: dict[str, Callable[[Sequence[Any]], Any]] = {
    "builtins.dict_keys": lambda keys: dict.fromkeys(keys).keys(),
    "builtins.dict_values": lambda values: dict(enumerate(values)).values(),
    "builtins.dict_items": lambda items: dict(items).items(),
    "re.Pattern": lambda parts: re.compile(*parts),
}
"""For the types that can't be called."""


class Mutable(NamedTuple):
    """A container. It is made empty and filled later, so it can hold itself and change in place."""

    read: Parts
    write: Callable[[Any, list[Any]], object]
    empty: Parts = lambda _: ()
    """The arguments that build an empty one like it."""


def _collection(base: Any, add: str, empty: Parts = lambda _: ()) -> Mutable:
    def write(container: Any, items: list[Any]) -> None:
        base.clear(container)
        getattr(base, add)(container, items)

    return Mutable(base.__iter__, write, empty)


def _mapping(base: Any, empty: Parts = lambda _: ()) -> Mutable:
    def write(container: Any, items: list[Any]) -> None:
        base.clear(container)
        for key, value in _pairs(items):
            base.__setitem__(container, key, value)

    return Mutable(lambda container: chain.from_iterable(base.items(container)), write, empty)


def _write_array(array: Any, items: list[Any]) -> None:
    array[:] = type(array)(array.typecode, items)


def _write_ndarray(array: Any, items: list[Any]) -> None:
    if array.dtype.hasobject:
        for index, item in enumerate(items):
            array.flat[index] = item
    else:
        array.flat = items


MUTABLE: dict[str, Mutable] = {
    "builtins.list": _collection(list, "extend"),
    "builtins.set": _collection(set, "update"),
    "builtins.bytearray": _collection(bytearray, "extend"),
    "builtins.dict": _mapping(dict),
    "collections.deque": _collection(deque, "extend", lambda value: ((), value.maxlen)),
    "collections.Counter": _mapping(dict),
    "collections.OrderedDict": _mapping(OrderedDict),
    "collections.defaultdict": _mapping(dict, _fields("default_factory")),
    "array.array": Mutable(iter, _write_array, _fields("typecode")),
    "numpy.ndarray": Mutable(
        lambda array: sys.modules["numpy"].asarray(array).ravel().tolist(),
        _write_ndarray,
        lambda array: (array.shape, array.dtype.str),
    ),
}
_NAMED_ONLY = ("builtins.bool", "builtins.object")


def name_of(kind: type) -> str:
    """Its name in the tables above. An `OrderedDict`'s views count as a dictionary's."""
    package, _, _ = str(kind.__module__).partition(".")
    return f"{package}.{kind.__name__.replace('odict_', 'dict_')}"


def is_standard(name: str) -> bool:
    """Whether the other side knows a class by this name."""
    return (name in IMMUTABLE or name in MUTABLE or name in _NAMED_ONLY) and name not in _BUILDERS


def standard_class(name: str) -> Any:
    """The class of this name, which may have come from the other side."""
    if not is_standard(name):
        raise ValueError(f"{name} is not a standard type")
    module, _, attribute = name.partition(".")
    return getattr(importlib.import_module(module), attribute)


def base_of(kind: type) -> str | None:
    """The standard type whose data an instance of this class holds."""
    for name in map(name_of, kind.__mro__):
        if name in IMMUTABLE or name in MUTABLE:
            return name
    return None


def can_be_extended(name: str) -> bool:
    """Whether a subclass's instance keeps its methods. If not, it crosses as its base's data."""
    return name.startswith(("builtins.", "collections.")) and name not in _BUILDERS


def build(name: str, parts: Sequence[Any], subclass: type | None = None) -> Any:
    """A value of a standard type, or of a stand-in class that extends one."""
    if name in _BUILDERS:
        return _BUILDERS[name](parts)
    if name == "numpy.ndarray":
        shape, dtype = parts
        return importlib.import_module("numpy").zeros(shape, dtype)
    base = standard_class(name)
    if base in (tuple, frozenset):
        parts = [parts]
    if subclass is None:
        return base(*parts)
    value = base.__new__(subclass, *parts)
    if name in MUTABLE:
        base.__init__(value, *parts)
    return value


def as_number(value: Any) -> Any:
    """The plain equivalent of a library's scalar, such as NumPy's, or else the value itself."""
    numpy = sys.modules.get("numpy")
    numbers = sys.modules.get("numbers")
    if numpy and isinstance(value, numpy.generic):
        return float(value) if isinstance(value, numpy.floating) else value.item()
    if numbers and type(value).__module__ not in (*OWN_MODULES, "fractions"):
        if isinstance(value, numbers.Integral):
            return int(value)
        if isinstance(value, numbers.Rational):
            return build("fractions.Fraction", (int(value.numerator), int(value.denominator)))
        if isinstance(value, numbers.Real):
            return float(value)
    return value
