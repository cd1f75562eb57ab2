"""Refining a homography by an 8x8 flow field, fitted to the patches around the hole that lie near its plane."""

import numpy as np

from twinfill.align.matches import Matches
from twinfill.imaging.basis import gaussian_basis
from twinfill.imaging.boxes import Size
from twinfill.imaging.filters import resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, transform_points
from twinfill.imaging.regression import irls

SIDE = 8
STIFFNESS = 0.15
"""Lower meets the rim more exactly, and bends straight lines inside the hole."""
TOLERANCES = (3.0, 1.5, 0.7)
"""In the window's pixels. It narrows, so that the field settles on one surface."""
MATCH_NOISE = 0.25
FIELD_SIZE: Size = (32, 32)


def fit_residual_flow(
    homography: Homography, matches: Matches, precision: np.ndarray, wide: Frame, close: Frame
) -> np.ndarray:
    """The flow over `close` that, ahead of the homography, best meets the matches. `precision` is in `wide`'s units."""
    on_plane = transform_points(np.linalg.inv(homography), matches.reference_points)
    residual = (on_plane - matches.target_points) / wide.step
    basis = gaussian_basis(transform_points(wide.from_photo, matches.target_points), wide.size, SIDE)
    precision = precision / (1 + np.trace(precision, axis1=1, axis2=2)[:, None, None] * MATCH_NOISE**2)

    def solve(robust: np.ndarray) -> np.ndarray:
        trusted = precision * robust[:, None, None]
        xx, xy, yy = ((basis.T * trusted[:, row, column]) @ basis for row, column in ((0, 0), (0, 1), (1, 1)))
        normal = np.block([[xx, xy], [xy, yy]]) + STIFFNESS * np.eye(2 * SIDE**2)
        pull = basis.T @ np.einsum("nij,nj->ni", trusted, residual)
        return np.asarray(np.linalg.solve(normal, pull.T.ravel()).reshape(2, -1).T, np.float32)

    none = np.zeros((SIDE**2, 2), np.float32)
    coefficients = irls(solve, lambda each: np.square(residual - basis @ each).sum(1), none, TOLERANCES)
    nodes = transform_points(wide.from_photo, Frame(close.box, FIELD_SIZE).points)
    return resize(gaussian_basis(nodes, wide.size, SIDE) @ coefficients * np.float32(wide.step), close.size)
