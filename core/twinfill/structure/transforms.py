"""Stacks of homographies, each taking a hole pixel to the place that it is copied from (eq. 6 and 7)."""

import numpy as np

from twinfill.imaging.geometry import Positions
from twinfill.imaging.jit import compiled, jitable
from twinfill.inputs import Family

Transforms = np.ndarray
"""(n, 3, 3) float64."""

NO_TRANSFORMS = np.empty((0, 3, 3))
TRANSLATION, SYMMETRY, PERSPECTIVE = range(len(Family))


def shift_by(offsets: np.ndarray) -> Transforms:
    """Eq. 8."""
    transforms = np.tile(np.eye(3), (len(offsets), 1, 1))
    transforms[:, :2, 2] = offsets
    return transforms


def reflection(angle: float) -> np.ndarray:
    """In the line through the origin at this angle (eq. 13)."""
    cos, sin = np.cos(2 * angle), np.sin(2 * angle)
    return np.array([[cos, sin, 0], [sin, -cos, 0], [0, 0, 1]])


def about(centres: Positions, transforms: np.ndarray) -> Transforms:
    """With their origins moved to the centres."""
    return shift_by(centres) @ transforms @ shift_by(-centres)


def unit_vector(angles: np.ndarray | float) -> np.ndarray:
    return np.stack([np.cos(angles), np.sin(angles)], -1)


def angle_between(first: np.ndarray | float, second: np.ndarray | float) -> np.ndarray:
    """Of two lines (eq. 16)."""
    return np.abs((np.subtract(first, second) + np.pi / 2) % np.pi - np.pi / 2)


def powers(transforms: Transforms, highest: int) -> Transforms:
    """Each repeated up to `highest` times, forwards and backwards."""
    transforms = transforms[np.abs(np.linalg.det(transforms)) > 1e-9]
    return np.concatenate([np.linalg.matrix_power(transforms, n) for n in range(-highest, highest + 1) if n])


def families_of(transforms: Transforms, corners: Positions, tolerance: float) -> np.ndarray:
    """By what each does to the hole's corners, whichever way it was found.

    One whose shift varies by less than `tolerance`, a part of the hole's size, is a translation.
    """
    spread = np.ptp(apply_each(transforms, corners) - corners, axis=1).max(1)
    rigid = spread < tolerance * np.ptp(corners, axis=0).max()
    return np.where(np.linalg.det(transforms) < 0, SYMMETRY, np.where(rigid, TRANSLATION, PERSPECTIVE)).astype(np.int8)


def apply_each(transforms: Transforms, points: Positions) -> Positions:
    """(transforms, n, 2), for (n, 2) points or a row of them for each transform."""
    return _apply(transforms, np.arange(len(transforms)), points if points.ndim == 3 else points[None])


def apply_picked(transforms: Transforms, picks: np.ndarray, points: Positions) -> Positions:
    """(n, 2): each point through the transform that is picked for it."""
    return _apply(transforms, picks.astype(int), points[:, None])[:, 0]


def _apply(transforms: Transforms, picks: np.ndarray, rows: Positions) -> Positions:
    moved = np.empty((len(picks), rows.shape[1], 2), np.float32)
    _transform_rows(np.ascontiguousarray(transforms), picks, np.array(rows, np.float32, order="C"), moved)
    return moved


@compiled
def _transform_rows(transforms: Transforms, picks: np.ndarray, rows: Positions, moved: Positions) -> None:
    for m in range(len(picks)):
        row = min(m, len(rows) - 1)
        for n in range(rows.shape[1]):
            moved[m, n, 0], moved[m, n, 1] = transform_point(transforms, picks[m], rows[row, n, 0], rows[row, n, 1])


@jitable
def transform_point(transforms: Transforms, label: int, x: float, y: float) -> tuple[float, float]:
    """Eq. 7. What lies beyond the horizon lands far outside any picture."""
    w = transforms[label, 2, 0] * x + transforms[label, 2, 1] * y + transforms[label, 2, 2]
    scale, away = (1 / w, 0.0) if w > 1e-6 else (0.0, -1e6)
    return (
        (transforms[label, 0, 0] * x + transforms[label, 0, 1] * y + transforms[label, 0, 2]) * scale + away,
        (transforms[label, 1, 0] * x + transforms[label, 1, 1] * y + transforms[label, 1, 2]) * scale + away,
    )


@jitable
def jacobian_at(h: Transforms, label: int, x: float, y: float, u: float, v: float) -> tuple[float, float, float, float]:
    """Row by row, where (x, y) is copied from (u, v)."""
    w = 1 / (h[label, 2, 0] * x + h[label, 2, 1] * y + h[label, 2, 2])
    return (
        (h[label, 0, 0] - u * h[label, 2, 0]) * w,
        (h[label, 0, 1] - u * h[label, 2, 1]) * w,
        (h[label, 1, 0] - v * h[label, 2, 0]) * w,
        (h[label, 1, 1] - v * h[label, 2, 1]) * w,
    )
