"""Stacks of homographies, (n, 3, 3), each taking a hole pixel to the place that it is copied from."""

import numpy as np

from twinfill.imaging.geometry import Positions
from twinfill.inputs import Family

Transforms = np.ndarray

NONE = np.empty((0, 3, 3))
TRANSLATION, SYMMETRY, PERSPECTIVE = range(len(Family))


def shifts(offsets: np.ndarray) -> Transforms:
    """Eq. 8."""
    transforms = np.tile(np.eye(3), (len(offsets), 1, 1))
    transforms[:, :2, 2] = offsets
    return transforms


def reflection(angle: float) -> np.ndarray:
    """In the line through the origin at this angle (eq. 13)."""
    cos, sin = np.cos(2 * angle), np.sin(2 * angle)
    return np.array([[cos, sin, 0], [sin, -cos, 0], [0, 0, 1]])


def mirror(point: np.ndarray, angle: float) -> np.ndarray:
    there, back = shifts(np.array([point, -point]))
    return there @ reflection(angle) @ back


def heading(angles: np.ndarray | float) -> np.ndarray:
    return np.stack([np.cos(angles), np.sin(angles)], -1)


def angle_between(first: np.ndarray | float, second: np.ndarray | float) -> np.ndarray:
    """Of two lines (eq. 16)."""
    return np.abs((np.subtract(first, second) + np.pi / 2) % np.pi - np.pi / 2)


def powers(transforms: Transforms, highest: int) -> Transforms:
    """Each repeated up to `highest` times, forwards and backwards."""
    transforms = transforms[np.abs(np.linalg.det(transforms)) > 1e-9]
    return np.concatenate([np.linalg.matrix_power(transforms, n) for n in range(-highest, highest + 1) if n])


def moved(transforms: Transforms, points: Positions) -> np.ndarray:
    """(transforms, points, 2)."""
    places = np.c_[points, np.ones(len(points))] @ transforms.transpose(0, 2, 1)
    return places[..., :2] / np.maximum(places[..., 2:], 1e-6)


def families_of(transforms: Transforms, corners: Positions, tolerance: float) -> np.ndarray:
    """By what each does to the hole's corners, whichever way it was found.

    One whose shift varies by less than `tolerance`, a part of the hole's size, is a translation.
    """
    spread = np.ptp(moved(transforms, corners) - corners, axis=1).max(1)
    rigid = spread < tolerance * np.ptp(corners, axis=0).max()
    return np.where(np.linalg.det(transforms) < 0, SYMMETRY, np.where(rigid, TRANSLATION, PERSPECTIVE)).astype(np.int8)
