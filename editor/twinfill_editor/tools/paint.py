"""Painting from one chosen shot. In an open fill that steers it; anywhere else the stroke becomes a fill."""

from PySide6.QtCore import QRect

from twinfill.document.job import FillLayer, Shot
from twinfill.document.retouching import paint
from twinfill.document.tiled_mask import TiledMask
from twinfill.errors import InputError
from twinfill.imaging.boxes import Box
from twinfill_editor.model.result import ResultModel
from twinfill_editor.model.retouching import Retouch
from twinfill_editor.model.session import Session
from twinfill_editor.model.spot import Spot
from twinfill_editor.model.view import ToolName
from twinfill_editor.tools.brush import Brush
from twinfill_editor.tools.layers import MaskLayer
from twinfill_editor.tools.retouch import QueuedLayer, RetouchBrush
from twinfill_editor.tools.tool import Pointer
from twinfill_editor.widgets.painter import CanvasPainter
from twinfill_editor.worker.channel import TaskContext


class PaintBrush(RetouchBrush):
    def __init__(
        self, session: Session, result: ResultModel, spot: Spot, queued: QueuedLayer, use_here: MaskLayer
    ) -> None:
        super().__init__(session, ToolName.PAINT, queued)
        self._result, self._spot, self._queued, self._use_here = result, spot, queued, use_here

    def press(self, pointer: Pointer) -> QRect:
        session = self._session
        if session.reference is None:
            session.notify("Add another shot of the scene to paint from.")
            return QRect()
        leading = self._result.leading(session.reference)
        if leading and not session.state.job.swap and (pointer.erase or pointer.point in session.state.job.hole):
            session.set_view(chosen=leading.name)
            self.layer = self._use_here
            Brush.press(self, pointer)
        else:
            self.layer = self._queued
            super().press(pointer)
        self._check_source()
        return pointer.pane

    def release(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        if self.pending and self.pending.layer is self._use_here:
            Brush.release(self, first, last, click=click)
            return
        if first.erase and last.is_on_photo:
            x, y = map(round, last.point)
            self._spot.move_to(Box(x, y, x + 1, y + 1))
        super().release(first, last, click=click)

    def retouch(self, mask: TiledMask, feather: int) -> Retouch:
        name, align = self._session.state.shot(self._session.reference).photo.name, self._spot.source_over(mask)

        def fill(target: Shot, task: TaskContext) -> FillLayer:
            if (source := align(task)) is None:
                raise InputError(f"{name} does not match the target.")
            return FillLayer(paint(target, mask, feather, source))

        return fill

    def drag(self, pointer: Pointer) -> QRect:
        changed, showed = super().drag(pointer), self.shows_result
        self._check_source()
        return changed if showed == self.shows_result else pointer.pane

    def _check_source(self) -> None:
        """A stroke that leaves what has been aligned is only tinted, until it lands."""
        source, pending = self._spot.source, self.pending
        self.shows_result = bool(
            source and pending and pending.layer is self._queued and not pending.swept - source.hole
        )

    def draw_marks(self, canvas: CanvasPainter, reference: int | None) -> None:
        session = self._session
        if reference is None and session.view.spot and not session.state.filling:
            canvas.corners(session.view.spot)
        if reference is None and self.pending and self.shows_result and (source := self._spot.source):
            canvas.photo_through(self.pending.swept, session.display, session.state.job.target.photo, [source])
