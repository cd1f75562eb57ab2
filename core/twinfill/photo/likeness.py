"""Telling a preview of a photo from a picture of its own, by normalised cross-correlation of small sketches."""

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Size
from twinfill.imaging.filters import gaussian_blur, resize
from twinfill.photo.orientation import upright

SKETCH_PIXELS = 1000
"""More tell pictures apart better, and need finer steps of zoom."""
ZOOMS = np.geomspace(1, 5, 34)
"""A crop may span as little as a fifth of the photo. Closer ones take longer to find, and match more by chance."""
LIKENESS = (0.75, 0.92)
"""What a detailed and a smooth page need. Lower drops other pictures by chance, and higher keeps toned previews."""
PADDING_NOISE = 0.1
"""Of the picture's deviation. A row or column at its edge that varies less is padding."""


def shows_part_of(small: np.ndarray, large: np.ndarray) -> bool:
    """In any orientation and colour model, and however it was cropped, padded or squeezed."""
    page, photo = _without_padding(_grey(small, 50 * SKETCH_PIXELS)), _grey(large, 100 * SKETCH_PIXELS)
    sketch = _edges(page, _size_with(page, SKETCH_PIXELS))
    if min(sketch.shape) < 2 or not sketch.any():
        return False
    # A smooth picture matches much by chance, but its own source better than it matches itself a pixel aside.
    aside = np.mean([_correlations(each[1:], each[:-1]) for each in (sketch, sketch.T)])
    needed = np.clip(aside, *LIKENESS)
    for orientations in ((1, 2, 3, 4), (5, 6, 7, 8)):
        templates = [upright(sketch, each) for each in orientations]
        size = Box.of(templates[0]).size
        scales = np.divide(size, Box.of(photo).size).max() * ZOOMS
        views = (_edges(photo, Box.of(photo).scaled_size(scale)) for scale in scales[scales <= 1])
        for view in (_edges(_without_padding(photo), size), *views):  # The first is squeezed to the page's shape.
            if any(_correlations(view, each).max() > needed for each in templates):
                return True
    return False


def _correlations(picture: np.ndarray, template: np.ndarray) -> np.ndarray:
    """Of either sign, since inks run the other way."""
    return np.abs(cv2.matchTemplate(picture, template, cv2.TM_CCOEFF_NORMED))


def _size_with(picture: np.ndarray, pixels: int) -> Size:
    return Box.of(picture).scaled_size(min((pixels / Box.of(picture).area) ** 0.5, 1))


def _grey(samples: np.ndarray, pixels: int) -> np.ndarray:
    shrunk = np.atleast_3d(resize(samples, _size_with(samples, pixels)))
    return np.nan_to_num(shrunk.mean(2, dtype=np.float32), posinf=0, neginf=0)


def _without_padding(grey: np.ndarray) -> np.ndarray:
    box = Box.around(np.outer(*(grey.std(axis) >= PADDING_NOISE * grey.std() for axis in (1, 0))))
    return grey[box.slices] if box.area else grey


def _edges(grey: np.ndarray, size: Size) -> np.ndarray:
    """Without the broad light and shade, which any two landscapes share."""
    shrunk = resize(grey, size)
    return gaussian_blur(shrunk, 0.7) - gaussian_blur(shrunk, 2.5)
