"""Messages between the window and the engine's process."""

import io
import pickle
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np

from twinfill.progress import CancelToken, Progress
from twinfill_editor.worker.sharing import Handle, attach, handle_of

CHUNK = 1 << 20
"""Large arrays travel in pieces, since copying one whole would hold the window's interpreter."""


class TaskContext(NamedTuple):
    """What a piece of background work is given, in either process."""

    token: CancelToken
    progress: Progress = lambda stage, done: None
    notify: Callable[[str], object] = lambda text: None


class Call(NamedTuple):
    number: int
    method: Callable[..., Any]
    arguments: tuple[Any, ...]


class Cancel(NamedTuple):
    number: int


class Report(NamedTuple):
    number: int
    stage: str
    done: float


class Notice(NamedTuple):
    """A warning that the engine has logged, such as that it has left the GPU."""

    number: int
    text: str


class Reply(NamedTuple):
    number: int
    value: Any = None
    error: Exception | None = None


class EngineError(Exception):
    """The engine failed or stopped. The message says how."""


class Channel:
    """One end of the pipe. Any thread may send; one thread receives. Shared arrays go by name."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._sending = threading.Lock()

    def send(self, message: object) -> None:
        stream = io.BytesIO()
        buffers: list[pickle.PickleBuffer] = []
        _Pickler(stream, protocol=5, buffer_callback=buffers.append).dump(message)
        views = [buffer.raw() for buffer in buffers]
        with self._sending:
            self._connection.send((stream.getvalue(), [view.nbytes for view in views]))
            for view in views:
                for start in range(0, view.nbytes, CHUNK):
                    self._connection.send_bytes(view[start : start + CHUNK])

    def receive(self) -> Any:
        stream, lengths = self._connection.recv()
        buffers = [np.empty(length, np.uint8).data for length in lengths]
        for buffer in buffers:
            for start in range(0, buffer.nbytes, CHUNK):
                self._connection.recv_bytes_into(buffer, start)
        return _Unpickler(io.BytesIO(stream), buffers=buffers).load()


class _Pickler(pickle.Pickler):
    def persistent_id(self, value: object) -> Handle | None:
        return handle_of(value)


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, handle: Handle) -> np.ndarray:
        return attach(handle)
