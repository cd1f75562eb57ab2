"""Rectangles of a photo, and pictures that cover them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

Image = np.ndarray
"""(height, width, 3) RGB: uint8, uint16, or float32 with white at 1 and highlights above it."""
Mask = np.ndarray
"""(height, width) bool."""
Point = tuple[float, float]
"""(x, y) in full-size pixels. The centre of the top-left pixel is (0, 0)."""
Segment = tuple[Point, Point]
Size = tuple[int, int]
"""(width, height), as OpenCV takes it."""


class Box(NamedTuple):
    """Whole pixels; `right` and `bottom` are one past the end."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, picture: np.ndarray) -> Self:
        return cls(0, 0, picture.shape[1], picture.shape[0])

    @classmethod
    def around(cls, mask: Mask) -> Self:
        """The smallest box that holds every set pixel; empty if there is none."""
        rows = np.flatnonzero(mask.any(axis=1))
        if not rows.size:
            return cls(0, 0, 0, 0)
        columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(axis=0))
        return cls(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def area(self) -> int:
        return max(self.width, 0) * max(self.height, 0)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, margin: int) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def clipped(self, to: "Box") -> "Box":
        left, top = max(self.left, to.left), max(self.top, to.top)
        return Box(left, top, max(min(self.right, to.right), left), max(min(self.bottom, to.bottom), top))

    def joined(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def shifted(self, right: int, down: int) -> "Box":
        return Box(self.left + right, self.top + down, self.right + right, self.bottom + down)

    def within(self, outer: "Box") -> "Box":
        """The same pixels, counted from `outer`'s corner."""
        return self.shifted(-outer.left, -outer.top)

    def scale_to(self, longest: int | None) -> float:
        """The scale at which it is at most `longest` pixels a side."""
        return 1.0 if longest is None else min(longest / max(self.size), 1.0)

    def scaled_size(self, scale: float) -> Size:
        return max(round(self.width * scale), 1), max(round(self.height * scale), 1)


@dataclass(frozen=True, eq=False)
class Tile:
    """A picture of one box of the target. If its size is not the box's, it stretches to fit."""

    box: Box
    pixels: np.ndarray
