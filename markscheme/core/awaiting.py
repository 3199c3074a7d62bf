"""Awaiting `async def` rewards from ordinary code.

They run on one event loop in a background thread. So the caller may be inside a loop of its own, as
in a notebook, and a client that is tied to its first loop still works on the next batch.
"""

import os
import threading
from collections.abc import Awaitable, Sequence
from typing import Any


def awaited(value: Any) -> Any:
    """The value, or if it is awaitable, its result."""
    return awaited_all([value])[0]


def awaited_all(values: Sequence[Any]) -> list[Any]:
    """As `settled`, but the first exception is raised."""
    results = settled(values)
    for value, result in zip(values, results, strict=True):
        if result is not value and isinstance(result, BaseException):
            raise result if isinstance(result, Exception) else RuntimeError(repr(result))
    return results


def settled(values: Sequence[Any]) -> list[Any]:
    """The values, with all that are awaitable awaited at once. An exception stands as a result."""
    results = list(values)
    places = [place for place, value in enumerate(values) if hasattr(value, "__await__")]
    if not places:
        return results
    import asyncio  # slow to import, and every worker process imports this package

    async def all_at_once() -> list[Any]:
        return await asyncio.gather(*(_caught(values[place]) for place in places))

    future = asyncio.run_coroutine_threadsafe(all_at_once(), _background_loop())
    try:
        for place, result in zip(places, future.result(), strict=True):
            results[place] = result
    finally:
        future.cancel()  # after Ctrl-C
    return results


async def _caught(awaitable: Awaitable[Any]) -> Any:
    try:
        return await awaitable
    except BaseException as error:  # even `sys.exit()` must not end the loop
        return error


class _LoopThread(threading.Thread):
    def __init__(self) -> None:
        import asyncio

        self.loop = asyncio.new_event_loop()
        super().__init__(target=self.loop.run_forever, name="markscheme-async", daemon=True)
        self.start()


_THREADS: dict[_LoopThread | None, _LoopThread] = {}
_starting = threading.Lock()


def _background_loop() -> Any:
    # An async reward that scores with another would wait for its own loop, so it gets the next.
    caller = threading.current_thread()
    blocked = caller if isinstance(caller, _LoopThread) else None
    with _starting:
        if blocked not in _THREADS:
            _THREADS[blocked] = _LoopThread()
        return _THREADS[blocked].loop


def _forget_after_fork() -> None:
    """A child has none of its parent's threads."""
    global _starting
    _THREADS.clear()
    _starting = threading.Lock()


os.register_at_fork(after_in_child=_forget_after_fork)
