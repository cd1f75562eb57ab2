"""The document and the view of one window, and its way to the engine and to background work."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from PySide6.QtCore import QObject, QSettings, Signal, SignalInstance

from twinfill.document.history import Document
from twinfill.document.state import Shot, State
from twinfill.document.steering import TiledSteering
from twinfill.photo import Photo
from twinfill_editor.model.display import Display
from twinfill_editor.model.tasks import Lane, Task, Tasks, describe
from twinfill_editor.model.view import ToolName, ViewState
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.client import EngineProcess
from twinfill_editor.worker.messages import EngineConfig, EngineStatus, ViewMode
from twinfill_editor.worker.packing import JobPacker
from twinfill_editor.worker.service import Service

T = TypeVar("T")

NO_PHOTO = Photo("", b"", np.zeros((1, 1, 3), np.uint8))
"""The target of an empty window, so that there is always a document."""
MODELS_SETTING = "selection_model"
BRUSH_SHARE = 0.04
OBJECT_MARGIN_SHARE = 0.006
"""The first brush and the margin around a selected object, as shares of the photo's longer side."""


class Session(QObject):
    document_changed = Signal()
    view_changed = Signal()
    engine_changed = Signal()
    display_changed = Signal()
    opened = Signal()
    notified = Signal(str, bool)
    """A message for the user, and whether it tells of a failure."""

    def __init__(self, parent: QObject, settings: QSettings, engine: EngineProcess, config: EngineConfig) -> None:
        super().__init__(parent)
        self.settings, self.engine = settings, engine
        self.config = replace(config, models=str(settings.value(MODELS_SETTING, "")) or None)
        self.tasks = Tasks(self)
        self.packer = JobPacker()
        self.display = Display()
        self.status: EngineStatus | None = None
        self.document = Document(State.of(Shot.of(NO_PHOTO)))
        self.view = ViewState()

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
    def reference(self) -> int | None:
        """The index of the reference that is shown beside the target, if there is any."""
        count = len(self.state.job.references)
        return min(self.view.reference, count - 1) if count else None

    def open(self, document: Document) -> None:
        self.document = document
        side = max(document.state.job.target.photo.size)
        self.view = ViewState(
            brush=max(round(side * BRUSH_SHARE), 3), object_margin=max(round(side * OBJECT_MARGIN_SHARE), 3)
        )
        for signal in (self.opened, self.document_changed, self.view_changed):
            signal.emit()

    def close(self) -> None:
        self.packer = JobPacker()
        self.open(Document(State.of(Shot.of(NO_PHOTO))))

    def shut_down(self) -> None:
        self.blockSignals(True)
        self.tasks.shut_down()

    def edit(self, label: str, state: State, gesture: object = None) -> None:
        self.document.edit(label, state, gesture)
        self.document_changed.emit()

    def steer(self, label: str, steering: TiledSteering, gesture: object = None) -> None:
        self.edit(label, self.state.with_steering(steering), gesture)

    def set_feather(self, pixels: float) -> None:
        self.edit("Feather", self.state.with_job(feather=int(pixels)), gesture="feather")

    def amend(self, state: State) -> None:
        self.document.amend(state)
        self.document_changed.emit()

    def undo(self) -> None:
        self.document.undo()
        self.document_changed.emit()

    def redo(self) -> None:
        self.document.redo()
        self.document_changed.emit()

    def set_view(self, **changes: Any) -> None:
        if (view := replace(self.view, **changes)) != self.view:
            self.view = view
            self.view_changed.emit()

    def use_tool(self, tool: ToolName) -> None:
        self.set_view(tool=tool, side_by_side=self.view.side_by_side or tool is ToolName.PIN)

    def reset_view(self) -> None:
        """Ready for the next hole."""
        tools = (ToolName.BRUSH, ToolName.LASSO, ToolName.RECTANGLE, ToolName.OBJECT)
        tool = self.view.tool if self.view.tool in tools else ToolName.BRUSH
        self.set_view(tool=tool, mode=ViewMode.RESULT, chosen=None, hovered=None)

    def notify(self, message: str) -> None:
        self.notified.emit(message, False)

    def complain(self, problem: Exception | str) -> None:
        self.notified.emit(problem if isinstance(problem, str) else describe(problem), True)

    def run(self, lane: Lane, stage: str, work: Callable[[TaskContext], T], then: Callable[[T], object]) -> Task:
        """Background work whose failure is a message."""
        return self.tasks.run(lane, stage, work, then, self.complain)

    def request(self, method: Callable[..., T], *arguments: object) -> Callable[[TaskContext], T]:
        """Work that calls a method of `Service` in the worker. Jobs and shots are packed off the window's thread."""
        return lambda task: self.engine.call(task, method, *map(self.packer.pack, arguments))

    def has_device(self, device: str) -> bool:
        return device in ("auto", "cpu", *(self.status.devices if self.status else ()))

    def use_device(self, device: str) -> None:
        self.start_engine(replace(self.config, device=device))

    def start_engine(self, config: EngineConfig, then: Callable[[], object] = lambda: None) -> None:
        """Load the engine ahead of the first fill. A setup that fails to start is not taken."""

        def started(status: EngineStatus) -> None:
            self.config, self.status = config, status
            self.settings.setValue(MODELS_SETTING, config.models or "")
            then()
            self.engine_changed.emit()

        self.run(Lane.ENGINE, "", self.request(Service.start, config), started)


def listen(slot: Callable[[], object], *signals: SignalInstance) -> None:
    """Each listener reads all that it needs from the models, so the order in which they hear does not matter."""
    for signal in signals:
        signal.connect(slot)
