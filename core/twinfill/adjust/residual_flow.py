"""Refining a plane by an 8x8 field, fitted to the patches around the hole that lie near that plane."""

import numpy as np

from twinfill.align.matches import Matches
from twinfill.imaging.basis import gaussian_basis
from twinfill.imaging.filters import resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, transform_points

SIDE = 8
STIFFNESS = 0.15
TOLERANCES = (3.0, 1.5, 0.7)
"""In the window's pixels. It narrows, so that the field settles on one surface."""
MATCH_NOISE = 0.25
FIELD_SIZE = (32, 32)


def fit_residual_flow(
    homography: Homography, matches: Matches, precision: np.ndarray, wide: Frame, close: Frame
) -> np.ndarray:
    """The flow over `close` that, ahead of `homography`, best meets the matches. `precision` is in `wide`'s pixels."""
    left = (transform_points(np.linalg.inv(homography), matches.reference_points) - matches.target_points) / wide.step
    basis = gaussian_basis(transform_points(wide.from_photo, matches.target_points), wide.size, SIDE)
    strength = np.trace(precision, axis1=1, axis2=2)[:, None, None]
    precision, weights = precision / (1 + strength * MATCH_NOISE**2), np.zeros((SIDE**2, 2), np.float32)
    for tolerance in TOLERANCES:
        belief = 1 / (1 + np.square(left - basis @ weights).sum(1) / tolerance**2) ** 2
        trusted = precision * belief[:, None, None]
        xx, xy, yy = ((basis.T * trusted[:, row, column]) @ basis for row, column in ((0, 0), (0, 1), (1, 1)))
        normal = np.block([[xx, xy], [xy, yy]]) + STIFFNESS * np.eye(2 * SIDE**2)
        pull = basis.T @ np.einsum("nij,nj->ni", trusted, left)
        weights = np.asarray(np.linalg.solve(normal, pull.T.ravel()).reshape(2, -1).T, np.float32)
    field = (
        gaussian_basis(transform_points(wide.from_photo, Frame(close.box, FIELD_SIZE).points), wide.size, SIDE)
        @ weights
    )
    return resize(field * np.float32(wide.step), close.size)
