"""What every part of one window shares: the document, the look, the engine and the background work."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from PySide6.QtCore import QObject, QSettings, Signal

from twinfill.document.choices import Choices
from twinfill.document.history import Document
from twinfill.document.state import Shot, State
from twinfill.photo import Photo
from twinfill_editor.display import Display
from twinfill_editor.engine.answers import Devices, Lens, Setup
from twinfill_editor.engine.client import EngineProcess
from twinfill_editor.engine.courier import Courier
from twinfill_editor.engine.service import Service
from twinfill_editor.engine.watch import Watch
from twinfill_editor.look import Look, ToolName
from twinfill_editor.tasks import Lane, Task, Tasks, describe

T = TypeVar("T")

NO_PHOTO = Photo("", b"", np.zeros((1, 1, 3), np.uint8))
"""The target of an empty window, so that there is always a document."""
BRUSH_SHARE = 0.04
OBJECT_MARGIN_SHARE = 0.006
"""The first brush and the margin around a selected object, as shares of the photo's longer side."""


class Session(QObject):
    changed = Signal()
    """The document, the look or the engine's answers have changed. Views redraw themselves from scratch."""
    opened = Signal()
    notified = Signal(str, bool)
    """A message for the user, and whether it tells of a failure."""

    def __init__(self, parent: QObject, settings: QSettings, engine: EngineProcess, setup: Setup) -> None:
        super().__init__(parent)
        self.settings, self.engine, self.setup = settings, engine, setup
        self.tasks = Tasks(self)
        self.courier = Courier()
        self.display = Display()
        self.devices: Devices | None = None
        self.document = Document(State.of(Shot.of(NO_PHOTO)))
        self.look = Look()

    @property
    def state(self) -> State:
        return self.document.state

    @property
    def is_open(self) -> bool:
        return self.state.job.target.photo is not NO_PHOTO

    @property
    def title(self) -> str:
        return self.document.path.name if self.document.path else self.state.job.target.photo.name

    @property
    def available_devices(self) -> tuple[str, ...]:
        return self.devices.available if self.devices else ()

    @property
    def reference(self) -> int | None:
        """The index of the reference that is shown beside the target, if there is any."""
        count = len(self.state.job.references)
        return min(self.look.reference, count - 1) if count else None

    def open(self, document: Document) -> None:
        self.document = document
        side = max(document.state.job.target.photo.size)
        self.look = Look(
            brush=max(round(side * BRUSH_SHARE), 3), object_margin=max(round(side * OBJECT_MARGIN_SHARE), 3)
        )
        self.opened.emit()
        self.changed.emit()

    def close(self) -> None:
        self.courier = Courier()
        self.open(Document(State.of(Shot.of(NO_PHOTO))))

    def shut_down(self) -> None:
        self.blockSignals(True)
        self.tasks.shut_down()

    def edit(self, label: str, state: State, gesture: object = None) -> None:
        self.document.edit(label, state, gesture)
        self.changed.emit()

    def steer(self, label: str, choices: Choices, gesture: object = None) -> None:
        self.edit(label, self.state.with_choices(choices), gesture)

    def amend(self, state: State) -> None:
        self.document.amend(state)
        self.changed.emit()

    def undo(self) -> None:
        self.document.undo()
        self.changed.emit()

    def redo(self) -> None:
        self.document.redo()
        self.changed.emit()

    def set_look(self, **changes: Any) -> None:
        if (look := replace(self.look, **changes)) != self.look:
            self.look = look
            self.changed.emit()

    def use_tool(self, tool: ToolName) -> None:
        self.set_look(tool=tool, side_by_side=self.look.side_by_side or tool is ToolName.PIN)

    def reset_look(self) -> None:
        """Ready for the next hole."""
        tools = (ToolName.BRUSH, ToolName.LASSO, ToolName.RECTANGLE, ToolName.OBJECT)
        tool = self.look.tool if self.look.tool in tools else ToolName.BRUSH
        self.set_look(tool=tool, lens=Lens.RESULT, chosen=None, hovered=None)

    def notify(self, message: str) -> None:
        self.notified.emit(message, False)

    def complain(self, problem: Exception | str) -> None:
        self.notified.emit(problem if isinstance(problem, str) else describe(problem), True)

    def run(self, lane: Lane, stage: str, work: Callable[[Watch], T], then: Callable[[T], object]) -> Task:
        """Background work whose failure is a message."""
        return self.tasks.run(lane, stage, work, then, self.complain)

    def start_engine(self, setup: Setup) -> None:
        """Load the engine ahead of the first fill. A setup that fails to start is not taken."""

        def started(devices: Devices) -> None:
            self.setup, self.devices = setup, devices
            self.changed.emit()

        self.run(Lane.ENGINE, "", lambda watch: self.engine.call(watch, Service.start, setup), started)
