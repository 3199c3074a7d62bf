"""Stand-ins for the other process's objects and classes."""

import sys
import types
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any, cast

from markscheme.envs.code.python.proxy import values

if TYPE_CHECKING:
    from markscheme.envs.code.python.proxy.endpoint import Endpoint


def _special(names: str) -> frozenset[str]:
    return frozenset(f"__{name}__" for name in names.split())


def operators(names: str) -> frozenset[str]:
    """For "add": `__add__`, `__radd__` and `__iadd__`."""
    return frozenset(f"__{side}{name}__" for name in names.split() for side in ("", "r", "i"))


ARITHMETIC = operators(
    "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
)
ORDERING = _special("lt le gt ge")
EQUALITY = _special("eq ne")
SPECIAL = (
    _special("call iter next reversed len getitem setitem delitem contains enter exit")
    | _special("bool hash str repr format bytes fspath")
    | _special("int float complex index round trunc floor ceil abs neg pos invert")
    | {"send", "throw"}
    | ARITHMETIC
    | ORDERING
    | EQUALITY
)
"""The methods that a stand-in can pass on by name."""
_LABELS = _special("name qualname doc wrapped")
"""The only special attributes that are passed on. Others, like NumPy's, can hold raw addresses."""
_SET_ON_RAISING = _special("traceback cause context suppress_context notes")


class StandInClass(type):
    """The type of each class that stands in for one of the other process's."""

    _endpoint_: "Endpoint"

    def __call__(cls, /, *arguments: Any, **keywords: Any) -> Any:
        if not cls._endpoint_.codec.is_borrowed(cls):
            raise TypeError(
                f"{cls.__name__} extends a class from the other side of the sandbox, "
                "which can't be done"
            )
        return cls._endpoint_.ask("__call__", cls, arguments, tuple(keywords.items()))

    def __getattr__(cls, name: str) -> Any:
        return _get(cls, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        if name in ORDERING:  # as in `ListNode.__lt__ = …`, for a heap on this side
            super().__setattr__(name, value)
        else:
            cls._endpoint_.ask("set", cls, name, value)

    def __iter__(cls) -> Any:
        return cls._endpoint_.ask("__iter__", cls)

    def __len__(cls) -> Any:
        return cls._endpoint_.ask("__len__", cls)

    def __getitem__(cls, key: Any) -> Any:
        return cls._endpoint_.ask("__getitem__", cls, key)

    def __bool__(cls) -> bool:
        return True


def methods_of(kind: type) -> list[str]:
    """What its stand-in must pass on: special methods, and any that replace a standard base's."""
    base = values.base_of(kind)
    of_base = dir(values.standard_class(base)) if base and values.is_standard(base) else ()
    replaceable = {name for name in of_base if not name.startswith("_")}
    own = [name for name, value in vars(kind).items() if value is not None]
    return [name for name in own if name in SPECIAL or name in replaceable]


def stand_in_class(
    endpoint: "Endpoint", module: str, name: str, bases: list[type], methods: list[str]
) -> type:
    """The stand-in for a class, or the class itself if it is an exception that both sides have."""
    known = None if module in values.OWN_MODULES else vars(sys.modules.get(module, sys)).get(name)
    if isinstance(known, type) and issubclass(known, BaseException) and endpoint.may_raise(known):
        return known

    namespace: dict[str, Any] = {"__module__": module, "_endpoint_": endpoint, **_ON_EVERY_STAND_IN}
    for method in methods:
        if method in SPECIAL:
            namespace[method] = _forwarder(method)
        elif not method.startswith("_"):
            namespace[method] = _replacement(method)
    if (module, name) == ("builtins", "function"):
        namespace["__get__"] = _bind
        namespace["__doc__"] = property(lambda self: endpoint.ask("get", self, "__doc__"))
    kind = StandInClass(name, tuple(filter(_is_kept_as_base, bases)), namespace)
    endpoint.adopt(kind)
    return kind


def stand_in(endpoint: "Endpoint", kind: Any, parts: list[Any]) -> Any:
    """The stand-in for an object. `parts` is the data that it holds as a standard type."""
    if issubclass(kind, BaseException):
        return _exception(kind, parts)
    if not isinstance(kind, StandInClass):
        return object()  # a bare `object()`, as sentinels are
    base = values.base_of(kind)
    if base:
        return values.build(base, parts, kind)
    # These are real ones, since Python and asyncio check their types.
    if values.name_of(kind) == "builtins.generator":
        return _generator(endpoint)
    if values.name_of(kind) == "builtins.coroutine":
        return _coroutine(endpoint)
    return object.__new__(cast(type, kind))


def inherited(value: Any, name: str) -> Any:
    """The attribute as the stand-in's standard base has it, or `None`."""
    for base in type(value).__mro__:
        if not isinstance(base, StandInClass) and name in vars(base):
            return vars(base)[name].__get__(value, type(value))
    return None


def _is_kept_as_base(base: type) -> bool:
    """A standard base is extended only where instances carry its data."""
    if isinstance(base, StandInClass) or issubclass(base, BaseException):
        return True
    name = values.base_of(base)
    return name is not None and values.can_be_extended(name)


def _exception(kind: Any, arguments: list[Any]) -> BaseException:
    real_bases = (base for base in kind.__mro__ if not isinstance(base, StandInClass))
    builtin = next(base for base in real_bases if base.__module__ == "builtins")
    error: BaseException = builtin.__new__(kind, *arguments)
    try:
        builtin.__init__(error, *arguments)
    except TypeError:
        BaseException.__init__(error, *arguments)
    return error


def _generator(endpoint: "Endpoint") -> Generator[Any, Any, Any]:
    def relay() -> Generator[Any, Any, Any]:
        method = "send"
        argument = None
        while True:
            try:
                item = endpoint.ask(method, generator, argument)
            except StopIteration as stop:
                return stop.value
            try:
                argument = yield item
                method = "send"
            except BaseException as error:
                argument = error
                method = "throw"

    generator = relay()
    return generator


def _coroutine(endpoint: "Endpoint") -> Any:
    async def relay() -> Any:
        return endpoint.ask("await", coroutine)

    coroutine = relay()
    return coroutine


def _bind(function: Any, instance: Any, _: Any = None) -> Any:
    """A function that is put in a class becomes a method."""
    return function if instance is None else types.MethodType(function, instance)


def _forwarder(name: str) -> Callable[..., Any]:
    def call(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return self._endpoint_.ask(name, self, arguments, tuple(keywords.items()))

    def forward(self: Any, *arguments: Any) -> Any:
        return self._endpoint_.invoke(name, self, *arguments)

    return call if name == "__call__" else forward


def _replacement(name: str) -> property:
    return property(lambda self: self._endpoint_.attribute(self, name))


def _get(self: Any, name: str) -> Any:
    if name.startswith("__") and name not in _LABELS:
        raise AttributeError(name)
    return self._endpoint_.attribute(self, name)


def _set(self: Any, name: str, value: Any) -> None:
    if name in _SET_ON_RAISING:
        object.__setattr__(self, name, value)
    else:
        self._endpoint_.ask("set", self, name, value)


_ON_EVERY_STAND_IN: dict[str, Any] = {
    "__dict__": property(lambda self: self._endpoint_.ask("vars", self)),
    "__getattr__": _get,
    "__setattr__": _set,
    "__delattr__": lambda self, name: self._endpoint_.ask("delete", self, name),
    "__copy__": lambda self: self._endpoint_.ask("copy", self),
    "__deepcopy__": lambda self, _: self._endpoint_.ask("deepcopy", self),
}
