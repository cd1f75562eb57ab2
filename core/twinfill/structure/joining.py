"""Hiding the step that is left at the true rim, when the tone was solved on a coarser hole."""

import numpy as np

from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.geometry import Positions
from twinfill.structure.lookup import compiled

STRIP = 64
"""Rows at a time, so that memory does not follow the box."""
FADE = 0.4


def join_rim(picture: Image, hole: Mask, rim: Positions, steps: np.ndarray, reach: int) -> None:
    """In place: carry the steps at the rim's points, which are listed row by row, `reach` pixels into the hole."""
    points = rim.astype(np.int32)
    for top in range(0, len(hole), STRIP):
        first, last = np.searchsorted(rim[:, 1], np.array([top - reach, top + STRIP + reach], np.float32))
        if first < last:
            _carry(
                picture[top : top + STRIP], hole[top : top + STRIP], top, points[first:last], steps[first:last], reach
            )


@compiled
def _carry(picture: Image, hole: Mask, top: int, rim: np.ndarray, steps: np.ndarray, reach: int) -> None:
    height, width = hole.shape
    carried = np.zeros((height, width, 4), np.float32)
    for n in range(len(rim)):
        x, y = rim[n, 0], rim[n, 1] - top
        for row in range(max(y - reach, 0), min(y + reach + 1, height)):
            for column in range(max(x - reach, 0), min(x + reach + 1, width)):
                if hole[row, column]:
                    near = max(1 / np.sqrt((row - y) ** 2 + (column - x) ** 2 + 1.0) - 1 / reach, 0.0)
                    carried[row, column, 3] += near
                    for channel in range(3):
                        carried[row, column, channel] += near * steps[n, channel]
    for row in range(height):
        for column in range(width):
            if carried[row, column, 3] > 0:
                for channel in range(3):
                    picture[row, column, channel] += carried[row, column, channel] / (carried[row, column, 3] + FADE)
