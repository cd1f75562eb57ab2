"""Stacks of homographies, each taking a hole pixel to the place that it is copied from (eq. 6 and 7)."""

import numpy as np

from twinfill.imaging.geometry import Positions
from twinfill.imaging.jit import compiled, jitable
from twinfill.inputs import Family

Transforms = np.ndarray

NO_TRANSFORMS = np.empty((0, 3, 3))
TRANSLATION, SYMMETRY, PERSPECTIVE = range(len(Family))
CHANNELS = 4


def translation_matrices(offsets: np.ndarray) -> Transforms:
    """Eq. 8."""
    transforms = np.tile(np.eye(3), (len(offsets), 1, 1))
    transforms[:, :2, 2] = offsets
    return transforms


def reflection(angle: float) -> np.ndarray:
    """In the line through the origin at this angle (eq. 13)."""
    cos, sin = np.cos(2 * angle), np.sin(2 * angle)
    return np.array([[cos, sin, 0], [sin, -cos, 0], [0, 0, 1]])


def mirror(point: np.ndarray, angle: float) -> np.ndarray:
    source_points, back = translation_matrices(np.array([point, -point]))
    return source_points @ reflection(angle) @ back


def unit_vector(angles: np.ndarray | float) -> np.ndarray:
    return np.stack([np.cos(angles), np.sin(angles)], -1)


def angle_between(first: np.ndarray | float, second: np.ndarray | float) -> np.ndarray:
    """Of two lines (eq. 16)."""
    return np.abs((np.subtract(first, second) + np.pi / 2) % np.pi - np.pi / 2)


def powers(transforms: Transforms, highest: int) -> Transforms:
    """Each repeated up to `highest` times, forwards and backwards."""
    transforms = transforms[np.abs(np.linalg.det(transforms)) > 1e-9]
    return np.concatenate([np.linalg.matrix_power(transforms, n) for n in range(-highest, highest + 1) if n])


def apply_transforms(transforms: Transforms, points: Positions) -> np.ndarray:
    """(transforms, points, 2)."""
    places = np.c_[points, np.ones(len(points))] @ transforms.transpose(0, 2, 1)
    return places[..., :2] / np.maximum(places[..., 2:], 1e-6)


def families_of(transforms: Transforms, corners: Positions, tolerance: float) -> np.ndarray:
    """By what each does to the hole's corners, whichever way it was found.

    One whose shift varies by less than `tolerance`, a part of the hole's size, is a translation.
    """
    spread = np.ptp(apply_transforms(transforms, corners) - corners, axis=1).max(1)
    rigid = spread < tolerance * np.ptp(corners, axis=0).max()
    return np.where(np.linalg.det(transforms) < 0, SYMMETRY, np.where(rigid, TRANSLATION, PERSPECTIVE)).astype(np.int8)


@jitable
def transform_point(transform: np.ndarray, x: float, y: float) -> tuple[float, float]:
    """Eq. 7. What lies beyond the horizon lands far outside any picture."""
    w = transform[2, 0] * x + transform[2, 1] * y + transform[2, 2]
    scale, away = (1 / w, 0.0) if w > 1e-6 else (0.0, -1e6)
    return (
        (transform[0, 0] * x + transform[0, 1] * y + transform[0, 2]) * scale + away,
        (transform[1, 0] * x + transform[1, 1] * y + transform[1, 2]) * scale + away,
    )


@jitable
def mask_at(mask: np.ndarray, x: float, y: float) -> bool:
    height, width = mask.shape
    column, row = np.uint32(min(max(x + 0.5, 0.0), width - 1.0)), np.uint32(min(max(y + 0.5, 0.0), height - 1.0))
    return mask[row, column] & (x > -0.5) & (x < width - 0.5) & (y > -0.5) & (y < height - 0.5)


@jitable
def bilinear(picture: np.ndarray, x: float, y: float) -> tuple[float, float, float, float]:
    """The four channels, bilinearly. Beyond its edges the picture goes on as it ends."""
    height, width = picture.shape[:2]
    x, y = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0)
    left, top = np.uint32(x), np.uint32(y)
    right, bottom = np.uint32(min(left + 1, width - 1)), np.uint32(min(top + 1, height - 1))
    across, down, one = np.float32(x - left), np.float32(y - top), np.float32(1)
    a, b, c, d = (one - across) * (one - down), across * (one - down), (one - across) * down, across * down
    p = picture
    return (
        a * p[top, left, 0] + b * p[top, right, 0] + c * p[bottom, left, 0] + d * p[bottom, right, 0],
        a * p[top, left, 1] + b * p[top, right, 1] + c * p[bottom, left, 1] + d * p[bottom, right, 1],
        a * p[top, left, 2] + b * p[top, right, 2] + c * p[bottom, left, 2] + d * p[bottom, right, 2],
        a * p[top, left, 3] + b * p[top, right, 3] + c * p[bottom, left, 3] + d * p[bottom, right, 3],
    )


@compiled
def warp_points(picture: np.ndarray, transforms: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(transforms, points, channels): what each transform brings to each point."""
    values = np.empty((len(transforms), len(points), CHANNELS), np.float32)
    for label in range(len(transforms)):
        for n in range(len(points)):
            x, y = transform_point(transforms[label], points[n, 0], points[n, 1])
            values[label, n, 0], values[label, n, 1], values[label, n, 2], values[label, n, 3] = bilinear(picture, x, y)
    return values


@compiled
def lands_in(mask: np.ndarray, transforms: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(transforms, points): whether each transform takes each point into the mask."""
    inside = np.empty((len(transforms), len(points)), np.bool_)
    for label in range(len(transforms)):
        for n in range(len(points)):
            x, y = transform_point(transforms[label], points[n, 0], points[n, 1])
            inside[label, n] = mask_at(mask, x, y)
    return inside
