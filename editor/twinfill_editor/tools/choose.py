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
        hovered, self._hovered = self._hovered, self._at(pointer) if pointer else None
        return QRect() if hovered is self._hovered else EVERYWHERE

    def release(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        session, found = self._session, self._at(last)
        if found and session.state.job.swap:
            self._choose_person(found, leave=first.erase)
        elif found:
            self._found.toggle(found)
        elif not (self._found.objects or session.state.job.swap):
            session.notify("Use Empty the Scene or Select All People first.")

    def _choose_person(self, head: FoundObject, *, leave: bool) -> None:
        """A click only shows the choices: the face stays as it is until one is taken."""
        session, state, point = self._session, self._session.state, head.centre
        session.set_view(person=point)
        if head in self._found.taken and leave:
            self._found.toggle(head)
        elif head in self._found.taken:
            session.edit("Choose a Person", state.with_filling(True))
        elif not leave:
            state = state.with_job(hole=state.job.hole | head.mask).with_filling(True)
            session.edit("Choose a Person", state.with_steering(state.steering.taking(point, None)))

    def _at(self, pointer: Pointer) -> FoundObject | None:
        return (self._found.head_at if self._session.state.job.swap else self._found.at)(pointer.point)

    def draw_marks(self, canvas: CanvasPainter, reference: int | None) -> None:
        """Over a fill, outlines would hinder judging it: heads get a mark above, and objects none until pointed at."""
        state, person = self._session.state, self._session.view.person
        for each in self._found.objects if reference is None else ():
            top, hovered = (each.centre[0], each.outline.box.top), each is self._hovered
            if state.filling and state.job.swap:
                canvas.marker(top, HOVERED if hovered else HEAD, solid=person == each.centre)
            elif hovered or not state.filling:
                colour = HEAD if state.job.swap else HoleLayer.colour if each in self._found.taken else KEPT
                canvas.mask(each.outline, HOVERED if hovered else colour, tinted=False)
