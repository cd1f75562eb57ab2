"""What each reference has at one spot of the target, aligned, for choosing which to paint from."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import QObject, Signal

from twinfill.imaging.boxes import Box
from twinfill.photo import for_display
from twinfill_editor.model.result import ResultModel
from twinfill_editor.model.session import Session, listen
from twinfill_editor.model.tasks import LatestRequest
from twinfill_editor.model.view import ToolName
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.service import Service

THUMBNAIL_SIDE = 192
BLANK = 128
"""The grey of what a reference does not show."""


class SpotPictures(QObject):
    changed = Signal()

    def __init__(self, session: Session, result: ResultModel) -> None:
        super().__init__(session)
        self._session, self._result = session, result
        self._box: Box | None = None
        self._pictures: dict[str, np.ndarray | None] = {}
        self._aligning: LatestRequest[np.ndarray | None] = LatestRequest(
            session.tasks, self._on_aligned, session.complain
        )
        listen(self._update, session.document_changed, session.view_changed, result.changed)
        session.opened.connect(self._pictures.clear)

    @property
    def box(self) -> Box | None:
        """The open fill, or where the user last pointed, or the last fill. None while the tool is not in hand."""
        state, view = self._session.state, self._session.view
        if view.tool is not ToolName.PAINT:
            return None
        if state.filling:
            return state.job.hole.box
        return view.spot or (state.fills[-1].hole.box if state.fills else state.job.hole.bounds)

    @property
    def pictures(self) -> Mapping[str, np.ndarray | None]:
        """By the key of each reference that is ready. None for one that does not match."""
        return self._pictures if self._box == self.box else {}

    def _update(self) -> None:
        session, box, state = self._session, self.box, self._session.state
        if box != self._box:
            self._box = box
            self._pictures.clear()
        waiting = [
            index
            for index, shot in enumerate(state.job.references)
            if shot.key not in self._pictures and self._result.leading(index) is None
        ]
        if box is None or not waiting or (state.filling and state.fill is None):
            self._aligning.drop()
            return
        align = session.request(Service.align, session.config, state.unedited, waiting[0], box, THUMBNAIL_SIDE)

        def draw(task: TaskContext) -> np.ndarray | None:
            if (aligned := align(task)) is None:
                return None
            shown = for_display(aligned[0], state.job.target.photo, session.display.screen_profile)
            return np.where(aligned[1][..., None], shown, np.uint8(BLANK))

        self._aligning.ask((state.shot(waiting[0]).key, box), "", draw)

    def _on_aligned(self, asked: tuple[str, Box], picture: np.ndarray | None) -> None:
        self._pictures[asked[0]] = picture
        self._update()
        self.changed.emit()
