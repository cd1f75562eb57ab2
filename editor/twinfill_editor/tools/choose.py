"""Clicking the objects that were found, to keep or remove each."""

from PySide6.QtCore import QRect, Qt

from twinfill_editor.model.objects import FoundObjects
from twinfill_editor.model.session import Session
from twinfill_editor.tools.layers import HoleLayer
from twinfill_editor.tools.tool import EVERYWHERE, Pointer, Tool
from twinfill_editor.widgets.painter import CanvasPainter
from twinfill_editor.worker.found import FoundObject
from twinfill_editor.worker.messages import Colour

KEPT: Colour = (40, 220, 110)
HOVERED: Colour = (255, 255, 255)


class ChooseTool(Tool):
    cursor = Qt.CursorShape.PointingHandCursor

    def __init__(self, session: Session, found: FoundObjects) -> None:
        self._session, self._found = session, found
        self._hovered: FoundObject | None = None

    def hover(self, pointer: Pointer | None) -> QRect:
        hovered, self._hovered = self._hovered, self._found.at(pointer.point) if pointer else None
        return QRect() if hovered is self._hovered else EVERYWHERE

    def release(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        if not self._found.objects:
            self._session.notify("Use Empty the Scene or Select All People first.")
        elif found := self._found.at(last.point):
            self._found.toggle(found)

    def draw_marks(self, canvas: CanvasPainter, reference: int | None) -> None:
        # Over a fill only the object under the pointer is outlined, so that the result can be judged.
        shown = [each for each in self._found.objects if each is self._hovered or not self._session.state.filling]
        for each in shown if reference is None else ():
            colour = HoleLayer.colour if each in self._found.taken else KEPT
            canvas.mask(each.outline, HOVERED if each is self._hovered else colour, tinted=False)
