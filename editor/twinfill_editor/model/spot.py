"""What each reference has at one spot of the target, aligned: as thumbnails to choose from, and at full size."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from twinfill.document.fill import Fill, cut_fill
from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Box, Image, Mask, Tile
from twinfill.photo import for_display
from twinfill_editor.model.result import ResultModel
from twinfill_editor.model.session import Session, listen
from twinfill_editor.model.tasks import LatestRequest
from twinfill_editor.model.view import ToolName
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.service import Service

THUMBNAIL_SIDE = 216
BLANK = 128
"""The grey of what a reference does not show."""
MARGIN_SHARE = 0.07
"""Of the photo's longer side, around a stroke. More serves more strokes at once, and aligns on what is farther off."""
MAX_AREA_SHARE = 0.25
"""A larger spot leaves too little of the photo to align on, and is not painted as one."""


class Spot(QObject):
    changed = Signal()

    def __init__(self, session: Session, result: ResultModel) -> None:
        super().__init__(session)
        self._session, self._result = session, result
        self._box: Box | None = None
        self._pictures: dict[str, np.ndarray | None] = {}
        self._sources: dict[object, Fill | None] = {}
        """Only the latest. All strokes in a spot copy from it, so they line up with each other."""
        self._making = threading.Lock()
        tasks, complain = session.tasks, session.complain
        self._sourcing: LatestRequest[Fill | None] = LatestRequest(tasks, lambda *_: self.changed.emit(), complain)
        self._picturing: LatestRequest[np.ndarray | None] = LatestRequest(tasks, self._on_pictured, complain)
        listen(self._update, session.document_changed, session.view_changed, result.changed)
        session.opened.connect(self._forget)

    @property
    def box(self) -> Box | None:
        """The open fill, or where the user last pointed, or the last fill. None while the tool is not in hand."""
        state, view = self._session.state, self._session.view
        if view.tool is not ToolName.PAINT:
            return None
        if state.filling:
            return state.job.hole.box
        return view.spot or (self._around(state.fills[-1].hole.box) if state.fills else state.job.hole.bounds)

    @property
    def pictures(self) -> Mapping[str, np.ndarray | None]:
        """By the key of each reference that is ready. None for one that does not match."""
        return self._pictures if self._box == self.box else {}

    @property
    def source(self) -> Fill | None:
        """The chosen reference over the spot, once it is ready."""
        return self._sources.get(self._source_key(self.box))

    def move_to(self, box: Box) -> None:
        self._session.set_view(spot=self._around(box))

    def source_over(self, stroke: TiledMask) -> Callable[[TaskContext], Fill | None]:
        """Work that gives the chosen reference, aligned over a stroke. The spot moves there if it must."""
        box, filling = self.box, self._session.state.filling
        if filling or box is None or stroke.box.clipped(box) != stroke.box or not self._is_small(box):
            box = self._around(stroke.box)
        self._session.set_view(spot=box)
        return self._source_work(box, stroke)

    def _around(self, box: Box) -> Box:
        bounds = self._session.state.job.hole.bounds
        return box.grown(round(MARGIN_SHARE * max(bounds.size))).clipped(bounds)

    def _is_small(self, box: Box) -> bool:
        return box.area <= MAX_AREA_SHARE * self._session.state.job.hole.bounds.area

    def _source_key(self, box: Box | None) -> object:
        shot = self._session.state.shot(self._session.reference)
        return shot.key, shot.pins, box

    def _align(
        self, index: int, box: Box, longest: int | None, stroke: TiledMask | None = None
    ) -> Callable[[TaskContext], tuple[Image, Mask] | None]:
        """What stands in the spot is to go, so neither the warp nor the colour may follow it."""
        session, job = self._session, self._session.state.unedited
        hidden = TiledMask.of_box(job.hole.size, box) if self._is_small(box) else stroke or job.hole
        return session.request(Service.align, session.config, replace(job, hole=job.hole | hidden), index, box, longest)

    def _source_work(self, box: Box, stroke: TiledMask | None = None) -> Callable[[TaskContext], Fill | None]:
        session, key, photo = self._session, self._source_key(box), self._session.state.job.target.photo
        align = self._align(session.reference or 0, box, None, stroke)

        def make(task: TaskContext) -> Fill | None:
            if (aligned := align(task)) is None:
                return None
            fill = cut_fill(photo, TiledMask.of_tile(photo.size, Tile(box, aligned[1])), 0, [Tile(box, aligned[0])])
            session.display.prepare(photo, [fill] if fill.hole else [])
            return fill

        def work(task: TaskContext) -> Fill | None:
            with self._making:
                if key not in (sources := self._sources):
                    sources = self._sources = {key: make(task)}
                return sources[key]

        return work

    def _update(self) -> None:
        box, state = self.box, self._session.state
        if box != self._box:
            self._box, self._pictures = box, {}
        if box is None or state.filling or not (state.job.references and self._is_small(box)):
            self._sourcing.drop()
        elif not self._sourcing.has_asked(self._source_key(box)):
            self._sourcing.ask(self._source_key(box), "", self._source_work(box))
        waiting = [
            index
            for index, shot in enumerate(state.job.references)
            if shot.key not in self._pictures and self._result.leading(index) is None
        ]
        if box is None or not waiting or (state.filling and state.fill is None):
            self._picturing.drop()
        elif not self._picturing.has_asked(asked := (state.shot(waiting[0]).key, box)):
            self._picturing.ask(asked, "", self._picture_work(waiting[0], box))

    def _picture_work(self, index: int, box: Box) -> Callable[[TaskContext], np.ndarray | None]:
        session, align = self._session, self._align(index, box, THUMBNAIL_SIDE)
        photo = session.state.job.target.photo

        def draw(task: TaskContext) -> np.ndarray | None:
            if (aligned := align(task)) is None:
                return None
            shown = for_display(aligned[0], photo, session.display.screen_profile)
            return np.where(aligned[1][..., None], shown, np.uint8(BLANK))

        return draw

    def _on_pictured(self, asked: tuple[str, Box], picture: np.ndarray | None) -> None:
        self._pictures[asked[0]] = picture
        session = self._session
        usable = [self._pictures.get(shot.key, True) is not None for shot in session.state.job.references]
        if any(usable) and not usable[session.reference or 0]:
            session.set_view(reference=usable.index(True))
        self._update()
        self.changed.emit()

    def _forget(self) -> None:
        self._pictures, self._sources = {}, {}
