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
    if not isinstance(value, Awaitable):
        return value
    [result] = gathered([value])
    if isinstance(result, BaseException):
        raise RuntimeError(repr(result)) if not isinstance(result, Exception) else result
    return result


def gathered(awaitables: Sequence[Awaitable[Any]]) -> list[Any]:
    """Await them all at once. An exception stands in the place of its result."""
    if not awaitables:
        return []
    import asyncio  # slow to import, and every worker process imports this package

    async def all_at_once() -> list[Any]:
        return await asyncio.gather(*map(_caught, awaitables))

    future = asyncio.run_coroutine_threadsafe(all_at_once(), _background_loop())
    try:
        return future.result()
    finally:
        future.cancel()  # after Ctrl-C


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
