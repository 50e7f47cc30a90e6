"""A way to hear of a method's calls that puts no frame on the stack."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from ..._base.frames import get_frame
from ..._base.internal import internal_work


class LookupHook:
    """Stands in for a method of a class, and tells when that is looked up.

    `handler.format(record)` first looks `format` up, and then calls what it gets. This
    tells `tell` in the first step, and hands out the real method for the second. So no
    frame of ours is on the stack while the method runs.
    """

    def __init__(self, kind: type, name: str, tell: Callable[..., None]) -> None:
        self._kind = kind
        self._name = name
        self._own = vars(kind).get(name)
        self._tell = tell

    @classmethod
    def put_on(cls, kind: type, name: str, tell: Callable[..., None]) -> None:
        if type(vars(kind).get(name)) is not cls:
            with internal_work:  # a metaclass may forbid it
                setattr(kind, name, cls(kind, name, tell))

    def __get__(self, instance: Any, kind: type[Any]) -> Any:
        """Return the real method: the class's own, or else the one that it inherits."""
        if instance is not None:
            self._tell(instance, get_frame(1))
        if self._own:
            return self._own.__get__(instance, kind)
        owner = kind if instance is None else instance
        return getattr(super(self._kind, owner), self._name)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle as the plain method. cloudpickle sends a script's class whole."""
        return operator.getitem, ([self._method()], 0)

    # `mock.patch.object(autospec=True)` reads a class's dict, and must find a function.

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._method())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._method(), name)

    def __call__(self, *args: object, **kwargs: object) -> object:
        return self._method()(*args, **kwargs)

    def _method(self) -> Any:
        return self.__get__(None, self._kind)
