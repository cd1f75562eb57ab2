"""What every tool has in common."""

import math
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRect, Qt

from twinfill.imaging.boxes import Point
from twinfill_editor.widgets.painter import CanvasPainter
from twinfill_editor.widgets.viewport import Viewport

EVERYWHERE = QRect(0, 0, 1 << 15, 1 << 15)
CLICK_SLACK = 3
"""A press that strays no farther than this, in the window's pixels, is a click."""


@dataclass(frozen=True)
class Pointer:
    point: Point
    viewport: Viewport
    reference: int | None
    """Whose pane it is in; None for the target's."""
    pressure: float
    erase: bool
    """Alt, the right button or a pen's other end."""
    shift: bool

    def reach(self, point: Point) -> float:
        """How far away a point of the photo is, in the window's pixels."""
        return math.dist(self.point, point) * self.viewport.scale

    @property
    def is_on_photo(self) -> bool:
        return all(-0.5 <= at < side - 0.5 for at, side in zip(self.point, self.viewport.photo, strict=True))

    @property
    def pane(self) -> QRect:
        return QRect(0, 0, *self.viewport.pane)


class Tool:
    """A gesture is `press`, any number of `drag`, and then `release` or `cancel`.

    The first two return the part of the pane that must be redrawn.
    """

    cursor = Qt.CursorShape.CrossCursor
    works_on_references = False
    survives_edits = False
    """Whether a gesture goes on when the job changes under it, as when an earlier stroke lands."""

    def press(self, pointer: Pointer) -> QRect:
        return QRect()

    def drag(self, pointer: Pointer) -> QRect:
        return QRect()

    def release(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        pass

    def cancel(self) -> None:
        pass

    def hover(self, pointer: Pointer | None) -> QRect:
        """The pointer moves with no button down, or has left."""
        return QRect()

    def draw_marks(self, canvas: CanvasPainter, reference: int | None) -> None:
        """Called for the tool in hand, wherever the pointer is."""

    def mark(self, viewport: Viewport, position: QPointF) -> QRect:
        """The part of the pane in which `draw` follows the pointer."""
        return QRect()

    def draw(self, canvas: CanvasPainter, position: QPointF, *, erasing: bool) -> None:
        pass
