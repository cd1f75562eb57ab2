"""Strokes that fill and apply themselves, one after another in the order they were made."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from twinfill.document.job import FillLayer, Shot
from twinfill.document.tiled_mask import TiledMask
from twinfill_editor.model.result import ResultModel
from twinfill_editor.model.session import Session
from twinfill_editor.model.tasks import Lane, Task
from twinfill_editor.worker.channel import TaskContext

Retouch = Callable[[Shot, TaskContext], FillLayer]
"""Makes a stroke's layer, in the background, from the target as it is when the stroke's turn comes."""


class QueuedStroke(NamedTuple):
    label: str
    mask: TiledMask
    retouch: Retouch


class RetouchQueue(QObject):
    changed = Signal()

    def __init__(self, session: Session, result: ResultModel) -> None:
        super().__init__(session)
        self._session, self._result = session, result
        self.strokes: deque[QueuedStroke] = deque()
        self._task: Task | None = None
        self._waiting: list[Callable[[], object]] = []
        session.opened.connect(self.clear)

    def add(self, stroke: QueuedStroke) -> None:
        """A stroke goes on top of what is seen, so an open fill is applied first."""

        def enqueue() -> None:
            self.strokes.append(stroke)
            self._advance()

        self._result.apply(enqueue)

    def when_done(self, action: Callable[[], object]) -> None:
        self._waiting.append(action)
        self._advance()

    def clear(self) -> None:
        if not self.strokes:
            return
        self.strokes.clear()
        self._waiting.clear()
        if self._task:
            self._session.tasks.cancel(self._task)
        self._task = None
        self.changed.emit()

    def _advance(self) -> None:
        self.changed.emit()
        if self.strokes and not self._task:
            self._start(self.strokes[0])
        while self._waiting and not self.strokes:
            self._waiting.pop(0)()

    def _start(self, stroke: QueuedStroke) -> None:
        session, target = self._session, self._session.state.job.target

        def work(task: TaskContext) -> FillLayer:
            layer = stroke.retouch(target, task)
            session.display.prepare(target.photo, [layer.fill])
            return layer

        def done(outcome: FillLayer | Exception) -> None:
            now, self._task = session.state.job.target, None
            if now.photo is not target.photo:
                self.strokes.clear()
            elif isinstance(outcome, Exception):
                self.strokes.popleft()
                session.complain(outcome)
            elif now.layers == target.layers:  # After an undo it is made again, or it would bring back what went.
                self.strokes.popleft()
                session.edit(stroke.label, session.state.with_layer(outcome))
            self._advance()

        self._task = session.tasks.run(Lane.ENGINE, stroke.label, work, done, done)
