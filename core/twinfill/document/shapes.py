"""The pixels under a brush stroke, a lasso or a rectangle."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from twinfill.document.tiled_mask import FULL, TiledMask
from twinfill.imaging.boxes import Box, Point, Size, Tile

SHIFT = 4
"""OpenCV takes positions in fixed point, with this many bits after the point."""
ARC_POINTS = 96


def stroke(size: Size, start: Point, end: Point, start_radius: float, end_radius: float) -> TiledMask:
    """What a round brush sweeps as it moves, and swells, from `start` to `end`."""
    angles = np.linspace(0, math.tau, ARC_POINTS, endpoint=False)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    # The outline is painted too, and adds half a pixel all round.
    ends = [centre + circle * max(radius - 0.5, 0) for centre, radius in ((start, start_radius), (end, end_radius))]
    return polygon(size, cv2.convexHull(np.concatenate(ends).astype(np.float32))[:, 0])


def polygon(size: Size, corners: Sequence[Point] | np.ndarray) -> TiledMask:
    points = np.asarray(corners, np.float64)
    box = Box(*map(math.floor, points.min(0)), *map(math.ceil, points.max(0) + 1)).clipped(Box(0, 0, *size))
    if not box.area:
        return TiledMask(size)
    painted = np.zeros((box.height, box.width), np.uint8)
    cv2.fillPoly(painted, [np.round((points - box[:2]) * 2**SHIFT).astype(np.int32)], 1, shift=SHIFT)
    return TiledMask.of_tile(size, Tile(box, painted.view(bool)))


def box_between(corner: Point, opposite: Point) -> Box:
    """The pixels whose centres lie between two corners."""
    (left, right), (top, bottom) = (sorted(map(math.ceil, pair)) for pair in zip(corner, opposite, strict=True))
    return Box(left, top, right, bottom)


def enclosed(mask: TiledMask, near: Box, max_area: float = math.inf) -> TiledMask:
    """The gaps that `mask` surrounds inside a box, with the pixels of their outlines."""
    box = near.clipped(mask.bounds)
    gaps = TiledMask(mask.size)
    contours, family = cv2.findContours(mask.crop(box).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for contour, (*_, parent) in zip(contours, family[0] if contours else (), strict=True):
        if parent >= 0 and cv2.contourArea(contour) <= max_area:
            gaps |= polygon(mask.size, contour[:, 0] + box[:2])
    return gaps


def with_stroke(hole: TiledMask, swept: TiledMask, width: float) -> TiledMask:
    """The hole with a brush stroke, the inside of its loops, and gaps beside it that are smaller than the brush.

    A larger gap between several strokes stays, since it is what lies between wires that cross.
    """
    if not swept:
        return hole
    met = TiledMask(hole.size, dict.fromkeys(swept.cells.keys() & hole.cells.keys(), FULL))
    hole = hole | swept | enclosed(swept, swept.box)
    near = met.box.clipped(swept.box).grown(math.ceil(width))
    return hole | enclosed(hole, near, math.pi * width**2 / 4) if met else hole
