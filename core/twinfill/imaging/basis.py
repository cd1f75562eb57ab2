"""A basis for fields that vary gently across a window."""

import numpy as np

from twinfill.imaging.boxes import Size
from twinfill.imaging.geometry import Positions


def gaussian_basis(points: Positions, size: Size, side: int) -> np.ndarray:
    """(..., side * side): the height at each point of overlapping bells, set on a grid over a window of `size`."""
    place = np.clip(points / np.asarray(size, np.float32), 0, 1) * (side - 1)
    each = np.exp(-0.5 * np.square(place[..., None] - np.arange(side, dtype=np.float32)))
    return (each[..., 1, :, None] * each[..., 0, None, :]).reshape(*points.shape[:-1], side * side)
