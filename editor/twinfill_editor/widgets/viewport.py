"""Which part of a photo a pane shows, and how large."""

import math
from dataclasses import dataclass, replace
from typing import Self

from PySide6.QtCore import QPointF, QRect, QRectF

from twinfill.imaging.boxes import Box, Point, Size

MAX_ZOOM = 64.0
FIT_MARGIN = 12
"""In the window's pixels."""


@dataclass(frozen=True)
class Viewport:
    photo: Size
    pane: Size
    """In the window's pixels, of which a HiDPI screen has `ratio` to each."""
    ratio: float
    centre: Point
    zoom: float
    """The screen's own pixels to each of the photo's, so that 100% is exact at any ratio."""

    @property
    def scale(self) -> float:
        """The window's pixels to each of the photo's."""
        return self.zoom / self.ratio

    @property
    def corner(self) -> Point:
        """Where the photo starts, in whole pixels of the screen."""
        x, y = (
            round(side * self.ratio / 2 - (at + 0.5) * self.zoom)
            for side, at in zip(self.pane, self.centre, strict=True)
        )
        return x, y

    @property
    def fitting_zoom(self) -> float:
        rooms = (max(side - 2 * FIT_MARGIN, 1) * self.ratio for side in self.pane)
        return min(MAX_ZOOM, *(room / side for room, side in zip(rooms, self.photo, strict=True)))

    def to_pane(self, point: Point) -> QPointF:
        x, y = self.corner
        return QPointF(x + (point[0] + 0.5) * self.zoom, y + (point[1] + 0.5) * self.zoom) / self.ratio

    def to_photo(self, position: QPointF) -> Point:
        x, y = self.corner
        return (position.x() * self.ratio - x) / self.zoom - 0.5, (position.y() * self.ratio - y) / self.zoom - 0.5

    def rect_of(self, box: Box) -> QRectF:
        return QRectF(self.to_pane((box.left - 0.5, box.top - 0.5)), self.to_pane((box.right - 0.5, box.bottom - 0.5)))

    def box_under(self, rect: QRect) -> Box:
        """The photo's pixels that show in part of the pane."""
        start, end = self.to_photo(QRectF(rect).topLeft()), self.to_photo(QRectF(rect).bottomRight())
        return Box(*map(math.floor, start), *(math.ceil(at) + 1 for at in end)).clipped(Box(0, 0, *self.photo))

    def fitted(self) -> Self:
        return replace(self, centre=((self.photo[0] - 1) / 2, (self.photo[1] - 1) / 2), zoom=self.fitting_zoom)

    def zoomed(self, zoom: float, about: QPointF) -> Self:
        """Keep the photo's point under `about` where it is."""
        zoom = min(max(zoom, min(self.fitting_zoom / 4, 1)), MAX_ZOOM)
        shift = (about - QPointF(*self.pane) / 2) * self.ratio * (1 / self.zoom - 1 / zoom)
        return replace(self, zoom=zoom).centred((self.centre[0] + shift.x(), self.centre[1] + shift.y()))

    def panned(self, by: QPointF) -> Self:
        return self.centred((self.centre[0] - by.x() / self.scale, self.centre[1] - by.y() / self.scale))

    def centred(self, point: Point) -> Self:
        """Some of the photo always stays in sight."""
        reaches = (0.4 * side / self.scale for side in self.pane)
        x, y = (min(max(at, -reach), side + reach) for at, side, reach in zip(point, self.photo, reaches, strict=True))
        return replace(self, centre=(x, y))
