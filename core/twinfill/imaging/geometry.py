"""Points, and the homographies that move them."""

import cv2
import numpy as np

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


def norm(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(vectors) @ np.ones(vectors.shape[-1], vectors.dtype))


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def area_scale(homography: Homography, points: Positions) -> np.ndarray:
    """By how much the homography enlarges an area at each point; negative where it mirrors."""
    return np.linalg.det(homography) / (points @ homography[2, :2] + homography[2, 2]) ** 3
