"""Using every core. OpenCV, torch and the compiled loops all release the interpreter's lock."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache, cached_property
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Answer = TypeVar("Answer")

MAX_THREADS = 8


class _Worker(threading.local):
    peers = 1
    """How many threads share the cores with this one, itself included."""


_worker = _Worker()


def parallel_map(work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    items = list(items)
    if len(items) < 2:
        return [work(item) for item in items]
    cores = min(os.cpu_count() or 1, MAX_THREADS)
    # One job too many shares the cores with the others. Run after them, it would leave all but one idle.
    count = len(items) if len(items) <= cores + 1 else cores
    with ThreadPoolExecutor(count, initializer=setattr, initargs=(_worker, "peers", _worker.peers * count)) as pool:
        return list(pool.map(work, items))


def run_concurrently(*jobs: Callable[[], Any]) -> list[Any]:
    return parallel_map(lambda job: job(), jobs)


class unlocked_property(cached_property[Answer]):
    """Before Python 3.12, all instances share one `cached_property` lock, so threads would wait for each other's."""

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else instance.__dict__.setdefault(self.attrname, self.func(instance))


def single_threaded_blas() -> AbstractContextManager:
    """Ours are small: BLAS's own threads gain nothing, and they spin on the cores that other work needs."""
    return _thread_pools().limit(limits=1, user_api="blas")


def shared_openmp(threads: int) -> AbstractContextManager:
    """Limit this thread's OpenMP team to its part of `threads`. A team waits for any member that lacks a core."""
    return _thread_pools().select(user_api="openmp").limit(limits=max(threads // _worker.peers, 1))


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
