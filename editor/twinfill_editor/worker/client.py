"""The window's side of the engine's process."""

import contextlib
import itertools
import multiprocessing
import os
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, TypeVar

from twinfill_editor.worker.channel import Call, Cancel, Channel, EngineError, Notice, Reply, Report, TaskContext
from twinfill_editor.worker.server import serve

T = TypeVar("T")

STOPPED = "The engine stopped unexpectedly, perhaps for lack of memory. Your work is unchanged."
ENGINE_LIMITS = {"MALLOC_ARENA_MAX": 2, "ONEDNN_PRIMITIVE_CACHE_CAPACITY": 128, "LRU_CACHE_CAPACITY": 64}
"""For the engine to inherit. Linux keeps freed memory in each thread's heap, and torch a kernel for each shape."""


class EngineProcess:
    """Starts on the first call, and again on the first call after it has died."""

    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._lock = threading.Lock()
        self._connection: _Connection | None = None

    @property
    def pid(self) -> int | None:
        return self._connection.process.pid if self._connection and self._connection.alive else None

    def call(self, task: TaskContext, method: Callable[..., T], *arguments: Any) -> T:
        """Run a method of `Service` there and wait for its answer, so never call this from the window's thread."""
        number = next(self._numbers)
        inbox: SimpleQueue[Cancel | Report | Notice | Reply] = SimpleQueue()
        task.token.on_cancel = lambda: inbox.put(Cancel(number))
        with self._lock:
            task.token.check()
            if self._connection is None or not self._connection.alive:
                self._connection = _Connection()
            connection = self._connection
            connection.expect(number, inbox)
            connection.send(Call(number, method, arguments))
        # Even a cancelled call waits for its reply, which keeps its shared arrays alive until they have been read.
        while not isinstance(message := inbox.get(), Reply):
            if isinstance(message, Report):
                task.progress(message.stage, message.done)
            elif isinstance(message, Notice):
                task.notify(message.text)
            else:
                connection.send(message)
        if message.error is not None:
            raise message.error
        return message.value

    def stop(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.process.kill()
                self._connection.reader.join()


class _Connection:
    def __init__(self) -> None:
        for name, limit in ENGINE_LIMITS.items():
            os.environ.setdefault(name, str(limit))
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs,), name="twinfill-worker", daemon=True)
        self.process.start()
        theirs.close()
        self.alive = True
        self._channel = Channel(ours)
        self._inboxes: dict[int, SimpleQueue] = {}
        self.reader = threading.Thread(target=self._read, name="twinfill-worker-reader", daemon=True)
        self.reader.start()

    def expect(self, number: int, inbox: SimpleQueue) -> None:
        self._inboxes[number] = inbox
        if not self.alive:
            inbox.put(Reply(number, error=EngineError(STOPPED)))

    def send(self, message: Call | Cancel) -> None:
        # If the process has died, the reader answers every call.
        with contextlib.suppress(OSError):
            self._channel.send(message)

    def _read(self) -> None:
        try:
            with contextlib.suppress(EOFError, OSError):
                while True:
                    self._deliver(self._channel.receive())
        finally:
            self.alive = False
            self.process.kill()
            self.process.join()
            for number in list(self._inboxes):
                self._deliver(Reply(number, error=EngineError(STOPPED)))

    def _deliver(self, message: Report | Notice | Reply) -> None:
        if inbox := self._inboxes.get(message.number):
            inbox.put(message)
        if isinstance(message, Reply):
            self._inboxes.pop(message.number, None)
