"""Reading an array between its pixels, and gathering scattered values into one."""

import cv2
import numpy as np

from twinfill.imaging.boxes import Mask
from twinfill.imaging.geometry import Positions

MAX_SIDE = 32_766
"""Of what OpenCV remaps in one call."""


def sample(picture: np.ndarray, positions: Positions, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """`positions` is a picture of them or a list. Beyond its edges the picture goes on as it ends."""
    return _remap(picture, positions, interpolation, cv2.BORDER_REPLICATE)


def sample_mask(mask: Mask, positions: Positions) -> Mask:
    """False beyond the mask's edges."""
    return _remap(mask.view(np.uint8), positions, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT) > 0


def splat(values: np.ndarray, positions: Positions, shape: tuple[int, int]) -> np.ndarray:
    """(h, w, channels) float32: the sum of the (channels, n) values that lie nearest to each pixel."""
    index = np.ravel_multi_index(tuple(np.rint(positions.T[::-1]).astype(int)), shape, mode="clip")
    return np.dstack([np.bincount(index, each, np.prod(shape)).reshape(shape) for each in values]).astype(np.float32)


def _remap(picture: np.ndarray, positions: Positions, interpolation: int, border: int) -> np.ndarray:
    shape = positions.shape[:-1] + picture.shape[2:]
    if not positions.size:
        return np.empty(shape, picture.dtype)
    rows = positions if positions.ndim == 3 else positions[None]
    if max(rows.shape[:2]) <= MAX_SIDE:
        return cv2.remap(picture, rows, None, interpolation, borderMode=border).reshape(shape)
    listed = positions.reshape(-1, 2)
    parts = [
        _remap(picture, listed[at : at + MAX_SIDE], interpolation, border) for at in range(0, len(listed), MAX_SIDE)
    ]
    return np.concatenate(parts).reshape(shape)
