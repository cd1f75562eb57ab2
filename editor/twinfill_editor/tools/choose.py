"""Clicking the objects that were found, to keep or remove each; or, in a swap, the person whose head to change."""

from PySide6.QtCore import QRect, Qt

from twinfill_editor.model.objects import FoundObjects
from twinfill_editor.model.session import Session
from twinfill_editor.tools.layers import HoleLayer
from twinfill_editor.tools.tool import EVERYWHERE, Pointer, Tool
from twinfill_editor.widgets.painter import CanvasPainter
from twinfill_editor.worker.found import FoundObject
from twinfill_editor.worker.messages import Colour

KEPT: Colour = (40, 220, 110)
HEAD: Colour = (255, 225, 60)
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
        session, found = self._session, self._found.at(last.point)
        if found and session.state.job.swap:
            self._choose_person(found, leave=first.erase)
        elif found:
            self._found.toggle(found)
        elif not (self._found.objects or session.state.job.swap):
            session.notify("Use Empty the Scene or Select All People first.")

    def _choose_person(self, head: FoundObject, *, leave: bool) -> None:
        session, (left, top, right, bottom) = self._session, head.outline.box
        session.set_view(person=((left + right) / 2, (top + bottom) / 2))
        if leave and head in self._found.taken:
            self._found.toggle(head)
        elif not leave:
            hole = session.state.job.hole | head.mask
            session.edit("Choose a Person", session.state.with_job(hole=hole).with_filling(True))

    def draw_marks(self, canvas: CanvasPainter, reference: int | None) -> None:
        # Over a fill only the object under the pointer is outlined, so that the result can be judged.
        shown = [each for each in self._found.objects if each is self._hovered or not self._session.state.filling]
        for each in shown if reference is None else ():
            colour = HEAD if self._session.state.job.swap else HoleLayer.colour if each in self._found.taken else KEPT
            canvas.mask(each.outline, HOVERED if each is self._hovered else colour, tinted=False)
