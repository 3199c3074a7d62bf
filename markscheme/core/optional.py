"""Members of `Env` that give way to whatever a user's class already has under the same name."""

import inspect
from typing import Any, TypeVar, cast

Default = TypeVar("Default")


def optional(default: Default) -> Default:
    """A default that hides nothing: not a mixin's member, a wrapper's, or a dataclass's field."""
    return cast(Default, _Optional(default))


class _Optional:
    def __init__(self, default: Any) -> None:
        self.default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.owner, self.name = owner, name

    def __get__(self, instance: Any, kind: type) -> Any:
        if instance is None:
            # A dataclass would take this for its field's default.
            if kind is not self.owner and self.name in inspect.get_annotations(kind):
                raise AttributeError(self.name)
            return self.default
        later_bases = super(self.owner, instance)
        if hasattr(later_bases, self.name):
            return getattr(later_bases, self.name)
        if hasattr(kind, "__getattr__"):
            try:
                return kind.__getattr__(instance, self.name)
            except AttributeError:
                pass
        bind = getattr(self.default, "__get__", None)
        return bind(instance, kind) if bind else self.default
