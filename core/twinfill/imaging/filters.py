"""Resizing, blurring, morphology and gradients."""

import cv2
import numpy as np

from twinfill.imaging.boxes import Mask, Size

LARGE_PICTURE = 6_000_000


def resize(picture: np.ndarray, size: Size) -> np.ndarray:
    if size == picture.shape[1::-1]:
        return picture
    factor = min(picture.shape[1] / size[0], picture.shape[0] / size[1])
    if factor > 2 and picture.size > LARGE_PICTURE:
        # Averaging areas is slow but for exact halving. 64 samples a pixel are as good as all of them.
        for times in (4, 2, 1) if factor > 4 else (2, 1):
            picture = cv2.resize(picture, (size[0] * times, size[1] * times))
        return picture
    shrinking = size[0] * size[1] < picture.shape[0] * picture.shape[1]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def gaussian_blur(picture: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(picture, (0, 0), sigma)


def dilate(mask: Mask, radius: int) -> Mask:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * radius + 1,) * 2, np.uint8)) > 0


def distance_to(mask: Mask) -> np.ndarray:
    return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3)


def gradients(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cv2.Scharr(picture, -1, 1, 0, scale=1 / 32), cv2.Scharr(picture, -1, 0, 1, scale=1 / 32)


def gradient_magnitude(picture: np.ndarray) -> np.ndarray:
    """Not by `cv2.magnitude`, whose rounding varies with where its arrays lie in memory."""
    x, y = gradients(picture)
    return np.sqrt(x * x + y * y)
