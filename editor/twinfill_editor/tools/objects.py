"""Selecting an object with a click, or with a box around it."""

from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Box
from twinfill.networks.pretrained import ModelMissing
from twinfill_editor.model.session import Session
from twinfill_editor.model.tasks import Lane
from twinfill_editor.tools.downloads import Downloads
from twinfill_editor.tools.outlines import OutlineTool
from twinfill_editor.tools.tool import Pointer
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.selection import Prompt
from twinfill_editor.worker.service import Service


class ObjectTool(OutlineTool):
    def __init__(self, session: Session, downloads: Downloads) -> None:
        super().__init__(session)
        self._downloads = downloads

    def finish(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        x, y = map(round, first.point)
        if not click or Box(x, y, x + 1, y + 1).clipped(Box(0, 0, *first.viewport.photo)).area:
            points = (first.point,) if click else (first.point, last.point)
            self._select(Prompt(points, first.viewport.box_under(first.pane)), first.erase)

    def _select(self, prompt: Prompt, erase: bool) -> None:
        session, target = self._session, self._session.state.job.target

        def select(task: TaskContext) -> TiledMask:
            selection = session.request(Service.select, session.config, target, prompt)(task)
            return selection.mask(selection.likeliest, target.photo.size, session.view.object_margin)

        def on_target() -> bool:
            now = session.state.job.target
            return (now.photo, now.fills) == (target.photo, target.fills)

        def selected(region: TiledMask) -> None:
            if not region:
                session.notify("No object was found there. Drag a box around it instead.")
            elif on_target():
                self.change_hole("Select Object", region, erase=erase)

        def failed(error: Exception) -> None:
            if isinstance(error, ModelMissing):
                self._downloads.offer(lambda: self._select(prompt, erase) if on_target() else None)
            else:
                session.complain(error)

        session.tasks.run(Lane.ENGINE, "Selecting the object", select, selected, failed)
