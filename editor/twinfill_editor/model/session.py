"""The document and the view of one window, and its way to the engine and to background work."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PySide6.QtCore import QObject, QSettings, Signal, SignalInstance

from twinfill.document.history import Document
from twinfill.document.job import Shot
from twinfill.document.state import State
from twinfill.document.steering import TiledSteering
from twinfill.imaging.threads import run_concurrently
from twinfill.networks.pretrained import ModelSpec
from twinfill.photo import Photo
from twinfill_editor.model.display import Display
from twinfill_editor.model.tasks import Lane, Task, Tasks, describe
from twinfill_editor.model.view import MAX_BRUSH, TOOLS_OF_A_STROKE, ToolName, ViewState
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.client import EngineProcess
from twinfill_editor.worker.messages import EngineConfig, EngineStatus, ViewMode
from twinfill_editor.worker.packing import JobPacker
from twinfill_editor.worker.service import Service
from twinfill_editor.worker.sharing import shared_photo

T = TypeVar("T")

NO_PHOTO = Photo("", b"", np.zeros((1, 1, 3), np.uint8))
"""The target of an empty window, so that there is always a document."""
MODELS_SETTING = "selection_model"
DEVICE_SETTING = "device"


class Session(QObject):
    document_changed = Signal()
    view_changed = Signal()
    engine_changed = Signal()
    display_changed = Signal()
    opened = Signal()
    offered = Signal(str, str, object)
    """A message, the text of its button, and what that does."""
    notified = Signal(str, bool)
    """A message for the user, and whether it tells of a failure."""

    def __init__(self, parent: QObject, settings: QSettings, engine: EngineProcess, config: EngineConfig) -> None:
        super().__init__(parent)
        self.settings, self.engine = settings, engine
        device = str(settings.value(DEVICE_SETTING, "auto")) if config.device == "auto" else config.device
        self.config = replace(config, device=device, models=str(settings.value(MODELS_SETTING, "")) or None)
        self.missing_models: list[ModelSpec] = []
        self.tasks = Tasks(self)
        self.tasks.noticed.connect(self.notify)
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
        photo, project = self.state.job.target.photo.name, self.document.path
        return f"{photo} ({project.name})" if project and project.stem != photo else photo

    @property
    def reference(self) -> int | None:
        """The index of the reference that is shown beside the target, if there is any."""
        count = len(self.state.job.references)
        return min(self.view.reference, count - 1) if count else None

    def open(self, document: Document, *, same_tools: bool = False) -> None:
        if self.is_open and self.engine.pid:
            self.run(Lane.UPKEEP, "", self.request(Service.forget), lambda _: None)
        before, side = (max(each.state.job.target.photo.size) for each in (self.document, document))
        self.document, self.packer = document, JobPacker()
        self.view = self.view.tools_at(side / before) if same_tools else ViewState.for_photo(side)
        self.opened.emit()
        self.document_changed.emit()  # Whoever follows the view follows the document too.

    def close(self) -> None:
        self.open(Document(State.of(Shot.of(NO_PHOTO))))

    def shut_down(self) -> None:
        self.blockSignals(True)
        self.tasks.shut_down()

    def edit(self, label: str, state: State, gesture: object = None) -> None:
        self.document.edit(label, state, gesture)
        self.document_changed.emit()

    def edit_job(self, label: str, gesture: object = None, **changes: Any) -> None:
        self.edit(label, self.state.with_job(**changes), gesture)

    def steer(self, label: str, steering: TiledSteering, gesture: object = None) -> None:
        self.edit(label, self.state.with_steering(steering), gesture)

    def set_feather(self, pixels: float) -> None:
        self.edit_job("Feather", "feather", feather=int(pixels))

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

    def set_brush(self, size: float) -> None:
        field = "retouch_brush" if self.view.tool in TOOLS_OF_A_STROKE else "hole_brush"
        self.set_view(**{field: min(max(round(size), 1), MAX_BRUSH)})

    def use_tool(self, tool: ToolName) -> None:
        self.set_view(tool=tool, side_by_side=self.view.side_by_side or tool is ToolName.PIN)

    def reset_view(self) -> None:
        """Ready for the next hole."""
        tool = self.view.next_tool
        self.set_view(tool=tool, mode=ViewMode.RESULT, chosen=None, hovered=None, refolded=frozenset(), person=None)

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

    def shot_of(self, photo: Photo, path: Path | None = None) -> Shot:
        """Ready to be shown, and for the engine to read. It is slow, so call it in the background."""
        shared, _ = run_concurrently(lambda: shared_photo(photo), lambda: self.display.prepare(photo))
        self.display.hand_over(photo, shared)
        return Shot.of(shared, path)

    def has_device(self, device: str) -> bool:
        return device in ("auto", "cpu", *(self.status.devices if self.status else ()))

    def use_device(self, device: str) -> None:
        self.start_engine(replace(self.config, device=device), lambda: self.settings.setValue(DEVICE_SETTING, device))

    def start_engine(self, config: EngineConfig, then: Callable[[], object] = lambda: None) -> None:
        """Load and compile the engine ahead of the first fill. A configuration that fails to start is not taken."""

        def started(status: EngineStatus) -> None:
            self.config, self.status = replace(self.config, device=config.device), status
            then()
            self.engine_changed.emit()
            self.run(Lane.UPKEEP, "Preparing the engine", self.request(Service.warm_up, config), lambda _: None)

        def failed(error: Exception) -> None:
            self.complain(error)
            if config == self.config and config.device != "auto":  # The remembered GPU may have been taken out.
                self.config = replace(config, device="auto")
                self.start_engine(self.config)

        self.tasks.run(Lane.UPKEEP, "Starting the engine", self.request(Service.start, config), started, failed)
        self.use_models(config.models)

    def use_models(self, folder: str | None, then: Callable[[], object] = lambda: None) -> None:
        def looked(missing: list[ModelSpec]) -> None:
            self.missing_models = missing
            self.engine_changed.emit()
            then()

        self.config = replace(self.config, models=folder)
        self.settings.setValue(MODELS_SETTING, folder or "")
        self.run(Lane.UPKEEP, "", self.request(Service.missing_models, self.config), looked)


def listen(slot: Callable[[], object], *signals: SignalInstance) -> None:
    """Each listener reads all that it needs from the models, so the order in which they hear does not matter."""
    for signal in signals:
        signal.connect(slot)
