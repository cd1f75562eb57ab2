"""Reading an array between its pixels."""

import cv2
import numpy as np

from twinfill.imaging.boxes import Mask
from twinfill.imaging.geometry import Positions


def sample(picture: np.ndarray, positions: Positions, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """`positions` is a picture of them or a list. Beyond its edges the picture goes on as it ends."""
    return _remap(picture, positions, interpolation, cv2.BORDER_REPLICATE)


def sample_mask(mask: Mask, positions: Positions) -> Mask:
    """False beyond the mask's edges."""
    return _remap(mask.view(np.uint8), positions, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT) > 0


def _remap(picture: np.ndarray, positions: Positions, interpolation: int, border: int) -> np.ndarray:
    shape = positions.shape[:-1] + picture.shape[2:]
    if not positions.size:
        return np.empty(shape, picture.dtype)
    rows = positions if positions.ndim == 3 else positions[None]
    return cv2.remap(picture, rows, None, interpolation, borderMode=border).reshape(shape)
