"""The eight EXIF orientations."""

from typing import TypeVar

import cv2
import numpy as np

Number = TypeVar("Number", int, float)

TRANSPOSED = (5, 6, 7, 8)
# What is mirrored after any transposition: (top to bottom, left to right).
MIRRORED = {2: (False, True), 3: (True, True), 4: (True, False), 6: (False, True), 7: (True, True), 8: (True, False)}


def upright(stored: np.ndarray, orientation: int) -> np.ndarray:
    """OpenCV does this ten times faster than a strided copy."""
    result = cv2.transpose(stored) if orientation in TRANSPOSED else stored
    if orientation in MIRRORED:
        rows, columns = MIRRORED[orientation]
        result = cv2.flip(result, -1 if rows and columns else int(columns))
    return result.reshape(*result.shape[:2], *stored.shape[2:])


def upright_points(stored: np.ndarray, orientation: int) -> np.ndarray:
    """For (points, 2), as parts of the width and height."""
    points = stored[:, ::-1] if orientation in TRANSPOSED else stored
    rows, columns = MIRRORED.get(orientation, (False, False))
    return np.where([columns, rows], 1 - points, points)


def turned(pair: tuple[Number, Number], orientation: int) -> tuple[Number, Number]:
    """A size or a resolution, from stored to upright or back."""
    return (pair[1], pair[0]) if orientation in TRANSPOSED else pair


def as_stored(picture: np.ndarray, orientation: int) -> np.ndarray:
    """The inverse of `upright`, as a view."""
    rows, columns = MIRRORED.get(orientation, (False, False))
    view = picture[:: -1 if rows else 1, :: -1 if columns else 1]
    return view.swapaxes(0, 1) if orientation in TRANSPOSED else view
