"""Tools that drag out an outline: the lasso, the rectangle, and the lines that guide the single-photo fill."""

from PySide6.QtCore import QPointF, QRect

from twinfill.document.shapes import box_between, polygon
from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Point
from twinfill_editor.model.session import Session
from twinfill_editor.tools.layers import HoleLayer
from twinfill_editor.tools.tool import Pointer, Tool
from twinfill_editor.widgets.painter import CanvasPainter


class OutlineTool(Tool):
    def __init__(self, session: Session) -> None:
        self._session = session
        self._trail: list[Point] = []

    def corners(self) -> list[Point]:
        """The outline so far."""
        (x0, y0), (x1, y1) = self._trail[0], self._trail[-1]
        return [(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)]

    def finish(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        raise NotImplementedError

    def press(self, pointer: Pointer) -> QRect:
        self._trail = [pointer.point]
        return QRect()

    def drag(self, pointer: Pointer) -> QRect:
        self._trail.append(pointer.point)
        return pointer.pane

    def release(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        self.finish(first, last, click=click)
        self.cancel()

    def cancel(self) -> None:
        self._trail = []

    def draw(self, canvas: CanvasPainter, position: QPointF, *, erasing: bool) -> None:
        if self._trail:
            canvas.lines([self.corners()], dashed=True)

    def change_hole(self, label: str, region: TiledMask, *, erase: bool) -> None:
        HoleLayer(self._session).paint(label, None, region, erase=erase)


class Lasso(OutlineTool):
    def corners(self) -> list[Point]:
        return [*self._trail, self._trail[0]]

    def finish(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        if not click:
            self.change_hole("Lasso", polygon(first.viewport.photo, self._trail), erase=first.erase)


class Rectangle(OutlineTool):
    def finish(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        if not click:
            region = TiledMask.of_box(first.viewport.photo, box_between(first.point, last.point))
            self.change_hole("Rectangle", region, erase=first.erase)


class GuideTool(OutlineTool):
    """Sets one of the job's two lines. A click takes it away."""

    def __init__(self, session: Session, label: str, field: str) -> None:
        super().__init__(session)
        self._label, self._field = label, field

    def corners(self) -> list[Point]:
        return [self._trail[0], self._trail[-1]]

    def finish(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        line = None if click or first.erase or first.point == last.point else (first.point, last.point)
        self._session.edit_job(self._label, **{self._field: line})
