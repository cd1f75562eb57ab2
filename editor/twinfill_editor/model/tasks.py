"""Work that runs beside the window, and reports back on its thread."""

import enum
import logging
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from twinfill.errors import Cancelled, InputError
from twinfill.progress import CancelToken
from twinfill_editor.worker.channel import EngineError, TaskContext

T = TypeVar("T")


class Lane(enum.Enum):
    """Work in a lane of one thread keeps its order."""

    FILES = "files"
    RECOVERY = "recovery"
    ENGINE = "engine"
    PHOTOS = "photos"
    THUMBNAILS = "thumbnails"
    UPKEEP = "upkeep"
    """Starting the engine, and freeing its memory."""


THREADS = {Lane.FILES: 1, Lane.RECOVERY: 1, Lane.ENGINE: 32, Lane.PHOTOS: 2, Lane.THUMBNAILS: 1, Lane.UPKEEP: 2}
"""The engine's threads only wait for its answers."""
WRITING = (Lane.FILES, Lane.RECOVERY)
NICENESS = 8
"""Of background work. Less makes the window wait for a core; more lets other programs starve the engine."""


class Task:
    def __init__(self, lane: Lane, stage: str) -> None:
        self.lane = lane
        self.stage = stage
        """What the status bar calls it. Work without a name goes on unseen."""
        self.done: float | None = None
        self.token = CancelToken()
        self.cancellable = lane is Lane.ENGINE
        """Whether Esc stops it."""


class Tasks(QObject):
    changed = Signal()
    """Of the work that has a name."""
    noticed = Signal(str)
    _arrived = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: list[Task] = []
        self._pools = {lane: ThreadPoolExecutor(n, f"twinfill-{lane.value}", _give_way) for lane, n in THREADS.items()}
        self._arrived.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        # Work starts once the window has redrawn. Sharing the interpreter with it would make that three times as slow.
        self._unstarted: list[tuple[Lane, Callable[[], None]]] = []
        self._next_turn = QTimer(self, singleShot=True)
        self._next_turn.timeout.connect(self._start)

    def run(
        self,
        lane: Lane,
        stage: str,
        work: Callable[[TaskContext], T],
        then: Callable[[T], object],
        failed: Callable[[Exception], object],
    ) -> Task:
        """Do `work` in the background, then call `then` or `failed` here; neither if the task was cancelled."""
        task = Task(lane, stage)
        context = TaskContext(
            task.token, lambda *report: self._arrived.emit(lambda: self._advance(task, *report)), self.noticed.emit
        )

        def attempt() -> None:
            try:
                task.token.check()
                outcome: tuple[Callable[[Any], object], Any] = then, work(context)
            except Exception as error:
                if not isinstance(error, Cancelled | InputError | EngineError):
                    logging.getLogger(__name__).exception("Background work failed")
                outcome = failed, error.with_traceback(None)
            self._arrived.emit(lambda: self._finish(task, *outcome))

        if lane in self._pools:  # A timer may still ask after the window has closed.
            self.running.append(task)
            self._unstarted.append((lane, attempt))
            self._next_turn.start()
            self._announce(task)
        return task

    def cancel(self, task: Task) -> None:
        if task in self.running:
            self.running.remove(task)
            task.token.cancel()
            self._announce(task)

    def named(self, *lanes: Lane) -> list[Task]:
        return [task for lane in lanes or Lane for task in self.running if task.lane is lane and task.stage]

    def shut_down(self) -> None:
        """Files that are being written are finished; all else is dropped."""
        for task in self.running:
            if task.lane not in WRITING:
                task.token.cancel()
        self.running.clear()
        self._start()
        while self._pools:
            lane, pool = self._pools.popitem()
            pool.shutdown(wait=lane in WRITING)

    def _announce(self, task: Task) -> None:
        if task.stage:
            self.changed.emit()

    def _start(self) -> None:
        while self._unstarted:
            lane, attempt = self._unstarted.pop(0)
            self._pools[lane].submit(attempt)

    def _receive(self, action: Callable[[], None]) -> None:
        action()

    def _advance(self, task: Task, stage: str, done: float) -> None:
        if task.stage and task in self.running:
            task.stage, task.done = stage, done
            self.changed.emit()

    def _finish(self, task: Task, callback: Callable[[Any], object], outcome: object) -> None:
        if task in self.running:
            self.running.remove(task)
            self._announce(task)
            callback(outcome)


class LatestRequest(Generic[T]):
    """The answer to a question that keeps changing. Only the newest question is worked on, and never twice.

    A `patient` one lets a running answer arrive before it asks again, so that a drag shows its progress.
    """

    def __init__(
        self,
        tasks: Tasks,
        arrived: Callable[[Any, T], object],
        failed: Callable[[Exception], object],
        *,
        patient: bool = False,
    ) -> None:
        self._tasks, self._arrived, self._failed, self._patient = tasks, arrived, failed, patient
        self._question: object = None
        self.task: Task | None = None

    def has_asked(self, question: object) -> bool:
        return question == self._question

    def ask(self, question: object, stage: str, work: Callable[[TaskContext], T]) -> None:
        if self.has_asked(question) or (self._patient and self.task in self._tasks.running):
            return
        self.drop()
        self._question = question

        def arrive(answer: T) -> None:
            self.task = None
            self._arrived(question, answer)

        def fail(error: Exception) -> None:
            self.task = None
            self._failed(error)

        self.task = self._tasks.run(Lane.ENGINE, stage, work, arrive, fail)

    def drop(self) -> None:
        task, self.task, self._question = self.task, None, None
        if task:
            self._tasks.cancel(task)


def _give_way() -> None:
    """On Linux this holds for one thread and all that it starts, the engine too. Other systems favour the window."""
    if sys.platform == "linux":
        os.nice(NICENESS)


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, InputError | EngineError) else f"{type(error).__name__}: {error}"
