"""Reading parallax as nearness: which surfaces face the camera, and which way is nearer.

Parallax is measured from an arbitrary plane, often the floor. Measured from a plane that faces the camera instead, a
thing that stands upright has one value all over, and a constant parallax moves it without changing its shape.
"""

import numpy as np

from twinfill.align.stereo.epipolar import EpipolarGeometry
from twinfill.align.stereo.pair import StereoPair
from twinfill.imaging.geometry import Homography, Positions, pixel_grid
from twinfill.imaging.regression import ridge_regression

RIDGE = 0.0025
"""Near the epipole no slope changes a shape, so none is chosen."""


def frontal_slope(pair: StereoPair, epipolar: EpipolarGeometry) -> np.ndarray:
    """(2,): by how much the parallax of a plane that faces the camera grows, for each pixel right and down.

    Such a plane maps one view to the other conformally, whatever the camera's turn and zoom.
    """
    points = (0.2 + 0.15 * pixel_grid((5, 5)).reshape(-1, 2)) * pair.crop.frame.size
    to_target = pair.to_cameras[0] @ np.linalg.inv(epipolar.homography)
    on_plane, nearer = (_stereographic(to_target, each) for each in (points, points - epipolar.direction(points)))
    conformal = np.vander(_stereographic(pair.to_cameras[1], points), 3)
    terms = np.c_[(nearer - on_plane)[:, None] * (points - points.mean(0)), -on_plane]
    unexplained = terms - conformal @ np.linalg.lstsq(conformal, terms)[0]
    rows = np.vstack([unexplained.real, unexplained.imag])
    slope = ridge_regression(rows[:, :2], rows[:, 2], np.ones(len(rows)), RIDGE * on_plane.var() * len(points))
    return slope.astype(np.float32)


def _stereographic(to_camera: Homography, points: Positions) -> np.ndarray:
    """Each point's ray as a complex number. Turning the camera then keeps angles."""
    rays = np.c_[points, np.ones(len(points))] @ to_camera.T
    rays *= np.sign(rays[:, 2].mean())
    return (rays[:, 0] + 1j * rays[:, 1]) / (rays[:, 2] + np.linalg.norm(rays, axis=1))
