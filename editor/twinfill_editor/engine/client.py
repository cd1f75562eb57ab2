"""The window's side of the engine's process."""

import contextlib
import itertools
import multiprocessing
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, TypeVar

from twinfill_editor.engine.channel import Call, Cancel, Channel, EngineError, Progress, Reply
from twinfill_editor.engine.server import serve
from twinfill_editor.engine.watch import Watch

T = TypeVar("T")

STOPPED = "The engine stopped unexpectedly, perhaps for lack of memory. Your work is unchanged."


class EngineProcess:
    """Starts on the first call, and again on the first call after it has died."""

    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._lock = threading.Lock()
        self._link: _Link | None = None

    @property
    def pid(self) -> int | None:
        return self._link.process.pid if self._link and self._link.alive else None

    def call(self, watch: Watch, method: Callable[..., T], *arguments: Any) -> T:
        """Run a method of `Service` there and wait for its answer, so never call this from the window's thread."""
        number = next(self._numbers)
        inbox: SimpleQueue[Cancel | Progress | Reply] = SimpleQueue()
        watch.on_cancel = lambda: inbox.put(Cancel(number))
        with self._lock:
            watch.check()
            if self._link is None or not self._link.alive:
                self._link = _Link()
            link = self._link
            link.expect(number, inbox)
            link.send(Call(number, method, arguments))
        # Even a cancelled call waits for its reply, which keeps its shared arrays alive until they have been read.
        while not isinstance(message := inbox.get(), Reply):
            if isinstance(message, Progress):
                watch.report(message.stage, message.done)
            else:
                link.send(message)
        if message.error is not None:
            raise message.error
        return message.value

    def stop(self) -> None:
        with self._lock:
            if self._link is not None:
                self._link.process.kill()
                self._link.reader.join()


class _Link:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs,), name="twinfill-engine", daemon=True)
        self.process.start()
        theirs.close()
        self.alive = True
        self._channel = Channel(ours)
        self._inboxes: dict[int, SimpleQueue] = {}
        self.reader = threading.Thread(target=self._read, name="twinfill-engine-reader", daemon=True)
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

    def _deliver(self, message: Progress | Reply) -> None:
        if inbox := self._inboxes.get(message.number):
            inbox.put(message)
        if isinstance(message, Reply):
            self._inboxes.pop(message.number, None)
