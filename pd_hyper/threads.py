"""The thread pool that all parallel work shares."""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from pd_hyper import settings

Item = TypeVar("Item")
Result = TypeVar("Result")

# Handing work to a thread costs about as much as copying this many numbers.
ROWS_PER_THREAD = 100_000
# How many values make a stretch, and how many rows at the least.
_STRETCH, _FEWEST_ROWS = 1 << 18, 1024

_thread = threading.local()


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, "pd_hyper", lambda: setattr(_thread, "in_pool", True))


if hasattr(os, "register_at_fork"):
    # A forked child inherits the pools but not their threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def in_pool() -> bool:
    return getattr(_thread, "in_pool", False)


def available() -> int:
    """How many threads the caller may use: one inside the pool, which must not wait for itself."""
    return 1 if in_pool() else settings.current().threads


def submit(function: Callable[..., Result], *args: Any) -> Future[Result]:
    """Start ``function`` on the pool, under the caller's options."""
    return _pool(settings.current().threads).submit(copy_context().run, function, *args)


def map_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """``function`` of every item, in order. Nothing still runs when this returns or raises.

    The caller works too, since a sleeping thread may wake late, or on the caller's own core.
    """
    if len(items) < 2 or available() == 1:
        return [function(item) for item in items]
    waiting = deque(enumerate(items))
    results: list[Any] = [None] * len(items)
    failures: dict[int, Exception] = {}

    def work() -> None:
        with suppress(IndexError):  # nothing is waiting
            while not failures:
                at, item = waiting.popleft()
                try:
                    results[at] = function(item)
                except Exception as error:
                    failures[at] = error

    helpers = [submit(work) for _ in range(min(len(items), available()) - 1)]
    try:
        _thread.in_pool = True
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    except BaseException:
        waiting.clear()
        wait([helper for helper in helpers if not helper.cancel()])
        raise
    finally:
        _thread.in_pool = False
    if failures:
        raise failures[min(failures)]
    return results


def shares(length: int, weight: float = 1) -> list[slice]:
    """Cut ``range(length)`` into a share for each thread that is worth starting.

    ``weight`` is the work per element, in copies of a number.
    """
    count = min(int(length * weight) // ROWS_PER_THREAD, length)
    count = min(count, available()) if count > 1 else 1
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def in_stretches(work: Callable[[slice], object], rows: int, width: int, weight: float = 1) -> None:
    """Call ``work`` on all rows of ``width`` values, so few at a time that they stay in cache."""
    step = max(_STRETCH // max(width, 1), _FEWEST_ROWS)

    def work_through(share: slice) -> None:
        for start in range(share.start, share.stop, step):
            work(slice(start, min(start + step, share.stop)))

    map_threads(work_through, shares(rows, width * weight))
