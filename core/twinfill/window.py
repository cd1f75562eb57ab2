"""Each group of holes gets a window: the part of the target on which its fill is decided, at a working size."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import distance_to
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, transform_points

WINDOW_PIXELS = (240_000, 500_000)
MOST_STEP = 2.5
"""A window takes more than the fewest pixels only to keep each within this many of the photo's."""
CLOSE_PIXELS = 48_000
MOST_WINDOWS = 6
GROUPING_PIXELS = 40_000
GROUPING_GAP = 0.03
"""Holes nearer than twice this part of the photo's length share a window."""


@dataclass(frozen=True, eq=False)
class Sight:
    """The target in a frame. Its pixels under the hole are blank, so that they cannot influence anything."""

    frame: Frame
    image: Image
    hole: Mask

    @classmethod
    def of(cls, frame: Frame, target: Image, hole: Mask) -> "Sight":
        small_hole = frame.mask(hole)
        return cls(frame, frame.image(target) * ~small_hole[..., None], small_hole)

    @cached_property
    def distance(self) -> np.ndarray:
        """From the hole."""
        return distance_to(self.hole)


@dataclass(frozen=True, eq=False)
class Window:
    target: Image
    hole: Mask
    """Of the whole photo, like `target`."""
    box: Box
    """The holes that this window fills are those in here."""

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.hole[self.box.slices]))

    @property
    def context(self) -> int:
        """How far around the hole to align on, in full-size pixels."""
        longest = max(self.hole.shape)
        return max(int(np.clip(0.35 * self.box.area**0.5, 0.04 * longest, 0.1 * longest)), 32)

    @cached_property
    def wide(self) -> Sight:
        """With enough around the hole to align on."""
        return Sight.of(self._wide_frame, self.target, self.hole)

    @cached_property
    def _wide_frame(self) -> Frame:
        box = self.box.grown(self.context).clipped(Box.of(self.hole))
        return Frame.fitting(box, np.clip(box.area / MOST_STEP**2, *WINDOW_PIXELS))

    @cached_property
    def close_frame(self) -> Frame:
        """The hole and its rim, where proposals are judged and weighed. Never finer than `wide`."""
        box = self.box.grown(self.context // 4).clipped(Box.of(self.hole))
        return Frame.fitting(box, min(CLOSE_PIXELS, box.area / self._wide_frame.step**2))

    @cached_property
    def close(self) -> Sight:
        return Sight.of(self.close_frame, self.target, self.hole)

    @cached_property
    def spots(self) -> Positions:
        """A few hundred points spread over the hole, in full-size pixels."""
        inside = np.argwhere(self.close.hole)[:, ::-1].astype(np.float32)
        return transform_points(self.close.frame.to_photo, np.ascontiguousarray(inside[:: len(inside) // 300 + 1]))


def open_windows(target: Image, hole: Mask) -> list[Window]:
    """Windows whose boxes hold every hole between them and do not overlap."""
    whole = Box.around(hole)
    frame = Frame.fitting(whole, GROUPING_PIXELS)
    stats = cv2.connectedComponentsWithStats(frame.mask(hole).view(np.uint8))[2][1:, :4]
    scale = np.tile(np.divide(whole.size, frame.size), 2)
    corners = np.c_[stats[:, :2], stats[:, :2] + stats[:, 2:]] * scale + np.tile(whole[:2], 2)
    boxes, gap = (
        [Box(*map(round, corner)).grown(1).clipped(whole) for corner in corners],
        GROUPING_GAP * max(hole.shape),
    )
    while len(boxes := _merged(boxes, int(gap) + 4)) > MOST_WINDOWS:
        gap *= 1.5
    return [Window(target, hole, Box.around(hole[box.slices]).shifted(*box[:2])) for box in boxes]


def _merged(boxes: list[Box], gap: int) -> list[Box]:
    apart: list[Box] = []
    for box in boxes:
        while near := [other for other in apart if other.grown(gap).clipped(box.grown(gap)).area]:
            apart.remove(near[0])
            box = box.joined(near[0])
        apart.append(box)
    return apart
