"""The target: the photo, its fills, the hole, and whatever the user has asked to see of the fill."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainterPath, QSinglePointEvent

from twinfill.document.fill import Fill
from twinfill.inputs import Pin
from twinfill.reports import ReferenceReport
from twinfill_editor.canvas.drawing import Drawing
from twinfill_editor.canvas.surface import Surface
from twinfill_editor.engine.answers import PALETTE, Colour, Preview
from twinfill_editor.filler import Filler
from twinfill_editor.inspector import Inspector
from twinfill_editor.session import Session
from twinfill_editor.tools.toolbox import Toolbox

GUIDE: Colour = (255, 225, 60)
STRUCTURE: Colour = (60, 230, 255)
FAR_MATCH: Colour = (200, 200, 200)
GRIP = 8
"""How near the wipe's line a press takes hold of it."""


class TargetPane(Surface):
    def __init__(self, session: Session, filler: Filler, inspector: Inspector, toolbox: Toolbox) -> None:
        super().__init__(session, toolbox)
        self._filler, self._inspector = filler, inspector
        self._wiping = False
        self.setAccessibleName("Target photo")

    def draw(self, drawing: Drawing) -> None:
        session, look = self._session, self._session.look
        photo = session.state.job.target.photo
        if look.original:
            drawing.photo(session.display, photo)
            drawing.caption("Original", QPointF(10, 10))
            return
        self._draw_work(drawing)
        if look.wipe is not None:
            self._draw_wipe(drawing, look.wipe * self.width())
        elif look.side_by_side and session.reference is not None:
            drawing.caption(f"Target · {photo.name}", QPointF(10, 10))

    def press(self, event: QSinglePointEvent) -> None:
        self._wiping = self._at_wipe(event) and event.button() == Qt.MouseButton.LeftButton
        if not self._wiping:
            super().press(event)

    def drag(self, event: QSinglePointEvent) -> None:
        self._wiping = self._wiping and bool(event.buttons() & Qt.MouseButton.LeftButton)
        if self._wiping:
            self._session.set_look(wipe=min(max(event.position().x() / self.width(), 0.01), 0.99))
        else:
            super().drag(event)
        if self._wiping or (self._at_wipe(event) and not event.buttons()):
            self.setCursor(Qt.CursorShape.SplitHCursor)
        elif self.cursor().shape() == Qt.CursorShape.SplitHCursor:
            self.refresh()

    def _at_wipe(self, event: QSinglePointEvent) -> bool:
        wipe = self._session.look.wipe
        return wipe is not None and abs(event.position().x() - wipe * self.width()) <= GRIP

    def _draw_work(self, drawing: Drawing) -> None:
        session, look, job = self._session, self._session.look, self._session.state.job
        picture, outline = self._filler.picture, self._filler.outline
        current = [picture] if isinstance(picture, Fill) else []
        drawing.photo(session.display, job.target.photo, [*job.target.fills, *current])
        if isinstance(picture, Preview):
            drawing.tiles(picture.tiles)
        drawing.tiles(self._inspector.overlay)
        for stencil, colour in self._toolbox.stencils(None):
            drawing.stencil(stencil, colour)
        if outline and look.structure_lines:
            drawing.segments(outline.structure_lines, STRUCTURE)
        for name, guide in (("Mirror axis", job.mirror_axis), ("Direction", job.direction)):
            if guide and self._toolbox.shows_hints:
                drawing.segments([guide], GUIDE, dashed=True)
                drawing.caption(name, self.view.to_pane(guide[1]) + QPointF(6, 6))
        if (index := session.reference) is not None:
            if outline and look.matches:
                draw_matches(drawing, outline.references[index], outline.references[index].target_points)
            draw_pins(drawing, self._toolbox, None, job.references[index].pins)

    def _draw_wipe(self, drawing: Drawing, x: float) -> None:
        drawing.painter.save()
        drawing.painter.setClipRect(QRectF(0, 0, x, self.height()))
        drawing.photo(self._session.display, self._session.state.job.target.photo)
        drawing.painter.restore()
        line = QPainterPath(QPointF(x, 0))
        line.lineTo(x, self.height())
        line.addRoundedRect(QRectF(x - 5, self.height() / 2 - 18, 10, 36), 5, 5)
        drawing.outline(line)
        drawing.caption("Before", QPointF(x - 8, 10), to_the_left=True)
        drawing.caption("After", QPointF(x + 8, 10))


def draw_matches(drawing: Drawing, report: ReferenceReport, points: np.ndarray) -> None:
    for layer in np.unique(report.layers):
        drawing.dots(points[report.layers == layer], FAR_MATCH if layer < 0 else PALETTE[layer % len(PALETTE)])


def draw_pins(drawing: Drawing, toolbox: Toolbox, reference: int | None, pins: tuple[Pin, ...]) -> None:
    if toolbox.shows_hints:
        for number, point in enumerate(toolbox.pins.points(pins, reference), 1):
            drawing.pin(point, str(number), GUIDE)
