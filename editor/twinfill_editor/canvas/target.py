"""The target: the photo, its fills, the hole, and whatever the user has asked to see of the fill."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainterPath, QSinglePointEvent

from twinfill.document.fill import Fill
from twinfill.document.job import shown
from twinfill.inputs import Pin
from twinfill.reports import ReferenceReport
from twinfill_editor.canvas.tool_pane import ToolPane
from twinfill_editor.context import AppContext
from twinfill_editor.tools.toolbox import Toolbox
from twinfill_editor.widgets.painter import CanvasPainter
from twinfill_editor.worker.messages import PALETTE, Colour, Preview

GUIDE: Colour = (255, 225, 60)
STRUCTURE: Colour = (60, 230, 255)
FAR_MATCH: Colour = (200, 200, 200)
GRIP = 8
"""How near the wipe's line a press takes hold of it."""


class TargetPane(ToolPane):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self._overlay = context.overlay
        self._wiping = False
        self.setAccessibleName("Target photo")

    def draw(self, canvas: CanvasPainter) -> None:
        session, view = self._session, self._session.view
        photo = session.state.job.target.photo
        if view.original:
            canvas.photo(session.display, photo)
            canvas.caption("Original", QPointF(10, 10))
            return
        self._draw_work(canvas)
        if view.wipe is not None:
            self._draw_wipe(canvas, view.wipe * self.width())
        elif view.side_by_side and session.reference is not None:
            canvas.caption(f"Target · {photo.name}", QPointF(10, 10))

    def press(self, event: QSinglePointEvent) -> None:
        self._wiping = self._at_wipe(event) and event.button() == Qt.MouseButton.LeftButton
        if not self._wiping:
            super().press(event)

    def drag(self, event: QSinglePointEvent) -> None:
        self._wiping = self._wiping and bool(event.buttons() & Qt.MouseButton.LeftButton)
        if self._wiping:
            self._session.set_view(wipe=min(max(event.position().x() / self.width(), 0.01), 0.99))
        else:
            super().drag(event)
        if self._wiping or (self._at_wipe(event) and not event.buttons()):
            self.setCursor(Qt.CursorShape.SplitHCursor)
        elif self.cursor().shape() == Qt.CursorShape.SplitHCursor:
            self.refresh()

    def _at_wipe(self, event: QSinglePointEvent) -> bool:
        wipe = self._session.view.wipe
        return wipe is not None and abs(event.position().x() - wipe * self.width()) <= GRIP

    def _draw_work(self, canvas: CanvasPainter) -> None:
        session, view, job = self._session, self._session.view, self._session.state.job
        picture, summary = self._result.picture, self._result.summary
        current = [picture] if isinstance(picture, Fill) else []
        above = shown(session.state.reopened[1:])
        canvas.photo(session.display, job.target.photo, [*job.target.fills, *current, *above])
        if isinstance(picture, Preview):
            canvas.tiles(picture.tiles)
        canvas.tiles(self._overlay.tiles)
        self._draw_masks(canvas)
        for layer in session.state.layers[view.hovered_layer :][:1] if view.hovered_layer is not None else ():
            canvas.mask(layer.fill.hole, GUIDE, tinted=False)
        if summary and view.structure_lines:
            canvas.lines(summary.structure_lines, STRUCTURE)
        for name, guide in (("Mirror axis", job.mirror_axis), ("Direction", job.direction)):
            if guide and self._toolbox.shows_hints:
                canvas.lines([guide], GUIDE, dashed=True)
                canvas.caption(name, self.viewport.to_pane(guide[1]) + QPointF(6, 6))
        if (index := session.reference) is not None:
            if summary and view.matches:
                draw_matches(canvas, summary.references[index], summary.references[index].target_points)
            draw_pins(canvas, self._toolbox, None, job.references[index].pins)

    def _draw_wipe(self, canvas: CanvasPainter, x: float) -> None:
        canvas.painter.save()
        canvas.painter.setClipRect(QRectF(0, 0, x, self.height()))
        canvas.photo(self._session.display, self._session.state.job.target.photo)
        canvas.painter.restore()
        line = QPainterPath(QPointF(x, 0))
        line.lineTo(x, self.height())
        line.addRoundedRect(QRectF(x - 5, self.height() / 2 - 18, 10, 36), 5, 5)
        canvas.outline(line)
        canvas.caption("Before", QPointF(x - 8, 10), to_the_left=True)
        canvas.caption("After", QPointF(x + 8, 10))


def draw_matches(canvas: CanvasPainter, report: ReferenceReport, points: np.ndarray) -> None:
    for layer in np.unique(report.layers):
        canvas.dots(points[report.layers == layer], FAR_MATCH if layer < 0 else PALETTE[layer % len(PALETTE)])


def draw_pins(canvas: CanvasPainter, toolbox: Toolbox, reference: int | None, pins: tuple[Pin, ...]) -> None:
    if toolbox.shows_hints:
        for number, point in enumerate(toolbox.pins.points(pins, reference), 1):
            canvas.pin(point, str(number), GUIDE)
