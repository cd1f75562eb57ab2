"""Points, and the homographies that move them."""

from typing import Any

import cv2
import numpy as np

from twinfill.imaging.boxes import Box

Homography = np.ndarray
"""(3, 3) float64, acting on (x, y, 1)."""
Positions = np.ndarray
"""(..., 2) float32 of (x, y)."""


def pixel_grid(shape: tuple[int, ...]) -> Positions:
    grid = np.empty((*shape[:2], 2), np.float32)
    grid[..., 0], grid[..., 1] = np.arange(shape[1]), np.arange(shape[0])[:, None]
    return grid


def transform_points(homography: Homography, points: Positions) -> Positions:
    if not points.size:
        return points
    return cv2.perspectiveTransform(points.reshape(1, -1, 2), homography).reshape(points.shape)


def to_unit(points: Any, box: Box) -> Any:
    """Positions, in an array or a tensor, with the box's edges at -1 and 1."""
    unit = points * (2 / box.width)
    unit[..., 0] += (1 - 2 * box.left) / box.width - 1
    unit[..., 1] = points[..., 1] * (2 / box.height) + ((1 - 2 * box.top) / box.height - 1)
    return unit


def norm(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(vectors) @ np.ones(vectors.shape[-1], vectors.dtype))


def area_scale(homography: Homography, points: Positions) -> np.ndarray:
    """By how much the homography enlarges an area at each point; negative where it mirrors."""
    return np.linalg.det(homography) / (points @ homography[2, :2] + homography[2, 2]) ** 3
