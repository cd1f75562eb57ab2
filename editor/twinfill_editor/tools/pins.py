"""Pinning one spot of the scene in the target and in a reference, where matching fails."""

from PySide6.QtCore import QRect

from twinfill.imaging.boxes import Point
from twinfill.inputs import Pin
from twinfill_editor.model.session import Session
from twinfill_editor.tools.tool import Pointer, Tool

GRIP = 10
"""How near a pin a press takes hold of it, in the window's pixels."""


class PinTool(Tool):
    """A click in each photo, in either order, makes a pin. A drag moves one, and an erasing click removes it."""

    works_on_references = True

    def __init__(self, session: Session) -> None:
        self._session = session
        self.half: Pointer | None = None
        """The first click of a pair."""
        self._held: tuple[int, Pointer] | None = None

    def points(self, pins: tuple[Pin, ...], reference: int | None) -> list[Point]:
        """Where to draw pins in one of the two photos, with the gesture under way."""
        points = [pin.target if reference is None else pin.reference for pin in pins]
        if self._held and self._held[1].reference == reference:
            points[self._held[0]] = self._held[1].point
        if self.half and self.half.reference == reference:
            points.append(self.half.point)
        return points

    def press(self, pointer: Pointer) -> QRect:
        points = self.points(self._pins, pointer.reference)[: len(self._pins)]
        near = [index for index, point in enumerate(points) if pointer.reach(point) <= GRIP]
        self._held = (near[-1], pointer) if near else None
        return QRect()

    def drag(self, pointer: Pointer) -> QRect:
        self._held = self._held and (self._held[0], pointer)
        return pointer.pane

    def release(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        held, self._held, pins = self._held, None, list(self._pins)
        if self._session.reference is None:
            self._session.notify("Add a reference to pin the target to.")
        elif held and first.erase:
            del pins[held[0]]
            self._write("Remove Pin", pins)
        elif held and not click:
            pins[held[0]] = pins[held[0]]._replace(**{"target" if last.reference is None else "reference": last.point})
            self._write("Move Pin", pins)
        elif first.erase or held or not last.is_on_photo:
            self.half = None
        elif self.half and {self.half.reference, last.reference} == {None, self._session.reference}:
            target, reference = (self.half, last) if self.half.reference is None else (last, self.half)
            self.half = None
            self._write("Add Pin", [*pins, Pin(target.point, reference.point)])
        else:
            self.half = last

    def cancel(self) -> None:
        self.half = self._held = None

    @property
    def _pins(self) -> tuple[Pin, ...]:
        return () if self._session.reference is None else self._session.state.shot(self._session.reference).pins

    def _write(self, label: str, pins: list[Pin]) -> None:
        self._session.edit(label, self._session.state.with_shot(self._session.reference, pins=tuple(pins)))
