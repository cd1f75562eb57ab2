"""Selecting an object with a click, or with a box around it."""

from collections.abc import Callable

from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Box
from twinfill_editor.model.session import Session
from twinfill_editor.model.tasks import Lane
from twinfill_editor.model.view import ToolName
from twinfill_editor.tools.outlines import OutlineTool
from twinfill_editor.tools.tool import Pointer
from twinfill_editor.widgets.dialogs import Dialogs
from twinfill_editor.worker.selection import MODEL, MODEL_MEGABYTES, ModelMissing, Prompt
from twinfill_editor.worker.service import Service

MODEL_SETTING = "selection_model"
CONSENT = (
    f"Selecting objects needs the SAM 2 model, {MODEL}.\n\n"
    f"Download it from huggingface.co now? It is about {MODEL_MEGABYTES} MB and is fetched only once. "
    "Your photos never leave this computer."
)


class ObjectTool(OutlineTool):
    def __init__(self, session: Session, dialogs: Dialogs) -> None:
        super().__init__(session)
        self._dialogs = dialogs
        self._asking = self._in_hand = False
        session.view_changed.connect(self._load_ahead)

    def finish(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        x, y = map(round, first.point)
        if not click or Box(x, y, x + 1, y + 1).clipped(Box(0, 0, *first.viewport.photo)).area:
            points = (first.point,) if click else (first.point, last.point)
            self._select(
                Prompt(points, first.viewport.box_under(first.pane), self._session.view.object_margin), first.erase
            )

    def choose_folder(self) -> None:
        if folder := self._dialogs.folder("Choose a SAM 2 Model's Folder"):
            self._session.settings.setValue(MODEL_SETTING, str(folder))
            self._session.engine_changed.emit()

    def use_standard_model(self) -> None:
        self._session.settings.remove(MODEL_SETTING)
        self._session.engine_changed.emit()

    @property
    def folder(self) -> str | None:
        return self._session.settings.value(MODEL_SETTING) or None

    def _load_ahead(self) -> None:
        """The model takes seconds to load, so start when the tool is picked up. A failure waits for the first click."""
        session, model = self._session, self.folder or MODEL
        was_in_hand, self._in_hand = self._in_hand, session.view.tool is ToolName.OBJECT
        if self._in_hand and not was_in_hand:
            session.tasks.run(
                Lane.ENGINE,
                "",
                session.request(Service.prepare_to_select, session.config, model),
                lambda _: None,
                lambda error: None,
            )

    def _select(self, prompt: Prompt, erase: bool) -> None:
        session, model = self._session, self.folder or MODEL
        target = session.state.job.target

        def on_target() -> bool:
            now = session.state.job.target
            return (now.photo, now.fills) == (target.photo, target.fills)

        def selected(region: TiledMask) -> None:
            if not region:
                session.notify("No object was found there. Drag a box around it instead.")
            elif on_target():
                self.change_hole("Select Object", region, erase=erase)

        def failed(error: Exception) -> None:
            if not isinstance(error, ModelMissing):
                session.complain(error)
            elif not self._asking:
                self._fetch_model(lambda: self._select(prompt, erase) if on_target() else None)

        select = session.request(Service.select, session.config, model, target, prompt)
        session.tasks.run(Lane.ENGINE, "Selecting the object", select, selected, failed)

    def _fetch_model(self, then: Callable[[], None]) -> None:
        session = self._session
        self._asking = True
        answer = self._dialogs.ask("Download the Selection Model?", CONSENT, "Download", "Choose a Folder…")
        self._asking = False
        if answer == "Download":
            stage = "Downloading the selection model"
            session.run(Lane.ENGINE, stage, session.request(Service.download), lambda _: then())
        elif answer is not None:
            self.choose_folder()
            if self.folder:
                then()
