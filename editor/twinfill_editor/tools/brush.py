"""The brush, which paints or erases any layer."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QMargins, QPointF, QRect, QRectF
from PySide6.QtGui import QPainterPath

from twinfill.document.shapes import stroke
from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Point
from twinfill_editor.model.session import Session
from twinfill_editor.tools.layers import MaskLayer
from twinfill_editor.tools.tool import Pointer, Tool
from twinfill_editor.widgets.painter import CanvasPainter
from twinfill_editor.widgets.viewport import Viewport

LIGHTEST_TOUCH = 0.15
"""The share of the brush's size that a pen paints with no pressure at all."""
SPILL = QMargins(7, 7, 7, 7)
"""How far past a stroke the ring's line and the smoothing of the mask can reach."""


@dataclass
class PendingStroke:
    """A layer with a stroke in it that is not yet part of the document."""

    layer: MaskLayer
    reference: int | None
    swept: TiledMask
    mask: TiledMask
    """The layer as it will be."""
    erasing: bool


class Brush(Tool):
    survives_edits = True
    shows_result = False
    """Whether it draws what a stroke will give, and needs no tint over it."""

    def __init__(
        self,
        session: Session,
        label: str,
        layer: MaskLayer,
        *,
        eraser: bool = False,
        works_on_references: bool = False,
        intercept_click: Callable[[Point], bool] = lambda point: False,
    ) -> None:
        self._session, self._label, self._eraser, self._intercept_click = session, label, eraser, intercept_click
        self.layer, self.works_on_references = layer, works_on_references
        self.pending: PendingStroke | None = None
        self._tip: Pointer | None = None

    def press(self, pointer: Pointer) -> QRect:
        mask = self.layer.read(pointer.reference)
        self.pending = PendingStroke(
            self.layer, pointer.reference, TiledMask(mask.size), mask, self._eraser != pointer.erase
        )
        tip = self._tip
        if not (
            pointer.shift and tip and (tip.reference, tip.viewport.photo) == (pointer.reference, pointer.viewport.photo)
        ):
            self._tip = pointer
        self._paint_to(pointer, even=True)
        return pointer.pane

    def drag(self, pointer: Pointer) -> QRect:
        return self._paint_to(pointer, even=False)

    def release(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        pending, self.pending = self.pending, None
        if pending and not (click and not (first.shift or pending.erasing) and self._intercept_click(first.point)):
            label = "Erase" if pending.erasing else self._label
            pending.layer.brush(label, pending.reference, pending.swept, erase=pending.erasing)

    def cancel(self) -> None:
        self.pending = None

    def mark(self, viewport: Viewport, position: QPointF) -> QRect:
        return around(position, self._session.view.brush / 2 * viewport.scale)

    def draw(self, canvas: CanvasPainter, position: QPointF, *, erasing: bool) -> None:
        radius = max(self._session.view.brush / 2 * canvas.viewport.scale, 1.5)
        ring = QPainterPath()
        ring.addEllipse(position, radius, radius)
        canvas.outline(ring, dashed=self.pending.erasing if self.pending else self._eraser != erasing)

    def _paint_to(self, pointer: Pointer, *, even: bool) -> QRect:
        """An `even` stroke has one width, whatever the pressure was where the last one ended."""
        pending, tip, self._tip = self.pending, self._tip, pointer
        if pending is None or tip is None:
            return QRect()
        end = self._radius(pointer)
        start = end if even else self._radius(tip)
        swept = stroke(pending.mask.size, tip.point, pointer.point, start, end)
        pending.swept |= swept
        pending.mask = pending.mask - swept if pending.erasing else pending.mask | swept
        viewport = pointer.viewport
        reach = (max(start, end) + 1) * viewport.scale
        return around(viewport.to_pane(tip.point), reach) | around(viewport.to_pane(pointer.point), reach)

    def _radius(self, pointer: Pointer) -> float:
        pressure = 1.0 if pointer.shift else pointer.pressure
        return self._session.view.brush / 2 * (LIGHTEST_TOUCH + (1 - LIGHTEST_TOUCH) * pressure)


def around(centre: QPointF, radius: float) -> QRect:
    return QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius).toAlignedRect() + SPILL
