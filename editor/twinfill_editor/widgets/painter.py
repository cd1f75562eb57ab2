"""Drawing photos, masks and marks through a viewport. The cost follows the part of the pane that is redrawn."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, reduce

import cv2
import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF

from twinfill.document.fill import Fill
from twinfill.document.tiled_mask import CELL, TiledMask, box_of, cells_over, paste
from twinfill.imaging.boxes import Box, Point, Tile
from twinfill.photo import Photo
from twinfill_editor.model.display import LEVELS, Display, cover
from twinfill_editor.widgets.controls import as_qimage
from twinfill_editor.widgets.viewport import Viewport
from twinfill_editor.worker.messages import Colour

CRISP_FROM = 2.8
"""From this zoom on, and at exactly 100% and 200%, pixels are drawn as squares."""
MASK_OPACITY = 0.5
EDGE_OPACITY = 0.8
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
WHITE: Colour = (255, 255, 255)
SHADE = QColor(0, 0, 0, 170)


class CanvasPainter:
    def __init__(self, painter: QPainter, viewport: Viewport, exposed: QRect) -> None:
        self.painter, self.viewport = painter, viewport
        self._level = min(max(math.floor(-math.log2(viewport.zoom)), 0), LEVELS - 1)
        self._bounds = Box(0, 0, *(-(-side >> self._level) for side in viewport.photo))
        self._visible = viewport.box_under(exposed)
        self._box = self._at_level(self._visible)
        smooth = viewport.zoom < CRISP_FROM and viewport.zoom not in (1, 2)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)

    def photo(self, display: Display, photo: Photo, fills: Sequence[Fill] = ()) -> None:
        if self._box.area:
            pixels = display.crop(photo, fills, self._level, self._box)
            self._draw_level(pixels, self._box, QImage.Format.Format_RGB32)

    def photo_through(
        self,
        mask: TiledMask,
        display: Display,
        photo: Photo,
        fills: Sequence[Fill] = (),
        offset: tuple[int, int] = (0, 0),
    ) -> None:
        """Inside a mask, the photo as it looks `offset` pixels away."""
        box, covered = self._covered(mask)
        source = box.shifted(*(round(at / 2**self._level) for at in offset))
        known = source.clipped(self._bounds)
        if known.area:
            pixels = np.zeros((*covered.shape, 4), np.uint8)
            paste(display.crop(photo, fills, self._level, known), known, pixels, source)
            pixels[..., 3] &= covered
            self._draw_level(pixels, box, QImage.Format.Format_ARGB32)

    def mask(self, mask: TiledMask, colour: Colour, tinted: bool = True) -> None:
        """Tinted, or as an outline that hides nothing."""
        box, covered = self._covered(mask)
        if not box.area:
            return
        if not tinted:
            pixels = cv2.LUT(cv2.merge([cv2.morphologyEx(covered, cv2.MORPH_GRADIENT, CROSS)] * 4), _tints(colour, 1))
        else:
            pixels = cv2.LUT(cv2.merge([covered] * 4), _tints(colour, MASK_OPACITY))
            if self.viewport.zoom < CRISP_FROM:
                # A pale edge, since the tint alone is lost on a photo of its own colour.
                edge = cv2.convertScaleAbs(cv2.dilate(covered, CROSS) - covered, alpha=EDGE_OPACITY)
                pixels = cv2.max(pixels, cv2.merge([edge] * 4))
        self._draw_level(pixels, box, QImage.Format.Format_ARGB32_Premultiplied)

    def tiles(self, tiles: Iterable[Tile]) -> None:
        for tile in tiles:
            with self._hinted(QPainter.RenderHint.SmoothPixmapTransform, tile.pixels.shape[1] != tile.box.width):
                self.painter.drawImage(self.viewport.rect_of(tile.box), as_qimage(tile.pixels))

    def outline(self, path: QPainterPath, colour: Colour = WHITE, *, dashed: bool = False) -> None:
        """A line on a dark edge, which shows on any photo."""
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        with self._hinted(QPainter.RenderHint.Antialiasing):
            self.painter.strokePath(path, QPen(SHADE, 3))
            self.painter.strokePath(path, QPen(QColor(*colour), 1.3, style))

    def lines(self, lines: Iterable[Sequence[Point]], colour: Colour = WHITE, *, dashed: bool = False) -> None:
        """Each through points of the photo."""
        self.outline(path_of(map(self.viewport.to_pane, line) for line in lines), colour, dashed=dashed)

    def dots(self, points: np.ndarray, colour: Colour) -> None:
        left, top, right, bottom = self._visible.grown(math.ceil(4 / self.viewport.scale))
        seen = points[((points >= (left, top)) & (points <= (right, bottom))).all(axis=1)]
        spots = [QLineF(spot, spot) for spot in map(self.viewport.to_pane, seen.tolist())]
        for paint, width in ((SHADE, 7), (QColor(*colour), 5)):
            self.painter.setPen(QPen(paint, width))
            self.painter.drawLines(spots)

    def pin(self, point: Point, text: str, colour: Colour) -> None:
        centre = self.viewport.to_pane(point)
        path = QPainterPath()
        path.addEllipse(centre, 7, 7)
        path.addEllipse(centre, 0.5, 0.5)
        self.outline(path, colour)
        self.caption(text, centre + QPointF(9, -24))

    def corners(self, box: Box) -> None:
        rect = self.viewport.rect_of(box)
        self.outline(
            path_of(
                (QPointF(x + across, y), QPointF(x, y), QPointF(x, y + down))
                for x, across in ((rect.left(), 10), (rect.right(), -10))
                for y, down in ((rect.top(), 10), (rect.bottom(), -10))
            )
        )

    def marker(self, point: Point, colour: Colour, *, solid: bool) -> None:
        """A triangle that points down at something."""
        tip = self.viewport.to_pane(point) - QPointF(0, 8)
        path = path_of([(tip, tip + QPointF(-7, -11), tip + QPointF(7, -11), tip)])
        self.painter.fillPath(path, QColor(*colour) if solid else SHADE)
        self.outline(path, colour)

    def caption(self, text: str, corner: QPointF, *, to_the_left: bool = False) -> None:
        metrics = self.painter.fontMetrics()
        text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, self.viewport.pane[0] - 40)
        rect = QRectF(corner.x(), corner.y(), metrics.horizontalAdvance(text) + 14, metrics.height() + 4)
        rect.translate(-rect.width() if to_the_left else 0, 0)
        with self._hinted(QPainter.RenderHint.Antialiasing):
            shade(self.painter, rect)
            self.painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, text)

    @contextmanager
    def _hinted(self, hint: QPainter.RenderHint, wanted: bool = True) -> Iterator[None]:
        self.painter.save()
        self.painter.setRenderHint(hint, wanted or self.painter.testRenderHint(hint))
        yield
        self.painter.restore()

    def _covered(self, mask: TiledMask) -> tuple[Box, np.ndarray]:
        """The part of the mask that is being redrawn, at this level."""
        side = CELL >> self._level
        cells = mask.cells.keys() & cells_over(self._box, side) if mask else ()
        box = reduce(Box.joined, (box_of(cell, side) for cell in cells)).grown(2) if cells else Box(0, 0, 0, 0)
        box = box.clipped(self._box)
        covered = np.zeros((box.height, box.width), np.uint8)
        for cell in cells:
            paste(cover(mask.cells[cell], self._level), box_of(cell, side), covered, box)
        return box, covered

    def _at_level(self, box: Box) -> Box:
        """With pixels to spare, so that the edge of a partial redraw is smoothed like the rest."""
        step = 1 << self._level
        return Box(*(at // step for at in box)).grown(3).clipped(self._bounds) if box.area else Box(0, 0, 0, 0)

    def _draw_level(self, pixels: np.ndarray, box: Box, kind: QImage.Format) -> None:
        """`pixels` are BGRA, which Qt scales three times as fast as any other order."""
        rect = self.viewport.rect_of(Box(*(at << self._level for at in box)))
        self.painter.save()
        self.painter.setClipRect(self.viewport.rect_of(Box(0, 0, *self.viewport.photo)), Qt.ClipOperation.IntersectClip)
        self.painter.drawImage(rect, QImage(pixels.data, box.width, box.height, pixels.strides[0], kind))
        self.painter.restore()


def path_of(lines: Iterable[Iterable[QPointF]]) -> QPainterPath:
    path = QPainterPath()
    for line in lines:
        path.addPolygon(QPolygonF(list(line)))
    return path


def shade(painter: QPainter, rect: QRectF | QRect) -> None:
    """A dark ground, with the pen left ready to write on it."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(SHADE)
    painter.drawRoundedRect(rect, 4, 4)
    painter.setPen(QColor(*WHITE))


@cache
def _tints(colour: Colour, strongest: float) -> np.ndarray:
    """Premultiplied. The root keeps a thin wire in sight when it is shrunk to less than a pixel."""
    opacity = np.sqrt(np.linspace(0, 1, 256)) * strongest
    return (opacity[None, :, None] * (*colour[::-1], 255)).astype(np.uint8)
