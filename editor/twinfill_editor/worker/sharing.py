"""Arrays in shared memory, so that the window and the engine hold one copy of each photo between them."""

import signal
import threading
import uuid
import weakref
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from multiprocessing import resource_tracker
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from twinfill.photo import Photo, swept_after_a_kill

SHARED_FOLDER = Path("/dev/shm")
"""Where Linux keeps shared memory, which outlives a process that is killed."""


class Handle(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: str


_handles: dict[int, Handle] = {}
"""By the id of each array that this process has shared."""
_attached: weakref.WeakValueDictionary[str, np.ndarray] = weakref.WeakValueDictionary()


def start_cleaner() -> None:
    """Python's tracker frees shared memory when this process dies. A closing terminal must not take it along."""
    _to_close()  # At the window's priority: while it unmaps a photo, the window cannot allocate.
    if hasattr(signal, "SIGHUP"):
        usual = signal.signal(signal.SIGHUP, signal.SIG_IGN)
        resource_tracker.ensure_running()
        signal.signal(signal.SIGHUP, usual)


def shared_copy(array: np.ndarray) -> np.ndarray:
    """A copy that lasts as long as it is used. Where shared memory is short, an ordinary one that travels by pipe."""
    name, cleanup = f"twinfill-{uuid.uuid4().hex[:16]}", ExitStack()
    if SHARED_FOLDER.is_dir():
        cleanup.enter_context(swept_after_a_kill(SHARED_FOLDER / name))
    memory = _holding(name, array)
    if memory is None:
        cleanup.close()
        return array.copy()
    copy: np.ndarray = np.ndarray(array.shape, array.dtype, memory.buf)
    _handles[id(copy)] = Handle(memory.name, array.shape, array.dtype.str)
    weakref.finalize(copy, _release, id(copy), memory, cleanup, _to_close())
    return copy


def shared_photo(photo: Photo) -> Photo:
    pixels, decoded = shared_copy(photo.pixels), photo.decoded
    alpha = None if photo.alpha is None else shared_copy(photo.alpha)
    if decoded is not None:
        decoded = replace(decoded, samples=pixels if decoded.samples is photo.pixels else decoded.samples, alpha=alpha)
    return replace(photo, pixels=pixels, alpha=alpha, decoded=decoded)


def handle_of(value: object) -> Handle | None:
    return _handles.get(id(value))


def attach(handle: Handle) -> np.ndarray:
    """The other process's array, read-only. The same handle gives the same object."""
    array = _attached.get(handle.name)
    if array is None:
        memory = SharedMemory(handle.name)
        array = _attached[handle.name] = np.ndarray(handle.shape, handle.dtype, memory.buf)
        array.flags.writeable = False
        weakref.finalize(array, memory.close)
    return array


def _holding(name: str, array: np.ndarray) -> SharedMemory | None:
    memory = None
    try:
        memory = SharedMemory(name, create=True, size=array.nbytes)
        if SHARED_FOLDER.is_dir():
            # Through the map it would fault on every page, and be killed if Linux lacks one that it promised.
            with (SHARED_FOLDER / name).open("r+b") as file:
                file.write(np.ascontiguousarray(array).data)
        else:
            np.ndarray(array.shape, array.dtype, memory.buf)[...] = array
    except OSError:
        if memory is not None:
            memory.unlink()
        return None
    return memory


def _release(key: int, memory: SharedMemory, cleanup: ExitStack, to_close: SimpleQueue[SharedMemory]) -> None:
    del _handles[key]
    memory.unlink()
    cleanup.close()
    to_close.put(memory)


@cache
def _to_close() -> SimpleQueue[SharedMemory]:
    """Giving a photo's pages back takes longer than a frame, so it has a thread. The queue is safe in a finalizer."""
    queue: SimpleQueue[SharedMemory] = SimpleQueue()

    def close_each() -> None:
        while True:
            queue.get().close()

    threading.Thread(target=close_each, name="twinfill-freeing", daemon=True).start()
    return queue
