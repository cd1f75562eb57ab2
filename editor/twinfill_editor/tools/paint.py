"""Painting from one chosen shot. In an open fill that steers it; anywhere else the stroke becomes a fill."""

from dataclasses import replace

from PySide6.QtCore import QRect

from twinfill.document.job import FillLayer, Shot
from twinfill.document.retouching import paint
from twinfill.document.tiled_mask import TiledMask
from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Tile
from twinfill.photo import PSD_REACH
from twinfill_editor.model.result import ResultModel
from twinfill_editor.model.retouching import Retouch
from twinfill_editor.model.session import Session
from twinfill_editor.model.view import ToolName
from twinfill_editor.tools.brush import Brush
from twinfill_editor.tools.layers import MaskLayer
from twinfill_editor.tools.retouch import QueuedLayer, RetouchBrush
from twinfill_editor.tools.tool import Pointer
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.service import Service

SPOT_BRUSHES = 2
"""The strip shows this many brush widths to each side of a click."""


class PaintBrush(RetouchBrush):
    def __init__(self, session: Session, result: ResultModel, queued: QueuedLayer, use_here: MaskLayer) -> None:
        super().__init__(session, ToolName.PAINT, queued)
        self._result, self._queued, self._use_here = result, queued, use_here

    def press(self, pointer: Pointer) -> QRect:
        session = self._session
        if session.reference is None:
            session.notify("Add another shot of the scene to paint from.")
            return QRect()
        leading = self._result.leading(session.reference)
        if leading and not session.state.job.swap and (pointer.erase or pointer.point in session.state.job.hole):
            session.set_view(chosen=leading.name)
            self.layer = self._use_here
            return Brush.press(self, pointer)
        self.layer = self._queued
        return super().press(pointer)

    def release(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        if self.pending and self.pending.layer is self._use_here:
            Brush.release(self, first, last, click=click)
            return
        super().release(first, last, click=click)
        (x, y), view, bounds = map(round, last.point), self._session.view, Box(0, 0, *last.viewport.photo)
        point = Box(x, y, x + 1, y + 1).clipped(bounds)
        if point.area and (first.erase or not (view.spot and view.spot.clipped(point).area)):
            self._session.set_view(spot=point.grown(SPOT_BRUSHES * view.brush).clipped(bounds))

    def retouch(self, mask: TiledMask, feather: int) -> Retouch:
        session, job, index = self._session, self._session.state.unedited, self._session.reference or 0
        box = mask.box.grown(feather + PSD_REACH).clipped(mask.bounds)
        align = session.request(Service.align, session.config, replace(job, hole=job.hole | mask), index, box, None)

        def fill(target: Shot, task: TaskContext) -> FillLayer:
            if (aligned := align(task)) is None:
                raise InputError(f"{job.references[index].photo.name} does not match the target.")
            return FillLayer(paint(target, mask, feather, Tile(box, aligned[0]), aligned[1]))

        return fill
