"""Each group of holes gets a window: the part of the target on which its fill is decided, at a working size."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import distance_to
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.threads import parallel_map

WIDE_PIXELS = (240_000, 500_000)
"""The least and most that alignment looks at. More is more exact, and slower in proportion."""
MAX_STEP = 2.5
"""A window takes more than the fewest pixels only to keep each within this many of the photo's."""
CLOSE_PIXELS = 40_000
"""What fusion looks at. More places seams more finely, and makes every switch of a proposal slower."""
MAX_WINDOWS = 24
"""Each costs an alignment. Past this count holes share windows, and are aligned more coarsely."""
GROUPING_PIXELS = 40_000
GROUPING_GAP = 0.03
"""Holes nearer than twice this part of the photo's length share a window."""
MAX_SHARED = 0.1
"""Unless it would span more than this part of the photo: a crowd in one window would be weighed too coarsely."""
HOLE_POINTS = 300


@dataclass(frozen=True, eq=False)
class TargetCrop:
    """The target in a frame."""

    frame: Frame
    image: Image
    hole: Mask
    """Where `image` is blank, so that what stood there cannot be copied or aligned on."""
    distance: np.ndarray
    """From `hole`, in the frame's pixels."""
    filled: Mask
    """Every pixel that the fill touches. It is `hole`, unless that is thin or inverted."""

    @classmethod
    def of(cls, frame: Frame, target: Image, hole: Mask, hidden: Mask | None = None) -> Self:
        """`hidden` is what to blank, if that is not the hole."""
        image, blank = frame.known(target, hole if hidden is None else hidden)
        return cls(frame, image, blank, distance_to(blank), frame.mask(hole))

    def blanked(self) -> Self:
        nothing = np.zeros_like(self.distance)
        return replace(self, image=np.zeros_like(self.image), hole=np.ones_like(self.hole), distance=nothing)


@dataclass(frozen=True, eq=False)
class Window:
    target: Image
    hole: Mask
    """Of the whole photo, like `target`."""
    box: Box
    """The holes that this window fills are those in here."""
    area: int
    """Of those holes."""
    context: int
    """How far around the hole to align on, in full-size pixels."""
    wide: TargetCrop
    """With that context."""
    close: TargetCrop
    """The hole and its rim, where proposals are assessed and weighed. Never finer than `wide`."""
    hole_points: Positions
    """A few hundred points spread over the hole, in full-size pixels."""
    has_rim: bool
    """Whether the fill must meet the pixels around it."""


def open_windows(
    target: Image, hole: Mask, hidden: Mask | None = None, like: Callable[[Box], Window | None] = lambda box: None
) -> list[Window]:
    return parallel_map(lambda box: open_window(target, hole, box, hidden, like(box)), group_holes(hole))


def open_window(target: Image, hole: Mask, box: Box, hidden: Mask | None = None, like: Window | None = None) -> Window:
    """With `hidden`, the hole is scenery to align on, all but that. It is then not compared with, nor met at a rim.

    `like` lends its frames.
    """
    context, wide_frame, close_frame = (like.context, like.wide.frame, like.close.frame) if like else _frames(hole, box)
    wide, close = TargetCrop.of(wide_frame, target, hole, hidden), TargetCrop.of(close_frame, target, hole)
    close = close if hidden is None else close.blanked()
    inside = np.argwhere(close.filled)[:, ::-1].astype(np.float32)
    points = transform_points(close_frame.to_photo, np.ascontiguousarray(inside[:: len(inside) // HOLE_POINTS + 1]))
    area = int(np.count_nonzero(hole[box.slices]))
    return Window(target, hole, box, area, context, wide, close, points, has_rim=hidden is None)


def _frames(hole: Mask, box: Box) -> tuple[int, Frame, Frame]:
    """The context, the wide frame and the close one."""
    longest, whole = max(hole.shape), Box.of(hole)
    context = max(int(np.clip(0.35 * box.area**0.5, 0.04 * longest, 0.1 * longest)), 32)
    wide_box, close_box = box.grown(context).clipped(whole), box.grown(context // 4).clipped(whole)
    wide = Frame.fitting(wide_box, np.clip(wide_box.area / MAX_STEP**2, *WIDE_PIXELS))
    return context, wide, Frame.fitting(close_box, min(CLOSE_PIXELS, close_box.area / wide.step**2))


def group_holes(hole: Mask) -> list[Box]:
    """Boxes that hold every hole between them and do not overlap."""
    whole = Box.around(hole)
    frame = Frame.fitting(whole, GROUPING_PIXELS)
    stats = cv2.connectedComponentsWithStats(frame.mask(hole).view(np.uint8))[2][1:, :4]
    scale = np.tile(np.divide(whole.size, frame.size), 2)
    corners = np.c_[stats[:, :2], stats[:, :2] + stats[:, 2:]] * scale + np.tile(whole[:2], 2)
    boxes = [Box(*map(round, corner)).grown(1).clipped(whole) for corner in corners]
    gap, most = GROUPING_GAP * max(hole.shape), MAX_SHARED * hole.size
    while len(boxes := _merge_near(boxes, int(gap) + 4, most)) > MAX_WINDOWS:
        gap, most = 1.5 * gap, 1.5 * most
    return [Box.around(hole[box.slices]).shifted(*box[:2]) for box in boxes]


def _merge_near(boxes: list[Box], gap: int, most: float) -> list[Box]:
    def belong_together(first: Box, second: Box) -> bool:
        reach = gap if first.joined(second).area <= most else 4
        return first.grown(reach).clipped(second.grown(reach)).area > 0

    apart: list[Box] = []
    for box in boxes:
        while near := [other for other in apart if belong_together(other, box)]:
            apart.remove(near[0])
            box = box.joined(near[0])
        apart.append(box)
    return apart
