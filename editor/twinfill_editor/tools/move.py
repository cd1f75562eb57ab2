"""Picking a proposal with a click, and nudging it with a drag."""

from dataclasses import replace

from PySide6.QtCore import QRect, Qt

from twinfill.inputs import Nudge
from twinfill_editor.model.overlay import OverlayModel
from twinfill_editor.model.result import ResultModel
from twinfill_editor.model.session import Session
from twinfill_editor.tools.tool import CLICK_SLACK, Pointer, Tool


class MoveTool(Tool):
    cursor = Qt.CursorShape.SizeAllCursor

    def __init__(self, session: Session, result: ResultModel, overlay: OverlayModel) -> None:
        self._session, self._result, self._overlay = session, result, overlay
        self._start: tuple[Pointer, Nudge] | None = None
        self._dragging = False

    @property
    def nudge(self) -> Nudge | None:
        """Of the chosen proposal. The single-photo fill has no photo to move."""
        chosen = self._result.chosen
        if chosen is None or chosen.reference is None:
            return None
        return self._session.state.steering.nudges.get(chosen.name, Nudge())

    def adjust(self, label: str, gesture: object = None, **changes: float) -> None:
        if (chosen := self._result.chosen) and (nudge := self.nudge):
            steering = self._session.state.steering.nudged(chosen.name, replace(nudge, **changes))
            self._session.steer(label, steering, gesture and (chosen.name, gesture))

    def shift(self, right: int, down: int) -> None:
        if nudge := self.nudge:
            self.adjust("Nudge", "keys", right=nudge.right + right, down=nudge.down + down)

    def press(self, pointer: Pointer) -> QRect:
        self._start, self._dragging = (pointer, self.nudge) if self.nudge else None, False
        return QRect()

    def drag(self, pointer: Pointer) -> QRect:
        if self._start:
            first, nudge = self._start
            self._dragging = self._dragging or pointer.reach(first.point) > CLICK_SLACK
            if self._dragging:
                right, down = (now - then for now, then in zip(pointer.point, first.point, strict=True))
                self.adjust("Nudge", first, right=round(nudge.right + right, 1), down=round(nudge.down + down, 1))
        return QRect()

    def release(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        if click:
            self._overlay.pick(first.point)

    def cancel(self) -> None:
        if self._start and self._dragging:
            first, nudge = self._start
            self.adjust("Nudge", first, right=nudge.right, down=nudge.down)
