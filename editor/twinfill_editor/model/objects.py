"""The objects that were found in the target. Which of them go is read from the hole, so undo needs nothing more."""

import math
from collections.abc import Collection
from functools import reduce

from PySide6.QtCore import QObject, Signal

from twinfill.document.fill import FillKind
from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Point
from twinfill_editor.model.session import Session
from twinfill_editor.worker.found import FoundObject

BODY_HEADS = 7
"""How far a standing person reaches below the middle of their head."""


class FoundObjects(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._objects: list[FoundObject] = []
        self._found_in: object = None
        self._taken: tuple[TiledMask, list[FoundObject], list[FoundObject]] | None = None
        session.opened.connect(lambda: self.show([]))

    @property
    def objects(self) -> list[FoundObject]:
        return self._objects if self._found_in == self._occasion else []

    @property
    def taken(self) -> list[FoundObject]:
        hole, objects = self._session.state.job.hole, self.objects
        if self._taken is None or self._taken[:2] != (hole, objects):
            self._taken = hole, objects, [each for each in objects if 2 * (each.core & hole).area > each.core.area]
        return self._taken[2]

    def at(self, point: Point) -> FoundObject | None:
        under = [each for each in self.objects if point in each.outline]
        return min(under, key=lambda each: each.outline.area, default=None)

    def head_at(self, point: Point) -> FoundObject | None:
        """The head there, or else that of the nearest person whose body may be there."""

        def offset(head: FoundObject) -> float:
            (x, y), (width, height) = head.centre, head.outline.box.size
            below = (point[1] - y) / height
            return abs(point[0] - x) / width + below / BODY_HEADS if -1 < below < BODY_HEADS else math.inf

        nearest = min(self.objects, key=offset, default=None)
        return self.at(point) or (nearest if nearest and offset(nearest) < 2 else None)

    def show(self, objects: list[FoundObject]) -> None:
        self._objects, self._found_in = objects, self._occasion
        self.changed.emit()

    def hole_with(self, taken: Collection[FoundObject], changed: Collection[FoundObject]) -> TiledMask:
        """The hole once these objects have changed sides. It covers none that is kept, even behind one that goes."""
        hole = self._session.state.job.hole
        touched = reduce(TiledMask.__or__, (each.mask for each in changed), TiledMask(hole.size))
        hole -= touched
        for each in taken:
            hole |= each.mask & touched
        for each in self.objects:
            if each not in taken:
                hole -= each.outline & touched
        return hole

    def toggle(self, found: FoundObject) -> None:
        taken = set(self.taken) ^ {found}
        hole = self.hole_with(taken, [found])
        self._session.edit_job("Remove" if found in taken else "Keep", hole=hole)

    @property
    def _occasion(self) -> object:
        """They stay through small fixes, and go when a removal is applied."""
        job = self._session.state.job
        return job.target.key, job.swap, sum(fill.kind is FillKind.REMOVAL for fill in job.target.fills)
